"""The real window on an X server, at 1920×1080."""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import pytest

import qtviz

BARE_WINDOW = """
import os, time
import pyqtgraph as pg
app, plot = pg.mkQApp(), pg.plot([1, 2, 3])
plot.resize(1920, 1080)
for _ in range(3):
    app.processEvents()
print(time.time(), flush=True)
os._exit(0)
"""


def python(environment, *arguments):
    command = [sys.executable, *map(str, arguments)]
    return json.loads(subprocess.check_output(command, env={**os.environ, **environment}))


def probe(environment, *arguments):
    return python(environment, Path(__file__).with_name("window_probe.py"), *arguments)


def test_launch(display, versus, figure, tmp_path):
    def seconds(launch):
        start = time.time()
        return launch() - start

    ours = [seconds(lambda: probe(display, "launch")["usable"]) for _ in range(5)]
    bare = [seconds(lambda: python(display, "-c", BARE_WINDOW)) for _ in range(5)]
    peers = {"a bare pyqtgraph window": statistics.median(bare)}
    versus("Launch to a usable demo", statistics.median(ours), peers)
    start = time.time()
    first = probe({**display, "QTVIZ_CACHE": str(tmp_path)}, "launch")
    versus("First launch to a usable demo", first["usable"] - start, peers)
    figure("First launch, until every kernel is compiled", f"{first['compiled'] - start:.1f} s")


@pytest.mark.parametrize("workspace", ["domination", "cases", "chess", "gym"])
def test_input_while_flat_out(display, figure, workspace):
    found = probe(display, "latency", workspace)
    figure(
        f"Input while flat out, {workspace} workspace",
        f"99% within {found['p99'] * 1e3:.0f} ms, worst {found['worst'] * 1e3:.0f} ms; "
        f"{found['steps']:,.0f} steps a second",
    )


def test_match_in_the_window(display, versus):
    seconds = statistics.median(probe(display, "match")["seconds"] for _ in range(3))
    unwatched = {"the same match from Python": lambda: qtviz.play_chess(games=500, seed=1001)}
    versus("500-game MACE2 match, flat out in the window", seconds, unwatched)


@pytest.mark.parametrize("games", [500, 5000])
@pytest.mark.parametrize("workspace", ["domination", "chess"])
def test_seek_save_and_open(display, figure, workspace, games):
    found = {
        name: f"{time * 1e3:.0f} ms"
        for name, time in probe(display, "seek", workspace, games).items()
    }
    figure(
        f"Window, {games:,} games of {workspace}",
        f"seek and redraw {found['median']} (worst {found['worst']}); save {found['save']}; "
        f"open {found['open']}",
    )


@pytest.mark.parametrize("scale", [1, 10])
def test_every_panel_export_and_dialog(display, figure, tmp_path, scale):
    paths = tmp_path / "chess.qtviz", tmp_path / "domination.qtviz"
    qtviz.play_chess(games=500 * scale, seed=1002, out=paths[0])
    qtviz.play_domination(games=60 * scale, seed=1002, out=paths[1])
    found = probe(display, "tour", *paths)
    for column, title in enumerate(("Slowest", "Longest stalls")):
        worst = sorted(found, key=lambda name: -found[name][column])[:5]
        told = "; ".join(f"{name} {found[name][column] * 1e3:.0f} ms" for name in worst)
        figure(f"{title} of {len(found)} actions, {scale}× the usual size", told)
