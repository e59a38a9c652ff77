"""Scores against two oracles: recorded runs of the same tables, and exact policy evaluation."""

from dataclasses import replace

import gymnasium
import numpy as np
import pytest

import qtviz
from qtviz.agents.advice import Advice
from qtviz.gym.grids import tile_move
from qtviz.gym.watchdog import EnvironmentFailure
from qtviz.qcases.base import UNKNOWN
from qtviz.qcases.competence import Evaluator, NoEnvironment
from qtviz.qcases.game import tables_run
from qtviz.qcases.log import case_base, read_cases
from qtviz.qcases.testbed import Environment
from qtviz.runs.errors import Cancelled, SettingError
from qtviz.runs.record import InputKind
from qtviz.runs.registry import game_named
from qtviz.runs.resources import resource
from qtviz.runs.runner import Runner
from tests.domination import playing as arena
from tests.gym import playing as gym


def finish(run):
    return Runner(game_named(run.game), run).finish()


def assert_scores_are_those_of_runs(run, games=3):
    evaluator, stored = Evaluator(run), len(run.record["cases"])
    base = read_cases(run, np.array([0, stored - 1]))  # whether or not they are still in the base
    scores = evaluator.scores(base, 7, games)
    for case, situation in np.ndindex(scores.mean.shape):
        played = finish(evaluator.game_of(base, case, situation, 7, games))
        results = evaluator.testbed.scores_of(played)
        assert len(results) == games
        assert scores.mean[case, situation] == pytest.approx(results.mean(), abs=1e-9)
        assert scores.error[case, situation] == pytest.approx(results.std(ddof=1) / games**0.5)
    return evaluator


@pytest.mark.parametrize(
    "settings",
    [
        {"case_limit": 3},
        {"preset": "refined", "switch_every": 45, "opponents": "greedy,random,fixed-113"},
        {"scenario": "moving-prize", "opponents": "spread,hugger", "preset": "refined"},
        {"bots": 2, "locations": 4, "map": "canals", "time_limit": 200, "opponents": "greedy"},
    ],
)
def test_domination_scores_are_those_of_recorded_runs(settings):
    assert_scores_are_those_of_runs(arena.play(games=6, **settings))


def test_a_frozen_table_keeps_the_forbidden_actions_and_the_opponents_policy():
    forbidden = np.zeros((27, 27), bool)
    forbidden[:, 1::2] = True
    advice = Advice(forbidden=forbidden, policy=np.arange(27))
    assert_scores_are_those_of_runs(arena.play(advice=advice, games=6, opponents="policy"))


def test_a_map_file_may_be_gone(tmp_path):
    path = tmp_path / "mine.txt"
    path.write_bytes(next(resource("maps").glob("canals*")).read_bytes())
    run = arena.play(games=2, map=str(path), opponents="hugger")
    path.unlink()
    assert_scores_are_those_of_runs(run)


@pytest.mark.parametrize("env", ["FrozenLake-v1", gym.lake_in_python])
def test_gymnasium_scores_are_those_of_recorded_runs(env):
    options = gym.SIDES["options"] | {"is_slippery": True}
    run = gym.play(gym.SIDES | {"env": env, "options": options, "par": -12})
    assert assert_scores_are_those_of_runs(run, 12).testbed.compiled == isinstance(env, str)


def test_a_moved_tile_makes_a_new_situation():
    runner = gym.start(gym.SIDES | {"order": "cycle"})
    moved = gym.play_to(runner, 200).steps
    runner.give(InputKind.MOVE_TILE, tile_move(runner.run, 1, (0, 2), (2, 2)))
    run = runner.finish()
    evaluator = assert_scores_are_those_of_runs(run)
    assert evaluator.names == ["west", "east", "east, after move 1"]
    steps, contexts = np.arange(run.steps), run.record["steps"].column("context")
    expected = np.where((contexts == 1) & (steps >= moved), 2, contexts)
    assert (evaluator.testbed.situation_at(steps[::-1]) == expected[::-1]).all()
    cases = run.record["cases"].read()
    assert (
        (evaluator.stored_in(case_base(run)) == 2).sum()
        == ((cases["step"] >= moved) & (case_base(run).origins["opponent"] == 1)).sum()
        > 0
    )
    scores = evaluator.scores(case_base(run)).mean
    assert (scores[:, 1] != scores[:, 2]).any()


def test_the_situation_of_each_step_and_case():
    run = arena.play(
        games=4, scenario="moving-prize", opponents="spread,retaliate,hugger", switch_every=70
    )
    evaluator, base = Evaluator(run), case_base(run)
    names = [*evaluator.names, None]
    found = evaluator.testbed.situation_at(np.array([150, 0, 75, 215]))
    assert [names[each] for each in found] == [
        "hugger, prize at 2",
        "spread, prize at 1",
        None,
        "spread, prize at 3",
    ]
    assert "retaliate" in evaluator.testbed.left_out
    stored, labels = evaluator.stored_in(base), np.array(base.opponents)[base.origins["opponent"]]
    assert [names[each] for each in stored] == [None if "retal" in n else n for n in labels]
    assert (stored != UNKNOWN).any()


def test_runs_that_cannot_be_scored_say_why():
    with pytest.raises(SettingError, match="against cbretaliate: a team that learns"):
        Evaluator(arena.start(opponents="cbretaliate").run)
    with pytest.raises(NoEnvironment):
        Evaluator(tables_run(qtviz.case_base(np.ones((2, 16, 4))), "tables"))


