"""A retrieval as one picture: a sentence, two small maps, and a few rows of bars and dots."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtCore import QLineF, QPointF, QRectF, Signal
from PySide6.QtGui import QColor, QFontMetricsF, QMouseEvent, QPainter

from qtviz.gui.widgets.canvas import Canvas
from qtviz.gui.widgets.eliding import Labels, one_line, report_shortened
from qtviz.gui.widgets.error_guard import catches_errors
from qtviz.gui.widgets.legend import draw_symbol
from qtviz.gui.widgets.painting import LEFT, RIGHT, SMALL, WRAPPED, set_text_style
from qtviz.gui.widgets.theme import faded, theme

_MOST_ROWS, _GAP, _LEAST_TRACK = 6, 10, 30
_TWO_COLUMNS_FROM, _CAPTION_WIDTH, _LEAST_MAP_HEIGHT = 620, 104, 40


class SmallMap(NamedTuple):
    aspect: float
    """Its width over its height."""
    draw: Callable[[QPainter, QRectF], None]
    key: str = ""
    """Says what its marks mean."""


class Side(NamedTuple):
    title: str
    caption: str
    colour: str
    map: SmallMap | None = None


class Row(NamedTuple):
    label: str
    value: float
    text: str
    colour: str
    margin: float | None = None
    """With one, the row is a dot with an interval, and not a bar from 0."""
    case: int | None = None
    detail: str = ""


class Section(NamedTuple):
    title: str
    rows: Sequence[Row] = ()
    note: str = ""


class Content(NamedTuple):
    headline: str
    detail: str
    sides: tuple[Side, Side]
    features: Sequence[Section]
    """Their rows are in order of importance, as only the first few may fit."""
    worth: Section | None


class _Text(NamedTuple):
    box: QRectF
    text: str
    colour: str
    size: float
    bold: bool


class _Layout:
    """Where everything goes, with so many rows of features and maps so high."""

    def __init__(self, content: Content, area: QRectF, rows: int, map_height: float) -> None:
        self.texts: list[_Text] = []
        self.maps: list[tuple[QRectF, SmallMap]] = []
        self.tables: list[tuple[QRectF, Sequence[Row]]] = []
        colours, roomy = theme(), area.height() > 340 * theme().scale
        self._gap, self._pitch = (9 if roomy else 3) * colours.scale, _line() * (1 + 0.25 * roomy)
        y = self._add(area, area.top(), content.headline, colours.text, 0.95, bold=True)
        y = self._add(area, y, content.detail, colours.muted) + self._gap
        halves = zip(_halves(area), content.sides, strict=True)
        y = max(self._add_side(half, y, side, map_height) for half, side in halves)
        if self.maps and roomy:
            y = self._add(area, y + 2, self.maps[0][1].key, colours.muted)
        if area.width() >= _TWO_COLUMNS_FROM * colours.scale and len(content.features) == 2:
            columns = zip(_halves(area), content.features, strict=True)
            y = max(self._add_section(half, y, section, rows) for half, section in columns)
        else:
            for section in content.features:
                y = self._add_section(area, y, section, rows)
        self.bottom = self._add_section(area, y, content.worth, _MOST_ROWS) if content.worth else y

    def _add(
        self,
        column: QRectF,
        y: float,
        text: str,
        colour: str,
        size: float = SMALL,
        *,
        bold: bool = False,
    ) -> float:
        if not text:
            return y
        text, room = one_line(text), QRectF(column.left(), y, column.width(), 10_000)
        metrics = QFontMetricsF(theme().font(size, bold=bold))
        room.setHeight(metrics.boundingRect(room, WRAPPED, text).height())
        self.texts.append(_Text(room, text, colour, size, bold))
        return room.bottom()

    def _add_side(self, column: QRectF, y: float, side: Side, map_height: float) -> float:
        """The caption goes beside the map if there is room, and otherwise above it."""
        aspect = side.map.aspect if side.map and map_height else 0
        width = min(map_height * aspect, column.width())
        beside = column.width() - width >= _CAPTION_WIDTH * theme().scale
        words = column.adjusted(width + 6, 0, 0, 0) if beside and width else column
        end = self._add(words, y, side.title, theme().text, bold=True)
        end = self._add(words, end, side.caption, theme().ink(side.colour))
        if not (side.map and width):
            return end
        box = QRectF(column.left(), y if beside else end + 2, width, width / aspect)
        self.maps.append((box, side.map))
        return max(end, box.bottom())

    def _add_section(self, column: QRectF, y: float, section: Section, most: int) -> float:
        y = self._add(column, y + self._gap, section.title, theme().text, bold=True)
        if rows := section.rows[:most]:
            box = QRectF(column.left(), y, column.width(), self._pitch * len(rows))
            self.tables.append((box, rows))
            y = box.bottom()
        return self._add(column, y, section.note, theme().muted)


@catches_errors
class RetrievalFigure(Canvas):
    case_clicked = Signal(int)

    def __init__(self) -> None:
        super().__init__("Retrieval")
        self.setMinimumSize(280, 200)
        self.content: Content | None = None

    def show_content(self, content: Content) -> None:
        self.content = content
        self.setAccessibleDescription(f"{content.headline} {content.detail}")
        self.show_message("")

    def rows(self) -> list[tuple[QRectF, Row]]:
        """Those that are drawn, and where."""
        tables = self._layout().tables if self.content and not self.message else ()
        return [pair for box, rows in tables for pair in zip(_lines(box, rows), rows, strict=True)]

    def parts(self) -> dict[str, QRectF]:
        if self.content is None or self.message:
            return {}
        layout = self._layout()
        maps = zip(("now", "remembered"), (box for box, _ in layout.maps), strict=False)
        rows = {row.label: box for box, row in reversed(self.rows())}
        return {"sentence": layout.texts[0].box, **dict(maps), **rows}

    def describe(self, point: QPointF) -> str:
        under = (row for box, row in self.rows() if box.contains(point))
        return "".join(f"{row.label}: {row.text}\n{row.detail}".strip() for row in under)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        for box, row in self.rows():
            if box.contains(event.position()) and row.case is not None:
                self.case_clicked.emit(row.case)

    def draw_picture(self, painter: QPainter, area: QRectF) -> None:
        if self.content is None:
            return
        layout = self._layout()
        if layout.bottom > area.bottom() or (self.content.sides[0].map and not layout.maps):
            report_shortened(self.accessibleName())
        for box, text, colour, size, bold in layout.texts:
            if box.bottom() <= self.height():
                set_text_style(painter, colour, size, bold=bold)
                painter.drawText(box, WRAPPED, text)
        for box, small_map in layout.maps:
            painter.save()
            small_map.draw(painter, box)
            painter.restore()
        for box, rows in layout.tables:
            if box.bottom() <= self.height():
                _draw_rows(painter, box, rows)

    def _layout(self) -> _Layout:
        """The most rows that leave the maps over a quarter of the height; then the largest maps."""
        area, content = self.picture_area(), self.content
        assert content is not None
        least = _LEAST_MAP_HEIGHT * theme().scale
        usual = max(least, 0.28 * area.height()) * any(side.map for side in content.sides)

        def fitting(rows: int, height: float) -> _Layout | None:
            layout = _Layout(content, area, rows, height)
            return layout if layout.bottom <= area.bottom() else None

        rows = next((n for n in range(_MOST_ROWS, 2, -1) if fitting(n, usual)), 2)
        heights = [least + (area.height() / 2 - least) * n / 8 for n in range(8, -1, -1)]
        tries = [*((rows, height) for height in heights), (1, least), (rows, 0)]
        found = next(filter(None, (fitting(*each) for each in tries)), None)
        return found or _Layout(content, area, 1, 0)


def _line() -> float:
    return QFontMetricsF(theme().font(SMALL)).height()


def _halves(area: QRectF) -> tuple[QRectF, QRectF]:
    cut = (area.width() + _GAP * theme().scale) / 2
    return area.adjusted(0, 0, -cut, 0), area.adjusted(cut, 0, 0, 0)


def _lines(box: QRectF, rows: Sequence[Row]) -> list[QRectF]:
    pitch = box.height() / len(rows)
    return [QRectF(box.left(), box.top() + n * pitch, box.width(), pitch) for n in range(len(rows))]


def _draw_rows(painter: QPainter, box: QRectF, rows: Sequence[Row]) -> None:
    """Labels, marks on one scale, and figures."""
    colours, gap = theme(), _GAP * theme().scale
    metrics = set_text_style(painter, colours.text)
    labels, texts = [row.label for row in rows], [row.text for row in rows]
    right = min(max(map(metrics.horizontalAdvance, texts)) + 1, 0.44 * box.width())
    room = box.width() - right - 2 * gap - _LEAST_TRACK * colours.scale
    left = min(max(map(metrics.horizontalAdvance, labels)) + 1, room)
    ends = [row.value + sign * (row.margin or 0) for row in rows for sign in (-1, 1)]
    ends += [0] * (rows[0].margin is None)
    track, low = box.adjusted(left + gap, 0, -right - gap, 0), min(ends)

    def x_of(value: float) -> float:
        return track.left() + track.width() * ((value - low) / ((max(ends) - low) or 1))

    for line, row in zip(_lines(box, rows), rows, strict=True):
        painter.setPen(QColor(colours.text))
        painter.drawText(line, LEFT, Labels(labels).fitted(row.label, metrics, left))
        painter.drawText(line, RIGHT, Labels(texts).fitted(row.text, metrics, right))
        y, x, half = line.center().y(), x_of(row.value), 4 * colours.scale
        if row.margin is None:
            bar = QRectF(x_of(0), y - half, x - x_of(0), 2 * half)
            painter.fillRect(bar.normalized(), QColor(row.colour))
            continue
        painter.setPen(colours.pen(faded(colours.border, 0.8)))
        painter.drawLine(QLineF(track.left(), y, track.right(), y))
        painter.setPen(colours.pen(row.colour, 2))
        painter.drawLine(QLineF(x_of(row.value - row.margin), y, x_of(row.value + row.margin), y))
        draw_symbol(painter, "circle", row.colour, QPointF(x, y), half)
    if rows[0].margin is None:
        painter.setPen(colours.pen(colours.muted))
        painter.drawLine(QLineF(x_of(0), box.top() + 1, x_of(0), box.bottom() - 1))
