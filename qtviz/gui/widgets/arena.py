"""The domination arena: the score, the map with its bots, recent events and the learner's cases."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QTransform

from qtviz.domination.arena import Arena
from qtviz.domination.frames import Frame, way_to
from qtviz.domination.spaces import UNOWNED
from qtviz.gui.widgets.arena_map import (
    OWNERS,
    draw_bot,
    draw_flags,
    draw_ground,
    fitted,
    flag_box,
    ground_box,
    location_box,
    team_colour,
)
from qtviz.gui.widgets.canvas import Canvas
from qtviz.gui.widgets.case_memory import CaseGroup, draw_memory, tiles_of
from qtviz.gui.widgets.curves import polygon
from qtviz.gui.widgets.eliding import elided
from qtviz.gui.widgets.error_guard import catches_errors
from qtviz.gui.widgets.legend import Heading, LegendEntry, Shape, draw_symbol
from qtviz.gui.widgets.painting import CENTRE, LEFT, RIGHT, fill_rounded, set_text_style
from qtviz.gui.widgets.theme import faded, theme
from qtviz.runs.rows import Ints

_BOT_CELLS, _MIN_BOT_PIXELS, _NUDGES = 0.85, 4.0, 8
_SCORES_HEIGHT, _NEWS_HEIGHT = 36, 28
_MEMORY_WIDTHS, _MEMORY_HEIGHTS = (132, 230), (48, 120)
_WIDTH_FOR_KEYS = 620


class Announcement(NamedTuple):
    text: str
    brief: str
    """For when there is little room."""
    colour: str
    shape: Shape
    case: int | None = None


class Person(NamedTuple):
    """Someone who plays one side."""

    side: int
    orders: Ints
    """Each bot's location from the next decision on."""
    bot: int
    """The one that a key or a click on a location will send."""


@dataclass(frozen=True, eq=False)
class Scene:
    """Before the first decision there is no frame."""

    arena: Arena
    teams: tuple[str, str]
    about_teams: tuple[str, str]
    score_limit: int
    frame: Frame | None = None
    orders: Ints | None = None
    """Shape (2, bots): the location that each bot was sent to."""
    prize: tuple[int, int] | None = None
    """Its location, and how many times more that pays."""
    announcements: Sequence[Announcement] = ()
    caption: str = ""
    """Shown while there is nothing to announce."""
    memory: Sequence[CaseGroup] | None = None
    """None for a team that keeps no cases."""
    person: Person | None = None

    @property
    def owner_names(self) -> tuple[str, ...]:
        """The state's own words, except where the enemy is the person who is playing."""
        return ("unowned", "learner's", "yours") if self.person and self.person.side else OWNERS


class _Areas(NamedTuple):
    scores: QRectF
    ground: QRectF
    news: QRectF
    memory: QRectF


def bot_radius(to_pixels: QTransform) -> float:
    return max(_MIN_BOT_PIXELS, to_pixels.m11() * _BOT_CELLS)


def separated_positions(frame: Frame, to_pixels: QTransform) -> NDArray[np.float64]:
    """The bots' positions, with overlapping bots moved apart so that each can be read."""
    apart = 2.2 * bot_radius(to_pixels) / to_pixels.m11()
    places, alive = frame.positions.astype(float), frame.alive
    # As complex numbers; the small turn of its own parts bots that stand on one spot.
    points = places[alive] @ [1, 1j] + 1e-3 * np.exp(1j * np.flatnonzero(alive))
    for _ in range(_NUDGES):
        gaps = points[:, None] - points
        points += 0.3 * (np.sign(gaps) * np.maximum(0, apart - abs(gaps))).sum(axis=1)
    places[alive] = np.column_stack([points.real, points.imag])
    return places


