"""The labels of states and actions, and tables whose cells come with both."""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray

from qtviz.files.tables.table import Table, Unreadable, check_size

_WHOLE = r"(?:0|-?[1-9][0-9]{0,17})"
_NUMBERED = re.compile(rf"{_WHOLE}|\({_WHOLE}(?:, {_WHOLE})+\)")


def joined(parts: Iterable[str]) -> str:
    """One label for a state of several parts, spelled as Python spells a tuple of numbers."""
    return f"({', '.join(parts)})"


def positions(size: int, grid: tuple[int, ...] = ()) -> list[str]:
    """The labels of an axis that came without any."""
    if not grid:
        return list(map(str, range(size)))
    return list(map(joined, product(*map(positions, grid))))


def in_order(labels: Iterable[str]) -> list[str]:
    """Each label once: ascending if all are whole numbers or tuples of them, else as first met."""
    unique = list(dict.fromkeys(labels))
    if all(map(_NUMBERED.fullmatch, unique)):
        unique.sort(key=lambda label: list(map(int, label.strip("()").split(","))))
    return unique


def grid_of(states: Sequence[str]) -> tuple[int, ...]:
    """The grid that labels such as `(0, 1)` fill row by row, if they do."""
    if not all(state[:1] in ("(", "[") for state in states):
        return ()
    points = [tuple(state[1:-1].split(",")) for state in states]
    axes = [dict.fromkeys(axis) for axis in zip(*points, strict=False)]
    grid = tuple(map(len, axes))
    if len(grid) < 2 or min(grid) < 2 or math.prod(grid) != len(points):
        return ()
    return grid if points == list(product(*axes)) else ()


def indices(labels: Iterable[str], axis: Sequence[str]) -> NDArray[np.intp]:
    """Where each label lies on the axis."""
    places = {label: place for place, label in enumerate(axis)}
    return np.fromiter(map(places.__getitem__, labels), np.intp)


def first_repeat(labels: Sequence[str]) -> tuple[int, int] | None:
    """The two places of the first label that comes twice."""
    if len(set(labels)) == len(labels):
        return None
    seen: dict[str, int] = {}
    return next(
        (seen[label], place)
        for place, label in enumerate(labels)
        if seen.setdefault(label, place) != place
    )


def from_entries(
    states: Sequence[str],
    actions: Sequence[str],
    values: NDArray[np.float64],
    all_states: Iterable[str] = (),
) -> Table:
    """The table with a value at each (state, action), and the other cells missing."""
    rows, columns = in_order([*all_states, *states]), in_order(actions)
    check_size((len(rows), len(columns)))
    cells = indices(states, rows) * len(columns) + indices(actions, columns)
    table = np.full(len(rows) * len(columns), np.nan)
    table[cells] = values
    clashes = np.flatnonzero((table[cells] != values) & ~np.isnan(values))
    if len(clashes):
        state, action = states[clashes[0]], actions[clashes[0]]
        raise Unreadable(f"State {state[:60]!r} has two values for action {action[:60]!r}.")
    return Table(table.reshape(len(rows), len(columns)), rows, columns)
