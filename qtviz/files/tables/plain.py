"""Walks plain data within limits: a pickle's parts may be shared many times over, or circular."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qtviz.files.tables.labels import joined
from qtviz.files.tables.table import (
    MAX_CELLS,
    MAX_DEPTH,
    MAX_LISTED_CELLS,
    RESAVE,
    TOO_DEEP,
    Unclear,
    Unreadable,
    check_size,
)

_TOO_LARGE = "It holds a number that is too large."


class Allowance:
    """How much of one file has been walked. Spend before doing the work."""

    def __init__(self) -> None:
        self._items = 0
        self._cells = 0
        self._depth = 0
        self._opened: dict[int, Any] = {}

    def spend(self, items: int, cells: int = 0) -> None:
        """Count Python objects, and cells of arrays."""
        self._items += items
        self._cells += cells
        if self._items > MAX_LISTED_CELLS or self._cells > MAX_CELLS:
            check_size([self._items], MAX_LISTED_CELLS)
            check_size([self._cells], MAX_CELLS)

    def open_once(self, container: Any) -> None:
        """A container of tables that holds itself, or comes twice, would multiply them."""
        if id(container) in self._opened:
            raise Unclear("Its members contain one another or repeat without limit.")
        self._opened[id(container)] = container

    @contextmanager
    def deeper(self) -> Iterator[None]:
        """Step into a member."""
        self.spend(MAX_LISTED_CELLS // 250_000)
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise Unclear(TOO_DEEP)
        yield
        self._depth -= 1

    def spell(self, value: Any) -> str:
        """A label or a number as the text of a cell."""
        if isinstance(value, str | bytes):
            self.spend(len(value) // 50)
            return value.decode("latin1") if isinstance(value, bytes) else str(value)
        if is_sequence(value):
            with self.deeper():
                self.spend(len(value))
                return joined(map(self.spell, value))
        if isinstance(value, dict):
            raise Unreadable("It has a dict where a label or a number should be.")
        if isinstance(value, int) and value.bit_length() > 10_000:
            raise Unreadable(_TOO_LARGE)
        return "" if value is None else self.spell(str(value))


def is_sequence(data: Any) -> bool:
    return isinstance(data, (list, tuple)) or (isinstance(data, np.ndarray) and data.ndim > 0)


def are_sequences(items: Collection[Any]) -> bool:
    return set(map(type, items)) <= {list, tuple} or all(map(is_sequence, items))


def depth_of(data: Any) -> int:
    """How many levels lie above the first number."""
    depth = 0
    while isinstance(data, (dict, list, tuple)):
        depth += 1
        if depth >= MAX_DEPTH:
            raise Unclear(TOO_DEEP)
        data = next(iter(data.values() if isinstance(data, dict) else data), None)
    return depth + data.ndim if isinstance(data, np.ndarray) else depth


def numbers_in(data: Any, allowance: Allowance) -> NDArray[Any]:
    """An array of numbers as it is, or evenly nested lists as one. None is NaN."""
    depth_of(data)
    shape, first = [], data
    while isinstance(first, list | tuple) and first:
        shape.append(len(first))
        first = first[0]
    inner = first.shape if isinstance(first, np.ndarray) else ()
    check_size(shape, MAX_LISTED_CELLS)
    check_size([*shape, *inner])
    level = [data]
    for size in shape:
        allowance.spend(len(level) * size)
        if not are_sequences(level) or set(map(len, level)) != {size}:
            raise Unreadable("Its rows differ in length. Write a missing value as null or NaN.")
        level = list(chain.from_iterable(level))
    if isinstance(first, np.ndarray):
        allowance.spend(0, len(level) * first.size)
        if not shape:
            _check_real(first.dtype)
            return first
        arrays = [
            item if isinstance(item, np.ndarray) else numbers_in([item], allowance)[0]
            for item in level
        ]
        if {array.shape for array in arrays} != {inner}:
            raise Unreadable("Its arrays differ in shape.")
        _check_real(*{array.dtype for array in arrays})
        return np.array(arrays, np.float64).reshape(*shape, *inner)
    try:
        if set(map(type, level)) <= {float, int, type(None)}:
            return np.array(level, np.float64).reshape(shape)
        return np.array([np.nan if x is None else _number(x) for x in level]).reshape(shape)
    except OverflowError:
        raise Unreadable(_TOO_LARGE) from None


def _number(item: Any) -> float:
    try:
        if not isinstance(item, bool):
            return float(item)
    except (TypeError, ValueError):
        pass
    found = repr(item)[:40] if isinstance(item, str | bool) else "something else"
    raise Unreadable(f"It holds {found} where a number should be. {RESAVE}")


def _check_real(*types: np.dtype[Any]) -> None:
    if odd := [dtype.name for dtype in types if dtype.kind not in "fiu"]:
        raise Unreadable(f"It holds an array of {min(odd)}, not of real numbers.")
