"""The base of the explorer's panels."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit

from qtviz.gui.desk.workspace import Panel
from qtviz.gui.widgets.form import DecimalBox
from qtviz.gui.widgets.text import tip
from qtviz.gui.workspaces.case_base.explorer import Explorer
from qtviz.session.survey import Clustering

if TYPE_CHECKING:
    from collections.abc import Callable

    from qtviz.gui.workspaces.case_base.workspace import CaseBaseWorkspace


class CasePanel(Panel):
    """Subclasses implement `show_cases`. Their figure can show a message."""

    workspace: CaseBaseWorkspace

    @property
    def explorer(self) -> Explorer:
        return self.workspace.explorer

    def refresh(self) -> None:
        if clustering := self.explorer.clustering:
            self.show_cases(clustering)
        else:
            self.say(self.explorer.message)

    def show_cases(self, clustering: Clustering) -> None:
        """Like `refresh`, given at least one case."""
        raise NotImplementedError

    def say(self, message: str) -> None:
        figure: Any = self.figure
        figure.show_message(message)

    def reset(self) -> None:
        """Called when another run is to be shown."""


class NumberBox(DecimalBox):
    """Shows a setting as it changes elsewhere, and reports only the user's own entries."""

    def __init__(
        self,
        name: str,
        low: float,
        high: float,
        entered: Callable[[float], object],
        suffix: str = "",
    ) -> None:
        super().__init__(low, high, 1)
        self.setAccessibleName(name)
        self.setToolTip(tip(name))
        self.setSuffix(suffix)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.valueChanged.connect(entered)
        self.returnPressed.connect(self.clearFocus)  # so that keys steer the window again
        self.restyle()

    def display(self, value: float, step: float = 1) -> None:
        """What is being typed is left alone."""
        self.setSingleStep(step)
        if value != self.value() and not (self.hasFocus() and self.lineEdit().isModified()):
            self.blockSignals(True)
            self.setValue(value)
            self.blockSignals(False)

    def restyle(self) -> None:
        self.setFixedWidth(self.fontMetrics().horizontalAdvance(f"00.000{self.suffix()}") + 40)


def search_box(name: str, hint: str, edited: Callable[[], object]) -> QLineEdit:
    box = QLineEdit(placeholderText=hint, clearButtonEnabled=True)
    box.setAccessibleName(name)
    box.setToolTip(tip(name))
    box.textChanged.connect(lambda: edited())
    return box
