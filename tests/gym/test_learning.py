"""The learners against their textbook forms and against value iteration."""

import numpy as np
import pytest

from qtviz.agents.qtable import table_at
from qtviz.agents.schema import Mode, Outcome
from qtviz.gym.episodes import episodes_of
from qtviz.gym.schema import Ending
from qtviz.gym.why import why
from qtviz.qcases.log import case_base
from tests.gym.playing import SIDES, lake_in_python, play
from tests.qcases.mdps import from_gymnasium


@pytest.mark.parametrize(
    ("env", "options", "settings", "slack"),
    [
        ("FrozenLake-v1", {"is_slippery": False}, {"episodes": 500}, 0),
        ("FrozenLake-v1", {}, {"episodes": 60_000, "alpha": 0.01, "epsilon": 0.3}, 0.02),
        ("CliffWalking-v1", {}, {"episodes": 1000}, 0),
        ("Taxi-v4", {}, {"episodes": 30_000, "epsilon": 0.3, "alpha": 0.5}, 0),
    ],
)
def test_q_learning_reaches_the_return_of_value_iteration(env, options, settings, slack):
    run = play(env, agent="q-learning", options=options, **settings)
    process = from_gymnasium(env, 0.99, **options)
    best = process.mean_return(process.optimal().argmax(axis=1))
    learned = process.mean_return(table_at(run, run.steps).values.argmax(axis=1))
    assert learned == pytest.approx(best, abs=slack + 1e-9)


def test_sarsa_keeps_away_from_the_cliff_and_so_earns_more_while_it_explores():
    """Example 6.6 of Sutton and Barto."""
    q_learning, sarsa = (
        episodes_of(play("CliffWalking-v1", agent=agent, epsilon=0.1, alpha=0.1, episodes=3000))
        for agent in ("q-learning", "sarsa")
    )
    assert np.median(q_learning.steps[1000:]) < np.median(sarsa.steps[1000:])
    assert sarsa.returns[1000:].mean() > q_learning.returns[1000:].mean() + 15


@pytest.mark.parametrize("env", [SIDES["env"], lake_in_python])
@pytest.mark.parametrize("agent", ["q-learning", "sarsa"])
def test_updates_are_the_textbooks_and_only_termination_stops_bootstrapping(agent, env):
    options = {**SIDES["options"], "max_episode_steps": 5}
    run = play({**SIDES, "env": env, "options": options}, agent=agent, alpha=0.3, gamma=0.9)
    steps, table, seen = run.record["steps"].read(), np.zeros((9, 4)), None
    assert set(steps["ending"].tolist()) == set(Ending)
    assert (steps["state"] == steps["next_state"]).any()
    for row, recorded in zip(steps, run.record["updates"].column("next_best"), strict=True):
        state, action, after = row["state"], row["action"], row["next_state"]
        seen = table[state].copy() if seen is None else seen
        assert row["mode"] == Mode.EXPLORE or seen[action] == seen.max()
        assert why(run, int(row["step"])).values == pytest.approx(seen)
        future, seen = table[after].max(), None
        if row["ending"] == Ending.TERMINATED:
            future = 0
        elif agent == "sarsa" and row["ending"] == Ending.NONE:
            future, seen = table[after, steps[row["step"] + 1]["action"]], table[after].copy()
        elif agent == "sarsa":  # The next action is chosen, but never played.
            future = table[after, np.abs(table[after] - recorded).argmin()]
        table[state, action] += 0.3 * (row["reward"] + 0.9 * future - table[state, action])
    assert table_at(run, run.steps).values == pytest.approx(table)


@pytest.mark.parametrize("par", [-3, None])
@pytest.mark.parametrize("preset", ["paper", "refined"])
def test_storing_and_retrieving_follow_the_rule_written_out(preset, par):
    run = play({**SIDES, "par": par}, preset=preset, episodes=400, threshold=0.75, epsilon=0.2)
    episodes, cases, watched, waiting, seen = episodes_of(run), [], 0, False, set()
    for episode, end in enumerate(episodes.ends.tolist()):
        review, watched, first = why(run, end - 1).review, watched + 1, episode - 2
        if first < (par is None):
            assert review is None
            continue
        points = episodes.returns[first : episode + 1].mean()
        needed = episodes.returns[:first].mean() if par is None else par
        if watched < 3 and not (preset == "refined" and points < needed and not waiting):
            assert review is None
            continue
        assert review.points == pytest.approx((points, needed))
        assert review.window == range(end - episodes.steps[first : episode + 1].sum(), end)
        expected, case = Outcome.NOTHING, None
        if points >= needed:
            expected, case, waiting = Outcome.STORED, len(cases), False
            cases.append((review.query, review.before.values))
            seen.add("tie" if points == needed else "win")
        elif not waiting:
            scales = np.array([2, 1, 1, 1])
            sims = [(1 - abs(review.query - own) / scales).clip(0).mean() for own, _ in cases]
            expected = Outcome.RETRIEVED if max(sims, default=0) > 0.75 else Outcome.NO_MATCH
            if expected == Outcome.RETRIEVED:
                case, waiting = int(np.argmax(sims)), preset == "refined"
                assert (table_at(run, end).values == cases[case][1]).all()
        assert (review.outcome, review.case) == (expected, case)
        assert review.held_back == (expected == Outcome.NOTHING)
        watched = watched if case is None else 0
        seen.add(expected)
    assert {Outcome.STORED, Outcome.RETRIEVED} <= seen
    assert (Outcome.NOTHING in seen) == (preset == "refined")
    assert par is None or "tie" in seen


def test_features_are_noisy_decoys_last_a_turn_and_cases_name_their_context():
    run = play(episodes=6000, par=-1e9, window=1, case_limit=6000)
    base, episodes = case_base(run), episodes_of(run)
    contexts = np.array(base.opponents)[base.origins["opponent"]]
    assert (contexts == np.array(["west", "east"])[episodes.contexts]).all()
    assert (base.origins["game"] == np.arange(6000)).all()
    noise = base.feature_values[:, 0] - 2 * (contexts == "east")
    assert (noise.mean(), noise.std()) == pytest.approx((0, 0.15 * 2), abs=0.015)
    turns, decoys = episodes.contexts.reshape(-1, 20), base.feature_values[:, 1:].reshape(-1, 20, 3)
    assert (turns == turns[:, :1]).all()
    assert (decoys == decoys[:, :1]).all()
    assert len(np.unique(decoys)) == 900
    assert np.abs(np.corrcoef(turns[:, 0], decoys[:, 0].T)[0, 1:]).max() < 0.2


def test_the_learner_never_sees_a_contexts_name():
    west, east = SIDES["contexts"].values()
    runs = play(), play({**SIDES, "contexts": {"east": west, "anything": east}})
    assert runs[0].record["updates"].read().tobytes() == runs[1].record["updates"].read().tobytes()


def test_with_no_features_the_newest_case_is_retrieved():
    run = play("FrozenLake-v1", agent="cbretaliate", episodes=600)
    reviews = run.record["reviews"].read()
    newest = np.cumsum(reviews["outcome"] == Outcome.STORED) - 1
    retrieved = reviews["outcome"] == Outcome.RETRIEVED
    assert retrieved.any()
    assert (reviews["case"] == newest)[retrieved].all()
