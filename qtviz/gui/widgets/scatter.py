"""Points in a plane, to be picked with a click or a lasso."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPolygonF, QTransform

from qtviz.gui.widgets.arrays import draw_lines
from qtviz.gui.widgets.axes import Axis
from qtviz.gui.widgets.curves import polygon
from qtviz.gui.widgets.eliding import one_line
from qtviz.gui.widgets.error_guard import catches_errors
from qtviz.gui.widgets.legend import LegendEntry
from qtviz.gui.widgets.painting import CENTRE
from qtviz.gui.widgets.plot import Layer, Plot
from qtviz.gui.widgets.theme import faded, theme

_NEAR_PIXELS = 8
_LASSO_STEP_PIXELS = 4
_MAX_ROUND_POINTS = 600


@dataclass(frozen=True, eq=False)
class Points:
    places: NDArray[np.float64]
    """Shape (points, 2)."""
    groups: NDArray[np.int64]
    colours: Sequence[str]
    """Each group's."""
    selected: NDArray[np.bool_]
    links: NDArray[np.int64]
    """Shape (links, 2): points to join."""
    captions: Sequence[tuple[str, NDArray[np.float64]]]
    detail: Callable[[int], str]


def enclosed(points: NDArray[np.float64], outline: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Which points a closed outline surrounds, by the even-odd rule."""
    x, y, inside = points[:, 0], points[:, 1], np.zeros(len(points), bool)
    for (x1, y1), (x2, y2) in zip(outline.tolist(), np.roll(outline, 1, 0).tolist(), strict=True):
        if y1 != y2:
            inside ^= ((y1 > y) != (y2 > y)) & (x < x1 + (y - y1) * ((x2 - x1) / (y2 - y1)))
    return inside


@catches_errors
class Scatter(Plot):
    """The left button draws a lasso, the middle one pans, and the wheel zooms."""

    picked = Signal(object, Qt.KeyboardModifier)

    def __init__(self, name: str) -> None:
        super().__init__(name, Axis("bottom"), Axis("left"))
        self.shown: Points | None = None
        self._lasso: list[QPointF] = []
        self.allow_zoom()
        for axis in (self.left, self.bottom):
            self.add_grid(axis)
        Layer(self.view, self._draw_points)

    def show_points(self, title: str, keys: Sequence[LegendEntry], shown: Points) -> None:
        self.shown = shown
        low, high = shown.places.min(axis=0), shown.places.max(axis=0)
        pad = np.where(high > low, 0.06 * (high - low), 1)
        x, y = np.column_stack([low - pad, high + pad]).tolist()
        self.set_extent(tuple(x), tuple(y))
        self.set_heading(title, keys)

    def describe(self, point: QPointF) -> str:
        near = self._nearest(self.view.mapFromView(point))
        return self.shown.detail(int(near[0])) if len(near) and self.shown else ""

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            super().mousePressEvent(event)
        elif self.data_at(event.position()) is not None:
            self._lasso = [self._in_view(event)]

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self._lasso:
            super().mouseMoveEvent(event)
        elif (self._in_view(event) - self._lasso[-1]).manhattanLength() >= _LASSO_STEP_PIXELS:
            self._lasso.append(self._in_view(event))
            self.scene().update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        lasso, self._lasso = self._lasso, []
        if not lasso:
            super().mouseReleaseEvent(event)
            return
        outline = np.array([(corner.x(), corner.y()) for corner in lasso])
        inside = np.flatnonzero(enclosed(self._pixels(), outline))
        self.picked.emit(inside if len(lasso) > 2 else self._nearest(lasso[0]), event.modifiers())
        self.scene().update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.reset_zoom()

    def _in_view(self, event: QMouseEvent) -> QPointF:
        return QPointF(self.view.mapFromScene(self.mapToScene(event.position().toPoint())))

    def _pixels(self) -> NDArray[np.float64]:
        to = self.view.childTransform()
        places = self.shown.places if self.shown else np.empty((0, 2))
        return np.asarray(places * (to.m11(), to.m22()) + (to.dx(), to.dy()))

    def _nearest(self, pixel: QPointF) -> NDArray[np.int64]:
        """The point at a pixel of the view, if there is one."""
        distances = np.hypot(*(self._pixels() - (pixel.x(), pixel.y())).T)
        near = np.flatnonzero(distances <= _NEAR_PIXELS)
        return near[np.argsort(distances[near], kind="stable")[:1]]

    def _draw_points(self, painter: QPainter, to_pixels: QTransform) -> None:
        if (shown := self.shown) is None:
            return
        colours, pixels = theme(), self._pixels()
        # Of the points that would cover each other, one is drawn: a selected one if there is one.
        order = np.argsort(~shown.selected, kind="stable")
        cells = (pixels[order] // 3).astype(np.int64)
        drawn = order[np.unique(cells[:, 0] << 32 | cells[:, 1] & 0xFFFFFFFF, return_index=True)[1]]
        few = len(drawn) <= _MAX_ROUND_POINTS
        size = 10 if len(drawn) < 40 else 6 if few else 3
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, few)
        painter.setPen(colours.pen(colours.muted))
        draw_lines(painter, pixels[shown.links].reshape(-1, 4))

        def dots(points: NDArray[np.int64], colour: str, diameter: float) -> None:
            pen = colours.pen(colour, diameter)
            pen.setCapStyle(Qt.PenCapStyle.RoundCap if few else Qt.PenCapStyle.SquareCap)
            painter.setPen(pen)
            painter.drawPoints(polygon(*pixels[points].T))

        fills, of_group = np.unique(shown.colours, return_inverse=True)
        filled = of_group[shown.groups]
        for chosen in (False, True):
            layer = drawn[shown.selected[drawn] == chosen]
            if chosen:
                dots(layer, colours.text, size + (4 if few else 2))
            for index, fill in enumerate(fills.tolist()):
                dots(layer[filled[layer] == index], fill, size)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(colours.font(bold=True))
        taken: list[QRectF] = []
        for text, place in shown.captions:
            box = QRectF(painter.fontMetrics().boundingRect(text)).adjusted(-4, 0, 4, 0)
            box.moveBottomLeft(to_pixels.map(QPointF(*place)) + QPointF(5, -3))
            box.moveTo(min(box.left(), self.view.width() - box.width()), max(box.top(), 0))
            if any(box.intersects(other) for other in taken):
                continue
            taken.append(box)
            painter.fillRect(box, faded(colours.panel, 0.7))
            painter.setPen(QColor(colours.text))
            painter.drawText(box, CENTRE, one_line(text))
        if self._lasso:
            painter.setPen(colours.pen(colours.accent, 1, Qt.PenStyle.DashLine))
            painter.setBrush(faded(colours.accent, 0.15))
            painter.drawPolygon(QPolygonF(self._lasso))
