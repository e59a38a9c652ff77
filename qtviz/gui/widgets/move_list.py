"""A game's moves in two columns, with comments and variations between the rows."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from PySide6.QtCore import QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFontMetricsF, QMouseEvent, QPainter, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QScrollBar

from qtviz.gui.widgets.canvas import Canvas
from qtviz.gui.widgets.error_guard import catches_errors
from qtviz.gui.widgets.legend import Heading, LegendEntry, draw_symbol
from qtviz.gui.widgets.painting import LEFT, RIGHT, fill_rounded, set_text_style
from qtviz.gui.widgets.theme import faded, theme

_ROW_PIXELS, _NUMBER_PIXELS, _BAR_PIXELS, _INDENT_PIXELS, _GAP_PIXELS = 21, 36, 10, 9, 4
_MAX_INDENTS = 6
_COMMENT_SIZE = 0.92


class Entry(NamedTuple):
    text: str
    mark: LegendEntry | None = None
    aside: str = ""
    """Small print at its right, such as a clock, if there is room."""
    tip: str = ""
    colour: str = ""
    """Of its text, in place of the mark's."""


class Word(NamedTuple):
    text: str
    target: Hashable = None
    """With one, which must not be a number, it is a move that can be clicked."""


class Paragraph(NamedTuple):
    words: Sequence[Word]
    depth: int = 0
    """How many variations deep it lies."""


class Moves(NamedTuple):
    """Plies count from 1; 0 is the starting position. Only those on screen are formatted."""

    length: int
    entry: Callable[[int], Entry]
    offset: int = 0
    """The plies that came before the first, counted from White's first move."""
    remarks: Mapping[int, Sequence[Paragraph]] = {}
    """What follows some plies. They are wrapped again only when this is another object."""


class _Row(NamedTuple):
    """One or two plies, or a line of a remark: its words, each with its left edge and width."""

    plies: range = range(0)
    words: Sequence[tuple[Word, float, float]] = ()
    depth: int = 0
    opens: bool = False


