"""Recombines cases into nearly independent observations, and finds their chance levels.

Whole runs are independent. The checkpoints of a run are not, but their Haar contrasts nearly are:
the differences between neighbours, between neighbouring pairs, and so on up to the run's halves.
The change of basis is orthonormal, so it keeps every sum of squares. A wild bootstrap then gives
each observation a random sign, which keeps the drift and spread of the tables but breaks their
link with the features.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.base import CaseBase
from qtviz.qcases.checkpoints import Runs, numbered, turns_of

DRAWS = 1999
FAMILYWISE_ERROR = 0.02
"""The share of analyses in which any test may exceed its level by chance."""

RUN, TURN, CASE = range(3)
_MAX_BLOCKS = 128
_JITTER = 0.25
_ROUNDING = 1e-5

Floats = NDArray[np.floating[Any]]


@dataclass(frozen=True, eq=False)
class _Merges:
    """One round of the Haar transform: row `kept` takes the sum, and row `joined` the contrast."""

    kept: NDArray[np.int64]
    joined: NDArray[np.int64]
    shares: NDArray[np.float64]
    """The kept row's share of the two rows' cases."""


class Contrasts:
    """As many observations as cases: each run's mean, then contrasts from slow to fast."""

    def __init__(self, runs: NDArray[np.int64], turns: NDArray[np.int64], points: Floats) -> None:
        """Given each case's run and turn, numbered in order of appearance, and its table.

        The most alike neighbours are compared first, so that a jump in the tables, as when the
        task changes, is one observation rather than several that agree.
        """
        self._rounds: list[_Merges] = []
        heads, sizes = np.lexsort((turns, runs)), np.ones(len(runs))
        levels, run_sizes = np.full(len(runs), RUN), np.bincount(runs)
        places = np.argsort(heads) - (np.cumsum(run_sizes) - run_sizes)[runs]
        stages, means = np.zeros(len(runs), np.int64), points.copy()
        for level, units in ((CASE, turns), (TURN, runs)):
            while len(pairs := _closest_neighbours(units[heads], means[heads], sizes[heads])):
                kept, joined = heads[pairs], heads[pairs + 1]
                together = sizes[kept] + sizes[joined]
                self._rounds.append(_Merges(kept, joined, sizes[kept] / together))
                means[kept] += (means[joined] - means[kept]) * (sizes[joined] / together)[:, None]
                sizes[kept], levels[joined] = together, level
                stages[joined] = _stages(places[kept], together, run_sizes[runs[kept]])
                heads = np.delete(heads, pairs + 1)
        self._order = np.concatenate([heads, *(each.joined for each in reversed(self._rounds))])
        self.levels: NDArray[np.int64] = levels[self._order]
        """What each observation compares: runs, the turns of a run, or the cases of a turn."""
        stages = stages[self._order]
        blocks = numbered(np.where(stages > 0, -stages, np.arange(len(runs)))) % _MAX_BLOCKS
        self._blocks = [np.flatnonzero(blocks == block) for block in range(blocks.max() + 1)]
        random = np.random.default_rng(0)
        signs = random.choice([-1.0, 1.0], (DRAWS, len(self._blocks)))
        # A steady drift has one sign in all its contrasts, and would beat every draw by a hair.
        within_runs = self.levels[[rows[0] for rows in self._blocks]] != RUN
        jitter = random.normal(0, _JITTER, signs.shape) * within_runs
        self.multipliers = (signs * (1 + jitter)).astype(np.float32)
        """Shape (draws, blocks). The observations of a block share their sign."""

    @classmethod
    def of_cases(cls, base: CaseBase, runs: Runs, points: Floats) -> "Contrasts":
        return cls(runs.codes, turns_of(base, runs), points)

    @classmethod
    def independent(cls, count: int) -> "Contrasts":
        return cls(np.arange(count), np.arange(count), np.empty((count, 0)))

    def observations(self, rows: Floats) -> Floats:
        """The observations, given a row per case."""
        if not self._rounds:
            return rows
        rows = rows.copy()
        for merges in self._rounds:
            cos, sin = np.sqrt([merges.shares, 1 - merges.shares]).astype(rows.dtype)[..., None]
            first, second = rows[merges.kept], rows[merges.joined]
            rows[merges.kept] = cos * first + sin * second
            rows[merges.joined] = sin * first - cos * second
        return np.asarray(rows[self._order])

    def block_products(self, design: Floats, residuals: Floats) -> Floats:
        """Each block's part of `design.T @ residuals`; shape (blocks, design columns, columns)."""
        design = design.astype(residuals.dtype)
        return np.stack([design[rows].T @ residuals[rows] for rows in self._blocks])


def _stages(firsts: NDArray[Any], sizes: NDArray[Any], totals: NDArray[Any]) -> NDArray[np.int64]:
    """Names the contrasts that follow the course of training, and gives the others 0.

    Those are a run's slowest and its earliest. All runs learn along one course, so runs that
    repeat it add no evidence for a feature that merely drifts along.
    """
    depths = np.rint(np.log2(totals / sizes)).astype(np.int64)
    places = ((firsts + sizes / 2) / totals * 2**depths).astype(np.int64)
    return np.where((depths <= 2) | (places == 0), 2**depths + places, 0)


def _closest_neighbours(
    units: NDArray[np.int64], means: Floats, sizes: Floats
) -> NDArray[np.int64]:
    """The first of each of some disjoint pairs of neighbours, each within a unit.

    They are from the third that is cheapest to merge by Ward's criterion.
    """
    pairs = np.flatnonzero(units[1:] == units[:-1])
    if not len(pairs):
        return pairs
    gaps = means[pairs + 1] - means[pairs]
    costs = np.einsum("ij,ij->i", gaps, gaps) / (1 / sizes[pairs] + 1 / sizes[pairs + 1])
    pairs = pairs[costs <= np.quantile(costs, 1 / 3)]
    starts = np.maximum.accumulate(np.where(np.diff(pairs, prepend=-2) > 1, pairs, 0))
    return np.asarray(pairs[(pairs - starts) % 2 == 0])


def hc2_factors(leverage: Floats) -> Floats:
    """A column of the factors that give a fit's residuals their true spread (HC2)."""
    return np.asarray(np.maximum(1 - leverage, 0.05)[:, None] ** -0.5)


def chance_levels(observed: Floats, null_draws: Floats) -> NDArray[np.float64]:
    """The level that each observed sum of squares must exceed, given a column of draws for each.

    One cutoff, in standard deviations, serves them all, so that any exceeds it by chance in only
    `FAMILYWISE_ERROR` of the draws. Those that pass no longer count towards it, which is
    Westfall and Young's step-down method.
    """
    roots = np.sqrt(np.maximum(null_draws, 0))
    mean, spread = roots.mean(axis=0, dtype=np.float64), roots.std(axis=0, dtype=np.float64)
    undecided = spread > _ROUNDING * mean
    scores = (roots - mean) / np.where(undecided, spread, np.inf)
    while True:
        maxima = scores[:, undecided].max(axis=1, initial=0)
        cutoff = np.quantile(maxima, 1 - FAMILYWISE_ERROR, method="higher")
        levels = np.square(mean + cutoff * spread) * (1 + 10 * _ROUNDING)
        passed = undecided & (observed > levels)
        if not passed.any() or passed.sum() == undecided.sum():
            return np.asarray(levels)
        undecided &= ~passed
