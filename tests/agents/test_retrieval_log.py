"""The log, its regrets and its confusion matrix, against a loop over the retrievals."""

from collections import Counter

import numpy as np
import pytest

import qtviz
from qtviz.agents.regret import worth
from qtviz.agents.retrieval_log import retrieval_log
from qtviz.agents.why import explain_step
from qtviz.qcases.competence import Evaluator
from qtviz.qcases.game import tables_run
from qtviz.runs.errors import SettingError
from tests.gym.playing import SIDES

MATCHES = {
    "evicting": lambda: qtviz.play_domination(
        opponent="first-half,greedy", games=5, case_limit=7, switch_every=45
    ),
    "living": lambda: qtviz.play_domination(
        preset="refined", scenario="moving-prize", opponent="spread", games=5, prize_every=35
    ),
    "lake": lambda: qtviz.play_gym({**SIDES, "order": "cycle"}, agent="cbretaliate", episodes=130),
}


@pytest.fixture(scope="module", params=MATCHES)
def match(request):
    return MATCHES[request.param]()


def test_each_entry_tells_what_the_record_does(match):
    log, run = match.retrievals(regret=False), match.run
    reviews = {step: explain_step(run, step)[2] for step in run.record["reviews"].column("step")}
    acted = {step + 1: one for step, one in reviews.items() if one.case is not None}
    assert log.step.tolist() == list(acted)
    decisions, games = match.decisions, match.games
    for (_, row), review in zip(log.iterrows(), acted.values(), strict=True):
        assert (row.case, (row.points, row.par)) == (review.case, review.points)
        assert row.filter(like="query: ").tolist() == review.query.tolist()
        assert row.filter(like="candidate_").dropna().tolist() == [c.id for c in review.candidates]
        if run.game == "gym":
            after = games["return"][row.episode : row.episode + 3]
            expected = [after.mean(), -4] if len(after) == 3 else [np.nan] * 2
            assert row.situation == decisions.context[row.step - 1]
        else:
            gains = decisions[["ours", "theirs"]].groupby(decisions.game).diff()
            after = gains.fillna(decisions[["ours", "theirs"]])[row.step : row.step + 10]
            expected = after.sum().tolist() if len(after) == 10 else [np.nan] * 2
        assert [row.next_points, row.next_par] == pytest.approx(expected, nan_ok=True)


def test_regret_is_against_the_best_then_in_the_base_and_is_scored_on_another_seed(match):
    log, evaluator = match.retrievals().query("event == 'retrieve'"), Evaluator(match.run)
    assert len(log) > 3
    for row in log.itertuples():
        base, here = match.cases(row.step), evaluator.names.index(row.situation)
        first = evaluator.scores(base, 0, situations=[here]).mean[:, 0]
        second = evaluator.scores(base, 1, 4 * evaluator.testbed.games, [here]).mean[:, 0]
        case, best = base.ids.tolist().index(row.case), first.argmax()
        assert (row.best_case, row.regret) == (base.ids[best], second[best] - second[case])
        assert row.average_score - row.score == pytest.approx(first.mean() - first[case])
        assert row.poor == (row.regret > 2 * row.regret_error and row.score < row.average_score)
        assert worth(evaluator, base, case, here).scores.mean.tolist() == [
            row.score,
            row.best_score,
        ]


def test_chance_is_the_share_of_the_base_that_each_situation_had(match):
    counts, chance = Counter(), Counter()
    for row in match.retrievals(regret=False).query("event == 'retrieve'").itertuples():
        base = match.cases(row.step)
        names = [base.opponents[code] for code in base.origins["opponent"]]
        counts[row.situation, names[base.ids.tolist().index(row.case)]] += 1
        for name in names:
            chance[row.situation, name] += 1 / len(names)
    for expected, found in ((counts, match.confusion()), (chance, match.confusion(chance=True))):
        assert {at: n for at, n in found.stack().items() if n} == pytest.approx(dict(expected))


def test_a_run_without_retrievals_or_playable_opponents_still_has_a_log():
    plain = qtviz.play_domination(agent="retaliate", games=1)
    assert plain.retrievals().empty
    assert plain.confusion().empty
    mixed = qtviz.play_domination(opponent="greedy,retaliate", games=6).retrievals()
    known = mixed.query("event == 'retrieve'").groupby("situation").regret.count()
    assert (known["greedy"] > 0, known["retaliate"]) == (True, 0)
    assert "regret" not in qtviz.play_domination(opponent="retaliate", games=1).retrievals()
    with pytest.raises(SettingError, match="has no retrieval log"):
        qtviz.Match(tables_run(qtviz.case_base(np.ones((1, 2, 2))), "tables")).retrievals()


def test_a_seeds_luck_does_not_make_random_retrieval_look_better_or_worse():
    """With one case in the base, retrieval at random is the very same retrieval."""
    match = qtviz.play_gym("Blackjack-v1", agent="cbretaliate", episodes=60, case_limit=1)
    log = match.retrievals().query("event == 'retrieve'")
    assert len(log) > 3
    assert log.average_score.tolist() == pytest.approx(log.score.tolist())


def test_regrets_that_are_noise_say_so():
    noisy = qtviz.play_gym("Blackjack-v1", agent="cbretaliate", episodes=300)
    for match, luck in ((noisy, True), (MATCHES["lake"](), False)):
        assert ("luck" in retrieval_log(match.run).regrets().sentence) == luck
