"""Cases sorted into groups by a feature, their opponent, their run or their cluster."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.base import UNKNOWN, CaseBase, Feature
from qtviz.qcases.checkpoints import runs_of
from qtviz.runs.errors import SettingError
from qtviz.runs.rows import Floats, Ints

CLUSTER, OPPONENT, RUN = "cluster", "opponent", "run"
_SEVERAL = 3
_TRUTH_VALUES = {"true", "false", "yes", "no"}


@dataclass(frozen=True, eq=False)
class Grouping:
    name: str
    """What the cases are grouped by."""
    labels: tuple[str, ...]
    """Each group's value, such as "sarsa" or "0.1 to 0.3"."""
    codes: Ints
    """Each case's group; UNKNOWN if it lacks the feature."""
    ordered: bool = False
    """Whether the groups are ranges of a number, in ascending order."""
    clusters: bool = False
    """Whether the groups were made from the tables themselves, and so differ by construction."""

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.codes[self.codes != UNKNOWN], minlength=len(self))

    @property
    def titles(self) -> tuple[str, ...]:
        """Labels that can stand alone: "sarsa", but "alpha 0.1" and "slippery True"."""
        words = all(label[:1].isalpha() for label in self.labels) and not self.ordered
        if words and _TRUTH_VALUES.isdisjoint(map(str.casefold, self.labels)):
            return self.labels
        return tuple(f"{self.name} {label}" for label in self.labels)

    def members(self, group: int) -> Ints:
        return np.flatnonzero(self.codes == group)

    def counts_by(self, clusters: Ints) -> Ints:
        """Cases by cluster and group. A last column counts those that are in no group."""
        rows, width = int(clusters.max(initial=-1)) + 1, len(self) + 1
        counts = np.bincount(clusters * width + self.codes % width, minlength=rows * width)
        return counts.reshape(rows, width)

    def only(self, groups: Sequence[int]) -> "Grouping":
        """These groups, numbered anew. The other cases are in none."""
        codes = np.full(len(self) + 1, UNKNOWN)
        codes[list(groups)] = np.arange(len(groups))
        labels = tuple(self.labels[group] for group in groups)
        return replace(self, labels=labels, codes=codes[self.codes])

    def largest(self, most: int) -> list[int]:
        """The `most` largest groups, in their own order, without cases that stand alone."""
        groups = np.sort(np.argsort(-self.sizes, kind="stable")[:most])
        return list((groups[~lone(self.sizes)[groups]] if self.clusters else groups).tolist())


def lone(sizes: Ints) -> NDArray[np.bool_]:
    """Which clusters are single cases, if several of those stand beside larger clusters."""
    single = sizes == 1
    return np.asarray(single & (_SEVERAL <= single.sum() < len(single)))


def bin_feature(feature: Feature, column: Floats, bins: int) -> Grouping:
    """Up to `bins` equal-frequency bins, or with 0 one for each value, as categories always have.

    Equal values share a bin.
    """
    values = np.unique(column[~np.isnan(column)])
    ranks = np.searchsorted(values, column)  # NaN comes after all
    of_rank = np.arange(len(values))
    if bins and not feature.levels:
        # Equal values go where the middle one of them would.
        counts = np.bincount(ranks, minlength=len(values) + 1)[:-1]
        of_rank = (2 * np.cumsum(counts) - counts) * bins // max(2 * counts.sum(), 1)
    _, firsts, codes = np.unique(of_rank, return_index=True, return_inverse=True)
    lows, highs = values[firsts], np.maximum.reduceat(values, firsts)
    levels = dict(enumerate(feature.levels))
    labels = tuple(
        levels.get(low, f"{low:.4g}") if low == high else f"{low:.4g} to {high:.4g}"
        for low, high in zip(lows.tolist(), highs.tolist(), strict=True)
    )
    return Grouping(feature.name, labels, np.append(codes, UNKNOWN)[ranks], not feature.levels)


def bin_features(base: CaseBase, bins: int = 4) -> list[Grouping]:
    """The bins that information gain needs."""
    columns = zip(base.features, base.feature_values.T, strict=True)
    return [bin_feature(feature, values, bins) for feature, values in columns]


def by_feature(feature: Feature, values: Floats, bins: int = 4) -> Grouping:
    """A group for each category or, of up to `bins` numbers, for each number; else equal ranges."""
    few = len(np.unique(values[~np.isnan(values)])) <= bins
    return bin_feature(feature, values, 0 if few else bins)


def by_features(base: CaseBase, bins: int = 4) -> list[Grouping]:
    columns = zip(base.features, base.feature_values.T, strict=True)
    return [by_feature(feature, values, bins) for feature, values in columns]


def by_cluster(labels: Ints) -> Grouping:
    count = int(labels.max(initial=-1)) + 1
    return Grouping(CLUSTER, tuple(map(str, range(count))), labels, clusters=True)


def grouping_names(base: CaseBase) -> list[str]:
    """All that these cases can be grouped by. A feature hides anything else of its name."""
    known = [base.opponent_name] * bool((base.origins["opponent"] != UNKNOWN).any())
    known += [RUN] * (1 < len(np.unique(base.origins["run"])) < len(base))
    features = [feature.name for feature in base.features]
    hidden = {name.casefold() for name in features}
    return [*(name for name in (CLUSTER, *known) if name not in hidden), *features]


def group_by(base: CaseBase, name: str, clusters: Ints | None = None, bins: int = 4) -> Grouping:
    """The grouping of this name, in any letter case. `clusters` is each case's; by default, 0."""
    names = [feature.name for feature in base.features]
    folded = [each.casefold() for each in names]
    if name.casefold() in folded:
        index = names.index(name) if name in names else folded.index(name.casefold())
        if np.isnan(base.feature_values[:, index]).all():
            raise SettingError(f"The cases cannot be grouped by {name!r:.60}: none has a value.")
        return by_feature(base.features[index], base.feature_values[:, index], bins)
    if name.casefold() == CLUSTER:
        return by_cluster(np.zeros(len(base), np.int64) if clusters is None else clusters)
    if name.casefold() == RUN:
        return replace(by_cluster(runs_of(base)), name=RUN, clusters=False)
    if name.casefold() in (OPPONENT, base.opponent_name) and base.opponent_name in grouping_names(
        base
    ):
        codes = base.origins["opponent"]
        feature = Feature(base.opponent_name, levels=base.opponents)
        return by_feature(feature, np.where(codes == UNKNOWN, np.nan, codes))
    raise SettingError(
        f"The cases cannot be grouped by {name!r:.60}; try {', '.join(grouping_names(base))}."
    )
