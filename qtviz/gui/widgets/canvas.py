"""The base of views that paint themselves: the arena, the board, strips."""

from PySide6.QtCore import QEvent, QPointF, QRectF
from PySide6.QtGui import QColor, QHelpEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip, QWidget

from qtviz.gui.widgets.error_guard import catches_errors
from qtviz.gui.widgets.legend import Heading, draw_message
from qtviz.gui.widgets.text import tip
from qtviz.gui.widgets.theme import theme

MARGIN = 8


@catches_errors
class Canvas(QWidget):
    """Subclasses draw in `draw_picture`, which serves the screen and exports alike."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.heading = Heading()
        self.message = ""
        """If set, it is shown in place of the picture."""

    def show_message(self, message: str) -> None:
        self.message = message
        self.update()

    def picture_area(self) -> QRectF:
        """The room under the heading."""
        area = QRectF(self.rect()).adjusted(MARGIN, 2, -MARGIN, -4)
        return area.adjusted(0, self.heading.height(area.width()), 0, 0)

    def draw(self, painter: QPainter) -> None:
        painter.fillRect(self.rect(), QColor(theme().panel))
        if self.message:
            draw_message(painter, QRectF(self.rect()), self.message)
            return
        self.heading.draw(painter, QRectF(self.rect()).adjusted(MARGIN, 2, -MARGIN, 0))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.draw_picture(painter, self.picture_area())

    def draw_picture(self, painter: QPainter, area: QRectF) -> None:
        raise NotImplementedError

    def parts(self) -> dict[str, QRectF]:
        """What a lesson can point at, by name, in pixels. Files store the names, so keep them."""
        return {}

    def describe(self, point: QPointF) -> str:
        """The plain-text tooltip at a point of the widget."""
        return ""

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.draw(painter)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and not self.message:
            QToolTip.showText(event.globalPos(), tip(self.describe(QPointF(event.pos()))), self)
            return True
        return super().event(event)
