"""What the match loop works on."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qtviz.chess.kernels.memory import PLY
from qtviz.chess.kernels.moves import MAX_MOVES
from qtviz.chess.kernels.patterns import Patterns, new_patterns
from qtviz.chess.layout import TABLES
from qtviz.runs.kernels.streams import Streams
from qtviz.runs.record import EVENT
from qtviz.runs.table import Rows

LONGEST_GAME = 100 * (16 * 6 + 30 + 1)
"""In plies: the fifty-move rule allows a hundred for each pawn move or capture."""

UNOPENED = -1
"""The `plies` of a game whose opening step is still to come."""

FIRST, TIED, RANDOM, HUMAN, ENGINE = range(5)
FALLBACKS = {"first": FIRST, "tied": TIED, "random": RANDOM, "human": HUMAN, "engine": ENGINE}

_RULES = [(name, "i8") for name in ("seed", "games", "depth", "rating_rule")]
_SWITCHES = [(name, "?") for name in ("by_target", "reversed", "neighbours", "repeats")]
_PROGRESS = [(name, "i8") for name in ("step", "game", "plies", "quiet_plies", "given")]
_PLAYER = np.dtype(
    [(name, "i8") for name in ("fallback", "moves", "case_moves", "cases")]
    + [(name, "?") for name in ("learns", "watches", "near", "patterns", "replays")],
    align=True,
)


class Match(NamedTuple):
    state: Rows
    """One row: the settings, how far play has come, and a move given from outside."""
    players: Rows
    """By `Side`. `moves` and `case_moves` count those of the present game."""
    plies: Rows
    """The present game; the row after its last move holds the position on the board."""
    values: NDArray[np.int64]
    """By ply of the present game: the search's value of its move, or `NOT_SEARCHED`."""
    first_wins: NDArray[np.uint16]
    """Shape (sides, even and odd games, plies): the moves of the first win, then `NO_MOVE`."""
    patterns: Patterns
    streams: Streams


class Sheet(NamedTuple):
    """The new rows of a batch, but for the cases, which are read from the memory."""

    steps: Rows
    games: Rows
    events: Rows
    matches: Rows
    ties: Rows
    ratings: Rows
    patterns: Rows
    filled: Rows
    """One row: how many rows of each are written."""


def new_match() -> Match:
    state = np.zeros(1, np.dtype(_RULES + _PROGRESS + _SWITCHES, align=True))
    plies = np.zeros(LONGEST_GAME + 1, PLY)
    values, wins = np.zeros(len(plies), np.int64), np.zeros((2, 2, len(plies)), np.uint16)
    players, streams = np.zeros(2, _PLAYER), np.zeros(2, np.uint64)
    return Match(state, players, plies, values, wins, new_patterns(), streams)


def new_sheet(matches: int = 1 << 14) -> Sheet:
    """Room for at least any one step that has no more than `matches` matching cases."""
    steps = 1 << 13
    return Sheet(
        steps=np.zeros(steps, TABLES["steps"]),
        games=np.zeros(steps, TABLES["games"]),
        events=np.zeros(3 * steps, EVENT),
        matches=np.zeros(matches, TABLES["matches"]),
        ties=np.zeros(128 * MAX_MOVES, TABLES["ties"]),
        ratings=np.zeros(5 * LONGEST_GAME, TABLES["ratings"]),
        patterns=np.zeros(128, TABLES["patterns"]),
        filled=np.zeros(1, [(name, "i8") for name in Sheet._fields[:-1]]),
    )
