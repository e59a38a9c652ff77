"""A dialog that stays open, with the cause, when what was entered cannot be used."""

from collections.abc import Callable

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QVBoxLayout, QWidget

from qtviz.gui.widgets.controls import fill
from qtviz.gui.widgets.error_guard import catches_errors
from qtviz.gui.widgets.text import label
from qtviz.runs.errors import QtvizError


@catches_errors
class CheckedDialog(QDialog):
    def __init__(
        self,
        parent: QWidget,
        title: str,
        verb: str,
        body: QWidget,
        act: Callable[[], object],
        intro: str = "",
    ) -> None:
        """The button named `verb` calls `act`, and closes the dialog unless it raises."""
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setMinimumWidth(480)
        self._act = act
        self.problem = label("", "error", wrap=True)
        self.problem.hide()
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.confirm = buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole)
        self.confirm.setProperty("tone", "primary")
        self.confirm.setDefault(True)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        heading = [label(intro, "muted", wrap=True)] if intro else []
        fill(QVBoxLayout(self), *heading, body, self.problem, buttons, stretch=body)

    def accept(self) -> None:
        try:
            self._act()
        except QtvizError as error:
            self.complain(str(error))
        else:
            super().accept()

    def complain(self, problem: str) -> None:
        self.problem.setText(problem)
        self.problem.setVisible(bool(problem))
