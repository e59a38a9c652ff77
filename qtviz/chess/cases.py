"""The case base as it was at a cursor. A case's id is its row in the record's `cases`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import chess
import numpy as np
from numpy.typing import NDArray

from qtviz.chess.encoding import Position, board_of, move_of, position_in
from qtviz.chess.played import ChessRun, learner_side
from qtviz.chess.schema import NEW_RATING, TABLES, Side
from qtviz.runs.errors import SettingError
from qtviz.runs.progress import Progress, silent
from qtviz.runs.record import InputKind
from qtviz.runs.rows import Ints
from qtviz.runs.table import ChunkedTable, Rows


@dataclass(frozen=True)
class Case:
    id: int
    side: Side
    """Whose memory holds it."""
    step: int
    """When it was stored; `PROLOGUE` if the run began with it."""
    position: Position
    move: chess.Move
    rating: float
    wins: int
    draws: int
    losses: int

    @property
    def uses(self) -> int:
        """The finished games in which its move was played."""
        return self.wins + self.draws + self.losses

    @property
    def board(self) -> chess.Board:
        return board_of(self.position)


def _scan(table: ChunkedTable, start: int, progress: Progress) -> Iterator[tuple[int, Rows]]:
    """The pieces of a table from row `start` on, each with the number of its first row."""
    for piece in table.pieces(start):
        progress(start / len(table))
        yield start, piece
        start += len(piece)


def removed_ids(run: ChessRun, cursor: int) -> Ints:
    """The cases removed by `cursor`. A removal takes effect with the step it was given for."""
    pieces = run.record["inputs"].until(cursor).pieces()
    removed = [piece["value"][piece["kind"] == InputKind.REMOVE_CASE] for piece in pieces]
    return np.concatenate([np.empty(0, np.int64), *removed])


def find_cases(
    run: ChessRun,
    cursor: int,
    side: Side | None = None,
    where: Callable[[Rows], NDArray[np.bool_]] | None = None,
    progress: Progress = silent,
) -> Ints:
    """The ascending ids of a side's cases at `cursor` whose rows pass `where`."""
    owner = int(learner_side(run.settings_at(cursor)) if side is None else side)
    found = [np.empty(0, np.int64)]
    for start, piece in _scan(run.record["cases"].until(cursor), 0, progress):
        passed = np.flatnonzero(where(piece)) if where else np.arange(len(piece))
        found.append(start + passed[piece["side"][passed] == owner])
    return np.setdiff1d(np.concatenate(found), removed_ids(run, cursor), assume_unique=True)


def _ratings_of(
    run: ChessRun, cursor: int, ids: Ints, progress: Progress
) -> Iterator[tuple[Ints, NDArray[np.uint32]]]:
    """The rows of `ratings` that these cases had by `cursor`, oldest first: numbers and cases."""
    cases, ratings = run.record["cases"], run.record["ratings"].until(cursor)
    wanted = np.zeros(len(cases), np.bool_)
    wanted[ids] = True
    first = ratings.count_before(cases.row(int(ids[0]))["step"]) if len(ids) else len(ratings)
    for start, piece in _scan(ratings, first, progress):
        rated = piece["case"].astype(np.uint32)
        kept = np.flatnonzero(wanted.take(rated))
        yield start + kept, rated[kept]


def latest_ratings(run: ChessRun, cursor: int, ids: Ints, progress: Progress = silent) -> Rows:
    """For each of these ascending ids, its latest row of `ratings`, or that of a new case."""
    # Row numbers count from 1 here, so that only the pages of the wanted cases are ever touched.
    last = np.zeros(len(run.record["cases"]), np.int64)
    for numbers, cases in _ratings_of(run, cursor, ids, progress):
        last[cases] = numbers + 1
    found = last[ids]
    rows = run.record["ratings"].take(np.sort(found[found > 0]) - 1)
    latest = np.zeros(len(ids), TABLES["ratings"])
    latest["case"], latest["rating"] = ids, NEW_RATING
    latest[np.searchsorted(ids, rows["case"])] = rows
    return latest


def read_cases(run: ChessRun, cursor: int, ids: Ints, progress: Progress = silent) -> list[Case]:
    """The cases with these ascending ids, as they stood at `cursor`."""
    rows, latest = run.record["cases"].take(ids), latest_ratings(run, cursor, ids, progress)
    stats = latest[["rating", "wins", "draws", "losses"]].tolist()
    return [
        Case(id_, Side(row["side"]), int(row["step"]), position_in(row), move_of(row["move"]), *own)
        for id_, row, own in zip(ids.tolist(), rows, stats, strict=True)
    ]


def _stored(run: ChessRun, cursor: int, case: int) -> Ints:
    if not 0 <= case < run.record["cases"].count_before(cursor):
        raise SettingError(f"{run.name} has no case {case} at that moment.")
    return np.array([case], np.int64)


def read_case(run: ChessRun, cursor: int, case: int, progress: Progress = silent) -> Case:
    return read_cases(run, cursor, _stored(run, cursor, case), progress)[0]


def rating_history(run: ChessRun, cursor: int, case: int, progress: Progress = silent) -> Rows:
    """A case's rows of `ratings` up to `cursor`, oldest first. Before the first it was rated 0.5.

    A rating from before the run has the step `PROLOGUE`, and a copied one the game `NO_GAME`.
    """
    found = _ratings_of(run, cursor, _stored(run, cursor, case), progress)
    numbers = np.concatenate([np.empty(0, np.int64), *(numbers for numbers, _ in found)])
    return run.record["ratings"].take(numbers)
