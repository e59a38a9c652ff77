"""A learner between two calls of the kernel: its room, its rows and the re-learning of weights."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from qtviz.domination.layout import NOBODY, DominationRun, learner_dtypes
from qtviz.domination.restore import SHARED_FIELDS, learner_of
from qtviz.qcases.base import ORIGIN, CaseBase
from qtviz.qcases.log import CELL, read_cases
from qtviz.qcases.tables import QTables
from qtviz.runs.progress import Progress
from qtviz.runs.table import Rows

_SPARE_CELLS = 1 << 16


class Memory:
    """One side's learner, rebuilt from its `learner_run`."""

    def __init__(self, run: DominationRun) -> None:
        self.learner = learner_of(run)
        self._mind = self.learner.mind[0]
        self._labelled = read_cases(run, np.empty(0, np.int64))
        self._dtypes = learner_dtypes(len(self._labelled.features))
        self._relearn_every = run.settings.relearn_every
        self._first_new_cell = 0

    def holds(self, id_: int) -> bool:
        return id_ in self.learner.cases.ids[: self._mind["cases"]]

    def prepare(self) -> None:
        """Empty the buffers, and see that the pool has room for at least one more table."""
        mind, cases = self._mind, self.learner.cases
        self.learner.notes.counts[0] = 0
        if mind["pool_used"] + mind["listed"] >= len(cases.pool):
            slots = cases.slots[: mind["cases"]]
            kept = int(slots["cell_count"].sum())
            starts, pool = self._packed(slots, kept // 2 + 4 * mind["listed"] + _SPARE_CELLS)
            slots["pooled_at"] = starts[:-1]
            mind["pool_shift"] += mind["pool_used"] - kept
            mind["pool_used"] = kept
            self.learner = self.learner._replace(cases=cases._replace(pool=pool))
        self._first_new_cell = int(mind["pool_used"])

    def collect(self, progress: Progress) -> dict[str, Rows]:
        """The rows written since `prepare`, and new weights if the last step called for them."""
        notes, counts = self.learner.notes, self.learner.notes.counts[0]
        rows = {
            "updates": notes.updates[: counts["updates"]],
            "keyframes": notes.keyframes[: counts["keyframes"]],
            "removals": notes.removals[: counts["removals"]],
            "cells": self.learner.cases.pool[self._first_new_cell : self._mind["pool_used"]],
        }
        if counts["reviews"]:
            reviews, queries = (
                notes.reviews[: counts["reviews"]],
                notes.queries[: counts["reviews"]],
            )
            stored, tunings = notes.stored[: counts["stored"]], notes.tunings[: counts["tunings"]]
            rows["reviews"] = reviews
            rows["queries"] = self._rows("queries", step=reviews["step"], features=queries)
            rows["cases"] = self._rows(
                "cases",
                **{name: stored[name] for name in SHARED_FIELDS},
                features=notes.stored_features[: len(stored)],
            )
            tuned = notes.tuned_weights[: len(tunings)]
            rows["tunings"] = self._rows(
                "tunings", step=tunings["step"], id=tunings["id"], weights=tuned
            )
            if self._mind["next_id"] == self._mind["relearn_id"]:
                weights = self._relearn(progress)
                rows["weights"] = self._rows("weights", step=stored["step"][-1:], weights=weights)
        return {name: some for name, some in rows.items() if len(some)}

    def _rows(self, table: str, **fields: Rows) -> Rows:
        rows = np.empty(len(fields["step"]), self._dtypes[table])
        for name, values in fields.items():
            rows[name] = values
        return rows

    def _packed(self, slots: Rows, spare: int = 0) -> tuple[NDArray[np.int64], Rows]:
        """These cases' cells end to end, with no copy in between, and where each case starts."""
        starts = np.append(0, np.cumsum(slots["cell_count"], dtype=np.int64))
        cells = np.empty(starts[-1] + spare, CELL)
        old, new = self.learner.cases.pool.view(np.uint8).data, cells.view(np.uint8).data
        places = np.column_stack([slots["pooled_at"], starts[:-1], slots["cell_count"]])
        for source, target, size in (places * CELL.itemsize).tolist():
            new[target : target + size] = old[source : source + size]
        return starts, cells

    def _relearn(self, progress: Progress) -> NDArray[np.float64]:
        from qtviz.qcases.analysis import learned_weights

        cases = self.learner.cases
        cases.weights[:] = learned_weights(self._case_base(), progress=progress)
        if cases.own_weights.size:
            untuned = np.flatnonzero(cases.slots["tuning"][: self._mind["cases"]] == NOBODY)
            cases.own_weights[:, untuned] = cases.weights[:, None]
        self._mind["relearn_id"] += self._relearn_every
        return cases.weights

    def _case_base(self) -> CaseBase:
        cases = self.learner.cases
        order = np.argsort(cases.ids[: self._mind["cases"]])
        starts, cells = self._packed(cases.slots[order])
        columns = (cells[name].copy() for name in ("cell", "value", "visits"))
        return replace(
            self._labelled,
            ids=cases.ids[order],
            names=("",) * len(order),
            tables=QTables(self._labelled.tables.shape, starts, *columns),
            feature_values=np.ascontiguousarray(cases.features[:, order].T),
            origins=cases.slots[order][list(ORIGIN.names or ())].astype(ORIGIN),
        )
