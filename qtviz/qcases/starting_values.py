"""Which cells of tables without visit counts still hold the value that they started from.

That all cases share a value does not show it: independent agents converge to the same values too.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.tables import QTables
from qtviz.runs.progress import Progress

_MIN_RANDOM_CELLS = 8
_SAME = 1e-9


class StartingValues(NamedTuple):
    constant: float
    """The commonest value, other than 0, that fills whole rows; NaN if there is none."""
    random: NDArray[np.bool_] | None
    """Shape (states, actions): the cells that all cases keep from one random start, if any."""

    def changed(self, rows: NDArray[np.float64], states: NDArray[np.int64]) -> NDArray[np.bool_]:
        """The cells of these states' rows that were learned. A 0 is always taken for a start."""
        changed: NDArray[np.bool_] = (np.abs(rows) > 0) & (rows != self.constant)
        return changed if self.random is None else changed & ~self.random[states]


def starting_values(tables: QTables, progress: Progress) -> StartingValues:
    """What checked tables show of how they were initialised."""
    if not len(tables):
        return StartingValues(np.nan, None)
    first = tables.take([0]).dense().ravel()
    shared, constants = np.nan_to_num(first) != 0, [np.empty(0)]
    for part in tables.parts(progress):
        bounds = part.row_starts()
        low, high = (part.row_extremes(bounds, extreme) for extreme in (np.fmin, np.fmax))
        present = np.add.reduceat(~np.isnan(part.values), bounds[:-1], dtype=np.int64)
        constants.append(low[(low == high) & (low != 0) & (present > 1)])
        if shared.any():
            same = part.cells[part.values == first[part.cells]]
            shared &= np.bincount(same, minlength=len(first)) == len(part)
    values, counts = np.unique(np.concatenate(constants), return_counts=True)
    constant = float(values[counts.argmax()]) if len(values) else np.nan
    # A converged value recurs in a table, wherever two actions lead to one state or equally far
    # from the goal. A random one does not.
    shared &= first != constant
    random = (shared & _occurs_once(first) if shared.any() else shared).reshape(tables.shape)
    in_whole_rows = random[random.all(axis=1)].size
    drawn = max(in_whole_rows, random.sum() * (2 * random.sum() >= shared.sum()))
    return StartingValues(constant, random if drawn >= _MIN_RANDOM_CELLS else None)


def _occurs_once(values: NDArray[np.float64]) -> NDArray[np.bool_]:
    order = np.argsort(values)
    repeats = np.isclose(values[order[1:]], values[order[:-1]], rtol=_SAME, atol=0)
    once = np.ones(len(values), bool)
    once[order[1:][repeats]] = once[order[:-1][repeats]] = False
    return once
