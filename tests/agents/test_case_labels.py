"""A case is labelled by the situation that its features describe."""

from collections import Counter

import numpy as np
import pytest

import qtviz
from qtviz.agents.schema import Outcome
from qtviz.domination.teams import team_name
from qtviz.qcases.log import read_cases
from tests.gym.playing import SIDES

HALVES = {"opponent": "first-half,second-half", "seed": 1}


def labels(run):
    base = read_cases(run, np.arange(len(run.record["cases"])))
    return [base.opponents[code] for code in base.origins["opponent"]]


def followed(run, situation_at, length):
    """The labels, by following the reviews one at a time."""
    found = []
    for review in run.record["reviews"].read():
        if review["outcome"] == Outcome.STORED:
            window = map(situation_at, range(review["step"] + 1 - length, review["step"] + 1))
            found.append(Counter(window).most_common(1)[0][0])
        elif review["outcome"] == Outcome.REVISED:
            found.append(found[review["ranked"][0]])
    return found


def recorded(run):
    names = run.about["cases"]["opponents"]
    return [names[code] for code in run.record["cases"].column("opponent")]


def test_a_revision_just_after_a_change_still_describes_the_earlier_opponent():
    run = qtviz.play_domination(preset="refined", switch_every=80, games=9, **HALVES).run
    assert (recorded(run)[96], labels(run)[96]) == ("first-half", "second-half")


@pytest.mark.parametrize("preset", ["paper", "refined"])
@pytest.mark.parametrize("scenario", ["plain", "moving-prize"])
def test_domination_labels_follow_the_window_and_the_revisions(preset, scenario):
    run = qtviz.play_domination(
        preset=preset, scenario=scenario, prize_every=70, switch_every=33, games=12, **HALVES
    ).run

    def situation_at(step):
        prize = f", prize at {step // 70 % 3 + 1}" * (scenario != "plain")
        return team_name(int(run.record["steps"].row(step)["opponent"])) + prize

    assert labels(run) == followed(run, situation_at, 10) != recorded(run)


def test_a_living_case_keeps_its_context_when_it_is_revised_in_another():
    scenario = {**SIDES, "feature_noise": 0.5, "decoys": 0}
    match = qtviz.play_gym(scenario, agent="cbretaliate", living_cases=True, episodes=300)
    contexts = match.decisions.context
    assert labels(match.run) == followed(match.run, contexts.get, 1) != recorded(match.run)


def test_decisions_have_the_rewards_and_values_of_the_update_rule():
    match = qtviz.play_domination(games=1, agent="retaliate", gamma=0, alpha=0.5)
    lake = qtviz.play_gym(SIDES, episodes=9, gamma=0, alpha=0.5, step_size="constant")
    for rows in (match.decisions, lake.decisions):
        assert rows.q_after.tolist() == pytest.approx(((rows.q + rows.reward) / 2).tolist())
        earlier = rows.groupby(["state", "action"]).q_after.shift(fill_value=0)
        assert rows.q.tolist() == earlier.tolist()
    rows = match.decisions
    utility = rows[["state", "next_state"]].map(lambda state: state.count("F") - state.count("E"))
    assert rows.reward.tolist() == (utility.next_state - utility.state).tolist()
    assert qtviz.play_domination(games=1, agent="greedy").decisions.q.isna().all()
