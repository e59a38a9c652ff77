"""Means with their intervals, a row each, over the values that they sum up."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QTransform

from qtviz.gui.widgets.axes import Axis, NameAxis
from qtviz.gui.widgets.curves import polygon, span
from qtviz.gui.widgets.eliding import one_line
from qtviz.gui.widgets.legend import LegendEntry, draw_symbol
from qtviz.gui.widgets.painting import set_text_style
from qtviz.gui.widgets.plot import Layer, Plot
from qtviz.gui.widgets.theme import faded, theme

_NEAR_PIXELS = 6
_DOTS_BELOW = 0.22
"""In rows, from the line of the interval."""


class IntervalRow(NamedTuple):
    name: str
    colour: str
    values: NDArray[Any]
    """NaN is left out."""
    mean: float
    low: float
    high: float
    group: str = ""
    """Neighbours in one group stand under its name."""


class Intervals(Plot):
    def __init__(self, name: str, value_name: str, widest_name: float) -> None:
        self.names = NameAxis("left", widest=widest_name)
        super().__init__(name, Axis("bottom"), self.names)
        self.view.invertY()
        self.value_name = value_name
        self.spreads: Sequence[IntervalRow] = ()
        self.labels: Sequence[str] = ()
        self._rows: list[int | str] = []
        """An index into `spreads`, or the name of the group that follows."""
        self.add_grid(self.bottom)
        Layer(self.view, self._draw_rows)

    def show_rows(self, title: str, spreads: Sequence[IntervalRow], labels: Sequence[str]) -> None:
        """`labels` name the values of each spread, in order. With none, no value is drawn."""
        self.spreads, self.labels = spreads, labels
        low, high = span([np.append(each.values, (each.low, each.high)) for each in spreads])
        pad = 0.04 * (high - low)
        self._rows = []
        for group, indices in groupby(range(len(spreads)), lambda index: spreads[index].group):
            self._rows += [*filter(None, [group]), *indices]
        self.names.set_names(["" if isinstance(r, str) else spreads[r].name for r in self._rows])
        self.set_extent((low - pad, high + pad), (0, len(self._rows)))
        keys = [
            LegendEntry("mean", theme().text, "diamond"),
            LegendEntry("95% interval", theme().text, "line"),
            LegendEntry(self.value_name, theme().muted, "circle"),
        ]
        self.set_heading(title, keys if labels else keys[:2])

    @property
    def row_count(self) -> int:
        return len(self._rows)

    def nearest(self, point: QPointF) -> tuple[int, int] | None:
        """The spread under a point, and its value that lies nearest."""
        index = self._rows[int(point.y())] if 0 <= point.y() < len(self._rows) else ""
        if isinstance(index, str) or np.isnan(self.spreads[index].values).all():
            return None
        return index, int(np.nanargmin(np.abs(self.spreads[index].values - point.x())))

    def describe(self, point: QPointF) -> str:
        if (found := self.nearest(point)) is None:
            return ""
        each, format = self.spreads[found[0]], self.bottom.format
        edges = f" ({format(each.low)} to {format(each.high)})" * bool(np.isfinite(each.low))
        value = each.values[found[1]]
        name = ", ".join(filter(None, (each.name, each.group)))
        lines = [f"{name}: {format(each.mean)}{edges}"]
        near = abs(self.bottom.place(value) - self.bottom.place(point.x())) <= _NEAR_PIXELS
        if near and self.labels:
            lines.append(f"{self.labels[found[1]]}: {format(value)}")
        return "\n".join(lines)

    def _draw_rows(self, painter: QPainter, to_pixels: QTransform) -> None:
        pitch = self.view.height() / max(1, len(self._rows))
        radius = min(5 * theme().scale, max(1.5, pitch / 3.5))
        for row, index in enumerate(self._rows):
            if isinstance(index, str):
                _draw_group(painter, QRectF(0, row * pitch, self.view.width(), pitch), index)
                continue
            each = self.spreads[index]
            values, y = each.values[np.isfinite(each.values)], row + 0.5
            below = min(_DOTS_BELOW, 2.2 * radius / pitch)
            # Runs that fall on one pixel are drawn once: a study can have 20,000.
            apart = values[np.unique(np.round(values * to_pixels.m11()), return_index=True)[1]]
            dot = QPen(faded(each.colour, 0.45), radius, c=Qt.PenCapStyle.RoundCap)
            painter.setPen(dot)
            if self.labels:
                painter.drawPoints(to_pixels.map(polygon(apart, np.full(len(apart), y + below))))
            if np.isfinite(each.low):
                painter.setPen(theme().pen(each.colour, 2))
                painter.drawLine(to_pixels.map(QLineF(each.low, y, each.high, y)))
            if len(values):
                centre = to_pixels.map(QPointF(each.mean, y))
                draw_symbol(painter, "diamond", each.colour, centre, radius)


def _draw_group(painter: QPainter, band: QRectF, name: str) -> None:
    painter.fillRect(band, QColor(theme().raised))
    set_text_style(painter, theme().text)
    metrics, room = painter.fontMetrics(), band.adjusted(6, 0, -6, 0)
    if metrics.capHeight() < band.height():
        shown = metrics.elidedText(one_line(name), Qt.TextElideMode.ElideMiddle, int(room.width()))
        painter.drawText(room, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip, shown)
