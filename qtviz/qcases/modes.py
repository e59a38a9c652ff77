"""The four ways to read a Q-table, applied to sparse tables without making them dense."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.equations import norm, row_mean
from qtviz.qcases.tables import TIE, QTables

Mode = Literal["raw", "centred", "policy", "visits"]
"""`policy` is 1 for a visited row's best actions and otherwise 0. Without counts, `visits` is 1
throughout a row that is not constant."""


class TableValues(NamedTuple):
    """Tables in some mode: a background for each row that lists anything, and its entries."""

    tables: QTables
    bounds: NDArray[np.int64]
    """The tables' `row_starts`."""
    entries: NDArray[np.float64]
    """0 where a cell is missing."""
    backgrounds: NDArray[np.float64]
    """The value of the row's unlisted cells."""

    @property
    def row_states(self) -> NDArray[np.int32]:
        return self.tables.cells[self.bounds[:-1]] // self.tables.shape[1]

    @property
    def offsets(self) -> NDArray[np.float64]:
        """Each entry minus its row's background."""
        return self.entries - np.repeat(self.backgrounds, np.diff(self.bounds))

    @property
    def row_squares(self) -> NDArray[np.float64]:
        """Each row's squared length."""
        unlisted = self.tables.shape[1] - np.diff(self.bounds)
        listed = np.add.reduceat(self.entries**2, self.bounds[:-1])
        return np.asarray(listed + unlisted * self.backgrounds**2)

    def squared(self) -> "TableValues":
        return self._replace(entries=self.entries**2, backgrounds=self.backgrounds**2)

    def total(self) -> NDArray[np.float64]:
        """The sum of the tables, shape (states, actions)."""
        states, actions = self.tables.shape
        listed = np.bincount(self.tables.cells, self.offsets, states * actions)
        backgrounds = np.bincount(self.row_states, self.backgrounds, states)
        return np.add(listed.reshape(states, actions), backgrounds[:, None], dtype=np.float64)


def values_in_mode(tables: QTables, mode: Mode) -> TableValues:
    """Checked tables in a mode."""
    bounds, values, actions = tables.row_starts(), tables.values, tables.shape[1]
    firsts, sizes, missing = bounds[:-1], np.diff(bounds), np.isnan(values)
    backgrounds = np.zeros(len(firsts))
    if mode == "raw":
        entries = values
    elif mode == "visits" and tables.visits is not None:
        entries = tables.visits.astype(np.float64)
    elif mode == "centred":
        top = tables.row_extremes(bounds, np.fmax)
        shifted = values - np.repeat(top, sizes)
        shifted[missing] = 0.0
        present = actions - np.diff(np.searchsorted(np.flatnonzero(missing), bounds))
        means = row_mean(np.add.reduceat(shifted, firsts) - (actions - sizes) * top, present)
        entries = norm(shifted, np.repeat(means, sizes))
        backgrounds = np.where(sizes < actions, norm(-top, means), 0.0)
    else:
        visited = tables.rows_visited(bounds)
        entries = np.repeat(visited, sizes).astype(np.float64)
        backgrounds[visited & (sizes < actions)] = 1.0
        if mode == "policy":
            bottom, top = (tables.row_extremes(bounds, each) for each in (np.fmin, np.fmax))
            cutoff = top - TIE * np.maximum(top, -bottom)
            entries *= values >= np.repeat(cutoff, sizes)
            backgrounds *= cutoff <= 0
    return TableValues(tables, bounds, np.where(missing, 0.0, entries), backgrounds)
