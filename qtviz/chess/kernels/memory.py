"""The case memory of both sides: exact and near lookup, storing and rating.

The squares are dealt into four groups. Positions that differ in at most two squares agree on two
whole groups, so six hash indexes, one for each pair of groups, find every near match.
"""

from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qtviz.chess.codes import Position
from qtviz.chess.kernels.bits import ALL, count
from qtviz.chess.kernels.moves import ZERO, Moves, is_among
from qtviz.chess.kernels.position import differences, is_same, load, store
from qtviz.chess.layout import (
    DRAW,
    LOSS,
    NEAR_SQUARES,
    NEW_RATING,
    NO_CASE,
    POSITION,
    STANDING,
    TABLES,
    WIN,
)
from qtviz.runs.kernels.jit import entry, inner, small
from qtviz.runs.kernels.streams import mix
from qtviz.runs.table import Rows

PLY = np.dtype([*POSITION, ("move", "i8"), ("case", "i8")], align=True)
"""A position of a game, the move played in it and the case that the move was taken from."""

BOTH_COLORS = 0b11

HALFWAY, MEAN, BACKUP = range(3)
RATING_RULES = {"halfway": HALFWAY, "mean": MEAN, "backup": BACKUP}

_FADE = 1 - 2.0**-30
"""What a backed-up rating keeps: just enough is lost to try the shorter of two wins first."""

_STANDING = np.dtype([*STANDING, ("removed", "?"), ("rated", "?")])

