from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from qtviz import evaluate, read_matches


def test_a_run_is_scored_as_in_python_and_its_kept_cases_can_be_used(qtviz):
    qtviz.text("domination", "--games", 4, "--opponent", "hugger,greedy", "--out", "run.qtviz")
    found = qtviz.json("evaluate", "run.qtviz", "--seed", 3, "--keep", 3, "--out", "kept.qtviz")
    scores = evaluate(read_matches("run.qtviz")[0], seed=3).scores
    assert (found["cases"], found["situations"]) == (list(scores.index), ["hugger", "greedy"])
    assert found["scores"] == scores.to_numpy().tolist()
    assert qtviz.json("analyze", "kept.qtviz")["cases"] == found["kept"]
    started = qtviz.json("domination", "--cases", "kept.qtviz", "--no-storing", "--games", 1)
    assert started["cases"] == 3
    again = qtviz.json("evaluate", "kept.qtviz", "--seed", 3)
    assert again["scores"] == scores.loc[found["kept"]].to_numpy().tolist()


def test_imported_tables_need_an_environment_which_the_kept_file_remembers(qtviz):
    tables = np.random.default_rng(0).random((4, 16, 4))
    np.savez("q.npz", **dict(zip("abcde", [*tables, tables[0]], strict=True)))
    assert "--env" in qtviz.refusal("evaluate", "q.npz")
    named = "--env", "FrozenLake-v1", "--options", "is_slippery = true"
    text = qtviz.text("evaluate", "q.npz", *named, "--merge", 1, "--out", "kept.qtviz")
    assert "The return of 4 cases, over 500 episodes" in text
    assert qtviz.json("evaluate", "kept.qtviz")["cases"] == [f"q.npz:{name}" for name in "bcde"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--out", "kept.qtviz"], "--out needs --keep"),
        (["--keep", 1, "--out", "kept.csv"], "must end in .qtviz"),
        (["--keep", 1, "--out", "run.qtviz"], "--force"),
        ([], "has no cases to score"),
    ],
)
def test_refusals(qtviz, arguments, cause):
    qtviz.text("domination", "--games", 1, "--agent", "retaliate", "--out", "run.qtviz")
    assert cause in qtviz.refusal("evaluate", "run.qtviz", *arguments)


def test_the_log_is_pythons_and_bench_draws_the_retrieval_view(qtviz):
    qtviz.text("domination", "--games", 4, "--out", "run.qtviz")
    qtviz.json("evaluate", "run.qtviz", "--seed", 3, "--log", "log.json")
    expected = read_matches("run.qtviz")[0].retrievals(seed=3)
    written = pd.read_json("log.json", precise_float=True)
    assert list(written) == list(expected)
    assert written.regret.dropna().tolist() == expected.regret.dropna().tolist() != []
    qtviz.text("figure", "run.qtviz", "--view", "bench", "--out", "query.svg")
    assert "As a query" in Path("query.svg").read_text("utf-8")