@catches_errors
class ArenaView(Canvas):
    bot_picked = Signal(int)
    """One of the person's bots was pressed."""
    location_picked = Signal(int)
    """The picked bot was dragged to a location, or the location was clicked."""
    case_clicked = Signal(int)

    def __init__(self) -> None:
        super().__init__("Arena")
        self.setMinimumSize(240, 190)
        self.scene: Scene | None = None
        self._pressed: QPointF | None = None
        self._dragged: QPointF | None = None

    def show_scene(self, title: str, scene: Scene) -> None:
        colours = theme()
        keys = [
            LegendEntry("route", colours.muted, "dots"),
            LegendEntry("shot", colours.text, "line"),
            LegendEntry("dead", colours.muted, "cross"),
            LegendEntry("spawn point", colours.muted, "ring"),
        ]
        roomy = self.width() >= _WIDTH_FOR_KEYS * colours.scale
        self.scene, self.heading = scene, Heading(title, keys * roomy)
        self.setAccessibleDescription(". ".join([title, *(a.text for a in scene.announcements)]))
        self.update()

    def to_pixels(self, scene: Scene) -> QTransform:
        return fitted(scene.arena, self.areas(scene).ground)

    def areas(self, scene: Scene) -> _Areas:
        """The cases go beside the map or under it, whichever leaves the map larger."""
        area, scale = self.picture_area(), theme().scale
        above, below, gap = _SCORES_HEIGHT * scale, _NEWS_HEIGHT * scale, 12 * scale
        cases = (scene.memory is not None) * scale
        rooms = [
            area.adjusted(0, above, -_MEMORY_WIDTHS[0] * cases, -below),
            area.adjusted(0, above, 0, -below - _MEMORY_HEIGHTS[0] * cases),
        ]
        beside, under = (ground_box(scene.arena, fitted(scene.arena, room)) for room in rooms)
        if beside.width() >= under.width():
            ground, width = beside, min(area.width() - beside.width(), _MEMORY_WIDTHS[1] * cases)
            ground.moveLeft(area.center().x() - (ground.width() + width) / 2)
            top, height = ground.top() - above + gap / 2, ground.height() + above + below - gap
            memory = QRectF(ground.right() + gap, top, width - gap, height)
            wide = ground.width() if cases else max(ground.width(), min(area.width(), 380 * scale))
        else:
            ground, spare = under, area.height() - above - below - under.height()
            height = min(spare, _MEMORY_HEIGHTS[1] * cases)
            ground.moveTop(area.top() + above + (spare - height) / 2)
            wide = max(ground.width(), min(area.width(), 380 * scale))
            memory = QRectF(area.center().x() - wide / 2, ground.bottom() + below, wide, height)
        left = ground.center().x() - wide / 2
        scores = QRectF(left, ground.top() - above, wide, above - 4 * scale)
        news = QRectF(left, ground.bottom() + 4 * scale, wide, below - 6 * scale)
        return _Areas(scores, ground, news, memory)

    def draw_picture(self, painter: QPainter, area: QRectF) -> None:
        if (scene := self.scene) is None:
            return
        frame, to_pixels, areas = scene.frame, self.to_pixels(scene), self.areas(scene)
        owners = frame.owners.tolist() if frame else [UNOWNED] * len(scene.arena.locations)
        _draw_scores(painter, areas.scores, scene)
        draw_ground(painter, scene.arena, to_pixels, owners)
        _draw_announcements(painter, areas, scene)
        if frame and scene.orders is not None:
            _draw_routes(painter, to_pixels, scene, frame, scene.orders)
            places = self.bot_places(scene)
            _draw_bots(painter, bot_radius(to_pixels), frame, places)
            if scene.person and not theme().printed:
                place = places[scene.person.side][scene.person.bot]
                self._draw_picked(painter, scene, place)
        draw_flags(painter, scene.arena, to_pixels, owners, scene.prize, scene.owner_names)
        if scene.memory is not None:
            marked = {
                a.case: (a.colour, a.shape) for a in scene.announcements if a.case is not None
            }
            draw_memory(painter, areas.memory, scene.memory, marked)

    def bot_places(self, scene: Scene) -> list[list[QPointF]]:
        """By side and bot, in pixels."""
        if scene.frame is None:
            return [[], []]
        to_pixels = self.to_pixels(scene)
        teams = separated_positions(scene.frame, to_pixels).tolist()
        return [[to_pixels.map(QPointF(*xy)) for xy in team] for team in teams]

    def parts(self) -> dict[str, QRectF]:
        """What a lesson can point at."""
        if (scene := self.scene) is None:
            return {}
        areas, to_pixels = self.areas(scene), self.to_pixels(scene)
        found = {"score": areas.scores, "announcement": areas.news, "memory": areas.memory}
        for index in range(len(scene.arena.locations)):
            place = scene.arena, to_pixels, index
            flag = flag_box(*place, prize=scene.prize is not None and scene.prize[0] == index)
            found[f"location {index + 1}"] = location_box(*place) | flag
        for _, tiles in tiles_of(scene.memory or (), areas.memory):
            found |= {f"case {id_}": tile for id_, tile in tiles.items()}
        return found

    def describe(self, point: QPointF) -> str:
        if (scene := self.scene) is None:
            return ""
        if (scores := self.areas(scene).scores).contains(point):
            side = int(point.x() > scores.center().x())
            return f"{scene.teams[side]}: {scene.about_teams[side]}"
        if found := self._case_at(scene, point):
            return f"Case {found[0]} ({found[1]}). Click to open it in the Case base."
        if (frame := scene.frame) is None or scene.orders is None:
            return ""
        lines = [
            f"{scene.teams[side]}, bot {bot + 1}: "
            + (f"{frame.health[side, bot]:.0%} health" if frame.alive[side, bot] else "dead")
            + f", sent to {scene.orders[side, bot] + 1}"
            for side, bot in self._bots_at(scene, point)
        ]
        if (place := self._location_at(scene, point)) is not None:
            lines.append(f"Location {place + 1}: {scene.owner_names[frame.owners[place]]}")
        return "\n".join(lines)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (scene := self.scene) is None or event.button() != Qt.MouseButton.LeftButton:
            return
        point = event.position()
        if found := self._case_at(scene, point):
            self.case_clicked.emit(found[0])
        elif scene.person:
            own = [bot for side, bot in self._bots_at(scene, point) if side == scene.person.side]
            if own:
                self._pressed = point
                self.bot_picked.emit(own[0])
            elif (location := self._location_at(scene, point)) is not None:
                self.location_picked.emit(location)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed is not None and (event.position() - self._pressed).manhattanLength() > 5:
            self._dragged = event.position()
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        dragged, self._pressed, self._dragged = self._dragged, None, None
        if dragged is not None and self.scene:
            if (location := self._location_at(self.scene, event.position())) is not None:
                self.location_picked.emit(location)
            self.update()

    def _bots_at(self, scene: Scene, point: QPointF) -> list[tuple[int, int]]:
        """Sides and bots, the nearest first."""
        near = sorted(
            (QLineF(place, point).length(), side, bot)
            for side, team in enumerate(self.bot_places(scene))
            for bot, place in enumerate(team)
        )
        reach = 1.8 * bot_radius(self.to_pixels(scene))
        return [(side, bot) for distance, side, bot in near if distance <= reach]

    def _location_at(self, scene: Scene, point: QPointF) -> int | None:
        """The nearest one, if the point is on it, on its flag or as close as that."""
        here = self.to_pixels(scene).inverted()[0].map(point).toTuple()
        distances = np.abs(scene.arena.locations - here).max(axis=1)
        return int(distances.argmin()) if distances.min() <= 4 else None

    def _case_at(self, scene: Scene, point: QPointF) -> tuple[int, str] | None:
        groups = scene.memory or ()
        placed = zip(groups, tiles_of(groups, self.areas(scene).memory), strict=True)
        found = ((id_, g.name) for g, (_, ts) in placed for id_ in ts if ts[id_].contains(point))
        return next(found, None)

    def _draw_picked(self, painter: QPainter, scene: Scene, place: QPointF) -> None:
        """A ring around the picked bot and, while it is dragged, around where it would go."""
        assert scene.person is not None
        to_pixels, colours = self.to_pixels(scene), theme()
        radius = bot_radius(to_pixels)
        draw_symbol(painter, "ring", colours.text, place, 1.55 * radius)
        if self._dragged is None:
            return
        painter.setPen(colours.pen(colours.text, 2))
        painter.drawLine(QLineF(place, self._dragged))
        if (location := self._location_at(scene, self._dragged)) is not None:
            painter.drawRoundedRect(location_box(scene.arena, to_pixels, location), 6, 6)
        draw_bot(painter, scene.person.side, self._dragged, radius)