_GROUPS = [
    sum(1 << at for at in range(64) if (at + at // 8 * 2) % 4 == group) for group in range(4)
]
_MASKS = np.array([ALL, *(one | other for one, other in combinations(_GROUPS, 2))], np.uint64)
"""The squares that each index hashes. The first serves exact lookup."""
_INDEXES = len(_MASKS)


class Memory(NamedTuple):
    """The arrays have room for more cases than the `size[0]` in use. A case's id is its row."""

    cases: Rows
    standings: Rows
    heads: NDArray[np.int32]
    """Shape (indexes, buckets): the newest case in each bucket."""
    links: NDArray[np.int32]
    """Shape (indexes, room): the next older case in the same bucket."""
    size: NDArray[np.int64]


class Verdict(NamedTuple):
    """How a game ended, and how one side learns from it."""

    step: int
    game: int
    white_score: int
    side: int
    colors: int
    """Bit `turn` is set if that colour's moves are rated."""
    rule: int


def new_memory(cases: Rows, spare: int = 0) -> Memory:
    """A memory of these cases, all standing as new, with room for at least `spare` more."""
    size = len(cases)
    room = max(size + spare, size + size // 3, 1 << 14)
    memory = Memory(
        np.empty(room, TABLES["cases"]),
        np.zeros(room, _STANDING),
        np.full((_INDEXES, room // 2), NO_CASE, np.int32),
        np.empty((_INDEXES, room), np.int32),
        np.array([size], np.int64),
    )
    memory.cases[:size].view(np.uint8)[:] = cases.view(np.uint8)
    memory.standings["rating"] = NEW_RATING
    _link_all(memory)
    return memory


def with_room(memory: Memory, spare: int) -> Memory:
    """This memory, or a larger copy if it cannot take `spare` more cases."""
    size = int(memory.size[0])
    if size + spare <= len(memory.cases):
        return memory
    grown = new_memory(memory.cases[:size], spare)
    grown.standings[:size].view(np.uint8)[:] = memory.standings[:size].view(np.uint8)
    return grown


@small
def _bucket(memory: Memory, index: int, side: int, position: Position) -> np.uint64:
    mask, key = _MASKS[index], np.uint64(2 * side + position.turn)
    for plane in (position.type1, position.type2, position.type4, position.white):
        key = mix(key) + (plane & mask)
    return (mix(key) >> 32) * np.uint64(memory.heads.shape[1]) >> 32


@small
def _link(memory: Memory, index: int, case: int) -> None:
    row = memory.cases[case]
    bucket = _bucket(memory, index, np.int64(row.side), load(row))  # type: ignore[arg-type]
    memory.links[index, case], memory.heads[index, bucket] = memory.heads[index, bucket], case


@entry
def _link_all(memory: Memory) -> None:
    for index in range(_INDEXES):
        for case in range(memory.size[0]):
            _link(memory, index, case)


@inner
def _find(memory: Memory, side: int, position: Position, move: int) -> int:
    """The id of a side's case for exactly this position and move, or `NO_CASE`."""
    case: Any = np.int64(memory.heads[0, _bucket(memory, ZERO, side, position)])
    while case != NO_CASE:
        row = memory.cases[case]
        same = row.move == move and row.side == side and is_same(load(row), position)
        if same and not memory.standings[case].removed:
            break
        case = memory.links[0, case]
    return int(case)


@inner
def remember(memory: Memory, side: int, position: Position, move: int, step: int) -> bool:
    """Store a case unless the side has it, and say whether it is new. There must be room."""
    if _find(memory, side, position, move) != NO_CASE:
        return False
    case = memory.size[0]
    row = memory.cases[case]
    store(row, position)
    row.step, row.side, row.move = step, side, move
    for index in range(_INDEXES):
        _link(memory, index, case)
    memory.size[0] += 1
    return True


@small
def _is_first_to_see(index: int, differing: np.uint64) -> bool:
    """Whether no earlier near index holds both positions in one bucket, and this one does."""
    for earlier in range(1, index):
        if not differing & _MASKS[earlier]:
            return False
    return not differing & _MASKS[index]


@small
def _rank(matches: Rows, place: int, case: int, rating: float) -> None:
    """Insert a match among the first `place`: the best rated first, then the oldest."""
    while place:
        ahead = matches[place - 1]
        if ahead.rating > rating or (ahead.rating == rating and ahead.case < case):
            break
        matches[place].case, matches[place].rating = ahead.case, ahead.rating
        place -= 1
    matches[place].case, matches[place].rating = case, rating


@inner
def match(
    memory: Memory, side: int, position: Position, near: bool, legal: Moves, matches: Rows
) -> int:
    """Write the matching cases in the order to try them, and return how many there are.

    If that is more than `matches` can hold, its contents mean nothing.
    """
    found: int = ZERO
    for index in range(1, _INDEXES) if near else range(1):
        case = memory.heads[index, _bucket(memory, index, side, position)]
        while case != NO_CASE:
            row = memory.cases[case]
            differing = differences(load(row), position)
            if count(differing) <= NEAR_SQUARES and row.side == side and row.turn == position.turn:
                fits = _is_first_to_see(index, differing) if near else is_same(load(row), position)
                standing = memory.standings[case]
                if fits and not standing.removed and is_among(ZERO + row.move, legal):
                    if found < len(matches):
                        _rank(matches, found, case, standing.rating)
                    found += 1
            case = memory.links[index, case]
    return found


@small
def _best_rating(memory: Memory, side: int, position: Position, otherwise: float) -> float:
    """Of a side's cases for exactly this position."""
    best, case = -1.0, memory.heads[0, _bucket(memory, ZERO, side, position)]
    while case != NO_CASE:
        row, standing = memory.cases[case], memory.standings[case]
        if row.side == side and not standing.removed and is_same(load(row), position):
            best = max(best, standing.rating)
        case = memory.links[0, case]
    return otherwise if best < 0 else best


@small
def _rate_case(standing: Any, score: int, rule: int, target: float) -> None:
    standing.wins += score == WIN
    standing.draws += score == DRAW
    standing.losses += score == LOSS
    # The mean counts a new case's rating as its first value.
    share = standing.wins + standing.draws + standing.losses + 1 if rule == MEAN else 2
    moved = standing.rating + (target - standing.rating) / share
    standing.rating = target if rule == BACKUP else moved


@inner
def rate(memory: Memory, plies: Rows, verdict: Verdict, ratings: Rows) -> int:
    """Rate once each case whose move was played. Returns the rows written, at most two a ply."""
    written, backwards = 0, verdict.rule == BACKUP
    for done in range(len(plies)):
        index = len(plies) - 1 - done if backwards else done
        ply = plies[index]
        if not verdict.colors >> ply.turn & 1:
            continue
        score = verdict.white_score if ply.turn else WIN - verdict.white_score
        target = score / 2
        if backwards and index + 2 < len(plies):
            target = _FADE * _best_rating(memory, verdict.side, load(plies[index + 2]), target)
        for case in (_find(memory, verdict.side, load(ply), ply.move), ply.case):
            if case == NO_CASE or memory.cases[case].side != verdict.side:
                continue
            standing, row = memory.standings[case], ratings[written]
            if not (standing.rated or standing.removed):
                _rate_case(standing, score, verdict.rule, target)
                standing.rated = True
                row.step, row.game, row.case, row.score = verdict.step, verdict.game, case, score
                row.rating, row.wins = standing.rating, standing.wins
                row.draws, row.losses = standing.draws, standing.losses
                written += 1
    for index in range(written):
        memory.standings[ratings[index].case].rated = False
    return written
