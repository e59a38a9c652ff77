"""Between python-chess objects and the numbers in a record."""

from typing import Any, NamedTuple

import chess

from qtviz.chess.layout import Side

CASTLING_ROOKS = (chess.H1, chess.A1, chess.H8, chess.A8)
"""The rook of each castling bit, lowest first."""


class Position(NamedTuple):
    """The fields of `layout.POSITION`."""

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


def move_of(code: int) -> chess.Move:
    code = int(code)
    return chess.Move(code >> 9 & 63, code >> 3 & 63, code & 7 or None)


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


def differing_squares(one: Position, other: Position) -> chess.SquareSet:
    """The squares whose contents differ."""
    return chess.SquareSet(
        (one.type1 ^ other.type1)
        | (one.type2 ^ other.type2)
        | (one.type4 ^ other.type4)
        | (one.white ^ other.white)
    )


def color_of(side: Side, game: int) -> chess.Color:
    """A side's colour in a game, counted from 0."""
    return (game + side) % 2 == 0
