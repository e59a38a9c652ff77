"""Which rows of a case base say something about their state, and which of their cells do."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.equations import centred
from qtviz.qcases.settings import AnalysisSettings
from qtviz.qcases.starting_values import StartingValues, starting_values
from qtviz.qcases.tables import QTables, best_actions, joined_ranges
from qtviz.runs.progress import Progress, stage

_BATCH_VALUES = 200_000
_SAMPLED_VALUES = 200_000
_NEAR_SHARE_OF_BEST = 0.05
_NEAR_SHARE_OF_GAP = 0.1


class Evidence(NamedTuple):
    """The rows that count for some states. State `states[i]` has rows `bounds[i]:bounds[i + 1]`."""

    states: NDArray[np.int64]
    bounds: NDArray[np.int64]
    cases: NDArray[np.int64]
    copies: NDArray[np.int64]
    """How many cases each row stands for."""
    counted: bool
    """Whether the tables have visit counts."""
    values: NDArray[np.float64]
    centred: NDArray[np.float64]
    tried: NDArray[np.bool_]
    settled: NDArray[np.bool_]
    """Tried, and not known to rest on only a few visits."""
    best: NDArray[np.bool_]
    nearly_best: NDArray[np.bool_]
    """These six have shape (rows, actions). Unless strict, the last two must have been tried."""

    def total(self, per_row: NDArray[Any]) -> NDArray[np.float64]:
        """Sums over each state's rows."""
        if len(self.states) == 1:  # Many times faster for long rows, which come a state at a time.
            return np.asarray(per_row.sum(axis=0, dtype=np.float64, keepdims=True))
        return np.add.reduceat(per_row, self.bounds[:-1], dtype=np.float64)

    @property
    def groups(self) -> NDArray[np.int64]:
        """Each row's index into `states`."""
        return np.repeat(np.arange(len(self.states)), np.diff(self.bounds))


class _Rows(NamedTuple):
    """Rows of tables, in order of state and then case."""

    states: NDArray[np.int64]
    cases: NDArray[np.int64]
    firsts: NDArray[np.int64]
    sizes: NDArray[np.int64]
    """Each row's stretch of the tables' entries."""
    copies: NDArray[np.int64]


def _rows_that_count(
    tables: QTables, runs: NDArray[np.int64], settings: AnalysisSettings, progress: Progress
) -> _Rows:
    """If strict, all of them. Otherwise each run's first copy of each that was visited enough."""
    bounds = tables.row_starts()
    firsts, sizes, cases = bounds[:-1], np.diff(bounds), tables.row_owners(bounds)
    states = (tables.cells[firsts] // tables.shape[1]).astype(np.int64)
    if settings.strict:
        every = np.arange(tables.shape[0] * len(tables))
        stretches = np.zeros((2, len(every)), np.int64)
        stretches[:, states * len(tables) + cases] = firsts, sizes
        states, cases = np.divmod(every, max(len(tables), 1))
        return _Rows(states, cases, stretches[0], stretches[1], np.ones_like(every))
    visited, fingerprints = [], []
    for part in tables.parts(progress):
        own = part.row_starts()
        visited.append(part.rows_visited(own, settings.min_visits))
        fingerprints.append(_fingerprints(part, own[:-1]))
    sources = runs[cases]
    if tables.visits is not None:  # Separate runs would hardly have the same counts as well.
        visits = np.add.reduceat(tables.visits, firsts, dtype=np.int64)
        sources = np.where(np.bincount(runs)[sources] > 1, sources, -1 - visits)
    rows = np.flatnonzero(np.concatenate(visited))
    keys = np.column_stack([states[rows], np.concatenate(fingerprints)[rows], sources[rows]])
    order = np.lexsort(keys.T)
    novel = np.ones(len(rows), bool)
    novel[1:] = (keys[order[1:]] != keys[order[:-1]]).any(axis=1)
    rows, copies = rows[order[novel]], np.diff(np.flatnonzero(novel), append=len(novel))
    order = np.lexsort((cases[rows], states[rows]))
    rows = rows[order]
    return _Rows(states[rows], cases[rows], firsts[rows], sizes[rows], copies[order])


def gather_evidence(
    tables: QTables, runs: NDArray[np.int64], settings: AnalysisSettings, progress: Progress
) -> Iterator[Evidence]:
    """The evidence in checked tables, a few states at a time, in order of state and case.

    `runs` numbers each case's run from 0. `progress` covers the work before the first batch.
    """
    states, actions = tables.shape
    initial = StartingValues(np.nan, None)
    if tables.visits is None:
        initial = starting_values(tables, stage(progress, 0.0, 0.3))
    if initial.random is not None:  # Runs from one random start have rows in common unlearned.
        runs = np.zeros_like(runs)
    rows = _rows_that_count(tables, runs, settings, stage(progress, 0.3, 1.0))
    gap = _typical_gap(tables, rows)
    edges = np.flatnonzero(np.diff(rows.states, prepend=-1, append=states))
    start = 0
    while len(rows.cases) and start < len(edges) - 1:
        fitting = np.searchsorted(edges, edges[start] + _BATCH_VALUES // actions, side="right") - 1
        stop = max(int(fitting), start + 1)
        part = slice(edges[start], edges[stop])
        batch = tables.as_rows(*joined_ranges(rows.firsts[part], rows.sizes[part]))
        values, visits = batch.dense()[:, 0], batch.dense_visits()
        if visits is None:
            tried = settled = initial.changed(values, rows.states[part])
        else:
            tried = (visits[:, 0] > 0) & ~np.isnan(values)
            settled = tried & (visits[:, 0] >= settings.min_visits)
        top, best = np.fmax.reduce(values, axis=1, keepdims=True), best_actions(values)
        near = top - np.minimum(_NEAR_SHARE_OF_BEST * np.abs(top), _NEAR_SHARE_OF_GAP * gap)
        yield Evidence(
            states=rows.states[edges[start:stop]],
            bounds=edges[start : stop + 1] - edges[start],
            cases=rows.cases[part],
            copies=rows.copies[part],
            counted=visits is not None,
            values=values,
            centred=centred(values),
            tried=tried,
            settled=settled,
            best=best & (settings.strict | tried),
            nearly_best=(best | (values >= near)) & (settings.strict | tried),
        )
        start = stop


def _typical_gap(tables: QTables, rows: _Rows) -> float:
    """By how much an action usually trails its row's best. A few huge penalties do not move it."""
    count = len(rows.cases)
    wanted = min(count, _SAMPLED_VALUES // max(tables.shape[1], 1) + 1)
    sample = np.random.default_rng(0).choice(count, wanted, replace=False)
    values = tables.as_rows(*joined_ranges(rows.firsts[sample], rows.sizes[sample])).dense()
    gaps = np.fmax.reduce(values, axis=-1, keepdims=True, initial=-np.inf) - values
    return float(np.median(gaps[gaps > 0])) if (gaps > 0).any() else 0.0


def _fingerprints(tables: QTables, firsts: NDArray[np.int64]) -> NDArray[np.int64]:
    """A 64-bit hash of each listed row's values."""
    actions = tables.shape[1]
    salts = np.random.default_rng(0).integers(2**64, size=actions, dtype=np.uint64) | np.uint64(1)
    # Adding 0 turns −0 into 0, which like an unlisted cell adds nothing to the hash.
    bits = (tables.values + 0.0).view(np.uint64)
    salt = salts[tables.cells % actions]
    for _ in range(2):
        bits ^= bits >> np.uint64(32)
        bits *= salt
    return np.add.reduceat(bits, firsts).view(np.int64)
