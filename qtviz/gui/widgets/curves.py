"""Lines over time, with bands, event marks and a cursor."""

from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QPainter, QPolygonF, QTransform

from qtviz.gui.widgets.arrays import draw_lines
from qtviz.gui.widgets.axes import Axis
from qtviz.gui.widgets.legend import LINE_STYLES, LegendEntry, Shape, draw_symbol
from qtviz.gui.widgets.painting import CENTRE, SMALL, set_text_style
from qtviz.gui.widgets.plot import Layer, Plot
from qtviz.gui.widgets.theme import faded, theme

_MAX_SYMBOLS, _MAX_SPECKS, _MAX_BAND_POINTS = 300, 4000, 500
_NAME_HEIGHT, _AXIS_WIDTH = 17, 80


class Series(NamedTuple):
    """A line or, with any shape that is not a line, separate symbols. `x` ascends."""

    name: str
    x: NDArray[Any]
    y: NDArray[Any]
    colour: str
    shape: Shape = "line"
    band: tuple[NDArray[Any], NDArray[Any]] | None = None
    """The low and high edge of an interval around `y`."""
    width: float = 1.8
    valued: bool = True
    """False for marks whose height means nothing."""
    fill: tuple[str, str] | None = None
    """The colours of the area between the line and zero, above zero and below it."""


class Stretch(NamedTuple):
    """A tinted range of x, behind the lines."""

    name: str
    colour: str
    start: float
    stop: float
    about: str = ""
    """More for its tooltip."""


def polygon(x: NDArray[Any], y: NDArray[Any]) -> QPolygonF:
    result: QPolygonF = pg.functions.create_qpolygonf(len(x))
    if len(x):  # an empty polygon's buffer is read-only
        pg.functions.ndarray_from_qpolygonf(result)[:] = np.column_stack([x, y])
    return result


class Curves(Plot):
    def __init__(self, name: str, x_title: str, y_title: str) -> None:
        super().__init__(name, Axis("bottom", x_title), Axis("left", y_title))
        self.bottom.whole = True
        self.series: Sequence[Series] = ()
        self.stretches: Sequence[Stretch] = ()
        self.cursor_x: float | None = None
        self.names_stretches = False
        """Whether stretches are named above the lines. The legend then has only the narrow ones."""
        self.add_grid(self.left)
        Layer(self.view, self._draw_stretches, z=-20)
        Layer(self.view, self._draw_series)

    def show_series(
        self,
        title: str,
        series: Sequence[Series],
        *,
        cursor: float | None = None,
        x: tuple[float, float] | None = None,
        y: tuple[float, float] | None = None,
        stretches: Sequence[Stretch] = (),
    ) -> None:
        """A range that is not given spans the data."""
        self.series, self.cursor_x, self.stretches = series, cursor, stretches
        heights = [part for each in series for part in each.band or [each.y]]
        low, high = y or span(heights)
        pad = 0.04 * (high - low)
        left, right = x or span([each.x for each in series])
        self.set_extent((left, right), (low - pad, high + pad))
        keys = [LegendEntry(s.name, s.colour, s.shape) for s in series if s.name]
        pixels = (self.width() - _AXIS_WIDTH * theme().scale) / ((right - left) or 1)
        named = {
            name
            for name, _, start, stop, _ in (stretches if self.names_stretches else ())
            if _fitting_name(name, (stop - start) * pixels)[0]
        }
        keys += [LegendEntry(s.name, s.colour) for s in stretches if s.name not in named]
        self.set_heading(title, list(dict.fromkeys(keys)))

    def describe(self, point: QPointF) -> str:
        """The values at the nearest x that any series has."""
        near = [(s, int(np.abs(s.x - point.x()).argmin())) for s in self.series if len(s.x)]
        if not near:
            return ""
        x = min((s.x[i] for s, i in near), key=lambda x: abs(x - point.x()))
        lines = [f"{self.bottom.title}: {self.bottom.format(x)}"]
        inside = [each for each in self.stretches if each.start <= x < each.stop]
        lines += [": ".join(filter(None, (each.name, each.about))) for each in inside]
        for each, index in near:
            if each.x[index] == x and not each.valued:
                lines.append(each.name)
            elif each.x[index] == x and each.name and np.isfinite(each.y[index]):
                edges = " to ".join(self.left.format(edge[index]) for edge in each.band or ())
                value = self.left.format(each.y[index])
                lines.append(f"{each.name}: {value}" + (f" ({edges})" if edges else ""))
        return "\n".join(lines)

    def _draw_stretches(self, painter: QPainter, to_pixels: QTransform) -> None:
        """A faint tint, with a strip of the full colour at its foot to match with the legend."""
        height, strip = self.view.height(), 4 * theme().scale
        for name, colour, *ends, _ in self.stretches:
            left, right = (to_pixels.map(QPointF(end, 0)).x() for end in ends)
            if self.names_stretches:
                _draw_named_stretch(painter, QRectF(left, 0, right - left, height), name, colour)
                continue
            painter.fillRect(QRectF(left, 0, right - left, height), faded(colour, 0.14))
            painter.fillRect(QRectF(left, height - strip, right - left, strip), faded(colour, 1))

    def _draw_series(self, painter: QPainter, to_pixels: QTransform) -> None:
        draw_series(painter, self.series, to_pixels, int(self.view.width() / 2))
        if self.cursor_x is not None and not theme().printed:
            at = to_pixels.map(QPointF(self.cursor_x, 0)).x()
            painter.setPen(theme().pen(theme().highlight, 1.2))
            painter.drawLine(QLineF(at, 0, at, self.view.height()))


