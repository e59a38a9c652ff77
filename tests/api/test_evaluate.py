"""The best cases, coverage, keeping a few and merging duplicates, from Python."""

from dataclasses import replace

import gymnasium
import numpy as np
import pytest

import qtviz
from qtviz.qcases.duplicates import stand_ins
from qtviz.qcases.tables import QTables
from tests.domination import playing as arena
from tests.gym.playing import SIDES

PATH = np.eye(4)[[1, 0, 0, 0, 1, 0, 0, 0, 2, 1, 0, 0, 0, 2, 2, 0]]
"""Reaches the goal of the dry 4 × 4 lake."""
STUCK = np.eye(4)[[0] * 16]
DRY = {"env": "FrozenLake-v1", "options": {"is_slippery": False}, "games": 20}


@pytest.fixture(scope="module")
def match():
    return qtviz.play_domination(games=36)


def test_the_best_case_is_scored_on_fresh_games(match):
    found = qtviz.evaluate(match)
    best = found.best.set_index("situation")
    assert best["case"].equals(found.scores.idxmax())
    fresh = qtviz.evaluate(match.cases().take([found.matrix.best[3]]), match, seed=1, games=48)
    assert best.loc["spread", "fresh_score"] == fresh.scores["spread"].item()
    assert best.loc["spread", "fresh_score"] < found.scores["spread"].max()  # the winner's curse
    assert list(best.index[~best["covered"]]) == ["spread"]
    assert "Not covered: spread." in repr(found)
    games = found.game("case 7", "greedy").games
    shares = 100 * games["ours"] / (games["ours"] + games["theirs"])
    assert shares.mean() == pytest.approx(found.scores.loc["case 7", "greedy"])
    assert shares.sem() == pytest.approx(found.errors.loc["case 7", "greedy"])


def test_scores_repeat_across_seeds(match):
    first, second = (qtviz.evaluate(match, seed=seed).scores for seed in (0, 5))
    leads = [(scores - scores.mean()).to_numpy().ravel() for scores in (first, second)]
    assert 0.95 <= np.corrcoef(leads)[0, 1] < 1


def test_twelve_kept_cases_beat_all_and_twelve_at_random(match, tmp_path):
    kept = qtviz.evaluate(match).keep(12)
    trials = kept.trials
    for other in ("all", "random"):
        lead = trials["kept"] - trials[other]
        assert lead.mean() > 3 * lead.sem()
    kept.save(tmp_path / "kept.qtviz")
    games = qtviz.play_domination(
        cases=tmp_path / "kept.qtviz", storing=False, games=36, seed=2
    ).games
    shares = 100 * games["ours"] / (games["ours"] + games["theirs"])
    assert shares.mean() == pytest.approx(trials["kept"][0])
    assert len(set(kept.cases.ids)) == 12


def test_a_good_case_that_retrieval_would_misuse_is_not_kept():
    run = qtviz.play_gym(SIDES | {"decoys": 0, "feature_noise": 0}, episodes=200)
    best = qtviz.evaluate(run, games=5).matrix.best
    base = run.cases().take([0, 1, 2, 3])
    origins, tables = base.origins.copy(), run.cases().tables.take([*best, *best])
    origins["opponent"] = [1, 0, 0, 1]  # the first two have each other's features
    base = replace(base, tables=tables, origins=origins, feature_values=np.c_[[2.0, 0, 0, 2]])
    assert qtviz.evaluate(base, run, games=5).keep(2).cases.ids.tolist() == [2, 3]


def test_without_a_par_a_case_must_beat_random_play():
    good, bad = (qtviz.evaluate(qtviz.case_base([STUCK, each]), **DRY) for each in (PATH, STUCK))
    assert good.best[["case", "fresh_score", "covered"]].values.tolist() == [["1", 1.0, True]]
    assert not bad.best["covered"].item()
    kept = good.keep(1)
    assert kept.cases.names == ("1",)
    assert kept.trials.empty


def test_an_environment_may_be_an_object():
    env = gymnasium.make("FrozenLake-v1", is_slippery=False)
    found = qtviz.evaluate(qtviz.case_base([STUCK, PATH]), env, games=2)
    assert found.scores["FrozenLakeEnv"].tolist() == [0, 1]


