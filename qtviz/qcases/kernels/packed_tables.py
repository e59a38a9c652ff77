"""The form in which kernels hold tables, and two of their lists side by side."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qtviz.runs.kernels.jit import bulky, small
from qtviz.runs.rows import Floats, Ints

Cells = NDArray[np.int32]

VALUE, POLICY, COSINE = range(3)

_STRIDE = 16


class PackedTables(NamedTuple):
    """Tables as flat vectors or as lists of cells. The arrays of the other form are empty."""

    metric: int
    ties: int
    states: int
    actions: int
    flat: Floats
    """Shape (tables, columns): vectors whose city-block distance or cosine is the tables'."""
    squares: Floats
    """Each flat vector's squared length."""
    firsts: Ints
    sizes: Ints
    """Each table's stretch of `cells` (ascending), `values` and `counts`."""
    cells: Cells
    values: Floats
    counts: Floats
    """If any cell is missing, all are listed, and this counts the members that have each."""
    visited: NDArray[np.bool_]
    """Shape (tables, states)."""
    best: NDArray[np.uint64]
    """Shape (tables, states): a bit per best action of a visited row, if 64 bits are enough."""
    fingerprints: NDArray[np.uint64]
    """Equal only for identical tables."""


class PairBuffer(NamedTuple):
    """A buffer for two tables side by side, over the cells that either lists."""

    cells: Cells
    x: Floats
    y: Floats


@small
def _list_of(packed: PackedTables, table: int) -> tuple[Cells, Floats]:
    first, stop = packed.firsts[table], packed.firsts[table] + packed.sizes[table]
    return packed.cells[first:stop], packed.values[first:stop]


@small
def first_from(cells: Cells, start: int, cell: int) -> int:
    """The first place from `start` with this cell or a later one, or else the end."""
    while start + _STRIDE < len(cells) and cells[start + _STRIDE] < cell:
        start += _STRIDE
    while start < len(cells) and cells[start] < cell:
        start += 1
    return start


@small
def _copy(cells: Cells, values: Floats, to_cells: Cells, to_values: Floats, zeros: Floats) -> None:
    for i in range(len(cells)):
        to_cells[i], to_values[i], zeros[i] = cells[i], values[i], 0.0


@bulky
def align(packed: PackedTables, a: int, b: int, pair: PairBuffer) -> int:
    """Fill `pair` from two tables, and return its length."""
    (cells_a, values_a), (cells_b, values_b) = _list_of(packed, a), _list_of(packed, b)
    x, y = pair.x, pair.y
    if len(cells_a) < len(cells_b):
        cells_a, values_a, x, cells_b, values_b, y = cells_b, values_b, y, cells_a, values_a, x
    # A centroid's list can be hundreds of times a table's, so it is copied a stretch at a time.
    i = length = 0
    for j in range(len(cells_b) + 1):
        stop = first_from(cells_a, i, cells_b[j]) if j < len(cells_b) else len(cells_a)
        _copy(cells_a[i:stop], values_a[i:stop], pair.cells[length:], x[length:], y[length:])
        i, length = stop, length + stop - i
        if j < len(cells_b):
            shared = i < len(cells_a) and cells_a[i] == cells_b[j]
            pair.cells[length], y[length] = cells_b[j], values_b[j]
            x[length] = values_a[i] if shared else 0.0
            i, length = i + shared, length + 1
    return length
