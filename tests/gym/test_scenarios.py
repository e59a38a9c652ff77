"""Scenario files, and what a file may and may not cause."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import qtviz
from qtviz.agents.qtable import weights_at
from qtviz.gym.checks import check
from qtviz.gym.episodes import episodes_of
from qtviz.gym.game import GYM
from qtviz.gym.optimum import best_returns
from qtviz.gym.settings import SCENARIOS
from qtviz.runs.errors import FileError, SettingError
from qtviz.runs.resources import resource
from qtviz.runs.runner import Runner
from qtviz.runs.table import ChunkedTable
from tests.gym.playing import SIDES, play, start

HEAD = 'env = "FrozenLake-v1"\n'
TWO = HEAD + "[contexts.a]\nfeatures = {{ {} }}\n[contexts.b]\nfeatures = {{ {} }}\n"


@pytest.fixture
def written(tmp_path):
    def write(text, encoding="utf-8"):
        (path := tmp_path / "scenario.toml").write_text(text, encoding)
        return path

    return write


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_contexts_take_turns_with_their_own_options_and_features(written, encoding):
    text = """env = "FrozenLake-v1"
        switch_every = 4
        window = 1
        par = -100
        [options]
        is_slippery = false
        reward_schedule = [-1, -1, -1]
        [contexts."près"]
        options = { desc = ["SG", "GF"], reward_schedule = [7, 0, 0] }
        features = { side = "left", near = true }
        [contexts.far]
        options = { desc = ["SF", "FG"] }
        features = { near = false, side = "right" }
    """
    match = qtviz.play_gym(written(text, encoding), episodes=12)
    games, base = match.games, match.cases()
    assert games["context"].tolist() == ["près"] * 4 + ["far"] * 4 + ["près"] * 4
    assert (games["return"] == np.where(games["context"] == "far", -games["steps"], 7)).all()
    assert [(each.name, each.levels) for each in base.features] == [
        ("side", ("left", "right")),
        ("near", ()),
    ]
    assert base.feature_values[[0, 4]].tolist() == [[0, 1], [1, 0]]
    assert [turn.episodes for turn in episodes_of(match.run).turns][1] == range(4, 8)


def test_settings_override_the_scenario():
    run = play(decoys=0, switch_every=1, window=2, options="max_episode_steps = 2")
    assert (len(run.about["cases"]["features"]), run.settings.window) == (1, 2)
    assert episodes_of(run).steps.max() == 2
    assert len(episodes_of(run).turns) > 40


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("env = ", "is not TOML"),
        ("window = 3", "needs an env"),
        (HEAD + "windows = 3", "no setting called windows"),
        (HEAD + "window = 0", "window cannot be 0"),
        (HEAD + "switch_every = 1.5", "switch_every cannot be 1.5"),
        (HEAD + 'order = "shuffled"', "'cycle' or 'random'"),
        (HEAD + "par = nan", "par cannot be nan"),
        (HEAD + "decoys = 1000000", "decoys cannot be"),
        (HEAD + "[contexts]", "from 1 to 64 contexts"),
        (HEAD + "[contexts.a]\nfeature = {}", "contexts.a.feature"),
        (TWO.format("x = 1", "y = 1"), "context b lacks the feature x"),
        (TWO.format("x = 1", 'x = "one"'), "must be a number in every context"),
        (TWO.format("x = 1", "x = [1]"), "must be a number in every context"),
        (TWO.format("x = 1", "x = inf"), "x"),
        (HEAD + '[contexts.a]\n[contexts.b]\noptions.map_name = "8x8"', "other states or actions"),
        (HEAD + "[contexts.a]\n[contexts.b]\noptions.ice = 1", "for the context b.*'ice'"),
        (HEAD + "options.max_episode_steps = 0", "max_episode_steps cannot be 0"),
        (HEAD + 'action_names = ["a", "b"]', "4 actions"),
    ],
)
def test_a_bad_scenario_is_refused_with_its_cause(written, text, message):
    with pytest.raises((FileError, SettingError), match=message):
        start(written(text))


@pytest.mark.parametrize(
    "text",
    [
        'env = "planted:Env-v0"',
        HEAD + 'options.wrapped = { ids = ["planted:Env-v0"] }',
        HEAD + 'options.id = "planted:Env-v0"',
    ],
)
def test_a_scenario_file_causes_no_import(written, text, tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(SettingError, match="--import planted"):
        qtviz.play_gym(written(text))
    assert "planted" not in sys.modules


def test_defaults_suit_a_scenario_or_a_plain_environment():
    used = [start(env).run.settings for env in ("corners", SIDES, "Taxi-v4")]
    assert [settings.epsilon for settings in used] == [0.02, 0.02, 0.1]


def test_no_option_opens_a_window():
    with pytest.raises(SettingError, match="render_mode"):
        start("FrozenLake-v1", options={"render_mode": "human"})


def test_viewing_needs_neither_gymnasium_nor_numba(tmp_path):
    qtviz.play_gym(SIDES, episodes=50, out=tmp_path / "run.qtviz")
    script = """
