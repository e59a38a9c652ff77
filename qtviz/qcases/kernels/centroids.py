"""Writes tables into `PackedTables`, and merges two of them into their centroid."""

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.equations import norm, row_mean
from qtviz.qcases.kernels.distances import dot
from qtviz.qcases.kernels.packed_tables import PackedTables, PairBuffer, align
from qtviz.qcases.tables import TIE
from qtviz.runs.kernels.jit import entry, inner
from qtviz.runs.kernels.streams import mix
from qtviz.runs.rows import Floats, Ints


@entry
def flatten(
    starts: Ints,
    cells: NDArray[np.int32],
    values: Floats,
    columns: NDArray[np.int32],
    states: Ints,
    scales: Floats,
    actions: int,
    means: Floats,
    flat: Floats,
) -> None:
    """Write row-centred tables into zeroed `flat`; `means` is a buffer for a value per state.

    `columns` gives each cell's column; `states` and `scales` each column's state and factor.
    """
    for table in range(len(flat)):
        means[:] = 0.0
        at, end = starts[table], starts[table + 1]
        while at < end:
            state, first, total = states[columns[cells[at]]], at, 0.0
            while at < end and cells[at] < (state + 1) * actions:
                flat[table, columns[cells[at]]] = values[at]
                total += values[at] - values[first]
                at += 1
            # In this form the mean of a constant row is exact.
            means[state] = values[first] * ((at - first) / actions) + row_mean(total, actions)
        for column in range(len(states)):
            flat[table, column] = norm(flat[table, column], means[states[column]]) * scales[column]


@entry
def summarise(packed: PackedTables, first_table: int, stop_table: int) -> None:
    """Bring these tables' fingerprints and best actions up to date with their lists."""
    for table in range(first_table, stop_table):
        at, end = packed.firsts[table], packed.firsts[table] + packed.sizes[table]
        fingerprint = np.uint64(0)
        for i in range(at, end):
            if packed.values[i] != 0:
                bits = np.float64(packed.values[i]).view(np.uint64)
                fingerprint += mix(mix(bits) + np.uint64(packed.cells[i]))
        packed.fingerprints[table] = fingerprint
        while len(packed.best) and at < end:
            state, first = packed.cells[at] // packed.actions, at
            while at < end and packed.cells[at] < (state + 1) * packed.actions:
                at += 1
            if packed.visited[table, state]:
                packed.best[table, state] = _best_bits(packed, first, at)


@inner
def _best_bits(packed: PackedTables, first: int, stop: int) -> np.uint64:
    top, size = 0.0 if stop - first < packed.actions else -np.inf, 0.0
    for i in range(first, stop):
        top, size = max(top, packed.values[i]), max(size, abs(packed.values[i]))
    top -= TIE * size
    bits = ~np.uint64(0) >> np.uint64(64 - packed.actions) if top <= 0 else np.uint64(0)
    for i in range(first, stop):
        bit = np.uint64(1) << np.uint64(packed.cells[i] % packed.actions)
        bits = bits | bit if packed.values[i] >= top else bits & ~bit
    return bits


@inner
def merge_into_centroid(
    packed: PackedTables, a: int, b: int, share: float, free: int, pair: PairBuffer
) -> int:
    """Move table a `share` of the way to b. If the two are equal, a stays exactly as it is.

    A list that grows is written at `free`. Returns where the free entries then begin.
    """
    if len(packed.flat):
        for column in range(packed.flat.shape[1]):
            packed.flat[a, column] += share * (packed.flat[b, column] - packed.flat[a, column])
        packed.squares[a] = dot(packed.flat[a], packed.flat[a])
        return free
    length = align(packed, a, b, pair)
    if length > packed.sizes[a]:
        packed.firsts[a], packed.sizes[a], free = free, length, free + length
    for i in range(length):
        x, y, at = pair.x[i], pair.y[i], packed.firsts[a] + i
        if len(packed.counts):
            theirs = packed.counts[packed.firsts[b] + i]
            packed.counts[at] += theirs
            share = theirs / max(packed.counts[at], 1.0)
        packed.cells[at] = pair.cells[i]
        packed.values[at] = y if np.isnan(x) else x if np.isnan(y) else x + share * (y - x)
    for state in range(packed.visited.shape[1]):
        packed.visited[a, state] |= packed.visited[b, state]
    summarise(packed, a, a + 1)
    return free
