from itertools import combinations

import numpy as np
import pytest

from qtviz.qcases.base import Feature
from qtviz.qcases.gains import adjusted_rand_index, information_gains, opponent_agreement
from qtviz.qcases.groups import bin_features, by_features
from tests.qcases import oracle
from tests.qcases.samples import base_of

COLOUR = Feature("colour", levels=tuple("abcdefg"))


def featured(features, **origins):
    count = len(next(iter(features.values())))
    return base_of(np.zeros((count, 1, 2)), features=features, origins=origins)


@pytest.mark.parametrize(("clusters", "bins"), [(2, 4), (5, 3), (60, 64)])
def test_gains_equal_the_definition(clusters, bins):
    random = np.random.default_rng(clusters)
    labels = random.permutation(60) % clusters
    features = {
        "smooth": labels + random.normal(size=60),
        "lumpy": random.poisson(0.5, 60),
        "patchy": np.where(random.random(60) < 0.3, np.nan, random.random(60)),
        "absent": np.full(60, np.nan),
        "constant": np.ones(60),
        COLOUR: random.integers(7, size=60),
    }
    bits, weights = information_gains(bin_features(featured(features), bins), labels)
    expected = [oracle.gain(v, labels, 0 if f is COLOUR else bins) for f, v in features.items()]
    assert bits == pytest.approx(expected)
    assert weights.shares == pytest.approx(np.array(expected) / sum(expected))
    assert weights.reason == ""


def test_bins_and_their_distribution():
    nan = np.nan
    features = {
        "even": [8, 7, 6, 5, 4, 3, 2, 1],
        "rare": [0, 0, 0, 0, 0, 0, 1, nan],
        COLOUR: [6, 6, 6, 0, 0, 0, 0, 0],
    }
    even, rare, colour = bin_features(featured(features))
    assert even.labels == ("1 to 2", "3 to 4", "5 to 6", "7 to 8")
    assert rare.labels == ("0", "1")
    assert colour.labels == ("a", "g")
    counts = by_features(featured(features))[1].counts_by(np.repeat([0, 1], 4))
    assert counts.tolist() == [[4, 0, 0], [2, 1, 1]]


@pytest.mark.parametrize(
    ("column", "labels", "reason"),
    [
        ([1, 2, 3, 4], [0, 0, 0, 0], "fewer than two clusters"),
        ([1, 1, 1, 1], [0, 0, 1, 1], "no feature varies"),
        ([1, 2, 1, 2], [0, 0, 1, 1], "no feature says anything"),
    ],
)
def test_without_gain_weights_are_uniform_and_say_why(column, labels, reason):
    _, weights = information_gains(
        bin_features(featured({"a": column, "b": column})), np.array(labels)
    )
    assert weights.shares.tolist() == [0.5, 0.5]
    assert reason in weights.reason


def test_the_adjusted_rand_index_equals_counting_pairs():
    random = np.random.default_rng(0)
    first = random.integers(4, size=40)
    second = np.where(random.random(40) < 0.6, first, 4)
    same = np.array(
        [[x[i] == x[j] for i, j in combinations(range(40), 2)] for x in (first, second)]
    )
    expected = same[0].sum() * same[1].sum() / same.shape[1]
    index = (same.all(axis=0).sum() - expected) / (same.sum() / 2 - expected)
    assert adjusted_rand_index(first, second) == pytest.approx(index)


def test_agreement_with_opponents_leaves_out_unknown_ones():
    labels = np.array([0, 0, 1, 1, 0])
    assert opponent_agreement(featured({"a": labels}, opponent=[3, 3, 0, 0, -1]), labels) == 1
    assert opponent_agreement(featured({"a": labels}, opponent=2), labels) is None
