"""Scores, game by game and round by round."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from qtviz.domination.schema import TICKS_PER_POINT, DominationRun
from qtviz.domination.settings import DominationSettings
from qtviz.domination.teams import team_name
from qtviz.runs.estimates import round_means
from qtviz.runs.rows import Floats, Ints

_SCHEDULE = {"opponents", "switch_every", "order"}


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


def shares_by_round(run: DominationRun, games: Ints, least: int) -> Floats:
    """The agent's share at the end of these games, counted from 1, over its last whole rounds.

    A round is a turn of each opponent, or of each place of the prize. As many are averaged as
    span `least` games. Games within the first round get that round's share. Rounds begin anew
    with the first game after a change to the opponents or their turns.
    """
    results, shares = game_results(run), np.empty(len(games))
    changed = [step for step, values in run.changes if values.keys() & _SCHEDULE]
    starts = np.searchsorted(np.append(0, results.ends), changed).clip(0, len(results))
    for first, stop in pairwise(sorted({0, *starts.tolist(), len(results)})):
        start = int(results.ends[first - 1]) if first else 0
        settings, wanted = run.settings_at(start), (games > first) & (games <= stop)
        if period := round_decisions(settings):
            rounds = math.ceil(least * results.decisions[first:stop].mean() / period)
            ends = results.ends[games[wanted] - 1].clip(start + period).clip(0, run.steps)
            starts = ends - period * np.minimum((ends - start) // period, rounds)
            starts[starts == ends] = start
            shares[wanted] = shares_of(
                _points_by(run, results, ends) - _points_by(run, results, starts)
            )
        else:
            size, part = len(settings.opponents), slice(first, stop)
            kinds = results.opponents[part] if settings.order == "random" else None
            means = round_means(results.shares[part], size, least, kinds)
            shares[wanted] = means[games[wanted] - 1 - first]
    return shares


def round_decisions(settings: DominationSettings) -> int:
    """How many decisions a round has; 0 if it is counted in games."""
    opponents = len(settings.opponents)
    prize = settings.prize_every * settings.locations * settings.has_prize
    return math.lcm(opponents * settings.switch_every, prize or 1) if opponents > 1 else prize


def _points_by(run: DominationRun, results: GameResults, cursors: Ints) -> Ints:
    """Shape (cursors, 2): what each side has scored in the whole run by these ascending cursors."""
    totals = np.vstack([[0, 0], results.scores.cumsum(axis=0)])
    rows = run.record["steps"].take((cursors - 1).clip(0))
    return np.where(cursors[:, None] > 0, totals[rows["game"]] + rows["held"] // TICKS_PER_POINT, 0)
