"""A tree with a draggable cut, above strips and a similarity matrix in the same leaf order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QFontMetricsF, QMouseEvent, QPainter, QTransform, QWheelEvent

from qtviz.gui.widgets.arrays import draw_lines
from qtviz.gui.widgets.axes import Axis, NameAxis, percent_tick
from qtviz.gui.widgets.dendrogram_lines import ABOVE_CUT, branches, node_at
from qtviz.gui.widgets.error_guard import catches_errors
from qtviz.gui.widgets.leaves import Pairs, Stretch, Strip, Strips, runs_of
from qtviz.gui.widgets.legend import LegendEntry, Shape, draw_symbol
from qtviz.gui.widgets.painting import SMALL
from qtviz.gui.widgets.plot import Layer, Plot
from qtviz.gui.widgets.theme import faded, theme
from qtviz.qcases.tree import Cut, Tree
from qtviz.runs.formatting import counted, number

_GRIP: tuple[tuple[Shape, int], ...] = (("up", -5), ("down", 5))
_HAIRLINE = 0
_GRIP_PIXELS = 5
_DRAG_PIXELS = 4
_MAX_NAMED = 24
_MATRIX_STRETCH = 85
"""Beside the tree's 100."""
_ZOOM_PER_NOTCH = 0.8


@dataclass(frozen=True, eq=False)
class DendrogramData:
    tree: Tree
    cut: Cut
    hues: NDArray[np.int64]
    """Each cluster's colour."""
    strips: Sequence[Strip]
    selected: NDArray[np.bool_]
    """By place in the leaf order."""
    name: Callable[[int], str]
    """Of the case at a place."""


