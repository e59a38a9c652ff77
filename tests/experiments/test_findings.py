import csv
from html.parser import HTMLParser

import numpy as np
import pytest
from scipy import stats

from qtviz.experiments.estimates import estimate, estimate_share
from qtviz.experiments.findings import findings_of
from qtviz.experiments.outcome import Outcome
from qtviz.experiments.report import write_report
from qtviz.experiments.tables import spelled_rows, write_tables
from qtviz.experiments.verdicts import verdicts
from tests.experiments.studies import ARENA, planned, played


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_intervals_are_those_of_scipy_and_leave_out_missing_runs():
    values = np.random.default_rng(0).normal(size=(4, 7))
    values[1, 2:5], values[2, 1:], values[3] = np.nan, np.nan, np.nan
    runs, mean, low, high = estimate(values)
    assert runs.tolist() == [7, 4, 1, 0]
    for row in (0, 1):
        expected = stats.ttest_1samp(values[row], 0, nan_policy="omit").confidence_interval()
        assert (low[row], high[row]) == pytest.approx(expected)
    assert mean[2] == values[2, 0]
    assert np.isnan([*low[2:], *high[2:], mean[3]]).all()


@pytest.mark.parametrize("yeses", [0, 3, 10])
def test_a_yes_or_no_gets_wilsons_interval(yeses):
    _, _, low, high = estimate_share(np.array([[1.0] * yeses + [0.0] * (10 - yeses)]))
    expected = stats.binomtest(yeses, 10).proportion_ci(method="wilson")
    assert (low[0], high[0]) == pytest.approx(expected)


def test_the_tables_agree_with_paired_tests_on_the_runs(tmp_path):
    plan = planned(tmp_path, "grid = { bots = [2, 3] }" + ARENA, seeds=4)
    outcomes = played(plan, tmp_path)
    del outcomes[plan.units()[2]]
    write_tables(findings_of(plan, outcomes), tmp_path)
    runs = [row for row in table(tmp_path / "runs.csv") if row["measure"] == "share"]
    ours, theirs = (
        {r["seed"]: float(r["value"]) for r in runs if (r["condition"], r["bots"]) == (name, "3")}
        for name in ("CBRetaliate", "Retaliate")
    )
    paired = stats.ttest_rel([ours[seed] for seed in theirs], list(theirs.values()))
    wanted = {"condition": "CBRetaliate", "bots": "3", "measure": "share"}.items()
    (summary,) = [row for row in table(tmp_path / "summary.csv") if wanted <= row.items()]
    (pair,) = [row for row in table(tmp_path / "differences.csv") if wanted <= row.items()]
    assert (summary["n"], summary["pairs"], summary["baseline"]) == ("4", "3", "Retaliate")
    assert float(summary["median"]) == pytest.approx(np.median(list(ours.values())))
    for edges in (
        map(summary.get, ("difference_low", "difference_high")),
        (pair["low"], pair["high"]),
    ):
        assert [float(edge) for edge in edges] == pytest.approx(paired.confidence_interval())
    last = table(tmp_path / "curves.csv")[-1]
    assert (last["curve"], last["x"]) == ("share_so_far", "6")
    assert float(last["low"]) == pytest.approx(float(summary["low"]))
    assert not (tmp_path / "lines.csv").exists()


def test_a_measure_that_a_condition_lacks_is_blank_not_zero(tmp_path):
    plan = planned(tmp_path, ARENA)
    measured = findings_of(plan, played(plan, tmp_path)).parts[0].measures["reuse"]
    assert spelled_rows(measured)[0][:5] == ("Retaliate", "0", "–", "–", "–")


def test_a_users_text_stays_text_in_the_report_and_the_tables(tmp_path):
    name = "=SUM(1)<script>&"
    plan = planned(tmp_path, ARENA.replace("\nRetaliate =", f'\n"{name}" ='))
    findings = findings_of(plan, played(plan, tmp_path))
    write_tables(findings, tmp_path)
    (tmp_path / "figures" / "part1-share-means.svg").write_text("<svg/>")
    tags, texts = [], []
    page = HTMLParser()
    page.handle_starttag, page.handle_data = lambda *tag: tags.append(tag), texts.append
    page.feed(write_report(findings, tmp_path).read_text("utf-8"))
    assert "script" not in dict(tags)
    addresses = [value for _, own in tags for key, value in own if key in ("src", "href")]
    assert [each.split(";")[0] for each in addresses] == ["#part1", "data:image/svg+xml"]
    assert texts.index("Findings") < texts.index("Results")
    assert {name, "A small <b>study</b>"} <= set(texts)
    assert all(
        fact in "".join(texts) for fact in (plan.version, "score_limit = 60", "seeds 1000 to 1002")
    )
    assert table(tmp_path / "runs.csv")[0]["condition"] == f"'{name}"


def test_verdicts_name_only_clear_differences_and_where_they_hold(tmp_path):
    text = """
    kind = "clusters"
    seeds = 3
    grid = { window = [2, 3] }
    conditions = { base = {}, up = {}, mixed = {}, noisy = {}, lone = {} }
    """
    values = {
        "base": [[0.1, 0.2, 0.3], [0.3, 0.4, 0.5]],
        "up": [[0.2, 0.3, 0.41], [0.6, 0.7, 0.81]],
        "mixed": [[0.0, 0.1, 0.21], [0.9, 0.1, 0.9]],
        "noisy": [[0.9, 0.0, 0.5], [0.9, 0.0, 0.9]],
        "lone": [[0.9, None, None], [None, None, None]],
    }
    plan, outcomes = planned(tmp_path, text), {}
    for unit in plan.units():
        cell = plan.cell(unit)
        value = values[cell.condition][int(cell.point["window"]) - 2][unit.seed - 1000]
        outcomes[unit] = Outcome(measures={"rand_index": value}, x=[1], curves={"rand_index": [0]})
    assert list(verdicts(findings_of(plan, outcomes).parts[0].measures["rand_index"])) == [
        "“base” averages 0.20 to 0.40 (each window).",
        "“up” is above “base” by 0.10 to 0.30 (each window).",
        "“mixed” is below “base” by 0.10 (window 2).",
        "No clear difference from “base” (each window): “noisy”.",
        "Too few values to compare with “base” (each window): “lone”.",
    ]
