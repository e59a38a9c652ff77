"""Legal move generation."""

from typing import Any

import chess
import numpy as np
from chess import KNIGHT, QUEEN
from numpy.typing import NDArray

from qtviz.chess.encoding import Position, count, lowest
from qtviz.chess.kernels import bits
from qtviz.chess.kernels.bits import ALL, EMPTY, ONE, Bitboard
from qtviz.chess.kernels.position import attackers, checkers, piece_sets, play, sides
from qtviz.runs.kernels.jit import inner, small

Moves = NDArray[np.int64]

MAX_MOVES = 768
"""More than any placement of pieces allows: at most 27 moves a piece and 16 to a square."""

# NumPy scalars, because Numba compiles a function again for every plain constant passed to it.
EVERY_MOVE, GAINS_ONLY = np.bool_(False), np.bool_(True)
ZERO: Any = np.int64(0)

_THIRD_RANKS = np.array([chess.BB_RANK_6, chess.BB_RANK_3], np.uint64)


@small
def _forward(pawns: Bitboard, turn: int) -> Bitboard:
    return pawns << 8 if turn else pawns >> 8


@small
def sole_blockers(position: Position, king: int, enemies: Bitboard) -> Bitboard:
    """The pieces, of either side, that stand alone between `king` and a slider of `enemies`."""
    _, _, diagonal, straight, _ = piece_sets(position)
    occupied, found = position.type1 | position.type2 | position.type4, EMPTY
    sliders = (
        bits.DIAGONAL_LINES[king] & diagonal | bits.STRAIGHT_LINES[king] & straight
    ) & enemies
    while sliders:
        blockers = bits.between(king, lowest(sliders)) & occupied
        if count(blockers) == 1:
            found |= blockers
        sliders &= sliders - ONE
    return found


@inner
def _ep_capturers(position: Position) -> Bitboard:
    """The pawns that may take en passant, in a position whose `ep` is set."""
    ours, theirs = sides(position)
    pawns, _, _, _, kings = piece_sets(position)
    trying, found = bits.PAWN_ATTACKS[position.turn ^ 1, position.ep] & pawns & ours, EMPTY
    while trying:
        pawn = ONE << lowest(trying)
        after = (ours | theirs) ^ pawn ^ ONE << position.ep ^ ONE << (position.ep ^ 8)
        if not attackers(position, lowest(kings & ours), after):
            found |= pawn
        trying ^= pawn
    return found


@inner
def _is_safe(position: Position, square: int) -> bool:
    """Whether the king of the side to move may stand on `square`."""
    ours, theirs = sides(position)
    return not attackers(position, square, ours & ~(position.type2 & position.type4) | theirs)


@small
def _king_targets(position: Position, king: int, wanted: Bitboard, in_check: bool) -> Bitboard:
    ours, theirs = sides(position)
    steps, safe = bits.KING_ATTACKS[king] & ~ours & wanted, EMPTY
    while steps:
        if _is_safe(position, lowest(steps)):
            safe |= ONE << lowest(steps)
        steps &= steps - ONE
    rights = position.castling if position.turn else position.castling >> 2
    if rights & 0b11 and not in_check:
        for right, rook, way in ((0b01, king + 3, 1), (0b10, king - 4, -1)):
            clear = rights & right and not bits.between(king, rook) & (ours | theirs)
            if clear and safe >> (king + way) & ONE and _is_safe(position, king + 2 * way):
                safe |= ONE << (king + 2 * way)
    return safe


@small
def _add(moves: Moves, end: int, origin: int, targets: Bitboard) -> int:
    while targets:
        moves[np.uint64(end)] = origin << 9 | lowest(targets) << 3
        end += 1
        targets &= targets - ONE
    return end


@small
def _add_promotions(moves: Moves, end: int, origin: int, targets: Bitboard) -> int:
    while targets:
        for promotion in range(KNIGHT, QUEEN + 1):
            moves[end] = origin << 9 | lowest(targets) << 3 | promotion
            end += 1
        targets &= targets - ONE
    return end


@inner
def generate(position: Position, moves: Moves, end: int, gains_only: np.bool_) -> int:
    """Write the legal moves, or just captures and promotions, from `end` on; return the new end."""
    ours, theirs = sides(position)
    pawns, knights, diagonal, straight, kings = piece_sets(position)
    occupied, king, checks = ours | theirs, lowest(kings & ours), checkers(position)
    wanted, allowed = theirs if gains_only else ALL, ~ours
    if checks:
        allowed = checks | bits.between(king, lowest(checks)) if count(checks) == 1 else EMPTY
    pinned = sole_blockers(position, king, theirs)

    pieces = ours & ~(pawns | kings)
    while pieces:
        origin = lowest(pieces)
        piece = ONE << origin
        targets = bits.KNIGHT_ATTACKS[origin] if piece & knights else EMPTY
        if piece & diagonal:
            targets = bits.bishop_attacks(origin, occupied)
        if piece & straight:
            targets |= bits.rook_attacks(origin, occupied)
        line = bits.LINES[king, origin] if piece & pinned else ALL
        end = _add(moves, end, origin, targets & allowed & wanted & line)
        pieces ^= piece

    pieces = ours & pawns
    passing = _ep_capturers(position) if position.ep else EMPTY
    while pieces:
        origin = lowest(pieces)
        piece = ONE << origin
        targets = _forward(piece, position.turn) & ~occupied
        targets |= _forward(targets & _THIRD_RANKS[position.turn], position.turn) & ~occupied
        targets |= bits.PAWN_ATTACKS[position.turn, origin] & theirs
        targets &= allowed & (bits.LINES[king, origin] if piece & pinned else ALL)
        if targets & bits.BACK_RANKS:
            end = _add_promotions(moves, end, origin, targets)
        else:
            in_passing = ONE << position.ep if piece & passing else EMPTY
            end = _add(moves, end, origin, targets & wanted | in_passing)
        pieces ^= piece

    return _add(moves, end, king, _king_targets(position, king, wanted, checks != EMPTY))


@inner
def has_move(position: Position, moves: Moves, end: int) -> bool:
    """Whether any move is legal. It may write to `moves` from `end` on."""
    ours, theirs = sides(position)
    pawns, _, _, _, kings = piece_sets(position)
    king = lowest(kings & ours)
    unpinned = ours & pawns & ~(bits.STRAIGHT_LINES[king] | bits.DIAGONAL_LINES[king])
    if _forward(unpinned, position.turn) & ~(ours | theirs) and not checkers(position):
        return True
    steps = bits.KING_ATTACKS[king] & ~ours
    while steps:
        if _is_safe(position, lowest(steps)):
            return True
        steps &= steps - ONE
    return generate(position, moves, end, EVERY_MOVE) > end


@small
def list_moves(position: Position, moves: Moves) -> int:
    """Write the legal moves to the front of `moves`, and return how many there are."""
    return generate(position, moves, ZERO, EVERY_MOVE)


@inner
def make_move(position: Position, move: int) -> Position:
    """Like `play`, but `ep` is set only if a pawn can capture, as cases and repetition need."""
    after = play(position, move)
    ep = after.ep if after.ep and _ep_capturers(after) else 0
    return Position(
        after.type1, after.type2, after.type4, after.white, after.turn, after.castling, ep
    )


@inner
def sort(moves: Moves) -> None:
    """Ascending, by insertion: the lists are short and nearly in order."""
    for index in range(1, len(moves)):
        move, place = moves[index], index
        while place and moves[place - 1] > move:
            moves[place] = moves[place - 1]
            place -= 1
        moves[place] = move
