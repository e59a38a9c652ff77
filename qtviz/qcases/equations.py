"""Equations 1 to 4 of Hogg, Lee-Urban, Auslander and Muñoz-Avila, "Discovering Feature Weights for
Feature-based Indexing of Q-tables".

All but `centred` take numbers or arrays, so that NumPy code and kernels call the same function.
"""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

_INFINITE_SLOPE = sys.float_info.max


def row_mean(row_sum: Any, cells: Any) -> Any:
    """Equation 1: Āᵢ = (1/m) Σⱼ Aᵢⱼ, over the m cells that the row has."""
    return row_sum / np.maximum(cells, 1)


def norm(value: Any, mean: Any) -> Any:
    """Equation 2: norm(Aᵢⱼ) = Aᵢⱼ − Āᵢ. We call such values centred."""
    return value - mean


def centred(rows: NDArray[np.float64]) -> NDArray[np.float64]:
    """Equations 1 and 2 along the last axis of an array. Missing cells stay missing."""
    # Subtracting the maximum first makes a constant row come out as exact zeros.
    rows = rows - np.fmax.reduce(rows, axis=-1, keepdims=True)
    sums, cells = rows.sum(axis=-1, keepdims=True), rows.shape[-1]
    if np.isnan(sums).any():
        sums, cells = (np.nansum(each, axis=-1, keepdims=True) for each in (rows, ~np.isnan(rows)))
    return np.asarray(norm(rows, row_mean(sums, cells)))


def value_distance(difference_sum: Any, cells: Any, span: float) -> Any:
    """Equation 3, as a distance: 1 − QtableSimilarity(A, B) / D, where D is the span and

        QtableSimilarity(A, B) = (1/nm) Σᵢ Σⱼ (D − |norm(Aᵢⱼ) − norm(Bᵢⱼ)|).

    `difference_sum` is Σᵢ Σⱼ |norm(Aᵢⱼ) − norm(Bᵢⱼ)| over the nm `cells`.
    """
    return difference_sum / (cells * span)


def local_similarity(asked: Any, value: Any, slope: Any) -> Any:
    """The SIMᵢ of equation 4, from 0 to 1. Their weighted sum is `kernels.retrieval.weigh`.

    With a slope of 0 the values must be equal. NaN scores 0.
    """
    steepness = slope + (slope == 0) * _INFINITE_SLOPE
    return np.fmax(0.0, 1.0 - np.abs(value - asked) * steepness)
