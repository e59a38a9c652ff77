"""Distances, 1 − similarity, between packed tables or centroids."""

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.equations import value_distance
from qtviz.qcases.kernels.packed_tables import (
    POLICY,
    VALUE,
    PackedTables,
    PairBuffer,
    align,
    first_from,
)
from qtviz.qcases.kernels.rows import best_sets, centred_sums, cosine, policy_score
from qtviz.runs.kernels.jit import bulky, entry, small, vectorised
from qtviz.runs.rows import Floats

_TILE = 4

_ODD_BITS = np.uint64(0x5555555555555555)
_ODD_PAIRS = np.uint64(0x3333333333333333)
_ODD_NIBBLES = np.uint64(0x0F0F0F0F0F0F0F0F)
_BYTE_SUM = np.uint64(0x0101010101010101)


@bulky
def _listed_distance(packed: PackedTables, a: int, b: int, pair: PairBuffer) -> float:
    if len(packed.counts):  # All cells are listed, so the lists lie side by side already.
        i, j = packed.firsts[a], packed.firsts[b]
        pair = PairBuffer(packed.cells[i:], packed.values[i:], packed.values[j:])
        length = packed.sizes[a]
    else:
        length = align(packed, a, b, pair)
    start, absent, rows, agreed, gap, xy, xx, yy = 0, 0, 0, 0.0, 0.0, 0.0, 0.0, 0.0
    while start < length:
        state = pair.cells[start] // packed.actions
        stop = first_from(pair.cells[:length], start, (state + 1) * packed.actions)
        x, y, zeros = pair.x[start:stop], pair.y[start:stop], packed.actions - (stop - start)
        if packed.metric != POLICY:
            common, row_gap, row_xy, row_xx, row_yy = centred_sums(x, y, zeros)
            absent += packed.actions - common
            gap, xy, xx, yy = gap + row_gap, xy + row_xy, xx + row_xx, yy + row_yy
        elif packed.visited[a, state] and packed.visited[b, state]:
            both, either = best_sets(x, y, zeros)
            rows += either > 0
            agreed += policy_score(both, either, packed.ties)
        start = stop
    shared = packed.states * packed.actions - absent
    if packed.metric == POLICY:
        return 1 - agreed / max(rows, 1)
    if shared == 0:
        return 1.0
    if packed.metric == VALUE:
        return float(value_distance(gap, shared, 1.0))  # packing divided the values by the span
    return _cosine_distance(xy, xx, yy)


@small
def _bit_count(bits: np.uint64) -> int:
    """The parallel count, which the compiler turns into one instruction where there is one."""
    bits -= (bits >> np.uint64(1)) & _ODD_BITS
    bits = (bits & _ODD_PAIRS) + ((bits >> np.uint64(2)) & _ODD_PAIRS)
    bits = (bits + (bits >> np.uint64(4))) & _ODD_NIBBLES
    return np.int64((bits * _BYTE_SUM) >> np.uint64(56)).item()


@vectorised
def _best_distance(x: NDArray[np.uint64], y: NDArray[np.uint64], ties: int) -> float:
    rows, agreed = 0, 0.0
    for state in range(len(x)):
        rows += (x[state] != 0) & (y[state] != 0)
        both, either = _bit_count(x[state] & y[state]), _bit_count(x[state] | y[state])
        agreed += policy_score(both, either, ties)
    return 1 - agreed / max(rows, 1)


@vectorised
def _city_block(x: Floats, y: Floats) -> float:
    total = 0.0
    for i in range(len(x)):
        total += abs(x[i] - y[i])
    return total


@vectorised
def dot(x: Floats, y: Floats) -> float:
    total = 0.0
    for i in range(len(x)):
        total += x[i] * y[i]
    return total


@small
def _cosine_distance(product: float, square_a: float, square_b: float) -> float:
    return max(1 - cosine(product, square_a, square_b), 0.0)


# Inlined, because passing all the arrays of `PackedTables` costs more than most distances.
@small
def distance(packed: PackedTables, a: int, b: int, pair: PairBuffer) -> float:
    if len(packed.flat):
        x, y = packed.flat[a], packed.flat[b]
        if packed.metric == VALUE:
            return _city_block(x, y)
        return _cosine_distance(dot(x, y), packed.squares[a], packed.squares[b])
    if packed.fingerprints[a] == packed.fingerprints[b]:
        return 0.0
    if len(packed.best):
        return _best_distance(packed.best[a], packed.best[b], packed.ties)
    return _listed_distance(packed, a, b, pair)


@entry
def from_products(rows: Floats, columns: Floats, skip: int, out: Floats) -> None:
    """Turn dot products into distances, from column `skip`, given the squared lengths."""
    for i in range(len(out)):
        products, squares = out[i][skip:], columns[skip:]
        for j in range(len(products)):
            products[j] = _cosine_distance(products[j], rows[i], squares[j])


@vectorised
def _city_block_tile(rows: Floats, columns: Floats, out: Floats, i: int, j: int) -> None:
    """Sixteen distances at once, written out so that the sums stay in registers."""
    a, b, c, d = rows[0], rows[1], rows[2], rows[3]
    w, x, y, z = columns[0], columns[1], columns[2], columns[3]
    aw = ax = ay = az = bw = bx = by = bz = cw = cx = cy = cz = dw = dx = dy = dz = 0.0
    for k in range(len(a)):
        ak, bk, ck, dk, wk, xk, yk, zk = a[k], b[k], c[k], d[k], w[k], x[k], y[k], z[k]
        aw, ax, ay, az = aw + abs(ak - wk), ax + abs(ak - xk), ay + abs(ak - yk), az + abs(ak - zk)
        bw, bx, by, bz = bw + abs(bk - wk), bx + abs(bk - xk), by + abs(bk - yk), bz + abs(bk - zk)
        cw, cx, cy, cz = cw + abs(ck - wk), cx + abs(ck - xk), cy + abs(ck - yk), cz + abs(ck - zk)
        dw, dx, dy, dz = dw + abs(dk - wk), dx + abs(dk - xk), dy + abs(dk - yk), dz + abs(dk - zk)
    out[i, j], out[i, j + 1], out[i, j + 2], out[i, j + 3] = aw, ax, ay, az
    out[i + 1, j], out[i + 1, j + 1], out[i + 1, j + 2], out[i + 1, j + 3] = bw, bx, by, bz
    out[i + 2, j], out[i + 2, j + 1], out[i + 2, j + 2], out[i + 2, j + 3] = cw, cx, cy, cz
    out[i + 3, j], out[i + 3, j + 1], out[i + 3, j + 2], out[i + 3, j + 3] = dw, dx, dy, dz


@entry
def fill(
    packed: PackedTables, row: int, column: int, skip: int, out: Floats, pair: PairBuffer
) -> None:
    """Set `out[i, j]` to the distance of tables `row + i` and `column + j`, for j from `skip`."""
    height, width = out.shape
    tiled = len(packed.flat) > 0 and packed.metric == VALUE
    for j in range(skip, width, _TILE):
        for i in range(0, height, _TILE):
            if tiled and i + _TILE <= height and j + _TILE <= width:
                _city_block_tile(packed.flat[row + i :], packed.flat[column + j :], out, i, j)
                continue
            for a in range(i, min(i + _TILE, height)):
                for b in range(j, min(j + _TILE, width)):
                    out[a, b] = distance(packed, row + a, column + b, pair)
