"""Refuses values from a damaged record, since kernels check no bounds."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


def require_within(what: str, values: ArrayLike, least: Any, most: Any) -> None:
    """Raise `ValueError` unless every value lies in this closed range, which NaN never does."""
    array: NDArray[Any] = np.asarray(values)
    if not ((least <= array) & (array <= most)).all():
        raise ValueError(f"its record holds an impossible {what}")
