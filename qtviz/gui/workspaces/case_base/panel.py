"""The base of the explorer's panels."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QWidget

from qtviz.gui.desk.panel import Panel
from qtviz.gui.widgets.form import DecimalBox
from qtviz.gui.widgets.listing import Listing
from qtviz.gui.widgets.text import tip
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.case_base.explorer import Explorer
from qtviz.session.survey import Clustering

if TYPE_CHECKING:
    from collections.abc import Callable

    from qtviz.gui.workspaces.case_base.workspace import CaseBaseWorkspace


class CasePanel(Panel):
    """Subclasses implement `build` and `show_cases`. Their figure can show a message.

    A panel is an empty frame until it is first needed: building them all would stall the window.
    """

    workspace: CaseBaseWorkspace
    built = False
    _shown: tuple[object, ...] = ()

    @property
    def explorer(self) -> Explorer:
        return self.workspace.explorer

    @cached_property
    def figure(self) -> QWidget:  # type: ignore[override]
        self._build_once()
        return self.figure  # which `furnish` has now set

    def build(self) -> None:
        """Make the widgets, and `furnish` the panel with them."""
        raise NotImplementedError

    def reset(self) -> None:
        """Called after `build`, and when another run is to be shown."""

    def show_cases(self, clustering: Clustering) -> None:
        """Like `refresh`, given at least one case."""
        raise NotImplementedError

    def bring_forward(self) -> None:
        self._build_once()
        super().bring_forward()

    def refresh(self) -> None:
        self._build_once()
        if clustering := self.explorer.clustering:
            self.show_cases(clustering)
        else:
            self.say(self.explorer.message)

    def is_new(self, *inputs: object) -> bool:
        """Whether these, which must stand for all that is drawn, differ from the last ones.

        Most refreshes during a run or a drag change nothing in a given panel, and painting is dear.
        """
        before, self._shown = self._shown, (theme(), *inputs)
        return self._shown != before

    def say(self, message: str) -> None:
        self._shown = ()
        figure: Any = self.figure
        if isinstance(figure, Listing):
            figure.message = message
            figure.show_rows(0, [])
        else:
            figure.show_message(message)

    def _build_once(self) -> None:
        if not self.built:
            self.built = True
            self.build()
            self.reset()


class NumberBox(DecimalBox):
    """Shows a setting as it changes elsewhere, and reports only the user's own entries."""

    def __init__(
        self,
        name: str,
        low: float,
        high: float,
        entered: Callable[[float], object],
        widest: str = "00.000",
    ) -> None:
        """`widest` is a sample of its longest text; what follows the digits is its unit."""
        super().__init__(low, high, 1)
        self.setAccessibleName(name)
        self.setToolTip(tip(name))
        self._widest = widest
        self.setSuffix(widest.lstrip("0."))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.valueChanged.connect(entered)
        self.returnPressed.connect(self.clearFocus)  # so that keys steer the window again
        self.restyle()

    def display(self, value: float, step: float = 1) -> None:
        """What is being typed is left alone."""
        if self.hasFocus() and self.lineEdit().isModified():
            return
        self.setSingleStep(step)
        if value != self.value():
            self.blockSignals(True)
            self.setValue(value)
            self.blockSignals(False)

    def restyle(self) -> None:
        self.setFixedWidth(self.fontMetrics().horizontalAdvance(self._widest) + 40)


def search_box(name: str, hint: str, edited: Callable[[], object]) -> QLineEdit:
    box = QLineEdit(placeholderText=hint, clearButtonEnabled=True)
    box.setAccessibleName(name)
    box.setToolTip(tip(name))
    box.textChanged.connect(lambda: edited())
    return box