def test_a_policy_is_played_once_and_cancelling_keeps_what_was_done(domination_run, monkeypatch):
    run, played = replace(domination_run, id="counted"), []
    base, evaluator = case_base(run), Evaluator(run)
    real = type(evaluator.testbed).player

    def counting(*arguments):
        player = real(*arguments)
        return lambda policies, *rest: played.append(len(policies)) or player(policies, *rest)

    def cancel(share):
        if share > 0.5:
            raise Cancelled

    monkeypatch.setattr(type(evaluator.testbed), "player", counting)
    with pytest.raises(Cancelled):
        evaluator.scores(base, games=2, progress=cancel)
    dense = base.tables.dense()
    distinct = len(np.unique(dense == dense.max(axis=2, keepdims=True), axis=0))
    assert 0 < sum(played) < 6 * distinct < 6 * len(base)
    for _ in range(2):
        Evaluator(run).scores(base, games=2)
        assert sum(played) == 6 * distinct


def exact_return(table, env):
    """The expected return of the greedy policy, with random ties, by backward induction."""
    core, best = env.unwrapped, table == table.max(axis=1, keepdims=True)
    moves, rewards = np.zeros((len(table), len(table))), np.zeros(len(table))
    for state, action in np.argwhere(best):
        for chance, after, reward, over in core.P[state][action]:
            rewards[state] += chance * reward / best[state].sum()
            moves[state, after] += chance * (not over) / best[state].sum()
    values = np.zeros(len(table))
    for _ in range(env.spec.max_episode_steps or 10_000):
        values = rewards + moves @ values
    return core.initial_state_distrib @ values


def assert_near_exact(base, name, options, **made):
    scores = Evaluator(tables_run(base, ""), Environment.of(env=name, options=options)).scores(base)
    exact = [exact_return(table, gymnasium.make(name, **made)) for table in base.tables.dense()]
    # The margin is for rewards so rare that no episode met one.
    assert (np.abs(scores.mean[:, 0] - exact) <= 4 * scores.error[:, 0] + 0.01).all()
    return exact


def test_scores_agree_with_exact_policy_evaluation():
    tables = np.random.default_rng(0).integers(0, 2, (12, 16, 4)).astype(float)
    tables[0] = np.eye(4)[[0, 3, 3, 3, 0, 0, 0, 0, 3, 1, 0, 0, 0, 2, 1, 0]]
    assert assert_near_exact(qtviz.case_base(tables), "FrozenLake-v1", "")[0] > 0.7


@pytest.mark.parametrize(
    ("folder", "name", "options", "made"),
    [
        ("taxi", "Taxi-v4", "is_rainy = true", {"is_rainy": True}),
        ("cliff_dry", "CliffWalking-v1", "", {}),
        ("lake", "FrozenLake-v1", "", {}),
    ],
)
def test_other_peoples_agents(real_data, folder, name, options, made):
    base = qtviz.read_cases(real_data / "agents" / folder)
    assert_near_exact(base.take(range(0, len(base), len(base) // 4)), name, options, **made)


def test_imported_tables_are_matched_by_their_labels():
    path = {14: "right", 0: "down", 4: "down", 8: "right", 9: "down", 13: "right"}
    names = ["up", "right", "down", "left"]
    table = {state: {name: float(name == way) for name in names} for state, way in path.items()}
    dry = Environment.of(env="FrozenLake-v1", options="is_slippery = false")
    for states in (table, {divmod(state, 4): row for state, row in table.items()}):
        base = qtviz.case_base([states])
        assert Evaluator(tables_run(base, ""), dry).scores(base).mean.tolist() == [[1.0]]


@pytest.mark.parametrize("shape", [(16, 4), (4, 4, 4), (64, 3), (65, 4)])
def test_tables_of_another_environment_are_refused(shape):
    base, large = qtviz.case_base(np.ones((2, *shape))), Environment.of(env="FrozenLake8x8-v1")
    with pytest.raises(SettingError, match="not the environment's 64 states and 4 actions"):
        Evaluator(tables_run(base, ""), large).scores(base)


def test_imported_domination_tables_score_as_in_their_run():
    run = arena.play(games=6, preset="refined")
    base = case_base(run)
    imported = Evaluator(tables_run(base, ""), Environment.of(env="domination"))
    assert (imported.scores(base).mean == Evaluator(run).scores(base).mean).all()


def test_a_named_module_is_not_imported(tmp_path, monkeypatch):
    (tmp_path / "worth_env.py").write_text("raise SystemExit")
    monkeypatch.syspath_prepend(tmp_path)
    run = tables_run(qtviz.case_base(np.ones((2, 16, 4))), "")
    with pytest.raises(SettingError, match="a file never causes an import"):
        Evaluator(run, Environment.of(env="worth_env:Thing-v0"))


def test_an_environment_that_fails_is_named():
    faults = [None]
    run = gym.play(lambda: gym.Corridor(faults[0]), agent="cbretaliate", episodes=20)
    faults[0] = lambda: 1 / 0
    with pytest.raises(EnvironmentFailure, match="ZeroDivisionError"):
        Evaluator(run).scores(case_base(run))


def test_scores_that_do_not_repeat_say_so():
    tables = np.random.default_rng(0).random((12, 16, 4))
    steady = qtviz.evaluate(qtviz.case_base(tables), "FrozenLake-v1", games=10_000)
    tables[:] = [0, 1, 0.5, 0]
    tables[np.arange(12), np.arange(12), 2] = 2
    noisy = qtviz.evaluate(qtviz.case_base(tables), "FrozenLake-v1", games=100)
    assert "Luck" not in repr(steady)
    assert "Luck may explain" in repr(noisy)
    assert repr(noisy).count("±") == 2
