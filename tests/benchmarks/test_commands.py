"""Each job through the command line and the API, at its usual size and at ten times that."""

import subprocess
import sys
import time
from itertools import count

import numpy as np
import pytest

import qtviz
from tests.chess.engines import STOCKFISH


def command(line):
    subprocess.run([sys.executable, "-m", "qtviz", *line.split()], check=True, capture_output=True)


def seconds(job, repeats):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def jobs(scale):
    """By name, a command and the same job from Python. Later ones read what earlier ones write."""
    games, matches = 60 * scale, 500 * scale
    np.save("series.npy", np.random.default_rng(0).normal(size=(100 * scale, 48, 4)))
    return {
        "Play and save 60 domination games": (
            f"domination --games {games} --out d.qtviz --force --json",
            lambda: qtviz.play_domination(games=games, out="d.qtviz", force=True),
        ),
        "Play and save 500 chess games": (
            f"chess --games {matches} --out c.qtviz --force --json",
            lambda: qtviz.play_chess(games=matches, out="c.qtviz", force=True),
        ),
        "Open the chess games": ("info c.qtviz", lambda: qtviz.read_matches("c.qtviz")),
        "Write them as PGN": (
            "resume c.qtviz --pgn c.pgn --force --json",
            lambda: qtviz.read_matches("c.qtviz")[0].save("c.pgn", force=True),
        ),
        "Analyse the domination cases": (
            "analyze d.qtviz --json",
            lambda: qtviz.analyze(qtviz.read_cases("d.qtviz")),
        ),
        "Import, analyse and export 100 checkpoints": (
            "analyze series.npy --series --export tables.npz --force",
            lambda: qtviz.analyze(qtviz.read_cases("series.npy", series=True)).export(
                "tables", "tables.npz", force=True
            ),
        ),
        "Draw the dendrogram": ("figure d.qtviz --view dendrogram --out d.png --force", None),
    }


def slow_jobs(scale):
    """Like `jobs`. Scores are cached, so each call from Python takes a new seed."""
    games, steps, seeds = 10 * scale, 6 * scale, count(1)
    match = qtviz.play_domination(games=60 * scale, out="d.qtviz", force=True)
    qtviz.play_chess(games=scale, evaluation="positional").save("c.pgn", force=True)
    engine = f"--engine {STOCKFISH} --depth 10"
    return {
        "Score the cases of 60 domination games": (
            "evaluate d.qtviz --json",
            lambda: qtviz.evaluate(match, seed=10 * next(seeds)),
        ),
        "Play 10 positional chess games": (
            f"chess --games {games} --evaluation positional --json",
            lambda: qtviz.play_chess(games=games, evaluation="positional"),
        ),
        "Annotate a game at depth 10": (
            f"annotate c.pgn {engine} --out a.pgn --force",
            lambda: qtviz.annotate("c.pgn", "b.pgn", engine=STOCKFISH, depth=10, force=True),
        ),
        "Print the invariants of 60 games": (
            "figure d.qtviz --view invariants --size 252x190 --out d.pdf --force",
            lambda: qtviz.save_figure(match, view="invariants", out="d.pdf", force=True),
        ),
        "Record 6 decisions as MP4": (
            f"figure d.qtviz --view arena --game 2 --step 1 --steps {steps} --out d.mp4 --force",
            None,
        ),
    }


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_help(versus):
    versus("`qtviz --help`", lambda: command("--help"))


@pytest.mark.parametrize(("listed", "repeats"), [(jobs, 2), (slow_jobs, 1)], ids=["quick", "slow"])
def test_usual_and_tenfold(figure, listed, repeats):
    times = {}
    for scale in (1, 10):
        for name, (line, call) in listed(scale).items():
            times.setdefault(f"{name}, by command", []).append(
                seconds(lambda line=line: command(line), repeats)
            )
            if call:
                times.setdefault(f"{name}, from Python", []).append(seconds(call, repeats))
    for name, (usual, tenfold) in times.items():
        figure(name, f"{usual:.3g} s; ten times as much, {tenfold:.3g} s")


LEVEL = """
import re, sys
from pathlib import Path
from qtviz.domination.game import DominationSettings, begin
from qtviz.session.document import document_for
from qtviz.session.loop import BudgetSpent, RunLoop

size, path = int(sys.argv[1]), Path("long.qtviz")
peaks = {}
def note(_):
    status = Path("/proc/self/status").read_text()  # getrusage would include the parent's peak
    peaks[path.stat().st_size // 500_000_000] = int(re.search(r"VmHWM:\\s*(\\d+)", status)[1])
run = begin(DominationSettings(games=10**7, bots=size, locations=size))
with document_for(run, path) as document:
    try:
        RunLoop(document, run).finish(note)
    except BudgetSpent:
        print(", ".join(f"{peak / 1e3:.0f}" for peak in list(peaks.values())[:4]))
path.unlink()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory as Linux gives it")
@pytest.mark.parametrize("size", [3, 5])
def test_memory_until_the_budget_is_spent(figure, size):
    peaks = subprocess.check_output([sys.executable, "-c", LEVEL, str(size)], text=True).strip()
    figure(f"Peak memory after each 500 MB of record, {size} bots and locations", f"{peaks} MB")
