"""The cases that a learner holds, a tile each, grouped by the situation that they came from."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from qtviz.gui.widgets.legend import Shape, draw_symbol
from qtviz.gui.widgets.painting import CENTRE, LEFT, WRAPPED, fill_rounded, set_text_style
from qtviz.gui.widgets.theme import faded, theme
from qtviz.runs.formatting import counted

_LINE, _LARGEST_TILE, _SMALLEST_TILE, _GAP, _WIDTH_FOR_NAMES = 17, 40, 5, 6, 50
_TILE_FOR_NUMBER = 27
_ABOUT = "A case is a stored copy of the Q-table, with the situation that it suited."


class CaseGroup(NamedTuple):
    name: str
    colour: str
    ids: tuple[int, ...]
    """Oldest first."""


def tiles_of(groups: Sequence[CaseGroup], area: QRectF) -> list[tuple[QRectF, dict[int, QRectF]]]:
    """Each group's box and its cases' tiles. Of too many cases, only the newest have a tile."""
    return _laid_out(
        tuple(groups), (area.x(), area.y(), area.width(), area.height()), theme().scale
    )


@lru_cache(maxsize=2)
def _laid_out(
    groups: tuple[CaseGroup, ...], place: tuple[float, float, float, float], scale: float
) -> list[tuple[QRectF, dict[int, QRectF]]]:
    """Cached, because every frame of the arena draws the same tiles."""
    area, count = QRectF(*place), max(len(groups), 1)
    line, gap = _LINE * scale, _GAP * scale
    room = area.adjusted(0, line, gap, gap)
    rows = max(1, min(count, int(room.height() // (line + 3 * gap))))
    columns = math.ceil(count / rows)
    rows = math.ceil(count / columns)
    width, height = room.width() / columns - gap, room.height() / rows - gap
    named = line * (width >= _WIDTH_FOR_NAMES * scale and height >= line + gap)
    most = max((len(group.ids) for group in groups), default=0)
    for size in range(_LARGEST_TILE, _SMALLEST_TILE - 1, -1):
        side = size * scale
        across, down = max(1, int(width // side)), max(1, int((height - named) // side))
        if across * down >= most and side <= height - named:
            break
    height = min(height, named + side * math.ceil(most / across))
    placed, inner = [], side * 5 / 6
    for index, group in enumerate(groups):
        row, column = divmod(index, columns)
        x, y = room.left() + column * (width + gap), room.top() + row * (height + gap)
        tiles = {
            id_: QRectF(x + n % across * side, y + named + n // across * side, inner, inner)
            for n, id_ in enumerate(group.ids[-across * down :])
        }
        placed.append((QRectF(x, y, width, height), tiles))
    return placed


def draw_memory(
    painter: QPainter,
    area: QRectF,
    groups: Sequence[CaseGroup],
    marked: Mapping[int, tuple[str, Shape]],
) -> None:
    """`marked` gives some cases the colour and the symbol of an event."""
    colours, line = theme(), _LINE * theme().scale
    metrics = set_text_style(painter, colours.text, 0.9, bold=True)
    count = counted(sum(len(group.ids) for group in groups), "case")
    title = f"Memory: {count}"
    if metrics.horizontalAdvance(title) > area.width():
        title = count
    painter.drawText(QRectF(area.left(), area.top(), area.width(), line), LEFT, title)
    placed, marks = tiles_of(groups, area), []
    rest = QRectF(area)
    rest.setTop(max([area.top() + line, *(box.bottom() for box, _ in placed)]) + line / 4)
    metrics = set_text_style(painter, colours.muted)
    if metrics.boundingRect(rest, WRAPPED, _ABOUT).height() <= rest.height():
        painter.drawText(rest, WRAPPED, _ABOUT)
    for group, (box, tiles) in zip(groups, placed, strict=True):
        first = next(iter(tiles.values()))
        numbered = first.width() >= _TILE_FOR_NUMBER * colours.scale and max(tiles) < 10_000
        if first.top() > box.top():
            metrics = set_text_style(painter, colours.muted)
            texts = f"{group.name} ({len(group.ids):,})", group.name, group.name.split(", ")[-1]
            fitting = (t for t in texts[numbered:] if metrics.horizontalAdvance(t) <= box.width())
            painter.drawText(
                QRectF(box.left(), box.top(), box.width(), line), LEFT, next(fitting, "")
            )
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(faded(group.colour, 0.4 if numbered else 0.7))
        painter.drawRects(list(tiles.values()))
        for id_, tile in tiles.items() if numbered else ():
            set_text_style(painter, colours.text, 0.8)
            painter.drawText(tile, CENTRE, str(id_))
        # A case that is too old to have a tile is marked where its group begins.
        marks += [(tiles.get(id_, first), *marked[id_]) for id_ in marked if id_ in group.ids]
    for tile, colour, shape in marks:
        half = max(tile.width() / 2, 7 * colours.scale)
        centre = tile.center()
        for grown, fill in ((half + 2, colours.panel), (half, colour)):
            corner = QPointF(grown, grown)
            fill_rounded(painter, QRectF(centre - corner, centre + corner), fill, 3)
        draw_symbol(painter, shape, colours.panel, centre, 0.55 * half)
