import math

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from qtviz.qcases import evidence
from qtviz.qcases.agreement import score_states
from qtviz.qcases.invariants import FORMS
from qtviz.qcases.rules import control_rules
from qtviz.qcases.settings import AnalysisSettings
from qtviz.qcases.wording import agreement
from tests.qcases import oracle
from tests.qcases.samples import KINDS, awkward, base_of

STRICT = AnalysisSettings(strict=True)


@pytest.mark.parametrize("kind", KINDS[:4])
@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("share", [1.0, 0.7])
def test_scores_equal_comparing_every_pair(kind, strict, share, monkeypatch):
    monkeypatch.setattr(evidence, "_BATCH_VALUES", 150)
    values, visits = awkward(kind, 2)
    base = base_of(values, visits, origins={"run": 0})
    found = score_states(base, AnalysisSettings(strict=strict, pair_share=share))
    assert np.isfinite(found.forms["shape"].scores).any()
    for state in range(values.shape[1]):
        cases = oracle.evidence(values, visits, state, strict)
        pairs = oracle.row_pairs(values, cases, state)
        assert found.support[state] == len(cases)
        if not pairs:
            assert {found.judge(form).statuses[state] for form in FORMS} == {"no-evidence"}
            continue
        alike, cosines = np.transpose(list(pairs.values()))
        reached = sorted(alike, reverse=True)[math.ceil(share * len(alike)) - 1]
        assert found.forms["value"].scores[state] == pytest.approx(reached)
        assert found.forms["shape"].scores[state] == pytest.approx(cosines.mean())
        for column, (form, each) in enumerate({"value": alike, "shape": cosines}.items()):
            assert found.forms[form].worst[state] == pytest.approx(each.min())
            named = pairs[tuple(found.forms[form].worst_pairs[state])]
            assert named[column] == pytest.approx(each.min())
        mean = oracle.mean_table(oracle.centre(values[cases, state]))
        assert found.means[state] == pytest.approx(np.nan_to_num(mean))
        if strict:
            bests = [oracle.best(row) for row in values[:, state] if np.isfinite(row).any()]
            votes = max(sum(action in best for best in bests) for action in range(5))
            assert found.forms["policy"].scores[state] == pytest.approx(votes / len(cases))


def test_pruning_never_misses_the_worst_pair():
    values = np.random.default_rng(0).standard_t(3, size=(700, 3, 4))
    found = score_states(base_of(values), AnalysisSettings(span=1000))
    for state in range(3):
        rows = oracle.centre(values[:, state])
        farthest = pdist(rows, "cityblock").max()
        assert found.forms["value"].worst[state] == pytest.approx(1 - farthest / 4000)
        assert found.forms["shape"].worst[state] == pytest.approx(1 - pdist(rows, "cosine").max())


def test_a_row_visited_once_and_then_inherited_is_no_evidence():
    values, visits = np.zeros((2, 200, 2, 3))
    values[:, :, 0], visits[:, 0, 0], visits[:, 1, 0] = 0.2, 1, 50
    values[:, 0, 0] += np.arange(200) / 1000
    base = base_of(values, visits)
    for form in FORMS:
        assert score_states(base).judge(form).statuses == ("no-evidence", "no-evidence")
    assert score_states(base, STRICT).judge("shape").statuses == ("invariant", "invariant")
    assert control_rules(score_states(base).judge()) == ()


def test_an_untried_action_is_not_the_agreed_best():
    values = [[[-1, -2, 0]], [[-2, -1, 0]], [[-3, -1, 0]]]
    base = base_of(values, 5 * (np.array(values) != 0))
    assert score_states(base).judge("policy").statuses == ("varies",)
    assert score_states(base, STRICT).judge("policy").statuses == ("invariant",)


def judged(*rows, **settings):
    """The verdicts on one state with these rows."""
    return score_states(base_of(np.array(rows)[:, None]), AnalysisSettings(**settings)).judge()


@pytest.mark.parametrize(
    ("rows", "status", "words"),
    [
        ([[1, 2, 20], [2, 3, 20], [1.5, 4, 20]], "invariant", "choose c"),
        ([[9, 1, 8], [9, 8, -50]], "invariant", "choose a"),
        ([[10, 9.9, 1], [9.9, 10, 2]], "invariant", "choose a or b"),
        ([[10, 10, 1], [7, 7, 2]], "invariant", "choose a or b"),
        ([[10, 10, 1], [7, 5, 2]], "invariant", "choose a"),
        ([[-1, -2, -100], [-2, -1, -100]], "avoid-only", "avoid c"),
        ([[10, 9.9, 1], [7, 10, 2]], "avoid-only", "avoid c"),
        ([[100, 99, 98], [99, 100, 98], [98, 99, 100]], "varies", ""),
        ([[1, 2, 3], [3, 2, 1]], "varies", ""),
    ],
)
def test_agreeing_on_the_best_differs_from_agreeing_on_what_to_avoid(rows, status, words):
    invariants = judged(*rows)
    assert (invariants.statuses, agreement(invariants, 0, "abc")) == ((status,), words)


