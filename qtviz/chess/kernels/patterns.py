"""Choosing among tied moves by pattern cases, and rating those by what followed."""

from typing import NamedTuple

import numpy as np

from qtviz.chess import patterns as definitions
from qtviz.chess.encoding import differences
from qtviz.chess.kernels.bits import ALL, Bitboard
from qtviz.chess.kernels.memory import GameResult
from qtviz.chess.kernels.moves import ZERO, Moves, make_move
from qtviz.chess.kernels.position import Plies, load, repetitions
from qtviz.chess.patterns import MOST_FOUND, add_repetition, find_patterns, total_rating
from qtviz.chess.schema import DRAW, PATTERNS, PAWN_UNITS, TABLES, PatternsRow
from qtviz.chess.settings import ChessSettings
from qtviz.runs.kernels.jit import inner, shared
from qtviz.runs.rows import Floats, Ints, RowArray, new_rows

NOT_SEARCHED = 1 << 16
"""Stands for the value of a move that no search gave."""

_SURE_LEAD = 8
"""The lead, in pawns, that forecasts a result of tanh 1, from −1 for a loss to 1 for a win."""
_LONGEST_STEP = 0.05 * PAWN_UNITS
_QUIET_PLIES = 100

shared(definitions.piece_at, definitions.add_found, add_repetition, total_rating)
_find = inner(find_patterns)


class Patterns(NamedTuple):
    """Both sides' pattern cases, and working space."""

    rows: RowArray[PatternsRow]
    """By `Side`."""
    found: Ints
    errors: Floats
    """By pattern: its part in the errors of the forecasts of the game that has just ended."""
    occurred: Ints


def new_patterns() -> Patterns:
    rows = new_rows(PatternsRow, 2, TABLES["patterns"])
    found = np.zeros((MOST_FOUND, 3), np.int64)
    return Patterns(rows, found, np.zeros(PATTERNS), np.zeros(PATTERNS, np.int64))


@inner
def _find_after(
    plies: Plies, move: int, value: int, squares: Bitboard, settings: ChessSettings, found: Ints
) -> int:
    """The patterns around `squares` after a move in the last of `plies`, and any repetition."""
    after = make_move(load(plies[-1]), move)
    end = _find(after, squares, settings.pattern_neighbours, ZERO + 1, found, ZERO)
    if settings.pattern_repeats and repetitions(plies, after, min(len(plies), _QUIET_PLIES + 1)):
        end = add_repetition(found, end, after.turn ^ 1, value)
    return end


@inner
def keep_best_scored(
    row: PatternsRow, found: Ints, plies: Plies, tied: Moves, value: int, settings: ChessSettings
) -> int:
    """Bring the best scored of the moves tied in the last position of `plies` to the front.

    Returns how many they are. Only the patterns around the squares that change are looked at.
    """
    position, best, kept = load(plies[-1]), 0, 0
    for index in range(len(tied)):
        move = tied[index]
        squares = differences(position, make_move(position, move))
        end = _find_after(plies, move, value, squares, settings, found)
        end = _find(position, squares, settings.pattern_neighbours, ZERO - 1, found, end)
        score = total_rating(row.ratings, found, end, position.turn)
        if score > best or not kept:
            best, kept = score, 0
        if score == best:
            tied[kept] = move
            kept += 1
    return kept


@inner
def rate_patterns(
    patterns: Patterns, result: GameResult, plies: Plies, values: Floats, settings: ChessSettings
) -> None:
    """Learn from one side's searched moves in a finished game.

    Each position's forecast is compared with what followed: half the next forecast, a quarter of
    the one after, and so on to the result.
    """
    (rows, found, errors, occurred), turn = patterns, (result.game + result.side + 1) % 2
    row, followed = rows[result.side], float(result.white_score - DRAW) * (1 if turn else -1)
    for ply in range(len(plies) - 1, -1, -1):
        if plies[ply].turn != turn or values[ply] == NOT_SEARCHED:
            continue
        standing = int(np.sign(values[ply]))
        end = _find_after(plies[: ply + 1], plies[ply].move, standing, ALL, settings, found)
        lead = values[ply] + total_rating(row.ratings, found, end, turn) / PAWN_UNITS
        forecast = np.tanh(lead / _SURE_LEAD)
        for index in range(end):
            pattern, sign = found[index, 0], 1 if found[index, 1] == turn else -1
            errors[pattern] += sign * (followed - forecast)
            occurred[pattern] = 1
        followed = (followed + forecast) / 2
    row.step, row.side = result.step, result.side
    for pattern in range(PATTERNS):
        row.games[pattern] += occurred[pattern]
        row.errors[pattern] += errors[pattern] * errors[pattern]
        step = _LONGEST_STEP * errors[pattern] / np.sqrt(1.0 + row.errors[pattern])
        row.ratings[pattern] += np.int64(np.rint(step))
        errors[pattern], occurred[pattern] = 0.0, 0
