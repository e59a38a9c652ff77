import json
from dataclasses import replace

import numpy as np
import pytest

from qtviz.qcases.agreement import score_states
from qtviz.qcases.analysis import analyze
from qtviz.qcases.clustering import build_tree
from qtviz.qcases.game import tables_run
from qtviz.qcases.log import case_base
from qtviz.qcases.settings import DEFAULTS, AnalysisSettings
from qtviz.runs.errors import SettingError
from qtviz.session import analyses
from qtviz.session.analyses import Analyses, finished_analyses, starting_settings
from qtviz.session.attributes import Attribute, matching
from qtviz.session.compiling import COMPILER
from qtviz.session.prepared_analysis import ClusteredCases, PreparedAnalysis
from tests.qcases.samples import awkward, base_of


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """An entry for each time that the kernels were needed."""
    rooms = []
    monkeypatch.setattr(COMPILER, "wait_for", lambda room, _: rooms.append(room))
    return rooms


@pytest.fixture(scope="module")
def stored(domination_run):
    return json.loads(json.dumps(finished_analyses(domination_run), allow_nan=False))


def test_stored_results_need_no_kernel_and_equal_computed_ones(domination_run, stored, waits):
    base = case_base(domination_run)
    prepared = PreparedAnalysis.of(base, DEFAULTS, Analyses(stored))
    scores, expected = prepared.scores(DEFAULTS, np.arange(len(base))), score_states(base)
    assert not waits
    assert prepared.tree.to_data() == build_tree(base).to_data()
    assert np.isinf(expected.forms["shape"].scores).any()
    for found, wanted in [
        (scores, expected),
        *zip(scores.forms.values(), expected.forms.values(), strict=True),
    ]:
        for name in vars(wanted).keys() - {"forms"}:
            assert np.array_equal(getattr(found, name), getattr(wanted, name))
            assert getattr(found, name).dtype == getattr(wanted, name).dtype


@pytest.mark.parametrize(
    ("change", "computed"),
    [
        ({"clusters": 3, "bins": 8, "invariant_form": "policy", "invariant_threshold": 0.5}, 0),
        ({"linkage": "average"}, 1),
        ({"similarity": "policy"}, 1),
        ({"ties": "optimistic"}, 1),
        ({"tree_limit": 20}, 1),
        ({"min_visits": 2}, 1),
        ({"strict": True}, 1),
        ({"pair_share": 0.5}, 1),
        ({"span": 100}, 2),
    ],
)
def test_a_stored_result_is_used_only_under_its_settings(
    domination_run, stored, waits, change, computed
):
    base, settings, cache = case_base(domination_run), DEFAULTS.changed(**change), Analyses(stored)
    for _ in range(2):
        assert cache.tree(base, settings).to_data() == build_tree(base, settings).to_data()
        assert cache.scores(base, settings).to_data() == score_states(base, settings).to_data()
    assert len(waits) == computed


@pytest.mark.parametrize("part", ["values", "visits"])
def test_a_stored_result_is_not_used_for_other_tables(domination_run, stored, waits, part):
    base = case_base(domination_run)
    changed = getattr(base.tables, part).copy()
    changed[0] += 1
    other, cache = replace(base, tables=replace(base.tables, **{part: changed})), Analyses(stored)
    cache.tree(other, DEFAULTS)
    cache.scores(other, DEFAULTS)
    assert len(waits) == 2


@pytest.mark.parametrize(
    "damage", [{"verdicts": [[99, 0, 2, 1.0]]}, {"means": [1]}, {"forms": {}}, {"support": "many"}]
)
def test_a_damaged_entry_is_computed_afresh(domination_run, stored, damage):
    base = case_base(domination_run)
    cache = Analyses({key: entry | damage | {"merges": []} for key, entry in stored.items()})
    assert cache.tree(base, DEFAULTS).to_data() == build_tree(base).to_data()
    assert cache.scores(base, DEFAULTS).to_data() == score_states(base).to_data()


def test_the_oldest_results_are_forgotten(monkeypatch, waits):
    monkeypatch.setattr(analyses, "_MAX_KEPT", 2)
    cache = Analyses()
    for seed in (0, 1, 0, 2, 0, 1):
        cache.tree(base_of(*awkward("dense", seed)), DEFAULTS)
    assert len(waits) == 4


def test_a_run_can_suggest_settings():
    run = tables_run(base_of(*awkward("dense", 0)), "tables")
    assert starting_settings(run) == DEFAULTS
    assert starting_settings(replace(run, about={"analysis": {"span": 100}})).span == 100
    for bad in ({"span": -1}, {"colour": 1}, [1]):
        with pytest.raises(SettingError):
            starting_settings(replace(run, about={"analysis": bad}))


def test_the_analysis_of_a_cut_equals_that_of_the_command(domination_run):
    base, settings = case_base(domination_run), AnalysisSettings(clusters=4, bins=3)
    clustering = ClusteredCases(PreparedAnalysis.of(base, settings, Analyses()), 4, None)
    found, expected = clustering.analysis(settings, np.arange(len(base))), analyze(base, settings)
    assert np.array_equal(found.cut.labels, expected.cut.labels)
    assert np.array_equal(found.weights.shares, expected.weights.shares)
    assert np.array_equal(found.effects.chance, expected.effects.chance)
    assert found.invariants.statuses == expected.invariants.statuses


COLUMNS = [
    Attribute.of_texts("Name", ["q10", "q2", "Best > rest", "q2"]),
    Attribute("own score", np.array([3, np.nan, -1, 7])),
]


def test_attributes_sort_naturally_with_unknown_values_last():
    assert COLUMNS[0].order(descending=False).tolist() == [2, 1, 3, 0]
    assert COLUMNS[1].order(descending=True).tolist() == [3, 0, 2, 1]


@pytest.mark.parametrize(
    ("query", "cases"),
    [
        ("", [0, 1, 2, 3]),
        ("Q", [0, 1, 3]),
        ("best > r", [2]),
        ("own score >= 3", [0, 3]),
        ("q2, own score>0", [3]),
        ("own score = −1", [2]),
        ("name = q1", []),
        ("own score > much", []),
    ],
)
def test_a_filter_takes_words_and_comparisons(query, cases):
    assert np.flatnonzero(matching(COLUMNS, query)).tolist() == cases
