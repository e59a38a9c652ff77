"""The parts of a domination map. A location is a square with a numbered flag; a bot has a face."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPainterPath, QRegion, QTransform

from qtviz.domination.arena import Arena
from qtviz.domination.spaces import OWNER_LETTERS, UNOWNED
from qtviz.gui.widgets.axes import NameAxis
from qtviz.gui.widgets.canvas import Canvas
from qtviz.gui.widgets.legend import Heading, draw_symbol
from qtviz.gui.widgets.painting import CENTRE, fill_rounded, set_bold_font
from qtviz.gui.widgets.theme import faded, theme

OWNERS = ("unowned", "friendly", "enemy")
LOCATION_CELLS = 2.3
"""Half the side of a location's square."""
_CELL_FOR_WORDS = 9
"""On a map with smaller cells, in pixels, a flag has only its number."""


def team_colour(side: int) -> str:
    return (theme().ours, theme().theirs)[side]


def owner_colour(owner: int) -> str:
    return theme().muted if owner == UNOWNED else team_colour(owner - 1)


def fitted(arena: Arena, area: QRectF) -> QTransform:
    """From map coordinates to the largest centred fit in `area`."""
    height, width = arena.walls.shape
    cell = max(1e-3, min(area.width() / width, area.height() / height))
    corner = area.center() - QPointF(width, height) * cell / 2
    return QTransform(cell, 0, 0, cell, corner.x(), corner.y())


def ground_box(arena: Arena, to_pixels: QTransform) -> QRectF:
    return to_pixels.mapRect(QRectF(0, 0, *arena.walls.shape[::-1]))


def location_box(arena: Arena, to_pixels: QTransform, location: int) -> QRectF:
    x, y = (arena.locations[location] - LOCATION_CELLS).tolist()
    return to_pixels.mapRect(QRectF(x, y, 2 * LOCATION_CELLS, 2 * LOCATION_CELLS))


def flag_box(arena: Arena, to_pixels: QTransform, location: int, *, prize: bool = False) -> QRectF:
    """Where a location's flag goes, and about as wide as one that names its owner and any prize."""
    box, ground = location_box(arena, to_pixels, location), ground_box(arena, to_pixels)
    height = 1.5 * _flag_font_size(to_pixels)
    y = box.top() - height - 1 if box.center().y() < ground.center().y() else box.bottom() + 1
    y = max(ground.top(), min(y, ground.bottom() - height))
    width = (9.2 if prize else 4.8) * height
    return QRectF(box.center().x() - width / 2, y, width, height)


def _flag_font_size(to_pixels: QTransform) -> int:
    return max(9, round(to_pixels.m11() * 0.95))


@lru_cache(maxsize=8)
def _floor(arena: Arena) -> QPainterPath:
    region = QRegion()
    for y, walls in enumerate(arena.walls):
        edges = np.flatnonzero(np.diff(~walls, prepend=False, append=False)).tolist()
        for left, right in zip(edges[::2], edges[1::2], strict=True):
            region += QRect(left, y, right - left, 1)
    path = QPainterPath()
    path.addRegion(region)
    return path.simplified()


def draw_ground(
    painter: QPainter, arena: Arena, to_pixels: QTransform, owners: Sequence[int]
) -> None:
    """The floor, its walls, the spawn points, and each location in its owner's colour."""
    colours, cell = theme(), to_pixels.m11()
    fill_rounded(painter, ground_box(arena, to_pixels), colours.border, cell)
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    painter.fillPath(to_pixels.map(_floor(arena)), QColor(colours.window))
    painter.restore()
    for spawn in arena.spawns.tolist():
        place = to_pixels.map(QPointF(*spawn))
        draw_symbol(painter, "ring", faded(colours.muted, 0.4), place, cell * 0.3)
    for index, owner in enumerate(owners):
        painter.setPen(colours.pen(faded(owner_colour(owner), 0.7), 1.2))
        painter.setBrush(faded(owner_colour(owner), 0.08 if owner == UNOWNED else 0.2))
        painter.drawRoundedRect(location_box(arena, to_pixels, index), cell / 2, cell / 2)


