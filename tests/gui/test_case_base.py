"""The tree, the heatmaps, the weights and the invariants, and the selection that links them."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from qtviz.domination.game import DOMINATION, begin
from qtviz.domination.settings import DominationSettings
from qtviz.gui.model.player import MAX_SPEED
from qtviz.gui.widgets.arena_map import OwnersAxis
from qtviz.gui.widgets.theme import DARK
from qtviz.qcases.analysis import analyze
from qtviz.qcases.base import Feature
from qtviz.qcases.game import tables_run
from qtviz.qcases.log import case_base
from qtviz.qcases.settings import AnalysisSettings
from qtviz.runs.runner import Runner
from tests.gui.driving import colour_at, count_colour, rgb
from tests.qcases.samples import base_of

CTRL = Qt.KeyboardModifier.ControlModifier
GROUPS = np.repeat([0, 1, 2], [16, 12, 8])
PLANTED_STATES = [1, 4]


def planted():
    """Three clusters, which only `kind` tells apart, and two rows that they all share."""
    random = np.random.default_rng(1)
    centres = random.normal(size=(3, 6, 5))
    centres[:, PLANTED_STATES] = centres[0, PLANTED_STATES]
    values = centres[GROUPS] + 0.02 * random.normal(size=(len(GROUPS), 6, 5))
    features = {
        Feature("noise", "b", 1.0): random.random(len(GROUPS)),
        Feature("kind", "a", levels=("x", "y", "z")): GROUPS,
        Feature("flat", "b", 1.0): np.ones(len(GROUPS)),
    }
    return values, base_of(values, features=features)


VALUES, BASE = planted()
CENTRED = VALUES - VALUES.mean(axis=2, keepdims=True)


@pytest.fixture
def explorer(user):
    run = tables_run(BASE, "planted")
    return user.add(replace(run, about={**run.about, "analysis": {"clusters": 3}}), "cases")


def played():
    """Afresh each time: a run that a window has kept is paged from that window's file."""
    return Runner(DOMINATION, begin(DominationSettings(games=8, seed=3))).finish()


def selected(user):
    return sorted(user.workspace.explorer.selected.cases)


def front(user, panel):
    panel.bring_forward()
    user.settle()
    return panel


def type_into(user, box, text):
    box.setFocus()
    box.selectAll()
    QTest.keyClicks(box, text)
    QTest.keyClick(box, Qt.Key.Key_Return)
    user.settle()


def place_of(plot, case):
    return plot.shown.tree.layout.order.tolist().index(case) + 0.5


def on_cluster_strip(plot, case):
    return QPointF(plot.pixel_at(place_of(plot, case), 1).x(), plot.strips.scenePos().y() + 7)


def in_matrix(plot, row, column):
    area = plot.pairs.sceneBoundingRect()
    down = area.top() + area.height() * place_of(plot, row) / len(plot.shown.selected)
    return QPointF(plot.pixel_at(place_of(plot, column), 1).x(), down)


def test_the_first_picture_shows_exactly_what_was_planted(user, explorer):
    plot, bars = explorer.tree.plot, explorer.weights.bars
    assert plot.heading.title == "36 cases form 3 clusters"
    colours = [colour_at(plot, on_cluster_strip(plot, case)) for case in range(len(GROUPS))]
    assert len({(group, *colour) for group, colour in zip(GROUPS, colours, strict=True)}) == 3
    assert len(set(map(tuple, colours))) == 3

    assert bars.shown.names == ["noise", "flat", "kind"]
    assert bars.shown.hollow.tolist() == [True, True, False]
    assert colour_at(bars, bars.pixel_at(0.7, 2.5)) == rgb(DARK.finding)
    shares = np.bincount(GROUPS) / len(GROUPS)
    assert f"gain of {-(shares * np.log2(shares)).sum():.6g} bits" in bars.describe(
        QPointF(0.1, 2.5)
    )

    cells = explorer.table.heatmap.shown
    assert cells.values == pytest.approx(CENTRED[-1])
    assert [mark.rows for mark in cells.marks if mark.rows] == [PLANTED_STATES]
    assert count_colour(explorer.table.heatmap, DARK.finding) > 500


