"""Several plots under one heading, exported as one figure."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QHBoxLayout

from qtviz.gui.widgets.canvas import Canvas
from qtviz.gui.widgets.error_guard import catches_errors
from qtviz.gui.widgets.legend import Heading, LegendEntry
from qtviz.gui.widgets.plot import Plot


@catches_errors
class PlotGroup(Canvas):
    def __init__(self, name: str, *plots: Plot) -> None:
        super().__init__(name)
        self._plots = plots
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        for plot in plots:
            layout.addWidget(plot, 1)

    def set_heading(self, title: str, keys: Sequence[LegendEntry]) -> None:
        """Also ends any message."""
        self.heading = Heading(title, keys)
        self.show_message("")
        self._make_room()

    def show_message(self, message: str) -> None:
        super().show_message(message)
        for plot in self._plots:
            plot.setVisible(not message)

    def draw(self, painter: QPainter) -> None:
        super().draw(painter)
        for plot in () if self.message else self._plots:
            painter.save()
            painter.translate(plot.pos())
            painter.setClipRect(QRectF(plot.rect()))
            plot.draw(painter)
            painter.restore()

    def draw_picture(self, painter: QPainter, area: QRectF) -> None:
        """On screen, the plots paint themselves."""

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            super().draw(painter)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._make_room()

    def _make_room(self) -> None:
        self.setContentsMargins(0, round(self.picture_area().top()), 0, 0)
