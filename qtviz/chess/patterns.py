"""Pattern cases: small parts of a position, each with a rating that is learned from games.

A pattern is seen from its own piece's side, and left and right are alike, so one case serves both
colours and both wings. The numbering is part of the file format. Kernels compile the functions
that find and add up patterns, so a view shows the scores that chose the move.
"""

from collections import defaultdict
from dataclasses import dataclass
from itertools import product
from typing import Any

import chess
import numpy as np
from numpy.typing import NDArray

from qtviz.chess.encoding import Position, differences, lowest, position_of, type_at
from qtviz.chess.schema import FILE_PATTERNS, NEIGHBOUR_PATTERNS, PAWN_UNITS, REPEAT_PATTERNS, Side
from qtviz.chess.settings import ChessSettings
from qtviz.runs.record import Record
from qtviz.runs.rows import Array, Ints
from qtviz.runs.table import Rows

_TYPES = len(chess.PIECE_TYPES)
_DIRECTIONS = {
    (0, 1): "just ahead",
    (1, 1): "diagonally ahead",
    (1, 0): "beside it",
    (1, -1): "diagonally behind",
    (0, -1): "just behind",
}
"""By the files apart and the ranks forward."""
_LEADS = ("behind", "level", "ahead")

WHITE_BIT = 8
"""A piece's code is its type, plus this if it is White's."""

FARTHEST = 9
"""The most by which the numbers of two touching squares differ."""


def _numbering() -> tuple[NDArray[np.int16], NDArray[np.int16]]:
    places = np.zeros((2 * WHITE_BIT, 64, 2), np.int16)
    touches = np.zeros((2 * WHITE_BIT, 2 * WHITE_BIT, 2 * FARTHEST + 1), np.int16)
    ranks, files = np.divmod(np.arange(64), 8)
    for kind, white in product(chess.PIECE_TYPES, range(2)):
        piece = kind + WHITE_BIT * white
        places[piece, :, 0] = (kind - 1) * 8 + (ranks if white else 7 - ranks)
        places[piece, :, 1] = FILE_PATTERNS + (kind - 1) * 4 + np.minimum(files, 7 - files)
        for other_kind, other_white in product(chess.PIECE_TYPES, range(2)):
            pair = ((kind - 1) * 2 + (white != other_white)) * _TYPES + other_kind - 1
            by_offset = touches[piece, other_kind + WHITE_BIT * other_white]
            for direction, (aside, forward) in enumerate(_DIRECTIONS):
                rank = FARTHEST + 8 * (forward if white else -forward)
                pattern = NEIGHBOUR_PATTERNS + pair * len(_DIRECTIONS) + direction
                by_offset[rank - aside] = by_offset[rank + aside] = pattern
    return places, touches


_PLACES, _TOUCHES = _numbering()
"""By piece and square, its rank's pattern and its file's; and by piece, neighbour and `FARTHEST`
plus the difference of their squares, the piece's pattern."""

MOST_FOUND = 64 * (2 + 8) + 1
_KING_ATTACKS, _ONE = np.array(chess.BB_KING_ATTACKS, np.uint64), np.uint64(1)


def piece_at(position: Position, square: int) -> int:
    return type_at(position, square) + (WHITE_BIT if position.white >> square & 1 else 0)


def add_found(found: Ints, end: int, pattern: int, color: int, change: int) -> int:
    """A row of `found` is a pattern, whose it is, and 1 if it is made or −1 if it is broken."""
    found[end, 0], found[end, 1], found[end, 2] = pattern, color, change
    return end + 1


