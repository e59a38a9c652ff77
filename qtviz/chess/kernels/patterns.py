"""Choosing among tied moves by pattern cases, and rating those by what followed."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qtviz.chess.codes import Position
from qtviz.chess.kernels.bits import ALL, KING_ATTACKS, ONE, Bitboard, lowest
from qtviz.chess.kernels.moves import ZERO, Moves, played
from qtviz.chess.kernels.position import differences, is_same, load, type_at
from qtviz.chess.layout import DRAW, PATTERNS, PAWN_UNITS, REPEAT_PATTERNS, TABLES
from qtviz.chess.patterns import FARTHEST, PLACES, TOUCHES, WHITE_MAN
from qtviz.runs.kernels.jit import inner, small
from qtviz.runs.table import Rows

NOT_SEARCHED = 1 << 16
"""Stands for the value of a move that no search gave."""

_SURE_LEAD = 8
"""The lead, in pawns, that forecasts a result of tanh 1, from −1 for a loss to 1 for a win."""
_LONGEST_STEP = 0.05 * PAWN_UNITS
_QUIET_PLIES = 100


class Patterns(NamedTuple):
    """Both sides' pattern cases, and working space."""

    rows: Rows
    """By `Side`."""
    found: Rows
    """The patterns of a position, each with 1 if it is the learner's and −1 if not."""
    lessons: Rows
    """By pattern: what the game that has just ended says of it."""


def new_patterns() -> Patterns:
    rows = np.zeros(2, TABLES["patterns"])
    rows["side"] = 0, 1
    found = np.zeros(64 * (2 + 8) + 1, [("pattern", "i8"), ("sign", "i8")])
    return Patterns(rows, found, np.zeros(PATTERNS, [("error", "f8"), ("met", "i8")]))


@small
def _man(position: Position, square: int) -> int:
    return type_at(position, square) + (WHITE_MAN if position.white >> square & ONE else 0)


@small
def _add(found: Rows, end: int, pattern: int, man: int, turn: int) -> int:
    found[end].pattern, found[end].sign = pattern, 1 if man // WHITE_MAN == turn else -1
    return end + 1


@inner
def _find(position: Position, squares: Bitboard, turn: int, neighbours: bool, found: Rows) -> int:
    """Write the patterns that involve one of `squares`, as colour `turn` sees them; count them."""
    occupied, end = position.type1 | position.type2 | position.type4, ZERO
    pieces = occupied & squares
    while pieces:
        square = lowest(pieces)
        man = _man(position, square)
        for place in range(2):
            end = _add(found, end, ZERO + PLACES[man, square, place], man, turn)
        # A pair is written once, from the lower of its squares that is asked for.
        pieces &= pieces - ONE
        touching = KING_ATTACKS[square] & (occupied & ~squares | pieces)
        while neighbours and touching:
            other, offset = _man(position, lowest(touching)), lowest(touching) - square
            end = _add(found, end, ZERO + TOUCHES[man, other, FARTHEST + offset], man, turn)
            end = _add(found, end, ZERO + TOUCHES[other, man, FARTHEST - offset], other, turn)
            touching &= touching - ONE
    return int(end)


@inner
def _find_after(
    plies: Rows, move: int, value: int, squares: Bitboard, rules: Any, found: Rows
) -> int:
    """`_find` after a move in the last position of `plies`, with a repetition if there is one."""
    last = len(plies) - 1
    after = played(load(plies[last]), move)
    end = _find(after, squares, after.turn ^ 1, rules.neighbours, found)
    for back in range(1, min(last, _QUIET_PLIES) + 1 if rules.repeats else 0, 2):
        if is_same(load(plies[last - back]), after):
            found[end].pattern, found[end].sign = REPEAT_PATTERNS + (value >= 0) + (value > 0), 1
            return end + 1
    return end


@inner
def _total(row: Any, found: Rows, end: int) -> int:
    total = 0
    for index in range(end):
        total += found[index].sign * row.ratings[found[index].pattern]
    return total


@inner
def narrow(patterns: Patterns, side: int, plies: Rows, tied: Moves, value: int, rules: Any) -> int:
    """Bring the best scored of the moves tied in the last position of `plies` to the front.

    Returns how many they are. Only the patterns around the squares that change are looked at.
    """
    row, found, position = patterns.rows[side], patterns.found, load(plies[len(plies) - 1])
    best, kept = 0, 0
    for index in range(len(tied)):
        move = tied[index]
        squares = differences(position, played(position, move))
        score = _total(row, found, _find_after(plies, move, value, squares, rules, found))
        score -= _total(
            row, found, _find(position, squares, position.turn, rules.neighbours, found)
        )
        if score > best or not kept:
            best, kept = score, 0
        if score == best:
            tied[kept] = move
            kept += 1
    return kept


@inner
def rate_patterns(
    patterns: Patterns,
    side: int,
    plies: Rows,
    values: NDArray[np.int64],
    turn: int,
    score: int,
    rules: Any,
    written: Any,
) -> None:
    """Learn from the searched moves of colour `turn` in a finished game, and copy the new row.

    Each position's forecast is held against what followed: half the next forecast, a quarter of
    the one after, and so on to the result.
    """
    row, (_, found, lessons) = patterns.rows[side], patterns
    followed = float(score - DRAW)
    for ply in range(len(plies) - 1, -1, -1):
        if plies[ply].turn != turn or values[ply] == NOT_SEARCHED:
            continue
        end = _find_after(plies[: ply + 1], plies[ply].move, values[ply], ALL, rules, found)
        forecast = np.tanh((values[ply] + _total(row, found, end) / PAWN_UNITS) / _SURE_LEAD)
        for index in range(end):
            lesson = lessons[found[index].pattern]
            lesson.error += found[index].sign * (followed - forecast)
            lesson.met = 1
        followed = (followed + forecast) / 2
    for pattern in range(PATTERNS):
        lesson = lessons[pattern]
        row.games[pattern] += lesson.met
        row.errors[pattern] += lesson.error * lesson.error
        step = _LONGEST_STEP * lesson.error / np.sqrt(1.0 + row.errors[pattern])
        row.ratings[pattern] += np.int64(np.rint(step))
        written.ratings[pattern], written.games[pattern] = row.ratings[pattern], row.games[pattern]
        written.errors[pattern], lesson.error, lesson.met = row.errors[pattern], 0.0, 0
