"""What a table does on a slice of its states: each one's highest value and best actions."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.base import CaseBase
from qtviz.qcases.grids import NO_GRID, NO_STATE, Slice, StateGrid, grid_of
from qtviz.qcases.heatmaps import TableMap, centroid_map
from qtviz.qcases.tables import best_actions
from qtviz.runs.errors import SettingError

Direction = tuple[int, int]
"""A step right and a step down, each −1, 0 or 1."""

ARROWS: dict[Direction, str] = {
    (-1, 0): "←",
    (1, 0): "→",
    (0, -1): "↑",
    (0, 1): "↓",
    (-1, -1): "↖",
    (1, -1): "↗",
    (1, 1): "↘",
    (-1, 1): "↙",
}
_STEPS = ((-1, 0), (1, 0), (0, -1), (0, 1))
_COMPASSES = (("left", "right", "up", "down"), ("west", "east", "north", "south"))
_WORDS = {word: step for words in _COMPASSES for word, step in zip(words, _STEPS, strict=True)}
_WORDS |= {arrow: step for step, arrow in ARROWS.items()}
_DIRECTION = re.compile("|".join(_WORDS))
_MOVE = re.compile(
    rf"(?:q|action|go|move|step|walk|push|accelerate|to|the)*((?:{_DIRECTION.pattern})+)"
)


class PolicyMap(NamedTuple):
    values: NDArray[np.float64]
    """Shape (rows, columns): each state's highest value; NaN unless it was visited."""
    best: NDArray[np.bool_]
    """Shape (rows, columns, actions): the best actions of each visited state, ties included."""


def policy_map(table: TableMap, states: NDArray[np.int64]) -> PolicyMap:
    """`states` is what `StateGrid.states_in` gives."""
    known = (table.visited[states].any(axis=-1) & (states != NO_STATE))[..., None]
    values = np.where(known & ~table.missing[states], table.values[states], np.nan)
    return PolicyMap(np.fmax.reduce(values, axis=-1), best_actions(values))


def sliced_map(
    base: CaseBase, cases: Sequence[int], fixed: Mapping[str, object]
) -> tuple[StateGrid, Slice, PolicyMap]:
    """The map of these cases' mean table, with some axes at fixed values. Nothing is guessed."""
    grid = grid_of(base)
    if grid is None or grid.wrapped:
        raise SettingError(f"{NO_GRID} Name their axes with sizes, as in row=4,column=12.")
    if not cases:
        raise SettingError("A map needs at least one case.")
    table = centroid_map(base.tables, cases, "raw")
    part = grid.slice_at(fixed, table.visited_rows)
    return grid, part, policy_map(table, grid.states_in(part))


def directions(actions: Sequence[str]) -> list[Direction | None]:
    """The way that each action's name says it moves. "Pick up" and "2" say none."""
    names = [re.sub(r"[\W_]", lambda m: m[0] * (m[0] in _WORDS), each.lower()) for each in actions]
    for words in _COMPASSES:
        initials = {word[0]: word for word in words}
        if initials.keys() <= set(names):
            names = [initials.get(name, name) for name in names]
    found = [_direction(name) for name in names]
    return [each if each and found.count(each) == 1 else None for each in found]


def as_text(best: NDArray[np.bool_], actions: Sequence[str]) -> list[list[str]]:
    """A map's best actions as text: arrows, then names. An unvisited state's is empty."""
    arrows = [each and ARROWS[each] for each in directions(actions)]

    def text(cell: NDArray[np.bool_]) -> str:
        chosen = np.flatnonzero(cell).tolist()
        words = [actions[action] for action in chosen if not arrows[action]]
        return ", ".join(filter(None, ["".join(arrows[a] or "" for a in chosen), *words]))

    return [[text(cell) for cell in row] for row in best]


def _direction(name: str) -> Direction | None:
    if not (move := _MOVE.fullmatch(name)):
        return None
    steps = [_WORDS[word] for word in _DIRECTION.findall(move[1])]
    right, down = map(sum, zip(*steps, strict=True))
    return (right, down) if (right, down) in ARROWS else None
