"""What the cases agree on, from the command line and from Python."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import qtviz as api

ROWS = [
    [[1, 2, 20], [-1, -2, -100], [1, 2, 3], [0, 0, 0]],
    [[2, 3, 20], [-2, -1, -100], [3, 2, 1], [0, 0, 0]],
    [[1.5, 4, 20], [-1, -3, -100], [1, 2, 4], [0, 0, 0]],
]


@pytest.fixture
def files(qtviz):
    for name, table in zip("abc", ROWS, strict=True):
        np.save(f"{name}.npy", np.reshape(table, (2, 2, 3)))
    return ["a.npy", "b.npy", "c.npy"]


def test_the_verdicts_rules_and_policy_are_the_same_in_json_and_python(qtviz, files):
    found, own = qtviz.json("analyze", *files), api.analyze(api.read_cases(*files))
    assert [(s["status"], s["best_actions"], s["avoided_actions"]) for s in found["states"]] == [
        ("invariant", "2", "0; 1"),
        ("avoid-only", None, "2"),
        ("varies", None, None),
        ("no-evidence", None, None),
    ]
    preferred = [(r["state"], r["action"]) for r in found["rules"] if r["kind"] == "positive"]
    assert preferred == [("(0, 0)", "2")]
    assert found["policy"] == {"(0, 0)": "2", "(0, 1)": "0", "(1, 0)": "2", "(1, 1)": "0"}
    assert own.policy == found["policy"]
    assert own.invariants["status"].tolist() == [state["status"] for state in found["states"]]
    text = qtviz.text("analyze", *files, "--export", "policy.csv")
    assert "In 1 other state the cases agree only on what to avoid." in text
    assert dict(pd.read_csv("policy.csv", dtype=str).to_numpy()) == found["policy"]


def test_the_earlier_definitions_are_a_flag_away(qtviz, files):
    found = qtviz.json("analyze", *files, "--invariant-form", "shape", "--decisions-from", "rules")
    assert found["states"][1]["status"] == "invariant"
    assert set(found["policy"].values()) == {"2"}
    assert qtviz.json("analyze", *files, "--no-invariants")["policy"] == {}


@pytest.mark.parametrize("state", ["(0, 1)", "0,1", "1"])
def test_a_states_rows_come_under_their_mean(qtviz, files, state):
    mean, *rows = qtviz.json("analyze", *files, "--state", state)["state_rows"]
    assert {row["case"]: row["best_actions"] for row in rows} == dict(
        zip(files, "010", strict=True)
    )
    assert mean["2"] == pytest.approx(np.mean([t[1][2] - np.mean(t[1]) for t in ROWS]))
    own = api.analyze(api.read_cases(*files)).state_rows(state)
    assert own["2"].tolist() == pytest.approx([row["2"] for row in (mean, *rows)])
    assert "Q − row mean in state" in qtviz.text("analyze", *files, "--state", state)


def test_an_unknown_state_is_refused(files):
    with pytest.raises(api.QtvizError, match="no state '4'"):
        api.analyze(api.read_cases(*files)).state_rows(4)


def test_a_sampled_tree_says_so(qtviz, files):
    assert not qtviz.json("analyze", *files)["sampled"]
    found = qtviz.json("analyze", *files, "--tree-limit", 2, "--export", "tree.npy")
    assert (found["sampled"], found["sample_size"], len(np.load("tree.npy"))) == (True, 2, 2)
    own = api.analyze(api.read_cases(*files), tree_limit=2)
    assert (own.sampled, own.clusters["in_sample"].sum()) == (True, 2)
    assert "from a sample of 2" in repr(own)


def test_a_figure_shows_the_rows_of_the_state_that_was_asked_for(files):
    command = ["figure", *files, "--view", "state-rows", "--state", "0,1", "--out", "rows.svg"]
    subprocess.run([sys.executable, "-m", "qtviz", *command], check=True)
    title = "In state (0, 1), the cases agree only to avoid action 2"
    assert title in Path("rows.svg").read_text("utf-8")
