"""A click on a feature groups every view by it."""

import numpy as np
import pytest

import qtviz
from qtviz.gui.workspaces.case_base.grouping import group_colours
from qtviz.qcases.differences import group_differences
from qtviz.qcases.game import tables_run
from qtviz.qcases.groups import by_cluster
from tests.gui.driving import count_colour

RULES = np.array(["q", "sarsa"] * 12)
TABLES = np.array([3.0, 1, 0, 0]) + np.random.default_rng(0).normal(0, 0.2, (24, 3, 4, 4))
TABLES[1::2, 1, 1:3] = TABLES[1::2, 1, 1:3, ::-1]
DIFFERING = [5, 6]


@pytest.fixture
def grouped(user):
    features = {"noise": np.random.default_rng(1).random(24), "rule": RULES}
    user.add(tables_run(qtviz.case_base(TABLES, features=features), "agents"), "cases")
    bars = user.workspace.weights.bars
    assert bars.heading.title == "Which features matter? The tables vary with rule"
    assert (bars.shown.names, bars.shown.hollow.tolist()) == (["rule", "noise"], [False, True])
    user.click(bars, bars.pixel_at(0.01, 0.5))
    return user.workspace


def brought(user, panel):
    panel.bring_forward()
    user.settle()
    return panel


def test_the_policy_maps_lie_side_by_side_with_their_differences_marked(user, grouped):
    maps = grouped.values.maps
    assert grouped.values.in_front
    assert [table.title for table in maps.tables] == ["q (12 cases)", "sarsa (12 cases)"]
    assert maps.tables[1].table.values == pytest.approx(TABLES[1::2].mean(0).reshape(12, 4))
    assert np.flatnonzero(maps.marks[0].mask).tolist() == DIFFERING
    assert maps.heading.title == "By rule, best actions differ in 2 states"
    user.press("Esc")
    assert len(maps.tables) == 1


def test_the_mean_tables_and_the_strip_share_the_groups_and_colours(user, grouped):
    colours = group_colours(grouped.explorer.clustering)[:2]
    assert grouped.tree.plot.shown.strips[1].title == "rule"
    blocks = brought(user, grouped.centroids).heatmap
    assert [colour for _, colour in blocks.captions] == colours
    assert blocks.shown.marks[0].rows == DIFFERING
    user.choose(grouped.centroids.keep, "differing")
    assert grouped.centroids.states.tolist() == DIFFERING
    assert blocks.heading.title.endswith("differ in 2 states; 10 other states hidden")
    assert all(count_colour(grouped.tree.plot, colour) > 100 for colour in colours)

    user.choose(grouped.centroids.by, "noise")
    assert blocks.shown.marks[0].rows == []
    assert blocks.heading.title == "By noise, values differ in no state beyond chance"
    user.choose(grouped.centroids.by, "cluster")
    assert "prove nothing" in blocks.remark.text


def test_invariants_can_be_sought_within_a_group(user, grouped):
    panel = brought(user, grouped.invariants)
    user.choose(panel.scope, 1)
    assert panel.scope.currentText() == "sarsa"
    assert grouped.explorer.invariants(grouped.explorer.clustering).invariant.all()


def test_the_difference_is_between_the_groups(user, grouped):
    panel = brought(user, grouped.table)
    user.choose(panel.view, "difference")
    assert panel.heatmap.heading.title == "q (12 cases) minus sarsa (12 cases)"


def test_the_policy_map_says_when_the_differences_lie_on_another_slice(user):
    tables = np.array([3.0, 1, 0]) + np.random.default_rng(0).normal(0, 0.2, (24, 3, 3, 2, 3))
    tables[1::2, 2, 1, 1] = tables[1::2, 2, 1, 1, ::-1]
    base = qtviz.case_base(tables, features={"rule": ["q", "sarsa"] * 12})
    panel = user.add(tables_run(base, "agents"), "cases").values
    user.press("F")
    panel.bring_forward()
    user.settle()
    assert panel.maps.heading.title.endswith("in 1 state; none of them here, at axis 2 = 0")
    assert "(2, 1, 1), on another slice" in panel.maps.note()
    user.choose(panel.controls.values[0], 1)
    assert panel.maps.heading.title.endswith("differ in 1 state, at axis 2 = 1")


def test_cases_that_stand_alone_are_not_compared():
    tables = np.random.default_rng(0).normal([1, 0], 0.01, (13, 4, 2))
    tables[5:10, 0] = tables[10:, 1:] = [0, 1]
    base = qtviz.case_base(tables)
    found = group_differences(base, by_cluster(np.array([0] * 5 + [1] * 5 + [2, 3, 4])))
    assert (found.groups, found.in_policy.tolist()) == ((0, 1), [True, False, False, False])
    found = group_differences(base, by_cluster(np.array([0] * 10 + [1, 2, 3])))
    assert found.summary(policy=True) == "There is one cluster, and the other cases stand alone"
