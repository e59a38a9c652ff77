"""Alpha-beta on the positional evaluation, and the root of the search for either evaluation.

A capture search follows the last ply. Nothing is pruned that could change a value, so the tied
moves are exactly those of minimax.
"""

import numpy as np

from qtviz.chess.encoding import Position, differences, type_at, unpack
from qtviz.chess.kernels.bits import EMPTY
from qtviz.chess.kernels.evaluation import WORTH, change, evaluate, sums_of
from qtviz.chess.kernels.moves import EVERY_MOVE, ZERO, Moves, generate, has_move, sort
from qtviz.chess.kernels.position import Plies, checkers, is_insufficient, load, play, store
from qtviz.chess.kernels.search import (
    INFINITE,
    SearchStack,
    move_value,
    order_moves,
    terminal_value,
)
from qtviz.chess.schema import NO_MOVE
from qtviz.chess.settings import CAPTURE_PLIES, REPETITION_PLIES
from qtviz.runs.kernels.jit import entry, inner, small
from qtviz.runs.rows import Ints


@inner
def _order_by_squares(position: Position, moves: Moves) -> None:
    """Put first the moves that take a piece to a better square."""
    worth = WORTH[1]
    flip = 0 if position.turn else 56
    for index in range(len(moves)):
        origin, target, _ = unpack(moves[index])
        piece = type_at(position, origin)
        moves[index] -= np.int16(worth[piece, target ^ flip] - worth[piece, origin ^ flip]) << 16
    sort(moves)
    for index in range(len(moves)):
        moves[index] &= 0xFFFF


@inner
def _is_repeated(history: Plies, position: Position) -> bool:
    """Positions that differ only in an en passant capture count as the same."""
    for index in range(len(history)):
        earlier = load(history[index])
        same_rights = earlier.turn == position.turn and earlier.castling == position.castling
        if same_rights and not differences(earlier, position):
            return True
    return False


@small
def _negamax(
    history: Plies, position: Position, first: int, depth: int, beta: int, stack: SearchStack
) -> int:
    """The value of a position at ply `first`; exact if below `beta`.

    Its frame's `chosen` is left holding the move that gives that value, if one does.
    """
    frames, moves = stack
    ply, alpha, sums = first, -INFINITE, sums_of(position)
    while True:
        frame, start = frames[ply], frames[ply - 1].end
        frame.chosen, value, end = NO_MOVE, -INFINITE, start
        if is_insufficient(position) or (
            ply <= REPETITION_PLIES and _is_repeated(history, position)
        ):
            value = 0
        else:
            at_limit = ply == depth + CAPTURE_PLIES
            may_stop = np.bool_(at_limit or (ply >= depth and checkers(position) == EMPTY))
            if may_stop:
                value = evaluate(position, sums)
            if value < beta and not at_limit:
                end = generate(position, moves, start, may_stop)
            if end == start and not has_move(position, moves, start):
                value = terminal_value(position, ply)
        finished = end == start
        if not finished:
            if ply < depth - 1:
                _order_by_squares(position, moves[start:end])
            order_moves(position, moves[start:end], frame.killer if ply < depth else ZERO)
            store(frame, position)
            frame.lead, frame.alpha, frame.beta, frame.best = sums, alpha, beta, value
            frame.next, frame.end = start, end
        while finished:
            if ply == first:
                return value
            ply -= 1
            frame = frames[ply]
            if -value > frame.best:
                frame.best, frame.chosen = -value, moves[frame.next - 1]
            value = frame.best
            if value >= frame.beta:
                frame.killer = frame.chosen
            finished = value >= frame.beta or frame.next == frame.end
        before = load(frame)
        position = play(before, moves[frame.next])
        frame.next += 1
        sums = frame.lead + change(before, position)
        ply, alpha, beta = ply + 1, -frame.beta, -max(frame.alpha, frame.best)


@inner
def best_moves(
    history: Plies, position: Position, depth: int, positional: bool, stack: SearchStack
) -> tuple[int, int]:
    """How many moves tie for the best value, and that value. They head `stack.moves`, ascending."""
    frames, moves = stack
    end = generate(position, moves, ZERO, EVERY_MOVE)
    frames[0].end, best, tied = end, -INFINITE, 0
    if positional:
        _order_by_squares(position, moves[:end])
    order_moves(position, moves[:end], ZERO)
    for index in range(end):
        move = moves[index]
        # The window opens one below the best, so that a tie is told from a worse move.
        if positional:
            value = -_negamax(history, play(position, move), ZERO + 1, depth, 1 - best, stack)
        else:
            value = move_value(position, move, depth, 1 - best, stack)
        if value > best:
            best, tied = value, 0
        if value == best:
            moves[tied] = move
            tied += 1
    sort(moves[:tied])
    return tied, best


@entry
def search_all(
    roots: Plies, depth: int, positional: bool, stack: SearchStack, tied: Moves, ends: Ints
) -> None:
    """Write each position's best moves to `tied`, one after another, and where they end."""
    end = 0
    for row in range(len(roots)):
        count, _ = best_moves(roots[row : row + 1], load(roots[row]), depth, positional, stack)
        for index in range(count):
            tied[end] = stack.moves[index]
            end += 1
        ends[row] = end


@entry
def search_last(history: Plies, depth: int, positional: bool, stack: SearchStack) -> int:
    """How many moves tie for best in the last position of `history`. They lead `stack.moves`."""
    return best_moves(history, load(history[-1]), depth, positional, stack)[0]


@entry
def extend_line(
    history: Plies, depth: int, positional: bool, stack: SearchStack, line: Moves
) -> int:
    """Add the best play after `line[0]`, a move in the last of `history`. Returns the length."""
    position, ply = load(history[-1]), ZERO
    while line[ply] != NO_MOVE:
        position, ply = play(position, line[ply]), ply + 1
        line[ply] = NO_MOVE
        if positional:
            stack.frames[ply - 1].end = 0
            _negamax(history, position, ply, depth, ZERO + INFINITE, stack)
            line[ply] = stack.frames[ply].chosen
        elif ply < depth and best_moves(history, position, depth - ply, positional, stack)[0]:
            line[ply] = stack.moves[0]
    return int(ply)
