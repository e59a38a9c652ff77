"""Scores, game by game and within a game."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qtviz.domination.schema import TICKS_PER_POINT, DominationRun
from qtviz.domination.teams import team_name
from qtviz.runs.rows import Floats, Ints
from qtviz.runs.table import Rows


@dataclass(frozen=True, eq=False)
class GameResults:
    """One entry for each finished game."""

    opponents: NDArray[np.str_]
    """Who played the game's last decision."""
    scores: Ints
    """Shape (games, 2): the agent's and the opponent's."""
    decisions: Ints
    ends: Ints
    """The cursor at each game's end."""

    def __len__(self) -> int:
        return len(self.ends)

    @property
    def shares(self) -> Floats:
        return shares_of(self.scores)


@dataclass(frozen=True, eq=False)
class ScoreCurve:
    """One game, from 0–0 on."""

    cursors: Ints
    """Shape (decisions + 1,)."""
    scores: Ints
    """Shape (decisions + 1, 2): the agent's and the opponent's at each cursor."""
    events: Rows
    """The game's rows of the `events` table. An event shows at cursor `step + 1`."""
    turns: tuple[tuple[int, str], ...]
    """The cursor at which each opponent took over, and its name."""


def shares_of(scores: Ints) -> Floats:
    """The agent's share of each game's points; a half where nobody scored."""
    total = scores.sum(axis=-1)
    return np.where(total > 0, scores[..., 0] / np.maximum(total, 1), 0.5)


def game_results(run: DominationRun) -> GameResults:
    games = run.record["games"].read()
    codes, which = np.unique(games["opponent"], return_inverse=True)
    return GameResults(
        opponents=np.array([team_name(code) for code in codes.tolist()], np.str_)[which],
        scores=games["score"].astype(np.int64),
        decisions=games["decisions"].astype(np.int64),
        ends=games["step"].astype(np.int64) + 1,
    )


def score_curve(run: DominationRun, game: int) -> ScoreCurve:
    """A game's scores after each decision, as far as it has been played."""
    span = run.record.game_span(game)
    steps = run.record["steps"].read(span.start, span.stop)
    changes = np.flatnonzero(np.diff(steps["opponent"], prepend=np.iinfo(np.int32).max)).tolist()
    return ScoreCurve(
        cursors=np.arange(span.start, span.stop + 1),
        scores=np.vstack([[0, 0], steps["held"] // TICKS_PER_POINT]),
        events=run.record["events"].between(span.start, span.stop),
        turns=tuple((span.start + at, team_name(int(steps["opponent"][at]))) for at in changes),
    )
