"""Moves and positions as numbers. Kernels compile those functions that work on numbers alone."""

from typing import Any, NamedTuple

import chess
import numpy as np

from qtviz.chess.schema import NEAR_SQUARES, Side

CASTLING_ROOKS = (chess.H1, chess.A1, chess.H8, chess.A8)
"""The rook of each castling bit, lowest first."""

PIECE_VALUES = np.array([0, 1, 3, 3, 5, 9, 0, 0], np.int64)
"""In pawns, by piece type."""


class Position(NamedTuple):
    """The fields of a `PositionRow`: Python integers, NumPy integers or whole columns."""

    type1: Any
    type2: Any
    type4: Any
    white: Any
    turn: Any
    castling: Any
    ep: Any


def move_code(move: chess.Move) -> int:
    """A move as the record holds it, and as `InputKind.PLAY` takes it."""
    return move.from_square << 9 | move.to_square << 3 | (move.promotion or 0)


def unpack(move: int) -> tuple[int, int, int]:
    """A move's from square, to square and promotion."""
    return move >> 9 & 63, move >> 3 & 63, move & 7


def move_of(code: int) -> chess.Move:
    origin, target, promotion = unpack(int(code))
    return chess.Move(origin, target, promotion or None)


def legal_move(board: chess.Board, code: int) -> chess.Move | None:
    """The legal move that has exactly this code, if there is one."""
    move = move_of(code)
    found = board.generate_legal_moves(chess.BB_SQUARES[move.from_square])
    return next((legal for legal in found if move_code(legal) == code), None)


def position_of(board: chess.Board) -> Position:
    rights = board.clean_castling_rights()
    return Position(
        board.pawns | board.bishops | board.queens,
        board.knights | board.bishops | board.kings,
        board.rooks | board.queens | board.kings,
        board.occupied_co[chess.WHITE],
        int(board.turn),
        sum((rights >> rook & 1) << bit for bit, rook in enumerate(CASTLING_ROOKS)),
        board.ep_square if board.has_legal_en_passant() else 0,
    )


def position_in(row: Any) -> Position:
    return Position(*(int(row[name]) for name in Position._fields))


def board_of(position: Position) -> chess.Board:
    type1, type2, type4, white, turn, castling, ep = position
    board = chess.Board(None)
    board.pawns, board.knights = type1 & ~type2 & ~type4, type2 & ~type1 & ~type4
    board.bishops, board.rooks = type1 & type2, type4 & ~type1 & ~type2
    board.queens, board.kings = type1 & type4, type2 & type4
    board.occupied = type1 | type2 | type4
    board.occupied_co[chess.WHITE], board.occupied_co[chess.BLACK] = white, board.occupied & ~white
    board.turn = bool(turn)
    board.castling_rights = sum(
        (castling >> bit & 1) << rook for bit, rook in enumerate(CASTLING_ROOKS)
    )
    board.ep_square = ep & 63 or None
    return board


def lowest(bits: Any) -> int:
    """The lowest square of a bitboard that is not empty."""
    return chess.lsb(int(bits))


def count(bits: Any) -> Any:
    return np.bitwise_count(bits)


def type_at(position: Position, square: int) -> int:
    one, two, four = position.type1 >> square, position.type2 >> square, position.type4 >> square
    return int(one & 1 | (two & 1) << 1 | (four & 1) << 2)


def material(position: Position) -> int:
    """The lead of the side to move, in pawns."""
    lead = 0
    for kind in range(chess.PAWN, chess.KING):
        pieces = position.type1 if kind & 1 else ~position.type1
        pieces &= position.type2 if kind & 2 else ~position.type2
        pieces &= position.type4 if kind & 4 else ~position.type4
        white, black = int(count(pieces & position.white)), int(count(pieces & ~position.white))
        lead += int(PIECE_VALUES[kind]) * (white - black)
    return lead if position.turn else -lead


def differences(one: Position, other: Position) -> Any:
    """The bitboard of the squares whose contents differ."""
    types = (one.type1 ^ other.type1) | (one.type2 ^ other.type2) | (one.type4 ^ other.type4)
    return types | (one.white ^ other.white)


def is_near(one: Position, other: Position) -> Any:
    """MACE2's relaxed match, from Powell and Hastings. Equal positions are near too."""
    return (count(differences(one, other)) <= NEAR_SQUARES) & (one.turn == other.turn)


def color_of(side: Side, game: int) -> chess.Color:
    """A side's colour in a game, counted from 0."""
    return (game + side) % 2 == 0
