"""The base of every plot: a heading, two axes and a pyqtgraph view."""

from collections.abc import Callable, Sequence
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QFontMetricsF, QHelpEvent, QPainter, QTransform
from PySide6.QtWidgets import QGraphicsItem, QToolTip

from qtviz.gui.widgets.axes import Axis, renew_clip
from qtviz.gui.widgets.canvas import MARGIN
from qtviz.gui.widgets.error_guard import catches_errors
from qtviz.gui.widgets.legend import Heading, LegendEntry, draw_message
from qtviz.gui.widgets.painting import SMALL, set_text_style
from qtviz.gui.widgets.text import tip
from qtviz.gui.widgets.theme import faded, theme

Drawing = Callable[[QPainter, QTransform], None]
"""Draws in pixels. The transform takes data coordinates to those pixels."""


@catches_errors
class PaintedCell(pg.GraphicsWidget):
    """A cell of a plot's layout that a function paints."""

    def __init__(self, draw: Callable[[QPainter, QRectF], None]) -> None:
        super().__init__()
        self._draw = draw

    def paint(self, painter: QPainter, *_: object) -> None:
        renew_clip(painter)
        self._draw(painter, QRectF(self.rect()))


class Footnote(PaintedCell):
    """A sentence under a plot, which is exported with it."""

    _FLAGS = Qt.AlignmentFlag.AlignBottom | Qt.TextFlag.TextWordWrap

    def __init__(self) -> None:
        super().__init__(self._draw_text)
        self.set_text("")
        self.widthChanged.connect(lambda: self.set_text(self.text))

    def set_text(self, text: str) -> None:
        self.text = text
        room = QRectF(0, 0, max(self.width(), 100), 1000)
        height = QFontMetricsF(theme().font(SMALL)).boundingRect(room, self._FLAGS, text).height()
        self.setFixedHeight(height + 4 if text else 0)
        self.update()

    def _draw_text(self, painter: QPainter, area: QRectF) -> None:
        set_text_style(painter, theme().text)
        painter.drawText(area, self._FLAGS, self.text)


@catches_errors
class Layer(pg.GraphicsObject):
    """Any number of marks over (z > 0) or under (z < 0) a view's items, as one graphics item."""

    def __init__(self, view: pg.ViewBox, draw: Drawing, z: float = 1) -> None:
        super().__init__()
        self._view, self._draw = view, draw
        self.setParentItem(view)
        self.setZValue(z)
        self.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        self.setFlag(QGraphicsItem.GraphicsItemFlag.ItemStacksBehindParent, z < 0)
        view.sigResized.connect(self.prepareGeometryChange)

    def boundingRect(self) -> QRectF:
        return QRectF(self._view.rect())

    def paint(self, painter: QPainter, *_: object) -> None:
        """Nothing is drawn while the plot has no room, so a layer may divide by a cell's size."""
        if (to_pixels := self._view.childTransform()).determinant():
            renew_clip(painter)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._draw(painter, to_pixels)


