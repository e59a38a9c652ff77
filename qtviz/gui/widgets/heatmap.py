"""A table of values as colours."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QBrush, QColor, QFontMetricsF, QMouseEvent, QPainter, QTransform

from qtviz.gui.widgets.arrays import draw_pixels, is_bright
from qtviz.gui.widgets.axes import NameAxis
from qtviz.gui.widgets.colour_bar import ColourBar, Scale
from qtviz.gui.widgets.error_guard import catches_errors
from qtviz.gui.widgets.legend import LegendEntry, Shape, draw_symbol
from qtviz.gui.widgets.painting import CENTRE, SMALL
from qtviz.gui.widgets.plot import Layer, Plot
from qtviz.gui.widgets.theme import faded, rgba, theme
from qtviz.runs.formatting import number

NUMBER_WIDTH = 54.0
_RULED_FROM_PIXELS = 7


class Marks(NamedTuple):
    """Whole rows, or single (row, column) cells, picked out under one entry of the legend."""

    text: str
    colour: str
    rows: Sequence[int] = ()
    cells: Sequence[Sequence[int]] = ()
    shape: Shape = "outline"


@dataclass(frozen=True, eq=False)
class Cells:
    title: str
    values: NDArray[Any]
    """Shape (rows, columns); NaN is a missing cell."""
    rows: Sequence[str]
    columns: Sequence[str]
    scale: Scale
    visited: NDArray[np.bool_] | None = None
    marks: Sequence[Marks] = ()
    detail: Callable[[int, int], str] | None = None
    """More lines for a cell's tooltip."""


