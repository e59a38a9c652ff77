"""Whole games to and from standard algebraic notation."""

import chess
import numpy as np
from chess import KING, PAWN
from numpy.typing import NDArray

from qtviz.chess.codes import Position
from qtviz.chess.kernels.bits import EMPTY, ONE
from qtviz.chess.kernels.moves import EVERY_MOVE, ZERO, Moves, generate, is_among, played
from qtviz.chess.kernels.position import checkers, load, parts, taken, type_at
from qtviz.runs.kernels.jit import entry, inner, small
from qtviz.runs.table import Rows

Text = NDArray[np.uint8]

ANY_PIECE = 0

WANTED = np.dtype(
    [("origins", "u8"), ("targets", "u8"), ("piece", "i8"), ("promotion", "i8"), ("castles", "i8")]
)
"""What a written move says of itself. A move that names `ANY_PIECE` may castle or not."""

LONGEST_WORD = len("Qa1xb2+ ")

_FILES, _RANKS = np.array(chess.BB_FILES, np.uint64), np.array(chess.BB_RANKS, np.uint64)
_LETTERS = np.frombuffer(b" PNBRQK", np.uint8)
_FILE_A, _RANK_1, _TAKES, _BECOMES, _CHECK, _MATE, _SPACE = b"a1x=+# "
_CASTLING = np.frombuffer(b"O-O-O", np.uint8)


@small
def _castles(position: Position, move: int) -> bool:
    origin, target, _ = parts(move)
    return type_at(position, origin) == KING and abs(target - origin) == 2


@entry
def read_moves(start: Rows, wanted: Rows, legal: Moves, moves: Moves) -> int:
    """Write the one legal move that fits each row. Returns how many rows had exactly one."""
    position = load(start[0])
    for ply in range(len(wanted)):
        row, fitting = wanted[ply], 0
        for index in range(generate(position, legal, ZERO, EVERY_MOVE)):
            move = legal[index]
            origin, target, promotion = parts(move)
            if row.origins >> origin & row.targets >> target & ONE and promotion == row.promotion:
                named = row.piece == type_at(position, origin)
                if row.piece == ANY_PIECE or (named and row.castles == _castles(position, move)):
                    moves[ply] = move
                    fitting += 1
        if fitting != 1:
            return ply
        position = played(position, moves[ply])
    return len(wanted)


@small
def _put(text: Text, end: int, letter: int) -> int:
    text[end] = letter
    return end + 1


@inner
def _write_move(position: Position, move: int, legal: Moves, text: Text, end: int) -> int:
    """Write one of the `legal` moves from `end` on, without its check; return the new end."""
    origin, target, promotion = parts(move)
    if _castles(position, move):
        for index in range(3 if target > origin else 5):
            end = _put(text, end, ZERO + _CASTLING[index])
        return end
    piece, captures, rivals = type_at(position, origin), taken(position, move) != 0, EMPTY
    if piece != PAWN:
        end = _put(text, end, ZERO + _LETTERS[piece])
        for index in range(len(legal)):
            other, its_target, _ = parts(legal[index])
            if its_target == target and other != origin and type_at(position, other) == piece:
                rivals |= ONE << other
    on_file, on_rank = rivals & _FILES[origin & 7], rivals & _RANKS[origin >> 3]
    if on_rank or (rivals and not on_file) or (piece == PAWN and captures):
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
def write_moves(start: Rows, moves: Moves, legal: Moves, text: Text) -> int:
    """Write a word and a space for each move before the first illegal one; return their length."""
    position, end = load(start[0]), ZERO
    count = generate(position, legal, ZERO, EVERY_MOVE)
    for ply in range(len(moves)):
        if not is_among(moves[ply], legal[:count]):
            break
        end = _write_move(position, moves[ply], legal[:count], text, end)
        position = played(position, moves[ply])
        count = generate(position, legal, ZERO, EVERY_MOVE)
        if checkers(position):
            end = _put(text, end, _CHECK if count else _MATE)
        end = _put(text, end, ZERO + _SPACE)
    return int(end)
