"""A match at a glance: results, case use and winning lines. Games are counted from 0."""

from dataclasses import dataclass

import chess
import numpy as np
from numpy.typing import NDArray

from qtviz.chess.encoding import color_of
from qtviz.chess.played import ChessRun
from qtviz.chess.schema import LOSS, WIN, Side, Source
from qtviz.runs.table import Rows

LINE_GAMES = 3
"""How often the same won game must be played to count as a winning line."""
STREAK_GAMES = 10


@dataclass(frozen=True, eq=False)
class Summary:
    """The finished games from one side's view. Every array has shape (games,)."""

    white: NDArray[np.bool_]
    score: NDArray[np.float64]
    ending: NDArray[np.uint16]
    plies: NDArray[np.int32]
    moves: NDArray[np.int32]
    case_moves: NDArray[np.int32]
    """The moves taken from cases. Those that patterns chose among tied moves do not count."""
    cases: NDArray[np.int32]
    """The size of its case base when the game ended."""

    def __len__(self) -> int:
        return len(self.score)

    @property
    def case_use(self) -> NDArray[np.float64]:
        return self.case_moves / np.maximum(self.moves, 1)


@dataclass(frozen=True, eq=False)
class WinningLine:
    """A won game that was played at least three times; `played_line(run, found)` has its moves."""

    color: chess.Color
    moves: int
    """How many the winner made."""
    games: NDArray[np.int64]
    """Ascending."""

    @property
    def found(self) -> int:
        return int(self.games[0])


def _finished(run: ChessRun, cursor: int | None) -> Rows:
    return run.record["games"].between(0, run.steps if cursor is None else cursor)


def summarise(run: ChessRun, cursor: int | None = None, side: Side = Side.PLAYER) -> Summary:
    """The games that were over at `cursor`, by default at the end."""
    rows = _finished(run, cursor)
    return Summary(
        white=(np.arange(len(rows)) + side) % 2 == 0,
        score=rows["score"] / 2 if side == Side.PLAYER else 1 - rows["score"] / 2,
        ending=rows["ending"],
        plies=rows["moves"].sum(axis=1, dtype=np.int32),
        moves=rows["moves"][:, side],
        case_moves=rows["case_moves"][:, side],
        cases=rows["cases"][:, side],
    )


def move_sources(run: ChessRun, games: range, side: Side = Side.PLAYER) -> NDArray[np.uint8]:
    """Shape (games, most moves): the `Source` of each of a side's moves, then `Source.START`.

    `games` are consecutive, and the last may be unfinished. The cost follows their moves.
    """
    if not games:
        return np.zeros((0, 0), np.uint8)
    first, stop = run.record.game_span(games[0]).start, run.record.game_span(games[-1]).stop
    rows = run.record["steps"].read(first, stop)
    opens = np.zeros(len(rows), bool)
    starts = np.append(0, run.record["games"].column("step", games[0], games[-1]) + 1 - first)
    opens[starts[starts < len(rows)]] = True
    own = np.flatnonzero(~opens & (rows["side"] == side) & (rows["source"] != Source.END))
    game = np.cumsum(opens)[own] - 1
    move = (own - np.flatnonzero(opens)[game] - 1) // 2
    sources = np.zeros((len(games), move.max(initial=-1) + 1), np.uint8)
    sources[game, move] = rows["source"][own]
    return sources


def winning_lines(
    run: ChessRun, cursor: int | None = None, side: Side = Side.PLAYER
) -> list[WinningLine]:
    """A side's winning lines at `cursor`, in the order in which they were found."""
    rows = _finished(run, cursor)
    won = np.flatnonzero(rows["score"] == (WIN if side == Side.PLAYER else LOSS))
    hashes = rows["line"][won]
    order = np.argsort(hashes, kind="stable")
    won, hashes = won[order], hashes[order]
    edges = np.flatnonzero(np.concatenate([[True], hashes[1:] != hashes[:-1], [True]]))
    lines = []
    for index in np.flatnonzero(np.diff(edges) >= LINE_GAMES):
        games = won[edges[index] : edges[index + 1]]
        first = int(games[0])
        lines.append(WinningLine(color_of(side, first), int(rows["moves"][first, side]), games))
    return sorted(lines, key=lambda line: line.found)


def first_win(run: ChessRun, cursor: int, side: Side, color: chess.Color) -> int | None:
    """The first game that a side had won with this colour at `cursor`, of those with a move."""
    summary = summarise(run, cursor, side)
    won = np.flatnonzero((summary.score == 1) & (summary.white == color) & (summary.plies > 0))
    return int(won[0]) if len(won) else None


def first_win_streak(summary: Summary) -> int | None:
    """The first game of the first ten straight wins."""
    wins = np.concatenate([[0], np.cumsum(summary.score == 1)])
    starts = np.flatnonzero(wins[STREAK_GAMES:] - wins[:-STREAK_GAMES] == STREAK_GAMES)
    return int(starts[0]) if len(starts) else None
