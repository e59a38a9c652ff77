"""The map that a run is played on, with its shortest paths."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qtviz.domination.maps import LOCATIONS, SPAWN, WALL, parse_map, read_map
from qtviz.domination.routes import follow, route_to
from qtviz.domination.schema import DominationRun
from qtviz.runs.errors import FileError, SettingError
from qtviz.runs.rows import Floats, Ints


@dataclass(frozen=True, eq=False)
class Arena:
    """A map with the locations in play. Cell `y * width + x` is centred on (x + ½, y + ½).

    y grows downwards. Both teams use every spawn point, so no map favours either.
    """

    name: str
    rows: tuple[str, ...]
    routes: tuple[str, ...]
    walls: NDArray[np.bool_]
    """Shape (height, width)."""
    location_cells: Ints
    spawn_cells: Ints
    next_cell: Ints
    """Shape (locations, cells): the next cell on the shortest path to a location."""
    path_lengths: Floats
    """Shape (locations, cells): the length of that path."""

    @cached_property
    def centres(self) -> Floats:
        """Shape (cells, 2): x and y."""
        y, x = np.indices(self.walls.shape).reshape(2, -1)
        return np.column_stack([x, y]).astype(np.float64) + 0.5

    @property
    def locations(self) -> Floats:
        """Shape (locations, 2): x and y."""
        return self.centres[self.location_cells]

    @property
    def spawns(self) -> Floats:
        """Shape (spawn points, 2): x and y."""
        return self.centres[self.spawn_cells]

    @cached_property
    def distances(self) -> Floats:
        """Shape (cells, locations), in a straight line."""
        return np.asarray(np.sqrt(((self.centres[:, None] - self.locations) ** 2).sum(axis=2)))

    @cached_property
    def diameter(self) -> float:
        """The largest straight distance between two floor cells."""
        floor = np.pad(~self.walls, ((0, 0), (1, 1)))
        row_ends = self.centres[(~self.walls & ~(floor[:, :-2] & floor[:, 2:])).ravel()]
        return max(float(np.sqrt(((row_ends - end) ** 2).sum(axis=1).max())) for end in row_ends)

    @property
    def mean_walk(self) -> float:
        """The mean length of the path between two locations."""
        count = len(self.location_cells)
        return float(self.path_lengths[:, self.location_cells].sum()) / (count * (count - 1))

    def as_json(self) -> dict[str, Any]:
        return {"name": self.name, "rows": list(self.rows), "routes": list(self.routes)}


def arena_of(run: DominationRun) -> Arena:
    """The arena that a run carries with it."""
    stored = run.about["map"]
    return _arena(str(stored["name"]), tuple(stored["rows"]), tuple(stored["routes"]))


def load_arena(name: str, locations: int) -> Arena:
    """A shipped map or a map file, with its first `locations` locations in play."""
    rows = read_map(name)
    cells = "".join(rows)
    goals = [cells.index(mark) for mark in LOCATIONS if mark in cells]
    if len(goals) < locations:
        raise SettingError(f"locations cannot be {locations}: {name} has only {len(goals)}.")
    routes = tuple(route_to(rows, goal) for goal in goals[:locations])
    try:
        return _arena(Path(name).stem, rows, routes)
    except ValueError as error:
        raise FileError(f"{name} is not a usable map: {error}.") from None


@lru_cache(maxsize=16)
def _arena(name: str, lines: tuple[str, ...], routes: tuple[str, ...]) -> Arena:
    rows = parse_map(lines)
    marks = np.array([list(row) for row in rows])
    walls, cells = marks == WALL, "".join(rows)
    goals = np.array([cells.index(mark) for mark in LOCATIONS[: len(routes)]], np.int64)
    spawns = np.flatnonzero(marks == SPAWN)
    next_cell, path_lengths, ends = map(
        np.array, zip(*(follow(way, walls) for way in routes), strict=True)
    )
    starts = np.concatenate([goals, spawns])
    for location, start in np.argwhere(ends[:, starts] != goals[:, None])[:1].tolist():
        row, column = divmod(int(starts[start]), walls.shape[1])
        what = f"location {start + 1}" if start < len(goals) else "the spawn point"
        raise ValueError(
            f"no way leads from {what} at row {row + 1}, column {column + 1} "
            f"to location {location + 1}"
        )
    return Arena(name, rows, routes, walls, goals, spawns, next_cell, path_lengths)
