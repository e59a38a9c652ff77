"""Builds the tree of a case base. Numba is loaded when a tree is first built."""

from __future__ import annotations

from math import ceil
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.base import CaseBase
from qtviz.qcases.layout import node_sizes
from qtviz.qcases.own_tree import own_tree
from qtviz.qcases.settings import DEFAULTS, AnalysisSettings, Linkage
from qtviz.qcases.similarity import to_similarity
from qtviz.qcases.tables import QTables
from qtviz.qcases.tree import Tree
from qtviz.runs.progress import Progress, silent, stage

if TYPE_CHECKING:
    from qtviz.qcases.kernels.packed_tables import PackedTables

_MAX_LISTED_WORK = 4_000_000_000
"""Leaves × listed cells, for tables that can only be compared entry by entry."""
_MIN_SAMPLED = 500
_MERGES_AT_ONCE = 16
_OUTLYING_LEAVES = 0.05
"""The share of a sampled tree's leaves that is kept for the cases least like the others."""
_MIRRORING_PASSES = 3
_ROUNDING = 1e-6


def build_tree(
    base: CaseBase, settings: AnalysisSettings = DEFAULTS, progress: Progress = silent
) -> Tree:
    """Merge the most similar pair of clusters until one is left; ties go to the lowest cases.

    Past `settings.tree_limit` cases, the leaves are a seeded sample and the cases least like it.
    Large tables that have missing cells or very few cells in common are slow to compare, and are
    sampled sooner.
    """
    tables, count = base.tables.checked(), len(base)
    leaves, leaf_of = np.arange(count), np.arange(count)
    if count < 2:
        return Tree(np.empty((0, 2), np.int64), np.empty(0), leaves, leaf_of)

    from qtviz.qcases.packing import is_sparse, lower_bounds, pack_tables

    if settings.similarity == "own":
        return own_tree(base, settings.linkage)
    span, limit = settings.span or tables.span(), settings.tree_limit
    packed = pack_tables(tables, settings, span, stage(progress, 0.0, 0.05))
    progress = stage(progress, 0.05, 1.0)
    if is_sparse(packed):
        limit = min(limit, max(_MIN_SAMPLED, _MAX_LISTED_WORK // max(len(packed.cells), 1)))
    if count > limit:
        del packed
        leaves, leaf_of = _sample(tables, limit, settings, span, stage(progress, 0.0, 0.6))
        tables, progress = tables.take(leaves), stage(progress, 0.6, 1.0)
        packed = pack_tables(tables, settings, span, stage(progress, 0.0, 0.0))
    bounds = lower_bounds(tables, packed, span) if settings.linkage == "centroid" else None
    merges, distances = find_clusters(
        packed, len(leaves), settings.linkage, stage(progress, 0.0, 0.95), bounds
    )
    if settings.linkage == "centroid":  # The centroids have overwritten the tables.
        del packed
        packed = pack_tables(tables, settings, span, stage(progress, 0.95, 0.97))
    _order_leaves(packed, merges, stage(progress, 0.97, 1.0))
    return Tree(merges, to_similarity(distances, settings.similarity), leaves, leaf_of)


def _sample(
    tables: QTables, limit: int, settings: AnalysisSettings, span: float, progress: Progress
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The cases that become leaves, and each case's most similar leaf.

    A random sample would miss a rare outlier, so the cases farthest from it are leaves too.
    """
    from qtviz.qcases.packing import fill_distances, in_bands, pack_tables

    cases = np.arange(len(tables))
    nearest, gap = cases.copy(), np.full(len(tables), np.inf)

    def add_leaves(new: NDArray[np.int64], progress: Progress) -> None:
        nearest[new], gap[new] = new, -np.inf
        order = np.concatenate([new, np.flatnonzero(gap > -np.inf)])
        packed = pack_tables(tables.take(order), settings, span, stage(progress, 0.0, 0.1))

        def assign(band: slice) -> None:
            distances = np.empty((band.stop - band.start, len(new)))
            fill_distances(packed, band.start, 0, distances)
            least = distances.min(axis=1)
            closer = least < gap[order[band]]
            moved = order[band][closer]
            nearest[moved], gap[moved] = new[distances.argmin(axis=1)[closer]], least[closer]

        in_bands(assign, range(len(new), len(order)), packed, stage(progress, 0.1, 1.0))

    outlying = ceil(_OUTLYING_LEAVES * limit)
    drawn = np.random.default_rng(0).choice(len(tables), limit - outlying, replace=False)
    add_leaves(np.sort(drawn), stage(progress, 0.0, 0.9))
    add_leaves(np.argsort(-gap, kind="stable")[:outlying], stage(progress, 0.9, 1.0))
    leaves = np.flatnonzero(nearest == cases)
    return leaves, leaves.searchsorted(nearest)


def _order_leaves(packed: PackedTables, merges: NDArray[np.int64], progress: Progress) -> None:
    """Swap children in `merges` so that similar leaves lie side by side."""
    from qtviz.qcases.kernels.leaf_order import join_at_closest_ends, mirror_subtrees
    from qtviz.qcases.packing import pair_buffer

    pair, order = pair_buffer(packed), np.empty(len(merges) + 1, np.int64)
    sizes = node_sizes(merges, np.ones_like(order))
    mirrored, starts = np.zeros(len(sizes), bool), np.zeros_like(sizes)
    join_at_closest_ends(packed, merges, np.empty((len(sizes), 2), np.int64), mirrored, pair)
    mirror_subtrees(packed, merges, sizes, mirrored, starts, order, False, pair)
    for done in range(_MIRRORING_PASSES):
        progress(done / _MIRRORING_PASSES)
        if not mirror_subtrees(packed, merges, sizes, mirrored, starts, order, True, pair):
            break


def find_clusters(
    packed: PackedTables,
    count: int,
    linkage: Linkage,
    progress: Progress,
    bounds: PackedTables | None = None,
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Algorithm 1 of Hogg et al., FindClusters. Returns the merges and their distances.

    Line 8 takes any pair of similar clusters; we take the most similar. We also go on until one
    cluster is left, so that `Tree.cut_at` gives the paper's result for any threshold k.
    Centroids overwrite the packed tables. With `bounds`, a distance is measured only if it matters.
    """
    from qtviz.qcases.kernels import linkage as kernels
    from qtviz.qcases.packing import fill_distances, in_bands, is_sparse, pair_buffer, repacked

    # Lines 1 to 3: each case is a cluster of its own.
    clusters = kernels.Clusters(
        linkage=getattr(kernels, linkage.upper()),
        distances=np.empty((count, count)),
        active=np.arange(count),
        nearest=np.full(count, kernels.STALE),
        lowest=np.empty(count),
        members=np.ones(count, np.int64),
        nodes=np.arange(count),
        merges=np.empty((count - 1, 2), np.int64),
        heights=np.empty(count - 1),
    )

    def fill(band: slice) -> None:
        fill_distances(bounds or packed, band.start, 0, clusters.distances[band], skip=band.start)
        if bounds:
            clusters.distances[band, band.start :] *= -(1 - _ROUNDING)
        kernels.find_nearest(clusters, packed, band.start, band.stop, pair_buffer(packed))

    in_bands(fill, range(count), bounds or packed, stage(progress, 0.0, 0.6))
    done, free, pair = 0, len(packed.cells), pair_buffer(packed)
    while done < count - 1:  # Line 5: while there is more than one cluster,
        progress(0.6 + 0.4 * done / count)
        goal = min(done + (1 if is_sparse(packed) else _MERGES_AT_ONCE), count - 1)
        # lines 7 to 9: replace the most similar pair by its union, a few times between reports.
        done, free = kernels.merge_closest(clusters, packed, done, goal, free, pair)
        if done < goal:
            packed, free = repacked(packed, clusters.active[: count - done])
    return clusters.merges, clusters.heights