def find_patterns(
    position: Position, squares: Any, neighbours: bool, change: int, found: Ints, end: int
) -> int:
    """Add the patterns that involve one of `squares` to `found` from `end` on; return the end."""
    occupied = position.type1 | position.type2 | position.type4
    pieces, others = occupied & squares, occupied & ~squares
    while pieces:
        square = lowest(pieces)
        piece = piece_at(position, square)
        for place in range(2):
            end = add_found(found, end, _PLACES[piece, square, place], piece // WHITE_BIT, change)
        # A pair is added once, from the lower of its squares that is asked for.
        pieces &= pieces - _ONE
        touching = _KING_ATTACKS[square] & (others | pieces)
        while neighbours and touching:
            near = lowest(touching)
            other, offset = piece_at(position, near), near - square
            for one, two, direction in ((piece, other, offset), (other, piece, -offset)):
                pattern = _TOUCHES[one, two, FARTHEST + direction]
                end = add_found(found, end, pattern, one // WHITE_BIT, change)
            touching &= touching - _ONE
    return end


def add_repetition(found: Ints, end: int, turn: int, value: int) -> int:
    """Add the pattern of repeating a position when the search's value is `value`."""
    return add_found(found, end, REPEAT_PATTERNS + (value >= 0) + (value > 0), turn, 1)


def total_rating(ratings: Array, found: Ints, end: int, turn: int) -> int:
    """What the first `end` patterns are worth to colour `turn`, in `PAWN_UNITS`."""
    total = 0
    for row in range(end):
        total += ratings[found[row, 0]] * found[row, 2] * (1 if found[row, 1] == turn else -1)
    return total


def describe(pattern: int, color: chess.Color) -> str:
    """A pattern in words, as it looks when it is `color`'s."""
    own = chess.COLOR_NAMES[color]
    if pattern >= REPEAT_PATTERNS:
        return f"a repeated position, with {own.title()} {_LEADS[pattern - REPEAT_PATTERNS]}"
    if pattern >= NEIGHBOUR_PATTERNS:
        shape = _TYPES, 2, _TYPES, len(_DIRECTIONS)
        kind, enemy, other, way = map(int, np.unravel_index(pattern - NEIGHBOUR_PATTERNS, shape))
        neighbour = f"{chess.COLOR_NAMES[color != enemy]} {chess.piece_name(other + 1)}"
        where = f"with a {neighbour} {list(_DIRECTIONS.values())[way]}"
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
    """The largest first. They add up to the score."""


def patterns_at(record: Record, cursor: int, side: Side) -> Rows:
    """A side's latest row of `patterns` at `cursor`; no row if it has rated none."""
    table = record["patterns"]
    for index in reversed(range(table.count_before(cursor))):
        if table.row(index)["side"] == side:
            return table.read(index, index + 1)
    return table.read(0, 0)


def score_moves(
    row: Rows, board: chess.Board, moves: list[chess.Move], value: int, settings: ChessSettings
) -> tuple[ScoredMove, ...]:
    """Legal `moves` of search value `value`, scored by `patterns_at`, the best first."""
    if not len(row):
        return ()
    ratings, games = row["ratings"][0], row["games"][0].tolist()
    before, trial = position_of(board), board.copy(stack=board.halfmove_clock)
    found, scored = np.empty((MOST_FOUND, 3), np.int64), []
    for move in moves:
        trial.push(move)
        after, repeats = position_of(trial), settings.pattern_repeats and trial.is_repetition(2)
        trial.pop()
        squares, neighbours = differences(before, after), settings.pattern_neighbours
        end = find_patterns(before, squares, neighbours, -1, found, 0)
        end = find_patterns(after, squares, neighbours, 1, found, end)
        if repeats:
            end = add_repetition(found, end, before.turn, value)
        changes: dict[tuple[int, int], int] = defaultdict(int)
        for pattern, color, change in found[:end].tolist():
            changes[color, pattern] += change
        uses = []
        for (color, pattern), change in sorted(changes.items()):
            if worth := change * ratings.item(pattern) * (1 if color == before.turn else -1):
                rating, worth = ratings.item(pattern) / PAWN_UNITS, worth / PAWN_UNITS
                uses.append(PatternUse(pattern, bool(color), change, rating, games[pattern], worth))
        score = int(total_rating(ratings, found, end, before.turn)) / PAWN_UNITS
        scored.append(ScoredMove(move, score, tuple(sorted(uses, key=lambda use: -abs(use.worth)))))
    return tuple(sorted(scored, key=lambda each: -each.score))