def draw_flags(
    painter: QPainter,
    arena: Arena,
    to_pixels: QTransform,
    owners: Sequence[int],
    prize: tuple[int, int] | None = None,
    names: Sequence[str] = OWNERS,
) -> None:
    """Drawn after the bots, on the edge of each location that is farther from the map's middle.

    `prize` is a location, and how many times more it pays. `names` are the owners'.
    """
    colours, cell, ground = theme(), to_pixels.m11(), ground_box(arena, to_pixels)
    set_bold_font(painter, size := _flag_font_size(to_pixels))
    measure = QFontMetricsF(painter.font()).horizontalAdvance
    for index, owner in enumerate(owners):
        box, words = location_box(arena, to_pixels, index), cell >= _CELL_FOR_WORDS
        parts = [(f"{index + 1}" + f" {names[owner]}" * words, owner_colour(owner))]
        if prize and prize[0] == index:
            parts.append(("★" + " prize" * words + f" ×{prize[1]}", colours.highlight))
            painter.setPen(colours.pen(colours.highlight, 2.5))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(box, cell / 2, cell / 2)
        widths = [measure(text) + 0.9 * size for text, _ in parts]
        x = box.center().x() - sum(widths) / 2
        x = max(ground.left(), min(x, ground.right() - sum(widths)))
        strip = flag_box(arena, to_pixels, index)
        for (text, colour), width in zip(parts, widths, strict=True):
            flag = QRectF(x, strip.top(), width - 1, strip.height())
            fill_rounded(painter, flag, colour, 0.25 * size)
            painter.setPen(QColor(colours.panel))
            painter.drawText(flag, CENTRE, text)
            x += width


def draw_bot(painter: QPainter, side: int, centre: QPointF, radius: float) -> None:
    """The agent's bots have one aerial and round eyes, and the opponent's two and a visor."""
    colour, paper = team_colour(side), theme().panel
    draw_symbol(painter, "circle", paper, centre, radius * 1.14)
    pen = theme().pen(colour, radius / 5 / theme().scale)
    pen.setCapStyle(Qt.PenCapStyle.RoundCap)
    for lean in (-0.85, 0.85) if side else (0,):
        tip = centre + QPointF(lean, 0.25 * abs(lean) - 1.4) * radius
        painter.setPen(pen)
        painter.drawLine(QLineF(centre, tip))
        draw_symbol(painter, "circle", colour, tip, radius / 5)
    draw_symbol(painter, "circle", colour, centre, radius)
    eyes = [centre + QPointF(x, -0.08) * radius for x in (-0.4, 0.4)]
    pen.setColor(QColor(paper))
    pen.setWidthF(radius * (0.36 if side else 0.46))
    painter.setPen(pen)
    painter.drawLine(*eyes) if side else painter.drawPoints(eyes)


class OwnersAxis(NameAxis):
    """Draws a state such as `E F U` as a square for each location, in its owner's colour."""

    def _draw_label(self, painter: QPainter, at: float, text: str) -> None:
        side = self._side()
        height = min(side, self._pitch() * 0.9 if self._pitch() >= self._room() else self._room())
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        set_bold_font(painter, 0.62 * side)
        left = self.width() - self._label_depth() - 4
        for place, letter in enumerate(text.split()):
            owner = OWNER_LETTERS.index(letter)
            box = QRectF(left + place * side, at - height / 2 + 0.5, side - 1.5, height - 1)
            fill_rounded(painter, box, owner_colour(owner) if owner else theme().border, 3)
            if height >= 0.7 * side:
                painter.setPen(QColor(theme().panel if owner else theme().muted))
                painter.drawText(box, CENTRE, letter)
        painter.restore()

    def _label_depth(self) -> float:
        return self._side() * len(self.names[0].split()) if self.names else 0

    @staticmethod
    def _side() -> float:
        return 18 * theme().scale


class SituationMap(Canvas):
    """A state and an action on a small map: who owns what, and where the bots are sent."""

    def __init__(self) -> None:
        super().__init__("State and action")
        self._shown: tuple[Arena, Sequence[int], Sequence[int]] | None = None

    def show_situation(
        self, title: str, arena: Arena, owners: Sequence[int], destinations: Sequence[int]
    ) -> None:
        self._shown, self.heading = (arena, owners, destinations), Heading(title)
        self.update()

    def draw_picture(self, painter: QPainter, area: QRectF) -> None:
        if self._shown is None:
            return
        arena, owners, destinations = self._shown
        to_pixels = fitted(arena, area)
        draw_ground(painter, arena, to_pixels, owners)
        for bot, location in enumerate(destinations):
            together = [other for other, place in enumerate(destinations) if place == location]
            offset = QPointF(12 * (together.index(bot) - (len(together) - 1) / 2), 1)
            draw_bot(painter, 0, location_box(arena, to_pixels, location).center() + offset, 5)
        draw_flags(painter, arena, to_pixels, owners)
        painter.setPen(theme().pen(theme().border))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5))