def _draw_scores(painter: QPainter, area: QRectF, scene: Scene) -> None:
    colours, half = theme(), area.width() / 2 - 6
    for side, score in enumerate(scene.frame.scores if scene.frame else (0, 0)):
        box = QRectF(area.left() + side * (half + 12), area.top(), half, area.height() - 6)
        outer, inner = (RIGHT, LEFT) if side else (LEFT, RIGHT)
        inset, radius = 21 * colours.scale, 7 * colours.scale
        x = box.right() - radius - 1 if side else box.left() + radius + 1
        draw_bot(painter, side, QPointF(x, box.center().y() + 1), radius)
        digits = set_text_style(painter, team_colour(side), 1.6, bold=True)
        painter.drawText(box, inner, str(score))
        metrics = set_text_style(painter, colours.text, 1)
        room = half - inset - digits.horizontalAdvance(str(score)) - 4
        name = box.adjusted(inset * (1 - side), 0, -inset * side, 0)
        painter.drawText(name, outer, elided(scene.teams[side], metrics, room))
        bar = QRectF(box.left(), area.bottom() - 4, half, 4)
        painter.fillRect(bar, QColor(colours.border))
        rest = half * (1 - min(1, score / scene.score_limit))
        bar.adjust(rest * side, 0, -rest * (1 - side), 0)
        painter.fillRect(bar, QColor(team_colour(side)))


