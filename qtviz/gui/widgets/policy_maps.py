"""Policy maps side by side: a square per state, coloured by its value, with its best actions."""

import math
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QFontMetricsF, QMouseEvent, QPainter, QWheelEvent

from qtviz.gui.widgets.arrays import draw_pixels, is_bright
from qtviz.gui.widgets.arrows import ActionPainter
from qtviz.gui.widgets.axes import thinned
from qtviz.gui.widgets.canvas import Canvas
from qtviz.gui.widgets.colour_bar import Scale, bar_width, draw_bar
from qtviz.gui.widgets.eliding import Labels, elided
from qtviz.gui.widgets.error_guard import catches_errors
from qtviz.gui.widgets.legend import Heading, LegendEntry
from qtviz.gui.widgets.painting import CENTRE, RIGHT, SMALL, WRAPPED, draw_upwards, set_text_style
from qtviz.gui.widgets.theme import faded, rgba, theme
from qtviz.qcases.grids import NO_STATE, Slice, StateGrid
from qtviz.qcases.heatmaps import TableMap
from qtviz.qcases.policy_maps import PolicyMap, policy_map
from qtviz.runs.formatting import number

_MIN_FOR_ACTIONS, _MAX_WITH_ACTIONS = 8, 6000
_GAP, _LISTED_ACTIONS = 16, 12
_TOO_SMALL = "Zoom in with the wheel to see the actions."


class TitledTable(NamedTuple):
    title: str
    table: TableMap
    """Q-values of shape (states, actions)."""
    colour: str = ""
    """Of the title, such as a group's colour."""


class MarkedStates(NamedTuple):
    """States that are outlined on every map, under one entry of the legend."""

    text: str
    colour: str
    mask: NDArray[np.bool_]


class _Layout(NamedTuple):
    boxes: list[QRectF]
    per_row: int
    cell: float
    """The side of a state's square."""


