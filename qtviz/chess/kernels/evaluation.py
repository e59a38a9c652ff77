"""The positional evaluation, in tenths of a pawn. docs/methods-chess.md states its rules."""

import chess
import numpy as np

from qtviz.chess.encoding import PIECE_VALUES, Position, count, differences, lowest, type_at
from qtviz.chess.kernels.bits import ALL, ONE, Bitboard
from qtviz.chess.kernels.position import piece_sets
from qtviz.chess.schema import TENTHS
from qtviz.runs.kernels.jit import inner, small
from qtviz.runs.rows import Ints

_ENDING_PIECES = 6
_WINNING_LEAD = 4 * TENTHS
_MOST = 90 * TENTHS
"""No position is worth more, so that none is taken for a mate."""
_ENDING_SHIFT = 16

_RANK, _FILE = np.divmod(np.arange(64), 8)
_CENTRAL_FILE = np.minimum(_FILE, 7 - _FILE)
_CENTRAL = _CENTRAL_FILE + np.minimum(_RANK, 7 - _RANK)
"""From 0 in a corner to 6 on the four middle squares."""


def _square_terms(*, ending: bool) -> Ints:
    """What each square adds to a white piece, by piece type."""
    terms, steps = np.zeros((8, 64), np.int64), np.maximum(_RANK - 1, 0)
    terms[chess.KNIGHT] = _CENTRAL - 3
    terms[chess.BISHOP] = _CENTRAL // 2 - 1
    terms[chess.ROOK] = 2 * (_RANK == 6)
    if ending:
        terms[chess.PAWN] = steps * (steps + 1) // 2
        terms[chess.QUEEN] = _CENTRAL // 2 - 1
        terms[chess.KING] = _CENTRAL - 3
    else:
        centre = np.minimum(steps, 2) * np.maximum(_CENTRAL_FILE - 1, 0)
        terms[chess.PAWN] = centre + 2 * np.maximum(steps - 3, 0)
        terms[[chess.KNIGHT, chess.BISHOP]] -= 2 * (_RANK == 0)
        terms[chess.ROOK] += np.maximum(_CENTRAL_FILE - 1, 0)
        terms[chess.QUEEN] = (_RANK > 0) & (_CENTRAL_FILE > 0)
        terms[chess.KING] = 4 * np.isin(_FILE, (1, 2, 6)) - 4 * _RANK
    return terms + TENTHS * PIECE_VALUES[:, None]


_WHITE = _square_terms(ending=False) + (_square_terms(ending=True) << _ENDING_SHIFT)
WORTH = np.array([-_WHITE[:, np.arange(64) ^ 56], _WHITE])
"""By colour, piece type and square: the worth to White before the ending and, shifted, in it.

One addition then keeps both sums up to date.
"""


@small
def _worth_on(position: Position, squares: Bitboard) -> int:
    total = 0
    while squares:
        square = lowest(squares)
        total += WORTH[position.white >> square & ONE, type_at(position, square), square]
        squares &= squares - ONE
    return total


@inner
def sums_of(position: Position) -> int:
    """The `WORTH` of all the pieces."""
    return _worth_on(position, ALL)


@small
def change(before: Position, after: Position) -> int:
    """What a move adds to `sums_of`."""
    squares = differences(before, after)
    return _worth_on(after, squares) - _worth_on(before, squares)


@small
def _mating_bonus(king: int, hunted: int) -> int:
    """For driving a king to a corner, and for coming close to it."""
    distance = abs(_FILE[king] - _FILE[hunted]) + abs(_RANK[king] - _RANK[hunted])
    return int(3 * (6 - _CENTRAL[hunted]) + 2 * (14 - distance))


@small
def evaluate(position: Position, sums: int) -> int:
    """The value for the side to move, given the position's `sums_of`."""
    pawns, knights, diagonal, straight, kings = piece_sets(position)
    value = (sums + (1 << _ENDING_SHIFT - 1)) >> _ENDING_SHIFT
    white, black = lowest(kings & position.white), lowest(kings & ~position.white)
    if value >= _WINNING_LEAD and not pawns & ~position.white:
        value += _mating_bonus(white, black)
    elif value <= -_WINNING_LEAD and not pawns & position.white:
        value -= _mating_bonus(black, white)
    elif count(knights | diagonal | straight) + count(diagonal & straight) > _ENDING_PIECES:
        value = sums - (value << _ENDING_SHIFT)
    value = max(-_MOST, min(value, _MOST))
    return value if position.turn else -value
