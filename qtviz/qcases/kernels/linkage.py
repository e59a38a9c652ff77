"""Agglomerative clustering that always merges the closest pair, and looks no further than needed.

A cluster lives in the slot of its lowest case. As in Müllner's generic algorithm, each slot knows
a lower bound on the distance to its nearest later slot, and searches only when that bound is the
lowest. A new centroid's distances start as lower bounds too, and are measured when they matter.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.kernels.distances import VALUE, Pair, Stack, distance
from qtviz.qcases.kernels.rows import Floats, borrowing
from qtviz.qcases.kernels.slots import merge_slots

CENTROID, SINGLE, COMPLETE, AVERAGE = range(4)
STALE = -1

_GRID = 2.0**40
_SLACK = 1e-13


class Forest(NamedTuple):
    """The clusters so far. Arrays have an entry per slot."""

    linkage: int
    distances: Floats
    """Above the diagonal. With its sign bit set, an entry's magnitude is only a lower bound."""
    active: NDArray[np.int64]
    """The slots in use, ascending, at the front."""
    nearest: NDArray[np.int64]
    """The closest later slot, or STALE."""
    lowest: Floats
    """The grade of the distance to it or, if it is stale, a lower bound on that."""
    members: NDArray[np.int64]
    nodes: NDArray[np.int64]
    merges: NDArray[np.int64]
    heights: Floats
    """These two have an entry per merge."""


@borrowing
def _grade(apart: float) -> float:
    """Distances that differ only by rounding have one grade, and so are tied."""
    return float(np.rint(abs(apart) * _GRID))


@borrowing
def _search(forest: Forest, stack: Stack, place: int, count: int, pair: Pair) -> None:
    a, nearest, lowest = forest.active[place], STALE, np.inf
    row = forest.distances[a]
    for b in forest.active[place + 1 : count]:
        if _grade(row[b]) < lowest:
            if np.signbit(row[b]):
                row[b] = abs(distance(stack, a, b, pair))
            if _grade(row[b]) < lowest:
                nearest, lowest = b, _grade(row[b])
    forest.nearest[a], forest.lowest[a] = nearest, lowest


@borrowing
def begin(forest: Forest, stack: Stack, first: int, stop: int, pair: Pair) -> None:
    """Find the nearest later slot of these slots, whose distances have just been measured."""
    for slot in range(first, stop):
        _search(forest, stack, slot, len(forest.active), pair)


@borrowing
def _closest(forest: Forest, stack: Stack, count: int, pair: Pair) -> int:
    """The place in `active` of the first slot of the closest pair."""
    while True:
        chosen, lowest = 0, np.inf
        for place in range(count - 1):
            if forest.lowest[forest.active[place]] < lowest:
                chosen, lowest = place, forest.lowest[forest.active[place]]
        if forest.nearest[forest.active[chosen]] != STALE:
            return chosen
        _search(forest, stack, chosen, count, pair)


@borrowing
def _join(forest: Forest, stack: Stack, a: int, b: int, count: int, free: int, pair: Pair) -> int:
    """Merge b, which has left `active`, into a."""
    distances, linkage = forest.distances, forest.linkage
    apart, share = distances[a, b], forest.members[b] / (forest.members[a] + forest.members[b])
    forest.members[a] += forest.members[b]
    pull_a, pull_b = (1 - share) * np.sqrt(stack.squares[a]), share * np.sqrt(stack.squares[b])
    if linkage == CENTROID:
        free = merge_slots(stack, a, b, share, free, pair)
    length = np.sqrt(stack.squares[a])
    is_metric = stack.metric == VALUE and len(stack.holders) == 0
    is_angle = stack.metric != VALUE and length > 0.1 * (pull_a + pull_b)
    for other in forest.active[:count]:
        if other == a:
            continue
        to_a = abs(distances[min(a, other), max(a, other)])
        to_b = abs(distances[min(b, other), max(b, other)])
        if linkage == SINGLE:
            new = min(to_a, to_b)
        elif linkage == COMPLETE:
            new = max(to_a, to_b)
        elif linkage == AVERAGE:
            new = to_a + share * (to_b - to_a)
        else:
            bound = 0.0
            if is_metric:  # The triangle inequality: the centroid lies between a and b.
                bound = max(to_a - share * apart, to_b - (1 - share) * apart)
            elif is_angle:  # Dot products are linear.
                bound = 1 - (pull_a * (1 - to_a) + pull_b * (1 - to_b)) / length
            new = -abs(max(bound - _SLACK, 0.0))
        if other < a and _grade(new) <= forest.lowest[other] and np.signbit(new):
            new = abs(distance(stack, other, a, pair))
        distances[min(a, other), max(a, other)] = new
        nearest, lowest, grade = forest.nearest[other], forest.lowest[other], _grade(new)
        if other < a and (grade < lowest or (grade == lowest and a <= nearest)):
            forest.nearest[other], forest.lowest[other] = a, grade
        elif nearest in (a, b):
            forest.nearest[other] = STALE
    forest.nearest[a], forest.lowest[a] = STALE, -1.0
    return free


@borrowing
def merge_until(
    forest: Forest, stack: Stack, done: int, goal: int, free: int, pair: Pair
) -> tuple[int, int]:
    """Merge until `goal` merges are made or the lists are full. Returns new `done` and `free`."""
    slots = len(forest.active)
    while done < goal:
        count = slots - done
        chosen = _closest(forest, stack, count, pair)
        a = forest.active[chosen]
        b = forest.nearest[a]
        if forest.linkage == CENTROID and free + stack.sizes[a] + stack.sizes[b] > len(stack.cells):
            break
        for place in range(chosen + 1, count - 1):
            if forest.active[place] >= b:
                forest.active[place] = forest.active[place + 1]
        forest.merges[done, 0], forest.merges[done, 1] = forest.nodes[a], forest.nodes[b]
        forest.heights[done], forest.nodes[a] = forest.distances[a, b], slots + done
        free = _join(forest, stack, a, b, count - 1, free, pair)
        done += 1
    return done, free