@catches_errors
class PolicyMaps(Canvas):
    """All maps show the same slice on one colour scale. The wheel zooms them together."""

    largest_cell = 96
    widest_labels = 90, 45
    """Of the rows and of the columns. Longer ones are shortened."""
    best_mark = " (best)"
    unvisited = "unvisited"
    centred = False
    """Whether spare height goes above the maps as well as under them."""

    state_clicked = Signal(int)

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.setMinimumSize(160, 110)
        self.tables: Sequence[TitledTable] = ()
        self.maps: list[PolicyMap] = []
        self.marks: Sequence[MarkedStates] = ()
        self.states = np.empty((0, 0), np.int64)
        """The state in each cell of a map."""
        self._rows = self._columns = range(0)

    def show_maps(
        self,
        title: str,
        tables: Sequence[TitledTable],
        grid: StateGrid,
        part: Slice,
        actions: Sequence[str],
        marks: Sequence[MarkedStates] = (),
        *,
        note: str = "",
        limits: tuple[float, float] | None = None,
    ) -> None:
        """The title gains the slice's name. Without `limits`, the colours span what is shown."""
        shape, self.states = self.states.shape, grid.states_in(part)
        if shape != self.states.shape:
            self._rows, self._columns = map(range, self.states.shape)
        self.tables, self.marks, self._actions = tables, marks, ActionPainter(actions)
        self.maps = [policy_map(each.table, self.states) for each in tables]
        self._down, self._across = grid.axes[part.down], grid.axes[part.across]
        self._titles = Labels([each.title for each in tables])
        self._levels = Labels(self._down.levels), Labels(self._across.levels)
        self._wrapped, self._note = grid.wrapped, note
        values = np.array([each.values for each in self.maps])
        spanned = values if limits is None else np.array(limits)
        self.scale = Scale.of_q_values("Highest Q-value", spanned)
        keys = [LegendEntry(mark.text, mark.colour, "outline") for mark in marks if mark.text]
        if np.isnan(values).any():
            keys.append(LegendEntry(self.unvisited, theme().raised))
        where = f", at {grid.describe(part)}" * bool(part.fixed)
        self.heading = Heading(title + where, keys, where)
        self.setAccessibleDescription(self.heading.title)
        self.show_message("")

    def note(self, shortened: NDArray[np.bool_] | None = None, *, small: bool = False) -> str:
        """The sentences under the maps; by default, with a key to every action that they show."""
        if shortened is None:
            shortened = np.array([each.best.any(axis=(0, 1)) for each in self.maps]).sum(axis=0) > 0
        wrapped = (
            f"The states are laid out in order, {self.states.shape[1]} to a row, which may not be "
            "their true shape."
        )
        actions = _TOO_SMALL if small else self._actions.key(shortened)
        return " ".join(filter(None, (self._note, actions, wrapped * self._wrapped)))

    def cell_box(self, row: int, column: int, index: int = 0) -> QRectF:
        """Where a cell of one of the maps is drawn."""
        boxes, _, cell = self._layout()
        offset = QPointF(column - self._columns.start, row - self._rows.start) * cell
        corner = boxes[index].topLeft() + offset
        return QRectF(corner.x(), corner.y(), cell, cell)

    def describe(self, point: QPointF) -> str:
        if (found := self._cell_at(point)) is None:
            return ""
        index, row, column = found
        state, (title, table, _) = int(self.states[row, column]), self.tables[index]
        place = f"{self._down.describe(row)}, {self._across.describe(column)}"
        lines = [title, f"State {state}" if self._wrapped else place]
        if np.isnan(self.maps[index].values[row, column]):
            lines.append("Not in the table" if state == NO_STATE else self.unvisited.capitalize())
        else:
            present = np.flatnonzero(~table.missing[state])
            ranked = present[np.argsort(-table.values[state, present], kind="stable")]
            lines += [
                f"{self._actions.names[action]}: {number(table.values[state, action], 6)}"
                + self.best_mark * bool(self.maps[index].best[row, column, action])
                for action in ranked[:_LISTED_ACTIONS]
            ]
        lines += [mark.text for mark in self.marks if state != NO_STATE and mark.mask[state]]
        return "\n".join(filter(None, lines))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        found = self._cell_at(event.position())
        if found and event.button() == Qt.MouseButton.LeftButton and self.states[found[1:]] >= 0:
            self.state_clicked.emit(int(self.states[found[1:]]))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._rows, self._columns = map(range, self.states.shape)
        self.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if (found := self._cell_at(event.position())) and (turn := event.angleDelta().y()):
            longest = max(len(self._rows), len(self._columns))
            size = max(math.floor(longest * 0.8), 4) if turn > 0 else math.ceil(longest * 1.25)
            self._rows = _zoomed(self._rows, size, found[1], self.states.shape[0])
            self._columns = _zoomed(self._columns, size, found[2], self.states.shape[1])
            self.update()

    def draw_picture(self, painter: QPainter, area: QRectF) -> None:
        if not self.maps:
            return
        boxes, per_row, cell = self._layout()
        shown = len(self._rows) * len(self._columns) * len(boxes)
        small = cell < _MIN_FOR_ACTIONS or shown > _MAX_WITH_ACTIONS
        shortened = np.zeros(len(self._actions.names), bool)
        for index, box in enumerate(boxes):
            bright = self._draw_values(painter, self.maps[index], box, cell)
            if not small:
                best = self.maps[index].best[self._window]
                shortened |= self._actions.draw(painter, box.topLeft(), cell, best, bright)
            self._draw_marks(painter, box, cell)
            self._draw_title(painter, self.tables[index], box)
            if not index % per_row:
                self._draw_rows(painter, box, cell)
            if index + per_row >= len(boxes):
                self._draw_columns(painter, box, cell)
        right, height = boxes[per_row - 1].right(), boxes[-1].bottom() - boxes[0].top()
        height = min(max(height + 12, 110 * theme().scale), area.bottom() - boxes[0].top())
        bar = QRectF(right, boxes[0].top() - 6, bar_width(self.scale), height)
        draw_bar(painter, bar, self.scale)
        top = max(boxes[-1].bottom() + self._margins()[2], boxes[0].top() + height - 6)
        top = min(top + 4, area.bottom() - self._note_height(area))
        set_text_style(painter, theme().muted)
        place = QRectF(area.left(), top, area.width(), area.height())
        painter.drawText(place, WRAPPED, self.note(shortened, small=small))

    def _margins(self) -> tuple[float, float, float]:
        """The room for the rows' labels, for a map's title, and for the columns' labels."""
        metrics = QFontMetricsF(theme().font(SMALL))
        line, longest = metrics.height(), max(self._down.levels, key=len)
        if self._wrapped:
            longest = str(self.states.size)
        labels = min(metrics.horizontalAdvance(longest) + 2, self.widest_labels[0] * theme().scale)
        titled = any(each.title for each in self.tables)
        return line + labels + 10, (line + 6) * titled + 6, 2 * line + 6

    def _note_height(self, area: QRectF) -> float:
        metrics, note = QFontMetricsF(theme().font(SMALL)), self.note() or " "
        return min(metrics.boundingRect(area, WRAPPED, note).height(), area.height() / 3)

    def _layout(self) -> _Layout:
        """As many maps to a row as gives the largest squares."""
        area, (left, above, below) = self.picture_area(), self._margins()
        room = area.adjusted(left, 0, -bar_width(self.scale), -below - self._note_height(area) - 4)
        count, rows, columns = len(self.maps), len(self._rows), len(self._columns)
        gap = _GAP * theme().scale

        def side(per_row: int) -> float:
            lines = math.ceil(count / per_row)
            wide = (room.width() - gap * (per_row - 1)) / (per_row * columns)
            tall = (room.height() - lines * above - gap / 2 * (lines - 1)) / (lines * rows)
            return min(wide, tall, self.largest_cell * theme().scale)

        per_row = max(range(count, 0, -1), key=side)
        cell = max(side(per_row), 1e-3)
        cell = math.floor(cell) if cell >= _MIN_FOR_ACTIONS else cell
        width, height = cell * columns, cell * rows
        x = room.left() + max(room.width() - per_row * (width + gap) + gap, 0) / 2
        spare = room.height() - math.ceil(count / per_row) * (height + above + gap / 2) + gap / 2
        y = room.top() + above + self.centred * max(spare, 0) / 2
        boxes = [
            QRectF(
                round(x + index % per_row * (width + gap)),
                round(y + index // per_row * (height + above + gap / 2)),
                width,
                height,
            )
            for index in range(count)
        ]
        return _Layout(boxes, per_row, cell)

    def _cell_at(self, point: QPointF) -> tuple[int, int, int] | None:
        """The map, the row and the column."""
        if self.message or not self.maps:
            return None
        boxes, _, cell = self._layout()
        for index, box in enumerate(boxes):
            row, column = (point.y() - box.top()) / cell, (point.x() - box.left()) / cell
            if 0 <= row < len(self._rows) and 0 <= column < len(self._columns):
                return index, self._rows[int(row)], self._columns[int(column)]
        return None

    @property
    def _window(self) -> tuple[slice, slice]:
        return np.s_[self._rows.start : self._rows.stop, self._columns.start : self._columns.stop]

    def _draw_values(
        self, painter: QPainter, shown: PolicyMap, box: QRectF, cell: float
    ) -> NDArray[np.bool_]:
        """Returns which squares are bright."""
        values = shown.values[self._window]
        colours = self.scale.colours(values)
        colours[np.isnan(values)] = rgba(theme().raised)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        draw_pixels(painter, box, colours)
        if cell >= _MIN_FOR_ACTIONS:
            xs, ys = (np.arange(1, count) * cell for count in values.shape[::-1])
            painter.setPen(theme().pen(faded(theme().panel, 1 if cell > 20 else 0.35)))
            painter.translate(box.topLeft())
            painter.drawLines(
                [QLineF(x, 0, x, box.height()) for x in xs]
                + [QLineF(0, y, box.width(), y) for y in ys]
            )
            painter.translate(-box.topLeft())
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        return is_bright(colours)

    def _draw_marks(self, painter: QPainter, box: QRectF, cell: float) -> None:
        """Each on a rim of the background, so that it shows on any colour."""
        states, weight = self.states[self._window], min(max(cell / 14, 1), 2.2)
        inside = weight, weight, 0.5 - weight, 0.5 - weight  # clear of a neighbour's outline
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for mark in self.marks:
            places = np.argwhere(mark.mask[states] & (states != NO_STATE)) * cell
            squares = [
                QRectF(box.left() + x, box.top() + y, cell, cell).adjusted(*inside)
                for y, x in places[:_MAX_WITH_ACTIONS].tolist()
            ]
            pens = theme().pen(theme().panel, 2 * weight), theme().pen(mark.colour, weight)
            for pen, square in product(pens, squares):
                painter.setPen(pen)
                painter.drawRect(square)

    def _draw_title(self, painter: QPainter, shown: TitledTable, box: QRectF) -> None:
        metrics = set_text_style(painter, shown.colour or theme().text, bold=True)
        place = QRectF(box.left(), box.top() - metrics.height() - 4, box.width(), metrics.height())
        painter.drawText(place, self._titles.fitted(shown.title, metrics, box.width()))

    def _draw_rows(self, painter: QPainter, box: QRectF, cell: float) -> None:
        metrics, left = set_text_style(painter, theme().muted), self._margins()[0]
        line = metrics.height()
        room = left - line - 10
        for row in thinned(self._rows, line / cell):
            level = str(self.states[row, 0]) if self._wrapped else self._down.levels[row]
            y = box.top() + (row - self._rows.start + 0.5) * cell
            place = QRectF(box.left() - room - 5, y - line, room, 2 * line)
            painter.drawText(place, RIGHT, self._levels[0].fitted(level, metrics, room))
        length = max(box.height(), 60)
        title = "first state" if self._wrapped else self._down.name
        place = QRectF(box.left() - left, box.center().y() - length / 2, line, length)
        draw_upwards(painter, place, CENTRE, elided(title, metrics, length))

    def _draw_columns(self, painter: QPainter, box: QRectF, cell: float) -> None:
        metrics, levels = set_text_style(painter, theme().muted), self._across.levels
        line, widest = metrics.height(), metrics.horizontalAdvance(max(levels, key=len))
        room = max(cell - 2, min(widest + 1, self.widest_labels[1] * theme().scale))
        for column in thinned(self._columns, (room + 2) / cell):
            x = box.left() + (column - self._columns.start + 0.5) * cell
            text = self._levels[1].fitted(levels[column], metrics, room)
            painter.drawText(QRectF(x - room, box.bottom() + 3, 2 * room, line), CENTRE, text)
        title = "place in the row" if self._wrapped else self._across.name
        place = QRectF(box.left() - 8, box.bottom() + line + 4, box.width() + 16, line)
        painter.drawText(place, CENTRE, elided(title, metrics, place.width()))


def _zoomed(window: range, size: int, fixed: int, count: int) -> range:
    """`size` of `count` places, with `fixed` about where it was in `window`."""
    size = min(size, count)
    start = fixed - int((fixed - window.start + 0.5) / len(window) * size)
    start = min(max(start, 0), count - size)
    return range(start, start + size)
