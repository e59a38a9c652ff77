"""Rings parts of a widget, labels them, and fades the rest."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QWidget

from qtviz.gui.widgets.eliding import elided
from qtviz.gui.widgets.error_guard import catches_errors
from qtviz.gui.widgets.painting import CENTRE, fill_rounded, set_text_style
from qtviz.gui.widgets.theme import faded, theme

Spot = tuple[QRectF, str]
"""A box in pixels, and its label."""

_RADIUS, _GAP = 6, 3
_AXIS_LINES = 4
"""A chart's axis and remark take about this many lines at the foot of its panel."""


@catches_errors
class Spotlight(QWidget):
    """Lies over its parent, and lets the pointer through."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.spots: Sequence[Spot] = ()
        self._parent = parent

    def show_spots(self, spots: Sequence[Spot]) -> None:
        if spots != self.spots or self.size() != self._parent.size():
            self.spots = spots
            self.setGeometry(self._parent.rect())
            self.setVisible(bool(spots))
            self.raise_()
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            draw_spots(painter, QRectF(self.rect()), self.spots)


def draw_spots(painter: QPainter, area: QRectF, spots: Sequence[Spot]) -> None:
    colours, veil = theme(), QPainterPath()
    rings = [
        box.adjusted(-_GAP, -_GAP, _GAP, _GAP) & area.adjusted(1, 1, -1, -1) for box, _ in spots
    ]
    veil.addRoundedRect(area, _RADIUS, _RADIUS)
    for ring in rings:
        hole = QPainterPath()
        hole.addRoundedRect(ring, _RADIUS, _RADIUS)
        veil = veil.subtracted(hole)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.fillPath(veil, faded(colours.panel, 0.3))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for colour, width in ((colours.panel, 5.0), (colours.accent, 2.5)):
        painter.setPen(colours.pen(colour, width))
        for ring in rings:
            painter.drawRoundedRect(ring, _RADIUS, _RADIUS)
    for ring, (_, text) in zip(rings, spots, strict=True):
        if text:
            _draw_label(painter, area, ring, text)


def _draw_label(painter: QPainter, area: QRectF, ring: QRectF, text: str) -> None:
    """Under the ring, or over it if an axis may lie under it, or failing both at its foot."""
    colours = theme()
    metrics = set_text_style(painter, colours.panel, 1, bold=True)
    text = elided(text, metrics, area.width() - 24)
    box = QRectF(0, 0, metrics.horizontalAdvance(text) + 16, metrics.height() + 6)
    tops = ring.bottom() + _GAP, ring.top() - _GAP - box.height()
    if tops[0] > area.bottom() - _AXIS_LINES * metrics.height():
        tops = tops[1], tops[0]
    fitting = (top for top in tops if area.top() <= top <= area.bottom() - box.height())
    left = min(ring.center().x() - box.width() / 2, area.right() - box.width() - _GAP)
    box.moveTopLeft(
        QPointF(max(area.left() + _GAP, left), next(fitting, ring.bottom() - box.height()))
    )
    fill_rounded(painter, box, colours.accent, _RADIUS)
    set_text_style(painter, colours.panel, 1, bold=True)
    painter.drawText(box, CENTRE, text)
