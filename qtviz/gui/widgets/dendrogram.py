"""A tree with a draggable cut, above strips and a similarity matrix in the same leaf order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QTransform, QWheelEvent

from qtviz.gui.widgets.axes import Axis, NameAxis, percent_tick
from qtviz.gui.widgets.branching import ABOVE_CUT, branches, node_at
from qtviz.gui.widgets.canvas import MARGIN
from qtviz.gui.widgets.colour_bar import ColourBar
from qtviz.gui.widgets.curves import polygon
from qtviz.gui.widgets.heatmap import draw_pixels
from qtviz.gui.widgets.leaves import (
    Matrix,
    Stretch,
    Strip,
    draw_strip,
    runs_of,
    square,
    strip_height,
)
from qtviz.gui.widgets.legend import SMALL, Key, Shape, draw_message, draw_symbol
from qtviz.gui.widgets.plot import Layer, Plot, Sketch
from qtviz.gui.widgets.shielding import shielded
from qtviz.gui.widgets.theme import faded, theme
from qtviz.qcases.tree import Cut, Tree
from qtviz.runs.words import counted, number

_GRIP: tuple[tuple[Shape, int], ...] = (("up", -5), ("down", 5))
_HAIRLINE = 0
_GRIP_PIXELS = 5
_DRAG_PIXELS = 4
_MOST_NAMED = 24
_STRIPS, _STRIPS_TOP = 2, 6
_ZOOM_PER_NOTCH = 0.8


@dataclass(frozen=True, eq=False)
class Cutting:
    """What a dendrogram shows."""

    tree: Tree
    cut: Cut
    hues: NDArray[np.int64]
    """Each cluster's colour."""
    strips: Sequence[Strip]
    selected: NDArray[np.bool_]
    """By place in the leaf order."""
    name: Callable[[int], str]
    """Of the case at a place."""


