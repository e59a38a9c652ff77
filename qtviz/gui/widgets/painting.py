"""Fonts and alignments for text that a view paints."""

from PySide6.QtCore import Qt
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
