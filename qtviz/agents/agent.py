"""A learner as Python sees it. Importing this loads Numba."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from qtviz.agents.kernels import qlearning, sarsa
from qtviz.agents.kernels.cbretaliate import review
from qtviz.agents.kernels.state import Counters, Window
from qtviz.agents.restore import copy_fields, restore
from qtviz.agents.schema import NONE, Mode, Outcome
from qtviz.agents.settings import LearnerSettings
from qtviz.qcases.base import ORIGIN, CaseBase
from qtviz.qcases.log import CELL, CellRow, read_cases
from qtviz.qcases.tables import LARGEST_VALUE, QTables
from qtviz.runs.errors import SettingError
from qtviz.runs.kernels.streams import restart
from qtviz.runs.progress import Progress, silent
from qtviz.runs.rows import Floats, Ints, settings_rows, typed
from qtviz.runs.run import Run
from qtviz.runs.table import Rows

_SPARE_CELLS = 1 << 16
_ROW_COUNTS = [name for name in Counters.__annotations__ if name.startswith("new_")]


class Agent:
    """Continues the learner of a checked run. Steps are played in batches.

    Between `begin_batch` and `end_batch`, either a game's kernel plays with `learner`, or Python
    calls `choose` and `learn` in turn for as long as the agent is `ready`.
    """

    def __init__(self, run: Run[Any]) -> None:
        self.learner = restore(run)
        self._counters = self.learner.q.counters[0]
        self._row_counts = self.learner.q.counters[_ROW_COUNTS]
        self._empty = read_cases(run, np.empty(0, np.int64))
        self._dtypes = {name: table.dtype for name, table in run.record.tables.items()}
        self._settings: LearnerSettings = run.settings
        self._streams, self._step, self._has_chosen = np.zeros(1, np.uint64), run.steps, False
        self._first_new_cell = self._counters["pool_used"]
        self._headroom = 0
        """Cells that a step may need in the pool, besides one copy of the table as it is."""

    def configure(self, settings: LearnerSettings) -> None:
        self.learner.q.settings[:] = settings_rows(LearnerSettings, settings)

    def checkpoint(self) -> Callable[[], None]:
        """A function that puts the learner back as it is now, any number of times."""
        learner, count = self.learner, self._counters["cases"]
        q, cases = learner.q, learner.cases
        parts: list[Any] = [q.counters, q.values, q.visits, q.is_listed, q.listed]
        parts += [q.pool[: self._counters["pool_used"]], cases.weights, cases.last_query]
        parts += [cases.slots[:count], cases.ids[:count], cases.case_weights[:count]]
        parts += [cases.features[:, :count], cases.local_weights[:, :count]]
        saved = [(part, part.copy()) for part in parts if part.size]

        def restore_saved() -> None:
            self.learner = learner
            for part, copy in saved:
                part[:] = copy

        return restore_saved

    def holds(self, id_: int) -> bool:
        return id_ in self.learner.cases.ids[: self._counters["cases"]]

    @property
    def ready(self) -> bool:
        """Whether this batch can take another step."""
        return qlearning.is_ready(self.learner.q)

    def choose(self, state: int, forced: int = NONE, first: bool = False) -> tuple[int, Mode]:
        """The next step's action, and how it was chosen. SARSA must know an episode's `first`."""
        states, actions = self._empty.tables.shape
        if not (0 <= state < states and NONE <= forced < actions):
            raise SettingError(f"The Q-table has no cell for state {state} and action {forced}.")
        if not self.ready:
            raise RuntimeError("This batch can take no more steps: end it and begin another.")
        chosen = self._choose(int(state), int(forced), first)
        self._has_chosen = True
        return chosen

    def _choose(self, state: int, forced: int, first: bool) -> tuple[int, Mode]:
        restart(self._streams, self._settings.seed, self._step)
        planned = self._settings.on_policy and self._step > 0 and not first
        choose = sarsa.choose_as_planned if planned else qlearning.choose
        action, mode = choose(self.learner.q, state, forced, self._streams, 0)
        return action, Mode(mode)

    def learn(
        self,
        reward: float,
        next_state: int,
        terminated: bool,
        window: Window | None = None,
        features: ArrayLike = (),
    ) -> Outcome:
        """Finish the step. Give the `window` that ends with it, if any, to store or retrieve."""
        if not self._has_chosen:
            raise RuntimeError("There is nothing to learn from until an action has been chosen.")
        if not (0 <= next_state < self._empty.tables.shape[0] and abs(reward) <= LARGEST_VALUE):
            raise SettingError(f"A step cannot lead to state {next_state} with reward {reward}.")
        if window:
            query = np.array(features, np.float64)
            if query.shape != self.learner.cases.weights.shape or not np.isfinite(query).all():
                raise SettingError(f"A window needs {len(self._empty.features)} finite features.")
            if window.last_step != self._step or not math.isfinite(window.points - window.par):
                raise SettingError(f"The window must end at step {self._step}, with finite points.")
        self._update(float(reward), int(next_state), bool(terminated))
        outcome = self._review(window, query) if window else Outcome.NOTHING
        qlearning.end_step(self.learner.q, self._step)
        self._step, self._has_chosen = self._step + 1, False
        return outcome

    def _update(self, reward: float, next_state: int, terminated: bool) -> None:
        if self._settings.on_policy:
            restart(self._streams, self._settings.seed, self._step + 1)
            sarsa.learn_on_policy(self.learner.q, reward, next_state, terminated, self._streams, 0)
        else:
            qlearning.learn(self.learner.q, reward, next_state, terminated)

    def _review(self, window: Window, query: Floats) -> Outcome:
        return Outcome(review(self.learner, window, query, self._streams, 0))

    def _has_room(self) -> bool:
        counters = self._counters
        return counters["pool_used"] + counters["listed"] + self._headroom < len(
            self.learner.q.pool
        )

    def begin_batch(self) -> None:
        """Empty the buffers, and see that the pool has room for at least one more table."""
        counters, q = self._counters, self.learner.q
        self._row_counts[0], self._has_chosen = 0, False
        if not self._has_room():
            slots, kept = self.learner.cases.slots[: counters["cases"]], counters["case_cells"]
            spare = kept // 2 + 4 * counters["listed"] + 2 * self._headroom + _SPARE_CELLS
            # Packing in place, from the front, is much faster than filling fresh memory.
            pool = q.pool if len(q.pool) >= kept + spare // 2 else np.empty(kept + spare, CELL)
            order = np.argsort(slots["pool_start"])
            slots["pool_start"][order] = self._pack(slots[order], pool)[:-1]
            counters["pool_shift"] += counters["pool_used"] - kept
            counters["pool_used"] = kept
            self.learner = self.learner._replace(q=q._replace(pool=typed(CellRow, pool)))
        self._first_new_cell = counters["pool_used"]

    def end_batch(self, progress: Progress = silent) -> dict[str, Rows]:
        """The batch's rows, which the next may overwrite. Weights that are due are learned now."""
        (q, _, buffers), counters = self.learner, self._counters
        rows: dict[str, Rows] = {
            "updates": q.updates[: counters["new_updates"]],
            "keyframes": q.keyframes[: counters["new_keyframes"]],
            "removals": buffers.removals[: counters["new_removals"]],
            "cells": q.pool[self._first_new_cell : counters["pool_used"]],
        }
        if counters["new_reviews"]:
            rows["reviews"] = reviews = buffers.reviews[: counters["new_reviews"]]
            cases = buffers.cases[: counters["new_cases"]]
            tunings = buffers.tunings[: counters["new_tunings"]]
            rows["queries"] = self._joined("queries", reviews, buffers.queries)
            rows["cases"] = self._joined("cases", cases, buffers.case_features)
            rows["tunings"] = self._joined("tunings", tunings, buffers.tuned_weights)
            if counters["next_id"] == counters["relearn_id"]:
                rows["weights"] = self._joined("weights", cases[-1:], self._relearn(progress)[None])
        return {name: some for name, some in rows.items() if len(some)}

    def _joined(self, table: str, heads: Rows, vectors: Floats) -> Rows:
        """Rows of a table that has a number for each feature."""
        rows = np.empty(len(heads), self._dtypes[table])
        copy_fields(heads, rows)
        rows["weights" if table in ("weights", "tunings") else "features"] = vectors[: len(heads)]
        return rows

    def _pack(self, slots: Rows, cells: Rows) -> Ints:
        """Copy these cases' cells end to end into `cells`, and return where each case starts."""
        starts = np.append(0, np.cumsum(slots["cell_count"], dtype=np.int64))
        old, new = self.learner.q.pool.view(np.uint8).data, cells.view(np.uint8).data
        places = np.column_stack([slots["pool_start"], starts[:-1], slots["cell_count"]])
        for source, target, size in (places * CELL.itemsize).tolist():
            new[target : target + size] = old[source : source + size]
        return starts

    def _relearn(self, progress: Progress) -> Floats:
        from qtviz.qcases.analysis import learned_weights

        cases = self.learner.cases
        cases.weights[:] = learned_weights(self._case_base(), progress=progress)
        if cases.local_weights.size:
            untuned = np.flatnonzero(cases.slots["tuning"][: self._counters["cases"]] == NONE)
            cases.local_weights[:, untuned] = cases.weights[:, None]
        self._counters["relearn_id"] += self._settings.relearn_every
        return cases.weights

    def _case_base(self) -> CaseBase:
        cases = self.learner.cases
        order = np.argsort(cases.ids[: self._counters["cases"]])
        cells = np.empty(self._counters["case_cells"], CELL)
        starts = self._pack(cases.slots[order], cells)
        columns = (cells[name].copy() for name in ("cell", "value", "visits"))
        return replace(
            self._empty,
            ids=cases.ids[order],
            names=("",) * len(order),
            tables=QTables(self._empty.tables.shape, starts, *columns),
            feature_values=np.ascontiguousarray(cases.features[:, order].T),
            origins=cases.slots[order][list(ORIGIN.names or ())].astype(ORIGIN),
        )
