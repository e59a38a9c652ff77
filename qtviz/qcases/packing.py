"""Tables made ready for the distance kernels. Importing this module loads Numba."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.equations import centred, value_distance
from qtviz.qcases.kernels.centroids import flatten, summarise
from qtviz.qcases.kernels.distances import fill, from_products
from qtviz.qcases.kernels.packed_tables import COSINE, POLICY, VALUE, PackedTables, PairBuffer
from qtviz.qcases.kernels.rows import OPTIMISTIC, PARTIAL, PESSIMISTIC
from qtviz.qcases.settings import AnalysisSettings
from qtviz.qcases.tables import QTables, joined_ranges
from qtviz.qcases.vectors import TableVectors
from qtviz.runs.progress import Progress, silent
from qtviz.runs.rows import Floats, Ints

_BAND = 64
"""The rows of a distance matrix that are filled at a time: their tables stay in the cache."""
_BAND_ENTRIES = 2_000_000
"""Rows × listed cells of a band, for tables that are compared entry by entry."""

_METRICS = {"value": VALUE, "policy": POLICY, "cosine": COSINE}
_TIES = {"partial": PARTIAL, "pessimistic": PESSIMISTIC, "optimistic": OPTIMISTIC}
_MAX_FLAT_VALUES = 160_000_000
_FLAT_SPEED_UP = 100
_BOUND_COLUMNS = 256
_MAX_BITS = 64
_MAX_THREADS = 8
_LANES = 16
"""Vectors are padded with zeros to a multiple of this, which spares their loops a slow tail."""


def pack_tables(
    tables: QTables, settings: AnalysisSettings, span: float, progress: Progress
) -> PackedTables:
    """Pack checked tables in the fastest form that they allow."""
    count, (states, actions) = len(tables), tables.shape
    packed = PackedTables(
        _METRICS[settings.similarity],
        _TIES[settings.ties],
        states,
        actions,
        flat=np.empty((0, 0)),
        squares=np.zeros(count),
        firsts=np.zeros(count, np.int64),
        sizes=np.zeros(count, np.int64),
        cells=np.empty(0, np.int32),
        values=np.empty(0),
        counts=np.empty(0),
        visited=np.empty((0, 0), bool),
        best=np.empty((0, 0), np.uint64),
        fingerprints=np.zeros(count, np.uint64),
    )
    missing = bool(np.isnan(tables.values).any())
    if packed.metric != POLICY and not missing:
        used = np.zeros(states * actions, bool)
        used[tables.cells] = True
        size = count * (np.count_nonzero(used) + states)
        if size <= min(_MAX_FLAT_VALUES, _FLAT_SPEED_UP * (len(tables.cells) + count)):
            flat = _flat(tables, used, packed.metric, span, progress)
            return packed._replace(flat=flat, squares=np.einsum("ij,ij->i", flat, flat))
    if packed.metric == POLICY:
        visited = np.concatenate([_visited(part) for part in tables.parts(progress)])
        packed = packed._replace(visited=visited)
        if actions <= _MAX_BITS and not missing:
            packed = packed._replace(best=np.zeros((count, states + -states % _LANES), np.uint64))
    starts, cells, values = tables.starts, tables.cells, tables.values
    if missing:
        starts = np.arange(count + 1) * states * actions
        cells = np.tile(np.arange(states * actions), count)
        values = centred(tables.dense()).ravel()
        packed = packed._replace(counts=np.isfinite(values).astype(float))
    packed = packed._replace(
        firsts=starts[:-1].astype(np.int64),
        sizes=np.diff(starts).astype(np.int64),
        cells=cells.astype(np.int32),
        values=values / (span if packed.metric == VALUE else 1.0),
    )
    summarise(packed, 0, count)
    return packed


def lower_bounds(tables: QTables, packed: PackedTables, span: float) -> PackedTables | None:
    """For tables that are slow to compare by value, stand-ins that are never farther apart."""
    if not is_sparse(packed) or packed.metric != VALUE or len(packed.counts):
        return None
    sums = TableVectors.of(tables, "centred", silent).shortened(_BOUND_COLUMNS)
    return packed._replace(flat=value_distance(sums, packed.states * packed.actions, span))


def _visited(tables: QTables) -> NDArray[np.bool_]:
    """Shape (tables, states)."""
    (states, actions), bounds = tables.shape, tables.row_starts()
    visited = np.zeros((len(tables), states), bool)
    rows = tables.row_owners(bounds), tables.cells[bounds[:-1]] // actions
    visited[rows] = tables.rows_visited(bounds)
    return visited


def _flat(
    tables: QTables, used: NDArray[np.bool_], metric: int, span: float, progress: Progress
) -> NDArray[Any]:
    """A column per cell that any table lists, and per state one that stands for all the others."""
    states, actions = tables.shape
    listed = np.flatnonzero(used) // actions
    others = actions - np.bincount(listed, minlength=states)
    partial = np.flatnonzero((others > 0) & (others < actions))
    padding = np.zeros(-(len(listed) + len(partial)) % _LANES, np.int64)
    copies = np.concatenate([np.ones(len(listed)), others[partial], padding]).astype(np.float64)
    columns = np.cumsum(used, dtype=np.int32) - 1
    owners = np.concatenate([listed, partial, padding])
    # Equation 3 is linear, so the scaled columns need only their absolute differences added up.
    scales = value_distance(copies, states * actions, span) if metric == VALUE else np.sqrt(copies)
    flat, done = np.zeros((len(tables), len(copies))), 0
    for part in tables.parts(progress):
        starts = np.require(part.starts, np.int64, ["C", "W"])
        cells = np.require(part.cells, np.int32, ["C", "W"])
        values = np.require(part.values, np.float64, ["C", "W"])
        out = flat[done : done + len(part)]
        flatten(starts, cells, values, columns, owners, scales, actions, np.empty(states), out)
        done += len(part)
    return flat


def is_sparse(packed: PackedTables) -> bool:
    """Whether tables are compared entry by entry, so that work must come in smaller batches."""
    return not len(packed.flat) and not len(packed.best)


def repacked(packed: PackedTables, kept: Ints) -> tuple[PackedTables, int]:
    """Only these tables' lists, followed by as much free space, and where that space starts."""
    starts, entries = joined_ranges(packed.firsts[kept], packed.sizes[kept])
    packed.firsts[kept] = starts[:-1]

    def moved(array: NDArray[Any]) -> NDArray[Any]:
        return np.pad(array[entries], (0, len(entries))) if len(array) else array

    cells, values, counts = moved(packed.cells), moved(packed.values), moved(packed.counts)
    return packed._replace(cells=cells, values=values, counts=counts), len(entries)


