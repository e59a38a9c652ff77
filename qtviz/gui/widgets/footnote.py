"""A sentence under a plot, which is exported with it."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QPainter

from qtviz.gui.widgets.painting import SMALL, set_text_style
from qtviz.gui.widgets.plot import PaintedCell
from qtviz.gui.widgets.theme import theme

_WRAPPED = Qt.AlignmentFlag.AlignBottom | Qt.TextFlag.TextWordWrap


class Footnote(PaintedCell):
    def __init__(self) -> None:
        super().__init__(self._draw_text)
        self.set_text("")
        self.widthChanged.connect(lambda: self.set_text(self.text))

    def set_text(self, text: str) -> None:
        self.text = text
        room = QRectF(0, 0, max(self.width(), 100), 1000)
        height = QFontMetricsF(theme().font(SMALL)).boundingRect(room, _WRAPPED, text).height()
        self.setFixedHeight(height + 4 if text else 0)
        self.update()

    def _draw_text(self, painter: QPainter, area: QRectF) -> None:
        set_text_style(painter, theme().text)
        painter.drawText(area, _WRAPPED, self.text)
