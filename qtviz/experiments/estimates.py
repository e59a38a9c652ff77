"""Means with 95% intervals, the independent run being the unit."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


class Estimate(NamedTuple):
    """Arrays of one shape. A mean needs one run and an interval two; otherwise they are NaN."""

    runs: NDArray[np.int64]
    mean: Floats
    low: Floats
    high: Floats


def estimate(values: Floats) -> Estimate:
    """Student's t interval along the last axis, leaving out NaN."""
    from scipy.special import stdtrit

    known = np.isfinite(values)
    runs = np.asarray(known.sum(axis=-1))
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = np.asarray(np.where(known, values, 0).sum(axis=-1) / runs)
        squares = np.where(known, (values - mean[..., None]) ** 2, 0).sum(axis=-1)
        half = stdtrit(runs - 1, 0.975) * np.sqrt(squares / (runs - 1) / runs)
    return Estimate(runs, mean, mean - half, mean + half)


def estimate_share(values: Floats) -> Estimate:
    """Wilson's interval for values of 1 and 0: ten yeses of ten do not make a certainty."""
    runs, mean, _, _ = estimate(values)
    with np.errstate(invalid="ignore", divide="ignore"):
        pull = NormalDist().inv_cdf(0.975) ** 2 / np.where(runs > 1, runs, np.nan)
        centre = (mean + pull / 2) / (1 + pull)
        half = np.sqrt(pull * mean * (1 - mean) + pull**2 / 4) / (1 + pull)
    return Estimate(runs, mean, np.maximum(centre - half, 0), np.minimum(centre + half, 1))


def medians(values: Floats) -> Floats:
    """Of each row, leaving out NaN."""
    known = (row[np.isfinite(row)] for row in values)
    return np.array([np.median(row) if len(row) else np.nan for row in known])
