"""Studies started from Python, with plug-ins as conditions."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import qtviz
from qtviz.experiments.folder import read_outcomes, read_plan
from qtviz.experiments.playing import replay
from qtviz.session.compiling import COMPILER, KERNEL_PACKAGES

SMALL = {
    "opponent": "greedy",
    "games": 2,
    "score_limit": 60,
    "seeds": 3,
    "measures": ["share"],
    "jobs": 1,
}


@pytest.fixture(autouse=True)
def kernels_compile_in_this_process(monkeypatch):
    monkeypatch.setattr(COMPILER, "_children", dict.fromkeys(KERNEL_PACKAGES))


def hoard(window, cases):
    return cases[-1] if len(cases) > 1 else "store"


CONDITIONS = {"paper": {}, "hoard": {"rule": hoard, "features": {"x": lambda s: s.decision}}}


def test_conditions_are_the_apis_runs_and_differences_are_paired():
    results = qtviz.run_study(conditions=CONDITIONS, **SMALL)
    shares = {
        name: [
            qtviz.play_domination(**own, opponent="greedy", games=2, score_limit=60, seed=seed)
            .games["share"]
            .mean()
            for seed in (1000, 1001, 1002)
        ]
        for name, own in CONDITIONS.items()
    }
    assert results.runs["value"].tolist() == pytest.approx(shares["paper"] + shares["hoard"])
    row = results.summary.set_index("condition").loc["hoard"]
    paired = stats.ttest_rel(shares["hoard"], shares["paper"]).confidence_interval()
    assert (row["difference_low"], row["difference_high"]) == pytest.approx(paired)
    assert results.differences["minus"].tolist() == ["paper", "hoard"]
    assert results.match("hoard", 1001).games["share"].mean() == pytest.approx(shares["hoard"][1])
    with pytest.raises(qtviz.QtvizError, match="0 runs"):
        results.match("hoard", 7)


def test_functions_of_a_script_reach_worker_processes(tmp_path):
    script = """
import qtviz
LIMIT = 1
def rule(window, cases):
    return cases[-1] if len(cases) > LIMIT else "store"
own = {"rule": rule, "features": {"x": lambda s: s.decision}}
qtviz.run_study(conditions={"paper": {}, "hoard": own}, out="out", **%r)
import threading
LIMIT = threading.Lock()
try:
    qtviz.run_study(conditions={"hoard": own}, jobs=2)
except qtviz.QtvizError as error:
    print(error)
"""
    command = [sys.executable, "-c", script % (SMALL | {"jobs": 2})]
    assert "cannot be sent" in subprocess.check_output(command, cwd=tmp_path, text=True)
    here = qtviz.run_study(conditions=CONDITIONS, **SMALL).runs["value"]
    assert pd.read_csv(tmp_path / "out" / "runs.csv")["value"].tolist() == pytest.approx(here)


def test_a_study_file_runs_and_gains_conditions(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text('kind = "domination"\nseeds = 9\n[settings]\ngames = 50\n[conditions.paper]\n')
    more = {"hoard": CONDITIONS["hoard"]}
    from_file = qtviz.run_study(path, conditions=more, **SMALL)
    assert from_file.summary.equals(qtviz.run_study(conditions=CONDITIONS, **SMALL).summary)
    path.write_text('kind = "domination"\n[conditions.code]\nrule = "os.getcwd"\n')
    with pytest.raises(qtviz.QtvizError, match="rule must be a function"):
        qtviz.run_study(path)


def test_a_grid_of_plugins_and_a_training_run_with_them():
    own = {
        "features": {"x": lambda s: s.decision},
        "use": ["cases", "weights"],
        "training_games": 2,
    }
    results = qtviz.run_study(
        conditions={"own": own}, grid={"rule": [None, hoard]}, **SMALL | {"seeds": [5]}
    )
    assert results.summary["rule"].tolist() == ["built-in", "hoard"]
    start = results.match("own", rule="hoard").cases(0)
    assert (len(start), start.features[-1].name) == (2, "x")


def test_a_folder_never_passes_off_old_runs_as_those_of_edited_code(tmp_path):
    def study(rule, **keywords):
        conditions = {"paper": {}, "own": {"rule": rule}}
        return qtviz.run_study(conditions=conditions, out=tmp_path, **SMALL, **keywords).runs

    first, idle = study(lambda window, cases: hoard(window, cases)), lambda window, cases: None
    with pytest.raises(qtviz.QtvizError, match="3 runs with plug-ins of the same names"):
        study(idle)
    assert study(idle, resume=True).equals(first)
    assert np.array_equal(
        study(idle, force=True)["value"] == first["value"], [True] * 3 + [False] * 3
    )

    cells = json.loads((tmp_path / "study.json").read_text())["parts"][0]["cells"]
    assert [cell["recipe"].get("plugins") for cell in cells] == [None, {"rule": "lambda"}]
    plan = read_plan(tmp_path)
    key, outcome = max(read_outcomes(tmp_path, plan).items())
    with pytest.raises(qtviz.QtvizError, match="needs the plug-ins lambda"):
        replay(plan, key, outcome, 1)
    assert "need plug-ins" in plan.obstacle([])


def test_a_failing_plugin_is_named_with_its_run_and_a_bad_one_stops_the_plan():
    with pytest.raises(
        qtviz.PluginError, match="own, seed 1000: Your rule 'lambda' raised Zero"
    ) as caught:
        qtviz.run_study(conditions={"own": {"rule": lambda window, cases: 1 / 0}}, **SMALL)
    assert isinstance(caught.value.__cause__, ZeroDivisionError)
    for own, message in (
        ({"agent": "greedy"}, "agent is greedy"),
        ({"threshold": 0.5}, "built-in rule"),
    ):
        with pytest.raises(qtviz.QtvizError, match=message):
            qtviz.run_study(conditions={"own": {"rule": hoard, **own}}, **SMALL)
    with pytest.raises(qtviz.QtvizError, match="Name a study"):
        qtviz.run_study()


def test_plugins_are_conditions_of_a_gymnasium_study():
    own = {"features": {"x": lambda s: s.state}, "rule": hoard, "use": "cases", "training_games": 9}
    results = qtviz.run_study(
        kind="gym",
        conditions={"built-in": {}, "own": own},
        env="corners",
        episodes=12,
        seeds=2,
        jobs=1,
    )
    run = results.match("own")
    assert (len(run.cases(0)), run.cases().features[-1].name) == (2, "x")
    values = results.runs.set_index(["condition", "seed", "measure"])["value"]
    assert values["own", 1000, "lost"] == pytest.approx(-8 - run.games["return"].mean())
