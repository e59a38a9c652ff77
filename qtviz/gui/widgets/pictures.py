"""Several plots that are exported as one figure."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QHBoxLayout, QWidget

from qtviz.gui.widgets.plot import Plot


class Pictures(QWidget):
    def __init__(self, name: str, *plots: Plot) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self._plots = plots
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        for plot in plots:
            layout.addWidget(plot, 1)

    @property
    def message(self) -> str:
        return self._plots[0].message

    def show_message(self, message: str) -> None:
        """An empty message brings all the plots back."""
        self._plots[0].show_message(message)
        for plot in self._plots[1:]:
            plot.setVisible(not message)

    def draw(self, painter: QPainter) -> None:
        for plot in self._plots[: 1 if self.message else None]:
            painter.save()
            painter.translate(plot.pos())
            painter.setClipRect(QRectF(plot.rect()))
            plot.draw(painter)
            painter.restore()
