"""The dialog that names a table's axes and actions."""

from collections.abc import Callable

from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from qtviz.gui.model import prompts
from qtviz.gui.widgets.controls import Choice
from qtviz.gui.widgets.dialog import CheckedDialog
from qtviz.gui.widgets.text import label
from qtviz.gui.workspaces.case_base.explorer import Explorer
from qtviz.qcases.base import CaseBase
from qtviz.qcases.grids import grid_of
from qtviz.qcases.naming import ENVIRONMENTS, Naming, fitting_namings, named
from qtviz.runs.formatting import counted


def ask_names(parent: QWidget, explorer: Explorer) -> None:
    prompts.accepted(NamingDialog(parent, explorer.labels, explorer.naming, explorer.rename))


class NamingDialog(CheckedDialog):
    def __init__(
        self, parent: QWidget, base: CaseBase, naming: Naming, apply: Callable[[Naming], object]
    ) -> None:
        """`base` has the tables' own labels. `apply` is given only names that fit them."""
        self._base, self._apply = base, apply
        self.axes = QLineEdit(", ".join(naming.axes))
        self.action_names = QLineEdit(", ".join(naming.action_names))
        self.action_names.setPlaceholderText(", ".join(base.actions[:20]))
        known = {"": "Choose an environment"} | {name: name for name in fitting_namings(base)}
        self.environment = Choice("Fill in an environment's names", known, self._fill)
        body = QWidget()
        form = QFormLayout(body)
        form.setContentsMargins(0, 0, 0, 0)
        for name, field in Naming.model_fields.items():
            box: QLineEdit = getattr(self, name)
            box.setAccessibleName(str(field.title))
            form.addRow(str(field.title), box)
            form.addRow("", label(str(field.description), "muted", wrap=True))
        form.addRow("Fill in from", self.environment)
        form.setRowVisible(self.environment, self.environment.count() > 1)
        grid = grid_of(base)
        shape = f" ({' × '.join(map(str, grid.shape))})" if grid and not grid.wrapped else ""
        intro = (
            f"The tables have {counted(len(base.states), 'state')}{shape} and "
            f"{counted(len(base.actions), 'action')}. The names are saved with the document."
        )
        super().__init__(parent, "Name the axes and actions", "Apply", body, self._finish, intro)
        self.setMinimumWidth(620)

    def _fill(self) -> None:
        if self.environment.value:
            axes, actions = ENVIRONMENTS[self.environment.value]
            self.axes.setText(axes.replace(",", ", "))
            self.axes.setCursorPosition(0)
            self.action_names.setText(actions.replace(",", ", "))

    def _finish(self) -> None:
        naming = Naming.of(axes=self.axes.text(), action_names=self.action_names.text())
        named(self._base, naming)
        self._apply(naming)
