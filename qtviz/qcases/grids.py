"""States as the points of a grid, and the two-dimensional slices of it that a map can show."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import isqrt, prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.base import CaseBase, StateAxis
from qtviz.runs.errors import SettingError

MAX_AXES = 12
MAX_POINTS = 10_000_000
NO_STATE = -1
NO_GRID = "These states do not form a grid, so there is no map of them."

_MAX_POINTS_PER_STATE = 50
"""Labels such as `(0.31, 0.72)` that leave a grid emptier than this are not on one."""
_WHOLE = re.compile(r"-?\d{1,18}")
_NUMBER = re.compile(r"-?\d+(\.\d*)?(e[-+]?\d+)?")
_ACROSS = ("x", "col", "column")


class Slice(NamedTuple):
    """Two axes to draw, and a position on each of the others."""

    down: int
    across: int
    at: tuple[int, ...]
    """Has an entry for every axis; those of the two drawn axes are ignored."""

    @property
    def fixed(self) -> list[int]:
        return [axis for axis in range(len(self.at)) if axis not in (self.down, self.across)]


@dataclass(frozen=True, eq=False)
class StateGrid:
    """A table need not have a state at every point."""

    axes: tuple[StateAxis, ...]
    points: NDArray[np.int64]
    """Shape (states, axes): each state's position."""
    wrapped: bool = False
    """Whether numbered states were merely wrapped into rows, for want of known axes."""

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(axis.levels) for axis in self.axes)

    def states_in(self, part: Slice) -> NDArray[np.int64]:
        """Shape (rows, columns): the state in each cell of a slice, or NO_STATE."""
        inside = (self.points[:, part.fixed] == np.array(part.at)[part.fixed]).all(axis=1)
        states = np.full((self.shape[part.down], self.shape[part.across]), NO_STATE)
        rows, columns = self.points[inside][:, [part.down, part.across]].T
        states[rows, columns] = np.flatnonzero(inside)
        return states

    def values_at(self, part: Slice) -> dict[str, str]:
        """The value of each axis that is not drawn, by its name."""
        return {self.axes[axis].name: self.axes[axis].levels[part.at[axis]] for axis in part.fixed}

    def describe(self, part: Slice) -> str:
        """Such as "passenger R, destination G"; empty if the grid has only two axes."""
        return ", ".join(self.axes[axis].describe(part.at[axis]) for axis in part.fixed)

    def slice_at(
        self, fixed: Mapping[str, object], visited: NDArray[np.bool_] | None = None
    ) -> Slice:
        """The slice with these axes at these values, which draws the first two other axes.

        Further axes are set where most of the `visited` states lie.
        """
        names, at = [axis.name for axis in self.axes], {}
        for name, value in fixed.items():
            axis = _find(name, names)
            if axis is None:
                raise SettingError(f"There is no axis called {name!r}; try {', '.join(names)}.")
            at[axis] = _position(self.axes[axis], value)
        free = [axis for axis in range(len(names)) if axis not in at]
        if len(free) < 2:
            raise SettingError(f"A slice must leave two of the axes {', '.join(names)} to draw.")
        down, across = free[1::-1] if names[free[0]].lower() in _ACROSS else free[:2]
        wanted = np.ones(len(self.points), bool) if visited is None else visited.copy()
        for axis, position in at.items():
            wanted &= self.points[:, axis] == position
        if free[2:] and wanted.any():
            places, counts = np.unique(self.points[wanted][:, free[2:]], axis=0, return_counts=True)
            at |= dict(zip(free[2:], places[counts.argmax()].tolist(), strict=True))
        return Slice(down, across, tuple(at.get(axis, 0) for axis in range(len(names))))


def parse_slice(text: str) -> dict[str, str]:
    """`passenger=R,destination=G` as a dict."""
    parts = [part.partition("=") for part in text.split(",") if part.strip()]
    if not all(value.strip() for _, _, value in parts):
        raise SettingError(f"slice cannot be {text!r}: write it as passenger=0,destination=1.")
    return {name.strip(): value.strip() for name, _, value in parts}


def grid_of(base: CaseBase) -> StateGrid | None:
    return state_grid(base.states, base.grid, base.axes)


