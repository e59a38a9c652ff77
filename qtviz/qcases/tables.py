"""Many equally shaped Q-tables, stored sparsely."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


def packed(
    firsts: NDArray[Any], sizes: NDArray[Any]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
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
    starts: NDArray[np.int64]
    cells: NDArray[np.int32]
    """Each entry's `state * actions + action`, at most once per table."""
    values: NDArray[np.float64]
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
        return cls(
            (states, actions),
            np.concatenate([[0], np.cumsum(listed.sum(axis=1))]).astype(np.int64),
            np.nonzero(listed)[1].astype(np.int32),
            flat[listed],
            None if counts is None else counts[listed],
        )

    def __len__(self) -> int:
        return len(self.starts) - 1

    def take(self, indices: ArrayLike) -> QTables:
        """The tables at these positions, in this order."""
        chosen = np.asarray(indices, np.int64)
        starts, entries = packed(self.starts[chosen], np.diff(self.starts)[chosen])
        visits = None if self.visits is None else self.visits[entries]
        return QTables(self.shape, starts, self.cells[entries], self.values[entries], visits)

    def dense(self) -> NDArray[np.float64]:
        """All values, shape (cases, states, actions)."""
        return self._spread(self.values)

    def dense_visits(self) -> NDArray[np.int32] | None:
        """All visit counts, shape (cases, states, actions)."""
        return None if self.visits is None else self._spread(self.visits)

    def _spread(self, entries: NDArray[Any]) -> NDArray[Any]:
        flat = np.zeros((len(self), self.shape[0] * self.shape[1]), entries.dtype)
        flat[np.repeat(np.arange(len(self)), np.diff(self.starts)), self.cells] = entries
        return flat.reshape(len(self), *self.shape)
