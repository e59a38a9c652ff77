from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.stats import entropy

from qtviz.qcases.agreement import score_states
from qtviz.qcases.base import StateAxis
from qtviz.qcases.decisions import decision_tree
from qtviz.qcases.invariants import FORMS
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
    good, bad, untried, middling, fickle = [9, 8, 9.5], [1, 2, 1.5], [0] * 3, [7, 7.5, 8], [2, 7, 5]
    values = np.transpose([[good, bad, untried, middling, fickle]], (2, 0, 1))
    invariants = score_states(base_of(values, 5 * (values != 0) if counted else None)).judge()
    assert invariants.scores.means[0, 2] < 0
    bad, good = rules = control_rules(invariants)
    assert [(rule.action, rule.good, rule.support) for rule in rules] == [
        (1, False, 3),
        (0, True, 3),
    ]
    assert always_bad(invariants).tolist() == [[False, True, False, False, False]]
    assert starting_table(invariants).tolist() == [[good.margin, bad.margin, 0, 0, 0]]


@pytest.mark.parametrize("form", FORMS)
def test_prefer_names_only_the_best_action_even_if_all_share_its_value(form):
    scores = score_states(base_of([[[1, 2, 20]], [[2, 3, 20]], [[1.5, 4, 20]]]))
    rules = control_rules(scores.judge(form, 0.8))
    assert {(rule.action, rule.good) for rule in rules} == {(2, True), (0, False), (1, False)}


def test_a_value_from_one_inherited_visit_gives_no_rule():
    values = np.array([[[1, 2, 20]], [[2, 3, 20]], [[1.5, 4, 20]]])
    for visits, preferred in (1, []), (5, [2]):
        base = base_of(values, np.broadcast_to([5, 5, visits], values.shape))
        rules = control_rules(score_states(base).judge())
        assert [rule.action for rule in rules if rule.good] == preferred


@pytest.mark.parametrize("seed", range(5))
def test_rules_equal_checking_each_cell(seed):
    values, visits = learned(np.random.default_rng(seed), 8, (12, 4), updates=30)
    counting = [oracle.evidence(values, visits, state, strict=False) for state in range(12)]
    gaps = values.max(axis=2, keepdims=True) - values
    pooled = np.concatenate([gaps[cases, state].ravel() for state, cases in enumerate(counting)])
    tied = gaps <= np.minimum(np.abs(values + gaps) / 20, np.median(pooled[pooled > 0]) / 10)
    expected = {}
    for state, action in np.ndindex(values.shape[1:]):
        rows, tried = values[:, state], visits[:, state] > 0
        every = counting[state]
        cases = [case for case in every if tried[case, action] and tried[case].sum() > 1]
        leads = np.array([rows[c, action] - rows[c, tried[c]].mean() for c in cases])
        best = all(tried[c, action] and rows[c].argmax() == action for c in every)
        settled = [c for c in cases if visits[c, state, action] >= 5]
        support = len(settled) + len({rows[c, action] for c in cases if c not in settled})
        if support > 1 and (best or ((leads < 0) & ~tied[cases, state, action]).all()):
            expected[state, action] = leads.mean()
    invariants = invariants_of(base_of(values, visits, origins={"run": 0}), threshold=-1)
    assert expected
    assert {rule[:2]: rule.margin for rule in control_rules(invariants)} == pytest.approx(expected)
    assert not always_bad(invariants).all(axis=1).any()


def test_a_state_that_varies_has_no_rules():
    base = base_of([[[-7, 9, -9, 3]], [[-8, -9, 9, 4]]])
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


def test_the_decision_tree_asks_about_axes_by_name():
    base = preferring([0, 1, 0, 0, 1, 0, 2, 2, 2], 3, grid=(3, 3))
    axes = StateAxis("speed", ("-1", "0.5", "2")), StateAxis("light", ("red", "amber", "green"))
    nodes = decision_tree(replace(base, axes=axes), invariants_of(base)).nodes
    assert [(node.answer, node.question or node.action) for node in nodes] == [
        *(("", "speed"), ("≤ 0.5", "light")),
        *(("red", 0), ("amber", 1), ("green", 0), ("> 0.5", 2)),
    ]


@pytest.mark.parametrize("seed", range(5))
def test_each_question_gains_the_most_and_leads_to_the_policy(seed):
    wanted = np.random.default_rng(seed).integers(-1, 3, 120)
    base, places = preferring(wanted, 3, grid=(4, 6, 5)), np.indices((4, 6, 5)).reshape(3, -1)
    tree = decision_tree(base, invariants_of(base))

    def left(here, below):
        sides = (wanted[here & (wanted >= 0) & side] for side in (below, ~below))
        return sum(len(side) * entropy(np.bincount(side)) for side in sides if len(side))

    reached = [np.ones(120, bool)]
    for node in tree.nodes[1:]:
        here, axis = reached[node.parent], int(tree.nodes[node.parent].question[-1])
        below = places[axis] <= int(node.answer[2:])
        least = min(left(here, codes <= cut) for codes in places for cut in range(5))
        assert left(here, below) == pytest.approx(least)
        reached.append(here & (below if node.answer[0] == "≤" else ~below))
        assert node.support == (wanted[reached[-1]] >= 0).sum()
        assert node.question or (tree.policy[reached[-1]] == node.action).all()


def test_where_the_cases_differ_the_tree_follows_most_of_them_unless_it_is_of_rules_alone():
    values = [[[1, 5, 2], [1, 2, 3]], [[2, 6, 1], [2, 1, 4]], [[1, 7, 3], [90, 1, 2]]]
    base = base_of(values)
    invariants = score_states(base).judge()
    tree = decision_tree(base, invariants)
    assert (tree.policy.tolist(), tree.nodes[0].support, tree.nodes[0].rules) == ([1, 2], 2, 1)
    assert decision_tree(base, invariants, "rules").policy.tolist() == [1, 1]


def test_the_tree_takes_the_only_action_that_a_state_allows():
    base = base_of([[[1, 5], [3, np.nan]], [[2, 6], [3, np.nan]]])
    assert decision_tree(base, score_states(base).judge()).policy.tolist() == [1, 0]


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
