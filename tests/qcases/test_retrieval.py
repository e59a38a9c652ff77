import math

import numpy as np
import pytest

from qtviz.qcases.base import CaseBase, Feature
from qtviz.qcases.kernels.retrieval import shortlist, weigh
from qtviz.qcases.retrieval import rank, slopes_of
from qtviz.qcases.tables import QTables
from qtviz.runs.errors import SettingError

FEATURES = (
    Feature("size"),
    Feature("score", scale=4),
    Feature("share", scale=1),
    Feature("colour", scale=3, levels=("red", "green", "blue")),
)


def base_of(values):
    tables = QTables.from_dense(np.zeros((len(values), 1, 1)))
    return CaseBase.of(tables, features=FEATURES, feature_values=values)


def plain_similarity(query, values, weights):
    total = weight_sum = 0.0
    for feature, x, y, weight in zip(FEATURES, query, values, weights, strict=True):
        if math.isnan(x):
            continue
        weight_sum += weight
        if feature.levels or not feature.scale:
            total += weight * (x == y)
        elif not math.isnan(y):
            total += weight * max(0, 1 - abs(x - y) / feature.scale)
    return total / weight_sum if weight_sum else 0


def test_a_worked_example():
    ranking = rank(base_of([[3, 1, 0.5, 1], [3, 2, 1.0, 2], [2, 9, np.nan, 2]]), [3, 2, 0.75, 2])
    assert ranking.order.tolist() == [1, 0, 2]
    assert ranking.local_similarities.tolist() == [
        [1, 0.75, 0.75, 0],
        [1, 1, 0.75, 1],
        [0, 0, 0, 1],
    ]
    assert ranking.contributions.sum(axis=1).tolist() == [0.625, 0.9375, 0.25]


@pytest.mark.parametrize("count", [0, 1, 4, 300, 2500])
@pytest.mark.parametrize("seed", range(3))
def test_the_ranking_the_kernel_and_a_plain_loop_agree(count, seed):
    random = np.random.default_rng(seed)
    values = random.choice([0, 0.5, 1, 2, 7, np.nan], (count, 4))
    query, weights = random.choice([0, 1, 2, np.nan], 4), random.random(4)
    ranking = rank(base_of(values), query, weights)
    assert np.allclose(ranking.similarities, [plain_similarity(query, v, weights) for v in values])
    ids, sums = random.permutation(count), np.empty(count)
    columns = np.ascontiguousarray(values[ids].T)
    for own in (np.empty((4, 0)), np.repeat(ranking.weights[:, None], count, axis=1)):
        weigh(query, slopes_of(FEATURES), ranking.weights, own, columns, sums)
        assert sums.tolist() == ranking.similarities[ids].tolist()
        assert sums == pytest.approx(ranking.contributions[ids].sum(axis=1))
    best = np.empty(5, np.int64)
    found = shortlist(sums, np.ones(count), ids, 0.5, best, np.empty(5))
    assert ids[best[:found]].tolist() == ranking.order[:5].tolist()


def test_case_weights_reorder_only_the_cases_that_pass():
    sums, case_weights = np.array([0.9, 0.8, 0.75, 0.99, 0.7]), np.array([1, 2, 9, 0, 9.0])
    best, merits = np.empty(5, np.int64), np.empty(5)
    shortlist(sums, case_weights, np.arange(5), 0.75, best, merits)
    assert best.tolist() == [1, 0, 3, 2, 4]
    assert (merits > 0).tolist() == [True, True, False, False, False]


def test_no_features_and_no_query_score_zero():
    assert rank(CaseBase.of(QTables.from_dense(np.zeros((2, 1, 1)))), []).similarities.tolist() == [
        0,
        0,
    ]
    assert rank(base_of([[1, 1, 1, 1]]), [np.nan] * 4).similarities.tolist() == [0]


@pytest.mark.parametrize(
    ("query", "weights"),
    [([1], None), ([1] * 4, [1]), ([1] * 4, [-1] * 4), ([1] * 4, [np.nan] * 4)],
)
def test_a_query_or_weights_that_do_not_fit_are_refused(query, weights):
    with pytest.raises(SettingError, match="weights"):
        rank(base_of([[1, 1, 1, 1]]), query, weights)
