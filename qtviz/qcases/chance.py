"""The gain that a feature could have by luck, found by shuffling whole games and whole runs."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.base import UNKNOWN, CaseBase
from qtviz.qcases.bins import bins_of_ranks, ranked
from qtviz.qcases.weights import NO_GAIN, information_gain
from qtviz.runs.progress import Progress, silent

SHUFFLES = 299
"""Of each kind. Luck beats them all once in 300, for all the features together."""


@dataclass(frozen=True, eq=False)
class Chance:
    """Each array has an entry per feature."""

    levels: NDArray[np.float64]
    """The gain to beat, in bits. Where no shuffle can change a gain, the gain itself."""
    exceeded: NDArray[np.bool_]
    shuffled: tuple[str, ...]
    """What could be shuffled: "cases" or "games", and "runs"."""


class _Blocks:
    """Groups of cases that trade their feature values whole, within a stratum."""

    def __init__(self, groups: NDArray[np.int64], strata: NDArray[np.int64]) -> None:
        self.groups = groups
        self.sizes = np.bincount(groups)
        self.order = np.argsort(groups, kind="stable")
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.strata = strata[self.order[self.starts]]
        self.places = (np.argsort(self.order) - self.starts[groups] + 0.5) / self.sizes[groups]

    def can_move(self) -> bool:
        return len(np.unique(self.strata)) < len(self.strata)

    def donors(self, random: np.random.Generator) -> NDArray[np.int64]:
        """For each case, the one at the same relative place in the group that it trades with."""
        partners = np.lexsort((random.random(len(self.sizes)), self.strata))[self.groups]
        places = (self.places * self.sizes[partners]).astype(np.int64)
        return np.asarray(self.order[self.starts[partners] + places])


def _shuffles(base: CaseBase) -> dict[str, _Blocks]:
    runs = np.unique(base.origins["run"], return_inverse=True)[1]
    known = base.origins["game"] > UNKNOWN
    games = np.where(known, base.origins["game"], -1 - np.arange(len(base)))
    groups = np.unique(np.column_stack([runs, games]), axis=0, return_inverse=True)[1]
    kinds = {
        "games" if known.any() else "cases": _Blocks(groups, runs),
        "runs": _Blocks(runs, np.zeros_like(runs)),
    }
    return {name: blocks for name, blocks in kinds.items() if blocks.can_move()}


def chance_levels(
    base: CaseBase, labels: NDArray[np.int64], bins: int = 4, progress: Progress = silent
) -> Chance:
    """Each feature's chance level for these clusters, allowing for the number of features.

    Games trade values within their run, and runs with each other. A feature that beats every
    shuffle of either kind exceeds its level.
    """
    columns = [ranked(column) for column in base.feature_values.T]

    def gains(donors: NDArray[np.int64]) -> list[float]:
        # Binned anew: a trade between groups of unequal size changes the values' frequencies.
        found = []
        for feature, (values, ranks) in zip(base.features, columns, strict=True):
            traded = ranks[donors]
            of_rank = bins_of_ranks(traded, len(values), 0 if feature.levels else bins)
            found.append(information_gain(of_rank[traded], of_rank[-1], labels))
        return found

    actual = np.array(gains(np.arange(len(base))))
    levels = np.full(len(actual), np.inf)
    kinds = _shuffles(base) if len(actual) and len(base) else {}
    random = np.random.default_rng(0)
    for kind, blocks in enumerate(kinds.values()):
        lucky = np.empty((SHUFFLES, len(actual)))
        for shuffle in range(SHUFFLES):
            progress((kind + shuffle / SHUFFLES) / len(kinds))
            lucky[shuffle] = gains(blocks.donors(random))
        mean, spread = lucky.mean(axis=0), lucky.std(axis=0)
        moved = spread > NO_GAIN
        # One bar for all, in standard deviations: the best that luck did for any feature.
        bar = ((lucky - mean)[:, moved] / spread[moved]).max(initial=0)
        levels[moved] = np.minimum(levels, mean + bar * spread)[moved]
    levels = np.where(np.isinf(levels), actual, levels)
    return Chance(levels, actual > levels + NO_GAIN, tuple(kinds))
