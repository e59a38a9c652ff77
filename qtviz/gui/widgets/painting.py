"""Text and badges that a view paints."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter

from qtviz.gui.widgets.theme import theme

SMALL = 0.85
"""The size of tick labels and legends, relative to ordinary text."""

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
CENTRE = Qt.AlignmentFlag.AlignCenter
WRAPPED = Qt.AlignmentFlag.AlignLeft | Qt.TextFlag.TextWordWrap


def set_text_style(
    painter: QPainter, colour: str, size: float = SMALL, *, bold: bool = False
) -> QFontMetricsF:
    """Set the pen and the font, and return the font's metrics."""
    painter.setFont(theme().font(size, bold=bold))
    painter.setPen(QColor(colour))
    return QFontMetricsF(painter.font())


def set_bold_font(painter: QPainter, pixels: float) -> None:
    """For text whose size follows the picture's, and not the theme's."""
    font = theme().font(bold=True)
    font.setPixelSize(round(pixels))
    painter.setFont(font)


def draw_upwards(painter: QPainter, box: QRectF, flags: int, text: str) -> None:
    """Text that is read from the bottom of `box` to its top."""
    painter.rotate(-90)
    painter.drawText(QRectF(-box.bottom(), box.left(), box.height(), box.width()), flags, text)
    painter.rotate(90)


def fill_rounded(painter: QPainter, box: QRectF, colour: str | QColor, radius: float) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
    painter.drawRoundedRect(box, radius, radius)
