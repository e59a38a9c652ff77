"""Positions, which kernels hold in registers, and what a move does to one."""

from typing import Any

import chess
import numpy as np
from chess import KING, PAWN

from qtviz.chess.codes import CASTLING_ROOKS, Position
from qtviz.chess.kernels.bits import (
    EMPTY,
    KING_ATTACKS,
    KNIGHT_ATTACKS,
    ONE,
    PAWN_ATTACKS,
    Bitboard,
    bishop_attacks,
    count,
    lowest,
    rook_attacks,
)
from qtviz.runs.kernels.jit import small

VALUES = np.array([0, 1, 3, 3, 5, 9, 0, 0], np.int64)
"""By piece type."""

_RIGHTS_KEPT = np.full(64, 0b1111, np.int64)
_RIGHTS_KEPT[list(CASTLING_ROOKS)] = 0b1110, 0b1101, 0b1011, 0b0111
_RIGHTS_KEPT[[chess.E1, chess.E8]] = 0b1100, 0b0011

_LIGHT = np.uint64(chess.BB_LIGHT_SQUARES)


@small
def load(row: Any) -> Position:
    turn, castling, ep = np.int64(row.turn), np.int64(row.castling), np.int64(row.ep)
    return Position(row.type1, row.type2, row.type4, row.white, turn, castling, ep)


@small
def store(row: Any, position: Position) -> None:
    row.type1, row.type2, row.type4, row.white, row.turn, row.castling, row.ep = position


@small
def differences(one: Position, other: Position) -> Bitboard:
    """The squares whose contents differ."""
    types = (one.type1 ^ other.type1) | (one.type2 ^ other.type2) | (one.type4 ^ other.type4)
    return np.uint64(types | (one.white ^ other.white))


@small
def is_same(one: Position, other: Position) -> bool:
    rights = one.turn == other.turn and one.castling == other.castling and one.ep == other.ep
    return bool(rights and not differences(one, other))


@small
def sides(position: Position) -> tuple[Bitboard, Bitboard]:
    """The pieces of the side to move, and the others."""
    black = (position.type1 | position.type2 | position.type4) ^ position.white
    return (position.white, black) if position.turn else (black, position.white)


@small
def kinds(position: Position) -> tuple[Bitboard, Bitboard, Bitboard, Bitboard, Bitboard]:
    """Pawns, knights, diagonal sliders, straight sliders and kings, of both sides."""
    one, two, four = position.type1, position.type2, position.type4
    return one & ~(two | four), two & ~(one | four), one & (two | four), four & ~two, two & four


@small
def type_at(position: Position, square: int) -> int:
    one, two, four = position.type1 >> square, position.type2 >> square, position.type4 >> square
    return int(np.int64(one & ONE | (two & ONE) << 1 | (four & ONE) << 2))


@small
def parts(move: int) -> tuple[int, int, int]:
    """A move's from square, to square and promotion."""
    return move >> 9 & 63, move >> 3 & 63, move & 7


@small
def attackers(position: Position, square: int, occupied: Bitboard) -> Bitboard:
    """The pieces of the side not to move that attack `square`, if just `occupied` are there."""
    pawns, knights, diagonal, straight, kings = kinds(position)
    found: Bitboard = (
        PAWN_ATTACKS[position.turn & 1, square] & pawns
        | KNIGHT_ATTACKS[square] & knights
        | KING_ATTACKS[square] & kings
        | bishop_attacks(square, occupied) & diagonal
        | rook_attacks(square, occupied) & straight
    )
    return found & sides(position)[1] & occupied


@small
def checkers(position: Position) -> Bitboard:
    ours, theirs = sides(position)
    return attackers(position, lowest(position.type2 & position.type4 & ours), ours | theirs)


@small
def taken(position: Position, move: int) -> int:
    """The type of the piece that a move captures, or 0."""
    origin, target, _ = parts(move)
    if position.ep and target == position.ep and type_at(position, origin) == PAWN:
        return PAWN
    return type_at(position, target)


@small
def gain(position: Position, move: int) -> int:
    """The material that a move wins."""
    promotion = parts(move)[2]
    return int(VALUES[taken(position, move)] + (VALUES[promotion] - 1 if promotion else 0))


@small
def play(position: Position, move: int) -> Position:
    """The position after a legal move. Its `ep` is set whether or not a pawn can capture."""
    origin, target, promotion = parts(move)
    piece, arrived, rook, ep = type_at(position, origin), ONE << target, EMPTY, 0
    cleared = ONE << origin | arrived
    if piece == PAWN:
        if promotion:
            piece = promotion
        elif origin ^ target == 16:
            ep = (origin + target) >> 1
        elif target == position.ep:
            cleared |= ONE << (target ^ 8)
    elif piece == KING and abs(target - origin) == 2:
        cleared |= ONE << (target + 1 if target > origin else target - 2)
        rook = ONE << ((origin + target) >> 1)
    return Position(
        position.type1 & ~cleared | (arrived if piece & 1 else EMPTY),
        position.type2 & ~cleared | (arrived if piece & 2 else EMPTY),
        position.type4 & ~cleared | (arrived if piece & 4 else EMPTY) | rook,
        position.white & ~cleared | (arrived | rook if position.turn else EMPTY),
        position.turn ^ 1,
        position.castling & _RIGHTS_KEPT[origin] & _RIGHTS_KEPT[target],
        ep,
    )


@small
def material(position: Position) -> int:
    """The lead of the side to move."""
    ours, theirs = sides(position)
    pieces, lead = ours | theirs, 0
    while pieces:
        square = lowest(pieces)
        value = VALUES[type_at(position, square)]
        lead += value if ours >> square & ONE else -value
        pieces &= pieces - ONE
    return lead


@small
def is_insufficient(position: Position) -> bool:
    """Whether beside the kings there is just one knight, or only bishops of one square colour."""
    pawns, knights, bishops, straight, _ = kinds(position)
    if pawns | straight:
        return False
    if knights:
        return count(knights | bishops) == 1
    return not (bishops & _LIGHT and bishops & ~_LIGHT)
