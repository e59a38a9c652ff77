"""The search and the move generator, for python-chess boards."""

from collections.abc import Iterable
from itertools import pairwise

import chess
import numpy as np
from chess import Status

from qtviz.chess.codes import move_of, position_of
from qtviz.chess.settings import MAX_DEPTH
from qtviz.runs.errors import SettingError
from qtviz.runs.progress import Progress, silent

# Too much material and impossible checks are not here: such positions cannot be reached, but the
# rules still say what may be played in them. Rights that cannot be used are dropped.
_FAULTS = {
    Status.EMPTY_BOARD: "the board is empty",
    Status.MISSING_KING: "a side has no king",
    Status.TOO_MANY_KINGS: "a side has more than one king",
    Status.PAWNS_ON_BACKRANK: "a pawn stands on the first or last rank",
    Status.INVALID_EP_SQUARE: "no pawn can just have passed its en passant square",
    Status.OPPOSITE_CHECK: "the side that has just moved is in check",
}
_BATCH = 256


def fault_of(board: chess.Board) -> str | None:
    """Why a position cannot be played from, or None if it can."""
    if board.uci_variant != "chess":
        return f"it is a position of the variant {board.uci_variant}"
    status = board.status()
    if faults := status and [text for flag, text in _FAULTS.items() if flag in status]:
        return faults[0]
    if board.chess960 and board.has_chess960_castling_rights():
        return "it has Chess960 castling rights"
    return None


def _root(board: chess.Board) -> tuple[int, ...]:
    if fault := fault_of(board):
        raise SettingError(f"{board.fen(en_passant='fen')} cannot be searched: {fault}.")
    return *position_of(board), 0


def _check_depth(depth: int, least: int, most: int) -> None:
    if not least <= depth <= most:
        raise SettingError(f"depth cannot be {depth}: it must be from {least} to {most}.")


def top_moves(
    boards: Iterable[chess.Board], depth: int = 3, progress: Progress = silent
) -> list[list[chess.Move]]:
    """Each board's tied best moves, by (from, to, promotion); none after mate or stalemate."""
    _check_depth(depth, 1, MAX_DEPTH)
    roots = [_root(board) for board in boards]

    from qtviz.chess.kernels.moves import MAX_MOVES
    from qtviz.chess.kernels.search import ROOT, new_stack, search_all

    positions = np.array(roots, ROOT)
    size = max(1, _BATCH >> 3 * max(depth - 3, 0))
    stack, tied = new_stack(), np.empty(size * MAX_MOVES, np.int64)
    found: list[list[chess.Move]] = []
    for start in range(0, len(positions), size):
        progress(start / len(positions))
        batch = positions[start : start + size]
        search_all(batch, int(depth), stack, tied)
        ends = batch["ties_end"].tolist()
        moves = [move_of(code) for code in tied[: ends[-1]].tolist()]
        found += [moves[first:stop] for first, stop in pairwise([0, *ends])]
    return found


def perft(board: chess.Board, depth: int) -> int:
    """How many sequences of `depth` legal moves there are."""
    from qtviz.chess.kernels.search import MAX_PLIES, ROOT, count_leaves, new_stack

    _check_depth(depth, 0, MAX_PLIES)
    positions = np.array([_root(board)], ROOT)
    return count_leaves(positions, int(depth), new_stack()) if depth else 1
