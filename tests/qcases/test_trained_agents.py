"""Invariants, rules and the decision tree on trained agents, against value iteration."""

import numpy as np
import pytest

import qtviz
from qtviz.qcases.agreement import score_states
from qtviz.qcases.decisions import decision_tree
from qtviz.qcases.rules import control_rules
from tests.qcases.mdps import from_gymnasium, maze, random_process, train

ROOMS = ["S..#.G", ".#....", "...#.."]
RANDOM = np.random.default_rng(0).random((8, 18, 4))
POPULATIONS = {
    "exactly converged": (maze(ROOMS), {"decay": 0, "epsilon": 1}),
    "optimistic start": (maze(ROOMS, step=0), {"decay": 0.1, "start": 15.0}),
    "random starts": (maze(ROOMS), {"decay": 0.1, "start": RANDOM}),
    "one random start": (maze(ROOMS), {"decay": 0.1, "start": RANDOM[0]}),
    "windy and slippery": (
        maze(["......", "S...G.", "......"], 0.2, wind=[0, 1, 1, 0, 0, 0]),
        {"epsilon": 1},
    ),
    "random process": (random_process(0, states=12), {}),
}


def check(base, process):
    invariants, optimal = score_states(base).judge(), process.optimal()
    rules = control_rules(invariants)
    assert np.mean([optimal[rule[:2]] for rule in rules if rule.good] or [0]) >= 0.98
    assert not any(optimal[rule[:2]] for rule in rules if not rule.good)
    theirs = np.mean([process.mean_return(table.argmax(axis=1)) for table in base.tables.dense()])
    assert process.mean_return(decision_tree(base, invariants).policy) >= theirs - abs(theirs) / 10


@pytest.mark.parametrize("name", POPULATIONS)
def test_rules_are_optimal_and_the_tree_earns_the_agents_return(name):
    process, options = POPULATIONS[name]
    tables, visits = train(process, agents=8, steps=6000, **options)
    check(qtviz.case_base(tables), process)
    check(qtviz.case_base(tables, visits=visits), process)


@pytest.mark.parametrize(
    ("folder", "pattern", "name", "options"),
    [
        ("taxi", "*", "Taxi-v4", {}),
        ("taxi", "*rain*", "Taxi-v4", {"is_rainy": True}),
        ("cliff_dry", "*", "CliffWalking-v1", {}),
        ("cliff_slippery", "*", "CliffWalking-v1", {"is_slippery": True}),
        ("lake", "g33_True*", "FrozenLake-v1", {}),
    ],
)
def test_the_same_holds_for_agents_from_gymnasium(real_data, folder, pattern, name, options):
    base = qtviz.read_cases(*sorted((real_data / "agents" / folder).glob(pattern)))
    check(base, from_gymnasium(name, 0.99, **options))


def test_on_the_edge_of_the_cliff_the_agents_agree_only_to_avoid_down(real_data):
    found = score_states(qtviz.read_cases(real_data / "agents" / "cliff_dry")).judge()
    assert set(found.statuses[25:34]) == {"avoid-only"}
    assert found.avoided[25:34].tolist() == [[False, False, True, False]] * 9


def test_every_taxi_agent_drops_the_passenger_off(real_data):
    base = qtviz.read_cases(real_data / "agents" / "taxi")
    rules = control_rules(score_states(base).judge())
    assert {rule.state for rule in rules if rule.good and rule.action == 5} == {16, 97, 418, 479}
