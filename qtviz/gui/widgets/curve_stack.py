"""Several small plots over one time axis, under a sentence that says what they show."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QMouseEvent, QPainter, QTransform

from qtviz.gui.widgets.axes import plain_tick, round_ticks
from qtviz.gui.widgets.canvas import MARGIN, Canvas
from qtviz.gui.widgets.curves import Series, draw_series, span
from qtviz.gui.widgets.eliding import Labels, elided, one_line
from qtviz.gui.widgets.error_guard import catches_errors
from qtviz.gui.widgets.legend import Heading, LegendEntry
from qtviz.gui.widgets.painting import CENTRE, RIGHT, SMALL, WRAPPED, set_text_style
from qtviz.gui.widgets.theme import faded, theme
from qtviz.runs.formatting import number

_MIN_PLOT_HEIGHT, _MIN_PLOT_WIDTH, _MAX_IN_TOOLTIP = 78, 220, 12
_HEADLINE_SIZE = 1.05


class Chart(NamedTuple):
    """One of the plots. It cuts off only bands that exceed the lines by their whole range."""

    title: str
    series: Sequence[Series]
    from_zero: bool = False
    log_unit: float = 0.0
    """If not 0, the axis is logarithmic from about this value upwards."""

    def scaled(self, values: Any) -> NDArray[np.float64]:
        return np.asarray(
            np.arcsinh(2 * values / self.log_unit) if self.log_unit else values, float
        )


class _Prepared(NamedTuple):
    chart: Chart
    series: list[Series]
    """With scaled values."""
    low: float
    high: float


@catches_errors
class CurveStack(Canvas):
    picked = Signal(int, float, float)
    """A chart's index, and the point in it that was clicked or dragged to."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.setMinimumSize(200, 160)
        self.headline = self.note = self._x_title = ""
        self.charts: Sequence[Chart] = ()
        self.cursor_x: float | None = None
        self.readings: Sequence[str] = ()
        """What to write over each chart, for the cursor."""
        self._prepared: list[_Prepared] = []
        self._keys, self._x = Heading(), (0.0, 1.0)
        self._shaded_from: float | None = None

    def show_charts(
        self,
        headline: str,
        charts: Sequence[Chart],
        x_title: str,
        x: tuple[float, float],
        keys: Sequence[LegendEntry] = (),
        note: str = "",
        shaded_from: float | None = None,
    ) -> None:
        self.headline, self.charts, self.note = one_line(headline), charts, one_line(note)
        self._x_title, self._x, self._shaded_from = x_title, x, shaded_from
        self._keys, self._prepared = Heading("", keys), [_prepare(chart) for chart in charts]
        self.setAccessibleDescription(headline)
        self.show_message("")

    def move_cursor(self, x: float | None, readings: Sequence[str] = ()) -> None:
        self.cursor_x, self.readings = x, readings
        self.update()

    def pixel_at(self, chart: int, x: float, y: float) -> QPointF:
        scaled = float(self.charts[chart].scaled(y))
        return self._to_pixels(chart, self._boxes()[chart]).map(QPointF(x, scaled))

    def describe(self, point: QPointF) -> str:
        if (found := self._data_at(point)) is None:
            return ""
        chart, x = self.charts[found[0]], found[1]
        named = [each for each in chart.series if each.name and len(each.x)]
        near = [(each, int(np.abs(each.x - x).argmin())) for each in named]
        lines = [chart.title]
        for each, index in near[:_MAX_IN_TOOLTIP]:
            edges = " to ".join(number(edge[index]) for edge in each.band or ())
            when = f"{self._x_title.lower()} {plain_tick(each.x[index])}"
            lines.append(
                f"{each.name}, {when}: {number(each.y[index])}" + f" ({edges})" * bool(edges)
            )
        return "\n".join(lines)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        found = self._data_at(event.position())
        if found and event.buttons() & Qt.MouseButton.LeftButton:
            self.picked.emit(*found)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def draw_picture(self, painter: QPainter, area: QRectF) -> None:
        if not self.charts:
            return
        headline, keys, _, note = self._bands()
        set_text_style(painter, theme().text, _HEADLINE_SIZE)
        painter.drawText(headline, WRAPPED, self.headline)
        self._keys.draw(painter, keys)
        set_text_style(painter, theme().muted)
        painter.drawText(note, WRAPPED, self.note)
        boxes, titles = self._boxes(), Labels([chart.title for chart in self.charts])
        for index, box in enumerate(boxes):
            self._draw_chart(painter, index, box)
            self._draw_title(painter, index, box, titles)
            if index + 1 == len(boxes) or boxes[index + 1].left() != box.left():
                self._draw_times(painter, index, box)

    def _bands(self) -> list[QRectF]:
        """The room for the headline, the keys, the charts and the note, from the top."""
        area = QRectF(self.rect()).adjusted(MARGIN, 6, -MARGIN, -4)

        def height(text: str, font: QFont) -> float:
            return QFontMetricsF(font).boundingRect(area, WRAPPED, text).height() * bool(text)

        headline = area.top() + height(self.headline, theme().font(_HEADLINE_SIZE)) + 4
        keys = headline + self._keys.height(area.width())
        note = max(area.bottom() - height(self.note, theme().font(SMALL)), keys)
        edges = pairwise([area.top(), headline, keys, note, area.bottom()])
        return [QRectF(area.left(), top, area.width(), bottom - top) for top, bottom in edges]

    def _boxes(self) -> list[QRectF]:
        """Each chart's plotting area. They fill one column, or more if that is too crowded."""
        area, metrics, scale = self._bands()[2], QFontMetricsF(theme().font(SMALL)), theme().scale
        line, count = metrics.height(), len(self.charts)
        room = area.height() - 2 * line - 8
        columns = math.ceil(count / max(room // (_MIN_PLOT_HEIGHT * scale), 1))
        columns = max(min(columns, int(area.width() // (_MIN_PLOT_WIDTH * scale))), 1)
        rows = math.ceil(count / columns)
        width, height = area.width() / columns, room / rows
        ticks = [text for each in self._prepared for _, text in _ticks(each, height)]
        left, top = max(map(metrics.horizontalAdvance, ["0000", *ticks])) + 6, line + 12
        return [
            QRectF(
                area.left() + index // rows * width + left,
                area.top() + index % rows * height + top,
                max(width - left - 12, 1),
                max(height - top, 1),
            )
            for index in range(count)
        ]

    def _to_pixels(self, index: int, box: QRectF) -> QTransform:
        (start, end), (_, _, low, high) = self._x, self._prepared[index]
        across, up = box.width() / ((end - start) or 1), box.height() / (high - low)
        return QTransform(across, 0, 0, -up, box.left() - start * across, box.bottom() + low * up)

    def _data_at(self, point: QPointF) -> tuple[int, float, float] | None:
        for index, box in enumerate(self._boxes() if self.charts and not self.message else ()):
            if box.adjusted(-12, -18, 12, 6).contains(point):
                (start, end), (chart, _, low, high) = self._x, self._prepared[index]
                x = start + (point.x() - box.left()) / box.width() * (end - start)
                up = min(max((box.bottom() - point.y()) / box.height(), 0), 1)
                y = low + up * (high - low)
                return index, x, math.sinh(y) * chart.log_unit / 2 if chart.log_unit else y
        return None

    def _draw_chart(self, painter: QPainter, index: int, box: QRectF) -> None:
        colours, to_pixels = theme(), self._to_pixels(index, box)
        if self._shaded_from is not None:
            left = to_pixels.map(QPointF(self._shaded_from, 0)).x()
            painter.fillRect(box.adjusted(left - box.left(), 0, 0, 0), faded(colours.finding, 0.1))
        painter.setFont(colours.font(SMALL))
        for value, text in _ticks(self._prepared[index], box.height()):
            y = round(to_pixels.map(QPointF(0, value)).y()) + 0.5
            painter.setPen(colours.pen(faded(colours.border, 0.6)))
            painter.drawLine(QLineF(box.left(), y, box.right(), y))
            painter.setPen(QColor(colours.muted))
            painter.drawText(QRectF(box.left() - 205, y - 20, 200, 40), RIGHT, text)
        draw_series(painter, self._prepared[index].series, to_pixels, int(2 * box.width()))
        if self.cursor_x is not None and not theme().printed:
            x = to_pixels.map(QPointF(self.cursor_x, 0)).x()
            painter.setPen(colours.pen(colours.highlight, 1.2))
            painter.drawLine(QLineF(x, box.top(), x, box.bottom()))

    def _draw_title(self, painter: QPainter, index: int, box: QRectF, titles: Labels) -> None:
        metrics = set_text_style(painter, theme().highlight, bold=True)
        place = QRectF(box.left(), box.top() - metrics.height() - 3, box.width(), metrics.height())
        reading = self.readings[index] if index < len(self.readings) else ""
        painter.drawText(place, RIGHT, reading)
        painter.setPen(QColor(theme().text))
        title, room = self.charts[index].title, box.width() - metrics.horizontalAdvance(reading) - 8
        painter.drawText(place, titles.fitted(title, metrics, room))

    def _draw_times(self, painter: QPainter, index: int, box: QRectF) -> None:
        metrics = set_text_style(painter, theme().muted)
        line, to_pixels = metrics.height(), self._to_pixels(index, box)
        for value in round_ticks(*self._x, box.width() / (75 * theme().scale), whole=True):
            half = metrics.horizontalAdvance(text := plain_tick(value)) / 2
            x = min(to_pixels.map(QPointF(value, 0)).x(), box.right() + 14 - half)
            painter.drawText(QRectF(x - 100, box.bottom() + 4, 200, line), CENTRE, text)
        place = QRectF(box.left(), box.bottom() + line + 5, box.width(), line)
        painter.drawText(place, CENTRE, elided(self._x_title, metrics, box.width()))


def _prepare(chart: Chart) -> _Prepared:
    low, high = span([chart.scaled(each.y) for each in chart.series])
    if chart.from_zero:
        low, high = 0.0, max(high, float(chart.scaled(chart.log_unit)))
    bands = [chart.scaled(edge) for each in chart.series for edge in each.band or ()]
    if bands:
        (bottom, top), reach = span(bands), high - low
        low = low if chart.from_zero else min(low, max(bottom, low - reach))
        high = max(high, min(top, high + reach))

    def scaled(each: Series) -> Series:
        if each.band is None:
            return each._replace(y=chart.scaled(each.y))
        bottom, top = (chart.scaled(edge).clip(low, high) for edge in each.band)
        return each._replace(y=chart.scaled(each.y), band=(bottom, top))

    return _Prepared(chart, [scaled(each) for each in chart.series], low, high)


def _ticks(prepared: _Prepared, height: float) -> list[tuple[float, str]]:
    """Scaled values, with their labels."""
    (chart, _, low, high), most = prepared, max(height / (22 * theme().scale), 2)
    if not chart.log_unit:
        whole = chart.from_zero and high >= 1
        return [(v, plain_tick(v)) for v in round_ticks(low, high, most + 1, whole=whole)]
    powers = [chart.log_unit * 10.0**power for power in range(int(high / math.log(10)) + 1)]
    powers = [value for value in powers if chart.scaled(value) <= high]
    stride = math.ceil(len(powers) / (most - 1)) or 1
    shown = [0.0, *powers[::-stride]]
    places = chart.scaled(np.array(shown)).tolist()
    clear = 12 * theme().scale * high / max(height, 1)
    return [(at, plain_tick(v)) for at, v in zip(places, shown, strict=True) if not 0 < at < clear]
