"""The explorer in a small window, in large type, and with labels that need room."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTabBar

from qtviz.gui.widgets.style import apply_theme
from qtviz.gui.widgets.theme import DARK
from qtviz.qcases.game import tables_run
from qtviz.qcases.log import case_base
from tests.gui.clipping import clipped, shortened
from tests.gui.test_case_base import BASE, front, played
from tests.qcases.samples import base_of


def test_a_small_window_names_every_tab_and_gives_the_tree_the_matrixs_room(user):
    user.window.resize(960, 540)
    explorer = user.add(played(), "cases")
    assert user.window.size().toTuple() == (960, 540)
    bars = [bar for bar in explorer.findChildren(QTabBar) if not bar.visibleRegion().isEmpty()]
    left_out = {key for key, panel in explorer.panels.items() if panel.isHidden()}
    assert left_out == {"state-rows", "value-map", "convergence"}
    assert sum(bar.count() for bar in bars) == len(explorer.panels) - len(left_out)
    assert all(bar.sizeHint().width() <= bar.width() for bar in bars)

    plot = explorer.tree.plot
    alone = plot.view.height()
    assert (plot.pairs.matrix, plot.pairs.height()) == (None, 0)
    user.press("X")
    assert plot.pairs.matrix is not None
    assert plot.view.height() + plot.pairs.height() == alone

    weights = front(user, explorer.weights).bars
    user.click(weights, weights.pixel_at(0.01, 1.5))
    assert explorer.centroids.in_front
    assert explorer.centroids.by.value == weights.shown.names[1]


def test_the_matrix_comes_with_a_larger_window(user):
    user.window.resize(960, 540)
    plot = user.add(tables_run(BASE, "planted"), "cases").tree.plot
    user.window.resize(1366, 768)
    user.until(lambda: plot.pairs.matrix)
    assert plot.pairs.height() > 100


def test_the_dialog_of_findings_fits_a_small_screen(user):
    user.add(tables_run(case_base(played()).take(range(9)), "few"), "cases")
    found = []

    def look(dialog):
        found.extend([dialog.height() <= 540, clipped(dialog)])
        dialog.reject()

    user.answering(look)
    user.command("Let the decision tree play…")
    assert found == [True, []]


def test_every_rule_is_shown_whole_in_large_type(user):
    explorer = user.add(played(), "cases")
    explorer.explorer.change(invariant_threshold=0.3)
    apply_theme(replace(DARK, scale=2))
    listing = front(user, explorer.rules).listing
    room = listing.visualRect(listing.model().index(0, 0))
    sentences = [listing.model().index(row, 0).data() for row in range(listing.model().rowCount())]
    measure = listing.fontMetrics().boundingRect
    needed = max(measure(room, Qt.TextFlag.TextWordWrap, text).height() for text in sentences)
    assert 2 * listing.fontMetrics().height() < needed <= room.height()


def test_a_pair_shows_the_visited_states_and_a_click_selects_the_right_one(user):
    run = played()
    explorer, base = user.add(run, "cases"), case_base(run)
    explorer.explorer.show_pair(frozenset({3, 9}))
    user.settle()
    heatmap = explorer.pair.heatmap
    states = np.flatnonzero(base.tables.dense_visits()[[3, 9]].any(axis=(0, 2)))
    assert heatmap.shown.rows == [base.states[state] for state in states]
    user.click(heatmap, heatmap.pixel_at(0.5, len(states) - 0.5))
    assert explorer.explorer.selected.state == states[-1]


def test_names_of_one_length_get_the_room_of_the_widest(user):
    states = ("    ", "X  O", "XOXO", "WWWW", "i  i", "OOOO")
    base = replace(base_of(BASE.tables.dense()[:1]), states=states)
    assert shortened(user.add(tables_run(base, "boards"), "cases").table.heatmap) == []