@shielded
class Dendrogram(Plot):
    """x is the leaf order and y the similarity, with the root at the top."""

    cut_dragged = Signal(float)
    picked = Signal(object, Qt.KeyboardModifier)
    """The positions of the cases that were clicked."""
    pair_clicked = Signal(int, int)
    """The ids of a cell of the matrix."""
    zoomed = Signal()

    def __init__(self) -> None:
        self.names = NameAxis("bottom", "Cases, in the order of the tree")
        super().__init__("Dendrogram", self.names, Axis("left"))
        self.shown: Cutting | None = None
        self.matrix: Matrix | None = None
        self._painted: tuple[Matrix, tuple[str, ...], NDArray[np.uint8]] | None = None
        self._pressed: QPointF | None = None
        self._gesture = self._no_matrix = ""
        self.left.spell = percent_tick
        self.view.invertY()
        self.strips, self.pairs = Sketch(self._draw_strips), Sketch(self._draw_matrix)
        self._bar = ColourBar()
        self.move_cell(self.names, 4, 1)
        for item, row, column in (
            (Sketch(self._draw_strip_titles), 2, 0),
            (self.strips, 2, 1),
            (self.pairs, 3, 1),
            (self._bar, 3, 2),
        ):
            self.cells.addItem(item, row, column)
        self.pairs.setPreferredSize(self.view.preferredSize())
        self.cells.layout.setRowStretchFactor(3, 85)
        self.add_grid(self.left)
        Layer(self.view, self._draw_tree)
        self.view.sigXRangeChanged.connect(lambda: self.zoomed.emit())
        self.restyle()

    @property
    def stretch(self) -> Stretch:
        """The part of the leaf order that is in view."""
        left, right = self.view.viewRange()[0]
        return left, right

    def show_tree(self, title: str, keys: Sequence[Key], shown: Cutting) -> None:
        self.shown, count = shown, len(shown.tree.hosts)
        depth = 1 - min(shown.tree.layout.y[-1], shown.cut.threshold) or 0.01
        whole = self.stretch == (0, self._home.right())
        before = self.stretch
        self.view.setLimits(minXRange=min(count, 2))
        self.set_extent((0, count), (1 - 1.08 * depth, 1))
        if not whole and before[1] <= count:  # a growing base must not undo the user's zoom
            self.view.setXRange(*before, padding=0)
        first, stop = int(self.stretch[0]), int(np.ceil(self.stretch[1]))
        named = range(first, stop if stop - first <= _MOST_NAMED else first)
        self.names.set_names([""] * first + [shown.name(p) for p in named] if named else [])
        self.set_heading(title, keys)

    def show_matrix(self, matrix: Matrix | None, otherwise: str) -> None:
        self.matrix, self._no_matrix = matrix, otherwise
        self._bar.set_scale(matrix.scale if matrix else None)

    def zoom(self, factor: float, centre: float | None = None) -> None:
        about = sum(self.stretch) / 2 if centre is None else centre
        self.view.scaleBy(x=factor, y=1, center=QPointF(about, 1))

    def restyle(self) -> None:
        super().restyle()
        self.strips.setFixedHeight(_STRIPS * (strip_height() + 2) + _STRIPS_TOP + 2)

    def data_at(self, pixel: QPointF) -> QPointF | None:
        """Over the strips and the matrix too, where y is above 1."""
        at = self.mapToScene(pixel.toPoint())
        area = self.view.sceneBoundingRect().united(self.pairs.sceneBoundingRect())
        inside = self.shown and not self.message and area.contains(at)
        return QPointF(self.view.mapSceneToView(at)) if inside else None

    def describe(self, point: QPointF) -> str:
        if (shown := self.shown) is None:
            return ""
        if (cell := self._cell_at(point)) and (matrix := self.matrix):
            value = percent_tick(matrix.values[cell])
            return f"{matrix.names[cell[0]]} and {matrix.names[cell[1]]}: {value} similar"
        tree, place = shown.tree, self._place(point)
        merge = node_at(tree, place, self._with_slack(point)) - len(tree.leaves)
        if merge < 0:
            told = [f"{strip.title}: {strip.text(place)}" for strip in shown.strips]
            return "\n".join([shown.name(place), *told])
        sizes = (tree.layout.stops - tree.layout.starts)[tree.merges[merge]].tolist()
        true, level = float(tree.similarities[merge]), float(tree.levels[merge])
        drawn = f"\nDrawn at {percent_tick(level)}, the lowest merge so far" * (true != level)
        return (
            f"Merge {merge + 1:,}: {sizes[0]:,} + {counted(sizes[1], 'case')}\n"
            f"Similarity: {number(100 * true, 8)}%{drawn}"
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (
            event.button() == Qt.MouseButton.LeftButton
            and self.data_at(event.position()) is not None
        ):
            self._pressed = event.position()
            self._gesture = "cut" if self._on_cut(event.position()) else ""

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        at = event.position()
        if self._pressed is None:
            shape = Qt.CursorShape
            self.viewport().setCursor(
                shape.SizeVerCursor if self._on_cut(at) else shape.ArrowCursor
            )
        elif self._gesture == "cut":
            level = self.view.mapSceneToView(self.mapToScene(at.toPoint())).y()
            lowest = self.shown.tree.layout.y[-1] if self.shown else 1.0
            self.cut_dragged.emit(min(max(level, lowest), 1.0))
        elif self._gesture or (at - self._pressed).manhattanLength() > _DRAG_PIXELS:
            left, right = self.stretch
            self.view.translateBy(x=(self._pressed - at).x() * (right - left) / self.view.width())
            self._pressed, self._gesture = at, "pan"

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        clicked, self._pressed = self._pressed is not None and not self._gesture, None
        if not clicked or (point := self.data_at(event.position())) is None or not self.shown:
            return
        if (cell := self._cell_at(point)) and self.matrix:
            self.pair_clicked.emit(*self.matrix.ids[list(cell)].tolist())
            return
        layout, place = self.shown.tree.layout, self._place(point)
        below = event.position().y() - self.strips.scenePos().y()
        if below < 0:
            cases = layout.members(node_at(self.shown.tree, place, self._with_slack(point)))
        elif below < _STRIPS_TOP + strip_height() + 1:
            cut = self.shown.cut
            cases = layout.members(int(cut.nodes[cut.labels[layout.order[place]]]))
        else:
            cases = layout.order[place : place + 1]
        self.picked.emit(cases, event.modifiers())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.reset_zoom()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if (point := self.data_at(event.position())) is not None:
            self.zoom(_ZOOM_PER_NOTCH ** (event.angleDelta().y() / 120), point.x())

    def _place(self, point: QPointF) -> int:
        return min(max(int(point.x()), 0), round(self._home.right()) - 1)

    def _with_slack(self, point: QPointF) -> float:
        """A click on a merge's line takes that merge."""
        return float(point.y() - 3 * self._home.height() / self.view.height())

    def _on_cut(self, pixel: QPointF) -> bool:
        if self.shown is None or self.data_at(pixel) is None:
            return False
        return abs(self.pixel_at(0, self.shown.cut.threshold).y() - pixel.y()) <= _GRIP_PIXELS

    def _cell_at(self, point: QPointF) -> tuple[int, int] | None:
        area, (left, right) = self.pairs.sceneBoundingRect(), self.stretch
        down = (self.view.mapViewToScene(point).y() - area.top()) / area.height()
        if self.matrix is None or down < 0:
            return None
        return self.matrix.cell_at(left + down * (right - left)), self.matrix.cell_at(point.x())

    def _draw_tree(self, painter: QPainter, to_pixels: QTransform) -> None:
        if (shown := self.shown) is None:
            return
        colours, width, height = theme(), self.view.width(), self.view.height()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        for first, stop in runs_of(shown.selected, self.stretch, width):
            band = to_pixels.mapRect(QRectF(first, 0, stop - first, 1))
            band = QRectF(band.left(), 0, max(band.width(), 2), height)
            painter.fillRect(band, faded(colours.accent, 0.25))
        lines, clusters = branches(shown.tree, shown.cut, *self.stretch, width)
        hues = np.where(clusters == ABOVE_CUT, ABOVE_CUT, shown.hues[clusters])
        # Qt draws lines of one pixel many times faster than wider ones.
        crowding = len(lines) / width
        weight = 2 if crowding < 0.25 else 1 if crowding < 2.5 else _HAIRLINE
        for hue in np.unique(hues).tolist():
            colour = colours.muted if hue == ABOVE_CUT else colours.category(hue)
            painter.setPen(colours.pen(colour, weight))
            ends = lines[hues == hue].reshape(-1, 2)
            painter.drawLines(to_pixels.map(polygon(ends[:, 0], ends[:, 1])).toList())
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        layout, coming = shown.tree.layout, 2 * len(shown.tree.leaves) - shown.cut.count
        if coming < len(layout.x):
            centre = to_pixels.map(QPointF(layout.x[coming], layout.y[coming]))
            draw_symbol(painter, "ring", colours.text, centre, 4 * colours.scale)
        y = min(to_pixels.map(QPointF(0, shown.cut.threshold)).y(), height - 1)
        painter.setPen(colours.pen(colours.highlight, 1.6, Qt.PenStyle.DashLine))
        painter.drawLine(QLineF(0, y, width, y))
        for shape, lift in _GRIP:
            centre = QPointF(width - 7 * colours.scale, y + lift * colours.scale)
            draw_symbol(painter, shape, colours.highlight, centre, 4 * colours.scale)

    def _draw_strips(self, painter: QPainter, area: QRectF) -> None:
        for row, strip in enumerate(self.shown.strips if self.shown else ()):
            draw_strip(painter, _strip_area(area, row), strip, self.stretch)

    def _draw_strip_titles(self, painter: QPainter, area: QRectF) -> None:
        painter.setFont(theme().font(SMALL))
        painter.setPen(QColor(theme().muted))
        for row, strip in enumerate(self.shown.strips if self.shown else ()):
            box = _strip_area(area, row).adjusted(-MARGIN, 0, -3, 0)
            title = painter.fontMetrics().elidedText(
                strip.title, Qt.TextElideMode.ElideRight, int(box.width())
            )
            painter.drawText(
                box, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, title
            )

    def _draw_matrix(self, painter: QPainter, area: QRectF) -> None:
        if (matrix := self.matrix) is None or (shown := self.shown) is None:
            draw_message(painter, area, self._no_matrix)
            return
        painted = self._painted
        if painted is None or painted[0] is not matrix or painted[1] != matrix.scale.stops:
            painted = self._painted = (
                matrix,
                matrix.scale.stops,
                matrix.scale.colours(matrix.values),
            )
        painter.setClipRect(area, Qt.ClipOperation.IntersectClip)
        draw_pixels(painter, square(area, matrix.stretch, self.stretch), painted[2])
        layout, least = shown.tree.layout, 5 * (self.stretch[1] - self.stretch[0]) / area.width()
        nodes = shown.cut.nodes[shown.cut.sizes >= least]
        parts = np.column_stack([layout.starts[nodes], layout.stops[nodes]]).tolist()
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for colour, stretches in (
            (theme().panel, parts),
            (theme().retrieval, runs_of(shown.selected, self.stretch, area.width())),
        ):
            painter.setPen(theme().pen(colour, 2))
            for first, stop in stretches:
                painter.drawRect(square(area, (first, stop), self.stretch))


def _strip_area(area: QRectF, row: int) -> QRectF:
    return QRectF(
        area.left(), _STRIPS_TOP + row * (strip_height() + 2), area.width(), strip_height()
    )
