"""Feature weights, and the paper's: information gain, with the clusters as classes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.base import UNKNOWN, CaseBase
from qtviz.qcases.groups import Grouping

NO_GAIN = 1e-10
"""Bits. Anything smaller is rounding."""


class Weights(NamedTuple):
    shares: NDArray[np.float64]
    """One for each feature. They add up to 1."""
    reason: str = ""
    """Why they are equal, if nothing could be learned."""

    @classmethod
    def of(cls, amounts: NDArray[np.float64], cause: str) -> "Weights":
        """The amounts divided by their sum. `cause` says why all of them might be 0."""
        if amounts.any():
            return cls(amounts / amounts.sum())
        if not len(amounts):
            return cls(amounts, "The cases have no features to weigh.")
        return cls(np.full(len(amounts), 1 / len(amounts)), f"Weights are equal: {cause}.")


class Gains(NamedTuple):
    bits: NDArray[np.float64]
    """Each feature's information gain about the clusters."""
    weights: Weights
    """The paper's."""


def information_gains(bins: Sequence[Grouping], labels: NDArray[np.int64]) -> Gains:
    """The gains of binned features, given each case's cluster."""
    bits = np.array([information_gain(each.codes, len(each), labels) for each in bins])
    if not labels.any():
        cause = "there are fewer than two clusters to tell apart"
    elif all(len(each) < 2 for each in bins):
        cause = "no feature varies between cases"
    else:
        cause = "no feature says anything about the clusters"
    return Gains(bits, Weights.of(bits, cause))


def information_gain(codes: NDArray[np.int64], bins: int, labels: NDArray[np.int64]) -> float:
    """The gain in bits. As in C4.5, cases that lack the feature (UNKNOWN) add nothing."""
    cases = len(codes)
    if codes.min(initial=0) == UNKNOWN:
        codes, labels = codes[codes != UNKNOWN], labels[codes != UNKNOWN]
    if not len(codes):
        return 0.0
    joint = _log_sum(_tally(labels * bins + codes)) + len(codes) * np.log2(len(codes))
    gain = (joint - _log_sum(np.bincount(codes)) - _log_sum(np.bincount(labels))) / cases
    return float(gain) if gain > NO_GAIN else 0.0


def _log_sum(counts: NDArray[Any]) -> float:
    counts = counts[counts > 1]
    return float((counts * np.log2(counts)).sum())


def _tally(keys: NDArray[np.int64]) -> NDArray[np.int64]:
    """How often each key occurs, in memory that does not grow with the keys' range."""
    if keys.max() < 16 * len(keys):
        return np.bincount(keys)
    return np.unique(keys, return_counts=True)[1]


def adjusted_rand_index(first: NDArray[Any], second: NDArray[Any]) -> float:
    """How well two labellings by whole numbers from 0 agree: 1 fully, about 0 by chance."""
    if len(first) < 2:
        return 1.0

    def pairs(keys: NDArray[Any]) -> int:
        counts = _tally(keys)
        return int((counts * (counts - 1) // 2).sum())

    both = pairs(first.astype(np.int64) * (int(second.max()) + 1) + second)
    in_first, in_second = pairs(first), pairs(second)
    expected = in_first * in_second / (len(first) * (len(first) - 1) // 2)
    best = (in_first + in_second) / 2
    return 1.0 if best == expected else (both - expected) / (best - expected)


def opponent_agreement(base: CaseBase, labels: NDArray[np.int64]) -> float | None:
    """The clusters' adjusted Rand index against the opponents; None unless there are several."""
    known = base.origins["opponent"] > UNKNOWN
    opponents = base.origins["opponent"][known]
    if len(np.unique(opponents)) < 2:
        return None
    return adjusted_rand_index(labels[known], opponents)
