"""Plays a run: its cursor, speed and worker."""

import math
import time
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from qtviz.runs.game import Game
from qtviz.runs.record import InputKind
from qtviz.runs.run import Run
from qtviz.runs.runner import is_finished
from qtviz.session.document import Document
from qtviz.session.live import FOREVER, Command, ExternalPolicyFactory, LiveRun

MAX_SPEED = math.inf
SPEEDS = (1, 2, 4, 8, 16, 64, 256, 1024, MAX_SPEED)
"""Multiples of real time."""

_FRAME_MS = 16
_FAST_PLAY_FRAME_MS = 125
_ANIMATED_STEPS_PER_SECOND = 20
_STEP_ANIMATION_SECONDS = 0.25


class Player(QObject):
    """Replays what is recorded and, past the end, has a worker thread play more.

    Views show `run` at `cursor`: the outcome of step `cursor − 1`, `phase` of the way through its
    animation. Seeking while the worker plays leaves it playing; `to_end` catches up again.
    """

    moved = Signal()
    """`run` or `cursor` changed. At high speeds it comes only a few times a second."""
    animated = Signal()
    """Only `phase` changed."""
    state_changed = Signal()
    """`playing`, `detached`, `waiting` or `speed` changed."""
    failed = Signal(object)

    def __init__(self, parent: QObject, document: Document, run: Run[Any], game: Game[Any]) -> None:
        """A run that is not in the document, such as a game of a PGN file, is only replayed."""
        super().__init__(parent)
        self.run, self.game = run, game
        self.cursor = run.steps
        self.phase = 1.0
        self.playing = False
        self.detached = False
        """Whether the cursor has been left behind by a worker that plays on."""
        self.waiting: InputKind | None = None
        self.speed = min(SPEEDS, key=lambda speed: abs(speed / game.step_seconds - 2))
        self.jump_to = {kind for kind, event in enumerate(game.events) if event.notable}
        self.pause_on: set[int] = set()
        self.stop_at: int | None = None
        """A cursor at which play pauses, as at the end of a lesson's stretch."""
        self.external_policy: ExternalPolicyFactory | None = None
        self._document = document
        self._live: LiveRun | None = None
        self._retired: list[LiveRun] = []
        self._position = float(run.steps)
        """Where play has got to, or should. It may be past the end."""
        self._ticked = time.monotonic()
        self._timer = QTimer(self, interval=_FRAME_MS)
        self._timer.timeout.connect(self._tick)

    @property
    def can_fork(self) -> bool:
        """Not if the run was only recorded, or if it was read from a file without its plug-ins."""
        lacks_code = self.run.about.get("plugins") and not self.run.plugins
        return self.game.simulate is not None and not lacks_code

    @property
    def finished(self) -> bool:
        """Whether nothing can be added to the run, short of asking for more games."""
        return self.game.simulate is None or is_finished(self.run)

    @property
    def simulating(self) -> bool:
        return self.playing and not self.finished and self._position >= self.run.steps - 1

    @property
    def busy(self) -> bool:
        """Whether the views will change without further input."""
        stalled = self.waiting is not None and (self.detached or self.cursor == self.run.steps)
        return self._timer.isActive() and not (self.playing and stalled)

    def play(self) -> None:
        if not self.playing:
            if self.finished and self.cursor == self.run.steps and not self._worker_busy:
                self.seek(0)
            self.playing = True
            self._changed()

    def pause(self) -> None:
        if self.playing:
            # Steps that the worker is in the middle of still arrive; at the end, they are shown.
            at_end = self.simulating and not self.detached
            self._position = math.ceil(self._position) if at_end else self.cursor
            self.playing = self.detached = False
            if self._live:
                self._live.play_to(0)
            self._changed()

    def toggle(self) -> None:
        self.pause() if self.playing else self.play()

    def set_speed(self, speed: float) -> None:
        self.speed, self._position = speed, min(self._position, self.run.steps)
        if self._live:
            self._live.play_to(0)
        self._changed()

    def seek(self, cursor: int) -> None:
        cursor = max(0, min(cursor, self.run.steps))
        if self.simulating:
            self.detached = True
        else:
            self._position = cursor
        self._show(self.run, cursor, 1.0)
        self._changed()

    def pose(self, cursor: int, phase: float) -> None:
        """Freeze part of the way through a step's animation, for an export."""
        self._timer.stop()
        self._position = cursor = min(cursor, self.run.steps)
        self._show(self.run, cursor, phase)

    def step(self, steps: int) -> None:
        """Move by some steps. One step forward from the end is played first."""
        if steps > 0 and self.cursor == self.run.steps and not self.finished:
            self.pause()
            self._position = self.run.steps + 1
            self._worker().play_to(self.run.steps + 1)
            self._changed()
            return
        if not self.simulating:
            self.pause()
        before = self.cursor
        self.seek(before + steps)
        if self.cursor == before + 1:
            self._show(self.run, self.cursor, 0.0)

    def to_end(self) -> None:
        self.seek(self.run.steps)
        self.detached = False
        self._changed()

    def jump(self, direction: int) -> None:
        """To the next or previous event of a kind in `jump_to`; failing that, to the end."""
        record = self.run.record
        find = record.next_event if direction > 0 else record.previous_event
        self.seek(find(self.cursor, self.jump_to) or (record.steps if direction > 0 else 0))

    def show_game(self, game: int, offset: int = 1) -> None:
        """Go to the moment when `offset` steps of a game had been played."""
        record = self.run.record
        span = record.game_span(max(0, min(game, record.game_at(record.steps))))
        self.seek(min(span.start + offset, span.stop))

    def intervene(self, command: Command) -> None:
        """Change a setting or give an input at the end of the run, wherever the cursor is."""
        self._worker().apply(command)
        self.waiting = None  # until the worker has obeyed and says otherwise
        self._changed()

    def use_external_policy(self, external_policy: ExternalPolicyFactory | None) -> None:
        """Have an engine or a function give the inputs that the run waits for."""
        self.external_policy = external_policy
        if self._live:
            self._live.stop()
            self._retired.append(self._live)
        self._live = self.waiting = None
        self._changed()

    def sync(self) -> None:
        """Look for steps that reached the document by another way than this player."""
        run = self._document.contents.runs.get(self.run.id, self.run)
        if self.cursor == self.run.steps and not self.playing and run.steps > self.cursor:
            self._position = run.steps
        self._changed()

    def close(self) -> list[LiveRun]:
        """Stop, and hand over the workers, for the caller to join."""
        self._timer.stop()
        self.playing = False
        workers = [*self._retired, *filter(None, [self._live])]
        for worker in workers:
            worker.stop()
        return workers

    @property
    def _worker_busy(self) -> bool:
        return self._live is not None and self._live.busy

    def _worker(self) -> LiveRun:
        if self._live is None:
            self._live = LiveRun(
                self._document, self.run.id, self.external_policy, after=self._retired
            )
        return self._live

    def _changed(self) -> None:
        if not self._timer.isActive():
            self._ticked = time.monotonic()
            self._timer.start()
        self.state_changed.emit()

    def _tick(self) -> None:
        now = time.monotonic()
        elapsed, self._ticked = min(now - self._ticked, 0.25), now
        working = self._worker_busy  # read before the run, so that the worker's last batch is seen
        run = self._document.contents.runs.get(self.run.id, self.run)
        rate = self.speed / self.game.step_seconds
        animating = rate <= _ANIMATED_STEPS_PER_SECOND
        if self.playing:
            ahead = run.steps + max(1.0, rate / 4)
            self._position = min(self._position + elapsed * rate, ahead, FOREVER)
            if self.stop_at is not None and self.cursor <= self.stop_at <= self._position:
                self._position = self.cursor = min(self.stop_at, run.steps)
                self.playing, self.stop_at = False, None
                self.moved.emit()
                self.state_changed.emit()
        elif not working:
            self._position = min(self._position, run.steps)
        cursor = self.cursor if self.detached else min(math.ceil(self._position), run.steps)
        event = self._event_before(run, cursor)
        self._show(run, event or cursor, self._next_phase(event or cursor, elapsed, animating))
        if event:
            self.pause()
            self._position = event
        self._drive_worker(working)
        self._timer.setInterval(
            _FAST_PLAY_FRAME_MS if self.playing and not animating else _FRAME_MS
        )
        if not (self.playing or working or self._worker_busy or self.phase < 1):
            self._timer.stop()

    def _event_before(self, run: Run[Any], cursor: int) -> int | None:
        watching = self.playing and self.pause_on and not self.detached
        return run.record.next_event(self.cursor, self.pause_on, cursor) if watching else None

    def _next_phase(self, cursor: int, elapsed: float, animating: bool) -> float:
        if self.playing and not animating:
            return 1.0
        if self.playing and not self.detached and self.waiting is None:
            phase = min(1.0, 1 - (cursor - self._position))
            return phase if cursor != self.cursor else max(phase, self.phase)
        start = 0.0 if cursor == self.cursor + 1 else self.phase
        return min(1.0, start + elapsed / _STEP_ANIMATION_SECONDS)

    def _drive_worker(self, working: bool) -> None:
        if live := self._live:
            alive = live.alive
            if live.errors:
                self.pause()
            while live.errors:
                self.failed.emit(live.errors.popleft())
            if not alive:
                self._live = None
        waiting = self._live.waiting if self._live else None
        if waiting != self.waiting and not (working and waiting is not None):
            self.waiting = waiting
            self.state_changed.emit()
        if self.playing and self._position > self.run.steps:
            if not self.finished:
                self._worker().play_to(math.ceil(self._position))
                if waiting is not None:
                    # The awaited move then animates from its start.
                    self._position = self.run.steps + 1e-6
            elif not working:
                self.pause()

    def _show(self, run: Run[Any], cursor: int, phase: float) -> None:
        moved, animated = run is not self.run or cursor != self.cursor, phase != self.phase
        self.run, self.cursor, self.phase = run, cursor, phase
        if moved:
            self.moved.emit()
        elif animated:
            self.animated.emit()
