"""Bitboards, and the squares that each piece attacks."""

from collections.abc import Callable
from typing import Any

import chess
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, type_callable

from qtviz.chess.encoding import count, lowest
from qtviz.runs.kernels.jit import small
from qtviz.runs.rows import Array

Bitboard = np.uint64

EMPTY, ONE, ALL = np.uint64(0), np.uint64(1), np.uint64(chess.BB_ALL)
BACK_RANKS = np.uint64(chess.BB_BACKRANKS)

KNIGHT_ATTACKS = np.array(chess.BB_KNIGHT_ATTACKS, np.uint64)
KING_ATTACKS = np.array(chess.BB_KING_ATTACKS, np.uint64)
PAWN_ATTACKS = np.array([chess.BB_PAWN_ATTACKS[color] for color in (False, True)], np.uint64)
LINES = np.array(chess.BB_RAYS, np.uint64)
"""The whole line through two squares, if they are on one."""


def _lines(keys: Array) -> Array:
    """For each square, the other squares that have the same key."""
    same = (keys[:, None] == keys) & ~np.eye(64, dtype=bool)
    return np.packbits(same, axis=1, bitorder="little").view("<u8").ravel()


_RANK, _FILE = np.divmod(np.arange(64), 8)
_FILES, _RANKS, _RISING, _FALLING = map(_lines, (_FILE, _RANK, _FILE - _RANK, _FILE + _RANK))
STRAIGHT_LINES, DIAGONAL_LINES = _FILES | _RANKS, _RISING | _FALLING

_INNER_FILES = np.uint64(0b01111110)
_RANK_ATTACKS = np.array(
    [
        [chess.BB_RANK_ATTACKS[file][taken & chess.BB_RANK_MASKS[file]] for taken in range(128)]
        for file in range(8)
    ],
    np.uint8,
)


def _flipped(bits: Bitboard) -> Bitboard:
    return bits.byteswap()


def _compile_as(function: Any, result: Any, emit: Callable[[Any, Any], Any]) -> None:
    """In kernels, a function of 64 bits becomes one instruction, for which Numba has no name."""
    type_callable(function)(lambda _: lambda bits: result)
    lower_builtin(function, types.uint64)(lambda _, builder, __, values: emit(builder, values[0]))


_compile_as(lowest, types.int64, lambda builder, bits: builder.cttz(bits, ir.IntType(1)(1)))
_compile_as(count, types.int64, lambda builder, bits: builder.ctpop(bits))
_compile_as(_flipped, types.uint64, lambda builder, bits: builder.bswap(bits))


@small
def _slide(square: int, occupied: Bitboard, line: Bitboard) -> Bitboard:
    """Attacks along a line that has one square a rank: a borrow runs up to the first blocker."""
    piece, blockers = ONE << square, occupied & line
    return ((blockers - piece) ^ _flipped(_flipped(blockers) - _flipped(piece))) & line


@small
def bishop_attacks(square: int, occupied: Bitboard) -> Bitboard:
    return _slide(square, occupied, _RISING[square]) | _slide(square, occupied, _FALLING[square])


@small
def rook_attacks(square: int, occupied: Bitboard) -> Bitboard:
    first = square & 56
    along = np.uint64(_RANK_ATTACKS[square & 7, occupied >> first & _INNER_FILES]) << first
    return along | _slide(square, occupied, _FILES[square])


@small
def between(one: int, other: int) -> Bitboard:
    """The squares strictly between two that are on a line."""
    span: Bitboard = LINES[one, other] & ((ALL << one) ^ (ALL << other))
    return span & (span - ONE)
