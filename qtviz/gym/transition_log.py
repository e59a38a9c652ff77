"""Collects the transitions of someone's own agent, and turns them into a recorded run."""

import math
import threading
from dataclasses import replace
from typing import Any

import numpy as np

from qtviz.agents.schema import Mode
from qtviz.gym.recorded import RECORDED
from qtviz.gym.recorded_spaces import Spaces
from qtviz.gym.scenario import ONLY_CONTEXT
from qtviz.gym.schema import LARGEST_REWARD, Ending, recorded_dtypes
from qtviz.gym.table_readers import dense, reader_of
from qtviz.qcases.log import CELL, case_labels
from qtviz.qcases.tables import LARGEST_VALUE
from qtviz.runs.errors import SettingError
from qtviz.runs.record import PROLOGUE, Record
from qtviz.runs.run import Run
from qtviz.runs.settings import Settings

_NONE, _TERMINATED, _TRUNCATED = (ending.value for ending in Ending)
_NO_MODE = Mode.SCRIPTED.value
_UPDATES_PER_KEYFRAME = 20_000


class TransitionLog:
    """One thread adds transitions, and any may ask for the `run` so far.

    A change in the agent's table is seen before the next step, and is put down to the last one.
    """

    def __init__(self, name: str, spaces: Spaces, q: Any = None) -> None:
        self._spaces, self._function = spaces, q if callable(q) else None
        self._reader = None if q is None or callable(q) else reader_of(q, spaces)
        self._values = np.full(spaces.empty.tables.shape, np.nan)
        self._visits = np.zeros(self._values.shape, np.int32)
        self._value_cells: Any = self._values.ravel().data
        self._visit_cells: Any = self._visits.ravel().data
        self._width = self._values.shape[1]
        about = {
            "cases": case_labels(spaces.empty),
            "contexts": [ONLY_CONTEXT],
            "edges": spaces.edges,
            "plans": [spaces.plan.as_json()] if spaces.plan else [],
            "exact": False,
            "q_read": "" if q is None else "episode" if callable(q) else "step",
        }
        record = Record.empty(**recorded_dtypes())
        self._run = Run(RECORDED.name, RECORDED.version, name, Settings(), record, about)
        self._lock = threading.RLock()
        self._new: dict[str, list[tuple[Any, ...]]] = {"steps": [], "games": [], "updates": []}
        self._steps, self._games, self._updates = self._new.values()
        self._last_state: int | None = None
        self._arrived_at: int | None = None
        """The present state, while an episode is under way."""
        self._total = 0.0
        self._whole_read_at = 0
        self._keyframe_due = 0
        self._count = 0
        """Steps that are already in the record."""
        if self._reader:  # a function may refer to an agent that is not made yet
            self._read_whole(PROLOGUE)
        self._add_keyframe(PROLOGUE)

    def add(
        self, before: Any, action: Any, reward: Any, after: Any, terminated: Any, truncated: Any
    ) -> None:
        """A transition that does not start where the last one ended begins a new episode."""
        spaces, given, kind = self._spaces, before, "states"
        try:
            state = spaces.state_of(given)
            next_state = spaces.state_of(given := after)
            given, kind = action, "actions"
            column = spaces.action_of(given)
        except (TypeError, ValueError, KeyError):
            raise SettingError(f"{given!r:.80} is not one of the {kind}.") from None
        try:
            gain = float(reward)
        except (TypeError, ValueError, OverflowError):
            gain = math.nan
        if not abs(gain) <= LARGEST_REWARD:
            raise SettingError(
                f"A reward must be a number within ±{LARGEST_REWARD:g}, not {reward!r:.80}."
            )
        ending = _TERMINATED if terminated else _TRUNCATED if truncated else _NONE
        with self._lock:
            step = self._count + len(self._steps)
            if state != self._arrived_at:
                self._begin_episode(step)
            if self._reader:
                if self._last_state is not None and self._last_state != state:
                    self._read_row(step - 1, self._last_state)
                self._read_row(step - 1, state)
            if step == 0 or step >= self._keyframe_due:
                self._add_keyframe(step - 1)
            cell = state * self._width + column
            self._steps.append((step, state, next_state, gain, column, 0, _NO_MODE, ending))
            self._visit_cells[cell] = visits = self._visit_cells[cell] + 1
            self._updates.append((step, cell, visits, self._value_cells[cell]))
            self._last_state, self._arrived_at = state, next_state
            self._total += gain
            if ending:
                self._end_episode(step, ending)

    def cut_short(self) -> None:
        """End the episode under way, if there is one. Its last step stays as it was reported."""
        with self._lock:
            if self._arrived_at is not None:
                self._end_episode(self._count + len(self._steps) - 1, _TRUNCATED)

    def finish(self) -> None:
        """See what the agent learned from its last step."""
        with self._lock:
            if steps := self._count + len(self._steps):
                self._read_whole(steps - 1)

    def run(self) -> Run[Settings]:
        with self._lock:
            if any(self._new.values()):
                record = self._run.record
                rows = {name: np.array(new, record[name].dtype) for name, new in self._new.items()}
                self._run = replace(self._run, record=record.extended(rows))
                self._count = self._run.steps
                for new in self._new.values():
                    new.clear()
            return self._run

    def _begin_episode(self, step: int) -> None:
        self.cut_short()
        reader = self._reader
        if self._function or (reader and (not step or step - self._whole_read_at >= reader.cost)):
            self._read_whole(step - 1)

    def _end_episode(self, step: int, ending: int) -> None:
        self._games.append((step, self._total, 0, ending))
        self._arrived_at, self._total = None, 0.0

    def _read_row(self, step: int, state: int) -> None:
        assert self._reader
        cell, known = state * self._width, self._value_cells
        for value in self._reader.row(state):
            if value != known[cell]:
                seen = value if abs(value) <= LARGEST_VALUE else math.nan
                if seen == seen or known[cell] == known[cell]:
                    known[cell] = seen
                    self._updates.append((step, cell, self._visit_cells[cell], seen))
            cell += 1

    def _read_whole(self, step: int) -> None:
        if self._function:
            values = dense(self._function(), self._spaces).ravel()
        elif self._reader:
            values = self._reader.whole().ravel()
        else:
            return
        known = self._values.ravel()
        self._whole_read_at = step + 1
        if values.tobytes() == known.tobytes():
            return
        values = np.where(np.abs(values) <= LARGEST_VALUE, values, np.nan)
        cells = np.flatnonzero((values != known) & ~(np.isnan(values) & np.isnan(known)))
        known[cells] = values[cells]
        if step != PROLOGUE:  # before play, a keyframe follows
            columns = cells.tolist(), self._visits.ravel()[cells].tolist(), values[cells].tolist()
            self._updates.extend((step, *row) for row in zip(*columns, strict=True))
            self._keyframe_due -= len(cells)

    def _add_keyframe(self, step: int) -> None:
        """Store the whole table, so that a view need not replay every update before it."""
        cells = np.flatnonzero((self._values != 0) | (self._visits != 0))
        rows = np.zeros(len(cells), CELL)
        rows["step"], rows["cell"] = step, cells
        rows["value"], rows["visits"] = self._values.ravel()[cells], self._visits.ravel()[cells]
        record = self._run.record
        keyframe = np.array([(step, len(record["cells"]), len(cells))], record["keyframes"].dtype)
        self._run = replace(
            self._run, record=record.extended({"cells": rows, "keyframes": keyframe})
        )
        self._keyframe_due = step + max(_UPDATES_PER_KEYFRAME, 4 * len(cells))
