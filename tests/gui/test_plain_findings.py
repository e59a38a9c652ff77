"""The views of case bases and studies say what they found, and draw the difference that matters."""

from itertools import product

import numpy as np
import pytest

import qtviz
from qtviz.experiments.plan import RunKey
from qtviz.experiments.results import summarise
from qtviz.experiments.tables import finding
from qtviz.gui.widgets.theme import DARK, LIGHT
from qtviz.qcases.game import tables_run
from qtviz.runs.outcome import Outcome
from tests.experiments.studies import ARENA, planned
from tests.gui.driving import rgb


def shown(user, panel):
    panel.bring_forward()
    user.settle()
    return panel


@pytest.mark.parametrize("colours", [DARK, LIGHT], ids=lambda each: each.name)
def test_no_group_has_nearly_the_colour_of_a_cluster_or_a_team(colours):
    for group, other in product(
        colours.groups, (*colours.categories, colours.ours, colours.theirs)
    ):
        assert np.linalg.norm(np.subtract(rgb(group), rgb(other))) > 30


def test_lone_cases_are_counted_apart_and_a_numbered_action_is_called_one(user):
    noise = np.random.default_rng(0).normal(size=(12, 6, 3))
    tables = noise * np.repeat([0.01, 1], [8, 4])[:, None, None] + [0, 0, 20]
    cases = user.add(tables_run(qtviz.case_base(tables), "agents"), "cases")
    assert cases.weights.isHidden()  # the cases have no features
    cases.explorer.cut(5)
    user.settle()
    assert cases.tree.plot.heading.title == "12 cases: 8 form 1 cluster and 4 stand alone"
    bars = shown(user, cases.distribution).bars
    assert [name.split()[1] for name in bars.shown.names] == ["(8)", "(4)"]
    user.click(bars, bars.pixel_at(0.1, 1.5))
    assert cases.explorer.selected.cases == {8, 9, 10, 11}
    user.window.pages.show_only(["invariants"])
    assert set(shown(user, cases.invariants).heatmap.entries[-1].texts) == {"invariant: action 2"}


def test_a_large_pair_shows_only_its_disagreements_and_a_large_tree_only_its_top(user):
    tables = np.repeat(np.random.default_rng(0).normal(size=(1, 12, 12, 3)), 2, axis=0)
    tables[1, 0, [3, 7]] *= -1
    cases = user.add(tables_run(qtviz.case_base(tables), "agents"), "cases")
    cells = shown(user, cases.pair).heatmap.shown
    assert cells.title.startswith("The two choose differently in 2 of the 144 states")
    assert cells.rows == ["(0, 3)", "(0, 7)"]
    view = shown(user, cases.decisions).view
    parents = {node.parent for node in view.nodes}
    ends = [node for index, node in enumerate(view.nodes) if index not in parents]
    assert 2 < len(ends) <= view.room[0]
    assert sum(node.support for node in ends) == view.nodes[0].support
    top = len(view.nodes)
    user.click(cases.decisions.whole)
    assert len(view.nodes) > 2 * top


@pytest.mark.parametrize(
    ("gaps", "sentence"),
    [
        ([0.02, 0.021, 0.019], "Score share: CBRetaliate is 2 points above Retaliate"),
        ([0.1, -0.1, 0.06], "Score share: no clear difference between CBRetaliate and Retaliate"),
    ],
)
def test_a_study_states_only_clear_differences_and_pairs_its_curves(tmp_path, gaps, sentence):
    plan = planned(tmp_path, ARENA)
    (part,), outcomes = plan.parts, {}
    for cell, (seed, luck, gap) in product(
        (0, 1), zip(part.seeds, (0.2, 0.5, 0.7), gaps, strict=True)
    ):
        value = luck + cell * gap
        outcomes[RunKey(0, cell, seed)] = Outcome(
            measures=dict.fromkeys(part.measures, value),
            x=(1, 2),
            curves=dict.fromkeys(part.spec_class.CURVES, (luck, value)),
        )
    (result,) = summarise(plan, outcomes).parts
    assert finding(result.measures[part.measures[0]]) == sentence
    for leads in result.leads.values():
        assert list(leads) == [1]
        assert leads[1].y.mean == pytest.approx([0, np.mean(gaps)])
