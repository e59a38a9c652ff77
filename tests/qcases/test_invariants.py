import math

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from qtviz.qcases import evidence
from qtviz.qcases.agreement import score_states
from qtviz.qcases.invariants import FORMS
from qtviz.qcases.rules import control_rules
from qtviz.qcases.settings import AnalysisSettings
from tests.qcases import oracle
from tests.qcases.samples import KINDS, awkward, base_of

STRICT = AnalysisSettings(strict=True)


@pytest.mark.parametrize("kind", KINDS[:4])
@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("share", [1.0, 0.7])
def test_scores_equal_comparing_every_pair(kind, strict, share, monkeypatch):
    monkeypatch.setattr(evidence, "_BATCH_VALUES", 150)
    values, visits = awkward(kind, 2)
    found = score_states(base_of(values, visits), AnalysisSettings(strict=strict, pair_share=share))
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


def test_a_subset_names_its_worst_pair_by_id_and_counts_its_runs():
    values = [[[9, 0, 1]], [[3, 1, 2]], [[3, 1, 2]], [[4, 1, 2]], [[1, 9, 2]]]
    base = base_of(values, origins={"run": [0, 1, 2, 1, 3]})
    found = score_states(base.take([1, 2, 3, 4]))
    assert (found.support[0], found.runs[0]) == (3, 2)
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
        assert scores.judge(form).evident.tolist() == (~never_updated.all(axis=1)).tolist()
    assert not never_updated[scores.verdicts["state"], scores.verdicts["action"]].any()
