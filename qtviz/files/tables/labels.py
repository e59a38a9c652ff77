"""The labels of states and actions, and tables whose cells come with both."""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import chain, product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic_core import from_json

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


def only_count(labels: Sequence[str]) -> bool:
    """Whether they are 0, 1, 2, …, as pandas labels an array."""
    return all(label == str(place) for place, label in enumerate(labels))


def in_order(labels: Iterable[str]) -> list[str]:
    """Each label once: ascending if all are whole numbers or tuples of them, else as first met."""
    unique = list(dict.fromkeys(labels))
    if not unique or not all(map(_NUMBERED.fullmatch, unique)):
        return unique
    numbers = from_json(f"[[{'],['.join(unique)}]]".replace("(", "").replace(")", ""))
    return [unique[place] for place in sorted(range(len(unique)), key=numbers.__getitem__)]


def filled_down(labels: Iterable[str]) -> list[str]:
    """A spreadsheet writes a merged cell once, as pandas does the outer levels of an index."""
    above = ""
    return [above := label or above for label in labels]


def grid_of(states: Sequence[str]) -> tuple[int, ...]:
    """The grid that labels such as `(0, 1)` fill row by row, if they do."""
    if not all(state.startswith(("(", "[")) for state in states):
        return ()
    points, rank = [state[1:-1] for state in states], states[0].count(",") + 1
    parts = ",".join(points).split(",")
    axes = [dict.fromkeys(parts[axis::rank]) for axis in range(rank)]
    grid = tuple(map(len, axes))
    if rank < 2 or min(grid) < 2 or math.prod(grid) != len(points):
        return ()
    return grid if points == list(map(",".join, product(*axes))) else ()


def indices(labels: Iterable[str], axis: Sequence[str]) -> NDArray[np.intp]:
    """Where each label lies on the axis."""
    places = dict(zip(axis, range(len(axis)), strict=True))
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


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs) and (twice := first_repeat([key for key, _ in pairs])):
        raise Unreadable(f"The key {pairs[twice[0]][0][:60]!r} comes twice in one dict.")
    return members


def from_entries(
    states: Sequence[str],
    actions: Sequence[str],
    values: NDArray[np.float64],
    all_states: Iterable[str] = (),
) -> Table:
    """The table with a value at each (state, action), and the other cells missing."""
    rows, columns = in_order(chain(all_states, states)), in_order(actions)
    check_size((len(rows), len(columns)))
    cells = indices(states, rows) * len(columns) + indices(actions, columns)
    table = np.full(len(rows) * len(columns), np.nan)
    table[cells] = values
    clashes = np.flatnonzero((table[cells] != values) & ~np.isnan(values))
    if len(clashes):
        state, action = states[clashes[0]], actions[clashes[0]]
        raise Unreadable(f"State {state[:60]!r} has two values for action {action[:60]!r}.")
    return Table(table.reshape(len(rows), len(columns)), rows, columns)
