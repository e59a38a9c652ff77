"""The one treatment of infinity, masks such as −1e9, and diverged values."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qtviz.files.tables.report import ReadReport
from qtviz.qcases.tables import LARGEST_VALUE
from qtviz.runs.formatting import counted

SMALLEST_MASK = 999_999.0
MASK_RATIO = 1000.0
"""A mask is at least this many times the size of the largest other value."""
DIVERGED = 1e15

_TOLERANCE = 1e-5
"""How far float32, or a value added to it, may have moved a mask, as a share of its size."""
_TYPE_LIMITS = [float(np.finfo(kind).max) for kind in (np.float32, np.float64)]


def without_extremes(values: NDArray[Any], report: ReadReport) -> NDArray[Any]:
    """Infinity and masks become NaN. Diverged values stay, and keep their order.

    The last two axes are one table. Each is judged alone, so it is read alike in any company.
    """
    if not values.size or not (
        float(np.fmax.reduce(values, None)) >= SMALLEST_MASK
        or float(np.fmin.reduce(values, None)) <= -SMALLEST_MASK
    ):
        return values
    values = np.array(values, np.float64, order="C")
    if infinite := _drop(values, np.isinf(values)):
        report.warn(f"Infinite values, taken to bar an action, are missing: {infinite:,} in all.")
    masks = _drop(values, np.isin(np.abs(values), _TYPE_LIMITS))
    for table in values.reshape(-1, values.shape[-2] * values.shape[-1]):
        while count := _drop(table, _largest_if_mask(table)):
            masks += count
    if masks:
        report.warn(f"Masks such as −1e9, taken to bar an action, are missing: {masks:,} in all.")
    sizes, limit = np.abs(values), LARGEST_VALUE / 10
    if diverged := int((sizes >= DIVERGED).sum()):
        report.warn(
            f"Learning seems to have diverged: {counted(diverged, 'value')} beyond ±{DIVERGED:g}."
        )
    if (huge := sizes > limit).any():
        # The logarithm takes the largest float to less than ten times the limit.
        values[huge] = np.sign(values[huge]) * limit * (1 + np.log10(sizes[huge] / limit) / 25)
        report.warn(f"Those beyond ±{limit:g} are scaled down, and keep their order.")
    return values


def _drop(values: NDArray[np.float64], chosen: Any) -> int:
    values[chosen] = np.nan
    return int(np.count_nonzero(chosen))


def _largest_if_mask(table: NDArray[np.float64]) -> Any:
    """The cells of the largest size, if they stand far from the rest and look chosen by someone.

    Divergence gives neither round nor equal numbers. A negative mask must be one or the other; a
    positive one, which is rarer, must be both.
    """
    sizes = np.abs(table)
    if not (largest := float(np.fmax.reduce(sizes))) >= SMALLEST_MASK:
        return False
    chosen = sizes >= largest * (1 - _TOLERANCE)
    rest = np.fmax.reduce(sizes[~chosen], initial=np.nan)
    exponent = math.log10(largest)
    signs = abs(exponent - round(exponent)) < _TOLERANCE, chosen.sum() > 1
    looks_chosen = any(signs) if table[chosen].min() < 0 else all(signs)
    return chosen if looks_chosen and rest <= largest / MASK_RATIO else False
