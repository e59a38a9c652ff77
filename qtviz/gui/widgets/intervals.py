"""Means with their intervals, a row each, over the values that they sum up."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPointF
from PySide6.QtGui import QPainter, QTransform

from qtviz.gui.widgets.axes import Axis, NameAxis
from qtviz.gui.widgets.curves import polygon, span
from qtviz.gui.widgets.legend import Key, draw_symbol
from qtviz.gui.widgets.plot import Layer, Plot
from qtviz.gui.widgets.theme import faded, theme

_NEAR_PIXELS = 6
_DOTS_BELOW = 0.22
"""In rows, from the line of the interval."""


class Spread(NamedTuple):
    name: str
    colour: str
    values: NDArray[Any]
    """NaN is left out."""
    mean: float
    low: float
    high: float


class Intervals(Plot):
    def __init__(self, name: str, value_name: str) -> None:
        self.names = NameAxis("left", widest=300)
        super().__init__(name, Axis("bottom"), self.names)
        self.view.invertY()
        self.value_name = value_name
        self.spreads: Sequence[Spread] = ()
        self.labels: Sequence[str] = ()
        self.add_grid(self.bottom)
        Layer(self.view, self._draw_spreads)

    def show_spreads(self, title: str, spreads: Sequence[Spread], labels: Sequence[str]) -> None:
        """`labels` name the values of each spread, in order."""
        self.spreads, self.labels = spreads, labels
        low, high = span([np.append(each.values, (each.low, each.high)) for each in spreads])
        pad = 0.04 * (high - low)
        self.names.set_names([each.name for each in spreads])
        self.set_extent((low - pad, high + pad), (0, len(spreads)))
        keys = [
            Key("mean", theme().text, "diamond"),
            Key("95% interval", theme().text, "line"),
            Key(self.value_name, theme().muted, "circle"),
        ]
        self.set_heading(title, keys)

    def nearest(self, point: QPointF) -> tuple[int, int] | None:
        """The row under a point, and its value that lies nearest."""
        row = int(point.y())
        if not 0 <= row < len(self.spreads) or np.isnan(self.spreads[row].values).all():
            return None
        return row, int(np.nanargmin(np.abs(self.spreads[row].values - point.x())))

    def describe(self, point: QPointF) -> str:
        if (found := self.nearest(point)) is None:
            return ""
        each, spell = self.spreads[found[0]], self.bottom.spell
        edges = f" ({spell(each.low)} to {spell(each.high)})" * bool(np.isfinite(each.low))
        value = each.values[found[1]]
        lines = [f"{each.name}: {spell(each.mean)}{edges}"]
        if abs(self.bottom.place(value) - self.bottom.place(point.x())) <= _NEAR_PIXELS:
            lines.append(f"{self.labels[found[1]]}: {spell(value)}")
        return "\n".join(lines)

    def _draw_spreads(self, painter: QPainter, to_pixels: QTransform) -> None:
        pitch = self.view.height() / max(1, len(self.spreads))
        radius = min(5 * theme().scale, max(1.5, pitch / 3.5))
        for row, each in enumerate(self.spreads):
            values, y = each.values[np.isfinite(each.values)], row + 0.5
            below = min(_DOTS_BELOW, 2.2 * radius / pitch)
            dots = to_pixels.map(polygon(values, np.full(len(values), y + below)))
            for dot in dots.toList():
                draw_symbol(painter, "circle", faded(each.colour, 0.45), dot, radius / 2)
            if np.isfinite(each.low):
                painter.setPen(theme().pen(each.colour, 2))
                painter.drawLine(to_pixels.map(QLineF(each.low, y, each.high, y)))
            if len(values):
                centre = to_pixels.map(QPointF(each.mean, y))
                draw_symbol(painter, "diamond", each.colour, centre, radius)
