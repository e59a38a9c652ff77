"""A base gets a game's wording only if that game recognises its states and actions."""

from dataclasses import replace

import numpy as np
import pytest

from qtviz.domination.case_hooks import HOOKS as DOMINATION_HOOKS
from qtviz.qcases.agreement import score_states
from qtviz.qcases.decisions import decision_tree
from qtviz.qcases.game import TABLES
from qtviz.qcases.hooks import NO_HOOKS, CaseHooks, StatePart, base_hooks
from qtviz.qcases.rules import Rule
from qtviz.qcases.wording import sentences
from qtviz.runs.registry import registered
from tests.qcases.samples import base_of

LIGHTS = ("red", "amber", "green")
HOOKS = CaseHooks(
    recognises=lambda base: base.states == LIGHTS,
    describe_rule=lambda state, action, good: f"On {state}, {'never ' * (not good)}{action}.",
    state_parts=lambda base: [StatePart("green?", np.array([0, 0, 1]), ("no", "yes"))],
)


def test_a_registered_game_words_the_rules_and_asks_the_questions():
    base = base_of([[[2, 1], [2, 1], [1, 2]]] * 2, states=LIGHTS, actions=["stop", "go"])
    rules, invariants = [Rule(0, 1, False, -1, 2, 0)], score_states(base).judge()
    assert sentences(rules, base) == ["In state red, avoid action go."]
    with registered(replace(TABLES, name="traffic", case_hooks=f"{__name__}:HOOKS")):
        assert sentences(rules, base) == ["On red, never go."]
        root, *leaves = decision_tree(base, invariants).nodes
    assert root.question == "green?"
    assert [(leaf.answer, leaf.action) for leaf in leaves] == [("no", 0), ("yes", 1)]


@pytest.mark.parametrize(
    ("states", "actions", "hooks"),
    [
        (["E F U", "U U U"], ["3·1·1", "1·2·3"], DOMINATION_HOOKS),
        (["E F", "U U"], ["1·1·2·2", "2·2·2·2"], DOMINATION_HOOKS),
        (["E F U", "U U"], ["1·1", "1·2"], NO_HOOKS),
        (["E F", "U U"], ["1·1", "1·3"], NO_HOOKS),
        (["E F", "U U"], ["1·1", "1·1·2"], NO_HOOKS),
        (["low tide", "high tide"], ["1·1", "1·2"], NO_HOOKS),
    ],
)
def test_domination_recognises_only_its_own_labels(states, actions, hooks):
    assert base_hooks(base_of(np.zeros((1, 2, 2)), states=states, actions=actions)) is hooks
