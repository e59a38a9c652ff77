"""What lies under a dendrogram and shares its leaf order: strips and the similarity matrix."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QImage, QPainter

from qtviz.gui.widgets.arrays import draw_pixels, image_of, is_bright
from qtviz.gui.widgets.canvas import MARGIN
from qtviz.gui.widgets.colour_bar import ColourBar, Scale
from qtviz.gui.widgets.eliding import elided, one_line
from qtviz.gui.widgets.legend import draw_message
from qtviz.gui.widgets.painting import CENTRE, RIGHT, SMALL, set_text_style
from qtviz.gui.widgets.plot import PaintedCell
from qtviz.gui.widgets.theme import theme

Stretch = tuple[float, float]
"""From and to, in the leaf order."""

_STRIPS, _TOP, _GAP = 2, 6, 2
_MIN_OUTLINE_PIXELS = 5


class Strip(NamedTuple):
    """A colour for each case, by its place in the leaf order."""

    title: str
    colours: NDArray[np.uint8]
    """Shape (cases, 4)."""
    text: Callable[[int], str]
    """Written on a run of one colour, where it fits."""


class Matrix(NamedTuple):
    """The similarities within a stretch of the leaf order, perhaps of evenly spaced cases only."""

    stretch: Stretch
    values: NDArray[np.float64]
    ids: NDArray[np.int64]
    names: list[str]
    scale: Scale

    def cell_at(self, place: float) -> int:
        first, stop = self.stretch
        return min(max(int((place - first) / (stop - first) * len(self.ids)), 0), len(self.ids) - 1)


class Strips(PaintedCell):
    """Two strips, and in `titles` their names, for the cell to the left."""

    def __init__(self, stretch: Callable[[], Stretch]) -> None:
        super().__init__(self._draw_strips)
        self.shown: Sequence[Strip] = ()
        self.titles = PaintedCell(self._draw_titles)
        self._stretch = stretch

    def restyle(self) -> None:
        metrics = QFontMetricsF(theme().font(SMALL))
        self.titles.setMinimumWidth(metrics.horizontalAdvance("Opponent") - MARGIN + 5)
        self.setFixedHeight(self.area_of(_STRIPS, QRectF()).top() + _GAP)

    @staticmethod
    def area_of(row: int, cell: QRectF) -> QRectF:
        height = 16 * theme().scale
        return QRectF(cell.left(), cell.top() + _TOP + row * (height + _GAP), cell.width(), height)

    def _draw_strips(self, painter: QPainter, cell: QRectF) -> None:
        for row, strip in enumerate(self.shown):
            _draw_strip(painter, self.area_of(row, cell), strip, self._stretch())

    def _draw_titles(self, painter: QPainter, cell: QRectF) -> None:
        set_text_style(painter, theme().muted)
        for row, strip in enumerate(self.shown):
            box = self.area_of(row, cell).adjusted(-MARGIN, 0, -3, 0)
            title = elided(strip.title, painter.fontMetrics(), box.width() - 1)
            painter.drawText(box, RIGHT, title)


class Pairs(PaintedCell):
    """The similarity matrix, and in `bar` its colour bar."""

    def __init__(self, stretch: Callable[[], Stretch]) -> None:
        super().__init__(self._draw_matrix)
        self.matrix: Matrix | None = None
        self.message = ""
        self.bar = ColourBar()
        self.clusters = np.empty((0, 2), np.int64)
        """The stretch of each."""
        self.selected = np.empty(0, bool)
        self._stretch, self._image = stretch, QImage()

    def show_matrix(self, matrix: Matrix | None, otherwise: str) -> None:
        message = "" if matrix else otherwise
        if matrix is not self.matrix or message != self.message:
            self.matrix, self.message = matrix, message
            self.restyle()

    def restyle(self) -> None:
        self.bar.set_scale(self.matrix.scale if self.matrix else None)
        if self.matrix:
            self._image = image_of(self.matrix.scale.colours(self.matrix.values))
        self.update()

    def _draw_matrix(self, painter: QPainter, area: QRectF) -> None:
        if self.matrix is None:
            draw_message(painter, area, self.message)
            return
        shown = self._stretch()
        painter.setClipRect(area, Qt.ClipOperation.IntersectClip)
        draw_pixels(painter, _square(area, self.matrix.stretch, shown), self._image)
        minimum = _MIN_OUTLINE_PIXELS * (shown[1] - shown[0]) / area.width()
        large = self.clusters[self.clusters[:, 1] - self.clusters[:, 0] >= minimum]
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for colour, stretches in (
            (theme().panel, large.tolist()),
            (theme().retrieval, runs_of(self.selected, shown, area.width())),
        ):
            painter.setPen(theme().pen(colour, 2))
            painter.drawRects([_square(area, (first, stop), shown) for first, stop in stretches])


def _draw_strip(painter: QPainter, area: QRectF, strip: Strip, shown: Stretch) -> None:
    columns = max(int(area.width()), 1)
    places = shown[0] + (np.arange(columns) + 0.5) * (shown[1] - shown[0]) / columns
    places = np.clip(places.astype(int), 0, len(strip.colours) - 1)
    colours = strip.colours[places]
    draw_pixels(painter, area, colours[None])
    painter.setFont(theme().font(SMALL * 0.95))
    metrics = QFontMetricsF(painter.font())
    packed = colours.view(np.uint32).ravel().astype(np.int64)
    edges = np.flatnonzero(np.diff(packed, prepend=-1, append=-1))
    for run in np.flatnonzero(np.diff(edges) > metrics.height() * 0.7).tolist():
        first, stop = edges[run : run + 2].tolist()
        text = strip.text(int(places[first]))
        fits = metrics.horizontalAdvance(text) + 3 < stop - first
        if fits and text == strip.text(int(places[stop - 1])):
            painter.setPen(QColor("black" if is_bright(colours[first]) else "white"))
            box = QRectF(area.left() + first, area.top(), stop - first, area.height())
            painter.drawText(box, CENTRE, one_line(text))


def _square(area: QRectF, part: Stretch, shown: Stretch) -> QRectF:
    """Where the pairs within `part` lie in a matrix that shows the stretch `shown`."""
    first, size = (part[0] - shown[0]), part[1] - part[0]
    across, down = (side / (shown[1] - shown[0]) for side in (area.width(), area.height()))
    return QRectF(
        area.left() + first * across, area.top() + first * down, size * across, size * down
    )


def runs_of(chosen: NDArray[np.bool_], shown: Stretch, pixels: float) -> list[list[float]]:
    """The stretches of chosen places, joined where no pixel would lie between them."""
    edges = np.flatnonzero(np.diff(chosen, prepend=False, append=False)).reshape(-1, 2)
    edges = edges[(edges[:, 1] > shown[0]) & (edges[:, 0] < shown[1])]
    if not len(edges):
        return []
    apart = edges[1:, 0] - edges[:-1, 1] >= (shown[1] - shown[0]) / max(pixels, 1)
    starts, stops = edges[np.r_[True, apart], 0], edges[np.r_[apart, True], 1]
    return list(np.column_stack([starts, stops]).tolist())
