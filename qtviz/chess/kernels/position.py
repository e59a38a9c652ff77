"""Positions, which kernels hold in registers, and what a move does to one."""

from collections.abc import Sized

import chess
import numpy as np
from chess import KING, PAWN

from qtviz.chess import encoding
from qtviz.chess.encoding import PIECE_VALUES, Position, count, differences, lowest, type_at, unpack
from qtviz.chess.kernels import bits
from qtviz.chess.kernels.bits import EMPTY, ONE, Bitboard
from qtviz.chess.schema import NO_CASE, NO_MOVE, PositionRow
from qtviz.runs.kernels.jit import shared, small
from qtviz.runs.rows import RowArray, new_rows

_RIGHTS_KEPT = np.full(64, 0b1111, np.int64)
_RIGHTS_KEPT[list(encoding.CASTLING_ROOKS)] = 0b1110, 0b1101, 0b1011, 0b0111
_RIGHTS_KEPT[[chess.E1, chess.E8]] = 0b1100, 0b0011

_LIGHT = np.uint64(chess.BB_LIGHT_SQUARES)

shared(unpack, type_at, differences, encoding.is_near, encoding.material)


class Ply(PositionRow):
    """A position of a game, the move played in it and the case that the move was taken from."""

    move: int
    case: int


Plies = RowArray[Ply]


def plies_of(start: chess.Board, moves: Sized = ()) -> Plies:
    """A row for each move and one more. Only the first has its position; `replay` adds the rest."""
    plies = new_rows(Ply, len(moves) + 1)
    plies[0] = (*encoding.position_of(start), NO_MOVE, NO_CASE)
    plies["move"][:-1], plies["case"] = moves, NO_CASE
    return plies


@small
def load(row: PositionRow) -> Position:
    turn, castling, ep = np.int64(row.turn), np.int64(row.castling), np.int64(row.ep)
    return Position(row.type1, row.type2, row.type4, row.white, turn, castling, ep)


@small
def store(row: PositionRow, position: Position) -> None:
    row.type1, row.type2, row.type4, row.white, row.turn, row.castling, row.ep = position


@small
def is_same(one: Position, other: Position) -> bool:
    rights = one.turn == other.turn and one.castling == other.castling and one.ep == other.ep
    return bool(rights and not differences(one, other))


@small
def repetitions(plies: Plies, position: Position, reach: int) -> int:
    """How often the position that follows `plies` stood on the board, up to `reach` plies ago."""
    seen = 0
    for back in range(2, reach + 1, 2):
        seen += is_same(load(plies[len(plies) - back]), position)
    return seen


@small
def sides(position: Position) -> tuple[Bitboard, Bitboard]:
    """The pieces of the side to move, and the others."""
    black = (position.type1 | position.type2 | position.type4) ^ position.white
    return (position.white, black) if position.turn else (black, position.white)


@small
def piece_sets(position: Position) -> tuple[Bitboard, Bitboard, Bitboard, Bitboard, Bitboard]:
    """Pawns, knights, diagonal sliders, straight sliders and kings, of both sides."""
    one, two, four = position.type1, position.type2, position.type4
    return one & ~(two | four), two & ~(one | four), one & (two | four), four & ~two, two & four


@small
def attackers(position: Position, square: int, occupied: Bitboard) -> Bitboard:
    """The pieces of the side not to move that attack `square`, if only `occupied` squares are."""
    pawns, knights, diagonal, straight, kings = piece_sets(position)
    found: Bitboard = (
        bits.PAWN_ATTACKS[position.turn & 1, square] & pawns
        | bits.KNIGHT_ATTACKS[square] & knights
        | bits.KING_ATTACKS[square] & kings
        | bits.bishop_attacks(square, occupied) & diagonal
        | bits.rook_attacks(square, occupied) & straight
    )
    return found & sides(position)[1] & occupied


@small
def checkers(position: Position) -> Bitboard:
    ours, theirs = sides(position)
    return attackers(position, lowest(position.type2 & position.type4 & ours), ours | theirs)


@small
def captured_type(position: Position, move: int) -> int:
    """The type of the piece that a move captures, or 0."""
    origin, target, _ = unpack(move)
    if position.ep and target == position.ep and type_at(position, origin) == PAWN:
        return PAWN
    return type_at(position, target)


@small
def gain(position: Position, move: int) -> int:
    """The material that a move wins."""
    promotion = unpack(move)[2]
    return int(
        PIECE_VALUES[captured_type(position, move)]
        + (PIECE_VALUES[promotion] - 1 if promotion else 0)
    )


@small
def play(position: Position, move: int) -> Position:
    """The position after a legal move. Its `ep` is set whether or not a pawn can capture."""
    origin, target, promotion = unpack(move)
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
def is_insufficient(position: Position) -> bool:
    """Whether beside the kings there is just one knight, or only bishops of one square colour."""
    pawns, knights, bishops, straight, _ = piece_sets(position)
    if pawns | straight:
        return False
    if knights:
        return bool(count(knights | bishops) == 1)
    return not (bishops & _LIGHT and bishops & ~_LIGHT)
