"""Shortest paths over a map, written as the direction to take from each cell."""

import heapq
import math
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from qtviz.domination.maps import WALL
from qtviz.runs.rows import Floats, Ints

MOVES = {
    "7": (-1, -1), "8": (0, -1), "9": (1, -1),
    "4": (-1, 0), "6": (1, 0),
    "1": (-1, 1), "2": (0, 1), "3": (1, 1),
}  # fmt: skip
"""(dx, dy) for each direction, named as on a numeric keypad."""
STAY = "5"

# Whole numbers, so that equally long paths tie exactly on every machine.
_STRAIGHT, _DIAGONAL = 1000, 1414


@lru_cache(maxsize=64)
def route_to(rows: tuple[str, ...], goal: int) -> str:
    """A direction for each cell; STAY at the goal and wherever it cannot be reached from.

    Of equally short paths, a bot takes the one that heads most directly for the goal.
    """
    width = len(rows[0])
    goal_y, goal_x = divmod(goal, width)
    route = [STAY] * (width * len(rows))
    opposite = dict(zip(MOVES, reversed(MOVES), strict=True))
    settled = set()
    frontier = [(0, 0, goal_x, goal_y, STAY)]
    while frontier:
        length, _, x, y, direction = heapq.heappop(frontier)
        if (x, y) in settled:
            continue
        settled.add((x, y))
        route[y * width + x] = direction
        distance = (x - goal_x) ** 2 + (y - goal_y) ** 2
        for way, dx, dy in _exits(rows, x, y):
            if (x + dx, y + dy) not in settled:
                further = length + (_DIAGONAL if dx and dy else _STRAIGHT)
                heapq.heappush(frontier, (further, distance, x + dx, y + dy, opposite[way]))
    return "".join(route)


def _exits(rows: Sequence[str], x: int, y: int) -> Iterator[tuple[str, int, int]]:
    """The moves that neither enter a wall nor cut its corner."""
    for way, (dx, dy) in MOVES.items():
        inside = 0 <= x + dx < len(rows[0]) and 0 <= y + dy < len(rows)
        if inside and WALL not in (rows[y + dy][x + dx], rows[y][x + dx], rows[y + dy][x]):
            yield way, dx, dy


def follow(route: str, walls: NDArray[np.bool_]) -> tuple[Ints, Floats, Ints]:
    """For each cell: the next one, the length of the whole walk, and the cell where it ends."""
    if len(route) != walls.size or not set(route) <= {*MOVES, STAY}:
        raise ValueError("a route does not fit the map")
    dx, dy = np.array([MOVES.get(way, (0, 0)) for way in route]).T
    y, x = np.indices(walls.shape).reshape(2, -1)
    next_cell = np.asarray(np.ravel_multi_index((y + dy, x + dx), walls.shape))
    if (walls.ravel()[next_cell] & ~walls.ravel()).any():
        raise ValueError("a route leads into a wall")
    lengths, ends = np.sqrt(dx * dx + dy * dy), next_cell
    for _ in range(math.ceil(math.log2(walls.size))):
        lengths, ends = lengths + lengths[ends], ends[ends]
    return next_cell, lengths, ends
