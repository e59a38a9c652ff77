"""Finds on screen the part of a panel that a `Pointer` names, and names the part under a point.

This module loads pyqtgraph, so it is imported only when a pointer is needed.
"""

from collections.abc import Iterable, Iterator
from math import floor
from typing import Any

from PySide6.QtCore import QPoint, QPointF, QRect, QRectF
from PySide6.QtGui import QPainter, QPicture, QTextCursor
from PySide6.QtWidgets import QAbstractButton, QWidget

from qtviz.files.store.contents import Interval, Pointer
from qtviz.gui.model.panel import Panel
from qtviz.gui.widgets.axes import Axis, NameAxis
from qtviz.gui.widgets.canvas import Canvas
from qtviz.gui.widgets.plot import Plot
from qtviz.gui.widgets.spotlight import Spot
from qtviz.gui.widgets.table_view import TableView
from qtviz.gui.widgets.text import Explanation

_LEAST_PIXELS = 14
"""The side of the box around a single point. A shorter drag counts as a click."""
_SEARCHED_ROWS = 200


def locate(panel: Panel, pointer: Pointer, *, exported: bool = False) -> QRectF | None:
    """The part's box in the panel's pixels, or None if the panel does not show it now."""
    for view in _views(panel):
        named = pointer.view in ("", _name(view))
        if named and (box := _box_in(view, pointer, exported=exported)) is not None:
            spare_x, spare_y = (max(0, _LEAST_PIXELS - side) / 2 for side in box.size().toTuple())
            box = box.adjusted(-spare_x, -spare_y, spare_x, spare_y)
            return box.translated(view.mapTo(panel, QPoint()))
    return None


def spots_in(panel: Panel, pointers: Iterable[Pointer]) -> list[Spot]:
    """Of those parts that the panel shows now."""
    return [(box, each.label) for each in pointers if (box := locate(panel, each)) is not None]


def exported_spots(panel: Panel, pointers: Iterable[Pointer]) -> list[Spot]:
    """In the pixels of the panel's picture. Spots on controls are left out, as the controls are."""
    corner, area = panel.figure.mapTo(panel, QPoint()), QRectF(panel.figure.rect())
    boxes = ((locate(panel, each, exported=True), each.label) for each in pointers)
    cut = ((box.translated(-corner) & area, label) for box, label in boxes if box is not None)
    return [(box, label) for box, label in cut if not box.isEmpty()]


def pointer_at(panel: Panel, start: QPoint, end: QPoint) -> Pointer:
    """What a click, or a drag between two points of the panel, points at."""
    for view in reversed(list(_views(panel))):
        if view.rect().contains(first := view.mapFrom(panel, start)):
            name = "" if view is panel.figure else _name(view)
            return Pointer(
                panel=panel.key, view=name, **_part(view, first, view.mapFrom(panel, end))
            )
    return Pointer(panel=panel.key)


def describe(pointer: Pointer) -> str:
    """A pointer's place in a few words, for its author."""
    ranges = [
        f"{axis} {' to '.join(dict.fromkeys(f'{end:g}' for end in ends))}"
        for axis, ends in (("x", pointer.x), ("y", pointer.y))
        if ends
    ]
    names = pointer.panel, pointer.view, pointer.part, pointer.row, pointer.column
    return ", ".join(filter(None, [*names, *ranges]))


def _views(panel: Panel) -> Iterator[QWidget]:
    """Its picture, and then whatever else in it has a name, outer widgets first."""
    yield panel.figure
    for widget in panel.findChildren(QWidget):
        if widget is not panel.figure and _name(widget) and widget.isVisibleTo(panel):
            yield widget


def _name(view: QWidget) -> str:
    return view.accessibleName() or (view.text() if isinstance(view, QAbstractButton) else "")


def _box_in(view: QWidget, pointer: Pointer, *, exported: bool) -> QRectF | None:
    if pointer.part and isinstance(view, Explanation):
        return _phrase_box(view, pointer.part)
    if pointer.part:
        return _parts(view).get(pointer.part)
    if not (pointer.row or pointer.column or pointer.x or pointer.y):
        return (
            QRectF(view.rect()).adjusted(4, 4, -4, -4)
            if view.height() > 80
            else QRectF(view.rect())
        )
    if isinstance(view, Plot) and not view.message:
        return _data_box(view, pointer)
    if isinstance(view, TableView):
        return (_exported_rows if exported else _table_rows)(view).get(pointer.row)
    return None


def _parts(view: QWidget) -> dict[str, QRectF]:
    shown = isinstance(view, Canvas | Plot) and not view.message
    return view.parts() if shown and hasattr(view, "parts") else {}


