import runpy
import subprocess
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import qtviz
from qtviz.api import showing
from qtviz.session.document import WindowDocument
from tests.records import assert_same_run

ONES = qtviz.case_base(np.ones((2, 3, 2)), features={"x": [1, 2]})


def test_every_public_name_resolves():
    assert all(getattr(qtviz, name).__name__ == name for name in qtviz.__all__)
    assert not hasattr(qtviz, "Path")


def test_a_case_base_from_arrays_and_a_frame_is_analysed_and_queried():
    random = np.random.default_rng(0)
    tables = (
        np.repeat(random.normal(size=(2, 3, 4, 2)), 8, axis=0)
        + random.normal(size=(16, 3, 4, 2)) / 99
    )
    tables[0, 0, 0, 0] = -np.inf
    kinds = pd.array(["a"] * 8 + ["b"] * 7 + [None], "string")
    base = qtviz.case_base(tables, features=pd.DataFrame({"kind": kinds, "rate": [0.1, 0.5] * 8}))
    assert (base.grid, base.tables.shape) == ((3, 4), (12, 2))
    assert np.isnan(base.tables.dense()).sum() == 1
    assert [(f.scale, f.levels) for f in base.features] == [(0, ("a", "b")), (0.4, ())]
    found = qtviz.analyze(base, clusters=2)
    assert found.clusters["cluster"].tolist() in ([0] * 8 + [1] * 8, [1] * 8 + [0] * 8)
    assert found.weights.set_index("feature")["weight"].to_dict() == pytest.approx(
        {"kind": 1, "rate": 0}
    )
    assert found.similarities.shape == (16, 16)
    ranking = qtviz.retrieve(base, {"kind": "b", "rate": 0.4})
    assert ranking.iloc[0][["id", "similarity", "kind", "rate"]].tolist() == pytest.approx(
        [9, 0.875, 0.5, 0.375]
    )


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: qtviz.case_base(np.ones((3, 2))), "shape"),
        (lambda: qtviz.case_base([np.ones((3, 2)), np.ones((2, 2))]), "equally shaped"),
        (lambda: qtviz.case_base(np.ones((2, 3, 2)), features={"x": [1]}), "x has 1 entries"),
        (lambda: qtviz.case_base(np.ones((2, 3, 2)), features={"x": [1, "a"]}), "both numbers"),
        (lambda: qtviz.case_base(np.ones((2, 3, 2)), visits=-np.ones((2, 3, 2))), "visits"),
        (lambda: qtviz.play_domination(gmaes=3), "no setting called gmaes"),
        (lambda: qtviz.play_domination(opponent=lambda situation: [9]), "a location from 1 to 3"),
        (lambda: qtviz.play_chess(player="human"), "waits for a person"),
        (lambda: qtviz.play_chess(games=1).cases(), "chess run has no Q-tables"),
        (lambda: qtviz.play_chess(games=3).fork(games=2), "played 3 already"),
        (lambda: qtviz.play_chess(games=1).fork(2.5), "step cannot be 2.5"),
        (lambda: qtviz.play_chess(engine="sh", opponent="ab"), "needs a side"),
        (lambda: qtviz.play_chess(cases=ONES), "cases must be a chess match"),
        (lambda: qtviz.play_domination(games=1).cases(-1), "step cannot be -1"),
        (lambda: qtviz.play_domination(use="weights"), "cases must be"),
        (lambda: qtviz.play_domination(cases=np.ones((2, 27, 27))), "cases must be"),
        (lambda: qtviz.analyze(np.ones((2, 3, 2))), "must be a CaseBase, not ndarray"),
        (lambda: qtviz.retrieve(ONES, 2), "query cannot be 2"),
        (lambda: qtviz.retrieve(ONES, {"x": "many"}), "x cannot be 'many'"),
    ],
)
def test_bad_arguments_are_named(call, cause):
    with pytest.raises(qtviz.QtvizError, match=cause):
        call()


def test_a_function_that_plays_like_the_hugger_gives_the_huggers_games():
    own = qtviz.play_domination(opponent=lambda situation: [1] * situation.bots, games=2)
    scripted = qtviz.play_domination(opponent="hugger", games=2)
    assert own.decisions.equals(scripted.decisions)


def test_a_match_forks_saves_and_reads_back(tmp_path):
    match = qtviz.play_chess(games=4, seed=1)
    assert_same_run(match.fork(50).run, match.run)
    assert match.fork(games=6).games.equals(qtviz.play_chess(games=6, seed=1).games)
    assert not match.fork(5, depth=1).games.equals(match.games)
    match.save(tmp_path / "m.qtviz")
    assert_same_run(qtviz.read_matches(tmp_path / "m.qtviz")[0].run, match.run)
    with pytest.raises(qtviz.QtvizError, match="force=True"):
        match.save(tmp_path / "m.qtviz")


def test_a_recorders_tables_reach_a_follower_without_being_flushed(tmp_path):
    table = np.zeros((4, 2))
    with (
        qtviz.Recorder(tmp_path / "agent.qtviz") as recorder,
        WindowDocument.open(recorder.path) as follower,
    ):
        for episode in range(3):
            table[episode] = [episode, 1]
            recorder.add(table, episode=episode, phase="early" if episode < 2 else "late")
        deadline = time.monotonic() + 30
        while sum(run.steps for run in follower.contents.runs.values()) < 3:
            assert time.monotonic() < deadline
            follower.follow()
        with pytest.raises(qtviz.QtvizError, match="like the first"):
            recorder.add(np.zeros((5, 2)))
    base = qtviz.read_cases(recorder.path)
    assert base.tables.dense().sum(axis=(1, 2)).tolist() == [1, 3, 6]
    assert base.feature_values.tolist() == [[0, 0], [1, 0], [2, 1]]
    assert [(f.scale, f.levels) for f in base.features] == [(2, ()), (0, ("early", "late"))]


