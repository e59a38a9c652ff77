"""Pattern cases: small parts of a position, each with a rating that is learned from games.

A pattern is seen from its own piece's side, and left and right are alike, so one case serves both
colours and both wings. The numbering is part of the file format.
"""

from dataclasses import dataclass
from itertools import product

import chess
import numpy as np
from numpy.typing import NDArray

from qtviz.chess.codes import Position, position_of
from qtviz.chess.layout import (
    FILE_PATTERNS,
    NEIGHBOUR_PATTERNS,
    PATTERNS,
    PAWN_UNITS,
    PLANES,
    REPEAT_PATTERNS,
    Side,
)
from qtviz.chess.settings import ChessSettings
from qtviz.runs.record import Record
from qtviz.runs.table import Rows

_TYPES = len(chess.PIECE_TYPES)
_WAYS = {
    (0, 1): "just ahead",
    (1, 1): "diagonally ahead",
    (1, 0): "beside it",
    (1, -1): "diagonally behind",
    (0, -1): "just behind",
}
"""By the files apart and the ranks forward."""
_LEADS = ("behind", "level", "ahead")

WHITE_MAN = 8
"""A man is a piece's type, plus this if it is White's; an empty square is 0."""

FARTHEST = 9
"""The most by which the numbers of two touching squares differ."""

_MEN = [(kind + WHITE_MAN * white, kind, white) for kind in chess.PIECE_TYPES for white in (0, 1)]


def _places() -> NDArray[np.int16]:
    places = np.full((2 * WHITE_MAN, 64, 2), PATTERNS, np.int16)
    ranks, files = np.divmod(np.arange(64), 8)
    for man, kind, white in _MEN:
        places[man, :, 0] = (kind - 1) * 8 + (ranks if white else 7 - ranks)
        places[man, :, 1] = FILE_PATTERNS + (kind - 1) * 4 + np.minimum(files, 7 - files)
    return places


def _touches() -> NDArray[np.int16]:
    touches = np.full((2 * WHITE_MAN, 2 * WHITE_MAN, 2 * FARTHEST + 1), PATTERNS, np.int16)
    for (man, kind, white), (other, other_kind, other_white) in product(_MEN, _MEN):
        pair = ((kind - 1) * 2 + (white != other_white)) * _TYPES + other_kind - 1
        for way, (aside, forward) in enumerate(_WAYS):
            for files in (aside, -aside):
                offset = 8 * (forward if white else -forward) + files
                touches[man, other, FARTHEST + offset] = (
                    NEIGHBOUR_PATTERNS + pair * len(_WAYS) + way
                )
    return touches


PLACES = _places()
"""By man and square: its rank's pattern and its file's. `PATTERNS` stands for none."""

TOUCHES = _touches()
"""By man, neighbour and `FARTHEST` + the neighbour's square − the man's: the man's pattern."""

_HERE, _THERE = np.array(
    [(at, near) for at in chess.SQUARES for near in chess.SquareSet(chess.BB_KING_ATTACKS[at])]
).T


def describe(pattern: int, color: chess.Color) -> str:
    """A pattern in words, as it looks when it is `color`'s."""
    own = chess.COLOR_NAMES[color]
    if pattern >= REPEAT_PATTERNS:
        return f"a repeated position, with {own.title()} {_LEADS[pattern - REPEAT_PATTERNS]}"
    if pattern >= NEIGHBOUR_PATTERNS:
        shape = _TYPES, 2, _TYPES, len(_WAYS)
        kind, enemy, other, way = map(int, np.unravel_index(pattern - NEIGHBOUR_PATTERNS, shape))
        neighbour = f"{chess.COLOR_NAMES[color != enemy]} {chess.piece_name(other + 1)}"
        where = f"with a {neighbour} {list(_WAYS.values())[way]}"
    elif pattern >= FILE_PATTERNS:
        kind, file = divmod(pattern - FILE_PATTERNS, 4)
        where = f"on file {chess.FILE_NAMES[file]} or {chess.FILE_NAMES[7 - file]}"
    else:
        kind, rank = divmod(pattern, 8)
        where = f"on rank {rank + 1 if color else 8 - rank}"
    return f"{own} {chess.piece_name(kind + 1)} {where}"


