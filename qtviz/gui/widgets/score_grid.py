"""A heatmap of situations by cases, which may have far more columns than pixels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QTransform, QWheelEvent

from qtviz.gui.widgets.annotated_heatmap import AnnotatedHeatmap
from qtviz.gui.widgets.arrays import draw_pixels
from qtviz.gui.widgets.error_guard import catches_errors
from qtviz.gui.widgets.heatmap import NUMBER_WIDTH, Heatmap
from qtviz.gui.widgets.legend import draw_symbol
from qtviz.gui.widgets.plot import Layer, PaintedCell
from qtviz.gui.widgets.theme import theme
from qtviz.runs.rows import Ints

_BAND = 7


class CaseMarks(NamedTuple):
    """All but `best` have an entry for each column."""

    clusters: NDArray[np.uint8]
    """RGBA."""
    selected: NDArray[np.bool_]
    stored: Ints
    """The row in which the case was stored; negative if none."""
    best: Sequence[int]
    """Each row's best column."""


@catches_errors
class ScoreGrid(AnnotatedHeatmap):
    """The wheel zooms along the cases. A band above them shows their clusters."""

    marks: CaseMarks | None = None

    def __init__(self, name: str) -> None:
        super().__init__(name, "")
        self.column_axis.title = "Cases, in the order of the tree"
        self.allow_zoom(y=False)
        self._band = PaintedCell(self._draw_band)
        self.cells.layout.setRowSpacing(0, 0)
        self.move_cell(self.remark, 4, 0, columns=4)
        self.move_cell(self.bottom, 3, 1)
        for item, column in ((self.left, 0), (self.view, 1), (self._bar, 3)):
            self.move_cell(item, 2, column)
        self.cells.layout.removeItem(self.texts)
        self.cells.layout.addItem(self.texts, 2, 2, 2, 1)
        self.cells.addItem(self._band, 1, 1)
        self.cells.layout.setRowStretchFactor(1, 0)
        self.cells.layout.setRowStretchFactor(2, 100)
        self.view.sigRangeChanged.connect(lambda: self._band.update())
        Layer(self.view, self._draw_case_marks, z=2)

    def show_marks(self, marks: CaseMarks) -> None:
        self.marks = marks
        self._band.setFixedHeight((2 * _BAND + 2) * theme().scale)
        self.scene().update()

    def cell_at(self, point: QPointF | None) -> tuple[int, int]:
        beside = point is not None and self._text_row(point) is not None
        return (-1, -1) if beside else super().cell_at(point)

    def describe(self, point: QPointF) -> str:
        """`Cells.detail` says it all. Beside the cells, it is asked about the row's best."""
        row, column = self.cell_at(point)
        if self.marks and (beside := self._text_row(point)) is not None:
            row, column = beside, self.marks.best[beside]
        return (
            self.shown.detail(row, column) if self.shown and self.shown.detail and row >= 0 else ""
        )

    def wheelEvent(self, event: QWheelEvent) -> None:
        Heatmap.wheelEvent(self, event)

    def _draw_band(self, painter: QPainter, area: QRectF) -> None:
        if self.marks is None:
            return
        (low, high), height = self.view.viewRange()[0], _BAND * theme().scale
        pitch = area.width() / (high - low)
        to_pixels = QTransform(pitch, 0, 0, height, -low * pitch, 0)
        painter.setClipRect(area, Qt.ClipOperation.IntersectClip)
        whole = to_pixels.mapRect(QRectF(0, 1, len(self.marks.clusters), 1))
        draw_pixels(painter, whole, self.marks.clusters[None])
        _fill_stretches(painter, to_pixels, self.marks.selected, (0.2, 0.6), theme().highlight, 2)

    def _draw_case_marks(self, painter: QPainter, to_pixels: QTransform) -> None:
        if self.marks is None:
            return
        colours, cell = theme(), to_pixels.mapRect(QRectF(0, 0, 1, 1))
        band = min(0.22, _BAND * colours.scale / cell.height())
        for row, best in enumerate(self.marks.best):
            under = QRectF(0, row + 1 - band, len(self.marks.stored), band)
            painter.fillRect(to_pixels.mapRect(under).adjusted(0, 0, 1, 1), QColor(colours.panel))
            span = row + 1 - 0.85 * band, 0.55 * band
            _fill_stretches(painter, to_pixels, self.marks.stored == row, span, colours.finding, 1)
            place = to_pixels.mapRect(QRectF(best, row, 1, 1 - band))
            radius, centre = min(4.5 * colours.scale, cell.height() / 4), place.center()
            if cell.width() >= NUMBER_WIDTH * colours.scale:
                centre.setX(place.left() + 2 * radius)
            elif 0 <= centre.x() <= self.view.width():
                centre.setX(np.clip(centre.x(), 1.6 * radius, self.view.width() - 1.6 * radius))
            draw_symbol(painter, "circle", colours.panel, centre, 1.6 * radius)
            draw_symbol(painter, "star", colours.text, centre, radius)
        if self.marks.selected.sum() == 1:
            column = QRectF(int(self.marks.selected.argmax()), 0, 1, len(self.marks.best))
            painter.setPen(colours.pen(colours.highlight, 1.5))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(to_pixels.mapRect(column).adjusted(-1, 0, 1, 0))


def _fill_stretches(
    painter: QPainter,
    to_pixels: QTransform,
    columns: NDArray[np.bool_],
    span: tuple[float, float],
    colour: str,
    least_width: float,
) -> None:
    """Fill each stretch of chosen columns, at this top and height."""
    edges = np.flatnonzero(np.diff(columns, prepend=False, append=False))
    for first, stop in edges.reshape(-1, 2).tolist():
        box = to_pixels.mapRect(QRectF(first, span[0], stop - first, span[1]))
        box.setWidth(max(box.width(), least_width))
        painter.fillRect(box, QColor(colour))
