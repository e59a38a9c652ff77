from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from qtviz.qcases.ancestry import ancestry
from qtviz.qcases.base import Feature
from qtviz.qcases.merge import merge_bases
from qtviz.runs.errors import SettingError
from tests.qcases.samples import base_of

NAN = np.nan
ONE = np.ones((1, 2, 2))


def test_cells_and_features_are_matched_by_name():
    first = base_of(
        [[[1, 2], [3, 0]]],
        features={"α": [0.1], Feature("map", levels=("x", "y")): [1]},
        states=["a", "b"],
        actions=["l", "r"],
    )
    second = base_of(
        [[[5, 6], [7, 8]]] * 2,
        features={Feature("map", levels=("z", "x")): [0, 1], "γ": [0.9, NAN]},
        states=["c", "a"],
        actions=["r", "l"],
    )
    merged = merge_bases(first, second)
    assert (merged.states, merged.actions) == (("a", "b", "c"), ("l", "r"))
    theirs = [[8, 7], [NAN, NAN], [6, 5]]
    assert_array_equal(merged.tables.dense(), [[[1, 2], [3, 0], [NAN, NAN]], theirs, theirs])
    assert merged.features[1].levels == ("x", "y", "z")
    assert_array_equal(merged.feature_values, [[0.1, 1, NAN], [NAN, 2, 0.9], [NAN, 0, NAN]])


def test_runs_stay_distinct_and_families_together():
    origins = {"run": 0, "parent": [-1, 0, 1], "opponent": [0, 1, -1]}
    values = np.arange(12).reshape(3, 2, 2)
    first = replace(base_of(values, values, origins=origins), opponents=("hugger", "spread"))
    merged = merge_bases(first, replace(first, opponents=("greedy", "hugger"), actions=("1", "0")))
    assert merged.origins["run"].tolist() == [0, 0, 0, 1, 1, 1]
    assert merged.origins["opponent"].tolist() == [0, 1, -1, 2, 0, -1]
    assert_array_equal(merged.tables.dense_visits(), [*values, *values[:, :, ::-1]])
    family = ancestry(merged)
    assert family.relatives(np.array([0])).tolist() == [0, 1, 2]
    assert family.relatives(np.array([4])).tolist() == [3, 4, 5]
    assert family.generations.tolist() == [0, 1, 2, 0, 1, 2]


def test_a_parent_that_left_or_is_not_older_is_no_parent():
    base = base_of(np.ones((4, 1, 2)), origins={"parent": [3, 0, 1, 2]})
    assert ancestry(base.take([0, 2, 3])).parents.tolist() == [-1, -1, 1]


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        (base_of(np.ones((1, 3, 2))), r"states differ \(2 against 3\)"),
        (base_of(ONE, actions=["l", "r"]), "no actions in common"),
        (base_of(ONE, ONE, states=["0", "x"]), "states differ"),
        (base_of(ONE, states=["0", "0"]), "share a label"),
        (base_of(ONE, grid=(2, 1)), "different grids"),
        (base_of(ONE, features={Feature("f", levels=("a",)): [0]}), "'f' is a category"),
    ],
)
def test_bases_that_do_not_fit_are_refused(second, cause):
    with pytest.raises(SettingError, match=cause):
        merge_bases(base_of(ONE, features={"f": [1]}, grid=(1, 2)), second)
