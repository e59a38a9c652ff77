"""Builds the tree of a case base. Numba is loaded when a tree is first built."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.base import CaseBase
from qtviz.qcases.settings import DEFAULTS, AnalysisSettings, Linkage
from qtviz.qcases.similarity import to_similarity
from qtviz.qcases.tree import Tree
from qtviz.runs.progress import Progress, silent, stage

if TYPE_CHECKING:
    from qtviz.qcases.kernels.stack import Stack

_MOST_LISTED_WORK = 4_000_000_000
"""Leaves × listed cells, for tables that can only be compared entry by entry."""
_FEWEST_SAMPLED = 500
_MERGES_AT_ONCE = 16


def build_tree(
    base: CaseBase, settings: AnalysisSettings = DEFAULTS, progress: Progress = silent
) -> Tree:
    """Merge the most similar pair of clusters until one is left; ties go to the lowest cases.

    Past `settings.tree_limit` cases, the leaves are a seeded sample. Large tables that have missing
    cells or very few cells in common are slow to compare, and are sampled sooner.
    """
    tables, count = base.tables.checked(), len(base)
    leaves, hosts = np.arange(count), np.arange(count)
    if count < 2:
        return Tree(np.empty((0, 2), np.int64), np.empty(0), leaves, hosts)

    from qtviz.qcases.stacks import is_slow, stack_of

    span, limit = settings.span or tables.span(), settings.tree_limit
    stack = stack_of(tables, settings, span, stage(progress, 0.0, 0.05))
    progress = stage(progress, 0.05, 1.0)
    if is_slow(stack):
        limit = min(limit, max(_FEWEST_SAMPLED, _MOST_LISTED_WORK // max(len(stack.cells), 1)))
    if count > limit:
        leaves = np.sort(np.random.default_rng(0).choice(count, limit, replace=False))
        order = np.concatenate([leaves, np.setdiff1d(hosts, leaves)])
        del stack
        stack = stack_of(tables.take(order), settings, span, stage(progress, 0.0, 0.05))
        hosts[order] = _nearest_leaves(stack, limit, stage(progress, 0.05, 0.6))
        progress = stage(progress, 0.6, 1.0)
    merges, distances = _link(stack, len(leaves), settings.linkage, progress)
    return Tree(merges, to_similarity(distances, settings.similarity), leaves, hosts)


def _nearest_leaves(stack: Stack, leaves: int, progress: Progress) -> NDArray[np.int64]:
    """For each slot, the most similar of the first `leaves` slots."""
    from qtviz.qcases.stacks import in_bands, measure

    nearest = np.arange(len(stack.sizes))

    def assign(band: slice) -> None:
        distances = np.empty((band.stop - band.start, leaves))
        measure(stack, band.start, 0, distances)
        nearest[band] = distances.argmin(axis=1)

    in_bands(assign, range(leaves, len(nearest)), stack, progress)
    return nearest


def _link(
    stack: Stack, count: int, linkage: Linkage, progress: Progress
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """The merges of the first `count` slots, and their distances. Uses the stack up."""
    from qtviz.qcases.kernels import linkage as kernels
    from qtviz.qcases.stacks import in_bands, is_slow, measure, pair_for, repacked

    forest = kernels.Forest(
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
        measure(stack, band.start, 0, forest.distances[band], skip=band.start)
        kernels.begin(forest, stack, band.start, band.stop, pair)

    pair = pair_for(stack)
    in_bands(fill, range(count), stack, stage(progress, 0.0, 0.6))
    done, free = 0, len(stack.cells)
    while done < count - 1:
        progress(0.6 + 0.4 * done / count)
        goal = min(done + (1 if is_slow(stack) else _MERGES_AT_ONCE), count - 1)
        done, free = kernels.merge_until(forest, stack, done, goal, free, pair)
        if done < goal:
            stack, free = repacked(stack, forest.active[: count - done])
    return forest.merges, forest.heights
