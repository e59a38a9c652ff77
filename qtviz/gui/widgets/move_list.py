"""A game's moves in two columns. Only the rows on screen are ever spelled out."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFontMetricsF, QMouseEvent, QPainter, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QScrollBar

from qtviz.gui.widgets.canvas import Canvas
from qtviz.gui.widgets.legend import SMALL, Heading, Key, draw_symbol
from qtviz.gui.widgets.shielding import shielded
from qtviz.gui.widgets.theme import faded, theme

_Align = Qt.AlignmentFlag
_LEFT, _RIGHT = _Align.AlignLeft | _Align.AlignVCenter, _Align.AlignRight | _Align.AlignVCenter
_ROW_PIXELS, _NUMBER_PIXELS, _BAR_PIXELS = 21, 36, 10


class Entry(NamedTuple):
    text: str
    mark: Key | None = None
    aside: str = ""
    """Small print at its right, such as a clock."""
    tip: str = ""


class Moves(NamedTuple):
    """Plies count from 1; 0 is the starting position."""

    length: int
    entry: Callable[[int], Entry]
    offset: int = 0
    """The plies that came before the first, counted from White's first move."""
    remarks: Mapping[int, str] = {}
    """A line of text to follow some plies."""


class _Row(NamedTuple):
    plies: range
    remark: str = ""


@shielded
class MoveList(Canvas):
    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__("Moves")
        self.setMinimumSize(180, 110)
        self.moves = Moves(0, lambda _: Entry(""))
        self.current = 0
        self._rows: list[_Row] = []
        self._bar = QScrollBar(self)
        self._bar.setAccessibleName("Scroll the moves")
        self._bar.valueChanged.connect(lambda: self.update())

    def show_moves(self, heading: Heading, moves: Moves, current: int) -> None:
        rows = _rows(moves)
        moved = current != self.current or rows != self._rows
        self.heading, self.moves, self.current, self._rows = heading, moves, current, rows
        self._fit(follow=moved)
        self.show_message("")

    def boxes(self) -> dict[int, QRectF]:
        """Where each ply on screen is."""
        found, number = {}, _NUMBER_PIXELS * theme().scale
        for row, box in self._shown():
            width = (box.width() - number) / 2
            for ply in () if row.remark else row.plies:
                left = box.left() + number + (self.moves.offset + ply - 1) % 2 * width
                found[ply] = QRectF(left, box.top(), width, box.height())
        return found

    def describe(self, point: QPointF) -> str:
        if (ply := self._ply_at(point)) is not None:
            return self.moves.entry(ply).tip
        return next((row.remark for row, box in self._shown() if box.contains(point)), "")

    def draw_picture(self, painter: QPainter, area: QRectF) -> None:
        colours, number = theme(), _NUMBER_PIXELS * theme().scale
        painter.setFont(colours.font(SMALL))
        painter.setPen(QColor(colours.muted))
        metrics = QFontMetricsF(painter.font())
        for row, box in self._shown():
            if row.remark:
                painter.fillRect(box, QColor(colours.raised))
                text = metrics.elidedText(
                    row.remark[:300], Qt.TextElideMode.ElideRight, box.width() - 12
                )
                painter.drawText(box.adjusted(6, 0, 0, 0), _LEFT, text)
            else:
                box.setWidth(number - 8)
                painter.drawText(box, _RIGHT, str((self.moves.offset + row.plies[0] + 1) // 2))
        for ply, box in self.boxes().items():
            self._draw_entry(painter, ply, box)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (ply := self._ply_at(event.position())) is not None:
            self.chosen.emit(ply)

    def wheelEvent(self, event: QWheelEvent) -> None:
        QApplication.sendEvent(self._bar, event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._bar.setGeometry(self.width() - _BAR_PIXELS, 0, _BAR_PIXELS, self.height())
        self._fit(follow=True)

    def _draw_entry(self, painter: QPainter, ply: int, box: QRectF) -> None:
        entry, colours = self.moves.entry(ply), theme()
        if ply == self.current:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(faded(colours.accent, 0.25))
            painter.drawRoundedRect(box, 4, 4)
        inner, ink = box.adjusted(6, 0, -6, 0), colours.text
        if mark := entry.mark:
            radius = 4 * colours.scale
            centre = QPointF(inner.left() + radius, inner.center().y())
            draw_symbol(painter, mark.shape, mark.colour, centre, radius)
            inner.setLeft(inner.left() + 3.6 * radius)
            ink = colours.text if mark.colour == colours.muted else mark.colour
        painter.setFont(colours.font(bold=ply == self.current))
        painter.setPen(QColor(ink))
        painter.drawText(inner, _LEFT, entry.text)
        if entry.aside:
            painter.setFont(colours.font(SMALL))
            painter.setPen(QColor(colours.muted))
            painter.drawText(inner, _RIGHT, entry.aside)

    @property
    def _capacity(self) -> int:
        return max(1, int((self.picture_area().height() - 3) / (_ROW_PIXELS * theme().scale)))

    def _shown(self) -> list[tuple[_Row, QRectF]]:
        area, first = self.picture_area(), self._bar.value()
        height = _ROW_PIXELS * theme().scale
        box = QRectF(area.left(), area.top() + 3, area.width() - 4, height)
        rows = self._rows[first : first + self._capacity]
        return [(row, box.translated(0, place * height)) for place, row in enumerate(rows)]

    def _ply_at(self, point: QPointF) -> int | None:
        return next((ply for ply, box in self.boxes().items() if box.contains(point)), None)

    def _fit(self, *, follow: bool) -> None:
        """Keep the present move in view, with a row to spare on either side."""
        capacity, bar = self._capacity, self._bar
        bar.setRange(0, max(0, len(self._rows) - capacity))
        bar.setPageStep(capacity)
        bar.setVisible(bar.maximum() > 0)
        if follow:
            place = next((i for i, row in enumerate(self._rows) if self.current in row.plies), 0)
            spare = int(capacity > 2)
            bar.setValue(max(min(bar.value(), place - spare), place + spare + 1 - capacity))


def _rows(moves: Moves) -> list[_Row]:
    rows, first = [], 1
    for ply in range(moves.length + 1):
        remark = moves.remarks.get(ply)
        if ply and (remark or (moves.offset + ply) % 2 == 0 or ply == moves.length):
            rows.append(_Row(range(first, ply + 1)))
            first = ply + 1
        if remark:
            rows.append(_Row(range(0), remark))
    return rows
