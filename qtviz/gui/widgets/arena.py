"""The domination arena, drawn from a map and a frame."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QRegion, QTransform

from qtviz.domination.arena import Arena
from qtviz.domination.frames import Frame, way_to
from qtviz.domination.spaces import OWNER_LETTERS, UNOWNED
from qtviz.gui.widgets.canvas import Canvas
from qtviz.gui.widgets.curves import polygon
from qtviz.gui.widgets.legend import Heading, LegendEntry, Shape, draw_symbol
from qtviz.gui.widgets.painting import (
    CENTRE,
    LEFT,
    RIGHT,
    fill_rounded,
    set_bold_font,
    set_text_style,
)
from qtviz.gui.widgets.theme import faded, theme
from qtviz.runs.rows import Ints

_BOT_SHAPES: tuple[Shape, Shape] = ("circle", "diamond")
_OWNERS = ("unowned", "friendly", "enemy")
_LOCATION_CELLS, _BOT_CELLS = 2.3, 0.8
_MIN_BOT_PIXELS = 5.0
_NUDGES = 8


@dataclass(frozen=True, eq=False)
class Scene:
    """Before the first decision there is no frame."""

    arena: Arena
    teams: tuple[str, str]
    score_limit: int
    frame: Frame | None = None
    orders: Ints | None = None
    """Shape (2, bots): the location that each bot was sent to."""


def team_colour(side: int) -> str:
    return (theme().ours, theme().theirs)[side]


def fitted(arena: Arena, area: QRectF) -> QTransform:
    """From map coordinates to the largest centred fit in `area`."""
    height, width = arena.walls.shape
    cell = max(1e-3, min(area.width() / width, area.height() / height))
    corner = area.center() - QPointF(width, height) * cell / 2
    return QTransform(cell, 0, 0, cell, corner.x(), corner.y())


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
    """The floor, its walls, the spawn points, and each location with its number and owner."""
    colours, cell = theme(), to_pixels.m11()
    floor = to_pixels.map(_floor(arena))
    ground = to_pixels.mapRect(QRectF(0, 0, *arena.walls.shape[::-1]))
    fill_rounded(painter, ground, colours.border, cell)
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    painter.fillPath(floor, QColor(colours.window))
    painter.strokePath(floor, colours.pen(faded(colours.muted, 0.35)))
    painter.restore()
    for spawn in arena.spawns.tolist():
        place = to_pixels.map(QPointF(*spawn))
        draw_symbol(painter, "outline", faded(colours.muted, 0.55), place, cell * 0.3)
    radius, size = cell * _LOCATION_CELLS, max(9, round(cell * 1.15))
    set_bold_font(painter, size)
    for index, (location, owner) in enumerate(zip(arena.locations.tolist(), owners, strict=True)):
        colour = colours.muted if owner == UNOWNED else team_colour(owner - 1)
        centre = to_pixels.map(QPointF(*location))
        painter.setPen(colours.pen(faded(colour, 0.9), 1.5))
        painter.setBrush(faded(colour, 0.08 if owner == UNOWNED else 0.2))
        painter.drawEllipse(centre, radius, radius)
        badge = QRectF(
            centre.x() - 1.4 * size, centre.y() - radius - 0.75 * size, 2.8 * size, 1.4 * size
        )
        fill_rounded(painter, badge, colour, 0.7 * size)
        painter.setPen(QColor(colours.panel))
        painter.drawText(badge, CENTRE, f"{index + 1} {OWNER_LETTERS[owner]}")


def draw_bot(painter: QPainter, side: int, bot: int, centre: QPointF, radius: float) -> None:
    draw_symbol(painter, _BOT_SHAPES[side], theme().window, centre, radius + 1.5)
    draw_symbol(painter, _BOT_SHAPES[side], team_colour(side), centre, radius)
    set_bold_font(painter, max(7, radius * 1.25))
    painter.setPen(QColor(theme().panel))
    painter.drawText(QRectF(centre.x() - 20, centre.y() - 20, 40, 40), CENTRE, str(bot + 1))


def bot_radius(to_pixels: QTransform) -> float:
    return max(_MIN_BOT_PIXELS, to_pixels.m11() * _BOT_CELLS)


def separated_positions(frame: Frame, to_pixels: QTransform) -> NDArray[np.float64]:
    """The bots' positions, with overlapping bots moved apart so that each can be read."""
    apart = 2 * bot_radius(to_pixels) / to_pixels.m11()
    places, alive = frame.positions.astype(float), frame.alive
    # As complex numbers; the small turn of its own parts bots that stand on one spot.
    points = places[alive] @ [1, 1j] + 1e-3 * np.exp(1j * np.flatnonzero(alive))
    for _ in range(_NUDGES):
        gaps = points[:, None] - points
        points += 0.3 * (np.sign(gaps) * np.maximum(0, apart - abs(gaps))).sum(axis=1)
    places[alive] = np.column_stack([points.real, points.imag])
    return places


