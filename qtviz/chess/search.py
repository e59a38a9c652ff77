"""The search and the move generator, for python-chess boards."""

from collections.abc import Iterable
from itertools import pairwise

import chess
import numpy as np

from qtviz.chess.codes import move_of, position_of
from qtviz.chess.faults import fault_of
from qtviz.chess.settings import MAX_DEPTH
from qtviz.runs.errors import SettingError
from qtviz.runs.progress import Progress, silent

_BATCH = 256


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
