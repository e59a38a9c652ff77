"""What the match loop works on."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qtviz.chess import schema
from qtviz.chess.kernels.moves import MAX_MOVES
from qtviz.chess.kernels.patterns import Patterns, new_patterns
from qtviz.chess.kernels.position import Plies, Ply
from qtviz.chess.settings import ChessSettings
from qtviz.runs.kernels.streams import Streams
from qtviz.runs.record import EVENT, EventRow
from qtviz.runs.rows import Floats, RowArray, new_rows, settings_rows

LONGEST_GAME = 100 * (16 * 6 + 30 + 1)
"""In plies: the fifty-move rule allows a hundred for each pawn move or capture."""

UNOPENED = -1
"""The `plies` of a game whose opening step is still to come."""

FIRST, TIED, RANDOM, HUMAN, ENGINE = range(5)
FALLBACKS = {"first": FIRST, "tied": TIED, "random": RANDOM, "human": HUMAN, "engine": ENGINE}


class MatchState:
    step: int
    game: int
    plies: int
    quiet_plies: int
    given: int
    """A move given from outside for the next step, or `NO_MOVE`, or an `Ending` negated."""
    step_without_cases: int
    """A step at which no case is consulted. Step 0 has no move, so by default there is none."""


class Player:
    """A `PlayerKind`, the size of its case base, and its counts of moves in the present game."""

    fallback: int
    learns: bool
    learns_from_both: bool
    near: bool
    replays: bool
    patterns: bool
    positional: bool
    cases: int
    moves: int
    case_moves: int


class RowCounts:
    steps: int
    games: int
    events: int
    matches: int
    ties: int
    ratings: int
    patterns: int


class Match(NamedTuple):
    settings: RowArray[ChessSettings]
    state: RowArray[MatchState]
    players: RowArray[Player]
    plies: Plies
    """The present game; the row after its last move holds the position on the board."""
    values: Floats
    """By ply of the present game: the search's value of its move in pawns, or `NOT_SEARCHED`."""
    first_wins: NDArray[np.uint16]
    """Shape (sides, even and odd games, plies): the moves of the first win, then `NO_MOVE`."""
    patterns: Patterns
    streams: Streams


class Buffers(NamedTuple):
    """The new rows of a batch, except the cases, which are read from the memory."""

    steps: RowArray[schema.MoveRow]
    games: RowArray[schema.GameRow]
    events: RowArray[EventRow]
    matches: RowArray[schema.MatchRow]
    ties: RowArray[schema.TieRow]
    ratings: RowArray[schema.RatingRow]
    patterns: RowArray[schema.PatternsRow]
    counts: RowArray[RowCounts]


def new_match(settings: ChessSettings) -> Match:
    rows = settings_rows(ChessSettings, settings), new_rows(MatchState, 1), new_rows(Player, 2)
    plies = new_rows(Ply, LONGEST_GAME + 1)
    values, wins = np.zeros(len(plies)), np.zeros((2, 2, len(plies)), np.uint16)
    return Match(*rows, plies, values, wins, new_patterns(), np.zeros(2, np.uint64))


def new_buffers(matches: int = 1 << 14) -> Buffers:
    """Room for at least any one step that has no more than `matches` matching cases."""
    steps, dtypes = 1 << 13, schema.TABLES
    return Buffers(
        steps=new_rows(schema.MoveRow, steps, dtypes["steps"]),
        games=new_rows(schema.GameRow, steps, dtypes["games"]),
        events=new_rows(EventRow, 3 * steps, EVENT),
        matches=new_rows(schema.MatchRow, matches, dtypes["matches"]),
        ties=new_rows(schema.TieRow, 128 * MAX_MOVES, dtypes["ties"]),
        ratings=new_rows(schema.RatingRow, 5 * LONGEST_GAME, dtypes["ratings"]),
        patterns=new_rows(schema.PatternsRow, 128, dtypes["patterns"]),
        counts=new_rows(RowCounts, 1),
    )
