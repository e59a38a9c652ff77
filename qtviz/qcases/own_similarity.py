"""A user's own similarity of tables, as numbers: all that is kept of their function or matrix."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from qtviz.runs.record import STEP
from qtviz.runs.rows import Floats, Ints

PAIR = np.dtype([STEP, ("value", "<f8")])
"""A row of a record's `similarities`. A case has a row for each case before it."""


@dataclass(frozen=True, eq=False)
class OwnSimilarity:
    name: str
    pairs: Floats
    """The matrix below its diagonal, row by row."""
    rows: Ints
    """Each case's row of that matrix, ascending."""
    centroid_tree: Any = None
    """`Tree.to_data` of these cases under centroid linkage, which only the function can give."""

    def take(self, positions: Ints) -> OwnSimilarity:
        if len(positions) == len(self.rows):
            return self
        return replace(self, rows=self.rows[positions], centroid_tree=None)

    def between(self, first: ArrayLike, second: ArrayLike) -> Floats:
        """The matrix of the cases at these positions against those at these."""
        a, b = (self.rows[np.asarray(each, np.int64)] for each in (first, second))
        matrix = np.ones((len(a), len(b)))
        for line, row in zip(matrix, a.tolist(), strict=True):
            high, low = np.maximum(row, b), np.minimum(row, b)
            line[high > low] = self.pairs[(high * (high - 1) // 2 + low)[high > low]]
        return matrix

    def matrix(self) -> Floats:
        return self.between(*[np.arange(len(self.rows))] * 2)


def pairs_of(matrix: Floats) -> Floats:
    return np.asarray(matrix[np.tri(len(matrix), k=-1, dtype=bool)])
