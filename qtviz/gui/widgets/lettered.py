"""A heatmap with a short text of its owner's choice on each cell."""

import math
from collections.abc import Callable
from itertools import product

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QTransform

from qtviz.gui.widgets.arrays import is_bright
from qtviz.gui.widgets.heatmap import Heatmap
from qtviz.gui.widgets.plot import Layer
from qtviz.gui.widgets.remark import Remark
from qtviz.gui.widgets.theme import theme

_LEAST_PIXELS = 7
_CHARACTER_WIDTH = 0.6
_MOST_LETTERS = 2600


class LetteredHeatmap(Heatmap):
    """The texts appear once the cells are large enough."""

    def __init__(self, name: str, row_title: str, column_title: str) -> None:
        super().__init__(name, row_title, column_title)
        self.letter: Callable[[int, int], str] = lambda row, column: ""
        self.longest = 1
        """The most characters in a text."""
        self.number_width = math.inf
        self.remark = Remark()
        self.cells.addItem(self.remark, 3, 0, colspan=3)
        Layer(self.view, self._draw_letters, z=2)

    def _draw_letters(self, painter: QPainter, to_pixels: QTransform) -> None:
        side = min(to_pixels.m11(), to_pixels.m22())
        if (cells := self.shown) is None or side < _LEAST_PIXELS:
            return
        columns, rows = (
            range(max(int(low), 0), min(math.ceil(high), count))
            for (low, high), count in zip(
                self.view.viewRange(), cells.values.shape[::-1], strict=True
            )
        )
        if len(rows) * len(columns) > _MOST_LETTERS:
            return
        font = theme().font()
        fitting = max(to_pixels.m11() / (_CHARACTER_WIDTH * self.longest), _LEAST_PIXELS + 1)
        font.setPixelSize(round(min(0.95 * side, fitting, 18 * theme().scale)))
        painter.setFont(font)
        metrics, room = painter.fontMetrics(), int(to_pixels.m11())
        bright = is_bright(cells.scale.colours(cells.values))
        for row, column in product(rows, columns):
            if text := self.letter(row, column):
                if len(text) > 2:
                    text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, room)
                painter.setPen(QColor("black" if bright[row, column] else "white"))
                box = to_pixels.mapRect(QRectF(column, row, 1, 1))
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, text)