@lru_cache(maxsize=4)
def state_grid(
    states: tuple[str, ...], shape: tuple[int, ...] = (), axes: tuple[StateAxis, ...] = ()
) -> StateGrid | None:
    """The grid given by an array's shape, by labels such as `(2, 7)`, or by wrapping states that
    are numbered from 0 into the squarest rectangle. None if there is none of these.
    """
    if 1 < len(shape) <= MAX_AXES and prod(shape) == len(states):
        return _of_shape(states, shape, axes)
    if parts := _parts(states):
        return _of_labels(parts, axes)
    rows = next((n for n in range(isqrt(len(states)), 1, -1) if not len(states) % n), 0)
    if rows and states == numerals(len(states)):
        shape = rows, len(states) // rows
        return StateGrid(_unnamed([numerals(size) for size in shape]), _all_points(shape), True)
    return None


def numerals(size: int) -> tuple[str, ...]:
    return tuple(map(str, range(size)))


def state_numbers(states: Sequence[str]) -> NDArray[np.int64] | None:
    """The states' labels as numbers, if they all are whole."""
    whole = all(map(_WHOLE.fullmatch, states))
    return np.array(list(map(int, states)), np.int64) if whole else None


def _of_shape(
    states: Sequence[str], shape: tuple[int, ...], axes: tuple[StateAxis, ...]
) -> StateGrid:
    """An axis takes its levels from the labels along it, if those have a part for each axis."""
    if not axes:
        levels = []
        for axis, size in enumerate(shape):
            parts = _parts(states[:: prod(shape[axis + 1 :])][:size])
            labelled = len(parts) == len(shape) and len(set(parts[axis])) == size
            levels.append(parts[axis] if labelled else numerals(size))
        axes = _unnamed(levels)
    return StateGrid(axes, _all_points(shape))


def _of_labels(parts: list[tuple[str, ...]], axes: tuple[StateAxis, ...]) -> StateGrid | None:
    if not axes:
        axes = _unnamed([_levels(part) for part in parts])
        if prod(len(axis.levels) for axis in axes) > min(
            _MAX_POINTS_PER_STATE * len(parts[0]), MAX_POINTS
        ):
            return None
    places = [{level: place for place, level in enumerate(axis.levels)} for axis in axes]
    if len(places) != len(parts):
        return None
    columns = [
        [own.get(each, -1) for each in part] for own, part in zip(places, parts, strict=True)
    ]
    points = np.array(columns, np.int64).T
    return StateGrid(axes, points) if (points >= 0).all() else None


def _parts(states: Sequence[str]) -> list[tuple[str, ...]]:
    """For each axis, its part of every label such as `(2, 7)`; nothing for other labels."""
    if not all(state[:1] + state[-1:] in ("()", "[]") for state in states):
        return []
    split = [[part.strip() for part in state[1:-1].split(",")] for state in states]
    ranks = set(map(len, split))
    regular = len(ranks) == 1 and 1 < min(ranks) <= MAX_AXES
    return list(zip(*split, strict=True)) if regular else []


def _levels(labels: Sequence[str]) -> tuple[str, ...]:
    """Numbers ascend. A short run of whole numbers keeps the places of those that never occur."""
    unique = list(dict.fromkeys(labels))
    if not all(map(_NUMBER.fullmatch, unique)):
        return tuple(sorted(unique) if set(unique) == {"False", "True"} else unique)
    unique.sort(key=float)
    if (numbers := state_numbers(unique)) is not None and np.ptp(numbers) < 2 * len(unique):
        filled = tuple(map(str, range(numbers[0], numbers[-1] + 1)))
        return filled if set(unique) <= set(filled) else tuple(unique)
    return tuple(unique)


def _unnamed(levels: Sequence[tuple[str, ...]]) -> tuple[StateAxis, ...]:
    return tuple(StateAxis(f"axis {number}", own) for number, own in enumerate(levels))


def _all_points(shape: tuple[int, ...]) -> NDArray[np.int64]:
    return np.indices(shape, np.int64).reshape(len(shape), -1).T


def _find(wanted: str, names: Sequence[str]) -> int | None:
    """By name, in any letter case unless that is ambiguous; failing that, by number."""
    for key, among in (
        (wanted, names),
        (wanted.casefold(), [name.casefold() for name in names]),
        (wanted, () if any(map(_NUMBER.fullmatch, names)) else numerals(len(names))),
    ):
        if among.count(key) == 1:
            return among.index(key)
    return None


def _position(axis: StateAxis, value: object) -> int:
    if (position := _find(str(value), axis.levels)) is None:
        levels = axis.levels if len(axis.levels) <= 12 else (*axis.levels[:3], "…", axis.levels[-1])
        raise SettingError(f"{axis.name} cannot be {value!r}: it has {', '.join(levels)}.")
    return position
