"""Alpha-beta on material that finds every best root move, exactly as minimax would."""

from typing import NamedTuple

import numpy as np
from chess import BISHOP, KING, KNIGHT, PAWN, QUEEN, ROOK

from qtviz.chess.codes import Position
from qtviz.chess.kernels.bits import (
    EMPTY,
    KNIGHT_ATTACKS,
    ONE,
    PAWN_ATTACKS,
    bishop_attacks,
    lowest,
    rook_attacks,
)
from qtviz.chess.kernels.moves import (
    EVERY_MOVE,
    GAINS_ONLY,
    MAX_MOVES,
    ZERO,
    Moves,
    generate,
    has_move,
    screens,
    sort,
)
from qtviz.chess.kernels.position import (
    checkers,
    gain,
    kinds,
    load,
    material,
    parts,
    play,
    sides,
    store,
    type_at,
)
from qtviz.chess.layout import MATE, POSITION
from qtviz.runs.kernels.jit import entry, inner, small
from qtviz.runs.table import Rows

MAX_PLIES = 12
_INFINITE = 2 * MATE
_FRAME = np.dtype(
    POSITION
    + [(name, "i8") for name in ("lead", "alpha", "beta", "best", "next", "end", "killer")],
    align=True,
)

ROOT = np.dtype([*POSITION, ("ties_end", "i8")])
"""A position to search, and where its best moves end in the output."""


class Stack(NamedTuple):
    """A search's working space: a frame a ply, and the plies' moves one after another."""

    frames: Rows
    moves: Moves


def new_stack() -> Stack:
    return Stack(np.zeros(MAX_PLIES, _FRAME), np.zeros((MAX_PLIES + 2) * MAX_MOVES, np.int64))


@inner
def _is_mate(position: Position, move: int, moves: Moves, free: int) -> bool:
    after = play(position, move)
    return checkers(after) != EMPTY and not has_move(after, moves, free)


@small
def _can_mate(position: Position, moves: Moves, start: int, end: int) -> bool:
    """Whether one of these moves mates. Only those that might give check are made."""
    ours, theirs = sides(position)
    king = lowest(kinds(position)[4] & theirs)
    diagonal, straight = bishop_attacks(king, ours | theirs), rook_attacks(king, ours | theirs)
    uncovering = screens(position, king, ours)
    for index in range(start, end):
        origin, target, promotion = parts(moves[index])
        piece = type_at(position, origin)
        checking = (
            (PAWN_ATTACKS[position.turn ^ 1, king] if piece == PAWN else EMPTY)
            | (KNIGHT_ATTACKS[king] if piece == KNIGHT else EMPTY)
            | (diagonal if piece in (BISHOP, QUEEN) else EMPTY)
            | (straight if piece in (ROOK, QUEEN) else EMPTY)
        )
        castles = piece == KING and abs(target - origin) == 2
        unusual = promotion or target == position.ep or castles
        may_check = unusual or (checking >> target | uncovering >> origin) & ONE
        if may_check and _is_mate(position, moves[index], moves, end):
            return True
    return False


@small
def _moveless(position: Position, ply: int) -> int:
    return ply - MATE if checkers(position) else 0


@inner
def _last_ply(position: Position, lead: int, beta: int, ply: int, moves: Moves, start: int) -> int:
    """The value with one ply to go, or a lower bound that reaches `beta`.

    No move loses material, so the value is the lead plus the best gain, unless a move mates.
    """
    if lead >= beta:
        return lead if has_move(position, moves, start) else _moveless(position, ply)
    best = lead
    for index in range(start, generate(position, moves, start, GAINS_ONLY)):
        best = max(best, lead + gain(position, moves[index]))
    if best >= beta:
        return best
    end = generate(position, moves, start, EVERY_MOVE)
    if end == start:
        return _moveless(position, ply)
    return MATE - ply - 1 if _can_mate(position, moves, start, end) else best


