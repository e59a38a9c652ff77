"""Two rows or tables compared cell by cell, on the cells that both have."""

import numpy as np

from qtviz.qcases.equations import norm, row_mean, value_distance
from qtviz.qcases.tables import TIE
from qtviz.runs.kernels.jit import exact, inner, shared, small, vectorised
from qtviz.runs.rows import Floats

PARTIAL, PESSIMISTIC, OPTIMISTIC = range(3)

shared(norm, row_mean, value_distance)


@exact
def _offsets(x: float, y: float, from_x: float, from_y: float) -> tuple[float, float]:
    """Both 0 if either value is missing."""
    return (0.0, 0.0) if np.isnan(x + y) else (norm(x, from_x), norm(y, from_y))


@vectorised
def centred_sums(x: Floats, y: Floats, zeros: int) -> tuple[int, float, float, float, float]:
    """Centre two rows on their common cells, among them `zeros` more that are 0 in both.

    Returns the number of those cells, Σ|x − y|, Σxy, Σx² and Σy².
    """
    first = 0
    while first < len(x) - 1 and np.isnan(x[first] + y[first]):
        first += 1
    # Subtracting one of its cells first makes a constant row come out as exact zeros.
    from_x, from_y = (0.0, 0.0) if zeros else _offsets(x[first], y[first], 0.0, 0.0)
    common, sum_x, sum_y = zeros, 0.0, 0.0
    for i in range(len(x)):
        a, b = _offsets(x[i], y[i], from_x, from_y)
        common += not np.isnan(x[i] + y[i])
        sum_x += a
        sum_y += b
    mean_x, mean_y = from_x + row_mean(sum_x, common), from_y + row_mean(sum_y, common)
    gap, xy = zeros * abs(mean_x - mean_y), zeros * mean_x * mean_y
    xx, yy = zeros * mean_x * mean_x, zeros * mean_y * mean_y
    for i in range(len(x)):
        a, b = _offsets(x[i], y[i], mean_x, mean_y)
        gap += abs(a - b)
        xy += a * b
        xx += a * a
        yy += b * b
    return common, gap, xy, xx, yy


@small
def cosine(xy: float, xx: float, yy: float) -> float:
    """The cosine of two zero vectors is 1, and of one with any other vector 0."""
    if xx == 0 or yy == 0:
        return 1.0 if xx == yy else 0.0
    return float(xy / (np.sqrt(xx) * np.sqrt(yy)))


@inner
def best_sets(x: Floats, y: Floats, zeros: int) -> tuple[int, int]:
    """How many common cells are best in both rows, and how many in either."""
    top_x = top_y = 0.0 if zeros else -np.inf
    size_x = size_y = 0.0
    for i in range(len(x)):
        if not np.isnan(x[i] + y[i]):
            top_x, top_y = max(top_x, x[i]), max(top_y, y[i])
            size_x, size_y = max(size_x, abs(x[i])), max(size_y, abs(y[i]))
    top_x, top_y = top_x - TIE * size_x, top_y - TIE * size_y
    both, either = zeros * (top_x <= 0 and top_y <= 0), zeros * (top_x <= 0 or top_y <= 0)
    for i in range(len(x)):
        if not np.isnan(x[i] + y[i]):
            both += x[i] >= top_x and y[i] >= top_y
            either += x[i] >= top_x or y[i] >= top_y
    return both, either


@small
def policy_score(both: int, either: int, ties: int) -> float:
    if ties == PESSIMISTIC:
        return 1.0 if both == 1 and either == 1 else 0.0
    return min(both, 1) if ties == OPTIMISTIC else both / max(either, 1)
