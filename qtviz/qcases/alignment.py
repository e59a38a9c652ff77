"""Fits imported Q-tables to the states and actions of the environment that a user names."""

import numpy as np

from qtviz.qcases.base import CaseBase
from qtviz.qcases.tables import QTables
from qtviz.runs.errors import SettingError
from qtviz.runs.rows import Ints

_TRUTH = {"false": "0", "true": "1", "no": "0", "yes": "1"}


def aligned_tables(base: CaseBase, game: CaseBase) -> QTables:
    """The base's tables in the game's order, or `SettingError`. What they lack is unvisited."""
    states, actions = _state_places(base, game), _places(base.actions, game.actions)
    if states is None or actions is None or len(actions) != len(game.actions):
        raise SettingError(
            "The tables have {:,} states and {:,} actions, which are not the environment's "
            "{:,} states and {:,} actions. Check its name and its options.".format(
                *base.tables.shape, *game.tables.shape
            )
        )
    tables, places = base.tables, (states[:, None] * len(actions) + actions).ravel()
    cells = places[tables.cells].astype(np.int32)
    return QTables(game.tables.shape, tables.starts, cells, tables.values, tables.visits).checked()


def _state_places(base: CaseBase, game: CaseBase) -> Ints | None:
    """A table that lists only the states that it met may name them by their places on a grid."""
    if base.grid and game.grid and len(base.grid) == len(game.grid) and base.grid != game.grid:
        return None
    points = [f"({', '.join(map(str, point))})" for point in np.ndindex(game.grid)]
    return _places(base.states, game.states, *[tuple(points)] * bool(game.grid))


def _places(labels: tuple[str, ...], *namings: tuple[str, ...]) -> Ints | None:
    """By one of the game's namings, by number or, if there are equally many, by position."""
    keys, count = list(map(_key, labels)), len(namings[0])
    numbers = tuple(map(str, range(count)))
    if len(labels) < count and labels == numbers[: len(labels)]:
        return None  # A whole table of a smaller environment.
    for naming in (*namings, numbers):
        place = {_key(label): index for index, label in enumerate(naming)}
        if len(set(keys)) == len(keys) and all(key in place for key in keys):
            return np.array([place[key] for key in keys], np.int64)
    return np.arange(count) if len(labels) == count else None


def _key(label: str) -> tuple[str, ...]:
    """Equal for `(12, 3, False)` and `(12, 3, no)`."""
    parts = (part.strip().casefold() for part in label.strip("()[]").split(","))
    return tuple(_TRUTH.get(part, part) for part in parts)
