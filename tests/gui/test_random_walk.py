"""Seeded random use of the whole window. Set QTVIZ_WALK and QTVIZ_WALK_SEED for other walks.

Workers run beside it, so a seed gives similar walks, not equal ones. Each fault is printed with the
actions that led to it.
"""

import faulthandler
import os
import re
import time
import traceback
from dataclasses import replace
from itertools import cycle

import pytest
from PySide6.QtCore import qInstallMessageHandler
from PySide6.QtGui import QDesktopServices

from qtviz.domination import case_hooks
from qtviz.experiments.planning import plan_of
from qtviz.gui.shell import export_dialog
from qtviz.gui.workspaces.chess import match_dialog
from qtviz.gui.workspaces.experiments import form
from qtviz.runs.errors import QtvizError
from tests.chess.engines import is_running, started
from tests.gui.walk_starts import STARTS
from tests.gui.walker import Walker, weight_of

ACTIONS = int(os.environ.get("QTVIZ_WALK", 720))
SEED = int(os.environ.get("QTVIZ_WALK_SEED", 0))
ACTIONS_PER_START = min(250, ACTIONS // len(STARTS))
HANG_SECONDS = 240
"""The most that one start and its actions may take. They need about four."""


@pytest.fixture(autouse=True)
def small_work(monkeypatch):
    """Short runs, studies and videos, small pictures, and no browser."""

    def small_plan(study, scope):
        return plan_of(study, replace(scope, seeds=min(scope.seeds or 2, 2), games=2))

    monkeypatch.setattr(form, "plan_of", small_plan)
    monkeypatch.setattr(case_hooks, "_LIVE_GAMES", 4)
    monkeypatch.setattr(match_dialog, "_LIVE_GAMES", 4)
    monkeypatch.setattr(export_dialog, "_DEFAULT_STEPS", 1)
    monkeypatch.setattr(export_dialog, "USUAL_SPEED", 10)
    monkeypatch.setattr(export_dialog, "_PIXELS_WIDE", {})
    monkeypatch.setattr(export_dialog, "_USUAL_PIXELS_WIDE", 300)
    monkeypatch.setattr(export_dialog, "_PREVIEW_DELAY_MS", 10)
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: True)


@pytest.fixture
def watchdog(capfd):
    """Call it again and again, or every thread's stack is printed and the process ends."""
    with capfd.disabled():
        stderr = os.dup(2)
    yield lambda: faulthandler.dump_traceback_later(HANG_SECONDS, exit=True, file=stderr)
    faulthandler.cancel_dump_traceback_later()
    os.close(stderr)


@pytest.fixture
def warnings():
    """What Qt says. pytest-qt's log would keep every remark of the offscreen platform."""
    said = []

    def hear(kind, context, message):
        if not message.startswith("This plugin does not support"):
            said.append(f"Qt: {message}")

    before = qInstallMessageHandler(hear)
    yield said
    qInstallMessageHandler(before)


def is_refusal(error):
    """A message that the walk has earned, unlike a complaint about qtviz's own files."""
    earned = r".*\.(np[yz]|toml): it is not a qtviz file|.*saved.*: No such file"
    own_files = rf"damaged|Cannot write|Cannot open (?!{earned})"
    return isinstance(error, QtvizError) and not re.search(own_files, str(error))


def summary(walker, seconds, cpu):
    count = walker.done.total()
    kinds = [f"{n} {kind} ({walker.seconds[kind]:.0f} s)" for kind, n in walker.done.most_common()]
    commands = [text for text in walker.offered if weight_of(text) and not walker.commands[text]]
    return (
        f"\nSeed {SEED}: {count:,} actions in {seconds:.0f} s, with {cpu / count * 1e3:.1f} ms of "
        f"processor time each, and {walker.compared} comparisons with a redraw.\n"
        f"Actions: {', '.join(kinds)}\n"
        f"Dialogs: {sorted(walker.dialogs)}\n"
        f"Panels never drawn: {sorted(key for key, n in walker.panels.items() if not n)}\n"
        f"Commands never run: {sorted(c for c in commands if not c.startswith('Reopen'))}"
    )


def test_a_random_walk_meets_no_exception_warning_stale_picture_or_leak(
    watchdog, user, qtbot, warnings, capfd, tmp_path, installed_engine
):
    walker, faults = Walker(user, tmp_path, installed_engine, SEED), []
    starts, next_start = cycle(walker.random.sample(STARTS, len(STARTS))), 0
    began, cpu = time.monotonic(), sum(os.times()[:4])

    def engines():
        return sum(map(is_running, started(installed_engine)[-20:]))

    while (count := walker.done.total()) < ACTIONS:
        found = []
        with qtbot.capture_exceptions() as raised:
            if count >= next_start:
                watchdog()
                walker.start_afresh(next(starts))
                next_start += ACTIONS_PER_START
                found += ["Engines outlive their document."] * (engines() > 1)
            else:
                walker.act()
        errors = [error for _, error, _ in raised]
        errors += [error for error in user.window.errors if not is_refusal(error)]
        found += ["".join(traceback.format_exception(error)) for error in errors]
        found += warnings
        found += [f"A redraw changed {key}: see {tmp_path}." for key in walker.stale]
        warnings[:], user.window.errors[:], walker.stale = [], [], []
        if found:
            faults += found
            with capfd.disabled():
                print(f"\nFAULT at action {count}:", *walker.recent, *found, sep="\n", flush=True)
    walker.timer.stop()
    assert user.window.isVisible()
    user.window.shut_down()
    with capfd.disabled():
        print(summary(walker, time.monotonic() - began, sum(os.times()[:4]) - cpu))
    assert not any(map(is_running, started(installed_engine)))
    assert not faults + warnings
