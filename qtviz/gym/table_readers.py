"""Reads the Q-table of someone's own agent while it learns, and never changes it."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from qtviz.gym.recorded_spaces import Spaces
from qtviz.runs.errors import SettingError
from qtviz.runs.rows import Floats


class ArrayReader:
    """Actions are the last axis. The states are one axis, or one for each part of a state."""

    def __init__(self, table: Any, spaces: Spaces) -> None:
        try:
            self._table = table = np.asarray(table)
        except (TypeError, ValueError, RuntimeError) as error:
            raise SettingError(f"q must be an array of numbers: {error}") from None
        self._shape, grid = spaces.empty.tables.shape, spaces.empty.grid
        if table.dtype.kind not in "fiu":
            raise SettingError(f"q must hold numbers, and it holds {table.dtype}.")
        shapes = dict.fromkeys([self._shape, (*(grid or self._shape[:1]), self._shape[1])])
        if table.shape not in shapes:
            hint = " An axis with n edges has n + 1 bins." if spaces.edges else ""
            raise SettingError(
                f"q has the shape {table.shape}, and these states and actions need "
                f"{' or '.join(map(str, shapes))}.{hint}"
            )
        self._flat = table.reshape(self._shape)
        self._is_view = np.may_share_memory(self._flat, table)

    @property
    def cost(self) -> int:
        """How many steps make reading the whole table worth its time."""
        return math.prod(self._shape) // 2000

    def row(self, state: int) -> list[float]:
        if self._is_view:
            values: list[float] = self._flat[state].tolist()
        else:
            values = self._table[np.unravel_index(state, self._table.shape[:-1])].tolist()
        return values

    def whole(self) -> Floats:
        return np.asarray(self._table, np.float64).reshape(self._shape)


class DictReader:
    """`q[state][action]` or `q[state, action]`. A `defaultdict` gains no key by being read."""

    def __init__(self, table: Mapping[Any, Any], spaces: Spaces) -> None:
        self._table, self._spaces = table, spaces
        self._states, self._actions = spaces.state_keys, spaces.action_keys
        self._places: dict[Any, int] = {}

    @property
    def cost(self) -> int:
        return len(self._table) // 2 + len(self._states) * len(self._actions) // 2000

    def row(self, state: int) -> list[float]:
        table, key = self._table, self._states[state]
        try:
            if (row := table.get(key)) is None:
                return [float(table.get((key, action), math.nan)) for action in self._actions]
            if isinstance(row, np.ndarray):
                row = row.tolist()
            elif isinstance(row, Mapping):
                known = row.keys() <= set(self._actions)
                row = [row.get(action, math.nan) for action in self._actions] if known else ()
            values = list(map(float, row))
        except (TypeError, ValueError):
            values = []
        if len(values) != len(self._actions):
            raise SettingError(
                f"For the state {key!r}, q must have a number for each of the actions "
                f"{list(self._actions)!s:.80}."
            )
        return values

    def whole(self) -> Floats:
        places = self._places = self._places or {key: n for n, key in enumerate(self._states)}
        states = set()
        for key in list(self._table):
            is_pair = key not in places and isinstance(key, tuple) and len(key) == 2
            if not (key[0] in places and key[1] in self._actions if is_pair else key in places):
                raise SettingError(
                    f"q has the key {key!r:.60}, which is neither a state, such as "
                    f"{self._states[0]!r}, nor a pair of a state and an action, such as "
                    f"{(self._states[0], self._actions[0])!r}."
                )
            states.add(places[key[0] if is_pair else key])
        values = np.full((len(self._states), len(self._actions)), np.nan)
        for state in states:
            values[state] = self.row(state)
        return values


TableReader = ArrayReader | DictReader


def dense(table: Any, spaces: Spaces) -> Floats:
    """The table as it is now, of shape (states, actions)."""
    if hasattr(table, "to_dict"):  # a data frame is read by its labels
        table = table.to_dict("index") if hasattr(table, "columns") else table.to_dict()
    if isinstance(table, Mapping):
        return DictReader(table, spaces).whole()
    if np.ma.isMA(table):
        table = np.ma.filled(table.astype(np.float64), np.nan)
    return ArrayReader(table, spaces).whole()


def reader_of(table: Any, spaces: Spaces) -> TableReader:
    """Other kinds of table would have to be copied, and a copy does not learn."""
    if isinstance(table, Mapping):
        return DictReader(table, spaces)
    if isinstance(table, np.ndarray) and not np.ma.isMA(table):
        return ArrayReader(table, spaces)
    raise SettingError(
        f"q cannot be {table!r:.60}: give a NumPy array, a dict, or a function that returns one."
    )