def _draw_announcements(painter: QPainter, areas: _Areas, scene: Scene) -> None:
    """Side by side under the map, which is framed in the colour of the newest.

    Without any, the caption is drawn, or its first sentence if only that fits.
    """
    colours, area, news = theme(), areas.news, list(scene.announcements)
    if not news:
        metrics = set_text_style(painter, colours.muted, 0.9)
        captions = scene.caption, "".join(scene.caption.partition(". ")[:2]).strip()
        fitting = (text for text in captions if metrics.horizontalAdvance(text) <= area.width())
        painter.drawText(area, CENTRE, next(fitting, ""))
        return
    painter.setPen(colours.pen(news[-1].colour, 3))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    corner = areas.ground.width() / scene.arena.walls.shape[1]
    painter.drawRoundedRect(areas.ground.adjusted(1, 1, -1, -1), corner, corner)
    metrics, height = set_text_style(painter, colours.panel, 0.95, bold=True), area.height()
    briefs = [each.brief for each in news]
    for texts in ([each.text for each in news], *(briefs[first:] for first in range(len(news)))):
        widths = [metrics.horizontalAdvance(text) + 1.7 * height for text in texts]
        if sum(widths) <= area.width():
            break
    x = area.center().x() - min(sum(widths), area.width()) / 2
    for each, text, width in zip(news[-len(texts) :], texts, widths, strict=True):
        pill = QRectF(x + 2, area.top(), min(width, area.width()) - 4, height)
        fill_rounded(painter, pill, each.colour, height / 2)
        symbol = QPointF(pill.left() + 0.6 * height, pill.center().y())
        draw_symbol(painter, each.shape, colours.panel, symbol, height / 5)
        painter.setPen(QColor(colours.panel))
        words = pill.adjusted(1.05 * height, 0, 0, 0)
        painter.drawText(words, LEFT, elided(text, metrics, words.width()))
        x += width


def _draw_routes(
    painter: QPainter, to_pixels: QTransform, scene: Scene, frame: Frame, orders: Ints
) -> None:
    """A person's routes are bold, and follow a new order at once."""
    arena, person = scene.arena, scene.person
    for side, bot in np.argwhere(frame.alive).tolist():
        x, y = place = frame.positions[side, bot]
        own = person is not None and person.side == side
        location = person.orders[bot] if person and own else orders[side, bot]
        way = way_to(arena, int(y) * arena.walls.shape[1] + int(x), location)
        if len(way) > 2:
            points = np.vstack([place, arena.centres[way[1:]]])
            colour = faded(team_colour(side), 0.75)
            painter.setPen(theme().pen(colour, 3 if own else 1.5, Qt.PenStyle.DotLine))
            painter.drawPolyline(to_pixels.map(polygon(*points.T)))


def _draw_bots(painter: QPainter, radius: float, frame: Frame, places: list[list[QPointF]]) -> None:
    for side, bot in np.argwhere(~frame.alive).tolist():
        colour = faded(team_colour(side), 0.6)
        draw_symbol(painter, "cross", colour, places[side][bot], radius * 0.55)
    painter.setPen(theme().pen(faded(theme().text, 0.6), 1.2))
    for side, bot in np.argwhere(frame.alive & (frame.targets >= 0)).tolist():
        painter.drawLine(QLineF(places[side][bot], places[1 - side][frame.targets[side, bot]]))
    for side, bot in np.argwhere(frame.alive).tolist():
        at = places[side][bot]
        draw_bot(painter, side, at, radius)
        if (health := frame.health[side, bot]) < 1:
            bar = QRectF(at.x() - radius, at.y() + 1.2 * radius, 2 * radius, max(2, radius / 4))
            painter.fillRect(bar, faded(theme().muted, 0.35))
            bar.setWidth(bar.width() * health)
            painter.fillRect(bar, QColor(team_colour(side)))
