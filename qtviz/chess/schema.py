"""The tables of a chess record. They are a file format: docs/methods-chess.md describes them."""

from enum import IntEnum
from typing import Annotated

import numpy as np

from qtviz.runs.rows import Array, Int16, Int32, Int32Pair, UInt8, UInt16, dtype_of

NO_MOVE = 0
NO_CASE = -1
NO_GAME = -1
BOTH_COLORS = 0b11
NEW_RATING = 0.5
PLANES = ("type1", "type2", "type4", "white")
NEAR_SQUARES = 2
"""The most squares in which a near match may differ."""

LOSS, DRAW, WIN = range(3)
"""Scores, in half points."""

MATE = 1000
"""The search's value of a mate, less the plies that it takes."""

TENTHS = 10
"""The positional search's value of a pawn. The material search counts whole pawns."""

FILE_PATTERNS = 6 * 8
NEIGHBOUR_PATTERNS = FILE_PATTERNS + 6 * 4
REPEAT_PATTERNS = NEIGHBOUR_PATTERNS + 6 * 12 * 5
PATTERNS = REPEAT_PATTERNS + 3
"""Where each kind of pattern starts, after those of the ranks, and how many there are in all."""

PAWN_UNITS = 10_000
"""A pattern's rating of one pawn. Whole numbers add up exactly, so that equal scores are equal."""


class Side(IntEnum):
    PLAYER = 0
    OPPONENT = 1


class _Labelled(IntEnum):
    @property
    def label(self) -> str:
        return self.name.lower().replace("_", " ")


class Source(_Labelled):
    """Where a move came from."""

    START = 0
    """The step that opens a game and has no move."""
    CASE = 1
    NEAR_CASE = 2
    SEARCH = 3
    RANDOM = 4
    FORCED = 5
    HUMAN = 6
    ENGINE = 7
    PATTERN = 8
    """The search tied several moves, and pattern cases ruled some of them out."""
    REPLAY = 9
    END = 10
    """The step that closes a game without a move: its side resigned, or its draw was accepted."""

    @property
    def is_case(self) -> bool:
        """Whether a case gave the move with no search, which is what case use counts."""
        return self in (Source.CASE, Source.NEAR_CASE)

    @property
    def is_searched(self) -> bool:
        return self in (Source.SEARCH, Source.PATTERN)


class Ending(_Labelled):
    NONE = 0
    CHECKMATE = 1
    STALEMATE = 2
    INSUFFICIENT_MATERIAL = 3
    THREEFOLD_REPETITION = 4
    FIFTY_MOVES = 5
    RESIGNATION = 6
    AGREEMENT = 7


class Event(IntEnum):
    LEFT_CASES = 0
    NEAR_MATCH = 1
    LOSS = 2
    DRAW = 3
    WIN = 4
    CAPTURE = 5


class StepRow:
    step: Int32


class PositionRow:
    """Bitboards, a1 lowest. A square's bits in the first three add up to its piece type, 1 to 6.

    `turn` is 1 for White; `castling` has bits for K, Q, k and q; `ep` is a square or 0.
    """

    type1: np.uint64
    type2: np.uint64
    type4: np.uint64
    white: np.uint64
    turn: UInt8
    castling: UInt8
    ep: UInt8


class TieRow(StepRow):
    move: UInt16
    """From square × 512 + to square × 8 + promotion type. Castling is the king's move."""


class MoveRow(TieRow):
    source: UInt8
    side: UInt8
    case: Int32
    value: Int16


class GameRow(StepRow):
    moves: Int32Pair
    case_moves: Int32Pair
    cases: Int32Pair
    score: UInt16
    ending: UInt16
    line: np.uint64


class CaseRow(PositionRow, StepRow):
    side: UInt8
    move: UInt16


class RatingRow(StepRow):
    case: Int32
    game: Int32
    score: UInt8
    rating: float
    wins: Int32
    draws: Int32
    losses: Int32


class MatchRow(StepRow):
    case: Int32
    rating: float
    draw: float


class PatternsRow(StepRow):
    side: Int32
    ratings: Annotated[Array, "<i4", (PATTERNS,)]
    games: Annotated[Array, "<i4", (PATTERNS,)]
    errors: Annotated[Array, "<f4", (PATTERNS,)]


TABLES = {
    "steps": dtype_of(MoveRow),
    "games": dtype_of(GameRow),
    "cases": dtype_of(CaseRow),
    "ratings": dtype_of(RatingRow),
    "matches": dtype_of(MatchRow),
    "ties": dtype_of(TieRow),
    "patterns": dtype_of(PatternsRow),
}
