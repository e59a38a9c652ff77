"""`qtviz gym`, and its runs in `resume`, `analyze` and `experiment`."""

import sys
from pathlib import Path

import gymnasium
import pytest

from qtviz import play_gym, read_matches
from qtviz.agents.qtable import weights_at
from qtviz.qcases.log import present_ids
from tests.records import rows_of

MODULE = """
import gymnasium
from tests.gym.playing import Corridor
gymnasium.register("Corridor-v0", Corridor)
gymnasium.register("Failing-v0", lambda: Corridor(lambda: {}["key"], at=200))
"""
SCENARIO = """
env = "FrozenLake-v1"
switch_every = 20
par = -4
decoys = 2
options = { is_slippery = false, reward_schedule = [-1, -1, -1] }
contexts.west = { options.desc = ["GFF", "FSF", "FFF"], features.goal_col = 0 }
contexts.east = { options.desc = ["FFG", "FSF", "FFF"], features.goal_col = 2 }
"""


@pytest.fixture
def forget_module(tmp_path, monkeypatch):
    """Writes the module `corridors`, and gives a function that undoes its import."""
    (tmp_path / "corridors.py").write_text(MODULE)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def forget():
        sys.modules.pop("corridors", None)
        for name in ("Corridor-v0", "Failing-v0"):
            gymnasium.registry.pop(name, None)

    yield forget
    forget()


@pytest.mark.parametrize("agent", ["q-learning", "sarsa", "cbretaliate"])
def test_the_command_the_api_and_a_resumed_run_agree(qtviz, agent):
    flags = "--agent", agent, "--seed", 5, "--alpha", 0.4, "--gamma", 0.8, "--epsilon", 0.2
    whole = qtviz.json("gym", "corners", *flags, "--episodes", 400)
    match = play_gym(
        "corners", agent=agent, seed=5, alpha=0.4, gamma=0.8, epsilon=0.2, episodes=400
    )
    listed = match.games[["context", "return", "steps"]].to_dict("records")
    assert whole == {"episodes": listed, "cases": len(match.cases())}
    assert bool(whole["cases"]) == (agent == "cbretaliate")
    assert "170 episodes" in qtviz.text("gym", *flags, "--episodes", 170, "--out", "run.qtviz")
    assert qtviz.json("resume", "run.qtviz", "--episodes", 400) == whole
    assert rows_of(read_matches("run.qtviz")[0].run) == rows_of(match.run)


def test_cases_and_weights_are_fed_back(qtviz, tmp_path):
    (tmp_path / "sides.toml").write_text(SCENARIO)
    first = qtviz.json("gym", "sides.toml", "--episodes", 1200, "--out", "a.qtviz")
    learned = qtviz.json("analyze", "a.qtviz")["weights"]
    assert max(learned, key=learned.get) == "goal_col"
    qtviz.text(
        *("gym", "sides.toml", "--episodes", 9, "--out", "b.qtviz"),
        *("--cases", "a.qtviz", "--use", "cases,weights"),
    )
    run = read_matches("b.qtviz")[0].run
    assert weights_at(run, 0) == pytest.approx(list(learned.values()))
    assert len(present_ids(run.record, 0)) == first["cases"]
    assert "tables of 9 × 4" in qtviz.refusal("gym", "Taxi-v4", "--cases", "a.qtviz")
    assert "Only cbretaliate" in qtviz.refusal(
        "gym", "sides.toml", "--agent", "sarsa", "--cases", "a.qtviz"
    )


def test_a_module_is_imported_only_when_it_is_typed(qtviz, forget_module):
    whole = qtviz.json("gym", "corridors:Corridor-v0", "--episodes", 30)
    qtviz.text("gym", "corridors:Corridor-v0", "--episodes", 10, "--out", "run.qtviz")
    forget_module()
    assert qtviz.json("info", "run.qtviz")
    assert "--import corridors" in qtviz.refusal("resume", "run.qtviz", "--episodes", 30)
    assert "corridors" not in sys.modules
    assert qtviz.json("resume", "run.qtviz", "--episodes", 30, "--import", "corridors") == whole


def test_episodes_before_a_failure_are_reported_and_kept(capsys, qtviz, forget_module):
    from qtviz.cli.main import run

    assert run(["gym", "Failing-v0", "--import", "corridors", "--out", "run.qtviz"]) == 2
    out, err = capsys.readouterr()
    (match,) = read_matches("run.qtviz")
    assert match.run.steps == 200
    assert f"played {len(match.games)} episodes" in out
    assert "step() of Failing-v0 raised KeyError: 'key'" in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["Pendulum-v1"], "needs Discrete actions"),
        (["missing.toml"], "missing.toml"),
        (["nowhere:Env-v0"], "Cannot import nowhere"),
        (["Taxi-v4", "--agent", "dqn"], "agent cannot be 'dqn'"),
        (["Taxi-v4", "--options", "is_rainy=yes"], "as in TOML"),
        (["CartPole-v1", "--bins", 100], "fewer bins"),
        (["Taxi-v4", "--use", "weights"], "--use needs --cases"),
    ],
)
def test_bad_input_is_refused(qtviz, arguments, message):
    assert message in qtviz.refusal("gym", *arguments)


def test_a_study_plays_the_runs_that_the_api_plays(qtviz, tmp_path):
    (tmp_path / "study").mkdir()
    (scenario := tmp_path / "study" / "sides.toml").write_text(SCENARIO)
    (tmp_path / "study" / "study.toml").write_text("""
        kind = "gym"
        seeds = [7]
        measures = ["lost", "true_weight", "recognised"]
        settings = { env = "sides.toml", episodes = 5000, training_games = 1200 }
        [conditions]
        None = { agent = "q-learning" }
        True = { feature_weights = "true" }
        Learned = { use = "weights" }
    """)
    arguments = "study/study.toml", "--out", "out", "--jobs", 1, "--games", 300
    rows = qtviz.json("experiment", *arguments)["results"]
    means = {(row["condition"], row["measure"]): row["mean"] for row in rows}
    steps = play_gym(scenario, agent="q-learning", episodes=300, seed=7).games["steps"]
    assert means["None", "lost"] == pytest.approx(steps.mean() - 2)
    assert (means["True", "true_weight"], means["True", "recognised"]) == (1, 1)
    assert 0.5 < means["Learned", "true_weight"] <= 1


def test_a_studys_workers_play_an_environment_that_the_user_registered(qtviz, forget_module):
    Path("own.toml").write_text("""
        kind = "gym"
        seeds = [7, 8]
        measures = ["return"]
        conditions.Own = { env = "corridors:Corridor-v0", agent = "sarsa", games = 30 }
    """)
    arguments = "experiment", "own.toml", "--out", "out", "--jobs", 2
    assert "--import corridors" in qtviz.refusal(*arguments)
    assert "corridors" not in sys.modules
    (row,) = qtviz.json(*arguments, "--import", "corridors")["results"]
    runs = [play_gym("Corridor-v0", agent="sarsa", episodes=30, seed=seed) for seed in (7, 8)]
    assert row["mean"] == pytest.approx(sum(run.games["return"].mean() for run in runs) / 2)
