"""Two tracks to scrub: the whole run above, and the present game with its events below."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter
from PySide6.QtWidgets import QSizePolicy

from qtviz.files.store.contents import Bookmark
from qtviz.gui.model.player import Player
from qtviz.gui.widgets.canvas import Canvas
from qtviz.gui.widgets.error_guard import catches_errors
from qtviz.gui.widgets.events import event_style
from qtviz.gui.widgets.legend import Shape, draw_symbol
from qtviz.gui.widgets.painting import SMALL
from qtviz.gui.widgets.theme import faded, theme
from qtviz.session.lessons import caption_text

_MAX_EVENTS = 400
_NEAR_PIXELS = 6


class _Track(NamedTuple):
    caption: str
    area: QRectF
    first: int
    last: int
    """The cursors at its two ends."""

    def x(self, cursor: float) -> float:
        share = (cursor - self.first) / max(1, self.last - self.first)
        return self.area.left() + share * self.area.width()

    def cursor(self, x: float) -> int:
        share = min(1.0, max(0.0, (x - self.area.left()) / self.area.width()))
        return self.first + round(share * (self.last - self.first))


class _Mark(NamedTuple):
    cursor: int
    text: str
    colour: str
    shape: Shape


@catches_errors
class Timeline(Canvas):
    def __init__(self) -> None:
        super().__init__("Timeline")
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setMinimumWidth(140)
        self.player: Player | None = None
        self.bookmarks: list[Bookmark] = []
        self._held: _Track | None = None
        self.restyle()

    def restyle(self) -> None:
        self.setFixedHeight(round(40 * theme().scale))

    def tracks(self) -> list[_Track]:
        if (player := self.player) is None:
            return []
        record, scale = player.run.record, theme().scale
        area = QRectF(self.rect()).adjusted(
            (18 + 6 * len(player.game.game_name)) * scale, 0, -10, 0
        )
        if player.game.simulate is None and not len(record["games"]):
            return [_Track("All", area, 0, record.steps)]
        game = record.game_span(record.game_at(player.cursor))
        area.setHeight(area.height() / 2)
        return [
            _Track("Run", area, 0, record.steps),
            _Track(
                player.game.game_name.capitalize(),
                area.translated(0, area.height()),
                game.start + 1,
                game.stop,
            ),
        ]

    def draw(self, painter: QPainter) -> None:
        if (player := self.player) is None:
            return
        colours = theme()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(colours.font(SMALL))
        for index, track in enumerate(self.tracks()):
            y, now = track.area.center().y(), track.x(max(player.cursor, track.first))
            painter.setPen(QColor(colours.muted))
            caption = QRectF(0, track.area.top(), track.area.left(), track.area.height())
            painter.drawText(caption, Qt.AlignmentFlag.AlignVCenter, track.caption)
            groove = QRectF(track.area.left(), y - 2, track.area.width(), 4)
            painter.fillRect(groove, QColor(colours.border))
            groove.setRight(now)
            painter.fillRect(groove, faded(colours.accent, 0.7))
            if index == 0:
                self._draw_game_ends(painter, player, track)
            for mark in self._marks(player, track, events=index > 0):
                place = QPointF(track.x(mark.cursor), y)
                draw_symbol(painter, mark.shape, mark.colour, place, 4 * colours.scale)
            painter.setPen(colours.pen(colours.window, 2))
            painter.setBrush(QColor(colours.text))
            painter.drawEllipse(QPointF(now, y), 6.5 * colours.scale, 6.5 * colours.scale)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._held = self._track_at(event.position())
        if self.player and self._held:
            near = self._marks_near(self.player, self._held, event.position().x())
            self.player.seek(near[0].cursor if near else self._held.cursor(event.position().x()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.player and self._held:
            self.player.seek(self._held.cursor(event.position().x()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._held = None

    def describe(self, point: QPointF) -> str:
        if (player := self.player) is None or (track := self._track_at(point)) is None:
            return ""
        near = self._marks_near(player, track, point.x())
        cursor = near[0].cursor if near else track.cursor(point.x())
        texts = [mark.text for mark in near if mark.cursor == cursor]
        return "\n".join([cursor_text(player, cursor), *texts])

    def _track_at(self, point: QPointF) -> _Track | None:
        tracks = self.tracks()
        return min(tracks, key=lambda t: abs(t.area.center().y() - point.y()), default=None)

    def _marks_near(self, player: Player, track: _Track, x: float) -> list[_Mark]:
        marks = self._marks(player, track, events=track != self.tracks()[0])
        near = [mark for mark in marks if abs(track.x(mark.cursor) - x) <= _NEAR_PIXELS]
        return sorted(near, key=lambda mark: abs(track.x(mark.cursor) - x))

    def _marks(self, player: Player, track: _Track, *, events: bool) -> list[_Mark]:
        run, colours, marks = player.run, theme(), []
        if events:
            rows = run.record["events"].between(track.first - 1, track.last)
            rows = rows[np.isin(rows["kind"], list(player.jump_to | player.pause_on))]
            for step, kind in rows[:: 1 + len(rows) // _MAX_EVENTS].tolist():
                event = player.game.events[kind]
                marks.append(_Mark(step + 1, event.label, *event_style(event)))
        for step, values in run.changes:
            summary = ", ".join(f"{name} = {value}" for name, value in values.items())
            marks.append(_Mark(step, f"Changed: {summary}", colours.text, "outline"))
        if run.fork:
            marks.append(_Mark(run.fork.step, "This branch begins", colours.text, "ring"))
        for bookmark in self.bookmarks:
            text = bookmark.heading or caption_text(bookmark.note)
            marks.append(_Mark(bookmark.cursor, text, colours.highlight, "box"))
        return [mark for mark in marks if track.first <= mark.cursor <= track.last]

    @staticmethod
    def _draw_game_ends(painter: QPainter, player: Player, track: _Track) -> None:
        games, y = player.run.record["games"], track.area.center().y()
        if 0 < len(games) <= track.area.width() / 6:
            xs = [track.x(step + 1) for step in games.column("step").tolist()]
            painter.setPen(theme().pen(theme().window, 2))
            painter.drawLines([QLineF(x, y - 2, x, y + 2) for x in xs])


def cursor_text(player: Player, cursor: int) -> str:
    """A cursor in words: "Game 3, decision 41"."""
    record, step = player.run.record, player.game.step_name
    if player.game.simulate is None and not player.game.results:
        opens = player.game.opening_steps
        return f"{step.capitalize()} {max(0, cursor - opens):,} of {record.steps - opens:,}"
    game, name = record.game_at(cursor), player.game.game_name.capitalize()
    within = cursor - record.game_span(game).start - player.game.opening_steps
    return f"{name} {game + 1:,}, " + (f"{step} {within:,}" if within > 0 else "start")