def test_the_other_forms_keep_their_two_verdicts():
    scores = judged([-1, -2, -100], [-2, -1, -100]).scores
    assert [scores.judge(form, 0.9).statuses[0] for form in FORMS] == [
        *("avoid-only", "invariant", "invariant", "varies")
    ]


def test_a_lower_threshold_lets_a_few_rows_dissent():
    scores = judged(*([5 + case, 1, 2] for case in range(9)), [1, 5, 2]).scores
    assert [scores.judge("best", level).invariant[0] for level in (1, 0.9)] == [False, True]
    assert scores.forms["best"].worst_pairs[0].tolist() == [0, 9]


@pytest.mark.parametrize(("cases", "actions"), [(5, 27), (6, 4), (12, 4)])
def test_random_tables_seldom_agree_on_anything(cases, actions):
    values = np.random.default_rng(0).normal(size=(cases, 400, actions))
    assert score_states(base_of(values)).judge().agreed.mean() < 0.05


def test_copies_count_once_in_each_run():
    values = np.tile([[-3.0, -2, -3], [-2, -1, -3]], (6, 1, 1))
    for runs, support in ([0] * 6, 1), ([0, 0, 0, 1, 1, 1], 2), ([-1] * 6, 6):
        scores = score_states(base_of(values, origins={"run": runs}))
        assert scores.support.tolist() == [support] * 2
        assert scores.judge().invariant.all() == (support > 1)


def test_a_value_that_fills_whole_rows_is_where_the_tables_started():
    values = np.array([[[1, 2, 20], [20] * 3], [[2, 3, 20], [20] * 3]])
    assert score_states(base_of(values)).judge().statuses == ("avoid-only", "no-evidence")


def test_a_subset_names_its_worst_pair_by_id_and_counts_its_runs():
    values = [[[9, 0, 1]], [[3, 1, 2]], [[3, 1, 2]], [[4, 1, 2]], [[1, 9, 2]]]
    base = base_of(values, origins={"run": [0, 1, 2, 1, 3]})
    found = score_states(base.take([1, 2, 3, 4]))
    assert (found.support[0], found.runs[0]) == (4, 3)
    assert found.forms["policy"].worst_pairs[0].tolist() == [1, 4]
    assert score_states(base.take([1, 3])).judge("policy").statuses == ("invariant",)


def test_the_shuffled_level_exposes_rows_with_little_in_them():
    random = np.random.default_rng(0)
    values = 0.01 * random.normal(size=(8, 30, 6))
    values[:, :5] += 3 * np.arange(6)
    scores = score_states(base_of(values))
    value, shape = scores.judge("value", 0.99), scores.judge("shape")
    assert (value.invariant.sum(), value.shuffled_level) == (30, 25)
    assert (shape.invariant.sum(), shape.shuffled_level) == (5, 0)
    assert set(shape.ranking[:5]) == set(range(5))
    assert scores.judge("value").shuffled_level <= 0.05 * 30


def test_random_starting_values_that_never_changed_are_no_evidence():
    values = np.tile(np.random.default_rng(0).uniform(-2, 0, (6, 3)), (10, 1, 1))
    assert set(score_states(base_of(values)).judge().statuses) == {"no-evidence"}


def test_mountain_car(real_data):
    files = sorted((real_data / "qtables" / "series_mountaincar").glob("*.npy"))
    values = np.array([np.load(file) for file in files]).reshape(10, 400, 3)
    strict = score_states(base_of(values), STRICT).judge("value", 0.95)
    assert strict.invariant.sum() == 338
    assert strict.shuffled_level == pytest.approx(297, abs=10)
    never_updated = (values == values[0]).all(axis=0)
    assert never_updated.all(axis=1).sum() == 105
    scores = score_states(base_of(values))
    for form in FORMS:
        assert scores.judge(form).judged.tolist() == (~never_updated.all(axis=1)).tolist()
    assert not never_updated[scores.verdicts["state"], scores.verdicts["action"]].any()
