import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from qtviz.cli import experiment
from qtviz.cli.main import run
from qtviz.experiments import tasks, workers
from qtviz.experiments.folder import read_outcomes
from qtviz.runs.errors import QtvizError
from qtviz.session.compiling import COMPILER, KERNEL_PACKAGES
from tests.experiments.studies import ARENA, BOARD, planned, played, written

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals")
SEEDS = 20


@pytest.fixture(autouse=True)
def kernels_compile_in_this_process(monkeypatch):
    monkeypatch.setattr(COMPILER, "_children", dict.fromkeys(KERNEL_PACKAGES))


@pytest.fixture
def reference(tmp_path):
    """The plan of `study.toml` with more seeds, and its outcomes on one thread."""
    plan = planned(tmp_path, ARENA, seeds=SEEDS)
    return plan, played(plan, tmp_path / "reference")


@contextmanager
def started(*arguments, **options):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-m", *map(str, arguments)], **quiet | options) as child:
        try:
            yield child
        finally:
            child.kill()


def wait_until(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def finished(folder):
    return len(list(folder.glob("runs/[0-9]*.json")))


def test_a_study_gives_the_numbers_of_single_runs_with_tables_figures_and_a_report(qtviz, tmp_path):
    written(tmp_path, BOARD)
    summary = qtviz.json("experiment", "study.toml", "--out", "a/b", "--jobs", 1, "--first-seed", 7)
    match = "chess", "--player", "mace3", "--games", 6, "--depth", 1, "--seed"
    scores = [[game["score"] for game in qtviz.json(*match, seed)["games"]] for seed in (7, 8, 9)]
    wanted = {"condition": "MACE3", "measure": "score"}.items()
    (row,) = [row for row in summary["results"] if wanted <= row.items()]
    assert (row["n"], row["baseline"]) == (3, "ABR")
    assert row["mean"] == pytest.approx(np.mean(scores))
    out = tmp_path / "a" / "b"
    drawing = ElementTree.parse(out / "figures" / "part1-score_so_far-group1.svg")
    clips = {
        f"url(#{clip.get('id')})": clip[0].get("d") for clip in drawing.findall(".//{*}clipPath")
    }
    unclipped = {
        text
        for group in drawing.findall(".//{*}g[@clip-path]")
        if clips[group.get("clip-path")].startswith("M0,0 ")
        for text in group.itertext()
    }
    assert {"ABR", "MACE3", "Game", "Score so far"} <= unclipped
    with Image.open(out / "figures" / "part1-score-means.png") as image:
        assert image.getpixel((0, 0))[:3] == (255, 255, 255)
        assert (np.array(image.convert("RGB")) == (0x00, 0x72, 0xB2)).all(axis=2).sum() > 100
    assert (out / "report.html").read_text("utf-8").count("data:image/svg+xml") == 4
    assert "MACE3" in qtviz.text("experiment", "a/b", "--out", "a/b")
    assert qtviz.stderr.startswith("6 of 6 runs")


def test_a_server_without_qt_still_gets_its_tables_and_report(qtviz, tmp_path, monkeypatch):
    def lacking(offscreen):
        raise QtvizError("Qt needs system libraries.")

    monkeypatch.setattr(experiment, "prepare_qt", lacking)
    written(tmp_path, ARENA)
    options = "--out", "out", "--jobs", 1, "--seeds", 2, "--vary", "score-limit=20,30"
    results = qtviz.json("experiment", "study.toml", *options)["results"]
    assert {row["score_limit"] for row in results} == {"20", "30"}
    assert "figures are left out" in qtviz.stderr
    assert "<img" not in (tmp_path / "out" / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["lost.toml"], "neither a file nor one of ace-paper"),
        (["."], "holds no study's results"),
        (["weights", "--jobs", "0"], "jobs cannot be 0"),
        (["weights", "--seeds", "0"], "seeds cannot be 0"),
        (["weights", "--games", "0"], "games cannot be 0"),
        (["weights", "--part", "Other"], "no part called 'Other'"),
        (["weights", "--vary", "alpha"], "offers no values for alpha"),
        (["weights", "--vary", "alpha=2"], "alpha cannot be '2'"),
        (["weights", "--scheduler", ""], "needs an address"),
    ],
)
def test_bad_arguments_are_refused_and_leave_nothing(qtviz, tmp_path, arguments, cause):
    assert cause in qtviz.refusal("experiment", *arguments, "--out", "out")
    assert not list(tmp_path.iterdir())


@posix
def test_a_killed_study_leaves_no_worker_and_resumes_to_the_same_numbers(
    qtviz, tmp_path, reference, monkeypatch
):
    (plan, expected), out = reference, tmp_path / "out"
    as_on_windows = "import os; os.getppid = lambda parent=os.getppid(): parent"
    (tmp_path / "sitecustomize.py").write_text(as_on_windows)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    command = "experiment", "study.toml", "--out", out, "--seeds", SEEDS
    with started("qtviz", *command, "--jobs", 2, stdout=subprocess.PIPE) as study:
        wait_until(lambda: finished(out) >= 3 or study.poll() is not None)
        study.kill()
        study.communicate(timeout=30)  # the pipe closes when the last worker has gone
    kept = {path: path.stat().st_mtime_ns for path in out.glob("runs/[0-9]*.json")}
    assert 3 <= len(kept) < plan.size
    qtviz.text(*command, "--jobs", 1)
    assert read_outcomes(out, plan) == expected
    assert kept == {path: path.stat().st_mtime_ns for path in kept}


