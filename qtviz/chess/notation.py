"""Algebraic notation in bulk, by the compiled move generator. Importing this loads Numba."""

from collections.abc import Sequence
from functools import cache, lru_cache

import chess
import numpy as np
from numpy.typing import NDArray

from qtviz.chess.codes import move_of, position_of
from qtviz.chess.faults import fault_of
from qtviz.chess.kernels.memory import PLY
from qtviz.chess.kernels.moves import MAX_MOVES
from qtviz.chess.kernels.notation import ANY_PIECE, LONGEST_WORD, WANTED, read_moves, write_moves
from qtviz.chess.layout import NO_CASE, NO_MOVE
from qtviz.runs.table import Rows

_CASTLING_TARGETS = {"O-O": chess.BB_G1 | chess.BB_G8, "O-O-O": chess.BB_C1 | chess.BB_C8}

_shared_move = cache(move_of)


def _first_ply(board: chess.Board) -> Rows:
    return np.array([(*position_of(board), NO_MOVE, NO_CASE)], PLY)


_START = _first_ply(chess.Board())


def spelled(codes: NDArray[np.uint16]) -> list[str]:
    """The SAN of a game's moves from the usual start, up to the first that is illegal."""
    text = np.empty(LONGEST_WORD * len(codes), np.uint8)
    end = write_moves(_START, codes.astype(np.int64), np.empty(MAX_MOVES, np.int64), text)
    return text[:end].tobytes().decode().split()


def parsed(start: chess.Board, sans: Sequence[str]) -> list[chess.Move]:
    """The moves that `Board.parse_san` gives in turn, as far as the generator can tell them.

    It stops at a fault, and also at what it does not know: a null move, castling that is written
    as the king taking its rook, and all of Chess960.
    """
    if start.chess960 or fault_of(start):
        return []
    wanted = np.frombuffer(b"".join(map(_wanted, sans)), WANTED)
    codes = np.empty(len(sans), np.int64)
    count = read_moves(_first_ply(start), wanted, np.empty(MAX_MOVES, np.int64), codes)
    return list(map(_shared_move, codes[:count].tolist()))


@lru_cache(maxsize=1 << 15)
def _wanted(san: str) -> bytes:
    """A row of `WANTED`; one that no move fits if this is not SAN."""
    row = np.zeros(1, WANTED)
    if san in _CASTLING_TARGETS:
        row[0] = chess.BB_ALL, _CASTLING_TARGETS[san], chess.KING, 0, True
    elif match := chess.SAN_REGEX.match(san):
        letter, file, rank, target, promotion = match.groups()
        piece = _piece_type(letter) or (ANY_PIECE if file and rank else chess.PAWN)
        if piece == chess.PAWN:
            file = file or target[0]
        origins = chess.BB_FILES[chess.FILE_NAMES.index(file)] if file else chess.BB_ALL
        origins &= chess.BB_RANKS[chess.RANK_NAMES.index(rank)] if rank else chess.BB_ALL
        row[0] = origins, 1 << chess.parse_square(target), piece, _piece_type(promotion), False
    return row.tobytes()


def _piece_type(written: str | None) -> int:
    return chess.PIECE_SYMBOLS.index(written[-1].lower()) if written else 0
