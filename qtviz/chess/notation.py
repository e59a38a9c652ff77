"""Algebraic notation in bulk, by the compiled move generator. Importing this loads Numba."""

from collections.abc import Sequence
from functools import cache, lru_cache

import chess
import numpy as np
from numpy.typing import NDArray

from qtviz.chess.encoding import move_of
from qtviz.chess.kernels import notation
from qtviz.chess.kernels.moves import MAX_MOVES
from qtviz.chess.kernels.position import plies_of
from qtviz.chess.validity import board_problem
from qtviz.runs.rows import dtype_of, typed

_CASTLING_TARGETS = {"O-O": chess.BB_G1 | chess.BB_G8, "O-O-O": chess.BB_C1 | chess.BB_C8}

_shared_move = cache(move_of)
_START, _WRITTEN = plies_of(chess.Board()), dtype_of(notation.WrittenMove)


def write_sans(codes: NDArray[np.uint16]) -> list[str]:
    """The SAN of a game's moves from the usual start, up to the first that is illegal."""
    text = np.empty(notation.LONGEST_WORD * len(codes), np.uint8)
    end = notation.write_moves(_START, codes.astype(np.int64), np.empty(MAX_MOVES, np.int64), text)
    return text[:end].tobytes().decode().split()


def read_sans(start: chess.Board, sans: Sequence[str]) -> list[chess.Move]:
    """The moves that `Board.parse_san` gives in turn, as far as the generator can tell them.

    It stops at an illegal move and at what it does not know: a null move, castling written as
    the king taking its rook, and all of Chess960.
    """
    if start.chess960 or board_problem(start):
        return []
    written = typed(notation.WrittenMove, np.frombuffer(b"".join(map(_written, sans)), _WRITTEN))
    codes = np.empty(len(sans), np.int64)
    count = notation.read_moves(plies_of(start), written, np.empty(MAX_MOVES, np.int64), codes)
    return list(map(_shared_move, codes[:count].tolist()))


@lru_cache(maxsize=1 << 15)
def _written(san: str) -> bytes:
    """A `WrittenMove`; one that no move fits if this is not SAN."""
    row = np.zeros(1, _WRITTEN)
    if san in _CASTLING_TARGETS:
        row[0] = chess.BB_ALL, _CASTLING_TARGETS[san], chess.KING, 0, True
    elif match := chess.SAN_REGEX.match(san):
        letter, file, rank, target, promotion = match.groups()
        piece = _piece_type(letter) or (notation.ANY_PIECE if file and rank else chess.PAWN)
        if piece == chess.PAWN:
            file = file or target[0]
        origins = chess.BB_FILES[chess.FILE_NAMES.index(file)] if file else chess.BB_ALL
        origins &= chess.BB_RANKS[chess.RANK_NAMES.index(rank)] if rank else chess.BB_ALL
        row[0] = origins, 1 << chess.parse_square(target), piece, _piece_type(promotion), False
    return row.tobytes()


def _piece_type(text: str | None) -> int:
    return chess.PIECE_SYMBOLS.index(text[-1].lower()) if text else 0
