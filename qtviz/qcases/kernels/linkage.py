"""Agglomerative clustering that always merges the closest pair, and looks no further than needed.

A cluster lives in the slot of its lowest case. As in Müllner's generic algorithm, each slot knows
a lower bound on the distance to its nearest later slot, and searches only when that bound is the
lowest. A new centroid's distances start as lower bounds too, and are measured when they matter.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.kernels.distances import distance
from qtviz.qcases.kernels.packed_tables import VALUE, PackedTables, Pair
from qtviz.qcases.kernels.rows import Floats
from qtviz.qcases.kernels.slots import merge_slots
from qtviz.runs.kernels.jit import entry, inner, small

CENTROID, SINGLE, COMPLETE, AVERAGE = range(4)
STALE = -1

_GRID = 2.0**40
_SLACK = 1e-13
_SHORTEST = 0.1
"""Of a centroid, beside its parts. Rounding would spoil the bounds of one that cancels more."""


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


@small
def _grade(apart: float) -> float:
    """Distances that differ only by rounding have one grade, and so are tied."""
    return float(np.rint(abs(apart) * _GRID))


@inner
def _search(forest: Forest, stack: PackedTables, place: int, count: int, pair: Pair) -> None:
    a, nearest, lowest = forest.active[place], STALE, np.inf
    row = forest.distances[a]
    for b in forest.active[place + 1 : count]:
        if _grade(row[b]) < lowest:
            if np.signbit(row[b]):
                row[b] = abs(distance(stack, a, b, pair))
            if _grade(row[b]) < lowest:
                nearest, lowest = b, _grade(row[b])
    forest.nearest[a], forest.lowest[a] = nearest, lowest


@entry
def begin(forest: Forest, stack: PackedTables, first: int, stop: int, pair: Pair) -> None:
    """Find the nearest later slot of these slots, whose distances have just been measured."""
    for slot in range(first, stop):
        _search(forest, stack, slot, len(forest.active), pair)


@inner
def _closest(forest: Forest, stack: PackedTables, count: int, pair: Pair) -> int:
    """The place in `active` of the first slot of the closest pair."""
    while True:
        chosen, lowest = 0, np.inf
        for place in range(count - 1):
            if forest.lowest[forest.active[place]] < lowest:
                chosen, lowest = place, forest.lowest[forest.active[place]]
        if forest.nearest[forest.active[chosen]] != STALE:
            return chosen
        _search(forest, stack, chosen, count, pair)


class _Merger(NamedTuple):
    """What bounds the distances of a new centroid of a and b, given theirs."""

    apart: float
    share: float
    """Of b in the cases of both."""
    pull_a: float
    pull_b: float
    """For the cosine, their shares times their lengths over the centroid's; otherwise 0."""


@small
def _between(forest: Forest, a: int, b: int) -> float:
    return float(abs(forest.distances[min(a, b), max(a, b)]))


@small
def _linked(linkage: int, to_a: float, to_b: float, share: float) -> float:
    if linkage == AVERAGE:
        return to_a + share * (to_b - to_a)
    return min(to_a, to_b) if linkage == SINGLE else max(to_a, to_b)


@small
def _bound(
    forest: Forest, stack: PackedTables, a: int, b: int, other: int, merger: _Merger
) -> float:
    """No more than the distance from `other` to the centroid that has just replaced a."""
    is_metric = stack.metric == VALUE and len(stack.holders) == 0
    if not (is_metric or merger.pull_a + merger.pull_b > 0):
        return 0.0  # Without reading down two columns, which costs more than measuring a policy.
    to_a, to_b, share = _between(forest, a, other), _between(forest, b, other), merger.share
    if is_metric:  # The triangle inequality: the centroid lies between a and b.
        return max(to_a - share * merger.apart, to_b - (1 - share) * merger.apart)
    return 1 - merger.pull_a * (1 - to_a) - merger.pull_b * (1 - to_b)  # Dot products are linear.


@inner
def _join(
    forest: Forest, stack: PackedTables, a: int, b: int, count: int, free: int, pair: Pair
) -> int:
    """Merge b, which has left `active`, into a."""
    distances, linkage = forest.distances, forest.linkage
    share = forest.members[b] / (forest.members[a] + forest.members[b])
    forest.members[a] += forest.members[b]
    pull_a, pull_b = (1 - share) * np.sqrt(stack.squares[a]), share * np.sqrt(stack.squares[b])
    if linkage == CENTROID:
        free = merge_slots(stack, a, b, share, free, pair)
    length = np.sqrt(stack.squares[a])
    is_angle = stack.metric != VALUE and length > _SHORTEST * (pull_a + pull_b)
    scale = 1 / length if is_angle else 0.0
    merger = _Merger(distances[a, b], share, scale * pull_a, scale * pull_b)
    for other in forest.active[:count]:
        if other == a:
            continue
        if linkage == CENTROID:
            new = -abs(max(_bound(forest, stack, a, b, other, merger) - _SLACK, 0.0))
        else:
            new = _linked(linkage, _between(forest, a, other), _between(forest, b, other), share)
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


@entry
def merge_until(
    forest: Forest, stack: PackedTables, done: int, goal: int, free: int, pair: Pair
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
