"""Which rows of a case base say something about their state, and which of their cells do."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.invariants import VERDICT
from qtviz.qcases.settings import AnalysisSettings
from qtviz.qcases.tables import TIE, QTables, best_actions, centred, packed
from qtviz.runs.progress import Progress
from qtviz.runs.table import Rows

_BATCH_VALUES = 200_000


class Evidence(NamedTuple):
    """The rows that count for some states. State `states[i]` has rows `bounds[i]:bounds[i + 1]`."""

    states: NDArray[np.int64]
    bounds: NDArray[np.int64]
    cases: NDArray[np.int64]
    values: NDArray[np.float64]
    centred: NDArray[np.float64]
    tried: NDArray[np.bool_]
    best: NDArray[np.bool_]
    """These four have shape (rows, actions). Unless strict, a best action must have been tried."""

    def total(self, per_row: NDArray[Any]) -> NDArray[np.float64]:
        """Sums over each state's rows."""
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


def _rows_that_count(tables: QTables, settings: AnalysisSettings, progress: Progress) -> _Rows:
    """If strict, all of them. Otherwise the first copy of each that was visited enough."""
    bounds = tables.row_starts()
    firsts, sizes, cases = bounds[:-1], np.diff(bounds), tables.row_owners(bounds)
    states = (tables.cells[firsts] // tables.shape[1]).astype(np.int64)
    if settings.strict:
        every = np.arange(tables.shape[0] * len(tables))
        stretches = np.zeros((2, len(every)), np.int64)
        stretches[:, states * len(tables) + cases] = firsts, sizes
        return _Rows(*np.divmod(every, max(len(tables), 1)), *stretches)
    visited, prints = [], []
    for part in tables.parts(progress):
        own = part.row_starts()
        visited.append(part.rows_visited(own, settings.min_visits))
        prints.append(_fingerprints(part, own[:-1]))
    rows = np.flatnonzero(np.concatenate(visited))
    keys = np.column_stack([states[rows], np.concatenate(prints)[rows]])
    order = np.lexsort(keys.T)
    novel = np.ones(len(rows), bool)
    novel[1:] = (keys[order[1:]] != keys[order[:-1]]).any(axis=1)
    rows = rows[order[novel]]
    rows = rows[np.lexsort((cases[rows], states[rows]))]
    return _Rows(states[rows], cases[rows], firsts[rows], sizes[rows])


def gather(tables: QTables, settings: AnalysisSettings, progress: Progress) -> Iterator[Evidence]:
    """The evidence in checked tables, a few states at a time, in order of state and case.

    `progress` covers the work before the first batch.
    """
    states, actions = tables.shape
    of_state, cases, firsts, sizes = _rows_that_count(tables, settings, progress)
    edges = np.flatnonzero(np.diff(of_state, prepend=-1, append=states))
    start = 0
    while len(cases) and start < len(edges) - 1:
        fitting = np.searchsorted(edges, edges[start] + _BATCH_VALUES // actions, side="right") - 1
        stop = max(int(fitting), start + 1)
        part, local = slice(edges[start], edges[stop]), edges[start : stop + 1] - edges[start]
        starts, entries = packed(firsts[part], sizes[part])
        visits = None if tables.visits is None else tables.visits[entries]
        cells = tables.cells[entries] % actions
        batch = QTables((1, actions), starts, cells, tables.values[entries], visits)
        values = batch.dense()[:, 0]
        tried = _tried(values, batch.dense_visits(), local)
        best = best_actions(values) & (settings.strict | tried)
        here = of_state[edges[start:stop]]
        yield Evidence(here, local, cases[part], values, centred(values), tried, best)
        start = stop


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


def _tried(
    values: NDArray[np.float64], visits: NDArray[np.int32] | None, bounds: NDArray[np.int64]
) -> NDArray[np.bool_]:
    """Without counts, a cell is untried if it is 0, or still the same in all its state's rows."""
    if visits is not None:
        return np.asarray((visits[:, 0] > 0) & ~np.isnan(values))
    varies = np.fmax.reduceat(values, bounds[:-1]) > np.fmin.reduceat(values, bounds[:-1])
    return np.asarray(np.repeat(varies, np.diff(bounds), axis=0) & (np.abs(values) > 0))


def verdicts(evidence: Evidence) -> Rows:
    """The actions that are always above, or always below, the mean of a row's tried actions.

    An action needs two different values, since one may be a single visit that was inherited.
    """
    compared = evidence.tried & (evidence.tried.sum(axis=1, keepdims=True) > 1)
    values = np.where(compared, evidence.values, np.nan)
    margins = centred(values)
    noise = TIE * np.fmax.reduce(np.abs(values), axis=1, keepdims=True)
    rows = evidence.total(compared)
    steady = (evidence.total(margins > noise) == rows) | (evidence.total(margins < -noise) == rows)
    groups = evidence.groups
    row, action = np.nonzero(compared & steady[groups])
    seen = np.unique(groups[row] * values.shape[1] + action + 1j * values[row, action])
    cells, support = np.unique(seen.real.astype(np.int64), return_counts=True)
    group, action = np.divmod(cells[support > 1], values.shape[1])
    found = np.zeros(len(group), VERDICT)
    found["state"], found["action"] = evidence.states[group], action
    found["support"] = support[support > 1]
    found["margin"] = evidence.total(np.nan_to_num(margins))[group, action] / rows[group, action]
    return found
