"""Whole games to and from standard algebraic notation."""

import chess
import numpy as np
from chess import KING, PAWN
from numpy.typing import NDArray

from qtviz.chess.encoding import Position, type_at, unpack
from qtviz.chess.kernels.bits import EMPTY, ONE
from qtviz.chess.kernels.moves import ZERO, Moves, list_moves, make_move
from qtviz.chess.kernels.position import Plies, captured_type, checkers, load
from qtviz.runs.kernels.jit import entry, inner, small
from qtviz.runs.rows import RowArray

Text = NDArray[np.uint8]

ANY_PIECE = 0

LONGEST_WORD = len("Qa1xb2+ ")

_FILES, _RANKS = np.array(chess.BB_FILES, np.uint64), np.array(chess.BB_RANKS, np.uint64)
_LETTERS = np.frombuffer(b" PNBRQK", np.uint8)
_FILE_A, _RANK_1, _TAKES, _BECOMES, _CHECK, _MATE, _SPACE = b"a1x=+# "
_CASTLING = np.frombuffer(b"O-O-O", np.uint8)


class WrittenMove:
    """What a move's notation says about it. One that names `ANY_PIECE` may castle or not."""

    origins: np.uint64
    targets: np.uint64
    piece: int
    promotion: int
    castles: int


@small
def _castles(position: Position, move: int) -> bool:
    origin, target, _ = unpack(move)
    return type_at(position, origin) == KING and abs(target - origin) == 2


@entry
def read_moves(start: Plies, written: RowArray[WrittenMove], room: Moves, out: Moves) -> int:
    """Write the one legal move that fits each row. Returns how many rows had exactly one."""
    position = load(start[0])
    for ply in range(len(written)):
        row, fitting = written[ply], 0
        for move in room[: list_moves(position, room)]:
            origin, target, promotion = unpack(move)
            if row.origins >> origin & row.targets >> target & ONE and promotion == row.promotion:
                named = row.piece == type_at(position, origin)
                if row.piece == ANY_PIECE or (named and row.castles == _castles(position, move)):
                    out[ply] = move
                    fitting += 1
        if fitting != 1:
            return ply
        position = make_move(position, out[ply])
    return len(written)


@small
def _put(text: Text, end: int, letter: int) -> int:
    text[end] = letter
    return end + 1


@inner
def _write_move(position: Position, move: int, legal: Moves, text: Text, end: int) -> int:
    """Write one of the `legal` moves from `end` on, without its check; return the new end."""
    origin, target, promotion = unpack(move)
    if _castles(position, move):
        for index in range(3 if target > origin else 5):
            end = _put(text, end, ZERO + _CASTLING[index])
        return end
    piece, captures, others = type_at(position, origin), captured_type(position, move) != 0, EMPTY
    if piece != PAWN:
        end = _put(text, end, ZERO + _LETTERS[piece])
        for index in range(len(legal)):
            other, its_target, _ = unpack(legal[index])
            if its_target == target and other != origin and type_at(position, other) == piece:
                others |= ONE << other
    on_file, on_rank = others & _FILES[origin & 7], others & _RANKS[origin >> 3]
    if on_rank or (others and not on_file) or (piece == PAWN and captures):
        end = _put(text, end, _FILE_A + (origin & 7))
    if on_file:
        end = _put(text, end, _RANK_1 + (origin >> 3))
    if captures:
        end = _put(text, end, ZERO + _TAKES)
    end = _put(text, _put(text, end, _FILE_A + (target & 7)), _RANK_1 + (target >> 3))
    if promotion:
        end = _put(text, _put(text, end, ZERO + _BECOMES), ZERO + _LETTERS[promotion])
    return end


@entry
def write_moves(start: Plies, moves: Moves, room: Moves, text: Text) -> int:
    """Write a word and a space for each move before the first illegal one; return their length."""
    position, end = load(start[0]), ZERO
    legal = room[: list_moves(position, room)]
    for ply in range(len(moves)):
        if moves[ply] not in legal:
            break
        end = _write_move(position, moves[ply], legal, text, end)
        position = make_move(position, moves[ply])
        legal = room[: list_moves(position, room)]
        if checkers(position):
            end = _put(text, end, _CHECK if len(legal) else _MATE)
        end = _put(text, end, ZERO + _SPACE)
    return int(end)
