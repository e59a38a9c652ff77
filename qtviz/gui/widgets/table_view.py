"""A table of any length: only the rows on screen are formatted."""

from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QRectF,
    QSignalBlocker,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QRegion
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from qtviz.gui.widgets.eliding import Labels, one_line
from qtviz.gui.widgets.error_guard import catches_errors
from qtviz.gui.widgets.legend import draw_message
from qtviz.gui.widgets.painting import LEFT, RIGHT
from qtviz.gui.widgets.table_drawing import Column as Column
from qtviz.gui.widgets.table_drawing import draw_bar, draw_table
from qtviz.gui.widgets.text import tip
from qtviz.gui.widgets.theme import theme

Index = QModelIndex | QPersistentModelIndex

_ROOT = QModelIndex()
_LONGEST_TITLE = 32
_COMPARED_ROWS = 200
"""A shortened text is kept distinct within a block of so many rows."""
# Qt asks for seven roles per cell on every paint, and looking up an enum member is slow.
_TEXT_ROLES = frozenset({Qt.ItemDataRole.DisplayRole.value, Qt.ItemDataRole.EditRole.value})
_COLOUR_ROLE = Qt.ItemDataRole.ForegroundRole.value
_ALIGN_ROLE = Qt.ItemDataRole.TextAlignmentRole.value
_TIP_ROLE = Qt.ItemDataRole.ToolTipRole.value
_INSET = 4
_FIXED = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable


@catches_errors
class _Model(QAbstractTableModel):
    columns: Sequence[Column] = ()
    count = 0

    def rowCount(self, parent: Index = _ROOT) -> int:
        return self.count

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation == Qt.Orientation.Vertical or section >= len(self.columns):
            return None
        if role == _ALIGN_ROLE and self.columns[section].numeric:
            return RIGHT
        return one_line(self.columns[section].title) if role in _TEXT_ROLES else None

    def data(self, index: Index, role: int = 0) -> Any:
        if role in _TEXT_ROLES:
            return self.columns[index.column()].text(index.row())
        if role == _ALIGN_ROLE:
            return RIGHT if self.columns[index.column()].numeric else None
        if role == _COLOUR_ROLE and (colour_of := self.columns[index.column()].colour):
            return QColor(colour) if (colour := colour_of(index.row())) else None
        return tip(self.data(index)) if role == _TIP_ROLE else None

    def flags(self, index: Index) -> Qt.ItemFlag:
        editable = index.isValid() and self.columns[index.column()].edit
        return _FIXED | Qt.ItemFlag.ItemIsEditable if editable else _FIXED

    def setData(self, index: Index, value: Any, role: int = 0) -> bool:
        if edit := self.columns[index.column()].edit:
            edit(index.row(), str(value))
        return edit is not None


@catches_errors
class _ElidingDelegate(QStyledItemDelegate):
    def __init__(self, table: "TableView") -> None:
        super().__init__(table)
        self._table = table

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        option.text = self._table.fitted(option.text, index.row(), index.column())


