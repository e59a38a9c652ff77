"""Named axes, policy maps and convergence, on the command line and in Python."""

import numpy as np
import pytest

import qtviz as api

NAMES = ["--axes", "floor=2,row=2,column=3", "--action-names", "left,right,pick up"]


@pytest.fixture
def series(qtviz):
    """Eight checkpoints of 12 states. State 7 takes up action 2 at the third."""
    tables = np.tile([1.0, 0.0, 0.0], (8, 12, 1))
    tables[:, 6, 1], tables[2:, 7, 2] = 1, 5
    np.save("q.npy", tables)
    return tables


def test_analyze_gives_a_named_slice_and_names_the_rules(qtviz, series):
    for index in range(6):
        np.save(f"agent_{'abcdef'[index]}.npy", series[-1] * (index + 1))
    arguments = [
        "analyze",
        *(f"agent_{letter}.npy" for letter in "abcdef"),
        *NAMES,
        "--slice",
        "floor=1",
    ]
    found = qtviz.json(*arguments)
    assert found["policy_map"]["best_actions"] == [["←→", "pick up", "←"], ["←"] * 3]
    assert (found["policy_map"]["values"][0], found["convergence"]) == ([6, 30, 6], None)
    rules = [rule["rule"] for rule in found["rules"]]
    assert any(
        rule.startswith("At floor 1, row 0, column 1") and "pick up" in rule for rule in rules
    )
    assert "Best actions of agent_f.npy, at floor 1:" in qtviz.text(*arguments)
    assert "floor cannot be '2'" in qtviz.refusal(*arguments[:-1], "floor=2")
    assert "not checkpoints" in qtviz.refusal(*arguments, "--export", "convergence.csv")


def test_the_command_and_python_give_the_same_convergence(qtviz, series):
    found = qtviz.json("analyze", "q.npy", "--series", "--export", "settling.csv")["convergence"]
    findings = api.analyze(api.read_cases("q.npy", series=True))
    told = "The policy last changed at checkpoint 3, and held to checkpoint 8."
    assert found["answer"] == findings.convergence.attrs["answer"] == told
    assert told in qtviz.text("analyze", "q.npy", "--series")
    assert [row["changed_states"] for row in found["checkpoints"]] == [None, 0, 1, 0, 0, 0, 0, 0]
    assert findings.convergence["largest_change"].tolist()[1:4] == [0, 5, 0]
    assert found["runs"] == findings.settling.to_dict("records")
    assert found["runs"][0]["settled_at"] == 3