def pair_buffer(packed: PackedTables) -> PairBuffer:
    """A buffer that fits any two of these tables or their centroids, for one thread."""
    length = min(packed.states * packed.actions, len(packed.cells))
    return PairBuffer(np.empty(length, np.int32), np.empty(length), np.empty(length))


def fill_distances(packed: PackedTables, row: int, column: int, out: Floats, skip: int = 0) -> None:
    """Set `out[i, j]` to the distance of tables `row + i` and `column + j`, for j from `skip`."""
    if packed.metric == COSINE and len(packed.flat):
        others = packed.flat[column + skip : column + out.shape[1]]
        np.matmul(packed.flat[row : row + len(out)], others.T, out=out[:, skip:])
        from_products(packed.squares[row:], packed.squares[column:], skip, out)
    else:
        fill(packed, row, column, skip, out, pair_buffer(packed))


def in_bands(
    job: Callable[[slice], None], rows: range, packed: PackedTables, progress: Progress
) -> None:
    """Do `job` for each band of `rows`, on all cores."""
    fitting = _BAND_ENTRIES // max(len(packed.cells), 1) + 1
    height = min(fitting, _BAND) if is_sparse(packed) else _BAND
    bands = [slice(row, min(row + height, rows.stop)) for row in rows[::height]]
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS))
    try:
        for done, _ in enumerate(pool.map(job, bands) if len(bands) > 1 else map(job, bands)):
            progress(done / len(bands))
    finally:
        pool.shutdown(cancel_futures=True)
