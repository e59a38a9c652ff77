"""Which cases a query would retrieve, and why. It uses the agent's own kernel."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qtviz.qcases.base import CaseBase, Feature
from qtviz.qcases.equations import local_similarity
from qtviz.runs.errors import SettingError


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
    return slopes_for(np.array([0.0 if one.levels else one.scale for one in features]))


def slopes_for(scales: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(1 / np.where(scales >= sys.float_info.min, scales, np.inf))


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
    from qtviz.qcases.kernels.retrieval import weigh

    count = len(base.features)
    asked = np.array(query, np.float64)
    used = np.ones(count) if weights is None else np.asarray(weights, np.float64)
    if asked.shape != (count,) or used.shape != (count,):
        raise SettingError(f"The query and the weights need a value for each of {count} features.")
    if not (np.isfinite(used) & (used >= 0)).all():
        raise SettingError("Feature weights must be finite and not negative.")
    used = np.where(np.isnan(asked), 0.0, used)
    used /= used.sum() or 1.0
    local = local_similarities(base.features, asked, base.feature_values)
    similarities, columns = np.empty(len(base)), np.array(base.feature_values.T, order="C")
    weigh(asked, slopes_of(base.features), used, np.empty((0, 0)), columns, similarities)
    return Ranking(np.argsort(-similarities, kind="stable"), similarities, local, used)
