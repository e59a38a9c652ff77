"""What the chess panels share."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qtviz.gui.desk.workspace import Panel
from qtviz.gui.workspaces.chess.moment import Moment

if TYPE_CHECKING:
    from qtviz.gui.workspaces.chess.workspace import ChessWorkspace

NO_BASE = (
    "There is no case base to consult. Learn one from a PGN file (L), or start a match (Ctrl+R)."
)
NO_MATCH = "This shows how a match went. Ctrl+R starts one."


class ChessPanel(Panel):
    workspace: ChessWorkspace

    def refresh(self) -> None:
        if moment := self.workspace.moment:
            self.show_moment(moment)

    def show_moment(self, moment: Moment) -> None:
        """Not called while the first game of a file is still being read."""
        raise NotImplementedError
