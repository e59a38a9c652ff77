import csv
from html.parser import HTMLParser
from itertools import combinations_with_replacement

import numpy as np
import pytest
from scipy import stats

from qtviz.experiments.kinds import spec_class
from qtviz.experiments.report import write_report
from qtviz.experiments.results import summarise
from qtviz.experiments.tables import formatted_rows, write_tables
from qtviz.experiments.verdicts import verdicts
from qtviz.runs.estimates import estimate, estimate_share, estimate_share_difference
from qtviz.runs.outcome import Outcome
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
    del outcomes[plan.run_keys()[2]]
    write_tables(summarise(plan, outcomes), tmp_path)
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
    measured = summarise(plan, played(plan, tmp_path)).parts[0].measures["reuse"]
    assert formatted_rows(measured)[0][:5] == ("Retaliate", "0", "–", "–", "–")


def test_a_users_text_stays_text_in_the_report_and_the_tables(tmp_path):
    name = "=SUM(1)<script>&"
    plan = planned(tmp_path, ARENA.replace("\nRetaliate =", f'\n"{name}" ='))
    results = summarise(plan, played(plan, tmp_path))
    write_tables(results, tmp_path)
    (tmp_path / "figures" / "part1-share-means.svg").write_text("<svg/>")
    tags, texts = [], []
    page = HTMLParser()
    page.handle_starttag, page.handle_data = lambda *tag: tags.append(tag), texts.append
    page.feed(write_report(results, tmp_path).read_text("utf-8"))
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
    for key in plan.run_keys():
        cell = plan.cell(key)
        value = values[cell.condition][int(cell.point["window"]) - 2][key.seed - 1000]
        outcomes[key] = Outcome(measures={"rand_index": value}, x=[1], curves={"rand_index": [0]})
    assert list(verdicts(summarise(plan, outcomes).parts[0].measures["rand_index"])) == [
        "“base” averages 0.20 to 0.40 (each window).",
        "“up” is above “base” by 0.10 to 0.30 (each window).",
        "“mixed” is below “base” by 0.10 (window 2).",
        "No clear difference from “base” (each window): “noisy”.",
        "Too few values to compare with “base” (each window): “lone”.",
    ]


def pairs(up, down, same):
    return np.array([1.0] * up + [-1.0] * down + [0.0] * same)


def test_a_paired_difference_of_shares_has_its_textbook_interval():
    """The example in Fagerland, Lydersen and Laake's paper on paired binomial proportions."""
    _, *result = estimate_share_difference(np.append(pairs(1, 7, 13), np.nan))
    assert result == pytest.approx([-6 / 21, -0.508, -0.013], abs=5e-4)


@pytest.mark.parametrize("runs", [3, 5, 10, 30])
def test_paired_intervals_cover_the_true_difference_of_shares(runs):
    """Each condition says yes where a normal variable is below its threshold; seeds link them."""
    rng, covered = np.random.default_rng(runs), []
    for correlation in (0, 0.5, 0.9):
        draws = rng.multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], (2000, runs))
        for chances in combinations_with_replacement([0.02, 0.2, 0.5, 0.8, 0.98], 2):
            yes = (draws < stats.norm.ppf(chances)).astype(float)
            _, mean, low, high = estimate_share_difference(yes[..., 0] - yes[..., 1])
            assert ((low >= -1) & (low <= mean) & (mean <= high) & (high <= 1)).all()
            truth = chances[0] - chances[1]
            covered.append(np.mean((low <= truth) & (truth <= high)))
    assert min(covered) > 0.9
    assert 0.95 < np.mean(covered) < 0.995


def measured_from(tmp_path, measure, **values):
    """Findings on a measure of chess, from each condition's value for each seed."""
    conditions = ", ".join(f"{name} = {{}}" for name in values)
    text = f'kind = "chess"\nmeasures = ["{measure}"]\nconditions = {{ {conditions} }}'
    plan = planned(tmp_path, text, seeds=len(values["base"]))
    outcomes = {
        key: Outcome(
            measures={measure: values[plan.cell(key).condition][key.seed - 1000]},
            x=[1],
            curves=dict.fromkeys(spec_class("chess").CURVES, (0,)),
        )
        for key in plan.run_keys()
    }
    return summarise(plan, outcomes).parts[0].measures[measure]


@pytest.mark.parametrize(
    ("other", "formatted"),
    [
        ([1] * 9 + [0], "+41.3 to +100.0 *"),
        ([1] * 3, "−10.1 to +100.0"),
        ([0] * 3, "−55.4 to +55.4"),
    ],
)
def test_yes_or_no_differences_are_possible_and_never_certain(tmp_path, other, formatted):
    measured = measured_from(tmp_path, "held", base=[0] * len(other), other=other)
    assert formatted_rows(measured)[1].difference_interval == formatted


def test_equal_values_get_no_interval_and_no_star(tmp_path):
    base = [0.1, 0.2, 0.3]
    measured = measured_from(
        tmp_path, "score", base=base, up=[0.2, 0.3, 0.4], same=[0.1, 0.2, 0.1 + 0.2], flat=[0.1] * 3
    )
    _, up, same, flat = formatted_rows(measured)
    assert up.difference_interval == same.difference_interval == flat.interval == "same in all runs"
    assert list(verdicts(measured))[1:] == [
        "“up” is above “base” by 10.0 points in every run played.",
        "Equal to “base” in every run played: “same”.",
        "No clear difference from “base”: “flat”.",
    ]


def test_an_interval_holds_only_possible_values(tmp_path):
    _, other = formatted_rows(measured_from(tmp_path, "score", base=[0, 0], other=[0.2, 0.9]))
    assert (other.interval, other.difference_interval) == ("0.0% to 100.0%", "−100.0 to +100.0")
    _, other = formatted_rows(measured_from(tmp_path, "lines", base=[0, 0], other=[1, 2]))
    assert (other.interval, other.difference_interval) == ("0.0 to 7.9", "−4.9 to +7.9")
