"""Which cases are checkpoints of one run, and so are not independent of each other."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.base import UNKNOWN, CaseBase
from qtviz.qcases.clock import without_time
from qtviz.qcases.tables import QTables

RUN_FEATURE = "run"
"""A feature of this name, in any letter case, says which run each case is from."""

_MAX_COMPARED_ENTRIES = 2_000_000
_MIN_TRIPLES = 8
_MIN_GROWTHS = 4
"""Independent tables fall into so long a chain at most once in 120 times."""


class Runs(NamedTuple):
    codes: NDArray[np.int64]
    """Each case's run, numbered from 0 in order of appearance. A run's cases are in base order."""
    recognised_from: str = ""
    """"names" or "tables", if the runs were neither named nor recorded."""

    @property
    def total(self) -> int:
        return int(self.codes.max(initial=-1)) + 1


def runs_of(base: CaseBase) -> NDArray[np.int64]:
    """Each case's run, numbered from 0 in order of appearance."""
    return find_runs(base).codes


def find_runs(base: CaseBase) -> Runs:
    """The runs that a `run` feature names, or that were recorded, or that can be recognised."""
    alone = -2 - np.arange(len(base))
    recorded = np.where(base.origins["run"] == UNKNOWN, alone, base.origins["run"])
    for feature, values in zip(base.features, base.feature_values.T, strict=True):
        if feature.name.casefold() == RUN_FEATURE and not np.isnan(values).all():
            named = np.unique(values, return_inverse=True)[1] + recorded.max() + 1
            return Runs(numbered(np.where(np.isnan(values), recorded, named)))
    runs = Runs(numbered(recorded))
    if runs.total < len(base) or (base.origins["game"] != UNKNOWN).any():
        return runs
    stems = numbered(np.array([without_time(name) for name in base.names]))
    if stems.max(initial=-1) + 1 < len(set(base.names)):
        return Runs(stems, "names")
    chains = _chains(base.tables)
    if chains is None and _fills_in(base.tables):
        chains = np.zeros(len(base), np.int64)
    return runs if chains is None else Runs(chains, "tables")


def turns_of(base: CaseBase, runs: Runs) -> NDArray[np.int64]:
    """Each case's turn within its run: a stretch against one opponent, or else a game or itself."""
    origins = base.origins
    field = "opponent" if len(np.unique(origins["opponent"])) > 1 else "game"
    starts = (np.diff(origins[field], prepend=UNKNOWN) != 0) | (origins[field] == UNKNOWN)
    return numbered(runs.codes * (len(base) + 1) + np.cumsum(starts))


def numbered(keys: NDArray[Any]) -> NDArray[np.int64]:
    """Equal keys get equal numbers, from 0 in order of appearance."""
    _, firsts, codes = np.unique(keys, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[codes]


def _chains(tables: QTables) -> NDArray[np.int64] | None:
    """The runs, if the tables follow on from each other as checkpoints do; otherwise None.

    Independent tables are as far from the next but one as from the next. Checkpoints move away.
    """
    count = len(tables)
    if count < _MIN_TRIPLES + 2 or not len(tables.cells):
        return None
    points = _points(tables)

    def distances(first: Any, second: Any) -> NDArray[np.float64]:
        return np.asarray(np.square(points[first] - points[second]).sum(axis=1))

    steps, skips = distances(np.s_[1:], np.s_[:-1]), distances(np.s_[2:], np.s_[:-2])
    typical = np.median(distances(np.s_[:], np.random.default_rng(0).permutation(count)))
    before, after = np.append(np.inf, steps[:-1]), np.append(steps[1:], np.inf)
    gone = distances(np.s_[:], np.s_[:1])
    leaps = (steps > after) & (steps > np.maximum(typical, gone[:-1]) / 2)
    restarts = (steps > 2 * before) & (leaps | (gone[1:] < gone[:-1] / 2))
    inside = ~restarts[1:] & ~restarts[:-1] & (skips > 0)
    longer = np.maximum(steps[1:], steps[:-1])[inside]
    shorter = np.minimum(steps[1:], steps[:-1])[inside]
    # A random walk's skip is the sum of its two steps. By chance, a skip is longest once in three.
    moved_on = skips[inside] >= longer + 0.2 * shorter
    needed = max(len(moved_on) / 2, len(moved_on) / 3 + 1.7 * len(moved_on) ** 0.5)
    if len(moved_on) < _MIN_TRIPLES or moved_on.sum() < needed:
        return None
    return np.append(0, np.cumsum(restarts))


def _fills_in(tables: QTables) -> bool:
    """Whether ever more cells have left their values in the first table, and none has gone back.

    This shows a run whose few checkpoints lie too far apart for `_chains`.
    """
    dense = (np.nan_to_num(tables.take([case]).dense()) for case in range(len(tables)))
    first, growths = next(dense, np.empty(0)), 0
    for before, after in pairwise(table != first for table in dense):
        if (before & ~after).any():
            return False
        growths += bool((after & ~before).any())
        if after.all() and growths < _MIN_GROWTHS:
            return False
    return growths >= _MIN_GROWTHS


def _points(tables: QTables) -> NDArray[np.float64]:
    """A row per table. The cells of large tables share columns, with signs that cancel."""
    cells = tables.shape[0] * tables.shape[1]
    width = min(cells, max(_MAX_COMPARED_ENTRIES // len(tables), 32))
    signs = np.where(tables.cells * 0.618034 % 1 < 0.5, -1, 1)
    places = tables.owners * width + tables.cells % width
    sums = np.bincount(places, np.nan_to_num(tables.values) * signs, len(tables) * width)
    return sums.reshape(len(tables), width).astype(np.float64, copy=False)