def test_the_cut_moves_by_dragging_typing_and_stepping_and_the_weights_follow(user, explorer):
    plot, tree = explorer.tree.plot, explorer.tree.plot.shown.tree

    def check(clusters):
        expected = analyze(BASE, AnalysisSettings(clusters=clusters, invariants=False))
        assert np.array_equal(plot.shown.cut.labels, expected.cut.labels)
        assert explorer.tree.clusters.value() == clusters
        weights = explorer.weights.bars.shown.lengths.sum(axis=1)
        assert weights == pytest.approx(expected.gains.weights.shares[[0, 2, 1]])

    user.choose(explorer.weights.weighting, "gain")
    user.drag(plot, *(plot.pixel_at(9, tree.cut_into(count).threshold) for count in (3, 2)))
    check(2)
    user.press("]")
    check(3)
    for _ in range(2):
        type_into(user, explorer.tree.clusters, "99")
        check(len(BASE))
    type_into(user, explorer.tree.clusters, "7")
    check(7)
    type_into(user, explorer.tree.threshold, f"{100 * tree.cut_into(2).threshold:.3f}")
    check(2)
    user.press("]")
    user.press("0")
    check(tree.default_cut.count)


def test_a_tree_that_is_squeezed_flat_can_still_be_hovered(explorer):
    plot = explorer.tree.plot
    plot.view.resize(plot.view.width(), 0)
    assert plot.view.height() == 0
    assert plot.describe(QPointF(20, 1))


def test_similarity_and_linkage_can_be_chosen(user, explorer):
    user.choose(explorer.tree.similarity, ("policy", "optimistic"))
    user.choose(explorer.tree.linkage, "complete")
    settings = AnalysisSettings(similarity="policy", ties="optimistic", linkage="complete")
    assert explorer.tree.plot.shown.tree.to_data() == analyze(BASE, settings).tree.to_data()


def test_subtrees_are_selected_and_every_view_follows(user, explorer):
    plot, table = explorer.tree.plot, explorer.table
    level = plot.shown.cut.threshold + 0.6 * (1 - plot.shown.cut.threshold)
    user.click(plot, plot.pixel_at(place_of(plot, 20), level))
    assert selected(user) == list(range(16, 28))
    assert table.heatmap.shown.values == pytest.approx(CENTRED[16:28].mean(axis=0))
    user.choose(table.view, "spread")
    assert table.heatmap.shown.values == pytest.approx(CENTRED[16:28].std(axis=0))

    user.click(plot, on_cluster_strip(plot, 30), CTRL)
    assert selected(user) == list(range(16, 36))
    user.choose(table.view, "difference")
    difference = CENTRED[16:28].mean(axis=0) - CENTRED[28:].mean(axis=0)
    assert np.abs(table.heatmap.shown.values) == pytest.approx(np.abs(difference))
    assert front(user, explorer.cases).listing.selected_rows() == list(range(16, 36))

    user.press("P")
    explorer.explorer.pick(np.array([3]))
    user.settle()
    assert table.heatmap.shown.values == pytest.approx(CENTRED[3] - CENTRED[16:].mean(axis=0))


def test_the_matrix_shares_the_leaf_order_and_a_click_opens_the_pair(user, explorer):
    plot = explorer.tree.plot
    expected = 1 - np.abs(CENTRED[2] - CENTRED[30]).mean() / np.ptp(VALUES)
    assert (
        plot.describe(plot.data_at(in_matrix(plot, 2, 30)))
        == f"2 and 30: {100 * expected:.6g}% similar"
    )
    drawn = colour_at(plot, in_matrix(plot, 2, 30))
    assert drawn == plot.pairs.matrix.scale.colours(np.array([[expected]]))[0, 0, :3].tolist()
    user.click(plot, in_matrix(plot, 2, 30))
    assert selected(user) == [2, 30]
    assert explorer.pair.in_front
    assert f"Value: {100 * expected:.2f}%" in explorer.pair.text.toPlainText()


