"""A table's columns, and how an export draws them: as wide as their text, with none cut."""

from collections.abc import Callable, Container, Sequence
from typing import NamedTuple

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QFontMetricsF, QPainter

from qtviz.gui.widgets.eliding import Labels, one_line, wrapped
from qtviz.gui.widgets.painting import CENTRE, LEFT, RIGHT, SMALL, set_text_style
from qtviz.gui.widgets.theme import faded, theme

_INSET, _ROW_GAP = 6, 5
_SENTENCE_LINES = 8


class Column(NamedTuple):
    """Each function takes a row number."""

    title: str
    text: Callable[[int], str]
    characters: int = 0
    """Its width; 0 shares out the spare room."""
    numeric: bool = False
    colour: Callable[[int], str | None] | None = None
    edit: Callable[[int, str], None] | None = None
    bar: Callable[[int], Sequence[tuple[float, str]]] | None = None
    """The amounts and colours of a stacked bar, which is drawn in place of the text."""


def draw_bar(painter: QPainter, cell: QRectF, parts: Sequence[tuple[float, str]]) -> None:
    """Each part has its percentage written on it, if that fits."""
    room, total = cell.adjusted(4, 2, -4, -2), sum(size for size, _ in parts)
    left, metrics = room.left(), painter.fontMetrics()
    painter.setPen(QColor(theme().text))
    for size, colour in parts if total else ():
        box = QRectF(left, room.top(), room.width() * size / total, room.height())
        painter.fillRect(box, faded(colour, 0.45))
        if metrics.horizontalAdvance(text := f"{size / total:.0%}") + 4 < box.width():
            painter.drawText(box, CENTRE, text)
        left = box.right()


def draw_table(
    painter: QPainter,
    area: QRectF,
    columns: Sequence[Column],
    rows: range,
    selected: Container[int],
    *,
    wrap: bool,
) -> dict[int, QRectF]:
    """As many whole rows and columns as fit, and a last line that counts them if that is not all.

    With `wrap`, the first column holds sentences. Returns the box of each row that is drawn.
    """
    colours = theme()
    metrics = set_text_style(painter, colours.text, SMALL if colours.printed else 1)
    line, top = metrics.height(), area.top()
    rows, total = rows[: int(area.height() / (line + _ROW_GAP))], rows.stop
    texts = [[one_line(each.title), *map(one_line, map(each.text, rows))] for each in columns]
    for each, column_texts in zip(columns, texts, strict=True):
        if each.bar:  # only its title sets its width
            column_texts[1:] = [each.title] * len(rows)
    filled = [i for i, cells in enumerate(texts) if any(cells[1:]) or not colours.printed]
    widths = _widths([texts[i] for i in filled], metrics, area.width(), wrap=wrap)
    shown = [(columns[i], texts[i], Labels(texts[i])) for i in filled[: len(widths)]]
    drawn: dict[int, QRectF] = {}
    for place, row in enumerate([None, *rows]):
        cells = [
            wrapped(cells[place], metrics, width - 2 * _INSET, _SENTENCE_LINES)
            if wrap
            else [labels.fitted(cells[place], metrics, width - 2 * _INSET + 1)]
            for (_, cells, labels), width in zip(shown, widths, strict=True)
        ]
        height = line * max(map(len, cells), default=1) + _ROW_GAP
        box = QRectF(area.left(), top, area.width(), height)
        if box.bottom() > area.bottom() - line - _ROW_GAP:
            break
        if row is None:
            painter.setPen(colours.pen(colours.border))
            painter.drawLine(box.bottomLeft(), box.bottomRight())
        else:
            drawn[row] = box
        if row in selected:
            painter.fillRect(box, faded(colours.accent, 0.18))
        left = area.left() + _INSET
        for (column, _, _), lines, width in zip(shown, cells, widths, strict=True):
            colour = colours.muted if row is None else column.colour and column.colour(row)
            painter.setPen(QColor(colour or colours.text))
            if column.bar and row is not None:
                draw_bar(painter, QRectF(left - _INSET, top, width, height), column.bar(row))
            else:
                for number, text in enumerate(lines):
                    cell = QRectF(left - 1, top + _ROW_GAP / 2 + number * line, width - 10, line)
                    painter.drawText(cell, RIGHT if column.numeric else LEFT, text)
            left += width
        top = box.bottom()
    parts = [f"{len(drawn):,} of {total:,} rows"] * (len(drawn) < total)
    parts += [f"{len(shown)} of {len(filled)} columns"] * (len(shown) < len(filled))
    set_text_style(painter, colours.muted)
    last = QRectF(area.left() + _INSET, top, area.width(), line + _ROW_GAP)
    painter.drawText(last, LEFT, " and ".join(parts))
    return drawn


def _widths(
    texts: Sequence[Sequence[str]], metrics: QFontMetricsF, room: float, *, wrap: bool
) -> list[float]:
    """Of the first columns that fit. The first of all may take up to 60% of the room."""
    widths: list[float] = []
    for cells in texts:
        width = max(map(metrics.horizontalAdvance, cells)) + 2 * _INSET
        width = width if widths else min(width, (0.5 if wrap else 0.6) * room)
        if sum(widths) + width > room:
            break
        widths.append(width)
    spare = room - sum(widths)
    if widths:
        wanted = max(map(metrics.horizontalAdvance, texts[0])) + 2 * _INSET - widths[0]
        widths[0] += min(wanted, spare)
        spare -= min(wanted, spare)
    return [width + min(spare / len(widths), 24) for width in widths]
