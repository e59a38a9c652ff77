"""Filling the slots of a stack, and merging two into their centroid."""

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.kernels.distances import dot
from qtviz.qcases.kernels.packed_tables import PackedTables, Pair, align
from qtviz.qcases.kernels.rows import Floats
from qtviz.qcases.tables import TIE
from qtviz.runs.kernels.jit import entry, inner
from qtviz.runs.kernels.streams import mix


@entry
def flatten(
    starts: NDArray[np.int64],
    cells: NDArray[np.int32],
    values: Floats,
    columns: NDArray[np.int32],
    states: NDArray[np.int64],
    scales: Floats,
    actions: int,
    means: Floats,
    flat: Floats,
) -> None:
    """Write row-centred tables into zeroed `flat`; `means` is room for a value per state.

    `columns` gives each cell's column; `states` and `scales` each column's state and factor.
    """
    for slot in range(len(flat)):
        means[:] = 0.0
        at, end = starts[slot], starts[slot + 1]
        while at < end:
            state, first, total = states[columns[cells[at]]], at, 0.0
            while at < end and cells[at] < (state + 1) * actions:
                flat[slot, columns[cells[at]]] = values[at]
                total += values[at] - values[first]
                at += 1
            # In this form the mean of a constant row is exact.
            means[state] = values[first] * ((at - first) / actions) + total / actions
        for column in range(len(states)):
            flat[slot, column] = (flat[slot, column] - means[states[column]]) * scales[column]


@entry
def summarise(stack: PackedTables, first_slot: int, stop_slot: int) -> None:
    """Bring these slots' fingerprints and best actions up to date with their lists."""
    for slot in range(first_slot, stop_slot):
        at, end = stack.firsts[slot], stack.firsts[slot] + stack.sizes[slot]
        fingerprint = np.uint64(0)
        for i in range(at, end):
            if stack.values[i] != 0:
                bits = np.float64(stack.values[i]).view(np.uint64)
                fingerprint += mix(mix(bits) + np.uint64(stack.cells[i]))
        stack.prints[slot] = fingerprint
        while len(stack.best) and at < end:
            state, first = stack.cells[at] // stack.actions, at
            while at < end and stack.cells[at] < (state + 1) * stack.actions:
                at += 1
            if stack.visited[slot, state]:
                stack.best[slot, state] = _best_bits(stack, first, at)


@inner
def _best_bits(stack: PackedTables, first: int, stop: int) -> np.uint64:
    top, size = 0.0 if stop - first < stack.actions else -np.inf, 0.0
    for i in range(first, stop):
        top, size = max(top, stack.values[i]), max(size, abs(stack.values[i]))
    top -= TIE * size
    bits = ~np.uint64(0) >> np.uint64(64 - stack.actions) if top <= 0 else np.uint64(0)
    for i in range(first, stop):
        bit = np.uint64(1) << np.uint64(stack.cells[i] % stack.actions)
        bits = bits | bit if stack.values[i] >= top else bits & ~bit
    return bits


@inner
def merge_slots(stack: PackedTables, a: int, b: int, share: float, free: int, pair: Pair) -> int:
    """Move slot a `share` of the way to b, which leaves a copy of b exactly as it was.

    A list that grows is written at `free`. Returns where the free entries then begin.
    """
    if len(stack.flat):
        for column in range(stack.flat.shape[1]):
            stack.flat[a, column] += share * (stack.flat[b, column] - stack.flat[a, column])
        stack.squares[a] = dot(stack.flat[a], stack.flat[a])
        return free
    length = align(stack, a, b, pair)
    if length > stack.sizes[a]:
        stack.firsts[a], stack.sizes[a], free = free, length, free + length
    for i in range(length):
        x, y, at = pair.x[i], pair.y[i], stack.firsts[a] + i
        if len(stack.holders):
            theirs = stack.holders[stack.firsts[b] + i]
            stack.holders[at] += theirs
            share = theirs / max(stack.holders[at], 1.0)
        stack.cells[at] = pair.cells[i]
        stack.values[at] = y if np.isnan(x) else x if np.isnan(y) else x + share * (y - x)
    for state in range(stack.visited.shape[1]):
        stack.visited[a, state] |= stack.visited[b, state]
    summarise(stack, a, a + 1)
    return free
