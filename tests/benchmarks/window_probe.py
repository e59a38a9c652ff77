"""Runs the real app with a script attached, and prints what it measured as JSON."""

import json
import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEvent, QEventLoop, QSocketNotifier, QTimer
from PySide6.QtWidgets import QApplication

from qtviz.gui import app
from qtviz.gui.figure_style import FigureStyle
from qtviz.gui.model import prompts
from qtviz.gui.model.player import MAX_SPEED
from qtviz.gui.shell.export_dialog import save_figure
from qtviz.gui.shell.figures import render
from qtviz.gui.shell.pages import PAGES
from qtviz.session.compiling import COMPILER
from qtviz.session.lessons import shipped_lessons

# Stands in for a user: input comes from outside the process, whether or not it is listening.
TYPIST = (
    "import os, time\nwhile True: os.write(1, b'%20.6f' % time.monotonic()); time.sleep(0.0073)"
)
CLOCK = time.thread_time if os.environ.get("CPU") else time.monotonic
COMMANDS = {
    "domination": ("Previous poor retrieval", "Force the next action…"),
    "cases": ("Keep the few best cases…", "Select the next case"),
    "chess": ("Step back", "Annotate this move…", "Play against…"),
}


def wait(until):
    loop, timer = QEventLoop(), QTimer(interval=5)
    timer.timeout.connect(lambda: until() and loop.quit())
    timer.start()
    loop.exec()


def timed(window, action):
    start = time.monotonic()
    action()
    # Keeping the recovery file up to date, the one job without a label, holds nobody up.
    while (
        window.pages.current.busy
        or window.arranging
        or any(job.label for job in window.app.jobs.running)
    ):
        QApplication.processEvents()
    QApplication.processEvents()
    return time.monotonic() - start


def start_flat_out(window, workspace, games):
    if workspace == "chess":
        from qtviz.chess.game import ChessSettings, begin

        run = begin(ChessSettings(games=games, seed=1001))
    elif workspace == "gym":
        from qtviz.gym.game import GymSettings, begin

        # CartPole has no transition table, so every step calls its Python code.
        run = begin(GymSettings(env="CartPole-v1", agent="q-learning", games=games, seed=1001))
    else:
        from qtviz.domination.game import DominationSettings, begin

        run = begin(DominationSettings(games=games, seed=1001))
    player = window.app.start(run, workspace)
    player.set_speed(MAX_SPEED)
    return player


def latency(window, workspace):
    """From the moment when Start is pressed, for 15 seconds."""
    window.pages.switch_to(workspace)
    app.settle(window)
    delays = []
    with subprocess.Popen([sys.executable, "-c", TYPIST], stdout=subprocess.PIPE) as typist:

        def handle():
            stamps = np.frombuffer(os.read(typist.stdout.fileno(), 20 * 999), "S20").astype(float)
            delays.extend(time.monotonic() - stamps)

        notifier = QSocketNotifier(typist.stdout.fileno(), QSocketNotifier.Type.Read)
        notifier.activated.connect(handle)
        player, end = start_flat_out(window, workspace, 10**6), time.monotonic() + 15
        wait(lambda: time.monotonic() > end)
        notifier.setEnabled(False)
        typist.kill()
    return {"p99": np.quantile(delays, 0.99), "worst": max(delays), "steps": player.run.steps / 15}


def match(window):
    for games in (1, 500):
        player, start = start_flat_out(window, "chess", games), time.monotonic()
        wait(lambda player=player: not player.playing)
    return {"seconds": time.monotonic() - start}


def seek(window, workspace, games):
    player = start_flat_out(window, workspace, int(games))
    wait(lambda: not window.busy)
    cursors = np.random.default_rng(0).integers(player.run.steps, size=40).tolist()
    times = [timed(window, lambda cursor=cursor: player.pose(cursor, 1.0)) for cursor in cursors]
    path = Path(os.environ["QTVIZ_DATA"], "saved.qtviz")
    save = timed(window, lambda: window.app.write(path, window.app.document.save))
    open_ = timed(window, lambda: window.files.open([path]))
    return {"median": np.median(times), "worst": max(times), "save": save, "open": open_}


def tour(window, *paths):
    """By action, the seconds until it is done and the longest that the window ignored input."""
    found, ticks, pulse = {}, [], QTimer(interval=1)
    pulse.timeout.connect(lambda: ticks.append(CLOCK()))
    pulse.start()

    def do(name, action):
        # The script runs within one slot, so closed dialogs would otherwise stay.
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        ticks[:] = [CLOCK()]
        seconds = timed(window, action)
        times = seconds, np.diff([*ticks, CLOCK()]).max()
        found[name] = np.maximum(times, found.get(name, 0)).tolist()

    def close_dialog():
        QApplication.processEvents()
        QApplication.activeModalWidget().reject()

    def command(text):
        if text.endswith("…"):
            QTimer.singleShot(0, close_dialog)
        next(each for each in window.menus.commands if each.text == text).run()

    def export(panel, suffix):
        path = Path(os.environ["QTVIZ_DATA"], f"view{suffix}")
        style = FigureStyle(panel.figure.width(), panel.figure.height())
        save_figure(window.app, render(panel, style, path.suffix, 3), path)

    app.settle(window)
    do("Open", lambda: window.files.open([Path(path) for path in paths]))
    for key, page in PAGES.items():
        do(page.title, lambda key=key: window.pages.switch_to(key))
        if not window.pages.current.has_content:
            continue
        for name, panel in window.pages.current.panels.items():
            do(f"{page.title}: {name}", panel.bring_forward)
            for suffix in (".png", ".svg"):
                do(f"{page.title}: {name} as {suffix}", partial(export, panel, suffix))
        for text in ("Dark theme", "Presenter mode") * 2:
            do(f"{page.title}: {text}", partial(command, text))
        for text in ("Set up a run…", "Find an action…", "Go to the start", "Go to the end"):
            do(f"{page.title}: {text}", partial(command, text)) if page.kinds else None
        for text in ("A view as a picture or film…", *COMMANDS.get(key, ())):
            do(f"{page.title}: {text}", partial(command, text))
    workspace = window.pages.switch_to("domination")
    do("Domination: score", workspace.panels["score"].bring_forward)
    do("Domination: the ghost", workspace.panels["score"].ghost.click)
    for text in ("Dark theme", "Presenter mode") * 2:
        do(f"With every workspace built: {text}", partial(command, text))
    do("Case base, after a change of theme", lambda: window.pages.switch_to("cases"))
    do("Welcome", window.welcome.greet)
    do("Manual", partial(command, "Manual"))
    prompts.choice = lambda *question: "&Discard"
    window.files.replaced.connect(window.lesson.viewer.skip)
    for title in shipped_lessons():
        do(f"Opening {title}", partial(command, f"Lesson: {title}"))
        assert window.app.contents.notes.lesson == title
        for stop in range(1, len(window.app.contents.notes.bookmarks)):
            do(f"A stop of {title}", partial(window.lesson.show_stop, stop))
    return found


def launch(window):
    timed(window, lambda: None)
    usable = time.time()
    wait(lambda: not COMPILER.unfinished)
    return {"usable": usable, "compiled": time.time()}


def drive():
    (window,) = [each for each in QApplication.topLevelWidgets() if hasattr(each, "app")]
    try:
        window.resize(1920, 1080)
        if sys.argv[1] != "launch":  # the demo opens playing
            window.pages.current.player.pause()
        print(json.dumps(globals()[sys.argv[1]](window, *sys.argv[2:])))
    finally:
        window.shut_down()
        QApplication.exit()


app.application()
QTimer.singleShot(0, drive)
app.launch()
