"""The case memory of both sides: exact and near lookup, storing and rating.

The squares are divided into four groups. Positions that differ in at most two squares agree on two
whole groups, so six hash indexes, one for each pair of groups, find every near match.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qtviz.chess.encoding import Position, differences, is_near
from qtviz.chess.kernels.bits import ALL
from qtviz.chess.kernels.moves import ZERO, Moves
from qtviz.chess.kernels.position import Plies, is_same, load, store
from qtviz.chess.schema import DRAW, LOSS, NEW_RATING, NO_CASE, WIN, CaseRow, MatchRow, RatingRow
from qtviz.chess.settings import ChessSettings, RatingRule
from qtviz.runs.kernels.jit import entry, inner, small
from qtviz.runs.kernels.streams import mix
from qtviz.runs.rows import Int32, RowArray, as_int64, choice_code, dtype_of, new_rows, typed
from qtviz.runs.table import Rows

Ratings = RowArray[RatingRow]
Matches = RowArray[MatchRow]

_MEAN, _BACKUP = (choice_code(ChessSettings, "rating_rule", rule) for rule in ("mean", "backup"))

_DISCOUNT = 1 - 2.0**-30
"""What a backed-up rating keeps: just enough is lost to try the shorter of two wins first."""

_GROUPS = [
    sum(1 << at for at in range(64) if (at + at // 8 * 2) % 4 == group) for group in range(4)
]
_MASKS = np.array([ALL, *(one | other for one, other in combinations(_GROUPS, 2))], np.uint64)
"""The squares that each index hashes. The first serves exact lookup."""
_INDEXES = len(_MASKS)


class CaseStats:
    rating: float
    wins: Int32
    draws: Int32
    losses: Int32
    removed: bool
    rated: bool
    """Set while a game is being rated, so that the game counts once."""


class Memory(NamedTuple):
    """The arrays have room for more cases than the `size[0]` in use. A case's id is its row."""

    cases: RowArray[CaseRow]
    stats: RowArray[CaseStats]
    heads: NDArray[np.int32]
    """Shape (indexes, buckets): the newest case in each bucket."""
    links: NDArray[np.int32]
    """Shape (indexes, room): the next older case in the same bucket."""
    size: NDArray[np.int64]


class GameResult(NamedTuple):
    """How a game ended, and how one side learns from it."""

    step: int
    game: int
    white_score: int
    side: int
    colors: int
    """Bit `turn` is set if that colour's moves are rated."""
    rule: RatingRule


