import json
import pickle
import sys
import threading
from collections import Counter

import pytest

from qtviz.domination import baselines
from qtviz.experiments import running, tasks, workers
from qtviz.experiments.folder import claim_folder, read_outcomes, read_plan
from qtviz.experiments.plan import RunKey
from qtviz.experiments.playing import replay
from qtviz.experiments.running import StudyProgress
from qtviz.experiments.workers import workers_for
from qtviz.qcases.analysis import analyze
from qtviz.qcases.log import case_base
from qtviz.runs.errors import Cancelled, FileError, QtvizError, SettingError
from qtviz.runs.progress import silent
from qtviz.session.analyses import starting_settings
from tests.experiments.studies import ARENA, BOARD, planned, played

CLUSTERS = """
kind = "clusters"
seeds = 1
settings = { runs = 2, decisions = 100, opponents = ["hugger", "greedy"] }
conditions = { paper = {} }
"""


@pytest.mark.parametrize("text", [ARENA, BOARD], ids=["domination", "chess"])
def test_any_number_of_threads_gives_the_same_outcomes_which_are_kept_exactly(tmp_path, text):
    plan = planned(tmp_path, text)
    outcomes = played(plan, tmp_path / "one")
    assert played(plan, tmp_path / "three", jobs=3) == outcomes
    assert read_outcomes(tmp_path / "one", read_plan(tmp_path / "one")) == outcomes
    assert len(outcomes) == 6


def test_a_cancelled_study_goes_on_from_its_finished_runs(tmp_path, monkeypatch):
    plan, heard = planned(tmp_path, ARENA, seeds=8), []

    def stop_early(share):
        if share >= 0.25:
            raise Cancelled

    with pytest.raises(Cancelled):
        played(plan, tmp_path, jobs=2, progress=stop_early)
    kept = read_outcomes(tmp_path, plan)
    assert len(kept) == 4
    damaged, *sound = kept
    (tmp_path / "runs" / f"1-{damaged.cell + 1}-{damaged.seed}.json").write_text('{"meas')
    outcomes = played(plan, tmp_path, watch=heard.append)
    assert [len(status.outcomes) for status in heard] == list(range(3, 17))
    assert list(heard[0].outcomes) == sound
    assert outcomes == played(plan, tmp_path / "whole")


def test_a_run_that_fails_is_named_and_stops_the_other_threads(tmp_path, monkeypatch):
    plan, playing = planned(tmp_path, ARENA), set()

    def measure(spec, seed, wanted, progress):
        if spec.settings.agent == "cbretaliate":
            raise SettingError("No room.")
        playing.add(threading.get_ident())
        try:
            while not threading.Event().wait(0.001):
                progress(0)
        finally:
            playing.clear()

    monkeypatch.setattr(tasks, "measure", measure)
    with pytest.raises(SettingError, match="CBRetaliate, seed 1000: No room"):
        played(plan, tmp_path, jobs=2)
    assert not playing


def test_the_time_left_prices_each_cell_by_itself_or_by_its_size(tmp_path, monkeypatch):
    now = [100.0]
    monkeypatch.setattr(running.time, "monotonic", lambda: now[0])
    plan = planned(tmp_path, ARENA + "[[part]]\n[[part]]\nsettings.games = 600", seeds=10)
    clock = running._TimeEstimate(plan, plan.run_keys())
    for key in plan.run_keys()[:3]:
        assert clock.seconds_left() is None
        now[0] += (seconds := (1, 20)[key.cell])
        clock.count(key, seconds)
    assert clock.seconds_left() == pytest.approx(8 * 1 + 9 * 20 + 20 * 100 * 10.5)
    assert str(StudyProgress({}, 20, 188.0)) == "0 of 20 runs, about 3 min left"


