"""Continuations against real forks."""

from dataclasses import replace

import numpy as np
import pytest

import qtviz
from qtviz.agents.schema import Outcome
from qtviz.runs.errors import SettingError
from tests.gym.playing import SIDES, lake_in_python

OFF = {"storing": False, "retrieving": False}


def retrieval_steps(match):
    reviews = match.run.record["reviews"].read()
    return (reviews["step"][reviews["outcome"] == Outcome.RETRIEVED] + 1).tolist()


def with_seed(match, seed):
    return qtviz.Match(replace(match.run, settings=match.run.settings.changed(seed=seed)))


def forks(match, step, seeds, **changes):
    """With the retrieval and without it, on each seed."""
    without = match.fork(step - 1, **OFF, games=match.run.settings.games)
    for start in (match, without):
        start = qtviz.Match(start.run.until(step))
        yield [with_seed(start, seed).fork(**OFF, **changes) for seed in seeds]


@pytest.mark.parametrize(
    "settings",
    [
        {"opponent": "first-half,greedy,spread", "order": "random"},
        {"opponent": "first-half,second-half", "preset": "refined", "switch_every": 80},
        {"opponent": "cbretaliate", "local_weights": True},
    ],
)
def test_a_domination_continuation_equals_a_fork(settings):
    match = qtviz.play_domination(games=4, seed=3, **settings)
    step = retrieval_steps(match)[-1]
    found = match.what_if(step, seeds=3, length=200)
    opponent = match.run.record["steps"].row(step - 1)["opponent"]
    name = qtviz.domination.teams.team_name(int(opponent))
    played = forks(match, step, (3, 4, 5), opponents=name, games=8)
    for totals, branches in zip((found.taken, found.other), played, strict=True):
        for total, branch in zip(totals, branches, strict=True):
            rows = branch.decisions
            gains = (rows.ours - rows.theirs).groupby(rows.game).transform(np.diff, prepend=0)
            assert total[1:].tolist() == gains[step : step + 200].cumsum().tolist()
    assert not np.array_equal(found.taken, found.other)


def test_the_prize_stays_where_it_was():
    match = qtviz.play_domination(
        scenario="moving-prize", preset="refined", opponent="spread", games=8, prize_every=100
    )
    step = next(step for step in retrieval_steps(match) if (step - 1) // 100 % 3 and step % 100)
    left = 100 - step % 100
    rows = match.fork(step, **OFF).decisions
    gains = (rows.ours - rows.theirs).groupby(rows.game).transform(np.diff, prepend=0)
    total, real = match.what_if(step, seeds=1, length=200).taken[0, 1:], gains[step:].cumsum()
    assert total[:left].tolist() == real[:left].tolist()
    assert total.tolist() != real[:200].tolist()


@pytest.mark.parametrize("env", ["FrozenLake-v1", lake_in_python])
def test_a_gymnasium_continuation_equals_a_fork_in_the_same_context(env):
    scenario = {**SIDES, "env": env, "order": "cycle", "switch_every": 40}
    match = qtviz.play_gym(scenario, agent="cbretaliate", episodes=150, seed=3)
    step = next(step for step in retrieval_steps(match) if match.run.record.game_at(step) >= 120)
    first = match.run.record.game_at(step) + 1
    found = match.what_if(step, seeds=2, length=60)
    # Another seed would not repeat the last episodes, which a Python environment must do.
    seeds = (3, 4) if isinstance(env, str) else (3,)
    played = forks(match, step, seeds, games=160)
    for totals, branches in zip((found.taken, found.other), played, strict=True):
        for total, branch in zip(totals, branches, strict=False):
            assert (
                total[1 : 161 - first].tolist() == branch.games["return"][first:].cumsum().tolist()
            )
    assert np.diff(found.taken)[:, 160 - first :].mean() > -4, "the goal has not moved away"


def test_a_what_if_says_why_it_cannot_be_played():
    match = qtviz.play_domination(games=2, opponent=lambda situation: (1, 2, 3))
    step = retrieval_steps(match)[0]
    with pytest.raises(SettingError, match="cannot ask a person or a function"):
        match.what_if(step)
    with pytest.raises(SettingError, match="No case was retrieved at step 1"):
        match.what_if(1)
    match = qtviz.play_domination(games=3)
    with pytest.raises(SettingError, match="seeds cannot be 0"):
        match.what_if(retrieval_steps(match)[0], seeds=0)
