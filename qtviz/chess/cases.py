"""The case base as it was at a cursor. A case's id is its row in the record's `cases`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import chess
import numpy as np
from numpy.typing import NDArray

from qtviz.chess.codes import Position, board_of, move_of, position_in
from qtviz.chess.layout import NEW_RATING, NO_GAME, TABLES, Side
from qtviz.chess.played import ChessRun, learner_side
from qtviz.runs.errors import FileError, SettingError
from qtviz.runs.record import InputKind
from qtviz.runs.table import Rows

Ids = NDArray[np.int64]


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


@dataclass(frozen=True)
class Rated:
    """One change of a case's rating."""

    step: int
    """The last step of the game, or `PROLOGUE` if it was not played in this run."""
    game: int | None
    """Of the run, or of the games that it was learned from; None for a copied rating."""
    score: float | None
    """Of the side that played the move."""
    rating: float


def removed_ids(run: ChessRun, cursor: int) -> Ids:
    """A removal takes effect with the step that it was given for."""
    pieces = run.record["inputs"].until(cursor).pieces()
    removed = [piece["value"][piece["kind"] == InputKind.REMOVE_CASE] for piece in pieces]
    return np.concatenate([np.empty(0, np.int64), *removed])


def find_cases(
    run: ChessRun,
    cursor: int,
    side: Side | None = None,
    where: Callable[[Rows], NDArray[np.bool_]] | None = None,
) -> Ids:
    """The ascending ids of a side's cases at `cursor` whose rows pass `where`."""
    owner = int(learner_side(run.settings_at(cursor)) if side is None else side)
    found, start = [np.empty(0, np.int64)], 0
    for piece in run.record["cases"].until(cursor).pieces():
        passed = np.flatnonzero(where(piece)) if where else np.arange(len(piece))
        found.append(start + passed[piece["side"][passed] == owner])
        start += len(piece)
    return np.setdiff1d(np.concatenate(found), removed_ids(run, cursor), assume_unique=True)


def _rating_rows(run: ChessRun, cursor: int, ids: Ids) -> Iterator[Rows]:
    """The ratings that these cases had been given by `cursor`, oldest first."""
    cases, ratings = run.record["cases"], run.record["ratings"].until(cursor)
    wanted = np.zeros(len(cases), np.bool_)
    wanted[ids] = True
    for piece in ratings.pieces(ratings.count_before(cases.row(int(ids[0]))["step"])):
        try:
            yield piece[np.flatnonzero(wanted[piece["case"].astype(np.uint32)])]
        except IndexError:
            raise FileError(f"{run.name} is damaged: it rates a case that it lacks.") from None


def standings(run: ChessRun, cursor: int, ids: Ids) -> Rows:
    """For each of these ascending ids, its latest row of `ratings`, or that of a new case."""
    latest = np.zeros(len(ids), TABLES["ratings"])
    latest["case"], latest["rating"] = ids, NEW_RATING
    for rows in _rating_rows(run, cursor, ids) if len(ids) else ():
        latest[np.searchsorted(ids, rows["case"])] = rows
    return latest


def read_cases(run: ChessRun, cursor: int, ids: Ids) -> list[Case]:
    """The cases with these ascending ids, as they stood at `cursor`."""
    rows = run.record["cases"].take(ids)
    stood = standings(run, cursor, ids)[["case", "rating", "wins", "draws", "losses"]].tolist()
    return [
        Case(
            id_, Side(row["side"]), int(row["step"]), position_in(row), move_of(row["move"]), *rest
        )
        for row, (id_, *rest) in zip(rows, stood, strict=True)
    ]


def _stored(run: ChessRun, cursor: int, case: int) -> Ids:
    if not 0 <= case < run.record["cases"].count_before(cursor):
        raise SettingError(f"{run.name} has no case {case} at that moment.")
    return np.array([case], np.int64)


def read_case(run: ChessRun, cursor: int, case: int) -> Case:
    return read_cases(run, cursor, _stored(run, cursor, case))[0]


def rating_history(run: ChessRun, cursor: int, case: int) -> list[Rated]:
    """Every change of a case's rating up to `cursor`. Before the first it was 0.5."""
    return [
        Rated(step, None, None, rating) if game == NO_GAME else Rated(step, game, score / 2, rating)
        for rows in _rating_rows(run, cursor, _stored(run, cursor, case))
        for step, game, score, rating in rows[["step", "game", "score", "rating"]].tolist()
    ]
