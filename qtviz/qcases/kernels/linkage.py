"""Lines 7 to 9 of Algorithm 1 (see `clustering.find_clusters`): merging the closest pair.

A cluster has the index of its lowest case. As in Müllner's generic algorithm, each one keeps a
lower bound on the distance to its nearest later cluster, and searches only when that bound is the
lowest. A new centroid's distances start as lower bounds too, and are measured when they matter.
"""

from typing import NamedTuple

import numpy as np

from qtviz.qcases.kernels.centroids import merge_into_centroid
from qtviz.qcases.kernels.distances import distance
from qtviz.qcases.kernels.packed_tables import VALUE, PackedTables, PairBuffer
from qtviz.runs.kernels.jit import entry, inner, small
from qtviz.runs.rows import Floats, Ints

CENTROID, SINGLE, COMPLETE, AVERAGE = range(4)
STALE = -1

_GRID = 2.0**40
_SLACK = 1e-13
_SHORTEST = 0.1
"""A centroid shorter than this share of its parts gets no bounds: rounding would spoil them."""


class Clusters(NamedTuple):
    """The clusters so far. Arrays have an entry per case."""

    linkage: int
    distances: Floats
    """Above the diagonal. With its sign bit set, an entry's magnitude is only a lower bound."""
    active: Ints
    """The clusters that are left, ascending, at the front."""
    nearest: Ints
    """The closest later cluster, or STALE."""
    lowest: Floats
    """The rounded distance to it or, if it is stale, a lower bound on that."""
    members: Ints
    nodes: Ints
    merges: Ints
    heights: Floats
    """These two have an entry per merge."""


@small
def _rounded(gap: float) -> float:
    """The distance on a fixed grid, so that two that differ only by rounding error are tied."""
    return float(np.rint(abs(gap) * _GRID))


@inner
def _update_nearest(
    clusters: Clusters, packed: PackedTables, place: int, count: int, pair: PairBuffer
) -> None:
    a, nearest, lowest = clusters.active[place], STALE, np.inf
    row = clusters.distances[a]
    for b in clusters.active[place + 1 : count]:
        if _rounded(row[b]) < lowest:
            if np.signbit(row[b]):
                row[b] = abs(distance(packed, a, b, pair))
            if _rounded(row[b]) < lowest:
                nearest, lowest = b, _rounded(row[b])
    clusters.nearest[a], clusters.lowest[a] = nearest, lowest


@entry
def find_nearest(
    clusters: Clusters, packed: PackedTables, first: int, stop: int, pair: PairBuffer
) -> None:
    """Find the nearest later cluster of each of these, whose distances have just been measured."""
    for table in range(first, stop):
        _update_nearest(clusters, packed, table, len(clusters.active), pair)


@inner
def _closest(clusters: Clusters, packed: PackedTables, count: int, pair: PairBuffer) -> int:
    """The place in `active` of the first cluster of the closest pair."""
    while True:
        chosen, lowest = 0, np.inf
        for place in range(count - 1):
            if clusters.lowest[clusters.active[place]] < lowest:
                chosen, lowest = place, clusters.lowest[clusters.active[place]]
        if clusters.nearest[clusters.active[chosen]] != STALE:
            return chosen
        _update_nearest(clusters, packed, chosen, count, pair)


class _Merge(NamedTuple):
    """What bounds the distances of a new centroid of a and b, given theirs."""

    gap: float
    share: float
    """b's share of the cases of both."""
    weight_a: float
    weight_b: float
    """For the cosine, their shares times their lengths over the centroid's; otherwise 0."""


@small
def _between(clusters: Clusters, a: int, b: int) -> float:
    return float(abs(clusters.distances[min(a, b), max(a, b)]))


@small
def _linked(linkage: int, to_a: float, to_b: float, share: float) -> float:
    if linkage == AVERAGE:
        return to_a + share * (to_b - to_a)
    return min(to_a, to_b) if linkage == SINGLE else max(to_a, to_b)