@dataclass(frozen=True)
class PatternUse:
    """A pattern case that a move makes or breaks, as it stood when the move was chosen."""

    pattern: int
    color: chess.Color
    """Whose pattern it is."""
    change: int
    """How many more of it stand on the board after the move."""
    rating: float
    """In pawns, for the side that has it."""
    games: int
    """How many games had rated it."""
    worth: float
    """What it adds to the move's score."""

    @property
    def text(self) -> str:
        return describe(self.pattern, self.color)


@dataclass(frozen=True)
class ScoredMove:
    move: chess.Move
    score: float
    """In pawns, for the mover."""
    uses: tuple[PatternUse, ...]
    """The weightiest first. Their worths add up to the score."""


def patterns_at(record: Record, cursor: int, side: Side) -> Rows:
    """A side's latest row of `patterns` at `cursor`; no row if it has rated none."""
    table = record["patterns"]
    for index in reversed(range(table.count_before(cursor))):
        if table.row(index)["side"] == side:
            return table.read(index, index + 1)
    return table.read(0, 0)


def _counts(positions: list[Position], neighbours: bool) -> NDArray[np.int64]:
    """Shape (positions, colours, patterns): how often each stands on the board."""
    planes = np.array([position[: len(PLANES)] for position in positions], "<u8")
    bits = np.unpackbits(planes[..., None].view(np.uint8), axis=2, bitorder="little")
    men = np.array([1, 2, 4, WHITE_MAN]) @ bits
    owner = (2 * np.arange(len(men))[:, None] + men // WHITE_MAN) * (PATTERNS + 1)
    found = [owner[..., None] + PLACES[men, np.arange(64)]]
    if neighbours:
        touches = TOUCHES[men[:, _HERE], men[:, _THERE], FARTHEST + _THERE - _HERE]
        found.append(owner[:, _HERE] + touches)
    counts = np.bincount(np.concatenate(found, axis=None), minlength=len(men) * 2 * (PATTERNS + 1))
    return counts.reshape(len(men), 2, -1)[..., :PATTERNS]


def _repeatable(board: chess.Board) -> set[Position]:
    """The positions since the last capture or pawn move."""
    past, positions = board.copy(stack=board.halfmove_clock), set()
    while past.move_stack:
        past.pop()
        positions.add(position_of(past))
    return positions


def score_moves(
    row: Rows, board: chess.Board, moves: list[chess.Move], value: int, settings: ChessSettings
) -> tuple[ScoredMove, ...]:
    """Legal `moves` of search value `value`, scored by a row of `patterns`, the best first."""
    ratings, games, mover = row["ratings"][0], row["games"][0].tolist(), board.turn
    trial, after = board.copy(stack=False), []
    for move in moves:
        trial.push(move)
        after.append(position_of(trial))
        trial.pop()
    counts = _counts([position_of(board), *after], settings.pattern_neighbours)
    changes = counts[1:] - counts[0]
    if settings.pattern_repeats:
        seen, repeat = _repeatable(board), REPEAT_PATTERNS + 1 + np.sign(value)
        changes[:, int(mover), repeat] = [position in seen for position in after]
    worths = changes * ratings * np.array([[-1], [1]] if mover else [[1], [-1]])
    uses: list[list[PatternUse]] = [[] for _ in moves]
    at = np.nonzero(worths)
    columns = *at, changes[at], ratings[at[2]] / PAWN_UNITS, worths[at] / PAWN_UNITS
    for index, color, pattern, change, rating, worth in zip(
        *(column.tolist() for column in columns), strict=True
    ):
        uses[index].append(PatternUse(pattern, bool(color), change, rating, games[pattern], worth))
    scores = (worths.sum(axis=(1, 2)) / PAWN_UNITS).tolist()
    scored = [
        ScoredMove(move, score, tuple(sorted(used, key=lambda use: -abs(use.worth))))
        for move, score, used in zip(moves, scores, uses, strict=True)
    ]
    return tuple(sorted(scored, key=lambda each: -each.score))