def new_memory(cases: Rows, spare: int = 0) -> Memory:
    """A memory of these cases, all rated as new, with room for at least `spare` more."""
    size = len(cases)
    room = max(size + spare, size + size // 3, 1 << 14)
    memory = Memory(
        typed(CaseRow, np.empty(room, dtype_of(CaseRow))),
        new_rows(CaseStats, room, dtype_of(CaseStats)),
        np.full((_INDEXES, room // 2), NO_CASE, np.int32),
        np.empty((_INDEXES, room), np.int32),
        np.array([size], np.int64),
    )
    memory.cases[:size].view(np.uint8)[:] = cases.view(np.uint8)
    memory.stats["rating"] = NEW_RATING
    _link_all(memory)
    return memory


def with_room(memory: Memory, spare: int) -> Memory:
    """This memory, or a larger copy if it cannot take `spare` more cases."""
    size = int(memory.size[0])
    if size + spare <= len(memory.cases):
        return memory
    grown = new_memory(memory.cases[:size], spare)
    grown.stats[:size].view(np.uint8)[:] = memory.stats[:size].view(np.uint8)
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
    bucket = _bucket(memory, index, as_int64(row.side), load(row))
    memory.links[index, case], memory.heads[index, bucket] = memory.heads[index, bucket], case


@entry
def _link_all(memory: Memory) -> None:
    for index in range(_INDEXES):
        for case in range(memory.size[0]):
            _link(memory, index, case)


@inner
def _find(memory: Memory, side: int, position: Position, move: int) -> int:
    """The id of a side's case for exactly this position and move, or `NO_CASE`."""
    case = as_int64(memory.heads[0, _bucket(memory, ZERO, side, position)])
    while case != NO_CASE:
        row = memory.cases[case]
        same = row.move == move and row.side == side and is_same(load(row), position)
        if same and not memory.stats[case].removed:
            break
        case = memory.links[0, case]
    return case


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
def _is_first_index(index: int, differing: np.uint64) -> bool:
    """Whether this is the first near index to find a case, so that it is listed only once."""
    for earlier in range(1, index):
        if not differing & _MASKS[earlier]:
            return False
    return not differing & _MASKS[index]


@small
def _rank(matches: Matches, place: int, case: int, rating: float) -> None:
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
    memory: Memory, side: int, position: Position, near: bool, legal: Moves, matches: Matches
) -> int:
    """Write the matching cases in the order to try them, and return how many there are.

    If that is more than `matches` can hold, its contents mean nothing.
    """
    found: int = ZERO
    for index in range(1, _INDEXES) if near else range(1):
        case = memory.heads[index, _bucket(memory, index, side, position)]
        while case != NO_CASE:
            row = memory.cases[case]
            if is_near(load(row), position) and row.side == side:
                differing = differences(load(row), position)
                fits = _is_first_index(index, differing) if near else is_same(load(row), position)
                stats = memory.stats[case]
                if fits and not stats.removed and row.move in legal:
                    if found < len(matches):
                        _rank(matches, found, case, stats.rating)
                    found += 1
            case = memory.links[index, case]
    return found


@small
def _best_rating(memory: Memory, side: int, position: Position, otherwise: float) -> float:
    """The highest rating among a side's cases for exactly this position."""
    best, case = -1.0, memory.heads[0, _bucket(memory, ZERO, side, position)]
    while case != NO_CASE:
        row, stats = memory.cases[case], memory.stats[case]
        if row.side == side and not stats.removed and is_same(load(row), position):
            best = max(best, stats.rating)
        case = memory.links[0, case]
    return otherwise if best < 0 else best


@small
def _rate_case(stats: CaseStats, score: int, rule: RatingRule, target: float) -> None:
    stats.wins += score == WIN
    stats.draws += score == DRAW
    stats.losses += score == LOSS
    # The mean counts a new case's rating as its first value.
    share = stats.wins + stats.draws + stats.losses + 1 if rule == _MEAN else 2
    moved = stats.rating + (target - stats.rating) / share
    stats.rating = target if rule == _BACKUP else moved


@inner
def rate(memory: Memory, plies: Plies, result: GameResult, ratings: Ratings) -> int:
    """Rate each case whose move was played, once. Returns the rows written, at most two a ply."""
    written, backwards = 0, result.rule == _BACKUP
    for done in range(len(plies)):
        index = len(plies) - 1 - done if backwards else done
        ply = plies[index]
        if not result.colors >> ply.turn & 1:
            continue
        score = result.white_score if ply.turn else WIN - result.white_score
        target = score / 2
        if backwards and index + 2 < len(plies):
            target = _DISCOUNT * _best_rating(memory, result.side, load(plies[index + 2]), target)
        for case in (_find(memory, result.side, load(ply), ply.move), ply.case):
            if case == NO_CASE or memory.cases[case].side != result.side:
                continue
            stats, row = memory.stats[case], ratings[written]
            if not (stats.rated or stats.removed):
                _rate_case(stats, score, result.rule, target)
                stats.rated = True
                row.step, row.game, row.case, row.score = result.step, result.game, case, score
                row.rating, row.wins = stats.rating, stats.wins
                row.draws, row.losses = stats.draws, stats.losses
                written += 1
    for index in range(written):
        memory.stats[ratings[index].case].rated = False
    return written
