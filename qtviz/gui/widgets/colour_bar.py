"""A colour scale, and the bar that explains it."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QLinearGradient, QPainter

from qtviz.gui.widgets.axes import plain_tick, round_ticks, title_lines
from qtviz.gui.widgets.painting import SMALL, draw_upwards, set_text_style
from qtviz.gui.widgets.plot import PaintedCell
from qtviz.gui.widgets.theme import ramp, theme

_BAR_LEFT, _BAR_WIDTH = 10, 10
_SHORT_TITLE = 90


class Scale(NamedTuple):
    """A signed scale is centred on zero, or else lies on one side of it."""

    title: str
    low: float
    high: float
    signed: bool = False
    format: Callable[[float], str] = plain_tick

    @classmethod
    def spanning(cls, title: str, values: NDArray[Any], *, signed: bool) -> "Scale":
        """The narrowest scale that holds all the values that are not NaN."""
        low = float(np.fmin.reduce(values, axis=None, initial=np.inf, dtype=float))
        high = float(np.fmax.reduce(values, axis=None, initial=-np.inf, dtype=float))
        if low > high:
            low = high = 0.0
        if signed:
            reach = max(-low, high) or 1.0
            return cls(title, -reach, reach, signed=True)
        return cls(title, low, high if high > low else low + 1)

    @classmethod
    def of_q_values(cls, title: str, values: NDArray[Any]) -> "Scale":
        """In the colours of a Q-table. Values of one sign span that sign's half of them."""
        narrow = cls.spanning(title, values, signed=False)
        one_sign = narrow.low >= 0 or narrow.high <= 0
        return (
            narrow._replace(signed=True) if one_sign else cls.spanning(title, values, signed=True)
        )

    @property
    def stops(self) -> tuple[str, ...]:
        if not self.signed:
            return theme().sequential
        return theme().diverging[2 * (self.low >= 0) : 3 if self.high <= 0 else None]

    def colours(self, values: NDArray[Any]) -> NDArray[np.uint8]:
        """RGBA, in a new last axis. NaN gets the lowest colour."""
        table = ramp(self.stops)
        levels = (values - self.low) * ((len(table) - 1) / ((self.high - self.low) or 1)) + 0.5
        steps = np.fmin(np.fmax(levels, 0), len(table) - 1).astype(np.uint8)
        return np.asarray(table.view(np.uint32)[steps]).view(np.uint8)


class ColourBar(PaintedCell):
    def __init__(self) -> None:
        super().__init__(self._draw_bar)
        self._scale: Scale | None = None

    def set_scale(self, scale: Scale | None) -> None:
        self._scale = scale
        self.setFixedWidth(bar_width(scale) if scale else 0)
        self.update()

    def _draw_bar(self, painter: QPainter, area: QRectF) -> None:
        if self._scale:
            draw_bar(painter, area, self._scale)


def bar_width(scale: Scale) -> float:
    """The room that the bar needs with its labels and title."""
    metrics = QFontMetricsF(theme().font(SMALL))
    widest = max(metrics.horizontalAdvance(text) for _, text in [(0, "−0.5"), *_ticks(scale)])
    lines = 2 if theme().printed and metrics.horizontalAdvance(scale.title) > _SHORT_TITLE else 1
    return _BAR_LEFT + _BAR_WIDTH + widest + lines * metrics.height() + 8


def draw_bar(painter: QPainter, area: QRectF, scale: Scale) -> None:
    height = min(max(area.height() - 12, 1), 260 * theme().scale)
    bar = QRectF(area.left() + _BAR_LEFT, area.top() + 6, _BAR_WIDTH, height)
    gradient = QLinearGradient(bar.bottomLeft(), bar.topLeft())
    for index, stop in enumerate(scale.stops):
        gradient.setColorAt(index / (len(scale.stops) - 1), QColor(stop))
    painter.fillRect(bar, gradient)
    metrics = set_text_style(painter, theme().muted)
    line, room, ticks = metrics.height(), height + 12, _ticks(scale)
    stride = math.ceil(len(ticks) * line / (height + line)) or 1
    for share, text in ticks[::stride]:
        top = bar.bottom() - share * height - line / 2
        painter.drawText(QRectF(bar.right() + 4, top, area.width(), line), 0, text)
    for row, text in enumerate(lines := title_lines(scale.title, metrics, room)):
        place = QRectF(area.right() - (len(lines) - row) * line, bar.top() - 6, line, room)
        draw_upwards(painter, place, Qt.AlignmentFlag.AlignHCenter, text)


def _ticks(scale: Scale) -> list[tuple[float, str]]:
    """Each tick's share of the way up, and its label."""
    values = round_ticks(scale.low, scale.high, 6)
    return [((v - scale.low) / (scale.high - scale.low), scale.format(v)) for v in values]
