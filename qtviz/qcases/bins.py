"""Features sorted into bins, which information gain needs."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.base import CaseBase, Feature


@dataclass(frozen=True, eq=False)
class Bins:
    """One feature's bins. A categorical feature has one for each category that occurs."""

    feature: Feature
    codes: NDArray[np.int64]
    """Each case's bin; the number of bins where its value is missing."""
    lows: NDArray[np.float64]
    highs: NDArray[np.float64]
    """The smallest and largest value in each bin."""

    def __len__(self) -> int:
        return len(self.lows)

    @property
    def names(self) -> tuple[str, ...]:
        levels = dict(enumerate(self.feature.levels))
        return tuple(
            levels.get(low, f"{low:.4g}") if low == high else f"{low:.4g} to {high:.4g}"
            for low, high in zip(self.lows.tolist(), self.highs.tolist(), strict=True)
        )


def bin_features(base: CaseBase, bins: int = 4) -> tuple[Bins, ...]:
    columns = zip(base.features, base.feature_values.T, strict=True)
    return tuple(bin_feature(feature, column, bins) for feature, column in columns)


def bin_feature(feature: Feature, column: NDArray[np.float64], bins: int) -> Bins:
    """Up to `bins` equal-frequency bins; with 0, one for each value. Equal values share a bin."""
    values = np.unique(column[~np.isnan(column)])
    ranks = np.searchsorted(values, column)  # NaN comes after all
    of_rank = np.arange(len(values) + 1)
    if bins and not feature.levels:
        # Equal values go where the middle one of them would.
        counts = np.bincount(ranks, minlength=len(values) + 1)[:-1]
        twice_middle = 2 * np.cumsum(counts) - counts
        of_rank = np.append(twice_middle * bins // max(2 * counts.sum(), 1), bins)
    used, compact = np.unique(of_rank, return_inverse=True)
    edges = np.searchsorted(compact, np.arange(len(used)))
    return Bins(feature, compact[ranks], values[edges[:-1]], values[edges[1:] - 1])
