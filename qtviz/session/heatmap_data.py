"""Which tables a heatmap of the explorer shows, and which of their rows."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.differences import MAX_COMPARED
from qtviz.qcases.heatmaps import TableMap, centroid_map, difference_map, side_by_side, spread_map
from qtviz.qcases.invariants import Invariants
from qtviz.qcases.modes import Mode
from qtviz.runs.progress import Progress, silent
from qtviz.runs.rows import Ints
from qtviz.session.prepared_analysis import ClusteredCases

View = Literal["table", "spread", "difference"]
RowFilter = Literal["all", "visited", "invariant", "differing"]
RowOrder = Literal["state", "contrast", "agreement"]

_MAX_CELLS_SIDE_BY_SIDE = 800_000


class HeatmapData(NamedTuple):
    title: str
    table: TableMap
    mode: Mode
    view: View = "table"
    groups: tuple[int, ...] = ()
    """Those that lie side by side in it."""


def heatmap_data(
    clustering: ClusteredCases,
    view: View,
    mode: Mode,
    chosen: Ints,
    pinned: Ints,
    progress: Progress = silent,
) -> HeatmapData:
    """With no case chosen: the newest case, the spread of all, or the two largest groups."""
    tables, every = clustering.base.tables, np.arange(len(clustering.base))
    if view == "spread":
        cases = _peers(clustering, chosen) if len(chosen) else every
        title = f"How much the values vary within {clustering.name(cases)}"
        return HeatmapData(title, spread_map(tables, cases, mode, progress), mode, view)
    if view == "difference":
        sides = _two_sides(clustering, chosen, pinned)
        table = difference_map(*(centroid_map(tables, side, mode, progress) for side in sides))
        return HeatmapData(" minus ".join(map(clustering.name, sides)), table, mode, view)
    cases = chosen if len(chosen) else every[-1:]
    name = clustering.name(cases)
    title = f"The mean table of {name}" if len(cases) > 1 else f"What {name} has learned"
    return HeatmapData(title, centroid_map(tables, cases, mode, progress), mode)


def group_means(clustering: ClusteredCases, mode: Mode, progress: Progress = silent) -> HeatmapData:
    """The mean tables of the largest groups, as many as can be told apart."""
    tables, grouping = clustering.base.tables, clustering.grouping
    most = min(max(_MAX_CELLS_SIDE_BY_SIDE // math.prod(tables.shape), 2), MAX_COMPARED)
    groups = tuple(grouping.largest(most))
    if grouping.clusters:
        of_cut = clustering.prepared.centroids(mode, progress).of_cut(clustering.cut, most)
        maps = [of_cut[each] for each in groups]
    else:
        maps = [centroid_map(tables, grouping.members(each), mode, progress) for each in groups]
    title = f"Mean tables by {grouping.name}"
    return HeatmapData(title, side_by_side(maps), mode, groups=groups)


def arranged_rows(
    table: TableMap,
    states: Sequence[str],
    invariants: Invariants | None,
    keep: RowFilter,
    order: RowOrder,
    words: str,
    differing: NDArray[np.bool_] | None = None,
) -> Ints:
    """The states to show, from the top. Their names must contain `words`.

    If no state is known to be `differing`, that filter keeps the visited ones.
    """
    rows = np.arange(len(states))
    if order == "contrast":
        values = np.where(table.visited & ~table.missing, table.values, np.nan)
        contrast = np.fmax.reduce(values, axis=1) - np.fmin.reduce(values, axis=1)
        rows = np.argsort(-contrast, kind="stable")
    elif order == "agreement" and invariants:
        rows = invariants.ranking
    if keep == "differing" and differing is not None and differing.any():
        rows = rows[differing[rows]]
    elif keep in ("visited", "differing"):
        rows = rows[table.visited_rows[rows]]
    elif keep == "invariant":
        rows = rows[invariants.invariant[rows]] if invariants else rows[:0]
    if words := words.casefold():
        rows = rows[np.array([words in states[row].casefold() for row in rows.tolist()], bool)]
    return rows


def _peers(clustering: ClusteredCases, chosen: Ints) -> Ints:
    """The chosen cases or, if there is only one, its whole group."""
    grouping = clustering.grouping
    return grouping.members(grouping.codes[chosen[0]]) if len(chosen) == 1 else chosen


def _two_sides(clustering: ClusteredCases, chosen: Ints, pinned: Ints) -> tuple[Ints, Ints]:
    """What a difference subtracts: the pinned cases, one of two cases or groups, or the rest."""
    every, labels = np.arange(len(clustering.base)), clustering.grouping.codes
    if len(pinned):
        return chosen if len(chosen) else every[-1:], pinned
    if len(chosen) == 2:
        return chosen[1:], chosen[:1]
    if len(chosen) in (0, len(every)):
        largest = [clustering.grouping.members(each) for each in clustering.grouping.largest(2)]
        return largest[0], largest[-1]
    if len(np.unique(labels[chosen])) == 2:
        first = labels[chosen] == labels[chosen].min()
        return chosen[first], chosen[~first]
    return chosen, np.setdiff1d(every, chosen)