@posix
def test_a_study_on_dask_outlives_a_worker_and_stops_when_the_last_has_gone(
    qtviz, tmp_path, reference, monkeypatch, capsys
):
    distributed = pytest.importorskip("distributed")
    (plan, expected), out, note = reference, tmp_path / "out", tmp_path / "scheduler.json"
    local = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
    with ExitStack() as cluster:
        cluster.enter_context(
            started("dask", "scheduler", *local, "--port", 0, "--scheduler-file", note)
        )
        wait_until(lambda: note.exists() and note.read_text().endswith("}"))
        address = json.loads(note.read_text())["address"]
        command = "experiment", "study.toml", "--out", out, "--seeds", SEEDS, "--scheduler", address
        with monkeypatch.context() as hurried:
            hurried.setattr(workers, "CONNECT_SECONDS", 1.0)
            assert "has no workers" in qtviz.refusal(*command)
        worker = "dask", "worker", address, *local, "--no-nanny", "--nthreads", 1
        victim, survivor = (
            cluster.enter_context(started(*worker, "--local-directory", tmp_path)) for _ in range(2)
        )
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=180)
        at_death = []

        def kill_one():
            wait_until(lambda: finished(out) >= 2)
            victim.kill()
            at_death.append(finished(out))

        killer = threading.Thread(target=kill_one)
        killer.start()
        qtviz.text(*command)
        killer.join()
        assert at_death[0] < plan.size
        assert read_outcomes(out, plan) == expected

        out, victim = tmp_path / "abandoned", survivor
        monkeypatch.setattr(workers, "REPLACEMENT_SECONDS", 1.0)
        monkeypatch.setattr(workers, "CONNECT_SECONDS", 3.0)
        killer = threading.Thread(target=kill_one)
        killer.start()
        status = run([*map(str, (*command[:3], out, *command[4:]))])
        killer.join()
    *_, warning, refusal = capsys.readouterr().err.splitlines()
    assert (status, 2 <= finished(out) < plan.size) == (2, True)
    assert warning.endswith("has lost its last worker. Waiting 1 s for another.")
    assert "the same command goes on" in refusal


def test_a_missing_dask_or_scheduler_is_explained(qtviz, tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.2)
    command = "experiment", written(tmp_path, ARENA), "--out", "out", "--scheduler"
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        assert f"No Dask scheduler answers at {address}" in qtviz.refusal(*command, address)
        monkeypatch.setitem(sys.modules, "distributed", None)
        assert "qtviz[dask]" in qtviz.refusal(*command, address)


def test_a_finished_part_is_drawn_while_the_next_still_plays(qtviz, tmp_path, monkeypatch):
    written(tmp_path, ARENA + "[[part]]\nseeds = 1\n[[part]]\nseeds = [5]")
    figures, measure = tmp_path / "out" / "figures", tasks.measure

    def waiting(spec, seed, wanted, progress):
        wait_until(lambda: seed != 5 or len(list(figures.glob("part1-*"))) == 6)
        return measure(spec, seed, wanted, progress)

    monkeypatch.setattr(tasks, "measure", waiting)
    qtviz.text("experiment", "study.toml", "--out", "out", "--jobs", 1)
    assert len(list(figures.glob("part2-*"))) == 6


def test_ctrl_c_waits_for_the_figures_in_hand_and_then_stops_the_study(
    qtviz, tmp_path, monkeypatch, request
):
    written(tmp_path, ARENA)
    usual, finished_drawing = signal.signal(signal.SIGINT, signal.default_int_handler), []
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, usual))

    def draw(results, part, folder):
        with suppress(KeyboardInterrupt):  # as Qt does in a callback
            signal.raise_signal(signal.SIGINT)
            finished_drawing.append(part)

    monkeypatch.setattr("qtviz.gui.study_figures.write_figures", draw)
    assert run(["experiment", "study.toml", "--out", "out", "--jobs", "1"]) == 130
    assert finished_drawing == [0]
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_control_characters_in_names_leave_the_figures_and_the_report_well_formed(qtviz, tmp_path):
    name = r"a\u0001\u001b\uffff<&b"
    text = ARENA.replace("\nRetaliate =", f'\n"{name}" =').replace("A small", name)
    written(tmp_path, f'{text}\n[[part]]\nname = "{name}"')
    qtviz.text("experiment", "study.toml", "--out", "out", "--jobs", 1)
    drawings = [ElementTree.parse(path) for path in (tmp_path / "out").glob("figures/*.svg")]
    assert ["<&b" in "".join(each.getroot().itertext()) for each in drawings] == [True] * 3
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "a���&lt;&amp;b" in page
    assert not {"\x01", "\x1b", "\uffff"} & set(page)
