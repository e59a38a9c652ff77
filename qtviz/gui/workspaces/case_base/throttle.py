"""Keeps repeated analyses of a growing run from taking the cores that it and the window need."""

from PySide6.QtCore import QTimer

from qtviz.gui.model.workspace import Workspace

_PAUSE_PER_WORK = 2
_MAX_PAUSE_SECONDS = 2


class Throttle(QTimer):
    """No work should start while it is active. Afterwards the workspace refreshes."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, singleShot=True)
        self.timeout.connect(workspace.invalidate)

    def pause_after(self, seconds_worked: float) -> None:
        self.start(round(1000 * min(_PAUSE_PER_WORK * seconds_worked, _MAX_PAUSE_SECONDS)))
