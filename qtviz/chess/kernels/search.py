"""Alpha-beta on material, which gives a root move the value that minimax would."""

from typing import NamedTuple

import numpy as np
from chess import BISHOP, KING, KNIGHT, PAWN, QUEEN, ROOK

from qtviz.chess.encoding import Position, lowest, material, type_at, unpack
from qtviz.chess.kernels import bits
from qtviz.chess.kernels import moves as movegen
from qtviz.chess.kernels.bits import EMPTY, ONE
from qtviz.chess.kernels.moves import EVERY_MOVE, ZERO, Moves, generate, has_move, sort
from qtviz.chess.kernels.position import checkers, gain, load, play, sides, store
from qtviz.chess.schema import MATE, PositionRow
from qtviz.chess.settings import MAX_PLIES
from qtviz.runs.kernels.jit import inner, small
from qtviz.runs.rows import RowArray, new_rows

INFINITE = 2 * MATE


class Frame(PositionRow):
    """A node whose moves are being searched. Those from `next` up to `end` are still to come."""

    lead: int
    alpha: int
    beta: int
    best: int
    next: int
    end: int
    killer: int
    chosen: int


class SearchStack(NamedTuple):
    """A search's working space: a frame a ply, and the plies' moves one after another."""

    frames: RowArray[Frame]
    moves: Moves


def new_stack() -> SearchStack:
    moves = np.zeros((MAX_PLIES + 2) * movegen.MAX_MOVES, np.int64)
    return SearchStack(new_rows(Frame, MAX_PLIES + 1), moves)


@inner
def _is_mate(position: Position, move: int, moves: Moves, free: int) -> bool:
    after = play(position, move)
    return checkers(after) != EMPTY and not has_move(after, moves, free)


@small
def _can_mate(position: Position, moves: Moves, start: int, end: int) -> bool:
    """Whether one of these moves mates. Only those that might give check are made."""
    ours, theirs = sides(position)
    king = lowest(position.type2 & position.type4 & theirs)
    diagonal, straight = (
        bits.bishop_attacks(king, ours | theirs),
        bits.rook_attacks(king, ours | theirs),
    )
    discovering = movegen.sole_blockers(position, king, ours)
    for index in range(start, end):
        origin, target, promotion = unpack(moves[index])
        piece = type_at(position, origin)
        checking = (
            (bits.PAWN_ATTACKS[position.turn ^ 1, king] if piece == PAWN else EMPTY)
            | (bits.KNIGHT_ATTACKS[king] if piece == KNIGHT else EMPTY)
            | (diagonal if piece in (BISHOP, QUEEN) else EMPTY)
            | (straight if piece in (ROOK, QUEEN) else EMPTY)
        )
        castles = piece == KING and abs(target - origin) == 2
        unusual = promotion or target == position.ep or castles
        may_check = unusual or (checking >> target | discovering >> origin) & ONE
        if may_check and _is_mate(position, moves[index], moves, end):
            return True
    return False


@small
def terminal_value(position: Position, ply: int) -> int:
    return ply - MATE if checkers(position) else 0


@inner
def _last_ply(position: Position, lead: int, beta: int, ply: int, moves: Moves, start: int) -> int:
    """The value with one ply to go, or a lower bound that reaches `beta`.

    No move loses material, so the value is the lead plus the best gain, unless a move mates.
    """
    if lead >= beta:
        return lead if has_move(position, moves, start) else terminal_value(position, ply)
    best = lead
    for index in range(start, generate(position, moves, start, movegen.GAINS_ONLY)):
        best = max(best, lead + gain(position, moves[index]))
    if best >= beta:
        return best
    end = generate(position, moves, start, EVERY_MOVE)
    if end == start:
        return terminal_value(position, ply)
    return MATE - ply - 1 if _can_mate(position, moves, start, end) else best


@inner
def order_moves(position: Position, moves: Moves, killer: int) -> None:
    """Put the move that last refuted a line first, then the best gains by the least pieces."""
    theirs, front = sides(position)[1], 0
    for index in range(len(moves)):
        move = moves[index]
        origin, target, promotion = unpack(move)
        if move == killer or promotion or theirs >> target & ONE:
            priority = 8 * gain(position, move) - type_at(position, origin) + 20 * (move == killer)
            moves[index], moves[front] = moves[front], move - (priority << 16)
            front += 1
    sort(moves[:front])
    for index in range(front):
        moves[index] &= 0xFFFF


@small
def _negamax(position: Position, lead: int, beta: int, depth: int, stack: SearchStack) -> int:
    """Negamax from the position after a root move, at ply 1; exact if below `beta`."""
    frames, moves = stack
    ply, alpha = ZERO + 1, -INFINITE
    while True:
        frame, start = frames[ply], frames[ply - 1].end
        value, finished = 0, True
        end = start if ply == depth - 1 else generate(position, moves, start, EVERY_MOVE)
        if ply == depth - 1:
            value = _last_ply(position, lead, beta, ply, moves, start)
        elif end == start:
            value = terminal_value(position, ply)
        else:
            order_moves(position, moves[start:end], frame.killer)
            store(frame, position)
            frame.lead, frame.alpha, frame.beta, frame.best = lead, alpha, beta, -INFINITE
            frame.next, frame.end, finished = start, end, False
        while finished:
            ply -= 1
            if ply == 0:
                return value
            frame = frames[ply]
            value = max(frame.best, -value)
            frame.best = value
            if value >= frame.beta:
                frame.killer = moves[frame.next - 1]
            finished = value >= frame.beta or frame.next == frame.end
        position, move = load(frame), moves[frame.next]
        frame.next += 1
        lead, position = -frame.lead - gain(position, move), play(position, move)
        ply, alpha, beta = ply + 1, -frame.beta, -max(frame.alpha, frame.best)


@inner
def move_value(position: Position, move: int, depth: int, beta: int, stack: SearchStack) -> int:
    """A root move's value; exact if the value of the position after it is below `beta`."""
    lead = material(position) + gain(position, move)
    if depth > 1:
        return -_negamax(play(position, move), -lead, beta, depth, stack)
    return MATE - 1 if _is_mate(position, move, stack.moves, stack.frames[0].end) else lead
