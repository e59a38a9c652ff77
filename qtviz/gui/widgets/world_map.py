"""A policy map with an agent and its trail on it and, in a grid world, the tiles."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QBrush, QColor, QMouseEvent, QPainter

from qtviz.gui.widgets.error_guard import catches_errors
from qtviz.gui.widgets.legend import Heading, LegendEntry, draw_symbol
from qtviz.gui.widgets.painting import CENTRE, set_bold_font
from qtviz.gui.widgets.policy_maps import PolicyMaps
from qtviz.gui.widgets.theme import DARK, LIGHT, faded, theme
from qtviz.gym.grids import CLIFF, FREE, GOAL, HOLE, STANDS, START, Plan, Tile
from qtviz.qcases.policy_maps import PolicyMap

TRAIL_STEPS = 60
"""How many of an episode's last steps are drawn."""

TILE_NAMES = {GOAL: "goal", HOLE: "hole", CLIFF: "cliff"}
_STAND_COLOURS = dict(zip(STANDS, ("#e5484d", "#30a46c", "#f5d90a", "#3e8bff"), strict=True))
"""Taxi's stands are named after their colours, so these do not follow the theme."""
_INK, _PAPER, TRAIL = DARK.window, LIGHT.panel, "#ff7849"
"""Marks lie on the colour scale, which spans the same shades in both themes."""


class Scene(NamedTuple):
    trail: NDArray[np.int64] = np.empty((0, 2), np.int64)
    """Shape (states, 2): the row and column of the episode's last states."""
    plan: Plan | None = None
    movable: bool = False
    """Whether goals, holes and pieces of cliff can be dragged."""
    errand: tuple[int, int] | None = None
    """Taxi's passenger and destination, as places in `STANDS`; past its end is aboard."""


