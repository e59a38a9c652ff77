"""The explorer without kernels, with slow work, and on awkward and real bases."""

import threading
import time
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPointF

from qtviz.files.store.contents import Contents
from qtviz.gui.figure_style import FigureStyle
from qtviz.gui.shell.figures import render
from qtviz.qcases.game import tables_run
from qtviz.qcases.log import case_base
from qtviz.session import analyses
from qtviz.session.compiling import COMPILER
from qtviz.session.document import WindowDocument
from tests.gui.test_case_base import BASE, CTRL, VALUES, front, played, selected
from tests.qcases.samples import base_of, learned


def test_a_stored_analysis_shows_while_the_kernels_still_compile(user, monkeypatch):
    run = played()

    def never_ready(room, progress):
        while True:
            progress(0.0)
            threading.Event().wait(0.01)

    stored = analyses.finished_analyses(run)
    monkeypatch.setattr(COMPILER, "wait_for", never_ready)
    monkeypatch.setattr(type(COMPILER), "unfinished", ["qcases"])
    contents = replace(Contents().with_run(run), analyses=stored)
    user.window.files.install(WindowDocument(contents), "Demo")
    explorer = user.window.pages.switch_to("cases")
    explorer.invariants.bring_forward()
    views = explorer.tree.figure, explorer.weights.figure, explorer.invariants.heatmap
    user.until(lambda: all(view.shown and not view.message for view in views))
    explorer.pair.bring_forward()
    user.until(lambda: "first launch" in explorer.pair.heatmap.message)
    assert "first launch" in explorer.tree.plot.pairs.message
    explorer.tree.clusters.setValue(7)
    user.until(lambda: explorer.tree.plot.heading.title.endswith("form 7 clusters"))


def test_only_the_panels_in_sight_are_built(user):
    explorer = user.add(tables_run(BASE, "planted"), "cases")
    built = {key for key, panel in explorer.panels.items() if panel.built}
    assert built == {"dendrogram", "heatmap", "weights", "distribution"}
    assert explorer.panels["centroids"].figure is explorer.centroids.heatmap


def test_a_step_that_leaves_the_base_as_it_was_redraws_nothing(user):
    run = played()
    explorer, stored = user.add(run, "cases"), int(run.record["cases"].read()["step"][-1])
    views = explorer.tree.plot, explorer.table.heatmap, explorer.weights.bars

    def drawn(cursor):
        user.player.seek(cursor)
        user.settle()
        return [view.shown for view in views]

    before = drawn(stored)
    assert drawn(stored - 1) == before
    assert not set(drawn(stored + 1)) & set(before)


def test_a_playing_run_is_surveyed_with_rests_and_the_last_moment_always_shows(user, monkeypatch):
    spans, build = [], analyses.build_tree

    def slow(*arguments):
        start = time.monotonic()
        time.sleep(0.1)
        spans.append((start, time.monotonic()))
        return build(*arguments)

    monkeypatch.setattr(analyses, "build_tree", slow)
    explorer = user.add(played(), "cases")
    user.player.seek(1)
    user.settle()
    user.player.set_speed(256)
    spans.clear()
    user.player.play()
    user.until(lambda: len(spans) > 1)
    assert spans[1][0] - spans[0][1] > 0.15
    user.player.pause()
    user.settle()
    cases = len(case_base(user.player.run, user.player.cursor))
    assert explorer.tree.plot.heading.title.startswith(f"{cases} cases")


def test_a_scattered_selection_shows_in_the_list_and_ctrl_adds_to_it(user):
    explorer = user.add(tables_run(BASE, "planted"), "cases")
    listing, even = front(user, explorer.cases).listing, list(range(0, len(BASE), 2))
    explorer.explorer.pick(np.array(even))
    user.settle()
    assert listing.selected_rows() == even
    user.click(listing, listing.visualRect(listing.model().index(1, 1)).center(), CTRL)
    assert selected(user) == sorted([1, *even])
    listing.selectAll()
    assert selected(user) == list(range(len(BASE)))


def test_slow_work_can_be_cancelled_and_never_lands_on_another_run(user, monkeypatch):
    free, build = threading.Event(), analyses.build_tree

    def slow(base, settings, progress):
        while len(base) == len(BASE) and not free.wait(0.005):
            progress(0.5)
        return build(base, settings)

    monkeypatch.setattr(analyses, "build_tree", slow)
    user.app.add(tables_run(BASE, "slow"), "cases")
    plot = user.workspace.tree.figure
    user.until(lambda: any(job.share == 0.5 for job in user.app.jobs.slow))
    user.press("Esc")
    assert "cancelled" in plot.message
    user.press("R", wait=False)
    user.until(lambda: user.app.jobs.running)
    user.app.add(tables_run(BASE.take(range(5)), "quick"), "cases")
    free.set()
    user.settle()
    assert plot.heading.title.startswith("5 cases")


def awkward_bases():
    random = np.random.default_rng(0)
    holed = np.where(random.random((9, 4, 3)) < 0.4, np.nan, random.normal(size=(9, 4, 3)))
    holed[0] = np.nan
    odd = {"same": np.ones(9), "<b>none</b>": np.full(9, np.nan)}
    return {
        "no cases": BASE.take([]),
        "one case": BASE.take([0]),
        "two cases": BASE.take([0, 1]),
        "identical": base_of(np.tile(VALUES[0], (9, 1, 1)), features=odd),
        "zeros": base_of(np.zeros((9, 1, 1)), features=odd),
        "missing": base_of(holed, features=odd),
        "tall": base_of(random.normal(size=(4, 500, 6))),
        "many": base_of(
            *learned(random, 5000, (4, 3)), features={"x": random.integers(0, 3, 5000)}
        ),
    }


@pytest.mark.parametrize("base", awkward_bases().values(), ids=awkward_bases())
def test_every_view_copes_with_awkward_bases(user, base):
    explorer = user.add(tables_run(base, "awkward"), "cases")
    for keys in ("I", "N", "F"):
        user.press(keys, wait=False)
    for key, panel in explorer.panels.items():
        figure = front(user, panel).figure
        assert b"<text" in render(panel, FigureStyle(600, 400, font_size=11), ".svg").picture
        if describe := getattr(figure, "describe", None):
            assert "nan" not in describe(QPointF(0.5, 0.5))
        if key in ("dendrogram", "heatmap", "centroids", "case-list", "distribution"):
            assert bool(figure.message) == (not len(base))


def test_a_sampled_tree_says_so(user):
    explorer = user.add(tables_run(BASE, "sampled"), "cases")
    explorer.explorer.change(tree_limit=10)
    user.settle()
    assert "a sample of 10" in explorer.tree.plot.heading.title


def test_real_checkpoints_open_with_their_grid_and_no_false_invariant(user, real_data):
    folder = real_data / "qtables" / "series_mountaincar"
    explorer = user.open(folder)
    assert "checkpoint 24,900" in explorer.convergence.curves.headline
    shown = explorer.values.maps.maps[0].values
    assert np.isclose(shown, np.load(folder / "24900-qtable.npy").max(axis=2)).all()
    assert "No evidence: 105 states" in front(user, explorer.invariants).heatmap.remark.text
