"""The tables of a chess record. They are a file format: docs/methods-chess.md describes them."""

from enum import IntEnum

import numpy as np

from qtviz.runs.record import STEP

NO_MOVE = 0
NO_CASE = -1
NO_GAME = -1
NEW_RATING = 0.5
NEAR_SQUARES = 2
"""The most squares in which a near match may differ."""

LOSS, DRAW, WIN = range(3)
"""Scores, in half points."""

MATE = 1000
"""The search's value of a mate, less the plies that it takes."""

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


class Source(IntEnum):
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

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", " ")

    @property
    def is_case(self) -> bool:
        """Whether a case gave the move with no search, which is what case use counts."""
        return self in (Source.CASE, Source.NEAR_CASE)

    @property
    def is_searched(self) -> bool:
        return self in (Source.SEARCH, Source.PATTERN)


class Ending(IntEnum):
    NONE = 0
    CHECKMATE = 1
    STALEMATE = 2
    INSUFFICIENT_MATERIAL = 3
    THREEFOLD_REPETITION = 4
    FIFTY_MOVES = 5

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", " ")


class Event(IntEnum):
    LEFT_CASES = 0
    NEAR_MATCH = 1
    LOSS = 2
    DRAW = 3
    WIN = 4
    CAPTURE = 5


PLANES = ("type1", "type2", "type4", "white")
"""Bitboards, a1 lowest. A square's bits in the first three add up to its piece type, 1 to 6."""

POSITION = [*((plane, "<u8") for plane in PLANES), ("turn", "u1"), ("castling", "u1"), ("ep", "u1")]
"""`turn` is 1 for White; `castling` has bits for K, Q, k and q; `ep` is a square or 0."""

MOVE = ("move", "<u2")
"""From square × 512 + to square × 8 + promotion type. Castling is the king's two-square move."""

STANDING = [("rating", "<f8"), ("wins", "<i4"), ("draws", "<i4"), ("losses", "<i4")]

TABLES = {
    "steps": np.dtype(
        [STEP, MOVE, ("source", "u1"), ("side", "u1"), ("case", "<i4"), ("value", "<i2")]
    ),
    "games": np.dtype(
        [
            STEP,
            ("moves", "<i4", (2,)),
            ("case_moves", "<i4", (2,)),
            ("cases", "<i4", (2,)),
            ("score", "<u2"),
            ("ending", "<u2"),
            ("line", "<u8"),
        ]
    ),
    "cases": np.dtype([STEP, *POSITION, ("side", "u1"), MOVE]),
    "ratings": np.dtype([STEP, ("case", "<i4"), ("game", "<i4"), ("score", "u1"), *STANDING]),
    "matches": np.dtype([STEP, ("case", "<i4"), ("rating", "<f8"), ("draw", "<f8")]),
    "ties": np.dtype([STEP, MOVE]),
    "patterns": np.dtype(
        [
            STEP,
            ("side", "<i4"),
            ("ratings", "<i4", (PATTERNS,)),
            ("games", "<i4", (PATTERNS,)),
            ("errors", "<f4", (PATTERNS,)),
        ]
    ),
}