def test_the_tree_zooms_and_pans_and_the_matrix_follows(user, explorer):
    plot = explorer.tree.plot
    user.press("Z")
    assert plot.stretch == pytest.approx((9, 27))
    start = on_cluster_strip(plot, plot.shown.tree.layout.order[18])
    user.drag(plot, start, start + QPointF(plot.view.width() / 2 + 8, 0))
    assert plot.stretch == pytest.approx((0, 18))
    assert plot.pairs.matrix.ids.tolist() == plot.shown.tree.layout.order[:18].tolist()
    assert not selected(user)


def test_centroids_lie_side_by_side_and_rows_can_be_filtered(user, explorer):
    panel, labels = front(user, explorer.centroids), explorer.tree.plot.shown.cut.labels
    for cluster in range(3):
        block = panel.heatmap.shown.values[:, 6 * cluster : 6 * cluster + 5]
        assert block == pytest.approx(CENTRED[labels == cluster].mean(axis=0))
    user.choose(panel.keep, "invariant")
    assert panel.heatmap.shown.rows == ["1", "4"]
    user.click(panel.heatmap, panel.heatmap.pixel_at(7.5, 1.5))
    assert explorer.explorer.selected.state == 4
    assert selected(user) == np.flatnonzero(labels == 1).tolist()
    user.choose(panel.keep, "all")
    user.choose(panel.order, "contrast")
    contrast = np.ptp([CENTRED[group == GROUPS].mean(axis=0) for group in range(3)], axis=(0, 2))
    assert panel.states.tolist() == np.argsort(-contrast).tolist()
    QTest.keyClicks(panel.search, "9")
    user.settle()
    assert "clear the filter" in panel.heatmap.message


def test_a_click_on_a_weight_shows_its_bins_and_colours_the_strip(user, explorer):
    bars, spread = explorer.weights.bars, explorer.distribution.bars
    assert np.sort(spread.shown.lengths).tolist() == [[0, 0, 0, 1]] * 3
    user.click(bars, bars.pixel_at(0.5, 0.5))
    assert spread.heading.title == "Do the clusters follow noise?"
    assert explorer.tree.plot.shown.strips[1].title == "noise"
    quarter = BASE.feature_values[:, 0].argsort().argsort() // 9
    first = explorer.tree.plot.shown.cut.labels == 0
    assert spread.shown.lengths[0, :4] == pytest.approx(np.bincount(quarter[first]) / first.sum())
    user.click(spread, spread.pixel_at(0.02, 0.5))
    assert selected(user) == np.flatnonzero(first & (quarter == 0)).tolist()


def test_invariants_are_ranked_and_one_click_opens_the_pair_that_breaks_one(user, explorer):
    panel = front(user, explorer.invariants)
    user.choose(panel.form, "shape")
    ledger, units = panel.heatmap, CENTRED / np.linalg.norm(CENTRED, axis=2, keepdims=True)
    cosines = np.einsum("isa,jsa->sij", units, units)
    ranking = np.argsort(-cosines.min(axis=(1, 2)))
    assert panel.states.tolist() == ranking.tolist()
    assert ledger.shown.values == pytest.approx(CENTRED.mean(axis=0)[ranking])
    columns = {each.title: each.texts for each in ledger.entries}
    assert [text.split(":")[0] for text in columns["verdict"]] == ["invariant"] * 2 + ["varies"] * 4
    assert columns["rows"] == ["36"] * 6
    assert {"shape", "value\n(paper)", "policy\n(paper)"} <= columns.keys()

    type_into(user, panel.threshold, "-1")
    assert "in 6 of 6 judged states" in ledger.heading.title
    type_into(user, panel.threshold, "0.8")
    user.choose(panel.scope, 1)
    assert ledger.heading.title.startswith("Comparing cluster 1")
    assert "in 6 of 6 judged states" in ledger.heading.title

    explorer.explorer.pick(np.arange(28))
    user.choose(panel.scope, "selected")
    state = panel.states[-1]
    user.click(
        ledger, QPointF(ledger.texts.sceneBoundingRect().center().x(), ledger.pixel_at(0, 5.5).y())
    )
    worst = np.unravel_index(cosines[state, :28, :28].argmin(), (28, 28))
    assert (selected(user), explorer.explorer.selected.state) == (sorted(worst), state)
    assert explorer.pair.in_front
    assert "Comparing 28 cases" in front(user, panel).heatmap.heading.title


