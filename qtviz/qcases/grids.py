"""A table whose states form a grid, seen as a map of values with the policy on it."""

from math import isqrt, prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.heatmaps import Heatmap
from qtviz.qcases.tables import best_actions


class ValueMap(NamedTuple):
    values: NDArray[np.float64]
    """Shape (rows, columns): each state's highest value; NaN if all its cells are missing."""
    visited: NDArray[np.bool_]
    """Shape (rows, columns)."""
    best: NDArray[np.bool_]
    """Shape (rows, columns, actions): the best actions of each visited state."""


def foldings(states: int, grid: tuple[int, ...] = ()) -> list[tuple[int, ...]]:
    """The grids that hold so many states: the table's own, and then the squarest first."""
    own = [grid] if len(grid) > 1 and prod(grid) == states else []
    sides = [(rows, states // rows) for rows in range(isqrt(states), 1, -1) if not states % rows]
    return list(dict.fromkeys([*own, *(way for side in sides for way in (side, side[::-1]))]))


def value_map(table: Heatmap, grid: tuple[int, ...]) -> ValueMap:
    """The grid's last axis runs along the columns, and all its others down the rows."""
    values = np.where(table.missing, np.nan, table.values).reshape(prod(grid[:-1]), grid[-1], -1)
    visited = table.visited_rows.reshape(values.shape[:2])
    return ValueMap(
        np.fmax.reduce(values, axis=-1), visited, best_actions(values) & visited[..., None]
    )
