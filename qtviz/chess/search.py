"""The search, for python-chess boards."""

from collections.abc import Iterable
from itertools import pairwise

import chess
import numpy as np

from qtviz.chess.encoding import move_code, move_of, position_of
from qtviz.chess.schema import NO_CASE, NO_MOVE
from qtviz.chess.settings import MAX_DEPTH, MAX_PLIES, REPETITION_PLIES, Evaluation
from qtviz.chess.validity import board_problem
from qtviz.runs.errors import SettingError
from qtviz.runs.progress import Progress, silent
from qtviz.runs.rows import dtype_of, typed

_BATCH = 256


def top_moves(
    boards: Iterable[chess.Board],
    depth: int = 3,
    progress: Progress = silent,
    evaluation: Evaluation = "material",
) -> list[list[chess.Move]]:
    """Each board's tied best moves, by (from, to, promotion); none after mate or stalemate."""
    if not 1 <= depth <= MAX_DEPTH:
        raise SettingError(f"depth cannot be {depth}: it must be from 1 to {MAX_DEPTH}.")
    roots = []
    for board in boards:
        if problem := board_problem(board):
            raise SettingError(f"{board.fen(en_passant='fen')} cannot be searched: {problem}.")
        roots.append((*position_of(board), NO_MOVE, NO_CASE))

    from qtviz.chess.kernels.moves import MAX_MOVES
    from qtviz.chess.kernels.position import Ply
    from qtviz.chess.kernels.positional import search_all
    from qtviz.chess.kernels.search import new_stack

    positions = typed(Ply, np.array(roots, dtype_of(Ply, align=True)))
    size = max(1, _BATCH >> 3 * max(depth - 3, 0))
    stack, tied = new_stack(), np.empty(size * MAX_MOVES, np.int64)
    found: list[list[chess.Move]] = []
    for start in range(0, len(positions), size):
        progress(start / len(positions))
        batch = positions[start : start + size]
        ends = np.empty(len(batch), np.int64)
        search_all(batch, int(depth), evaluation == "positional", stack, tied, ends)
        moves = [move_of(code) for code in tied[: ends[-1]].tolist()]
        found += [moves[first:stop] for first, stop in pairwise([0, *ends.tolist()])]
    return found


def tied_moves(board: chess.Board, depth: int, evaluation: Evaluation) -> list[chess.Move]:
    """As `top_moves`, but as in a match, where the search knows the moves on the board's stack."""
    from qtviz.chess.kernels.match import replay
    from qtviz.chess.kernels.position import plies_of
    from qtviz.chess.kernels.positional import search_last
    from qtviz.chess.kernels.search import new_stack

    stack = new_stack()
    history = plies_of(board.root(), [move_code(played) for played in board.move_stack])
    replay(history, stack.moves)
    count = search_last(history, depth, evaluation == "positional", stack)
    return [move_of(code) for code in stack.moves[:count].tolist()]


def expected_line(
    board: chess.Board, move: chess.Move, depth: int, evaluation: Evaluation
) -> list[chess.Move]:
    """A legal `move` and the best play after it, up to the position that gives it its value.

    `board` holds its game's moves, because the positional search counts a repetition as a draw.
    """
    from qtviz.chess.kernels.match import replay
    from qtviz.chess.kernels.position import plies_of
    from qtviz.chess.kernels.positional import extend_line
    from qtviz.chess.kernels.search import new_stack

    stack, line = new_stack(), np.full(MAX_PLIES + 1, move_code(move), np.int64)
    history = plies_of(board.root(), [move_code(played) for played in board.move_stack])
    replay(history, stack.moves)
    length = extend_line(history, depth, evaluation == "positional", stack, line)
    return [move_of(code) for code in line[:length].tolist()]


def repeats(board: chess.Board, line: list[chess.Move]) -> bool:
    """Whether the positional search ends this line because a position has come again."""
    board, seen = board.copy(), []
    for move in line:
        board.push(move)
    end = position_of(board)._replace(ep=0)
    while board.move_stack:
        board.pop()
        seen.append(position_of(board)._replace(ep=0))
    return len(line) <= REPETITION_PLIES and end in seen
