"""What lies under a dendrogram and shares its leaf order: strips and the similarity matrix."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter

from qtviz.gui.widgets.colour_bar import Scale
from qtviz.gui.widgets.heatmap import draw_pixels, is_bright
from qtviz.gui.widgets.legend import SMALL
from qtviz.gui.widgets.theme import theme

Stretch = tuple[float, float]
"""From and to, in the leaf order."""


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


def strip_height() -> float:
    return 16 * theme().scale


def draw_strip(painter: QPainter, area: QRectF, strip: Strip, shown: Stretch) -> None:
    columns = max(int(area.width()), 1)
    places = shown[0] + (np.arange(columns) + 0.5) * (shown[1] - shown[0]) / columns
    places = np.clip(places.astype(int), 0, len(strip.colours) - 1)
    colours = strip.colours[places]
    draw_pixels(painter, area, colours[None])
    painter.setFont(theme().font(SMALL * 0.95))
    metrics = QFontMetricsF(painter.font())
    edges = np.flatnonzero(np.r_[True, (colours[1:] != colours[:-1]).any(axis=1), True])
    for run in np.flatnonzero(np.diff(edges) > metrics.height() * 0.7).tolist():
        first, stop = edges[run : run + 2].tolist()
        text = strip.text(int(places[first]))
        fits = metrics.horizontalAdvance(text) + 3 < stop - first
        if fits and text == strip.text(int(places[stop - 1])):
            painter.setPen(QColor("black" if is_bright(colours[first]) else "white"))
            box = QRectF(area.left() + first, area.top(), stop - first, area.height())
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)


def square(area: QRectF, part: Stretch, shown: Stretch) -> QRectF:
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
    apart = edges[1:, 0] - edges[:-1, 1] >= (shown[1] - shown[0]) / max(pixels, 1)
    if not len(edges):
        return []
    return list(
        np.column_stack([edges[np.r_[True, apart], 0], edges[np.r_[apart, True], 1]]).tolist()
    )
