"""Where the cases agree, as the window shows it."""

import numpy as np
import pytest

from qtviz.gui.widgets.theme import theme
from qtviz.qcases.game import tables_run
from tests.gui.driving import count_colour
from tests.qcases.samples import base_of

ACTIONS = ["up", "right", "down"]


def agents(count):
    """All go up in state 0. In state 1 all avoid down, and only the last goes right."""
    rows = [[-1, -5, -6], [-10, -14, -100], [-3, -3, -3], [0, 0, 0]]
    values = np.random.default_rng(0).normal(rows, [[0.1], [0.1], [1], [0]], (count, 4, 3))
    values[-1, 1, 1] = -8
    return values


def opened(user, count=12):
    user.window.resize(1500, 950)
    return user.add(tables_run(base_of(agents(count), actions=ACTIONS, grid=(2, 2)), "a"), "cases")


def shown(user, panel):
    panel.bring_forward()
    user.settle()
    return panel


def marks(heatmap):
    return {
        m.text: (m.shape, list(m.rows) or list(map(list, m.cells))) for m in heatmap.shown.marks
    }


def test_the_two_kinds_of_agreement_look_different_in_every_view(user):
    explorer = opened(user)
    ledger = shown(user, explorer.invariants).heatmap
    verdicts = ledger.entries[-1]
    assert list(verdicts.texts) == ["invariant: up", "avoid down", "varies"]
    assert len(set(verdicts.colours)) == 3
    assert {"value\n(paper)", "policy\n(paper)"} <= {each.title for each in ledger.entries}
    assert marks(ledger)["agreed best"] == ("outline", [[0, 0]])

    heatmap = shown(user, explorer.table).heatmap
    assert marks(heatmap) == {
        "invariant (1)": ("outline", [0]),
        "agree only on what to avoid (1)": ("cross", [[1, 2]]),
    }
    assert count_colour(heatmap, theme().finding) > 100
    explorer.explorer.cut(2)
    blocks = shown(user, explorer.centroids).heatmap
    assert marks(blocks)["agree only on what to avoid (1)"] == ("cross", [[1, 2], [1, 6]])
    outlined = {mark.colour: mark.mask.argmax() for mark in shown(user, explorer.values).maps.marks}
    assert outlined == {theme().finding: 0, theme().theirs: 1}


@pytest.mark.parametrize("count", [12, 900])
def test_a_click_on_a_mean_row_shows_each_cases_row_and_hides_no_dissent(user, count):
    explorer = opened(user, count)
    ledger = shown(user, explorer.invariants).heatmap
    user.click(ledger, ledger.pixel_at(0.5, 1.5))
    panel, centred = explorer.rows, agents(count)[:, 1] - agents(count)[:, 1].mean(1, keepdims=True)
    cells, cases = panel.heatmap.shown, panel.ids >= 0
    assert panel.in_front
    assert "agree only to avoid down" in cells.title
    assert list(cells.columns) == [f"up ({count - 1})", "right (1)", "down"]
    assert cells.values[0] == pytest.approx(centred.mean(axis=0))
    assert cells.values[cases] == pytest.approx(centred[panel.ids[cases]])
    (row,) = [row for row, action in marks(panel.heatmap)["the case's best action"][1] if action]
    user.click(panel.heatmap, panel.heatmap.pixel_at(1.5, row + 0.5))
    assert explorer.explorer.selected.cases == {count - 1}


def test_the_rows_follow_the_scope_and_say_when_there_are_none(user):
    explorer = opened(user)
    explorer.explorer.pick(np.arange(6))
    user.choose(shown(user, explorer.invariants).scope, "selected")
    explorer.explorer.show_rows(1)
    user.settle()
    assert explorer.rows.heatmap.shown.title == "In state 1, the cases choose up; 6 cases shown"
    explorer.explorer.show_rows(3)
    user.settle()
    assert "No case has visited 3" in explorer.rows.heatmap.message