def _data_box(plot: Plot, pointer: Pointer) -> QRectF | None:
    """A whole row takes in its label."""
    ends = []
    given = (plot.bottom, pointer.column, pointer.x), (plot.left, pointer.row, pointer.y)
    for (axis, name, interval), (least, most) in zip(given, plot.view.viewRange(), strict=True):
        if name and name not in _names(axis):
            return None
        at = _names(axis).index(name) if name else 0
        low, high = sorted((at, at + 1) if name else interval or (least, most))
        if low > most or high < least:
            return None
        ends.append((max(low, least), min(high, most)))
    box = QRectF(*(plot.pixel_at(x, y) for x, y in zip(*ends, strict=True))).normalized()
    if pointer.row and not (pointer.column or pointer.x):
        box.setLeft(plot.left.x() + plot.fontMetrics().height() * bool(plot.left.title))
    return box


def _names(axis: Axis) -> list[str]:
    return list(axis.names) if isinstance(axis, NameAxis) else []


def _table_rows(table: TableView) -> dict[str, QRectF]:
    """The rows on screen, by their first cells."""
    model, port, top = table.model(), table.viewport().geometry(), max(0, table.rowAt(0))
    rows = range(top, min(model.rowCount(), top + _SEARCHED_ROWS))
    boxes = {
        str(model.index(row, 0).data()): QRect(
            port.x(), port.y() + table.rowViewportPosition(row), port.width(), table.rowHeight(row)
        )
        for row in reversed(rows)
    }
    return {name: QRectF(box) for name, box in boxes.items() if port.contains(box.center())}


def _exported_rows(table: TableView) -> dict[str, QRectF]:
    """An export gives rows other heights than the screen does."""
    scrap = QPicture()
    with QPainter(scrap) as painter:
        boxes = table.draw(painter)
    return {str(table.model().index(row, 0).data()): boxes[row] for row in reversed(boxes)}


def _phrase_box(text: Explanation, phrase: str) -> QRectF | None:
    if (found := text.document().find(phrase)).isNull():
        return None
    start = QTextCursor(found)
    start.setPosition(found.selectionStart())
    first, last = text.cursorRect(start), text.cursorRect(found)
    box, port = first.united(last), text.viewport().rect()
    if first.top() != last.top():
        box = QRect(2, box.top(), port.width() - 4, box.height())
    return QRectF(box.translated(text.viewport().pos())) if port.intersects(box) else None


def _part(view: QWidget, start: QPoint, end: QPoint) -> dict[str, Any]:
    """The fields of a pointer that name what lies between two points of a view."""
    hits = {name: box for name, box in _parts(view).items() if box.contains(start)}
    if hits:
        return {"part": min(hits, key=lambda name: hits[name].width() * hits[name].height())}
    if isinstance(view, Explanation):
        words = view.cursorForPosition(start)
        words.setPosition(view.cursorForPosition(end).position(), QTextCursor.MoveMode.KeepAnchor)
        if not words.hasSelection():
            words.select(QTextCursor.SelectionType.WordUnderCursor)
        return {"part": next(iter(words.selectedText().splitlines()), "")}
    if isinstance(view, TableView):
        return {"row": next((k for k, box in _table_rows(view).items() if box.contains(start)), "")}
    return _data_part(view, start, end) if isinstance(view, Plot) and not view.message else {}


def _data_part(plot: Plot, start: QPoint, end: QPoint) -> dict[str, Any]:
    """Labels where the axes have them. A level drag over a curve names a stretch at any height."""
    points = [QPointF(plot.view.mapSceneToView(plot.mapToScene(each))) for each in (start, end)]
    dragged = [abs(side) > _LEAST_PIXELS for side in (end - start).toTuple()]
    named = any(_names(axis) for axis in (plot.bottom, plot.left))
    part: dict[str, Any] = {}
    for index, (axis, key) in enumerate(((plot.bottom, "column"), (plot.left, "row"))):
        least, most = plot.view.viewRange()[index]
        values = [point.toTuple()[index] for point in points]
        low, high = max(least, min(values)), min(most, max(values))
        if low > high or (low, high) == (least, most):
            continue
        interval: Interval = float(f"{low:.6g}"), float(f"{high:.6g}")
        if names := _names(axis):
            first, last = (min(max(0, floor(each)), len(names) - 1) for each in (low, high))
            unique = first == last and names[first] and names.count(names[first]) == 1
            part |= {key: names[first]} if unique else {"xy"[index]: (first, last + 1)}
        elif dragged[index] or not (any(dragged) or named):
            part["xy"[index]] = interval
    return part
