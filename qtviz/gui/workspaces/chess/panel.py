"""What the chess panels share."""

from typing import Any

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from qtviz.gui.model.panel import Panel
from qtviz.gui.widgets.error_guard import catches_errors
from qtviz.gui.widgets.keys import key_name
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.chess.model import ChessModel
from qtviz.gui.workspaces.chess.moment import Moment

NO_MATCH = f"This shows how a match went. {key_name('Ctrl+R')} starts one."


@catches_errors
class ChessPanel(Panel):
    def __init__(
        self, model: ChessModel, key: str, title: str, view: QWidget, **parts: Any
    ) -> None:
        """`parts` are the corner, tools and figure of `Panel`."""
        self.model, self._shown_source = model, ""
        super().__init__(model.workspace, key, title, view, **parts)

    @property
    def is_current(self) -> bool:
        """Whether it has been refreshed since the source changed."""
        return self._shown_source == self.workspace.source_id

    @property
    def unscaled_width(self) -> float:
        """Its width divided by the theme's scale, which presenter mode raises."""
        return self.width() / theme().scale

    def resizeEvent(self, event: QResizeEvent) -> None:
        """A narrow list has fewer columns."""
        super().resizeEvent(event)
        self.invalidate()

    def refresh(self) -> None:
        if moment := self.model.moment:
            self._shown_source = self.workspace.source_id
            self.show_moment(moment)

    def visit_game(self, game: int) -> None:
        if self.is_current:
            self.model.workspace.show_game(game)

    def show_moment(self, moment: Moment) -> None:
        """Not called while the first game of a file is still being read."""
        raise NotImplementedError