class ArenaView(Canvas):
    def __init__(self) -> None:
        super().__init__("Arena")
        self.setMinimumSize(240, 190)
        self.scene: Scene | None = None

    def show_scene(self, title: str, scene: Scene) -> None:
        colours = theme()
        keys = [
            LegendEntry("order", colours.muted, "dots"),
            LegendEntry("shot", colours.highlight, "line"),
            LegendEntry("health", colours.finding, "line"),
            LegendEntry("dead", colours.muted, "cross"),
            LegendEntry("spawn point", colours.muted, "outline"),
        ]
        self.scene, self.heading = scene, Heading(title, keys)
        self.setAccessibleDescription(title)
        self.update()

    def to_pixels(self, arena: Arena) -> QTransform:
        return fitted(arena, self.picture_area().adjusted(0, 40 * theme().scale, 0, 0))

    def parts(self) -> dict[str, QRectF]:
        if (scene := self.scene) is None:
            return {}
        to_pixels, reach = self.to_pixels(scene.arena), _LOCATION_CELLS
        return {
            f"location {index}": to_pixels.mapRect(
                QRectF(x - reach, y - reach, 2 * reach, 2 * reach)
            )
            for index, (x, y) in enumerate(scene.arena.locations.tolist(), start=1)
        }

    def draw_picture(self, painter: QPainter, area: QRectF) -> None:
        if (scene := self.scene) is None:
            return
        frame, to_pixels = scene.frame, self.to_pixels(scene.arena)
        owners = frame.owners.tolist() if frame else [UNOWNED] * len(scene.arena.locations)
        height, width = scene.arena.walls.shape
        ground = to_pixels.mapRect(QRectF(0, 0, width, height))
        scale = theme().scale
        wide = min(area.width(), max(ground.width(), 380 * scale))
        board = QRectF(area.center().x() - wide / 2, ground.top() - 38 * scale, wide, 34 * scale)
        self._draw_scores(painter, board, scene)
        draw_ground(painter, scene.arena, to_pixels, owners)
        if frame and scene.orders is not None:
            self._draw_orders(painter, to_pixels, scene.arena, frame, scene.orders)
            self._draw_bots(painter, to_pixels, frame)

    def describe(self, point: QPointF) -> str:
        if (scene := self.scene) is None or (frame := scene.frame) is None or scene.orders is None:
            return ""
        to_pixels = self.to_pixels(scene.arena)
        here = np.array(to_pixels.inverted()[0].map(point).toTuple())
        distances = np.linalg.norm(separated_positions(frame, to_pixels) - here, axis=2)
        lines = [
            f"{scene.teams[side]}, bot {bot + 1}: "
            + (f"{frame.health[side, bot]:.0%} health" if frame.alive[side, bot] else "dead")
            + f", sent to {scene.orders[side, bot] + 1}"
            for side, bot in np.argwhere(distances < 1.2).tolist()
        ]
        near = np.flatnonzero(np.hypot(*(scene.arena.locations - here).T) < _LOCATION_CELLS)
        lines += [f"Location {index + 1}: {_OWNERS[frame.owners[index]]}" for index in near]
        return "\n".join(lines)

    @staticmethod
    def _draw_scores(painter: QPainter, area: QRectF, scene: Scene) -> None:
        colours, half = theme(), area.width() / 2 - 6
        for side, score in enumerate(scene.frame.scores if scene.frame else (0, 0)):
            box = QRectF(area.left() + side * (half + 12), area.top(), half, area.height() - 7)
            outer, inner = (RIGHT, LEFT) if side else (LEFT, RIGHT)
            inset, radius = 18 * colours.scale, 5.5 * colours.scale
            badge = QPointF(box.right() - radius if side else box.left() + radius, box.center().y())
            draw_symbol(painter, _BOT_SHAPES[side], team_colour(side), badge, radius)
            set_text_style(painter, colours.text, 1)
            name = box.adjusted(inset * (1 - side), 0, -inset * side, 0)
            painter.drawText(name, outer, scene.teams[side])
            set_text_style(painter, team_colour(side), 1.6, bold=True)
            painter.drawText(box, inner, str(score))
            bar = QRectF(box.left(), area.bottom() - 5, half, 4)
            painter.fillRect(bar, QColor(colours.border))
            rest = half * (1 - min(1, score / scene.score_limit))
            bar.adjust(rest * side, 0, -rest * (1 - side), 0)
            painter.fillRect(bar, QColor(team_colour(side)))

    @staticmethod
    def _draw_orders(
        painter: QPainter, to_pixels: QTransform, arena: Arena, frame: Frame, orders: Ints
    ) -> None:
        for side, bot in np.argwhere(frame.alive).tolist():
            x, y = place = frame.positions[side, bot]
            way = way_to(arena, int(y) * arena.walls.shape[1] + int(x), orders[side, bot])
            if len(way) > 2:
                points = np.vstack([place, arena.centres[way[1:]]])
                colour = faded(team_colour(side), 0.75)
                painter.setPen(theme().pen(colour, 1.5, Qt.PenStyle.DotLine))
                painter.drawPolyline(to_pixels.map(polygon(*points.T)))

    @staticmethod
    def _draw_bots(painter: QPainter, to_pixels: QTransform, frame: Frame) -> None:
        radius, teams = bot_radius(to_pixels), separated_positions(frame, to_pixels).tolist()
        places = [[to_pixels.map(QPointF(*xy)) for xy in team] for team in teams]
        for side, bot in np.argwhere(~frame.alive).tolist():
            colour = faded(team_colour(side), 0.6)
            draw_symbol(painter, "cross", colour, places[side][bot], radius * 0.55)
        painter.setPen(theme().pen(faded(theme().highlight, 0.85), 1.3))
        for side, bot in np.argwhere(frame.alive & (frame.targets >= 0)).tolist():
            painter.drawLine(QLineF(places[side][bot], places[1 - side][frame.targets[side, bot]]))
        for side, bot in np.argwhere(frame.alive).tolist():
            at = places[side][bot]
            draw_bot(painter, side, bot, at, radius)
            if (health := frame.health[side, bot]) < 1:
                bar = QRectF(at.x() - radius, at.y() + radius + 1, 2 * radius, 3)
                painter.fillRect(bar, faded(theme().muted, 0.45))
                bar.setWidth(bar.width() * health)
                painter.fillRect(bar, QColor(theme().finding))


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
            offset = QPointF(13 * (together.index(bot) - (len(together) - 1) / 2), 3)
            centre = to_pixels.map(QPointF(*arena.locations[location].tolist())) + offset
            draw_bot(painter, 0, bot, centre, 6)
        painter.setPen(theme().pen(theme().border))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5))
