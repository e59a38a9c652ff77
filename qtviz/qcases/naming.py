"""The names that a user gives to the axes of a table's states, and to its actions."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from math import prod
from numbers import Integral
from typing import Annotated

import numpy as np
from pydantic import field_validator

from qtviz.qcases.base import CaseBase, StateAxis
from qtviz.qcases.grids import (
    MAX_AXES,
    MAX_POINTS,
    StateGrid,
    numerals,
    state_grid,
    state_numbers,
)
from qtviz.runs.errors import SettingError
from qtviz.runs.formatting import counted
from qtviz.runs.settings import Settings, setting

Axes = str | Sequence[str] | Mapping[str, int | Sequence[object]]
"""As `Naming.axes` is written; or a list of its parts; or each axis's size or values by name."""


class Naming(Settings):
    """Whatever is left empty stays as the tables have it."""

    axes: Annotated[
        tuple[str, ...],
        setting(
            "Axes",
            "The parts of a state, outermost first: row,column. Give each a size, or its values, "
            "to fold a flat table: row=5,column=5,passenger=R/G/Y/B/taxi,destination=R/G/Y/B.",
        ),
    ] = ()
    action_names: Annotated[
        tuple[str, ...],
        setting(
            "Action names",
            "The actions in order: up,right,down,left. Directions are drawn as arrows.",
        ),
    ] = ()

    @field_validator("axes", "action_names", mode="before")
    @classmethod
    def _listed(cls, given: object) -> object:
        if isinstance(given, Mapping):
            return [_written(str(name), levels) for name, levels in given.items()]
        if isinstance(given, str):
            return [part.strip() for part in given.split(",")] if given.strip() else ()
        return () if given is None else given

    @field_validator("axes")
    @classmethod
    def _two_or_more(cls, axes: tuple[str, ...]) -> tuple[str, ...]:
        if len(axes) == 1 or len(axes) > MAX_AXES:
            raise ValueError(f"name from 2 to {MAX_AXES} axes, with commas between them")
        _require_distinct([_split(axis)[0] for axis in axes], "axis")
        for name, levels in map(_split, axes):
            if not isinstance(levels, int):
                _require_distinct(levels, f"value of {name}")
                if any("," in level for level in levels):
                    raise ValueError(f"a value of {name} holds a comma")
        return axes

    @field_validator("action_names")
    @classmethod
    def _distinct(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        _require_distinct(names, "action")
        return names


UNNAMED = Naming.model_construct()

_MOVES = {"lake": "left,down,right,up", "cliff": "up,right,down,left"}
ENVIRONMENTS = {
    "CliffWalking": ("row=4,column=12", _MOVES["cliff"]),
    "FrozenLake 4 × 4": ("row=4,column=4", _MOVES["lake"]),
    "FrozenLake 8 × 8": ("row=8,column=8", _MOVES["lake"]),
    "Taxi": (
        "row=5,column=5,passenger=red/green/yellow/blue/aboard,destination=red/green/yellow/blue",
        "south,north,east,west,pick up,drop off",
    ),
}
"""The axes and actions of Gymnasium's grid worlds, for a user to choose from."""


def fitting_namings(base: CaseBase) -> dict[str, Naming]:
    """Those of `ENVIRONMENTS` that fit the base's tables."""
    found = {}
    for name, (axes, actions) in ENVIRONMENTS.items():
        with suppress(SettingError):
            named(base, naming := Naming.of(axes=axes, action_names=actions))
            found[name] = naming
    return found


def named(base: CaseBase, naming: Naming) -> CaseBase:
    """The base under these names, or `SettingError` if they do not fit it.

    States are labelled by their values on the axes, as in `(2, 3, red, green)`.
    """
    if actions := naming.action_names:
        if len(actions) != len(base.actions):
            raise SettingError(
                f"The tables have {counted(len(base.actions), 'action')}, and "
                f"{counted(len(actions), 'name')} cannot name them: {', '.join(actions):.200}."
            )
        base = replace(base, actions=actions)
    if not naming.axes:
        return base
    states, shape, axes = _relabelled(base.states, base.grid, base.axes, naming.axes)
    return replace(base, states=states, grid=shape, axes=axes)


@lru_cache(maxsize=2)
def _relabelled(
    states: tuple[str, ...],
    shape: tuple[int, ...],
    axes: tuple[StateAxis, ...],
    given: tuple[str, ...],
) -> tuple[tuple[str, ...], tuple[int, ...], tuple[StateAxis, ...]]:
    """The same three fields of a base once the `given` axes are applied."""
    grid = _named_grid(states, state_grid(states, shape, axes), [_split(axis) for axis in given])
    parts = [
        np.array(axis.levels, object)[positions]
        for axis, positions in zip(grid.axes, grid.points.T, strict=True)
    ]
    order = np.ravel_multi_index(tuple(grid.points.T), grid.shape)
    complete = len(order) == prod(grid.shape) and (np.diff(order) == 1).all()
    labels = tuple(f"({', '.join(point)})" for point in zip(*parts, strict=True))
    return labels, grid.shape if complete else (), grid.axes


def state_phrase(base: CaseBase, state: int) -> str:
    """Such as "row 2, column 3" if the axes have names, and otherwise the state's label."""
    if not base.axes:
        return base.states[state]
    values = base.states[state][1:-1].split(", ")
    return ", ".join(f"{axis.name} {value}" for axis, value in zip(base.axes, values, strict=False))


def _named_grid(
    states: tuple[str, ...], own: StateGrid | None, given: list[tuple[str, int | tuple[str, ...]]]
) -> StateGrid:
    """Name the table's own axes if the sizes agree, and otherwise fold its states anew."""
    sizes = [levels if isinstance(levels, int) else len(levels) for _, levels in given]
    if own and own.wrapped:
        own = None
    if own and len(own.axes) == len(given):
        points, defaults = own.points, [axis.levels for axis in own.axes]
        if any(size not in (0, has) for size, has in zip(sizes, own.shape, strict=True)):
            raise SettingError(
                f"The states form a grid of {_times(own.shape)}, not {_times(sizes)}."
            )
    elif not all(sizes):
        has = f"have {len(own.axes)} axes, of {_times(own.shape)}" if own else "have no axes"
        raise SettingError(
            f"The {len(states):,} states {has}. To fold them into {len(given)} axes, give "
            "each a size, as in row=4,column=12."
        )
    else:
        if prod(sizes) > max(MAX_POINTS, len(states)):
            raise SettingError(f"Axes of {_times(sizes)} hold over {MAX_POINTS:,} states.")
        points = np.column_stack(np.unravel_index(_numbers(states, sizes, own), sizes))
        defaults = [numerals(size) for size in sizes]
    axes = [
        StateAxis(name, default if isinstance(levels, int) else levels)
        for (name, levels), default in zip(given, defaults, strict=True)
    ]
    return StateGrid(tuple(axes), points)


def _numbers(states: tuple[str, ...], sizes: list[int], own: StateGrid | None) -> Sequence[int]:
    """Where each state comes in the count. A dict of the visited states leaves gaps in it."""
    count, room = len(states), prod(sizes)
    numbers = state_numbers(states)
    if numbers is not None and states != numerals(count):
        if numbers.min() >= 0 and numbers.max() < room and len(set(numbers.tolist())) == count:
            return list(numbers)
        if room == count and sorted(numbers) == list(range(1, count + 1)):
            return list(numbers - 1)
    elif room == count and own and prod(own.shape) == count:
        return list(np.ravel_multi_index(tuple(own.points.T), own.shape))
    elif room == count:
        return range(count)
    has = f"are numbered {numbers.min():,} to {numbers.max():,}" if numbers is not None else ""
    raise SettingError(
        f"Axes of {_times(sizes)} hold {counted(room, 'state')}, but the tables' states "
        f"{has or f'number {count:,}'}."
    )


def _split(axis: str) -> tuple[str, int | tuple[str, ...]]:
    """An axis's name, with its values or its size; the size is 0 if it is not given."""
    name, equals, rest = (part.strip() for part in axis.partition("="))
    if not equals:
        return name, 0
    if not rest.isdecimal():
        return name, tuple(level.strip() for level in rest.split("/"))
    if not int(rest):
        raise ValueError(f"the size of {name} must be 1 or more")
    return name, int(rest)


def _written(name: str, levels: object) -> str:
    if isinstance(levels, Integral | str):
        return f"{name}={levels}"
    if not isinstance(levels, Iterable):
        raise ValueError(f"{name} needs a size or a list of values")
    texts = list(map(str, levels))
    if "=" in name or any("/" in text for text in texts):
        raise ValueError("a name cannot hold = and a value cannot hold /")
    return f"{name}={1 if len(texts) == 1 and texts[0].isdecimal() else '/'.join(texts)}"


def _require_distinct(names: Sequence[str], what: str) -> None:
    if not all(names) or len(set(names)) < len(names):
        raise ValueError(f"each {what} needs a name of its own")


def _times(sizes: Sequence[int]) -> str:
    return " × ".join(str(size or "any") for size in sizes)
