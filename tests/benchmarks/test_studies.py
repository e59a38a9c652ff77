"""Studies on one core and on all, and beside the bare runs that they hold."""

import os
import subprocess
import sys
import time

import pytest
from joblib import cpu_count

from qtviz.chess.game import CHESS, begin
from qtviz.experiments.folder import read_outcomes, read_plan
from qtviz.experiments.planning import Scope, plan_of
from qtviz.experiments.results import summarise
from qtviz.experiments.study_file import find_study, read_study
from qtviz.runs.runner import Runner
from tests.experiments.studies import played


def one_core():
    """With `--jobs 1` alone, the figures and the files would still get a core of their own."""
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])


def command(out, *arguments, confine=None):
    """Seconds from launch to the written report."""
    start = time.perf_counter()
    line = [sys.executable, "-m", "qtviz", "experiment", *arguments, "--out", str(out)]
    subprocess.run(line, check=True, capture_output=True, preexec_fn=confine)
    return time.perf_counter() - start


@pytest.fixture(scope="module", autouse=True)
def compiled():
    subprocess.run([sys.executable, "-m", "qtviz", "compile"], check=True)


@pytest.mark.parametrize("study", ["ace-paper --quick", "ace-paper", "adaptation"])
def test_all_cores(versus, tmp_path, study):
    confine = one_core if hasattr(os, "sched_setaffinity") else None
    alone = command(tmp_path / "one", *study.split(), "--jobs", "1", confine=confine)
    together = command(tmp_path / "all", *study.split())
    assert len({(tmp_path / each / "runs.csv").read_bytes() for each in ("one", "all")}) == 1
    versus(f"`qtviz experiment {study}` on {cpu_count()} cores", together, {"one core": alone})
    plan = read_plan(tmp_path / "all")
    outcomes = read_outcomes(tmp_path / "all", plan)
    versus(f"Statistics of its {plan.size:,} runs", lambda: summarise(plan, outcomes))


def test_overhead(versus, tmp_path):
    plan = plan_of(read_study(find_study("ace-paper")), Scope(seeds=3, parts=["Short matches"]))
    folders = (tmp_path / str(number) for number in range(1000))

    def bare():
        for key in plan.run_keys():
            Runner(CHESS, begin(plan.cell(key).spec.settings.changed(seed=key.seed))).finish()

    bare()
    name = f"A study of {plan.size} matches of 50 games, kept run by run"
    versus(name, lambda: played(plan, next(folders)), {"the bare matches": bare})