@catches_errors
class Heatmap(Plot):
    """Row 0 is at the top. Unvisited cells are blank and missing ones hatched, never a colour."""

    cell_clicked = Signal(int, int)
    cell_hovered = Signal(int, int)
    """(−1, −1) when the pointer is over no cell."""

    def __init__(
        self,
        name: str,
        row_title: str = "State",
        column_title: str = "Action",
        row_axis: type[NameAxis] = NameAxis,
    ) -> None:
        self.row_axis = row_axis("left", row_title)
        self.column_axis = NameAxis("bottom", column_title)
        super().__init__(name, self.column_axis, self.row_axis)
        self.shown: Cells | None = None
        self.number_width = NUMBER_WIDTH
        """Values are written into cells that are at least this many pixels wide."""
        self._hovered = (-1, -1)
        self._bar = ColourBar()
        self.cells.addItem(self._bar, 1, 2)
        self.view.invertY()
        self.allow_zoom()
        Layer(self.view, self._draw_cells)
        self.clicked.connect(self._report_click)

    def use_row_axis(self, kind: type[NameAxis]) -> None:
        if type(old := self.row_axis) is not kind:
            old.unfollow()
            self.cells.removeItem(old)
            self.row_axis = self.left = kind("left", old.title)
            self.cells.addItem(self.left, 1, 0)
            self.left.follow(self.view)

    def show_cells(self, cells: Cells) -> None:
        self.shown = cells
        keys = [
            LegendEntry(mark.text, mark.colour, mark.shape) for mark in cells.marks if mark.text
        ]
        if cells.visited is not None and not cells.visited.all():
            keys.append(LegendEntry("unvisited", theme().panel))
        if np.isnan(cells.values).any():
            keys.append(LegendEntry("missing", theme().muted, "hatch"))
        self.row_axis.marked = {row: mark.colour for mark in cells.marks for row in mark.rows}
        self.row_axis.set_names(cells.rows)
        self.column_axis.set_names(cells.columns)
        self._bar.set_scale(cells.scale)
        self.set_extent((0, len(cells.columns)), (0, len(cells.rows)))
        self.set_heading(cells.title, keys)

    def cell_at(self, point: QPointF | None) -> tuple[int, int]:
        if point is None or self.shown is None:
            return -1, -1
        rows, columns = self.shown.values.shape
        inside = 0 <= point.y() < rows and 0 <= point.x() < columns
        return (int(point.y()), int(point.x())) if inside else (-1, -1)

    def describe(self, point: QPointF) -> str:
        row, column = self.cell_at(point)
        if (cells := self.shown) is None or row < 0:
            return ""
        value = cells.values[row, column]
        unvisited = cells.visited is not None and not cells.visited[row, column]
        summary = "missing" if np.isnan(value) else number(value, 8) + " (unvisited)" * unvisited
        lines = [
            f"{self.row_axis.title}: {cells.rows[row]}",
            f"{self.column_axis.title}: {cells.columns[column]}",
            f"{cells.scale.title}: {summary}",
            cells.detail(row, column) if cells.detail else "",
        ]
        return "\n".join(filter(None, lines))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        self._hover(self.cell_at(self.data_at(event.position())))

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self._hover((-1, -1))

    def _hover(self, cell: tuple[int, int]) -> None:
        if cell != self._hovered:
            self._hovered = cell
            self.cell_hovered.emit(*cell)

    def _report_click(self, point: QPointF) -> None:
        if (cell := self.cell_at(point))[0] >= 0:
            self.cell_clicked.emit(*cell)

    def _draw_cells(self, painter: QPainter, to_pixels: QTransform) -> None:
        if (cells := self.shown) is None or not cells.values.size:
            return
        (left, right), (top, bottom) = self.view.viewRange()
        rows = range(max(0, int(top)), min(len(cells.rows), int(np.ceil(bottom))))
        columns = range(max(0, int(left)), min(len(cells.columns), int(np.ceil(right))))
        area = to_pixels.mapRect(QRectF(columns.start, rows.start, len(columns), len(rows)))
        window = np.s_[rows.start : rows.stop, columns.start : columns.stop]
        values, visited = _thinned(
            cells.values[window], None if cells.visited is None else cells.visited[window], area
        )
        colours = cells.scale.colours(values)
        if visited is not None:
            colours[~visited] = rgba(theme().panel)
        if (missing := np.isnan(values)).any():
            colours[missing] = 0
            painter.fillRect(area, QBrush(faded(theme().muted, 0.6), Qt.BrushStyle.BDiagPattern))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        draw_pixels(painter, area, colours)
        self._draw_rules(painter, area, len(rows), len(columns))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        filled = ~missing if visited is None else visited & ~missing
        self._draw_numbers(painter, area, values, colours, filled)
        for mark in cells.marks:
            self._draw_marks(painter, to_pixels, mark, len(cells.columns))

    @staticmethod
    def _draw_rules(painter: QPainter, area: QRectF, rows: int, columns: int) -> None:
        across = rows if area.height() >= rows * _RULED_FROM_PIXELS else 1
        down = columns if area.width() >= columns * _RULED_FROM_PIXELS else 1
        ys = np.linspace(area.top(), area.bottom() - 0.5, across + 1).tolist()
        xs = np.linspace(area.left(), area.right() - 0.5, down + 1).tolist()
        painter.setPen(theme().pen(faded(theme().border, 0.55), 1 / theme().scale))
        painter.drawLines([QLineF(area.left(), y, area.right(), y) for y in ys])
        painter.drawLines([QLineF(x, area.top(), x, area.bottom()) for x in xs])

    def _draw_numbers(
        self,
        painter: QPainter,
        area: QRectF,
        values: NDArray[Any],
        colours: NDArray[np.uint8],
        filled: NDArray[np.bool_],
    ) -> None:
        """Write the values into cells that are large enough, with as many digits as fit."""
        height, width = area.height() / values.shape[0], area.width() / values.shape[1]
        if width < self.number_width * theme().scale or height < 16 * theme().scale:
            return
        painter.setFont(theme().font(SMALL))
        bright, measure = is_bright(colours), QFontMetricsF(painter.font()).horizontalAdvance
        for row, column in np.argwhere(filled).tolist():
            painter.setPen(QColor("black" if bright[row, column] else "white"))
            place = QRectF(area.left() + column * width, area.top() + row * height, width, height)
            texts = (number(values[row, column], digits) for digits in (3, 2, 1))
            text = next((each for each in texts if measure(each) <= width - 2), "")
            painter.drawText(place, CENTRE, text)

    @staticmethod
    def _draw_marks(painter: QPainter, to_pixels: QTransform, mark: Marks, columns: int) -> None:
        rows = np.unique(np.asarray(mark.rows, int))
        stretches = np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1) if len(rows) else []
        boxes = [to_pixels.mapRect(QRectF(0, run[0], columns, len(run))) for run in stretches]
        places = [to_pixels.mapRect(QRectF(column, row, 1, 1)) for row, column in mark.cells]
        if mark.shape == "outline":
            boxes += places
        else:
            for place in places:
                radius = min(place.width(), place.height(), 22 * theme().scale) / 5 + 0.5
                centre = place.center()
                if mark.shape == "cross":  # Beside any number, and backed to show on any colour.
                    if place.width() >= NUMBER_WIDTH * theme().scale:
                        centre.setX(place.left() + 2 * radius + 1)
                    draw_symbol(painter, "circle", theme().panel, centre, 1.9 * radius)
                draw_symbol(painter, mark.shape, mark.colour, centre, radius)
        painter.setPen(theme().pen(mark.colour, 1.6))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for box in boxes:
            if box.height() < 5:  # an outline would hide the row, so flag both its ends
                for x in (box.left(), box.right() - 8):
                    painter.fillRect(
                        QRectF(x, box.top(), 8, max(box.height(), 1)), QColor(mark.colour)
                    )
            else:
                painter.drawRect(box.adjusted(0.8, 0, -0.8, 0))


def _thinned(
    values: NDArray[Any], visited: NDArray[np.bool_] | None, area: QRectF
) -> tuple[NDArray[Any], NDArray[np.bool_] | None]:
    """No more cells than pixels. Of cells that share a pixel, the one farthest from zero shows."""
    for axis, pixels in ((1, area.width()), (0, area.height())):
        if values.shape[axis] > 2 * pixels >= 2:
            starts = np.linspace(0, values.shape[axis], int(pixels), endpoint=False).astype(int)
            high, low = (pick.reduceat(values, starts, axis) for pick in (np.fmax, np.fmin))
            values = np.where(high >= -low, high, low)
            visited = None if visited is None else np.logical_or.reduceat(visited, starts, axis)
    return values, visited
