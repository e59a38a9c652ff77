"""Many equally shaped Q-tables, stored sparsely."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qtviz.runs.errors import QtvizError
from qtviz.runs.progress import Progress
from qtviz.runs.rows import Floats, Ints

LARGEST_VALUE = 1e100
"""Sums of squares of larger values could overflow."""

TIE = 1e-12
"""Values in a row are tied if they differ by less than this share of its largest magnitude."""

_PART_ENTRIES = 100_000


class DamagedCases(QtvizError, ValueError):
    """Cases that cannot be right, such as those of a damaged file."""


def joined_ranges(firsts: NDArray[Any], sizes: NDArray[Any]) -> tuple[Ints, Ints]:
    """Lay stretches of entries end to end: where each then starts, and each entry's old index."""
    starts = np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64)
    return starts, np.arange(starts[-1]) + np.repeat(firsts - starts[:-1], sizes)


@dataclass(frozen=True, eq=False)
class QTables:
    """Table i holds the entries `starts[i]:starts[i + 1]`. An unlisted cell is 0 and unvisited.

    A missing cell, which only imported tables have, is listed with the value NaN.
    """

    shape: tuple[int, int]
    """(states, actions)"""
    starts: Ints
    cells: NDArray[np.int32]
    """Each entry's `state * actions + action`, at most once per table."""
    values: Floats
    visits: NDArray[np.int32] | None = None
    """None if the tables came without counts."""

    @classmethod
    def from_dense(cls, values: ArrayLike, visits: ArrayLike | None = None) -> QTables:
        """From arrays of shape (cases, states, actions)."""
        dense = np.asarray(values, np.float64)
        count, states, actions = dense.shape
        flat = dense.reshape(count, states * actions)
        counts = None if visits is None else np.asarray(visits, np.int32).reshape(flat.shape)
        listed = flat != 0 if counts is None else (flat != 0) | (counts != 0)
        cells = np.arange(flat.shape[1], dtype=np.int32)
        if counts is None and listed.all():
            starts = np.arange(count + 1, dtype=np.int64) * len(cells)
            cells = cells if count == 1 else np.tile(cells, count)
            return cls((states, actions), starts, cells, flat.flatten())
        # NumPy counts a whole array several times as fast as along an axis.
        sizes = [np.count_nonzero(listed)] if count == 1 else listed.sum(axis=1)
        return cls(
            (states, actions),
            np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64),
            np.broadcast_to(cells, flat.shape)[listed],
            flat[listed],
            None if counts is None else counts[listed],
        )

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def owners(self) -> Ints:
        """Each entry's table."""
        return np.repeat(np.arange(len(self)), np.diff(self.starts))

    def checked(self) -> QTables:
        """The same tables, each with ascending cells, safe for a kernel; or `DamagedCases`."""
        size, starts, cells = self.shape[0] * self.shape[1], self.starts, self.cells
        lengths = {len(part) for part in (cells, self.values, self.visits) if part is not None}
        if not len(starts) or starts[0] or lengths != {starts[-1]} or (np.diff(starts) < 0).any():
            raise DamagedCases("The Q-tables' lists of cells do not fit together.")
        if len(self) and not size:
            raise DamagedCases("A Q-table needs at least one state and one action.")
        if not len(cells):
            return self
        if cells.min() < 0 or cells.max() >= size:
            raise DamagedCases(f"A Q-table of {size:,} cells lists a cell that lies outside it.")
        if np.fmax.reduce(self.values) > LARGEST_VALUE or (
            np.fmin.reduce(self.values) < -LARGEST_VALUE
        ):
            raise DamagedCases(
                f"A Q-table holds a value that is infinite or beyond ±{LARGEST_VALUE:g}."
            )
        if self.visits is not None and self.visits.min() < 0:
            raise DamagedCases("A Q-table holds a negative visit count.")
        rising = np.ones(len(cells) + 1, bool)
        rising[1:-1] = cells[1:] > cells[:-1]
        rising[starts] = True
        if rising.all():
            return self
        keys = self.owners * size + cells
        order = np.argsort(keys)
        if not np.diff(keys[order]).all():
            raise DamagedCases("A Q-table lists one of its cells twice.")
        return self._of_entries(starts, order)

    def span(self) -> float:
        """The largest value minus the smallest; 1 if all are equal, when any span will do.

        Never so small that its reciprocal overflows.
        """
        unlisted = len(self.cells) < len(self) * self.shape[0] * self.shape[1]
        start = 0.0 if unlisted else np.nan
        high, low = (each.reduce(self.values, initial=start) for each in (np.fmax, np.fmin))
        span = high - low
        return max(float(span), sys.float_info.min) if span > 0 else 1.0

    def row_starts(self) -> Ints:
        """Where each row that lists anything starts, and then the end. Cells must be ascending."""
        states = self.cells // self.shape[1]
        begins = np.ones(len(states) + 1, bool)
        begins[1:-1] = states[1:] != states[:-1]
        begins[self.starts] = True
        return np.flatnonzero(begins)

    def row_owners(self, bounds: Ints) -> Ints:
        """Given the `row_starts`, each row's table."""
        return np.repeat(np.arange(len(self)), np.diff(np.searchsorted(bounds, self.starts)))

    def row_extremes(self, bounds: Ints, extreme: np.ufunc) -> Floats:
        """Given the `row_starts`, each row's `np.fmin` or `np.fmax`."""
        unlisted = np.where(np.diff(bounds) < self.shape[1], 0.0, np.nan)
        return np.asarray(extreme(extreme.reduceat(self.values, bounds[:-1]), unlisted))

    def rows_visited(self, bounds: Ints, visits: int = 1) -> NDArray[np.bool_]:
        """Given the `row_starts`, the rows that had this many visits.

        Without counts, a row is visited unless all the cells that it has are equal.
        """
        if self.visits is not None:
            return np.add.reduceat(self.visits, bounds[:-1], dtype=np.int64) >= visits
        return self.row_extremes(bounds, np.fmin) < self.row_extremes(bounds, np.fmax)

    def take(self, indices: ArrayLike) -> QTables:
        """The tables at these positions, in this order."""
        chosen = np.asarray(indices, np.int64)
        firsts, sizes = self.starts[:-1][chosen], np.diff(self.starts)[chosen]
        return self._of_entries(*joined_ranges(firsts, sizes))

    def as_rows(self, starts: Ints, entries: Ints) -> QTables:
        """These entries as tables of one state, given where each row starts among them."""
        rows = self._of_entries(starts, entries)
        return replace(rows, shape=(1, self.shape[1]), cells=rows.cells % self.shape[1])

    def parts(self, progress: Progress) -> Iterator[QTables]:
        """Views of a few whole tables at a time, in order; at least one, even if it is empty.

        Work on a part stays in the cache, and is soon done.
        """
        edges = np.flatnonzero(np.diff(self.starts[:-1] // _PART_ENTRIES)) + 1
        for first, stop in pairwise([0, *edges.tolist(), len(self)]):
            progress(first / max(len(self), 1))
            own = slice(self.starts[first], self.starts[stop])
            yield self._of_entries(self.starts[first : stop + 1] - own.start, own)

    def dense(self) -> Floats:
        """All values, shape (cases, states, actions)."""
        return self._spread(self.values)

    def dense_visits(self) -> NDArray[np.int32] | None:
        """All visit counts, shape (cases, states, actions)."""
        return None if self.visits is None else self._spread(self.visits)

    def _of_entries(self, starts: Ints, entries: Ints | slice) -> QTables:
        visits = None if self.visits is None else self.visits[entries]
        return QTables(self.shape, starts, self.cells[entries], self.values[entries], visits)

    def _spread(self, entries: NDArray[Any]) -> NDArray[Any]:
        flat = np.zeros((len(self), self.shape[0] * self.shape[1]), entries.dtype)
        flat[self.owners, self.cells] = entries
        return flat.reshape(len(self), *self.shape)


def best_actions(rows: Floats) -> NDArray[np.bool_]:
    """Which cells are highest along the last axis, ties included."""
    top = np.fmax.reduce(rows, axis=-1, keepdims=True)
    return np.asarray(rows >= top - TIE * np.fmax.reduce(np.abs(rows), axis=-1, keepdims=True))
