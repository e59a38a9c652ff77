"""A heatmap with columns of text beside its rows."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFontMetricsF, QMouseEvent, QPainter, QWheelEvent

from qtviz.gui.widgets.error_guard import catches_errors
from qtviz.gui.widgets.heatmap import Cells, Heatmap
from qtviz.gui.widgets.painting import SMALL
from qtviz.gui.widgets.plot import Footnote, PaintedCell
from qtviz.gui.widgets.theme import theme

_ROW_PIXELS = 16
_HEADING_PIXELS = 36
_GAP = 8
_TITLE_GAP = 4
_MIN_VIEW_PIXELS = 170
_RIGHT = Qt.AlignmentFlag.AlignRight


class TextColumn(NamedTuple):
    """A column of text, with an entry and a colour for each row."""

    title: str
    texts: Sequence[str]
    colours: Sequence[str]
    expendable: int = 0
    """A narrow view drops the columns with the highest numbers first, and never one with 0."""
    brief: Sequence[str] = ()
    """Shorter texts, which are tried before the columns with 1 or 2 are dropped."""


@catches_errors
class AnnotatedHeatmap(Heatmap):
    """It shows only the rows that it is given; the caller does the paging."""

    row_clicked = Signal(int)
    """A click on a row's text."""
    scrolled = Signal(int)
    resized = Signal()

    def __init__(self, name: str, row_title: str) -> None:
        super().__init__(name, row_title)
        self.allow_zoom(x=False, y=False)
        self.entries: Sequence[TextColumn] = ()
        self.texts = PaintedCell(self._draw_entries)
        self.move_cell(self._head, 0, 0, columns=4)
        self.move_cell(self._bar, 1, 3)
        self.cells.addItem(self.texts, 1, 2, rowspan=2)
        self.data_cells.append(self.texts)  # where x lies beyond the last column
        self.remark = Footnote()
        self.cells.addItem(self.remark, 3, 0, colspan=4)
        self.view.sigResized.connect(lambda: self.resized.emit())

    @property
    def page(self) -> int:
        """How many rows can be read at once, even if they bring a second line to the heading."""
        room = (self.view.height() + self._head.height()) / theme().scale - _HEADING_PIXELS
        return max(int(room / _ROW_PIXELS), 1)

    def show_annotated(self, cells: Cells, entries: Sequence[TextColumn]) -> None:
        self.show_cells(cells)
        room = self.width() - self.left.minimumWidth() - self._bar.minimumWidth() - 20
        minimum = min(_MIN_VIEW_PIXELS, 10 * len(cells.columns)) * theme().scale
        for level in sorted({each.expendable for each in entries} - {0}, reverse=True):
            if level <= 2 and sum(map(_width, entries)) > room - minimum:
                entries = [each._replace(texts=each.brief or each.texts) for each in entries]
            if sum(map(_width, entries)) > room - minimum:
                entries = [each for each in entries if each.expendable < level]
        self.entries = entries
        self.texts.setFixedWidth(sum(map(_width, entries)))
        lines = max((len(each.title.splitlines()) for each in entries), default=0)
        line = QFontMetricsF(theme().font(SMALL)).height()
        above_remark = self.cells.layout.rowCount() - 2
        self.cells.layout.setRowMinimumHeight(above_remark, lines * line + 2 * _TITLE_GAP)

    def describe(self, point: QPointF) -> str:
        row = self._text_row(point)
        if row is None or self.shown is None or self.shown.detail is None:
            return super().describe(point)
        return f"{self.row_axis.title}: {self.shown.rows[row]}\n{self.shown.detail(row, 0)}"

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if (row := self._text_row(self.data_at(event.position()))) is not None:
            self.row_clicked.emit(row)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.scrolled.emit(-round(event.angleDelta().y() / 40))

    def _text_row(self, point: QPointF | None) -> int | None:
        if point is None or self.shown is None or point.x() < self.view.viewRange()[0][1]:
            return None
        return int(point.y()) if 0 <= point.y() < len(self.shown.rows) else None

    def _draw_entries(self, painter: QPainter, area: QRectF) -> None:
        painter.setFont(theme().font(SMALL))
        left, height = 0.0, self.view.height()
        for column in self.entries:
            width, pitch = _width(column), height / len(column.texts)
            for row, (text, colour) in enumerate(zip(column.texts, column.colours, strict=True)):
                painter.setPen(QColor(colour))
                box = QRectF(left, row * pitch, width, pitch)
                painter.drawText(box, _RIGHT | Qt.AlignmentFlag.AlignVCenter, text)
            painter.setPen(QColor(theme().muted))
            painter.drawText(
                QRectF(left, height + _TITLE_GAP, width, area.height()), _RIGHT, column.title
            )
            left += width


def _width(column: TextColumn) -> float:
    metrics = QFontMetricsF(theme().font(SMALL))
    texts = [*column.title.split("\n"), *column.texts]
    return max(map(metrics.horizontalAdvance, texts)) + _GAP * theme().scale
