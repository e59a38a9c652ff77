"""Equally shaped tables side by side, on one scale."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter, QTransform

from qtviz.gui.widgets.eliding import Labels
from qtviz.gui.widgets.heatmap import Cells, Heatmap
from qtviz.gui.widgets.painting import CENTRE, SMALL
from qtviz.gui.widgets.plot import Footnote, Layer, PaintedCell
from qtviz.gui.widgets.theme import theme


class SideBySideHeatmap(Heatmap):
    """The cells have a spare column between each table and the next."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.captions: Sequence[tuple[str, str]] = ()
        self._width = 1
        self.column_axis.all_or_none = True
        self._captions = PaintedCell(self._draw_captions)
        self.cells.addItem(self._captions, 3, 1)
        self.remark = Footnote()
        self.cells.addItem(self.remark, 4, 0, colspan=3)
        Layer(self.view, self._draw_gaps, z=2)

    def show_blocks(self, cells: Cells, captions: Sequence[tuple[str, str]]) -> None:
        """`cells.columns` are those of one table; each table has a caption and its colour."""
        self.captions, self._width = captions, len(cells.columns) + 1
        self._captions.setFixedHeight(22 * theme().scale)
        columns, visited = ([*cells.columns, ""] * len(captions))[:-1], cells.visited
        gaps = np.s_[self._width - 1 :: self._width]
        if visited is not None and np.delete(visited, gaps, 1).all():
            visited = None
        self.show_cells(replace(cells, columns=columns, visited=visited))

    def block_of(self, column: int) -> tuple[int, int]:
        """The table that a column belongs to, and its column there."""
        return divmod(column, self._width)

    def cell_at(self, point: QPointF | None) -> tuple[int, int]:
        row, column = super().cell_at(point)
        return (-1, -1) if column % self._width == self._width - 1 else (row, column)

    def describe(self, point: QPointF) -> str:
        row, column = self.cell_at(point)
        if row < 0:
            return ""
        return f"{self.captions[self.block_of(column)[0]][0]}\n{super().describe(point)}"

    def _draw_gaps(self, painter: QPainter, to_pixels: QTransform) -> None:
        for block in range(1, len(self.captions)):
            gap = to_pixels.mapRect(QRectF(block * self._width - 1, 0, 1, 1))
            box = QRectF(gap.left() + 1, 0, max(gap.width() - 1, 2), self.view.height() + 1)
            painter.fillRect(box, QColor(theme().panel))

    def _draw_captions(self, painter: QPainter, area: QRectF) -> None:
        painter.setFont(theme().font(SMALL, bold=True))
        names = Labels([text for text, _ in self.captions])
        for block, (text, colour) in enumerate(self.captions):
            left = max(self.bottom.place(block * self._width), 0)
            right = min(self.bottom.place((block + 1) * self._width - 1), area.width())
            if right > left:
                painter.fillRect(QRectF(left, 2, right - left, 3), QColor(colour))
                painter.setPen(QColor(theme().text))
                short = names.fitted(text, painter.fontMetrics(), right - left)
                box = QRectF(left, 5, right - left, area.height() - 5)
                painter.drawText(box, CENTRE, short)