@pytest.mark.parametrize(
    ("order", "verdict"),
    [(np.arange(20), "tables play alike"), (np.arange(20).reshape(2, -1).T.ravel(), "not clearly")],
)
def test_the_sentence_on_likeness_follows_the_order(order, verdict):
    matrix = qtviz.evaluate(qtviz.case_base([STUCK] * 10 + [PATH] * 10), **DRY).matrix
    assert verdict in matrix.likeness_sentence(order)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "Name it, as in env="),
        ({"options": "a = 1"}, "options need env"),
        (DRY | {"games": 1}, "games cannot be 1"),
        (DRY | {"seed": 0.5}, "seed cannot be 0.5"),
        ({"env": "Nowhere-v0"}, "not a shipped scenario"),
        ({"env": "domination"}, "not the environment's 27 states"),
    ],
)
def test_bad_arguments(arguments, cause):
    with pytest.raises(qtviz.QtvizError, match=cause):
        qtviz.evaluate(qtviz.case_base([PATH]), **arguments)


def test_duplicates_share_their_best_actions_and_their_features():
    other = PATH.copy()
    other[0] = [0, 0, 1, 0]
    tables = [PATH, 5 * PATH - 9, PATH, STUCK, other]
    base = qtviz.case_base(tables, features={"x": [0, 0.01, 1, 0, 0]})
    assert stand_ins(base, 0.9).tolist() == [4, 4, 2, 3, 4]
    assert qtviz.merge_duplicates(base, 0.95).ids.tolist() == [1, 2, 3, 4]


def test_states_that_neither_case_has_met_do_not_make_them_duplicates():
    tables = np.zeros((2, 100, 2))
    tables[0, 0, 0] = tables[1, 0, 1] = 1
    assert len(qtviz.merge_duplicates(qtviz.CaseBase.of(QTables.from_dense(tables)))) == 2


def test_kept_cases_are_tried_in_every_context_however_long_a_turn_is():
    scenario = SIDES | {"order": "cycle", "switch_every": 5000}
    match = qtviz.play_gym(scenario, episodes=12_000, case_limit=20)
    assert match.games["steps"][:5000].sum() > 10_000
    kept = qtviz.evaluate(match, games=2).keep(2)
    assert "In runs of 10,000 episodes" in repr(kept)
    again = qtviz.play_gym(scenario, cases=kept.cases, storing=False, episodes=10_000, seed=2).games
    assert set(again["context"]) == {"west", "east"}
    assert kept.trials["kept"][0] == pytest.approx(again["return"].mean())


def test_a_paused_run_tries_its_kept_cases_against_every_opponent():
    runner = arena.start(games=60)
    while len(runner.run.record["games"]) < 2:
        runner.advance(20)
    assert "In runs of 6 games" in repr(qtviz.evaluate(qtviz.Match(runner.run)).keep(2))


def test_no_gain_is_claimed_that_the_games_do_not_show():
    one, same, unlike = (
        qtviz.evaluate(qtviz.case_base(tables), **DRY).matrix
        for tables in ([PATH], [PATH, PATH], [PATH, STUCK])
    )
    assert one.gain_sentence() == "The only case scores 1.00 on fresh games."
    assert "not clearly better" in same.gain_sentence()
    assert unlike.gain_sentence().endswith("1.00 on fresh games, and the average case 0.50.")
    assert unlike.amount(-0.001) == "0.00"
    assert unlike.coverage_sentence() == "The best case beats random play."


def test_scores_that_are_mostly_luck_are_not_offered_as_a_ranking():
    told = repr(qtviz.evaluate(qtviz.play_gym("Blackjack-v1", agent="cbretaliate", episodes=200)))
    assert "100 episodes are too few to rank the cases" in told
    assert "not clearly better" in told


def test_equal_scores_have_no_variance_for_luck_to_explain():
    blank = qtviz.evaluate(qtviz.case_base(np.zeros((12, 16, 4))), "FrozenLake-v1")
    assert blank.errors.to_numpy().all()
    assert "Luck" not in repr(blank)
