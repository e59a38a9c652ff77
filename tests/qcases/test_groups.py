import numpy as np
import pytest

import qtviz
from qtviz.qcases.differences import group_differences
from qtviz.qcases.groups import by_features
from tests.qcases import populations

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def planted(seed=0):
    """The rules choose differently in state 0, and only rank bad actions differently in state 1.

    Only one of them ever visits state 2.
    """
    random = np.random.default_rng(seed)
    tables = np.array([3.0, 1, 0]) + random.normal(0, 0.2, (24, 30, 3))
    tables[1::2, 0] = tables[1::2, 0, ::-1]
    tables[1::2, 1] = tables[1::2, 1][:, [0, 2, 1]]
    tables[1::2, 2] = 0
    features = {"rule": ["q", "sarsa"] * 12, "alpha": [0.1] * 20 + [0.2, 0.3, 0.3, None]}
    return qtviz.case_base(tables, features=features, actions=["left", "stay", "right"])


def test_groups_are_named_by_their_values():
    rule, alpha = by_features(planted())
    assert rule.titles == ("q", "sarsa")
    assert alpha.titles == ("alpha 0.1", "alpha 0.2", "alpha 0.3")
    assert alpha.sizes.tolist() == [20, 1, 2]


def test_only_states_that_really_differ_are_marked():
    found = qtviz.analyze(planted(), group_by="RULE")
    groups = found.groups
    assert np.flatnonzero(groups["policy_differs"]).tolist() == [0]
    assert np.flatnonzero(groups["values_differ"]).tolist() == [0, 1]
    assert groups[["q", "sarsa"]][:3].fillna("").to_numpy().tolist() == [
        ["left", "right"],
        ["left", "left"],
        ["left", ""],
    ]
    means = found.group_means.query("group == 'sarsa'")[["left", "stay", "right"]]
    assert means.to_numpy() == pytest.approx(planted().tables.dense()[1::2].mean(axis=0))


def test_an_unknown_grouping_lists_the_known_ones():
    with pytest.raises(qtviz.QtvizError, match="try cluster, rule, alpha"):
        qtviz.analyze(planted(), group_by="gamma")


@pytest.mark.parametrize("scenario", ["24 independent runs", "10 unnamed runs of 20"])
def test_a_random_label_marks_no_state(scenario):
    marked = 0
    for seed in range(15):
        base = populations.SCENARIOS[scenario](np.random.default_rng(seed))
        label = next(each for each in by_features(base) if each.name == "label")
        found = group_differences(base, label)
        marked += found.in_policy.any() or found.in_values.any()
    assert marked <= 1


def test_q_learning_and_sarsa_differ_along_the_cliff(real_data):
    agents = real_data / "agents"
    base = qtviz.read_cases(agents / "cliff_dry", features=agents / "cliff_dry.csv")
    groups = qtviz.analyze(base, group_by="algo").groups.set_index("state")
    edge = groups.loc[[f"(2, {column})" for column in range(1, 10)]]
    assert edge[["policy_differs", "values_differ"]].all(axis=None)
    assert set(zip(edge["qlearning"], edge["sarsa"], strict=True)) == {("1", "0")}
    assert not qtviz.analyze(base, group_by="noise").groups["policy_differs"].any()
