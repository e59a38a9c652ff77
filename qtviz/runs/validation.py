"""Checks the values of a record from a file, because views and kernels use them as indexes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qtviz.runs.record import Record
from qtviz.runs.table import Rows

Ranges = Mapping[str, tuple[float, float]]
"""The least and the greatest value of some of a table's fields."""

Limits = Mapping[str, Ranges]
"""By table."""

COUNT = (0, np.inf)


def index(size: int, least: int = 0) -> tuple[int, int]:
    """The range of a field that points into something of this size; −1 often means nothing."""
    return least, size - 1


def require_within(what: str, values: ArrayLike, least: Any, most: Any) -> None:
    """Raise `ValueError` unless every value lies in this closed range, which NaN never does."""
    array: NDArray[Any] = np.asarray(values)
    if not ((least <= array) & (array <= most)).all():
        raise ValueError(f"its record holds an impossible {what}")


def require_ranges(table: str, rows: Rows, ranges: Ranges) -> None:
    for field, (least, most) in ranges.items():
        require_within(f"value of {field} among its {table}", rows[field].copy(), least, most)


def require_tables(record: Record, dtypes: Mapping[str, np.dtype[Any]]) -> None:
    """Raise `ValueError` unless the record has these tables, and games that follow one another."""
    for name, table in Record.empty(**dtypes).tables.items():
        if name not in record.tables or record[name].dtype != table.dtype:
            raise ValueError(f"its table of {name} is missing or has the wrong fields")
    if (np.diff(record["games"].column("step"), prepend=-1, append=record.steps) <= 0).any():
        raise ValueError("its games do not follow one another within its steps")
