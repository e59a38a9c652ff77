"""The size, depth and numbers of nested dicts, lists and arrays."""

from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qtviz.files.tables.binary.skipped import Skipped
from qtviz.files.tables.errors import (
    MAX_CELLS,
    MAX_DEPTH,
    MAX_LISTED_CELLS,
    RESAVE,
    TOO_DEEP,
    LimitError,
    TableError,
    check_size,
)

CONTAINERS = (dict, list, tuple)


def check_extent(data: Any) -> None:
    """Refuse data that is past the limits, with shared parts counted each time they occur."""
    level, items, cells = {id(data): (data, 1)}, 0, 0
    for _ in range(MAX_DEPTH):
        below: dict[int, tuple[Any, int]] = {}
        for container, uses in level.values():
            parts = container.values() if isinstance(container, dict) else container
            if not isinstance(container, CONTAINERS):
                continue
            items += uses * len(parts)
            kinds = set(map(type, parts))
            if kinds == {np.ndarray}:
                cells += uses * sum(part.size for part in parts)
            for part in () if kinds <= {float, int} or kinds == {np.ndarray} else parts:
                if isinstance(part, CONTAINERS):
                    below[id(part)] = part, uses + below.get(id(part), (0, 0))[1]
                elif isinstance(part, str | bytes):
                    items += uses * (len(part) // 50)
                else:
                    cells += uses * getattr(part, "size", 0)
            items += isinstance(container, dict) and uses * sum(map(len, container)) // 50
        check_size([items], MAX_LISTED_CELLS)
        check_size([cells], MAX_CELLS)
        if not (level := below):
            return
    raise LimitError(TOO_DEEP)


def numbers_in(data: Any) -> NDArray[Any]:
    """An array of numbers, or evenly nested lists as one. None and masked cells are NaN."""
    shape, level = [], [data]
    while level and isinstance(level[0], list | tuple):
        rows = are_sequences(level)
        if not rows or len(lengths := set(map(len, level))) > 1:
            raise TableError("Its rows differ in length. Write a missing value as null or NaN.")
        shape.append(lengths.pop())
        check_size(shape, MAX_LISTED_CELLS)
        level = list(chain.from_iterable(level))
    kinds = set(map(type, level))
    try:
        if kinds <= {float, int, type(None), np.float64}:
            return np.array(level, np.float64).reshape(shape)
        parts = level if kinds == {np.ndarray} else list(map(_number_or_array, level))
    except OverflowError:
        raise TableError("It holds a number that is too large.") from None
    if odd := [dtype.name for dtype in {part.dtype for part in parts} if dtype.kind not in "fiu"]:
        raise TableError(f"It holds an array of {min(odd)}, not of real numbers.")
    if len({part.shape for part in parts}) > 1:
        raise TableError("Its rows or arrays differ in length. Write a missing value as NaN.")
    return np.array(parts, np.float64).reshape(*shape, *parts[0].shape) if shape else parts[0]


def _number_or_array(item: Any) -> NDArray[Any]:
    if isinstance(item, np.ma.MaskedArray) and item.dtype.kind in "fiu":
        return np.where(np.ma.getmaskarray(item), np.nan, item.data)
    if isinstance(item, np.ndarray | list | tuple):
        return np.asarray(item) if isinstance(item, np.ndarray) else numbers_in(item)
    if isinstance(item, Skipped):
        raise TableError(f"It holds {item.what}, which is not read.", RESAVE)
    try:
        if not isinstance(item, bool):
            return np.array(np.nan if item is None else float(item))
    except (TypeError, ValueError):
        pass
    found = repr(item)[:40] if isinstance(item, str | bool) else "something else"
    raise TableError(f"It holds {found} where a number should be.", RESAVE)


def is_sequence(data: Any) -> bool:
    return isinstance(data, (list, tuple)) or (isinstance(data, np.ndarray) and data.ndim > 0)


def are_sequences(items: Any) -> bool:
    return set(map(type, items)) <= {list, tuple} or all(map(is_sequence, items))


def depth_of(data: Any) -> int:
    """How many levels lie above the first number."""
    for depth in range(MAX_DEPTH):
        if not isinstance(data, CONTAINERS):
            return depth + int(getattr(data, "ndim", 0))
        data = next(iter(data.values() if isinstance(data, dict) else data), None)
    raise LimitError(TOO_DEEP)