@catches_errors
class Plot(pg.GraphicsView):
    """The view sits at row 1, column 1 of `cells`; subclasses may add further columns and rows.

    It neither pans nor zooms until `allow_zoom` is called. Subclasses that put theme colours into
    pyqtgraph items extend `restyle`; a `Layer` or `PaintedCell` needs nothing.
    """

    clicked = Signal(QPointF, Qt.KeyboardModifier)
    """A left click in the view, in data coordinates."""

    def __init__(self, name: str, bottom: Axis, left: Axis) -> None:
        self.heading = Heading()
        self.message = ""
        self._head: Any = None
        super().__init__(background=theme().panel)
        self.setAccessibleName(name)
        self.setMinimumSize(160, 110)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAcceptDrops(False)
        # Cells draw beyond their bounds and by one another's sizes, so parts would go stale.
        self.setViewportUpdateMode(self.ViewportUpdateMode.FullViewportUpdate)
        self.bottom, self.left = bottom, left
        self.view = pg.ViewBox(enableMenu=False, enableMouse=False)
        self.view.disableAutoRange()
        self.data_cells: list[pg.GraphicsWidget] = [self.view]
        """The cells over which the pointer has data coordinates."""
        self._home = QRectF(0, 0, 1, 1)
        self._head = PaintedCell(lambda painter, area: self.heading.draw(painter, area))
        self.cells = pg.GraphicsLayout()
        self.cells.setContentsMargins(MARGIN, 2, MARGIN + 2, 4)
        self.cells.setSpacing(0)
        self.cells.layout.setRowSpacing(0, 6)
        self.cells.addItem(self._head, 0, 0, colspan=3)
        self.cells.addItem(left, 1, 0)
        self.cells.addItem(self.view, 1, 1)
        self.cells.addItem(bottom, 2, 1)
        self.cells.layout.setColumnStretchFactor(1, 100)
        self.cells.layout.setRowStretchFactor(1, 100)
        self.setCentralItem(self.cells)
        for axis in (bottom, left):
            axis.follow(self.view)
        self.scene().sigMouseClicked.connect(self._scene_clicked)

    def move_cell(self, item: pg.GraphicsWidget, row: int, column: int, columns: int = 1) -> None:
        """Put an item of `cells` elsewhere, to make room for another."""
        self.cells.layout.removeItem(item)
        self.cells.layout.addItem(item, row, column, 1, columns)

    def set_heading(self, title: str, keys: Sequence[LegendEntry] = ()) -> None:
        """Also ends any message: the plot has something to show."""
        self.heading = Heading(title, keys)
        self.setAccessibleDescription(title)
        self.show_message("")
        self._fit_heading()

    def show_message(self, message: str) -> None:
        """Show plain text in place of the plot."""
        self.message = message
        self.cells.setVisible(not message)
        self.scene().update()

    def set_extent(self, x: tuple[float, float], y: tuple[float, float]) -> None:
        """Set the whole range. A user's zoom is kept while the range stays the same."""
        extent = QRectF(x[0], y[0], (x[1] - x[0]) or 1, (y[1] - y[0]) or 1)
        if extent != self._home:
            self._home = extent
            self.view.setLimits(
                xMin=extent.left(), xMax=extent.right(), yMin=extent.top(), yMax=extent.bottom()
            )
            self.reset_zoom()

    def allow_zoom(self, *, x: bool = True, y: bool = True) -> None:
        """The wheel zooms, a drag pans, and a double click shows everything again."""
        self.view.setMouseEnabled(x=x, y=y)

    def reset_zoom(self) -> None:
        self.view.setRange(self._home, padding=0)

    def add_grid(self, axis: Axis) -> None:
        """Faint lines across the view at an axis's ticks."""

        def draw(painter: QPainter, _: QTransform) -> None:
            width, height = self.view.width(), self.view.height()
            places = [round(axis.place(value)) + 0.5 for value, _ in axis.ticks()]
            flat = axis.side == "left"
            lines = [
                QLineF(0, at, width, at) if flat else QLineF(at, 0, at, height) for at in places
            ]
            painter.setPen(theme().pen(faded(theme().border, 0.6)))
            painter.drawLines(lines)

        Layer(self.view, draw, z=-10)

    def describe(self, point: QPointF) -> str:
        """The plain-text tooltip at a point in data coordinates."""
        return ""

    def data_at(self, pixel: QPointF) -> QPointF | None:
        """The data coordinates under a point of the widget, if one of `data_cells` is there."""
        in_scene = self.mapToScene(pixel.toPoint())
        inside = any(cell.sceneBoundingRect().contains(in_scene) for cell in self.data_cells)
        return QPointF(self.view.mapSceneToView(in_scene)) if inside and not self.message else None

    def pixel_at(self, x: float, y: float) -> QPointF:
        """The point of the widget that shows these data coordinates."""
        return QPointF(self.mapFromScene(self.view.mapViewToScene(QPointF(x, y))))

    def draw(self, painter: QPainter) -> None:
        """Draw the plot for an export."""
        area = QRectF(self.rect())
        painter.fillRect(area, self.backgroundBrush())
        self.scene().prepareForPaint()
        self.scene().render(painter, area, area)
        self.drawForeground(painter, area)

    def restyle(self) -> None:
        self.setBackground(theme().panel)
        self.left.refit()
        self.bottom.refit()
        self._fit_heading()

    def lay_out(self) -> None:
        """Place the cells now, for an export that cannot wait for the event loop."""
        for _ in range(2):  # an axis takes its room only once it knows its length
            self.restyle()
            self.cells.layout.invalidate()
            self.cells.resize(self.size().toSizeF())
            self.cells.layout.activate()

    def drawForeground(self, painter: QPainter, _: QRectF) -> None:
        if self.message:
            draw_message(painter, QRectF(self.rect()), self.message)

    def resizeEvent(self, event: object) -> None:
        super().resizeEvent(event)
        if self._head is not None:
            self._fit_heading()

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            point = self.data_at(QPointF(event.pos()))
            text = "" if point is None else self.describe(point)
            QToolTip.showText(event.globalPos(), tip(text), self)
            return True
        return bool(super().viewportEvent(event))

    def _fit_heading(self) -> None:
        self._head.setFixedHeight(self.heading.height(self.width() - 2 * MARGIN - 2))

    def _scene_clicked(self, event: Any) -> None:
        point = self.data_at(QPointF(self.mapFromScene(event.scenePos())))
        if point is None or event.button() != Qt.MouseButton.LeftButton:
            return
        if event.double():
            self.reset_zoom()
        else:
            self.clicked.emit(point, event.modifiers())
