"""Controls that several panels use."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit

from qtviz.gui.widgets.form import DecimalBox
from qtviz.gui.widgets.text import tip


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