def _fitting_name(name: str, room: float) -> tuple[str, float]:
    """A stretch's name, or else its last part, and a type size at which it fits; or no name."""
    options = product((name, name.rpartition(", ")[2]), (SMALL, 0.7))
    for text, size in options:
        if QFontMetricsF(theme().font(size)).horizontalAdvance(text) < room - 3:
            return text, size
    return "", SMALL


def _draw_named_stretch(painter: QPainter, box: QRectF, name: str, colour: str) -> None:
    head = QRectF(box.left(), 0, box.width(), _NAME_HEIGHT * theme().scale)
    gap = min(1.5, box.width() / 8)
    painter.fillRect(box.adjusted(0, 0, -gap, 0), faded(colour, 0.05))
    painter.fillRect(head.adjusted(0, 0, -gap, 0), faded(colour, 0.35))
    text, size = _fitting_name(name, box.width())
    set_text_style(painter, theme().text, size)
    painter.drawText(head, CENTRE, text)


def _draw_fill(
    painter: QPainter, series: Series, kept: NDArray[np.intp], to_pixels: QTransform
) -> None:
    x, y = series.x[kept], series.y[kept]
    painter.setPen(Qt.PenStyle.NoPen)
    for colour, heights in zip(series.fill or (), (y.clip(0), y.clip(None, 0)), strict=False):
        painter.setBrush(faded(colour, 0.45))
        painter.drawPolygon(to_pixels.map(polygon(np.r_[x[0], x, x[-1]], np.r_[0, heights, 0])))


def draw_series(
    painter: QPainter, series: Sequence[Series], to_pixels: QTransform, most: int
) -> None:
    """Bands first, then lines of about `most` points at most."""
    lines = []
    opacity = min(0.16, 0.48 / max(1, sum(each.band is not None for each in series)))
    for each in series:
        known = np.flatnonzero(np.isfinite(each.y))
        if each.band is not None:
            kept = _evenly(known, min(most, _MAX_BAND_POINTS))
            x, (low, high) = each.x[kept], (edge[kept] for edge in each.band)
            outline = polygon(np.append(x, x[::-1]), np.append(low, high[::-1]))
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(faded(each.colour, opacity))
            painter.drawPolygon(to_pixels.map(outline))
        line = each.shape in LINE_STYLES
        symbols = _MAX_SPECKS if each.shape == "specks" else _MAX_SYMBOLS
        kept = known[_extremes(each.y[known], most)] if line else _evenly(known, symbols)
        if each.fill and len(kept):
            _draw_fill(painter, each, kept, to_pixels)
        lines.append((each, to_pixels.map(polygon(each.x[kept], each.y[kept]))))
    for each, points in lines:
        _draw_points(painter, each, points)


def _evenly(places: NDArray[np.intp], most: int) -> NDArray[np.intp]:
    return places[np.linspace(0, len(places) - 1, min(len(places), max(most, 2))).astype(np.intp)]


def _extremes(values: NDArray[Any], most: int) -> NDArray[np.intp]:
    """The ends, and the lowest and highest of each stretch, so that thinning hides no spike."""
    if len(values) <= max(most, 2):
        return np.arange(len(values))
    size = -(-len(values) // max(most // 2, 1))
    stretches = np.pad(values, (0, -len(values) % size), "edge").reshape(-1, size)
    starts = np.arange(0, len(values), size)
    found = starts + stretches.argmin(axis=1), starts + stretches.argmax(axis=1)
    return np.unique(np.concatenate([*found, [0, len(values) - 1]]))


def _draw_points(painter: QPainter, series: Series, points: QPolygonF) -> None:
    if series.shape == "specks":
        few = points.size() <= _MAX_SYMBOLS
        pen = theme().pen(faded(series.colour, 0.8 if few else 0.55), 4 if few else 2.3)
        pen.setCapStyle(Qt.PenCapStyle.RoundCap if few else Qt.PenCapStyle.SquareCap)
        painter.setPen(pen)
        painter.drawPoints(points)
        return
    if series.shape not in LINE_STYLES or points.size() == 1:
        shape = "circle" if series.shape in LINE_STYLES else series.shape
        radius = (3.5 if shape == "circle" else 4.5) * theme().scale
        for point in points.toList():
            draw_symbol(painter, shape, series.colour, point, radius)
        return
    pen = theme().pen(series.colour, series.width, LINE_STYLES[series.shape])
    painter.setPen(pen)
    if series.shape == "line" and painter.paintEngine().type() == painter.paintEngine().Type.Raster:
        # Qt strokes separate segments many times faster than one long, jagged path.
        corners = pg.functions.ndarray_from_qpolygonf(points)
        draw_lines(painter, np.hstack([corners[:-1], corners[1:]]))
    else:
        painter.drawPolyline(points)


def span(arrays: Sequence[NDArray[Any]]) -> tuple[float, float]:
    values = np.concatenate([np.empty(0), *arrays])
    values = values[np.isfinite(values)]
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
    return (low, high) if high > low else (low - 0.5, high + 0.5)