@small
def _bound(
    clusters: Clusters, packed: PackedTables, a: int, b: int, other: int, merge: _Merge
) -> float:
    """No more than the distance from `other` to the centroid that has just replaced a."""
    is_metric = packed.metric == VALUE and len(packed.counts) == 0
    if not (is_metric or merge.weight_a + merge.weight_b > 0):
        return 0.0  # Without reading down two columns, which costs more than measuring a policy.
    to_a, to_b, share = _between(clusters, a, other), _between(clusters, b, other), merge.share
    if is_metric:  # The triangle inequality: the centroid lies between a and b.
        return max(to_a - share * merge.gap, to_b - (1 - share) * merge.gap)
    return 1 - merge.weight_a * (1 - to_a) - merge.weight_b * (1 - to_b)  # Dot products are linear.


@inner
def _join(
    clusters: Clusters,
    packed: PackedTables,
    a: int,
    b: int,
    count: int,
    free: int,
    pair: PairBuffer,
) -> int:
    """Merge b, which has left `active`, into a."""
    distances, linkage = clusters.distances, clusters.linkage
    share = clusters.members[b] / (clusters.members[a] + clusters.members[b])
    clusters.members[a] += clusters.members[b]
    weight_a = (1 - share) * np.sqrt(packed.squares[a])
    weight_b = share * np.sqrt(packed.squares[b])
    if linkage == CENTROID:
        free = merge_into_centroid(packed, a, b, share, free, pair)
    length = np.sqrt(packed.squares[a])
    is_angle = packed.metric != VALUE and length > _SHORTEST * (weight_a + weight_b)
    scale = 1 / length if is_angle else 0.0
    merge = _Merge(distances[a, b], share, scale * weight_a, scale * weight_b)
    for other in clusters.active[:count]:
        if other == a:
            continue
        if linkage == CENTROID:
            new = -abs(max(_bound(clusters, packed, a, b, other, merge) - _SLACK, 0.0))
        else:
            to_a, to_b = _between(clusters, a, other), _between(clusters, b, other)
            new = _linked(linkage, to_a, to_b, share)
        if other < a and _rounded(new) <= clusters.lowest[other] and np.signbit(new):
            new = abs(distance(packed, other, a, pair))
        distances[min(a, other), max(a, other)] = new
        nearest, lowest, rounded = clusters.nearest[other], clusters.lowest[other], _rounded(new)
        if other < a and (rounded < lowest or (rounded == lowest and a <= nearest)):
            clusters.nearest[other], clusters.lowest[other] = a, rounded
        elif nearest in (a, b):
            clusters.nearest[other] = STALE
    clusters.nearest[a], clusters.lowest[a] = STALE, -1.0
    return free


@entry
def merge_closest(
    clusters: Clusters, packed: PackedTables, done: int, goal: int, free: int, pair: PairBuffer
) -> tuple[int, int]:
    """Merge until `goal` merges are made or the lists are full. Returns new `done` and `free`."""
    leaves = len(clusters.active)
    while done < goal:
        count = leaves - done
        chosen = _closest(clusters, packed, count, pair)  # lines 7 and 8
        a = clusters.active[chosen]
        b = clusters.nearest[a]
        full = free + packed.sizes[a] + packed.sizes[b] > len(packed.cells)
        if clusters.linkage == CENTROID and full:
            break
        for place in range(chosen + 1, count - 1):
            if clusters.active[place] >= b:
                clusters.active[place] = clusters.active[place + 1]
        clusters.merges[done, 0], clusters.merges[done, 1] = clusters.nodes[a], clusters.nodes[b]
        clusters.heights[done], clusters.nodes[a] = clusters.distances[a, b], leaves + done
        free = _join(clusters, packed, a, b, count - 1, free, pair)  # line 9
        done += 1
    return done, free
