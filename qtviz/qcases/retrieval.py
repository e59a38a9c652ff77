"""Which cases a query would retrieve, and why. The agent's kernel gives the same numbers."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qtviz.qcases.base import CaseBase, Feature
from qtviz.runs.errors import SettingError

_STEEPEST = sys.float_info.max


@dataclass(frozen=True, eq=False)
class Ranking:
    """Every case against one query. Arrays are in the order of the case base."""

    order: NDArray[np.int64]
    """Positions, the most similar first; ties go to the lowest id."""
    similarities: NDArray[np.float64]
    """Shape (cases,): 0 to 1."""
    local_similarities: NDArray[np.float64]
    """Shape (cases, features): 0 to 1."""
    weights: NDArray[np.float64]
    """Shape (features,), as used: 0 where the query has no value, and adding up to 1."""

    @property
    def contributions(self) -> NDArray[np.float64]:
        """Shape (cases, features); a row adds up to that case's similarity."""
        return self.local_similarities * self.weights


def slopes_of(features: Sequence[Feature]) -> NDArray[np.float64]:
    """The similarity that each feature loses per unit of difference; 0 if it must be equal."""
    return np.array([1 / one.scale if one.scale and not one.levels else 0.0 for one in features])


def local_similarity(asked: Any, value: Any, slope: Any) -> Any:
    """The SIMᵢ of equation 4, from 0 to 1, for numbers or arrays. Kernels compile this too.

    With a slope of 0 the values must be equal. NaN scores 0.
    """
    steepness = slope + (slope == 0) * _STEEPEST
    return np.fmax(0.0, 1.0 - np.abs(value - asked) * steepness)


def local_similarities(
    features: Sequence[Feature], query: ArrayLike, values: ArrayLike
) -> NDArray[np.float64]:
    """How well `values`, of shape (…, features), match the query. A missing value scores 0."""
    with np.errstate(invalid="ignore", over="ignore"):
        asked, stored = np.asarray(query, np.float64), np.asarray(values, np.float64)
        return np.asarray(local_similarity(asked, stored, slopes_of(features)))


def rank(base: CaseBase, query: ArrayLike, weights: ArrayLike | None = None) -> Ranking:
    """Rank the cases by weighted similarity; by default all features weigh the same.

    A feature that is NaN in the query is left out, and the others share its weight.
    """
    count = len(base.features)
    asked = np.asarray(query, np.float64)
    used = np.ones(count) if weights is None else np.asarray(weights, np.float64)
    if asked.shape != (count,) or used.shape != (count,):
        raise SettingError(f"The query and the weights need a value for each of {count} features.")
    if not (np.isfinite(used) & (used >= 0)).all():
        raise SettingError("Feature weights must be finite and not negative.")
    used = np.where(np.isnan(asked), 0.0, used)
    used /= used.sum() or 1.0
    local = local_similarities(base.features, asked, base.feature_values)
    # Added a feature at a time, as the kernel does, so that equal cases tie exactly.
    similarities = sum((local * used).T, np.zeros(len(base)))
    return Ranking(np.argsort(-similarities, kind="stable"), similarities, local, used)