def test_a_folder_is_refused_if_it_holds_other_work_and_force_spares_other_files(tmp_path):
    plan, other = planned(tmp_path, ARENA), planned(tmp_path, ARENA, games=2)
    (tmp_path / "summary.csv").write_text("mine")
    with pytest.raises(FileError, match="a file called summary"):
        played(plan, tmp_path)
    (tmp_path / "summary.csv").rename(tmp_path / "mine.csv")
    played(plan, tmp_path)
    (tmp_path / "runs" / "notes.json").write_text("mine")
    with pytest.raises(FileError, match="another study"):
        played(other, tmp_path)
    with claim_folder(tmp_path, plan, force=True):
        assert len(read_outcomes(tmp_path, plan)) == 6
        with pytest.raises(FileError, match="another program"):
            played(plan, tmp_path)
    with claim_folder(tmp_path, other, force=True):
        assert not read_outcomes(tmp_path, other)
    assert (tmp_path / "mine.csv").exists()
    assert (tmp_path / "runs" / "notes.json").exists()


def test_a_kept_plan_cannot_bring_in_an_engine(tmp_path):
    data = json.loads(planned(tmp_path, BOARD).model_dump_json())
    data["parts"][0]["cells"][0]["recipe"]["chess"] |= {"opponent": "engine", "engine_path": "x"}
    (tmp_path / "study.json").write_text(json.dumps(data))
    with pytest.raises(FileError, match="never a person or an engine"):
        read_plan(tmp_path)


def test_a_frozen_program_starts_no_interpreter(monkeypatch):
    assert workers_for(2).func is workers.in_processes
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    assert workers_for(2).func is workers.on_threads


@pytest.mark.parametrize("text", [ARENA, BOARD], ids=["domination", "chess"])
def test_a_run_is_rebuilt_at_a_game_unless_it_comes_out_differently(tmp_path, text):
    plan = planned(tmp_path, text)
    outcomes, key = played(plan, tmp_path), RunKey(0, 1, 1002)
    run, cursor, _ = replay(plan, key, outcomes[key], 4)
    assert (run.settings.seed, run.record.game_at(cursor), run.record.game_at(cursor - 1)) == (
        1002,
        3,
        2,
    )
    with pytest.raises(QtvizError, match="no longer plays as it did"):
        replay(plan, key, outcomes[RunKey(0, 0, 1000)], 4)


def test_a_point_of_clusters_is_rebuilt_as_its_tables(tmp_path):
    plan = planned(tmp_path, CLUSTERS)
    ((key, outcome),) = played(plan, tmp_path).items()
    run, cursor, _ = replay(plan, key, outcome, 50)
    assert (run.game, cursor) == ("tables", 4)
    result = analyze(case_base(run), starting_settings(run))
    assert result.opponent_agreement == outcome.curves["rand_index"][outcome.x.index(50)]
    assert run.record["cells"].column("visits").sum() <= 4 * 50
    assert run.about["cases"]["names"] == ["hugger 1", "hugger 2", "greedy 1", "greedy 2"]


BASELINES = """
kind = "domination"
seeds = 4
measures = ["regret"]
settings = { games = 2, score_limit = 20, opponents = ["hugger", "greedy"], bots = 2 }
grid = { locations = [2, 3] }
conditions = { learner = {}, fixed = { control = "best-fixed" } }
"""


def test_workers_that_share_nothing_play_no_game_twice(tmp_path, monkeypatch):
    plan, begun, begin = planned(tmp_path, BASELINES), Counter(), baselines.begin
    expected = played(plan, tmp_path / "threads")

    def each_on_a_new_worker(calls):
        for call in calls:
            for work in (baselines.action_shares, baselines.mean_share):
                work._slots.cache_clear()
            yield pickle.loads(pickle.dumps(call))(silent)

    monkeypatch.setattr(baselines, "begin", lambda games: begun.update([games]) or begin(games))
    done = tasks.play(plan, plan.run_keys(), workers.Pool(2, each_on_a_new_worker))
    assert {key: outcome for key, outcome, _ in done} == expected
    trials, best_replies = 2 * (3 + 6), 2 * 4
    assert list(begun.values()) == [1] * (trials + best_replies)


def test_runs_stay_apart_if_they_share_nothing_or_workers_would_stand_idle(tmp_path):
    for text, workers_, sizes in ((BASELINES, 2, {2}), (BASELINES, 3, {1}), (BOARD, 1, {1})):
        plan = planned(tmp_path, text)
        batches = tasks.batches(plan, plan.run_keys(), workers_)
        assert set(map(len, batches)) == sizes
        assert [key for batch in batches for key in batch] == plan.run_keys()
