from itertools import product

import numpy as np
import pytest

from qtviz.qcases.agreement import score_states
from qtviz.qcases.decisions import decision_tree
from qtviz.qcases.rules import (
    Rule,
    always_bad,
    case_agreement,
    control_rules,
    recommended_actions,
    starting_table,
)
from qtviz.qcases.tables import QTables
from qtviz.qcases.wording import sentences
from qtviz.runs.errors import SettingError
from tests.qcases import oracle
from tests.qcases.samples import KINDS, awkward, base_of, learned

STATES = [" ".join(owners) for owners in product("UFE", repeat=3)]
ACTIONS = ["·".join(places) for places in product("123", repeat=3)]


def invariants_of(base, threshold=None):
    return score_states(base).judge("shape", threshold)


def preferring(wanted, width, **labels):
    """A base whose cases all prefer `wanted[state]`, and leave states with −1 unvisited."""
    wanted = np.array(wanted)
    values = np.random.default_rng(0).normal(0, 0.01, (4, len(wanted), width))
    values[:, np.arange(len(wanted)), wanted] += 1
    values[:, wanted < 0] = 0
    return base_of(values, **labels)


@pytest.mark.parametrize("counted", [True, False])
def test_only_actions_with_evidence_of_their_own_get_rules(counted):
    good, bad, untried, inherited, fickle = [9, 8, 9.5], [1, 2, 1.5], [0] * 3, [0.5] * 3, [2, 6, 5]
    values = np.transpose([[good, bad, untried, inherited, fickle]], (2, 0, 1))
    invariants = invariants_of(base_of(values, 5 * (values != 0) if counted else None))
    assert invariants.scores.means[0, 2] < 0
    rules = control_rules(invariants)
    assert [(rule.action, rule.good, rule.support) for rule in rules] == [
        (0, True, 3),
        (1, False, 3),
    ]
    assert always_bad(invariants).tolist() == [[False, True, False, False, False]]
    assert starting_table(invariants).tolist() == [[rules[0].margin, rules[1].margin, 0, 0, 0]]


@pytest.mark.parametrize("seed", range(5))
def test_rules_equal_checking_each_cell(seed):
    values, visits = learned(np.random.default_rng(seed), 20, (12, 6), updates=12)
    expected = {}
    for state, action in np.ndindex(values.shape[1:]):
        cases = oracle.evidence(values, visits, state, strict=False)
        tried = visits[:, state] > 0
        cases = [case for case in cases if tried[case, action] and tried[case].sum() > 1]
        leads = [values[c, state, action] - values[c, state, tried[c]].mean() for c in cases]
        if len(set(values[cases, state, action])) > 1 and len(set(np.sign(leads))) == 1:
            expected[state, action] = np.mean(leads)
    invariants = invariants_of(base_of(values, visits), threshold=-1)
    assert expected
    assert {rule[:2]: rule.margin for rule in control_rules(invariants)} == pytest.approx(expected)
    assert not always_bad(invariants).all(axis=1).any()


def test_a_state_that_varies_has_no_rules():
    base = base_of([[[1, 9, -9, 3]], [[2, -9, 9, 4]]])
    assert control_rules(invariants_of(base)) == ()
    assert control_rules(invariants_of(base, threshold=-1))


@pytest.mark.parametrize(
    ("state", "action", "good", "sentence"),
    [
        ("E E U", "3·3·3", False, "When the enemy holds 1 and 2, do not keep all bots at 3."),
        (
            "U U U",
            "1·2·3",
            True,
            "When nobody holds a location, send bot 1 to 1, bot 2 to 2 and bot 3 to 3.",
        ),
        (
            "E F U",
            "1·1·3",
            True,
            "When the enemy holds 1 and we hold 2, send bots 1 and 2 to 1 and bot 3 to 3.",
        ),
    ],
)
def test_sentences(state, action, good, sentence):
    rule = Rule(STATES.index(state), ACTIONS.index(action), good, 0, 2, 1)
    base = base_of(np.zeros((0, 27, 27)), states=STATES, actions=ACTIONS)
    assert sentences([rule], base) == [sentence]


def test_sentences_for_imported_tables():
    base = base_of(np.zeros((0, 2, 2)), actions=["left", "right"])
    assert sentences([Rule(1, 0, False, -1, 2, 0)], base) == ["In state 1, avoid action left."]


def test_the_decision_tree_asks_only_about_the_location_that_matters():
    truth = [{"U": 5, "F": 0, "E": 13}[state[2]] for state in STATES]
    base = preferring([-1, -1, *truth[2:]], 27, states=STATES, actions=ACTIONS)
    tree = decision_tree(base, invariants_of(base))
    assert tree.policy.tolist() == truth
    assert (tree.nodes[0].question, tree.nodes[0].support, tree.nodes[0].x) == ("location 2", 25, 1)
    leaves = [(node.answer, node.action, node.x, node.depth) for node in tree.nodes[1:]]
    assert leaves == [("enemy", 13, 0, 1), ("ours", 0, 1, 1), ("unowned", 5, 2, 1)]


def test_the_decision_tree_cuts_a_grid():
    base = preferring((np.arange(30) % 6 > 3).astype(int), 2, grid=(5, 6))
    root, low, high = decision_tree(base, invariants_of(base)).nodes
    assert (root.question, low.answer, high.answer, high.action) == ("axis 1", "≤ 3", "> 3", 1)


@pytest.mark.parametrize("labels", [{}, {"grid": (3, 9)}, {"states": STATES, "actions": ACTIONS}])
def test_the_decision_tree_keeps_every_recommendation(labels):
    wanted = np.random.default_rng(1).integers(-1, 3, 27)
    base = preferring(wanted, 27, **labels)
    invariants = invariants_of(base)
    assert recommended_actions(invariants).tolist() == wanted.tolist()
    policy = decision_tree(base, invariants).policy
    assert policy[wanted >= 0].tolist() == wanted[wanted >= 0].tolist()
    assert (policy >= 0).all()


@pytest.mark.parametrize("kind", KINDS[:4])
def test_agreement_is_the_mean_cosine_with_the_invariants(kind):
    values, visits = awkward(kind, 0)
    base = base_of(values, visits)
    invariants = invariants_of(base, threshold=-1)
    found = case_agreement(base.tables, invariants)
    for case, visited in enumerate(oracle.visited_rows(values, visits) & invariants.invariant):
        rows = zip(values[case, visited], invariants.scores.means[visited], strict=True)
        cosines = [oracle.cosine_similarity([row], [mean]) for row, mean in rows]
        assert found.states[case] == len(cosines)
        assert found.agreement[case] == pytest.approx((1 + np.mean(cosines or [0])) / 2)
    with pytest.raises(SettingError, match="do not fit"):
        case_agreement(QTables.from_dense(np.ones((1, 2, 2))), invariants)
