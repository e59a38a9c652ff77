"""A numeric axis and a categorical one, whose labels are never read as markup."""

import math
from collections.abc import Callable, Sequence
from heapq import nlargest
from itertools import pairwise
from typing import Any, Literal

import pyqtgraph as pg
from PySide6.QtCore import QLineF, QRectF
from PySide6.QtGui import QColor, QFontMetricsF, QPaintEngine, QPainter

from qtviz.gui.widgets.eliding import Labels, one_line, wrapped
from qtviz.gui.widgets.error_guard import catches_errors
from qtviz.gui.widgets.painting import CENTRE, RIGHT, SMALL, draw_upwards, set_text_style
from qtviz.gui.widgets.theme import theme
from qtviz.runs.formatting import number

Side = Literal["left", "bottom"]

_GAP = 5
_LONGEST_NAME = 150
_PRINTED_SHARE = 0.45
"""Of a figure's width, which the names beside it may take."""
_MEASURED_NAMES = 300
_THINNED_SPACING = 1.4
"""Names that must be thinned anyway are spaced so many times wider than they need."""


def rounded_outwards(low: float, high: float, parts: int = 5) -> tuple[float, float]:
    """Round numbers that enclose a range, so that a scale seldom moves as the range grows."""
    if (width := high - low) <= 1e-9 * max(abs(low), abs(high)):
        return low, low + max(1, abs(low) / 10)
    power = 10.0 ** math.floor(math.log10(max(width / parts, 1e-300)))
    step = next(size * power for size in (1, 2, 5, 10) if parts * size * power >= 0.999 * width)
    return math.floor(low / step) * step, math.ceil(high / step) * step


def round_ticks(low: float, high: float, most: float, *, whole: bool = False) -> list[float]:
    """About `most` round values between `low` and `high`, and no more."""
    if not 0 < high - low < math.inf:
        return []
    least = max((high - low) / max(most, 2), 1 if whole else 0)
    power = 10 ** math.floor(math.log10(least))
    steps = [power * factor for factor in (0.5, 1, 2, 5, 10)]
    finer, step = next(pair for pair in pairwise(steps) if pair[1] >= least)
    values = _multiples(low, high, step)
    if len(values) == 1 and finer >= whole:  # a single value would give no scale
        others = _multiples(low, high, finer)
        return [others[0], others[-1]] if others[1:] else values
    return values


def _multiples(low: float, high: float, step: float) -> list[float]:
    first, last = math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9)
    return [float(f"{index * step:.12g}") for index in range(first, last + 1)]


def plain_tick(value: float) -> str:
    return f"{value:,.0f}".replace("-", "−") if 1000 <= abs(value) < 1e12 else number(value, 6)


def percent_tick(value: float) -> str:
    return f"{number(100 * value, 6)}%"


def thinned(places: range, crowding: float) -> range:
    """Every place, or evenly spaced ones if a label needs more room than one has."""
    stride = 1 if crowding <= 1 else math.ceil(_THINNED_SPACING * crowding)
    return places[-places.start % stride :: stride]


def title_lines(title: str, metrics: QFontMetricsF, room: float) -> list[str]:
    """An axis's title. A figure, which has no tooltips, gives it a second line if it needs one.

    One that is too long first loses its brackets: "State (who owns what)" becomes "State".
    """
    most = 2 if theme().printed else 1
    if metrics.horizontalAdvance(title) > room * (1.6 if most == 2 else 1) and title.endswith(")"):
        title = title.rpartition(" (")[0] or title
    return wrapped(title, metrics, room, most)


def renew_clip(painter: QPainter) -> None:
    """Qt's SVG engine keeps an inner clip after `restore`, which would hide the next item."""
    if painter.hasClipping() and painter.paintEngine().type() == QPaintEngine.Type.SVG:
        painter.setClipPath(painter.clipPath())


