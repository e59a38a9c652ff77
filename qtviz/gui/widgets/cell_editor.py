"""A box that lies over a cell of a heatmap, to type its value."""

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QLineEdit

from qtviz.gui.widgets.error_guard import catches_errors
from qtviz.gui.widgets.heatmap import Heatmap
from qtviz.gui.widgets.painting import CENTRE
from qtviz.gui.widgets.theme import theme
from qtviz.qcases.tables import LARGEST_VALUE

_MOVES = {Qt.Key.Key_Tab.value: 1, Qt.Key.Key_Backtab.value: -1}


@catches_errors
class CellEditor(QLineEdit):
    """Enter takes the number, Tab takes it and moves on, and Esc leaves the cell as it was."""

    entered = Signal(int, int, float)

    def __init__(self, heatmap: Heatmap) -> None:
        super().__init__(heatmap, alignment=CENTRE)
        self.setAccessibleName("Value of the cell")
        self._heatmap, self._cell, self._before = heatmap, (0, 0), ""
        self.hide()

    def open(self, row: int, column: int) -> None:
        if (cells := self._heatmap.shown) is None:
            return
        value, self._cell = cells.values[row, column], (row, column)
        self._before = "" if np.isnan(value) else f"{value:.6g}"
        box = QRectF(0, 0, 76 * theme().scale, 26 * theme().scale)
        box.moveCenter(self._heatmap.pixel_at(column + 0.5, row + 0.5))
        self.setGeometry(box.toRect())
        self.setText(self._before)
        self.setStyleSheet("")
        self.show()
        self.setFocus()
        self.selectAll()

    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent):
            return super().event(event)
        if event.type() == QEvent.Type.ShortcutOverride:
            event.accept()
            return True
        key = event.key() if event.type() == QEvent.Type.KeyPress else None
        if key == Qt.Key.Key_Escape:
            self.setText(self._before)
        elif key not in (Qt.Key.Key_Return, Qt.Key.Key_Enter, *_MOVES):
            return super().event(event)
        if self._take():
            self._move(_MOVES[key]) if key in _MOVES else self.clearFocus()
        return True

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if self.isVisible():
            self._take()
            self.hide()

    def _take(self) -> bool:
        """False, and a red border, if what was typed is no number."""
        if self.text() == self._before:
            return True
        try:
            value = float(self.text().replace("−", "-"))
        except ValueError:
            value = np.nan
        if not abs(value) <= LARGEST_VALUE:
            self.setStyleSheet(f"border-color: {theme().error}")
            return False
        self._before = self.text()
        self.entered.emit(*self._cell, value)
        return True

    def _move(self, cells: int) -> None:
        if shown := self._heatmap.shown:
            place = int(np.ravel_multi_index(self._cell, shown.values.shape))
            place = (place + cells) % shown.values.size
            self._cell = row, column = divmod(place, len(shown.columns))
            is_gap = self._heatmap.cell_at(QPointF(column + 0.5, row + 0.5))[0] < 0
            self._move(cells) if is_gap else self.open(row, column)
