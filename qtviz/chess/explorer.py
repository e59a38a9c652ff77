"""What a case base knows about a position, or about a whole game from elsewhere.

Both scan the record's cases and ratings once, so their cost follows the size of the run.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import chess
import numpy as np
from numpy.typing import NDArray

from qtviz.chess import encoding
from qtviz.chess.cases import Case, find_cases, read_cases
from qtviz.chess.encoding import Position, position_of
from qtviz.chess.played import ChessRun
from qtviz.chess.schema import PLANES, PositionRow, Side
from qtviz.runs.progress import Progress, silent, stage
from qtviz.runs.rows import dtype_of
from qtviz.runs.table import Rows


@dataclass(frozen=True)
class KnownCases:
    """The cases for a position, however it was reached. Both lists have the best rated first."""

    board: chess.Board
    exact: tuple[Case, ...] = ()
    near: tuple[Case, ...] = ()
    """The further cases that MACE2 would consider."""

    def most_played_first(self) -> "KnownCases":
        """Of cases with equally many games, the better rated stays first."""
        exact, near = (
            sorted(cases, key=lambda case: -case.uses) for cases in (self.exact, self.near)
        )
        return KnownCases(self.board, tuple(exact), tuple(near))


@dataclass(frozen=True)
class ReviewedMove:
    move: chess.Move
    cases: tuple[Case, ...]
    """The cases for exactly the position before it, the best rated first."""

    @property
    def knew_position(self) -> bool:
        return bool(self.cases)

    @property
    def case(self) -> Case | None:
        """The case of the move that was played, if the base knew it."""
        return next((case for case in self.cases if case.move == self.move), None)

    @property
    def best(self) -> Case | None:
        """The case that the base would have tried first."""
        return self.cases[0] if self.cases else None


@dataclass(frozen=True)
class Review:
    moves: tuple[ReviewedMove, ...]

    @property
    def left_at(self) -> int | None:
        """The first ply, from 0, whose move the base did not know. A game may return to it."""
        return next((ply for ply, move in enumerate(self.moves) if move.case is None), None)


def _best_first(
    run: ChessRun, cursor: int, side: Side | None, where: Callable[[Rows], Any], progress: Progress
) -> list[Case]:
    ids = find_cases(run, cursor, side, where, stage(progress, 0, 0.5))
    cases = read_cases(run, cursor, ids, stage(progress, 0.5, 1))
    return sorted(cases, key=lambda case: (-case.rating, case.id))


def explore(
    run: ChessRun,
    cursor: int,
    board: chess.Board,
    side: Side | None = None,
    progress: Progress = silent,
) -> KnownCases:
    """The cases that a side, by default the learner, had at `cursor` for this position."""
    here = position_of(board)

    def near(rows: Rows) -> Any:
        return encoding.is_near(Position(*(rows[name] for name in here._fields)), here)

    found = _best_first(run, cursor, side, near, progress)
    legal = [case for case in found if encoding.legal_move(board, encoding.move_code(case.move))]
    exact = tuple(case for case in legal if case.position == here)
    return KnownCases(board, exact, tuple(case for case in legal if case.position != here))


def _hashes(rows: Rows) -> NDArray[np.uint64]:
    """Equal for equal positions, and seldom for others."""
    hashes = np.zeros(len(rows), np.uint64)
    for plane in PLANES:
        hashes = hashes * np.uint64(1_000_003) + rows[plane]
    return hashes


def review(
    run: ChessRun,
    cursor: int,
    start: chess.Board,
    moves: Iterable[chess.Move],
    side: Side | None = None,
    progress: Progress = silent,
) -> Review:
    """Look up each of a game's moves, legal or null, in the case base at `cursor`."""
    board, line = start.copy(stack=False), []
    for move in moves:
        line.append((position_of(board), move))
        board.push(move)
    wanted = _hashes(np.array([position for position, _ in line], dtype_of(PositionRow)))
    found = _best_first(run, cursor, side, lambda rows: np.isin(_hashes(rows), wanted), progress)
    known: dict[Position, list[Case]] = defaultdict(list)
    for case in found:
        known[case.position].append(case)
    return Review(tuple(ReviewedMove(move, tuple(known[position])) for position, move in line))