@catches_errors
class Axis(pg.GraphicsWidget):
    """Numbers along one side of a view. pyqtgraph's own axis costs several times as much to draw,
    reads its title as HTML, and cannot turn labels.
    """

    def __init__(self, side: Side, title: str = "") -> None:
        super().__init__()
        self.side = side
        self.title = title
        self.format: Callable[[float], str] = plain_tick
        self.whole = False
        """Whether ticks fall on whole numbers only."""
        self._view: Any = None
        self._depth = 0.0

    def follow(self, view: pg.ViewBox) -> None:
        self._view = view
        view.sigRangeChanged.connect(self.refit)
        view.sigResized.connect(self.refit)
        self.refit()

    def unfollow(self) -> None:
        self._view.sigRangeChanged.disconnect(self.refit)
        self._view.sigResized.disconnect(self.refit)

    def ticks(self) -> list[tuple[float, str]]:
        """The values to label, with their labels."""
        low, high = self._range()
        room = 34 if self.side == "left" else 75
        values = round_ticks(low, high, self._length() / (room * theme().scale), whole=self.whole)
        if values[1:] and abs(self.place(values[1]) - self.place(values[0])) < room / 3:
            values = values[:: max(2, len(values) - 1)]
        return [(value, self.format(value)) for value in values]

    def place(self, value: float) -> float:
        """Where a value lies along the axis, in pixels from its top or left end."""
        low, high = self._range()
        share = (value - low) / (high - low)
        backwards = not self._view.yInverted() if self.side == "left" else self._view.xInverted()
        return (1 - share if backwards else share) * self._length()

    def refit(self, *_: object) -> None:
        """Take the room that the labels need."""
        self._measure()
        line = self._metrics.height()
        lines = len(self._title_lines()) if theme().printed else bool(self.title)
        depth = math.ceil(self._label_depth() + _GAP + (lines * line + 2 if lines else 0))
        if depth != self._depth:
            self._depth = depth
            (self.setFixedWidth if self.side == "left" else self.setFixedHeight)(depth)
        self.update()

    def boundingRect(self) -> QRectF:
        spill = (0, -10, 0, 10) if self.side == "left" else (-40, 0, 40, 0)
        return QRectF(self.rect()).adjusted(*spill)

    def paint(self, painter: QPainter, *_: object) -> None:
        renew_clip(painter)
        area, line = QRectF(self.rect()), self._metrics.height()
        set_text_style(painter, theme().muted)
        for value, text in self.ticks():
            self._draw_label(painter, self.place(value), text)
        self._draw_extras(painter)
        set_text_style(painter, theme().muted)
        lines = self._title_lines()
        for row, text in enumerate(lines):
            if self.side == "left":
                box = QRectF(row * line, -10, line, area.height() + 20)
                draw_upwards(painter, box, CENTRE, text)
            else:
                top = area.height() - (len(lines) - row) * line
                painter.drawText(QRectF(-10, top, area.width() + 20, line), CENTRE, text)

    def _title_lines(self) -> list[str]:
        return title_lines(self.title, self._metrics, self._length() + 16)

    def _measure(self) -> None:
        """Work out what all labels share, so that painting need not."""
        self._metrics = QFontMetricsF(theme().font(SMALL))

    def _draw_label(self, painter: QPainter, at: float, text: str) -> None:
        if self.side == "left":
            painter.drawText(QRectF(0, at - 20, self._depth - _GAP, 40), RIGHT, text)
        else:
            half = self._metrics.horizontalAdvance(text) / 2
            at = min(at, self._length() + 8 - half)
            painter.drawText(QRectF(at - 100, _GAP - 1, 200, self._metrics.height()), CENTRE, text)

    def _draw_extras(self, painter: QPainter) -> None:
        if self.side == "bottom":
            painter.setPen(theme().pen(theme().border))
            places = [self.place(value) for value, _ in self.ticks()]
            ticks = [QLineF(x, 0, x, 3) for x in places]
            painter.drawLines([QLineF(0, 0, self._length(), 0), *ticks])

    def _label_depth(self) -> float:
        metrics = self._metrics
        if self.side == "bottom":
            return metrics.height()
        return max(metrics.horizontalAdvance(text) for _, text in [(0, "0000"), *self.ticks()])

    def _range(self) -> tuple[float, float]:
        low, high = self._view.viewRange()[self.side == "left"]
        return low, high

    def _length(self) -> float:
        return float(self._view.height() if self.side == "left" else self._view.width())


class NameAxis(Axis):
    """Name i labels the stretch from i to i + 1. Names are thinned or turned to fit."""

    def __init__(self, side: Side, title: str = "", widest: float = _LONGEST_NAME) -> None:
        """A name wider than `widest` pixels is shortened."""
        super().__init__(side, title)
        self._widest = widest
        self.names: Sequence[str] = ()
        self.marked: dict[int, str] = {}
        """Names to show in a colour, whatever else is thinned out."""
        self.all_or_none = False
        """Whether to leave out names that would have to be thinned, as a repeating list's."""
        self._longest = ""
        self._labels = Labels(())

    def set_names(self, names: Sequence[str]) -> None:
        if names != self.names:
            long = map(one_line, nlargest(_MEASURED_NAMES, names, key=len))
            widest = max(long, key=self._metrics.horizontalAdvance, default="")
            self.names, self._longest, self._labels = names, widest, Labels(names)
            self.refit()

    def ticks(self) -> list[tuple[float, str]]:
        low, high = self._range()
        first, stop = max(0, math.ceil(low - 0.5)), min(len(self.names), math.floor(high + 0.5))
        shown = thinned(range(first, stop), self._room() / max(self._pitch(), 1e-9))
        if self.all_or_none and shown.step > 1:
            return []
        clear = [i for i in shown if all(abs(i - other) >= shown.step for other in self.marked)]
        return [(index + 0.5, self.names[index]) for index in clear]

    def _draw_extras(self, painter: QPainter) -> None:
        low, high = self._range()
        drawn = -math.inf
        room = self._room() * (_THINNED_SPACING if self._room() > self._pitch() else 1)
        for index, colour in sorted(self.marked.items()):
            at = self.place(index + 0.5)
            if low <= index + 0.5 <= high and abs(at - drawn) >= room:
                painter.setPen(QColor(colour))
                self._draw_label(painter, drawn := at, self.names[index])

    def _draw_label(self, painter: QPainter, at: float, text: str) -> None:
        text = self._labels.fitted(text, self._metrics, self._name_width)
        if self._turned:
            draw_upwards(painter, QRectF(at - 20, _GAP, 40, self._depth - _GAP), RIGHT, text)
        else:
            super()._draw_label(painter, at, text)

    def _label_depth(self) -> float:
        if self.all_or_none and self._room() > self._pitch():
            return 0
        upright = self.side == "bottom" and not self._turned
        return self._metrics.height() if upright and self.names else self._name_width

    def _measure(self) -> None:
        super()._measure()
        longest = self._metrics.horizontalAdvance(self._longest) + 4
        widest = self._widest * theme().scale
        if theme().printed and self.side == "left" and self.parentItem():  # it has no tooltips
            widest = max(widest, _PRINTED_SHARE * self.parentItem().width())
        self._name_width = min(longest, widest)
        crowded = len(self._longest) > 2 and self._name_width + 4 > self._pitch()
        self._turned = self.side == "bottom" and crowded

    def _room(self) -> float:
        """The pixels that one name needs along the axis."""
        if self.side == "left":
            return self._metrics.capHeight() + 1
        return self._metrics.ascent() if self._turned else self._name_width + 4

    def _pitch(self) -> float:
        low, high = self._range()
        return self._length() / (high - low)
