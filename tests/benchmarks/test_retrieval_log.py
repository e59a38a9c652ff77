"""What-ifs against real forks, and a retrieval log of 100,000 entries."""

import time
from dataclasses import replace

import pytest

import qtviz
from qtviz.agents.retrieval_log import retrieval_log
from qtviz.gui.app import opened_window, settle
from qtviz.gui.widgets.theme import DARK
from qtviz.runs.registry import game_named
from qtviz.runs.runner import Runner

MATCHES = {
    "domination": lambda: qtviz.play_domination(games=150),
    "corners": lambda: qtviz.play_gym("corners"),
}


@pytest.mark.parametrize("name", MATCHES)
def test_what_if(versus, name):
    match = MATCHES[name]()
    run, log = match.run, retrieval_log(match.run)
    step = int(log.steps[log.retrievals[-1]]) + 1

    match.what_if(step)  # loads the kernels

    def forks():
        """Only as far as 50 steps, which favours them in Gymnasium."""
        for seed in range(200):
            start = replace(run.until(step), settings=run.settings.changed(seed=seed))
            Runner(game_named(run.game), start).advance(50)

    title = f"A what-if of 100 pairs, {name}, {len(match.cases()):,} cases"
    versus(title, lambda: match.what_if(step), {"200 forks": forks})


def test_a_long_log(versus, qapp):
    run = qtviz.play_domination(preset="refined", switch_every=40, games=7500).run
    log = retrieval_log(run)
    size = f"{len(log):,} entries"
    versus(f"Read a log of {size}", lambda: retrieval_log(run))
    versus(f"Its confusion matrix, {size}", log.confusion)
    start = time.perf_counter()
    log.regrets()
    versus(f"Its {len(log.retrievals):,} regrets, the first time", time.perf_counter() - start)
    with opened_window(DARK, remembering=False) as window:
        window.resize(1600, 900)
        window.show()
        window.app.add(run, "domination")
        settle(window)
        workspace = window.pages.current
        panel = workspace.panels["retrieval-log"]
        panel.bring_forward()
        panel.entries.choose("all")
        settle(window)

        def jump():
            workspace.player.seek((workspace.player.cursor + 99_991) % run.steps)
            panel.refresh()
            panel.table.viewport().repaint()

        versus(f"Move through the list, {size}", jump)
