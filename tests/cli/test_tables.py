import csv
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import fcluster

import qtviz as api

# Table 2 of Hogg et al., "Discovering Feature Weights for Feature-based Indexing of Q-tables".
TABLE_2 = {
    "a": [[47, -10, -23, 45, 15], [3, -7, 15, 10, -41], [37, -26, 8, 13, -5]],
    "b": [[20, 5, 15, -35, -10], [12, -32, 27, -14, 5], [21, 30, -12, -42, 17]],
    "c": [[36, -14, -30, 40, 11], [0, 2, 17, 18, -20], [23, -17, 12, 7, -8]],
}


@pytest.fixture
def planted(qtviz):
    """Twelve tables in two groups that share state 0; the feature `kind` tells the groups apart."""
    random, folder = np.random.default_rng(1), Path("tables")
    folder.mkdir()
    groups = random.normal(size=(2, 5, 4)) * 5
    groups[:, 0], groups[1, 1:] = [9, 0, -4, -5], -groups[0, 1:]
    tables = groups[np.arange(12) % 2] + random.normal(size=(12, 5, 4)) * 0.01
    for number, table in enumerate(tables):
        np.save(folder / f"q{number}.npy", table)
    rows = (f"q{n}.npy,{'=AB'[: 2 + n % 2]},{n // 2 % 2}" for n in range(12))
    Path("features.csv").write_text("\n".join(["case,kind,noise", *rows]))
    return tables


def test_compare_gives_the_papers_figures(qtviz):
    for name, table in TABLE_2.items():
        np.savetxt(f"{name}.csv", table, delimiter=",")
    first, second = (
        qtviz.json("compare", "a.csv", other, "--span", 100) for other in ("b.csv", "c.csv")
    )
    assert [first["value"], second["value"]] == pytest.approx([0.7013, 0.9488], abs=5e-5)
    assert [first["policy"], second["policy"]] == pytest.approx([2 / 3, 1 / 3])
    assert qtviz.json("compare", "a.csv", "a.csv")["value"] == 1
    assert "0.7013" in qtviz.text("compare", "a.csv", "b.csv", "--span", 100)
    np.save("wide.npy", np.ones((3, 6)))
    assert "wide.npy" in qtviz.refusal("compare", "a.csv", "wide.npy")


def test_analyze_recovers_what_was_planted(qtviz, planted):
    found = qtviz.json("analyze", "tables", "--features", "features.csv")
    assert found["cases"] == [f"q{number}.npy" for number in range(12)]
    assert found["labels"] in ([0, 1] * 6, [1, 0] * 6)
    assert found["weights"] == pytest.approx({"kind": 1, "noise": 0})
    assert [state["status"] for state in found["states"]] == ["invariant"] + ["varies"] * 4
    assert len(set(qtviz.json("analyze", "tables", "--clusters", 5)["labels"])) == 5
    assert qtviz.json("analyze", "tables", "--no-invariants")["states"] == []
    assert "1 of 5 states" in qtviz.text("analyze", "tables", "--features", "features.csv")
    assert "not both" in qtviz.refusal("analyze", "tables", "--clusters", 2, "--threshold", 0.5)


def test_exports_read_back_equal(qtviz, planted):
    names = [
        "clusters.csv",
        "weights.json",
        "similarities.csv",
        "cases.csv",
        "tables.npz",
        "tree.npy",
    ]
    names += ["invariants.csv", "rules.csv", "decisions.csv", "tree=mine.nwk"]
    options = [part for name in names for part in ("--export", name)]
    found = qtviz.json("analyze", "tables", "--features", "features.csv", *options)
    assert pd.read_csv("clusters.csv")["cluster"].tolist() == found["labels"]
    assert json.loads(Path("weights.json").read_text()) == found["features"]
    assert pd.read_csv("invariants.csv")["status"].tolist() == [
        s["status"] for s in found["states"]
    ]
    assert (
        pd.read_csv("rules.csv")["rule"].tolist() == [rule["rule"] for rule in found["rules"]] != []
    )
    assert pd.read_csv("decisions.csv")["action"].astype(str).tolist() == [
        *found["policy"].values()
    ]
    matrix = pd.read_csv("similarities.csv", index_col=0)
    assert matrix.loc["q0.npy", "q1.npy"] == pytest.approx(
        api.compare(*planted[:2], span=np.ptp(planted)).value
    )
    assert np.array_equal(api.read_cases("tables.npz").tables.dense(), planted)
    assert fcluster(np.load("tree.npy"), 2, "maxclust").tolist() in ([1, 2] * 6, [2, 1] * 6)
    assert all(name in Path("mine.nwk").read_text() for name in found["cases"])
    with Path("cases.csv").open() as file:
        assert {row["kind"] for row in csv.DictReader(file)} == {"'=A", "'=AB"}
    assert "--force" in qtviz.refusal("analyze", "tables", "--export", "clusters.csv")
    assert "must end in" in qtviz.refusal("analyze", "tables", "--export", "weights.xlsx")


def test_info_describes_tables_games_and_documents(qtviz, planted):
    told = qtviz.json("info", "tables")
    assert [told[key] for key in ("cases", "states", "actions", "missing")] == [12, 5, 4, 0]
    assert told["sum"] == pytest.approx(planted.sum())
    np.save("series.npy", planted)
    assert qtviz.json("info", "series.npy", "--series")["cases"] == 12
    Path("g.PGN").write_text('[White "A\x1b[2J"]\n\n1. e4 e5 1-0\n\n[White "B"]\n\n1. e4 e4 *\n')
    games = qtviz.json("info", "g.PGN")
    assert games["games"][0] == {"white": "A\x1b[2J", "black": "?", "result": "1-0", "plies": 2}
    assert len(games["problems"]) == 1
    assert "\x1b" not in qtviz.text("info", "g.PGN")
    played = qtviz.json("domination", "--games", 2, "--out", "run.qtviz")
    stored = qtviz.json("info", "run.qtviz")
    assert (stored["cases"], stored["runs"][0]["games"]) == (played["cases"], 2)
    assert "cbretaliate" in qtviz.text("info", "run.qtviz")


def test_the_actions_flag_reads_flat_tables(qtviz, planted):
    for number, table in enumerate(planted):
        np.savetxt(f"flat{number}.txt", table.ravel())
    assert "actions option" in qtviz.refusal("info", "flat0.txt")
    told = qtviz.json("info", "flat0.txt", "--actions", 4)
    assert (told["states"], told["actions"]) == (5, 4)
    found = qtviz.json("analyze", *(f"flat{n}.txt" for n in range(12)), "--actions", 4)
    assert found["labels"] == qtviz.json("analyze", "tables")["labels"]