def test_the_frozen_lake_example_records_a_learning_agent(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = Path(__file__).parents[2] / "docs" / "examples" / "watch_frozen_lake.py"
    runpy.run_path(str(example))["lake"].close()
    assert len(qtviz.read_matches("frozen-lake.qtviz")[0].games) == 6000
    base = qtviz.read_cases("frozen-lake.qtviz")
    assert (len(base), base.grid, base.actions[0]) == (60, (4, 4), "left")
    assert base.tables.dense()[-1, 0].max() > 0.2


def test_the_credited_cases_example_leaves_a_case_unchanged_while_it_tries_it():
    example = Path(__file__).parents[2] / "docs" / "examples" / "credited_cases.py"
    run = qtviz.play_domination(learner=runpy.run_path(str(example))["CreditedCases"], games=3).run
    updates, cases = run.record["updates"].read(), run.record["cases"].column("step")
    changed = updates["old"] != updates["value"]
    assert len(cases) > 3
    assert changed.any()
    assert not any(changed[step + 1 : step + 11].any() for step in cases)


def test_show_hands_arrays_to_a_window_of_its_own(monkeypatch):
    started = []
    monkeypatch.setattr(subprocess, "Popen", lambda arguments, **_: started.append(arguments))
    showing.show(np.arange(12.0).reshape(2, 3, 2))
    with WindowDocument.recover(Path(started[0][-1])) as handed:
        (run,) = handed.contents.runs.values()
        assert qtviz.Match(run).cases().tables.dense().ravel().tolist() == list(range(12))
        assert not handed.modified


@pytest.mark.parametrize("shape", [(3, 4, 2), (3, 2, 2, 2), (1, 4, 2)])
def test_exported_tables_read_back_with_their_labels_and_missing_cells(tmp_path, shape):
    tables = np.random.default_rng(0).normal(size=shape)
    tables.flat[1] = np.nan
    names = ["q", "visits", "../up"][: shape[0]]
    base = qtviz.case_base(tables, names=names, states=["007", " a", "é", "=x"], actions="LR")
    qtviz.analyze(base).export("tables", tmp_path / "t.npz")
    read = qtviz.read_cases(tmp_path / "t.npz")
    assert np.array_equal(read.tables.dense(), base.tables.dense(), equal_nan=True)
    assert (read.states, read.actions, read.grid) == (base.states, base.actions, base.grid)
    assert read.names == tuple(f"t.npz:{name}" for name in names)


def test_a_fork_takes_a_numpy_step_and_another_opponent(tmp_path):
    match = qtviz.play_domination(opponent="greedy", games=2)
    named = match.fork(np.int64(40), opponent="hugger")
    named.save(tmp_path / "fork.qtviz")
    assert (
        qtviz.read_matches(tmp_path / "fork.qtviz")[0].games["opponent"].tolist() == ["hugger"] * 2
    )
    assert match.fork(40, opponent=lambda situation: [1, 1, 1]).decisions.equals(named.decisions)


@pytest.mark.parametrize("stop", [KeyboardInterrupt, ZeroDivisionError])
def test_an_opponent_that_raises_leaves_the_finished_games_in_the_file(tmp_path, stop):
    def opponent(situation):
        if situation.game == 2:
            raise stop
        return [1, 2, 3]

    with pytest.raises(stop):
        qtviz.play_domination(opponent=opponent, out=tmp_path / "run.qtviz")
    assert len(qtviz.read_matches(tmp_path / "run.qtviz")[0].games) == 2


def test_learned_weights_follow_their_features_by_name():
    base = qtviz.play_domination(games=36).cases()
    turned = replace(
        base, features=base.features[::-1], feature_values=base.feature_values[:, ::-1]
    )
    straight, reordered = (
        qtviz.play_domination(cases=cases, use="weights", games=1)
        .run.record["weights"]
        .row(0)["weights"]
        for cases in (base, turned)
    )
    assert np.ptp(straight) > 0
    assert reordered == pytest.approx(straight, abs=1e-6)
    with pytest.raises(qtviz.QtvizError, match="states in another order"):
        qtviz.play_domination(cases=replace(base, states=tuple(sorted(base.states))))
    with pytest.raises(qtviz.QtvizError, match="no action to build a tree"):
        qtviz.play_domination(cases=base.take([]), use="policy", agent="policy")


def test_a_cell_that_is_run_again_takes_over_from_its_open_recorder(tmp_path):
    first = qtviz.Recorder(tmp_path / "agent.qtviz", force=True)
    first.add(np.ones((2, 2)))
    with qtviz.Recorder(first.path, force=True) as second:
        second.add(np.ones((3, 2)))
    assert qtviz.read_cases(first.path).tables.shape == (3, 2)
    with pytest.raises(qtviz.QtvizError, match="is closed"):
        first.add(np.ones((2, 2)))


def test_a_grids_states_have_the_same_labels_from_an_array_as_from_its_file(tmp_path):
    table = np.arange(24.0).reshape(2, 3, 4)
    np.save(tmp_path / "q.npy", table)
    states = qtviz.case_base([table]).states
    assert states == qtviz.read_cases(tmp_path / "q.npy").states
    assert states[4] == "(1, 1)"
