"""Lets an author point at the part of a panel that a caption means."""

from PySide6.QtCore import QPoint, QRect, QRectF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QDialog, QWidget

from qtviz.files.store.contents import Pointer
from qtviz.gui.model.workspace import Workspace
from qtviz.gui.shell.pointers import describe, locate, pointer_at
from qtviz.gui.widgets.error_guard import catches_errors
from qtviz.gui.widgets.painting import CENTRE, fill_rounded, set_text_style
from qtviz.gui.widgets.spotlight import draw_spots
from qtviz.gui.widgets.theme import theme

_HELP = "Click a part, or drag over a stretch. Arrows and Enter work too, and Esc cancels."
_ARROWS = {
    Qt.Key.Key_Left: QPoint(-1, 0),
    Qt.Key.Key_Right: QPoint(1, 0),
    Qt.Key.Key_Up: QPoint(0, -1),
    Qt.Key.Key_Down: QPoint(0, 1),
}
_ARROW_PIXELS = 10


@catches_errors
class PointPicker(QDialog):
    """A picture of the workspace that covers it and its dialogs until a part is picked."""

    def __init__(self, parent: QWidget, workspace: Workspace) -> None:
        super().__init__(parent, Qt.WindowType.Dialog | Qt.WindowType.FramelessWindowHint)
        self.setWindowTitle("Point at a part")
        self.pointer: Pointer | None = None
        self._workspace, self._picture = workspace, workspace.grab()
        self._start: QPoint | None = None
        self._at = workspace.rect().center()
        self._box: QRectF | None = None
        self.setGeometry(QRect(workspace.mapToGlobal(QPoint()), workspace.size()))
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setMouseTracking(True)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._start = event.position().toPoint()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._aim(event.position().toPoint())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._aim(event.position().toPoint())
        self._start = None
        if self.pointer:
            self.accept()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Shift with the arrows drags."""
        if (step := _ARROWS.get(Qt.Key(event.key()))) is not None:
            dragging = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            self._start = (self._start or self._at) if dragging else None
            self._aim(self._at + step * _ARROW_PIXELS)
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.pointer:
            self.accept()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._picture)
            if self.pointer and self._box is not None:
                draw_spots(painter, QRectF(self.rect()), [(self._box, describe(self.pointer))])
            painter.setPen(theme().pen(theme().text))
            painter.drawEllipse(self._at, 2, 2)
            width = set_text_style(painter, theme().text, 1).horizontalAdvance(_HELP) + 24
            bar = QRectF((self.width() - width) / 2, 2, width, 26 * theme().scale)
            fill_rounded(painter, bar, theme().border, 6)
            set_text_style(painter, theme().text, 1)
            painter.drawText(bar, CENTRE, _HELP)

    def _aim(self, at: QPoint) -> None:
        start, self._at, self.pointer = self._start or at, at, None
        for panel in self._workspace.panels.values():
            if panel.in_front and not panel.isFloating() and panel.geometry().contains(start):
                self.pointer = pointer_at(panel, start - panel.pos(), at - panel.pos())
                box = locate(panel, self.pointer)
                self._box = None if box is None else box.translated(panel.pos())
        self.update()