def test_an_invariant_on_two_rows_is_marked_as_doubtful(user):
    explorer = user.add(tables_run(BASE.take([0, 20]), "two"), "cases")
    assert explorer.table.heatmap.shown.marks[0].text.startswith("invariant on under 5 rows")
    columns = {each.title: each.texts for each in front(user, explorer.invariants).heatmap.entries}
    assert (columns["verdict"][0], columns["rows"][0]) == ("invariant: action 2?", "2")


def test_keys_walk_through_clusters_states_and_features(user, explorer):
    for keys in ("C", "I", "Shift+F"):
        user.press(keys)
    now = explorer.explorer.selected
    assert (selected(user), now.feature) == (list(range(16)), 2)
    assert now.state in PLANTED_STATES
    user.press("N")
    assert selected(user) == [explorer.tree.plot.shown.tree.layout.order[1]]


def test_the_views_follow_a_live_run_and_its_cursor(user):
    user.app.add(begin(DominationSettings(games=4, seed=2)), "cases")
    user.player.set_speed(MAX_SPEED)
    user.press("Space")
    explorer, run = user.workspace, user.player.run
    for cursor in (run.steps, run.steps // 2):
        user.player.seek(cursor)
        user.settle()
        expected = analyze(case_base(run, cursor))
        assert explorer.tree.plot.shown.tree.to_data() == expected.tree.to_data()
        assert explorer.weights.bars.shown.lengths.sum(1) == pytest.approx(expected.effects.effects)
        user.choose(explorer.weights.weighting, "gain")
        assert f"index {expected.opponent_agreement:.2f}" in explorer.weights.bars.remark.text
        user.choose(explorer.weights.weighting, "effect")
    table = explorer.table
    assert isinstance(table.heatmap.row_axis, OwnersAxis)
    hidden = 27 - len(table.heatmap.shown.rows)
    assert table.heatmap.heading.title.endswith(f"; {hidden} unvisited states hidden")
    user.choose(table.keep, "all")
    table.heatmap.cell_hovered.emit(5, 1)
    assert table.preview.inset.heading.title == "In U F E, send bots to 1·1·2"
    user.add(tables_run(case_base(run), "imported"), "cases")
    table.heatmap.cell_hovered.emit(5, 2)
    assert table.preview.inset.isHidden()


def test_a_case_selected_in_the_domination_workspace_is_shown(user):
    run = played()
    user.add(run, "domination").model.follow_link("case:7")
    user.settle()
    user.choose(user.workspace.table.mode, "raw")
    user.choose(user.workspace.table.keep, "all")
    expected = case_base(run).tables.dense()[7]
    assert np.array_equal(user.workspace.table.heatmap.shown.values, expected)


def test_a_typed_cluster_count_outlasts_a_refresh_and_counts_at_the_next_click(user, explorer):
    box = explorer.tree.clusters
    user.window.activateWindow()
    QTest.qWaitForWindowActive(user.window)
    box.setFocus()
    box.selectAll()
    QTest.keyClicks(box, "7")
    explorer.invalidate()
    user.settle()
    assert box.text() == "7"
    user.click(explorer.weights.figure)
    assert explorer.explorer.clustering.cut.count == 7