@catches_errors
class WorldMap(PolicyMaps):
    """Call `show_maps` with one table, and then `show_scene`."""

    largest_cell = 150
    widest_labels = 130, 130
    centred = True

    tile_grabbed = Signal()
    tile_dropped = Signal(object, object)
    """The tile that was grabbed, and the free tile that it was dropped on or None."""

    def __init__(self) -> None:
        super().__init__("World")
        self.setMouseTracking(True)
        self.scene, self.phase = Scene(), 1.0
        self._held: tuple[Tile, str] | None = None
        self._pointer = QPointF()

    def show_scene(self, title: str, scene: Scene, keys: Sequence[LegendEntry] = ()) -> None:
        self.scene, plan = scene, scene.plan
        letters = "".join(plan.rows) if plan else ""
        optional = (
            (GOAL in letters, LegendEntry("goal", theme().text, "star")),
            (HOLE in letters, LegendEntry("hole", theme().muted, "ring")),
            (CLIFF in letters, LegendEntry("cliff", theme().muted, "hatch")),
            (bool(scene.errand), LegendEntry("passenger", theme().text, "up")),
            (bool(scene.errand), LegendEntry("destination", theme().text, "star")),
        )
        agent = LegendEntry("taxi" if scene.errand else "agent", TRAIL, "circle")
        unvisited = LegendEntry(self.unvisited, theme().raised)
        entries = [*keys, agent, *(entry for shown, entry in optional if shown), unvisited]
        self.heading = Heading(title, entries, keys_below=True)
        self.setAccessibleDescription(title)
        self.update()

    def show_phase(self, phase: float) -> None:
        """How far the agent has come on its last step, from 0 to 1."""
        self.phase = phase
        self.update()

    def describe(self, point: QPointF) -> str:
        if name := TILE_NAMES.get(self._letter(self._tile_at(point))):
            return name.capitalize() + ": drag it to a free tile" * self.scene.movable
        return super().describe(point)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        tile = self._movable_at(event.position())
        if tile and event.button() == Qt.MouseButton.LeftButton:
            self._held, self._pointer = (tile, self._letter(tile)), event.position()
            self.setCursor(Qt.CursorShape.ClosedHandCursor)
            self.tile_grabbed.emit()
            self.update()
        else:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointer = event.position()
        if self._held:
            self.update()
        elif self._movable_at(self._pointer):
            self.setCursor(Qt.CursorShape.OpenHandCursor)
        else:
            self.unsetCursor()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._held and event.button() == Qt.MouseButton.LeftButton:
            (source, _), self._held = self._held, None
            self.unsetCursor()
            self.update()
            self.tile_dropped.emit(source, self._free_at(event.position()))

    def _tile_at(self, point: QPointF) -> Tile | None:
        found = self._cell_at(point)
        return found[1:] if found else None

    def _letter(self, tile: Tile | None) -> str:
        return self.scene.plan.rows[tile[0]][tile[1]] if tile and self.scene.plan else ""

    def _movable_at(self, point: QPointF) -> Tile | None:
        tile = self._tile_at(point)
        return tile if self.scene.movable and self._letter(tile) in TILE_NAMES else None

    def _free_at(self, point: QPointF) -> Tile | None:
        tile = self._tile_at(point)
        return tile if self._letter(tile) == FREE else None

    def _square(self, box: QRectF, cell: float, row: float, column: float) -> QRectF:
        left, top = (column - self._columns.start) * cell, (row - self._rows.start) * cell
        return QRectF(box.left() + left, box.top() + top, cell, cell)

    def _path(self) -> NDArray[np.float64]:
        """The trail, with its last step only as far as the agent has come."""
        path = self.scene.trail.astype(float)
        if len(path) > 1:
            path[-1] = path[-2] + (path[-1] - path[-2]) * self.phase
        return path

    def _draw_values(
        self, painter: QPainter, shown: PolicyMap, box: QRectF, cell: float
    ) -> NDArray[np.bool_]:
        """The tiles, the trail and the agent go under the arrows."""
        bright = super()._draw_values(painter, shown, box, cell)
        painter.save()
        painter.setClipRect(box)
        for row, letters in enumerate(self.scene.plan.rows if self.scene.plan else ()):
            for column, letter in enumerate(letters):
                if letter != FREE:
                    lifted = self._held and self._held[0] == (row, column)
                    painter.setOpacity(0.3 if lifted else 1)
                    draw_tile(painter, letter, self._square(box, cell, row, column))
        painter.setOpacity(1)
        self._draw_trail(painter, box, cell)
        for place in self._path()[-1:].tolist():
            agent = self._square(box, cell, *place).center()
            _draw_disc(painter, agent, max(0.33 * cell, min(0.48 * cell, 12), 5), TRAIL)
            if self.phase == 1 and self._letter((int(place[0]), int(place[1]))) == GOAL:
                draw_symbol(painter, "star", _PAPER, agent, 0.2 * cell)
        painter.restore()
        return bright

    def _draw_trail(self, painter: QPainter, box: QRectF, cell: float) -> None:
        """It thins with age. In a grid world a jump, such as a fall from the cliff, is dotted."""
        points = [self._square(box, cell, *place).center() for place in self._path().tolist()]
        jumps = np.abs(np.diff(self.scene.trail, axis=0)).sum(axis=1) > 1
        widest = min(max(cell / 5, 5), 12) / theme().scale
        for index, jump in enumerate(jumps.tolist()):
            youth = 1 - (len(jumps) - 1 - index) / TRAIL_STEPS
            dotted = jump and self.scene.plan
            style = Qt.PenStyle.DotLine if dotted else Qt.PenStyle.SolidLine
            pen = theme().pen(TRAIL, widest * (0.3 if dotted else 0.15 + 0.85 * youth**2), style)
            pen.setCapStyle(Qt.PenCapStyle.RoundCap)
            painter.setPen(pen)
            painter.drawLine(points[index], points[index + 1])

    def _draw_marks(self, painter: QPainter, box: QRectF, cell: float) -> None:
        """Walls, the passenger and a tile in the hand go over the arrows."""
        super()._draw_marks(painter, box, cell)
        painter.save()
        painter.setClipRect(box.adjusted(-3, -3, 3, 3))
        plan, path = self.scene.plan, self._path()
        for colour, width in ((theme().panel, 8), (theme().text, 4)):
            painter.setPen(theme().pen(colour, width))
            for square in (self._square(box, cell, *tile) for tile in (plan.walls if plan else ())):
                painter.drawLine(QLineF(square.topRight(), square.bottomRight()))
        if plan and self.scene.errand:
            taxi = self._square(box, cell, *path[-1]).center()
            self._draw_errand(painter, box, cell, "".join(plan.rows), taxi)
        painter.restore()
        if self._held:
            if target := self._free_at(self._pointer):
                painter.setPen(theme().pen(theme().text, 3))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRect(self._square(box, cell, *target))
            square = QRectF(0, 0, 0.8 * cell, 0.8 * cell)
            square.moveCenter(self._pointer)
            draw_tile(painter, self._held[1], square)

    def _draw_errand(
        self, painter: QPainter, box: QRectF, cell: float, letters: str, taxi: QPointF
    ) -> None:
        def beside(stand: int, offset: QPointF) -> QPointF:
            tile = divmod(letters.index(STANDS[stand]), self.states.shape[1])
            return self._square(box, cell, *tile).center() + offset * cell

        passenger, destination = self.scene.errand or (0, 0)
        aboard, radius = passenger == len(STANDS), 0.13 * cell
        places = (
            taxi + QPointF(-0.24, 0.24) * cell
            if aboard
            else beside(passenger, QPointF(0.32, 0.32)),
            beside(destination, QPointF(0.32, -0.32)),
        )
        for place in places:
            _draw_disc(painter, place, radius, _INK)
        draw_symbol(painter, "up", _PAPER, places[0] - QPointF(0, radius / 8), radius / 2)
        draw_symbol(painter, "star", _PAPER, places[1], 0.6 * radius)


def _draw_disc(painter: QPainter, centre: QPointF, radius: float, colour: str) -> None:
    painter.setPen(theme().pen(_PAPER, min(max(radius / 6, 1.2), 2.5)))
    painter.setBrush(QColor(colour))
    painter.drawEllipse(centre, radius, radius)


def draw_tile(painter: QPainter, letter: str, square: QRectF) -> None:
    side, inside, colours = square.width(), square.adjusted(0.5, 0.5, -0.5, -0.5), theme()
    if letter == GOAL:
        painter.fillRect(inside, QColor(colours.text))
        draw_symbol(painter, "star", colours.panel, square.center(), 0.3 * side)
    elif letter == HOLE:
        painter.fillRect(inside, QColor(colours.raised))
        painter.setPen(colours.pen(colours.muted, min(max(side / 20, 1), 3)))
        painter.setBrush(QColor(_INK))
        painter.drawEllipse(square.center(), 0.34 * side, 0.34 * side)
    elif letter == CLIFF:
        painter.fillRect(inside, QColor(_INK))
        painter.fillRect(inside, QBrush(faded(DARK.muted, 0.7), Qt.BrushStyle.BDiagPattern))
    elif side >= 20:  # the start or a stand: a badge, which leaves the value in sight
        size = min(max(0.26 * side, 12), 22 * colours.scale)
        badge = QRectF(square.left() + 3, square.top() + 3, size, size)
        painter.setPen(colours.pen(_INK))
        painter.setBrush(QColor(_PAPER if letter == START else _STAND_COLOURS[letter]))
        painter.drawRoundedRect(badge, size / 4, size / 4)
        set_bold_font(painter, 0.72 * size)
        painter.drawText(badge, CENTRE, letter.upper())