@catches_errors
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
        self.shown: DendrogramData | None = None
        self._pressed: QPointF | None = None
        self._gesture, self._matrix_kept = "", True
        self.left.format = percent_tick
        self.view.invertY()
        self.strips, self.pairs = Strips(lambda: self.stretch), Pairs(lambda: self.stretch)
        self.move_cell(self.names, 4, 1)
        for item, row, column in (
            (self.strips.titles, 2, 0),
            (self.strips, 2, 1),
            (self.pairs, 3, 1),
            (self.pairs.bar, 3, 2),
        ):
            self.cells.addItem(item, row, column)
        self.data_cells += [self.strips, self.pairs]  # where y is above 1
        self.pairs.setPreferredSize(self.view.preferredSize())
        self.cells.layout.setRowStretchFactor(3, _MATRIX_STRETCH)
        self.add_grid(self.left)
        Layer(self.view, self._draw_tree)
        self.view.sigXRangeChanged.connect(lambda: self._follow_zoom())
        self.restyle()

    @property
    def stretch(self) -> Stretch:
        """The part of the leaf order that is in view."""
        left, right = self.view.viewRange()[0]
        return left, right

    def show_tree(self, title: str, keys: Sequence[LegendEntry], shown: DendrogramData) -> None:
        self.shown, count = shown, len(shown.tree.leaf_of)
        layout, nodes = shown.tree.layout, shown.cut.nodes
        self.strips.shown, self.pairs.selected = shown.strips, shown.selected
        self.pairs.clusters = np.column_stack([layout.starts[nodes], layout.stops[nodes]])
        depth = 1 - min(layout.y[-1], shown.cut.threshold) or 0.01
        whole = self.stretch == (0, self._home.right())
        before = self.stretch
        self.view.setLimits(minXRange=min(count, 2))
        self.set_extent((0, count), (1 - 1.08 * depth, 1))
        if not whole and before[1] <= count:  # a growing base must not undo the user's zoom
            self.view.setXRange(*before, padding=0)
        self._name_leaves()
        self.set_heading(title, keys)

    def keep_matrix(self, *, kept: bool) -> None:
        """Without the matrix, the tree takes its room."""
        if kept != self._matrix_kept:
            self._matrix_kept = kept
            self.cells.layout.setRowStretchFactor(3, _MATRIX_STRETCH * kept)
            for item in (self.pairs, self.pairs.bar):
                item.setMaximumHeight(-1 if kept else 0)

    def zoom(self, factor: float, centre: float | None = None) -> None:
        about = sum(self.stretch) / 2 if centre is None else centre
        self.view.scaleBy(x=factor, y=1, center=QPointF(about, 1))

    def restyle(self) -> None:
        super().restyle()
        self.strips.restyle()
        self.pairs.restyle()
        self._name_leaves()

    def describe(self, point: QPointF) -> str:
        if (shown := self.shown) is None:
            return ""
        if (cell := self._cell_at(point)) and (matrix := self.pairs.matrix):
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
        over_data = self.data_at(event.position()) is not None
        if over_data and event.button() == Qt.MouseButton.LeftButton:
            self._pressed = event.position()
            self._gesture = "cut" if self._on_cut(event.position()) else ""

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        at = event.position()
        if self._pressed is None:
            shape = Qt.CursorShape.SizeVerCursor if self._on_cut(at) else Qt.CursorShape.ArrowCursor
            self.viewport().setCursor(shape)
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
        if (cell := self._cell_at(point)) and self.pairs.matrix:
            self.pair_clicked.emit(*self.pairs.matrix.ids[list(cell)].tolist())
            return
        layout, place = self.shown.tree.layout, self._place(point)
        y, strips = event.position().y(), self.strips.sceneBoundingRect()
        if y < strips.top():
            cases = layout.members(node_at(self.shown.tree, place, self._with_slack(point)))
        elif y < self.strips.area_of(0, strips).bottom() + 1:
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

    def _follow_zoom(self) -> None:
        self._name_leaves()
        self.scene().update()
        self.zoomed.emit()

    def _name_leaves(self) -> None:
        first, stop, names = int(self.stretch[0]), int(np.ceil(self.stretch[1])), []
        if (shown := self.shown) and stop - first <= _MAX_NAMED:
            names = [""] * first + [*map(shown.name, range(first, min(stop, len(shown.selected))))]
        longest = max(map(QFontMetricsF(theme().font(SMALL)).horizontalAdvance, names), default=0)
        crowding = theme().printed and longest > self.height() / 3  # the tree would have no room
        self.names.set_names([] if crowding else names)

    def _place(self, point: QPointF) -> int:
        return min(max(int(point.x()), 0), round(self._home.right()) - 1)

    def _with_slack(self, point: QPointF) -> float:
        """A click on a merge's line takes that merge."""
        return float(point.y() - 3 * self._home.height() / max(self.view.height(), 1))

    def _on_cut(self, pixel: QPointF) -> bool:
        if self.shown is None or self.data_at(pixel) is None:
            return False
        return abs(self.pixel_at(0, self.shown.cut.threshold).y() - pixel.y()) <= _GRIP_PIXELS

    def _cell_at(self, point: QPointF) -> tuple[int, int] | None:
        area, (left, right) = self.pairs.sceneBoundingRect(), self.stretch
        y = self.view.mapViewToScene(point).y()
        if (matrix := self.pairs.matrix) is None or not area.top() <= y < area.bottom():
            return None
        down = (y - area.top()) / area.height()
        return matrix.cell_at(left + down * (right - left)), matrix.cell_at(point.x())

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
        lines = (
            lines * ([to_pixels.m11(), to_pixels.m22()] * 2) + [to_pixels.dx(), to_pixels.dy()] * 2
        )
        # Qt draws lines of one pixel many times faster than wider ones.
        crowding = len(lines) / width
        weight = 2 if crowding < 0.25 else 1 if crowding < 2.5 else _HAIRLINE
        for hue in np.unique(hues).tolist():
            colour = colours.muted if hue == ABOVE_CUT else colours.category(hue)
            painter.setPen(colours.pen(colour, weight))
            draw_lines(painter, lines[hues == hue])
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        layout, coming = shown.tree.layout, 2 * len(shown.tree.leaves) - shown.cut.count
        if coming < len(layout.x) and not colours.printed:
            centre = to_pixels.map(QPointF(layout.x[coming], layout.y[coming]))
            draw_symbol(painter, "ring", colours.text, centre, 4 * colours.scale)
        y = min(to_pixels.map(QPointF(0, shown.cut.threshold)).y(), height - 1)
        painter.setPen(colours.pen(colours.highlight, 1.6, Qt.PenStyle.DashLine))
        painter.drawLine(QLineF(0, y, width, y))
        for shape, lift in _GRIP if painter.device() is self.viewport() else ():  # not in exports
            centre = QPointF(width - 7 * colours.scale, y + lift * colours.scale)
            draw_symbol(painter, shape, colours.highlight, centre, 4 * colours.scale)
