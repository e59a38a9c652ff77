"""The same plug-ins in Gymnasium runs."""

import gymnasium
import numpy as np
import pytest

import qtviz
from qtviz.agents.schema import Outcome
from qtviz.gym.why import why
from tests.agents.test_plugins import (
    BuiltInDraws,
    CBRetaliate,
    Dyna,
    Patient,
    acted_on,
    differing,
    paper_similarity,
)

LAKES = {
    "env": "FrozenLake-v1",
    "switch_every": 25,
    "window": 2,
    "par": -5,
    "feature_noise": 0.1,
    "decoys": 1,
    "options": {"success_rate": 0.9, "reward_schedule": [-1, -1, -1]},
    "contexts": {
        "west": {"options": {"desc": ["GFF", "FSF", "FFF"]}, "features": {"column": 0}},
        "east": {"options": {"desc": ["FFF", "FSF", "FFG"]}, "features": {"column": 2}},
    },
}
SHORT = {"episodes": 100, "seed": 2, "threshold": 0.6}


def lake(**options):
    """A wrapped environment, for which no transition table can stand in."""
    return gymnasium.Wrapper(gymnasium.make("FrozenLake-v1", **options))


def goal_column(situation):
    return np.argwhere(situation.env.unwrapped.desc == b"G")[0, 1]


@pytest.mark.parametrize("scenario", [LAKES, LAKES | {"env": lake}], ids=["table", "python"])
def test_the_built_in_similarity_as_a_plugin_gives_the_same_record(scenario):
    built_in = qtviz.play_gym(scenario, **SHORT, case_limit=6)
    assert set(acted_on(built_in.run)["outcome"]) == {Outcome.STORED, Outcome.RETRIEVED}
    own = qtviz.play_gym(scenario, similarity=paper_similarity, **SHORT, case_limit=6)
    assert differing(built_in, own) == []


def test_the_manuals_cbretaliate_plays_as_the_built_in_one_does():
    learning = {"alpha": 0.3, "gamma": 0.95, "epsilon": 0.1}
    built_in = qtviz.play_gym(LAKES, preset="paper", **learning, **SHORT)
    learner = CBRetaliate(9, 4, BuiltInDraws(2), **learning, threshold=0.6)
    own = qtviz.play_gym(LAKES, learner=learner, episodes=100, seed=2)
    assert own.decisions.drop(columns="choice").equals(built_in.decisions.drop(columns="choice"))
    assert differing(built_in, own, without=["steps", "updates", "reviews", "queries"]) == []
    assert own.run.name.startswith("CBRetaliate in")


def test_features_see_the_real_environment_and_are_averaged_over_the_windows_steps():
    def checked(situation):
        assert situation.observation == situation.state == situation.env.unwrapped.s
        assert "prob" in situation.info
        return situation.decision

    match = qtviz.play_gym(LAKES, features={"goal": goal_column, "decision": checked}, **SHORT)
    assert [one.name for one in match.cases().features] == ["column", "decoy 1", "goal", "decision"]
    steps = match.decisions
    for step in acted_on(match.run)["step"]:
        review = why(match.run, step).review
        window = steps.iloc[review.window]
        expected = 2 * (window["context"] == "east").mean(), window["decision"].mean()
        assert review.query[2:] == pytest.approx(expected)
        for candidate in review.candidates:
            assert candidate.contributions.sum() == pytest.approx(candidate.similarity)


def test_own_features_are_the_only_ones_of_a_bare_environment():
    match = qtviz.play_gym(
        "CliffWalking-v1", features={"row": lambda s: s.state // 12}, episodes=12
    )
    cases = match.cases()
    assert (len(cases) > 0, [one.name for one in cases.features]) == (True, ["row"])


@pytest.mark.parametrize(
    "plugins",
    [{"features": {"goal": goal_column}, "rule": Patient(2)}, {"learner": Dyna, "rule": Patient}],
)
def test_a_fork_repeats_its_parent(plugins, tmp_path):
    match = qtviz.play_gym(LAKES, **plugins, episodes=70, out=tmp_path / "own.qtviz")
    (saved,) = qtviz.read_matches(tmp_path / "own.qtviz")
    for step in (0, 101, match.run.steps - 40):
        assert differing(match, match.fork(step)) == []
    assert differing(match, saved.fork(150, **plugins)) == []
    with pytest.raises(qtviz.QtvizError, match="holds no code"):
        saved.fork(150)


@pytest.mark.parametrize("failing", ["feature", "environment"])
def test_a_failure_keeps_the_steps_before_it(failing):
    calls = iter(range(50, -1, -1))

    def breaks(value):
        return value + 0 / next(calls)

    def make(**options):
        return gymnasium.wrappers.TransformReward(lake(**options), breaks)

    feature = (lambda situation: breaks(0)) if failing == "feature" else goal_column
    scenario = LAKES | {"env": lake if failing == "feature" else make}
    with pytest.raises(qtviz.QtvizError, match=r"('x'|step\(\) of .*) raised ZeroDiv") as caught:
        qtviz.play_gym(scenario, features={"x": feature}, **SHORT)
    kept = caught.value.match
    assert (kept.run.steps, len(kept.run.record["samples"])) == (50, 50)
    assert differing(kept, qtviz.Match(kept.run.until(50))) == []