@catches_errors
class TableView(QTableView):
    """To sort or filter, the owner answers `sort_requested` and maps row numbers itself."""

    picked = Signal(list)
    """The selected row numbers, only when the user changed them."""
    sort_requested = Signal(int, bool)
    """(column, descending)"""

    def __init__(self, name: str, *, many: bool = False, sortable: bool = False) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.message = ""
        """Shown while there are no rows."""
        self._quiet = False
        self._model = _Model(self)
        self._labels: dict[tuple[int, int], Labels] = {}
        self.setModel(self._model)
        self.setItemDelegate(_ElidingDelegate(self))
        self.setAccessibleName(name)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        mode = self.SelectionMode
        self.setSelectionMode(mode.ExtendedSelection if many else mode.SingleSelection)
        self.verticalHeader().hide()
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        # To learn whether its column is selected, a heading would look at every selected cell.
        header.setSelectionModel(QItemSelectionModel(self._model, self))
        header.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        header.setDefaultAlignment(LEFT)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorShown(sortable)
        header.sortIndicatorChanged.connect(self._request_sort)
        self.selectionModel().selectionChanged.connect(self._report_pick)
        self.restyle()

    def show_rows(self, count: int, columns: Sequence[Column]) -> None:
        """The scroll position is kept while the columns' titles stay the same."""
        model, self._quiet, self._labels = self._model, True, {}
        if [c.title for c in columns] != [c.title for c in model.columns]:
            model.beginResetModel()
            model.columns, model.count = columns, count
            model.endResetModel()
            self.restyle()
        elif count < model.count:
            model.beginRemoveRows(_ROOT, count, model.count - 1)
            model.columns, model.count = columns, count
            model.endRemoveRows()
        elif count > model.count:
            model.beginInsertRows(_ROOT, model.count, count - 1)
            model.columns, model.count = columns, count
            model.endInsertRows()
        model.columns, self._quiet = columns, False
        self.viewport().update()

    def fitted(self, text: str, row: int, section: int) -> str:
        """A cell's text on one line, without what it shares with its neighbours if it is long."""
        if self._model.columns[section].bar:
            return ""
        if self.wordWrap():
            return text
        metrics, room = self.fontMetrics(), self.columnWidth(section) - 2 * _INSET
        column, first = self._model.columns[section], row - row % _COMPARED_ROWS
        if column.numeric or metrics.horizontalAdvance(text) <= room:
            return one_line(text)
        if (section, first) not in self._labels:
            rows = range(first, min(first + _COMPARED_ROWS, self._model.count))
            self._labels[section, first] = Labels([column.text(each) for each in rows])
        return self._labels[section, first].fitted(text, metrics, room)

    def on_row_picked(self, act: Callable[[int], object]) -> None:
        """Call `act` with the row that the user picks, where only one can be selected."""
        self.picked.connect(lambda rows: rows and act(rows[0]))

    def selected_rows(self) -> list[int]:
        ranges = self.selectionModel().selection().toList()
        return sorted({row for part in ranges for row in range(part.top(), part.bottom() + 1)})

    def select_rows(self, rows: Iterable[int]) -> None:
        """Select without reporting a pick, and bring the first row into view."""
        valid = {row for row in rows if 0 <= row < self._model.count}
        if sorted(valid) == self.selected_rows():
            return
        firsts = sorted(row for row in valid if row - 1 not in valid)
        lasts = sorted(row for row in valid if row + 1 not in valid)
        selection, index = QItemSelection(), self._model.createIndex
        for first, last in zip(firsts, lasts, strict=True):
            selection.select(index(first, 0), index(last, len(self._model.columns) - 1))
        flag, self._quiet = QItemSelectionModel.SelectionFlag, True
        self._forget_selection()
        with QSignalBlocker(self.selectionModel()):
            self.selectionModel().select(selection, flag.Select)
        self.viewport().update()
        if firsts:
            self.updateGeometries()  # rows that have just arrived are not yet within scrolling
            self.selectionModel().setCurrentIndex(index(firsts[0], 0), flag.NoUpdate)
        self._quiet = False

    def restyle(self) -> None:
        self.verticalHeader().setDefaultSectionSize(round(22 * theme().scale))
        header = self.horizontalHeader()
        for section, column in enumerate(self._model.columns):
            mode = QHeaderView.ResizeMode
            header.setSectionResizeMode(
                section, mode.Interactive if column.characters else mode.Stretch
            )
            if column.characters:
                header.resizeSection(section, self._width_of(column))

    def fitting(self, columns: Sequence[Column], last_needed: str) -> Sequence[Column]:
        """The columns up to the one with this title, and as many more as there is room for."""
        room = self.width() - self.verticalScrollBar().sizeHint().width()
        whole = sum(end <= room for end in accumulate(map(self._width_of, columns)))
        return columns[: max(whole, [each.title for each in columns].index(last_needed) + 1)]

    def _width_of(self, column: Column) -> int:
        metrics = self.horizontalHeader().fontMetrics()
        title = metrics.horizontalAdvance(column.title[:_LONGEST_TITLE])
        return max(round((column.characters * 8 + 14) * theme().scale), title + 14)

    def selectAll(self) -> None:
        if self.selectionMode() == self.SelectionMode.ExtendedSelection:
            self._forget_selection()
            super().selectAll()

    def visualRegionForSelection(self, selection: QItemSelection) -> QRegion:
        """Working out thousands of ranges takes longer than painting all that can be seen."""
        return QRegion(self.viewport().rect())

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self._model.count:
            with QPainter(self.viewport()) as painter:
                draw_message(painter, self.viewport().rect().toRectF(), self.message)
            return
        for section, column in enumerate(self._model.columns):
            if column.bar:
                last = self.rowAt(self.viewport().height()) % self._model.count
                with QPainter(self.viewport()) as painter:
                    for row in range(max(self.rowAt(0), 0), last + 1):
                        cell = self.visualRect(self._model.index(row, section))
                        draw_bar(painter, cell.toRectF(), column.bar(row))

    def draw(self, painter: QPainter) -> dict[int, QRectF]:
        """For an export, as Qt's own painting of cells is lost in SVG. Returns each row's box."""
        if not self._model.count:
            draw_message(painter, self.rect().toRectF(), self.message)
            return {}
        many = self.selectionMode() == self.SelectionMode.ExtendedSelection
        selected = self.selected_rows() if many or not theme().printed else []
        rows = range(max(self.rowAt(0), 0), self._model.count)
        area, columns = self.rect().toRectF(), self._model.columns
        return draw_table(painter, area, columns, rows, set(selected), wrap=self.wordWrap())

    def _forget_selection(self) -> None:
        """Qt would compare every old range with every new one, and there can be thousands."""
        with QSignalBlocker(self.selectionModel()):
            self.selectionModel().clearSelection()

    def _report_pick(self) -> None:
        if not self._quiet:
            self.picked.emit(self.selected_rows())

    def _request_sort(self, column: int, order: Qt.SortOrder) -> None:
        self.sort_requested.emit(column, order == Qt.SortOrder.DescendingOrder)