@inner
def _order(position: Position, moves: Moves, killer: int) -> None:
    """Put the move that last refuted a line first, then the best gains by the least pieces."""
    theirs, front = sides(position)[1], 0
    for index in range(len(moves)):
        move = moves[index]
        origin, target, promotion = parts(move)
        if move == killer or promotion or theirs >> target & ONE:
            promise = 8 * gain(position, move) - type_at(position, origin) + 20 * (move == killer)
            moves[index], moves[front] = moves[front], move - (promise << 16)
            front += 1
    sort(moves[:front])
    for index in range(front):
        moves[index] &= 0xFFFF


@small
def _reply(position: Position, lead: int, beta: int, depth: int, stack: Stack) -> int:
    """Negamax from the position after a root move, at ply 1; exact if below `beta`."""
    frames, moves = stack
    ply, alpha = ZERO + 1, -_INFINITE
    while True:
        frame, start = frames[ply], frames[ply - 1].end
        value, settled = 0, True
        end = start if ply == depth - 1 else generate(position, moves, start, EVERY_MOVE)
        if ply == depth - 1:
            value = _last_ply(position, lead, beta, ply, moves, start)
        elif end == start:
            value = _moveless(position, ply)
        else:
            _order(position, moves[start:end], frame.killer)
            store(frame, position)
            frame.lead, frame.alpha, frame.beta, frame.best = lead, alpha, beta, -_INFINITE
            frame.next, frame.end, settled = start, end, False
        while settled:
            ply -= 1
            if ply == 0:
                return value
            frame = frames[ply]
            value = max(frame.best, -value)
            frame.best = value
            if value >= frame.beta:
                frame.killer = moves[frame.next - 1]
            settled = value >= frame.beta or frame.next == frame.end
        position, move = load(frame), moves[frame.next]
        frame.next += 1
        lead, position = -frame.lead - gain(position, move), play(position, move)
        ply, alpha, beta = ply + 1, -frame.beta, -max(frame.alpha, frame.best)


@inner
def best_moves(position: Position, depth: int, stack: Stack) -> tuple[int, int]:
    """How many moves tie for the best value, and that value. They head `stack.moves`, ascending."""
    frames, moves = stack
    end = generate(position, moves, ZERO, EVERY_MOVE)
    frames[0].end = end
    _order(position, moves[:end], ZERO)
    lead, best, tied = material(position), -_INFINITE, 0
    for index in range(end):
        move = moves[index]
        value = lead + gain(position, move)
        if depth > 1:
            # The window opens one below the best, so that a tie is told from a worse move.
            value = -_reply(play(position, move), -value, 1 - best, depth, stack)
        elif _is_mate(position, move, moves, end):
            value = MATE - 1
        if value > best:
            best, tied = value, 0
        if value == best:
            moves[tied] = move
            tied += 1
    sort(moves[:tied])
    return tied, best


@entry
def search_all(positions: Rows, depth: int, stack: Stack, tied: Moves) -> None:
    """Write each position's best moves to `tied`, one after another, and note where they end."""
    end = 0
    for row in range(len(positions)):
        for index in range(best_moves(load(positions[row]), depth, stack)[0]):
            tied[end] = stack.moves[index]
            end += 1
        positions[row].ties_end = end


@entry
def count_leaves(positions: Rows, depth: int, stack: Stack) -> int:
    """Perft of the first position, for a depth of at least 1."""
    frames, moves = stack
    position, ply, start, leaves = load(positions[0]), 0, ZERO, 0
    while True:
        frame, end = frames[ply], generate(position, moves, start, EVERY_MOVE)
        if ply == depth - 1:
            leaves, end = leaves + end - start, start
        store(frame, position)
        frame.next, frame.end = start, end
        while frame.next == frame.end:
            ply -= 1
            if ply < 0:
                return leaves
            frame = frames[ply]
        position, start = play(load(frame), moves[frame.next]), frame.end
        frame.next += 1
        ply += 1
