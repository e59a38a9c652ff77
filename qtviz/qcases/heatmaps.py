"""What a heatmap shows: a case, a centroid, the spread in a set, or a difference."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qtviz.qcases.modes import Mode, values_in_mode
from qtviz.qcases.tables import QTables, best_actions
from qtviz.qcases.tree import Cut, Tree
from qtviz.runs.progress import Progress, silent, stage

_BLOCK = 16
_BLOCK_VALUES = 4_000_000
_ALIGNED_MERGES = 128
_KEPT_VALUES = 4_000_000
_CANCELLATION = 1e-14


@dataclass(frozen=True, eq=False)
class TableMap:
    """Each array has shape (states, actions)."""

    values: NDArray[np.float64]
    """Never NaN: 0 where missing."""
    visited: NDArray[np.bool_]
    missing: NDArray[np.bool_]
    signed: bool
    """Whether the values want a diverging scale centred on zero."""

    @property
    def visited_rows(self) -> NDArray[np.bool_]:
        return np.asarray(self.visited.any(axis=1))

    def rows(self, states: NDArray[np.int64]) -> "TableMap":
        """Only these states, in this order."""
        return TableMap(
            self.values[states], self.visited[states], self.missing[states], self.signed
        )


def case_map(tables: QTables, case: int, mode: Mode = "raw") -> TableMap:
    """The table at one position."""
    return centroid_map(tables, [case], mode)


def centroid_map(
    tables: QTables, cases: ArrayLike, mode: Mode = "centred", progress: Progress = silent
) -> TableMap:
    """The mean of the tables at these positions, that mean's best actions, or all their visits.

    Each cell is the mean of the tables that have it.
    """
    chosen = tables.take(cases).checked()
    return _centroid(_totals(chosen, _summed_as(mode), progress), len(chosen), mode)


def spread_map(
    tables: QTables, cases: ArrayLike, mode: Mode = "centred", progress: Progress = silent
) -> TableMap:
    """Each cell's standard deviation over the tables at these positions."""
    chosen = tables.take(cases).checked()
    total, visits, absent = _totals(chosen, mode, stage(progress, 0.0, 0.6))
    counts = np.maximum(len(chosen) - absent, 1)
    parts = chosen.parts(stage(progress, 0.6, 1.0))
    squares = sum(values_in_mode(part, mode).squared().total() for part in parts) / counts
    variance = squares - (total / counts) ** 2
    noise = _CANCELLATION * len(chosen) * squares.max(axis=1, keepdims=True)
    spread = np.sqrt(np.where(variance > noise, variance, 0.0))
    return TableMap(spread, visits > 0, absent == len(chosen), signed=False)


def difference_map(first: TableMap, second: TableMap) -> TableMap:
    """The first minus the second, wherever both have a value."""
    missing = first.missing | second.missing
    values = np.where(missing, 0.0, first.values - second.values)
    return TableMap(values, (first.visited | second.visited) & ~missing, missing, signed=True)


def side_by_side(maps: Sequence[TableMap]) -> TableMap:
    """Equally shaped maps as one, with an unvisited column between each and the next."""

    def joined(parts: list[NDArray[Any]]) -> NDArray[Any]:
        gap = np.zeros_like(parts[0][:, :1])
        return np.hstack([piece for part in parts for piece in (gap, part)][1:])

    return TableMap(
        joined([each.values for each in maps]),
        joined([each.visited for each in maps]),
        joined([each.missing for each in maps]),
        maps[0].signed,
    )


class Centroids:
    """The centroid of any node of a tree, fast enough to follow a dragged cut.

    A node is a stretch of the leaf order, so it is mostly whole blocks that were summed in advance.
    Blocks also end where the last merges part, so the nodes of most cuts are nothing else.
    """

    def __init__(
        self, tables: QTables, tree: Tree, mode: Mode = "centred", progress: Progress = silent
    ) -> None:
        self._tables, self._layout, self._mode = tables.checked(), tree.layout, mode
        count, cells = len(tables), tables.shape[0] * tables.shape[1]
        most = max(_BLOCK_VALUES // cells, 1)
        last_merges = tree.merges[::-1][: min(_ALIGNED_MERGES, most // 4)]
        regular = np.arange(0, count, max(_BLOCK, -(-count // most)))
        self._edges = sorted(
            {*regular.tolist(), *self._layout.starts[last_merges[:, 1]].tolist(), count}
        )
        self._blocks = np.empty((len(self._edges) - 1, 3, *tables.shape))
        for block, (start, stop) in enumerate(pairwise(self._edges)):
            progress(start / count)
            self._blocks[block] = self._sum(self._layout.order[start:stop])
        self.of_node = lru_cache(maxsize=max(_KEPT_VALUES // cells, 1))(self._of_node)

    def of_cut(self, cut: Cut, most: int = 12) -> dict[int, TableMap]:
        """The centroids of the `most` largest clusters, by label."""
        return {label: self.of_node(int(cut.nodes[label])) for label in sorted(cut.largest(most))}

    def _of_node(self, node: int) -> TableMap:
        start, stop = int(self._layout.starts[node]), int(self._layout.stops[node])
        first, last = bisect_left(self._edges, start), bisect_right(self._edges, stop) - 1
        totals, order = self._blocks[first:last].sum(axis=0), self._layout.order
        rest = order[start:stop]
        if first < last:
            rest = np.append(order[start : self._edges[first]], order[self._edges[last] : stop])
        if len(rest):
            totals += self._sum(rest)
        return _centroid(totals, stop - start, self._mode)

    def _sum(self, cases: NDArray[np.int64]) -> NDArray[np.float64]:
        return _totals(self._tables.take(cases), _summed_as(self._mode), silent)


def _summed_as(mode: Mode) -> Mode:
    return "centred" if mode == "policy" else mode


def _totals(tables: QTables, mode: Mode, progress: Progress) -> NDArray[np.float64]:
    """Shape (3, states, actions): the sums of the values, of the visits and of the absences."""
    values, visits, absent = totals = np.zeros((3, *tables.shape))
    for part in tables.parts(progress):
        values += values_in_mode(part, mode).total()
        visits += values_in_mode(part, "visits").total()
        np.add.at(absent.ravel(), part.cells[np.isnan(part.values)], 1)
    return totals


def _centroid(totals: NDArray[np.float64], count: int, mode: Mode) -> TableMap:
    values, visits, absent = totals
    visited, missing = visits > 0, absent == count
    if mode != "visits":
        values = values / np.maximum(count - absent, 1)
    if mode == "policy":
        best = best_actions(np.where(missing, np.nan, values))
        values = (best & visited.any(axis=1, keepdims=True)) * 1.0
    return TableMap(np.where(missing, 0.0, values), visited, missing, mode in ("raw", "centred"))