import sys
sys.modules["gymnasium"] = sys.modules["numba"] = None
import qtviz
from qtviz.gym import case_hooks, episodes, why, world
(match,) = qtviz.read_matches(sys.argv[1])
run, end = match.run, match.run.steps
print(world.world_at(run, end).plan.rows[1], len(episodes.episodes_of(run)), len(match.games))
assert why.why(run, end - 1).update and len(match.cases()) and len(match.decisions) == end
"""
    command = [sys.executable, "-c", script, tmp_path / "run.qtviz"]
    assert subprocess.check_output(command, text=True).split() == ["FSF", "50", "50"]


@pytest.mark.parametrize(
    "damage",
    [
        {"contexts": ["west"]},
        {"plans": []},
        {"plans": [{"kind": "lake", "rows": ["SG"], "walls": []}] * 2},
        {"edges": [[1, 0]]},
        {"exact": "yes"},
        {"scenario": {**SIDES, "decoys": 50}},
        {"scenario": {**SIDES, "window": 9}},
        {"scenario": None},
    ],
)
def test_a_damaged_description_is_refused(damage):
    run = start().run
    check(run)
    with pytest.raises(ValueError, match=r"\w"):
        check(replace(run, about={**run.about, **damage}))


@pytest.mark.parametrize(("field", "value"), [("next_state", 9), ("context", 2), ("ending", 0)])
def test_a_damaged_step_never_reaches_the_kernel(field, value):
    run = play(episodes=5)
    steps = run.record["steps"].read()
    steps[field][-1] = value
    record = run.record.replaced(steps=ChunkedTable.empty(steps.dtype).extended(steps))
    with pytest.raises(FileError, match="cannot be continued"):
        Runner(GYM, replace(run, record=record))


def test_every_shipped_scenario_is_listed_and_plays_from_its_table():
    assert {path.stem for path in resource("scenarios").iterdir()} == set(SCENARIOS)
    assert all(play(name, episodes=3).about["exact"] for name in SCENARIOS)


def test_the_best_return_is_that_of_the_shortest_path_or_of_the_published_optimum():
    assert best_returns(start("corners").run).tolist() == [-8] * 4
    assert best_returns(start("CliffWalking-v1").run).tolist() == [-13]
    # Gymnasium's registry gives this optimum for 100 steps.
    assert best_returns(start("FrozenLake-v1").run) == pytest.approx([0.74], abs=0.005)
    assert best_returns(start("Blackjack-v1").run) is None


def test_learned_weights_find_the_true_features_and_cases_then_save_most_lost_steps():
    found = qtviz.analyze(qtviz.play_gym("corners", seed=71).cases(), invariants=False)
    with_cases = qtviz.play_gym("corners", seed=72, cases=found, use="weights")
    weights = weights_at(with_cases.run, 0)
    assert weights[:2].min() > 2 * weights[2:].max()
    without = qtviz.play_gym("corners", seed=72, agent="q-learning")
    assert (with_cases.games["steps"] - 8).mean() < (without.games["steps"] - 8).mean() / 5
    assert with_cases.games["context"].equals(without.games["context"])


def test_names_can_be_written_as_on_the_command_line():
    names = {"env": "FrozenLake-v1", "axes": "y=4, x=4", "action_names": "w, s, e, n"}
    cases = qtviz.play_gym(names, agent="cbretaliate", episodes=3).cases()
    assert ([axis.name for axis in cases.axes], cases.actions) == (["y", "x"], tuple("wsen"))