@catches_errors
class MoveList(Canvas):
    chosen = Signal(int)
    followed = Signal(object)
    """The target of a word."""
    menu_requested = Signal(QPoint)
    """A move was chosen with the right button, at this place on the screen."""

    def __init__(self) -> None:
        super().__init__("Moves")
        self.setMinimumSize(180, 70)
        self.moves = Moves(0, lambda _: Entry(""))
        self.current: Hashable = 0
        """A ply, or the target of a word."""
        self._rows: list[_Row] = []
        self._row_of: dict[Hashable, int] = {}
        self._scale = theme().scale
        self._bar = QScrollBar(self)
        self._bar.setAccessibleName("Scroll the moves")
        self._bar.valueChanged.connect(lambda: self.update())

    def show_moves(self, heading: Heading, moves: Moves, current: Hashable) -> None:
        old, moved = self.moves, current != self.current
        self.heading, self.moves, self.current = heading, moves, current
        other = moves.remarks is not old.remarks or moves.length != old.length
        if other or self._scale != theme().scale:
            self._wrap()
        self._fit(follow=moved or other)
        self.show_message("")

    def boxes(self) -> dict[Hashable, QRectF]:
        """Where each ply and each word's target on screen is."""
        found, number = dict[Hashable, QRectF](), _NUMBER_PIXELS * theme().scale
        for row, box in self._shown():
            width = (box.width() - number) / 2
            for ply in row.plies:
                left = box.left() + number + (self.moves.offset + ply - 1) % 2 * width
                found[ply] = QRectF(left, box.top(), width, box.height())
            for word, place in _words_in(row, box):
                if word.target:
                    found[word.target] = place.adjusted(-2, 1, 2, -1)
        return found

    def describe(self, point: QPointF) -> str:
        return self.moves.entry(ply).tip if isinstance(ply := self._at(point), int) else ""

    def draw_picture(self, painter: QPainter, area: QRectF) -> None:
        colours, boxes, shown = theme(), self.boxes(), self._shown()
        for row, box in shown:
            if row.words:
                painter.fillRect(box, QColor(colours.raised))
        if self.current in boxes and not colours.printed:
            fill_rounded(painter, boxes[self.current], faded(colours.accent, 0.25), 4)
        for row, box in shown:
            if row.words:
                _draw_paragraph(painter, row, box)
                continue
            set_text_style(painter, colours.muted)
            box.setWidth((_NUMBER_PIXELS - 6) * colours.scale)
            painter.drawText(box, RIGHT, str((self.moves.offset + row.plies[0] + 1) // 2))
            if len(row.plies) == 1:
                ply = row.plies[0]
                by_white = (self.moves.offset + ply) % 2
                if ply < self.moves.length or not by_white:  # The other move is on another row.
                    shift = boxes[ply].width() * (1 if by_white else -1)
                    painter.drawText(boxes[ply].translated(shift + 6, 0), LEFT, "…")
            for ply in row.plies:
                _draw_entry(painter, self.moves.entry(ply), boxes[ply], bold=ply == self.current)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (found := self._at(event.position())) is not None:
            (self.chosen if isinstance(found, int) else self.followed).emit(found)
            if event.button() == Qt.MouseButton.RightButton:
                self.menu_requested.emit(event.globalPosition().toPoint())

    def wheelEvent(self, event: QWheelEvent) -> None:
        QApplication.sendEvent(self._bar, event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._bar.setGeometry(self.width() - _BAR_PIXELS, 0, _BAR_PIXELS, self.height())
        if event.size().width() != event.oldSize().width():
            self._wrap()
        self._fit(follow=True)

    @property
    def _capacity(self) -> int:
        return max(1, int((self.picture_area().height() - 3) / (_ROW_PIXELS * theme().scale)))

    def _shown(self) -> list[tuple[_Row, QRectF]]:
        area, first = self.picture_area(), self._bar.value()
        height = round(_ROW_PIXELS * theme().scale)
        box = QRectF(area.left(), round(area.top()) + 3, area.width() - _GAP_PIXELS, height)
        rows = self._rows[first : first + self._capacity]
        return [(row, box.translated(0, place * height)) for place, row in enumerate(rows)]

    def _at(self, point: QPointF) -> Hashable:
        boxes = {} if self.message else self.boxes()
        return next((each for each, box in boxes.items() if box.contains(point)), None)

    def _wrap(self) -> None:
        self._scale = theme().scale
        self._rows = list(_rows(self.moves, self.picture_area().width() - 2 * _GAP_PIXELS))
        self._row_of = {
            each: index
            for index, row in enumerate(self._rows)
            for each in row.plies or (word.target for word, _, _ in row.words)
        }

    def _fit(self, *, follow: bool) -> None:
        """Keep the present move in view, with a row to spare above it and some more below."""
        capacity, bar = self._capacity, self._bar
        bar.setRange(0, max(0, len(self._rows) - capacity))
        bar.setPageStep(capacity)
        bar.setVisible(bar.maximum() > 0)
        if follow:
            place, above = self._row_of.get(self.current, 0), int(capacity > 2)
            bar.setValue(max(min(bar.value(), place - above), place + capacity // 3 + 1 - capacity))


def _rows(moves: Moves, width: float) -> Iterator[_Row]:
    first = 1
    for ply in range(moves.length + 1):
        remarks = moves.remarks.get(ply, ())
        if ply and (remarks or (moves.offset + ply) % 2 == 0 or ply == moves.length):
            yield _Row(range(first, ply + 1))
            first = ply + 1
        for remark in remarks:
            yield from _wrapped(remark, width)


def _wrapped(remark: Paragraph, width: float) -> Iterator[_Row]:
    scale, depth = theme().scale, min(remark.depth, _MAX_INDENTS)
    left = x = (depth * _INDENT_PIXELS + 6) * scale
    words, opens = list[tuple[Word, float, float]](), True
    for word in remark.words:
        length = min(_length(word.text, scale), width - left)
        if words and x + length > width:
            yield _Row(words=words, depth=depth, opens=opens)
            words, x, opens = [], left, False
        words.append((word, x, length))
        x += length + _GAP_PIXELS * scale
    yield _Row(words=words, depth=depth, opens=opens)


@lru_cache(maxsize=1 << 15)
def _length(text: str, scale: float) -> float:
    return _metrics(scale).horizontalAdvance(text) + 0.5


@lru_cache(maxsize=1)
def _metrics(scale: float) -> QFontMetricsF:
    """`scale` is the present theme's."""
    return QFontMetricsF(theme().font(_COMMENT_SIZE))


def _words_in(row: _Row, box: QRectF) -> Iterator[tuple[Word, QRectF]]:
    for word, left, width in row.words:
        yield word, QRectF(box.left() + left, box.top(), width, box.height())


def _draw_paragraph(painter: QPainter, row: _Row, box: QRectF) -> None:
    """A rule at the left for each level of variation; the innermost breaks between paragraphs."""
    colours = theme()
    for level in range(1, row.depth + 1):
        left = box.left() + level * _INDENT_PIXELS * colours.scale - 2
        gap = _GAP_PIXELS * (row.opens and level == row.depth)
        rule = QRectF(left, box.top() + gap, 2, box.height() - gap)
        painter.fillRect(rule, faded(colours.muted, 0.5))
    painter.setFont(colours.font(_COMMENT_SIZE))
    for word, place in _words_in(row, box):
        text = word.text
        if _length(text, colours.scale) > place.width():
            elide = Qt.TextElideMode.ElideRight
            text = QFontMetricsF(painter.font()).elidedText(text, elide, place.width())
        painter.setPen(QColor(colours.text if word.target else colours.muted))
        painter.drawText(place, LEFT, text)


def _draw_entry(painter: QPainter, entry: Entry, box: QRectF, *, bold: bool) -> None:
    colours = theme()
    inner, ink = box.adjusted(6, 0, -4, 0), colours.text
    if mark := entry.mark:
        radius = 4 * colours.scale
        centre = QPointF(inner.left() + radius, inner.center().y())
        draw_symbol(painter, mark.shape, mark.colour, centre, radius)
        inner.setLeft(inner.left() + 3.6 * radius)
        ink = colours.text if mark.colour == colours.muted else mark.colour
    metrics = set_text_style(painter, entry.colour or ink, 1, bold=bold)
    text = metrics.elidedText(entry.text, Qt.TextElideMode.ElideRight, inner.width())
    painter.drawText(inner, LEFT, text)
    spare = inner.width() - metrics.horizontalAdvance(text) - _GAP_PIXELS
    if entry.aside and _length(entry.aside, colours.scale) <= spare:
        set_text_style(painter, colours.muted, _COMMENT_SIZE)
        painter.drawText(inner, RIGHT, entry.aside)
