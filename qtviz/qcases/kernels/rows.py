"""Two rows or tables compared cell by cell, on the cells that both have."""

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.tables import TIE
from qtviz.runs.kernels.jit import tuned

Floats = NDArray[np.float64]

PARTIAL, PESSIMISTIC, OPTIMISTIC = range(3)

borrowing = tuned(_nrt=False)
"""For kernels that allocate nothing. Counting references would cost more than their work."""


@borrowing
def centred_sums(x: Floats, y: Floats, zeros: int) -> tuple[int, float, float, float, float]:
    """Centre two rows on their common cells, among them `zeros` more that are 0 in both.

    Returns the number of those cells, Σ|x − y|, Σxy, Σx² and Σy².
    """
    common, sum_x, sum_y = zeros, 0.0, 0.0
    from_x = from_y = 0.0
    for i in range(len(x)):
        if not np.isnan(x[i] + y[i]):
            if common == 0:
                # Measured from a cell of its own, a constant row centres to exact zeros.
                from_x, from_y = x[i], y[i]
            common += 1
            sum_x += x[i] - from_x
            sum_y += y[i] - from_y
    mean_x, mean_y = from_x + sum_x / max(common, 1), from_y + sum_y / max(common, 1)
    apart, xy = zeros * abs(mean_x - mean_y), zeros * mean_x * mean_y
    xx, yy = zeros * mean_x * mean_x, zeros * mean_y * mean_y
    for i in range(len(x)):
        a, b = x[i] - mean_x, y[i] - mean_y
        if not np.isnan(a + b):
            apart += abs(a - b)
            xy += a * b
            xx += a * a
            yy += b * b
    return common, apart, xy, xx, yy


@borrowing
def cosine(xy: float, xx: float, yy: float) -> float:
    """Something flat is fully like anything else flat, and unlike the rest."""
    if xx == 0 or yy == 0:
        return 1.0 if xx == yy else 0.0
    return float(xy / (np.sqrt(xx) * np.sqrt(yy)))


@borrowing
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


@borrowing
def policy_score(both: int, either: int, ties: int) -> float:
    if ties == PESSIMISTIC:
        return 1.0 if both == 1 and either == 1 else 0.0
    return min(both, 1) if ties == OPTIMISTIC else both / max(either, 1)
