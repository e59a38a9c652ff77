"""Means with 95% intervals, the independent run being the unit."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from qtviz.runs.rows import Array, Floats, Ints

_Z = NormalDist().inv_cdf(0.975)
ROUNDING = 1e-12
"""Values that are closer than this differ only by rounding."""


class Estimate(NamedTuple):
    """Arrays of one shape. A mean needs one run and an interval two; otherwise they are NaN."""

    runs: Ints
    mean: Floats
    low: Floats
    high: Floats

    def within(self, least: float, most: float) -> "Estimate":
        """Clipped to the possible range, which does not change the interval's coverage."""
        return self._replace(low=self.low.clip(least, most), high=self.high.clip(least, most))


def estimate(values: Floats) -> Estimate:
    """Student's t interval along the last axis, leaving out NaN.

    Equal values get no interval: they do not show how far another run could differ.
    """
    from scipy.special import stdtrit

    known = np.isfinite(values)
    runs = np.asarray(known.sum(axis=-1))
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = np.asarray(np.where(known, values, 0).sum(axis=-1) / runs)
        squares = np.where(known, (values - mean[..., None]) ** 2, 0).sum(axis=-1)
        deviation = np.sqrt(squares / (runs - 1))
        varies = deviation > ROUNDING * np.maximum(1, np.abs(mean))
        half = np.where(varies, stdtrit(runs - 1, 0.975) * deviation / np.sqrt(runs), np.nan)
    return Estimate(runs, mean, mean - half, mean + half)


def estimate_share(values: Floats) -> Estimate:
    """Wilson's interval for values of 1 and 0: it has a width even if all the values are equal."""
    runs, mean, _, _ = estimate(values)
    with np.errstate(invalid="ignore", divide="ignore"):
        shrinkage = _Z**2 / np.where(runs > 1, runs, np.nan)
        centre = (mean + shrinkage / 2) / (1 + shrinkage)
        half = np.sqrt(shrinkage * mean * (1 - mean) + shrinkage**2 / 4) / (1 + shrinkage)
    return Estimate(runs, mean, centre - half, centre + half).within(0, 1)


def estimate_share_difference(differences: Floats) -> Estimate:
    """For paired values of 1 and 0, whose differences are 1, 0 or −1.

    It adds a pair of each sign to the Wald interval (Bonett and Price, "Adjusted Wald Confidence
    Interval for a Difference of Binomial Proportions Based on Paired Data").
    """
    runs, mean, _, _ = estimate(differences)
    total = np.where(runs > 1, runs + 2, np.nan)
    up, down = (((differences == sign).sum(axis=-1) + 1) / total for sign in (1, -1))
    half = _Z * np.sqrt((up + down - (up - down) ** 2) / total)
    return Estimate(runs, mean, up - down - half, up - down + half).within(-1, 1)


def medians(values: Floats) -> Floats:
    """Of each row, leaving out NaN."""
    known = (row[np.isfinite(row)] for row in values)
    return np.array([np.median(row) if len(row) else np.nan for row in known])


def trailing_mean(values: Array, window: int) -> Floats:
    """The mean of each value and those just before it, `window` in all where there are enough."""
    sums = np.concatenate([[0.0], np.cumsum(values, dtype=float)])
    ends = np.arange(1, len(sums))
    starts = np.maximum(ends - window, 0)
    return np.asarray((sums[ends] - sums[starts]) / (ends - starts))


def round_means(values: Array, size: int, least: int, kinds: Array | None = None) -> Floats:
    """Trailing means over whole rounds of `size` values: as many rounds as hold `least` values.

    Where situations take turns, any other span would follow their order. Values within the first
    round get that round's mean. If the situations come at random, `kinds` gives each value's, and
    the recent means of all that have been met count equally.
    """
    rounds, ends = -(-least // size), np.arange(1, len(values) + 1).clip(size).clip(0, len(values))
    if kinds is None:
        sums = np.concatenate([[0.0], np.cumsum(values, dtype=float)])
        spans = np.where(ends < size, ends, size * np.minimum(ends // size, rounds))
        return np.asarray((sums[ends] - sums[ends - spans]) / spans)
    total, met, known = np.zeros(len(values)), np.zeros(len(values)), np.unique(kinds)
    for kind in known:
        own = kinds == kind
        seen = own.cumsum()[ends - 1]
        total += np.append(0, trailing_mean(values[own], -(-rounds * size // len(known))))[seen]
        met += seen > 0
    return total / met
