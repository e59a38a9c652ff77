"""What only a real process shows: what it imports, and what survives its death."""

import json
import os
import select
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from qtviz.files.store.reader import Reader
from qtviz.session.document import Document, FileDocument
from qtviz.session.loop import RunLoop
from tests.records import assert_same_run

KILLS = int(os.environ.get("QTVIZ_KILLS", 30))
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and fork")

# Forks writers from one warm process. Each plays, commits after every batch and saves a copy.
KILLER = """
import os, random, signal, sys, time
from pathlib import Path
from qtviz.chess.game import begin as chess, ChessSettings
from qtviz.domination.game import begin as domination, DominationSettings
from qtviz.gym.game import begin as gym, GymSettings
from qtviz.session import loop
from qtviz.session.document import Document, WindowDocument, document_for

loop._COMMIT_SECONDS = 0
loop._BATCH_SECONDS = 0.001
runs = [domination(DominationSettings(games=60)), chess(ChessSettings(games=25))]
runs.append(gym(GymSettings.of(env="corners", games=4000)))

def work(run, stem):
    with document_for(run, Path(f"{stem}.qtviz")) as document:
        loop.RunLoop(document, run).finish()
    for _ in range(3):
        WindowDocument.open(Path(f"{stem}.qtviz")).save(Path(f"{stem}-copy.qtviz"))

def timed(run):
    start = time.monotonic()
    work(run, "warm")
    return time.monotonic() - start

lengths = [min(timed(run), timed(run)) for run in runs]
random.seed(0)
for kill in range(int(sys.argv[1])):
    if not (child := os.fork()):
        work(runs[kill % 3], f"killed-{kill}")
        os._exit(0)
    time.sleep(random.uniform(0, lengths[kill % 3]))
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
"""


def command(*arguments):
    return [sys.executable, "-m", "qtviz", *map(str, arguments)]


@posix
def test_a_file_survives_a_kill_at_any_moment_and_resumes_to_the_same_result(tmp_path):
    subprocess.run([sys.executable, "-c", KILLER, str(KILLS)], cwd=tmp_path, check=True)
    whole, unfinished = {}, 0
    for path in list(tmp_path.glob("killed-*.qtviz")):
        alone = path.rename(tmp_path / f"alone-{path.name}")
        (run,) = Reader(alone).read().runs.values()
        if run.game not in whole:
            whole[run.game] = RunLoop(Document(), run.until(0)).finish()
        unfinished += run.steps < whole[run.game].steps
        assert_same_run(run, whole[run.game].until(run.steps))
        with FileDocument(alone) as document:
            RunLoop(document, document.contents.runs[run.id]).finish()
        assert_same_run(Reader(alone).read().runs[run.id], whole[run.game])
    assert unfinished > KILLS // 5
    assert len(whole) == 3


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_to_stop_keeps_and_reports_the_finished_games(tmp_path, name):
    number = signal.Signals[name]
    out = tmp_path / "run.qtviz"
    arguments = command("chess", "--games", 10**6, "--out", out, "--json")
    with subprocess.Popen(
        arguments,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as child:
        while child.poll() is None and not (out.exists() and out.stat().st_size > 100_000):
            time.sleep(0.05)
        child.send_signal(number)
        printed, said = child.communicate(timeout=60)
    (run,) = Reader(out).read().runs.values()
    assert child.returncode == 128 + number
    assert "Traceback" not in said
    assert "qtviz resume" in said
    assert len(json.loads(printed)["games"]) == len(run.record["games"]) > 0
    assert list(tmp_path.iterdir()) == [out]


@posix
def test_closing_the_terminal_still_writes_the_finished_games(tmp_path):
    out, pgn = tmp_path / "run.qtviz", tmp_path / "games.pgn"
    terminal, its_other_end = os.openpty()

    def attach():
        os.login_tty(its_other_end)
        signal.signal(signal.SIGHUP, signal.SIG_DFL)

    arguments = command("chess", "--games", 10**6, "--out", out, "--pgn", pgn)
    with subprocess.Popen(arguments, preexec_fn=attach) as child:
        while child.poll() is None and not (out.exists() and out.stat().st_size > 100_000):
            if select.select([terminal], [], [], 0.05)[0]:
                os.read(terminal, 10_000)
        os.close(terminal)
    os.close(its_other_end)
    (run,) = Reader(out).read().runs.values()
    assert child.returncode == 128 + signal.SIGHUP
    assert pgn.read_text().count("[Event ") == len(run.record["games"]) > 0


SIGNALLED = """
import signal
from qtviz.cli.interrupts import ctrl_c_waits, stop_on_termination

signal.signal(signal.SIGHUP, signal.SIG_IGN)
signal.signal(signal.SIGINT, signal.SIG_IGN)
stop_on_termination()
signal.raise_signal(signal.SIGHUP)
try:
    with ctrl_c_waits():
        signal.raise_signal(signal.SIGTERM)
        print("drawn")
except KeyboardInterrupt:
    signal.raise_signal(signal.SIGTERM)
    print("saved")
"""


@posix
def test_under_nohup_only_sigterm_stops_and_its_repeat_does_not_cut_the_saving_short():
    done = subprocess.run([sys.executable, "-c", SIGNALLED], capture_output=True, text=True)
    assert (done.returncode, done.stdout.split()) == (0, ["drawn", "saved"])


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"PySide6", "numba", "numpy"}),
        (["info", "q.npy"], {"PySide6", "numba", "pandas", "scipy"}),
        (["domination", "--games", 1], {"PySide6", "pandas"}),
        (["chess", "--games", 1], {"PySide6", "pandas"}),
        (["analyze", "q.npy", "--series"], {"PySide6", "pandas"}),
    ],
)
def test_commands_load_only_what_they_need(tmp_path, arguments, unwanted):
    np.save(tmp_path / "q.npy", np.arange(24.0).reshape(2, 4, 3) ** 2)
    environment = {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}
    done = subprocess.run(
        command(*arguments), cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "cyclopts" in loaded
    assert not loaded & unwanted


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack a display")
def test_without_a_display_the_window_explains_itself():
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    done = subprocess.run(command(), env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert "no display" in done.stderr


INTERRUPTED_IN_QT = """
import signal
from qtviz.cli.main import main
from qtviz.gui.widgets.plot import Plot

signal.signal(signal.SIGINT, signal.default_int_handler)
Plot.showEvent = lambda *_: signal.raise_signal(signal.SIGINT)
main()
"""


@posix
def test_ctrl_c_inside_a_callback_of_qt_ends_a_figure(tmp_path):
    arguments = [sys.executable, "-c", INTERRUPTED_IN_QT, "figure", "--out", "view.png"]
    child = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (child.returncode, child.stderr) == (-signal.SIGINT, "")
    assert not (tmp_path / "view.png").exists()
