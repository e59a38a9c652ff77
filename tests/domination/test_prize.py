import numpy as np
import pytest

from qtviz.domination.features import features_at
from qtviz.domination.frames import frames_of
from qtviz.domination.schema import OPPONENT, Event
from qtviz.domination.scores import game_results
from qtviz.domination.settings import DominationSettings
from qtviz.qcases.log import case_base
from qtviz.runs.errors import SettingError
from tests.domination.oracle import Oracle
from tests.domination.playing import assert_same_record, play

PRIZE = {"scenario": "moving-prize", "prize_every": 9, "prize_location": 2, "window": 4}
QUICK = {**PRIZE, "games": 4, "score_limit": 120}


@pytest.mark.parametrize(
    "settings", [{}, {"preset": "refined"}, {"prize_every": 0, "prize_worth": 10, "locations": 5}]
)
def test_the_learner_does_what_the_oracle_does(settings):
    assert Oracle(play(**QUICK | settings)).replay()["STORED"]


def test_a_learning_opponent_sees_the_prize_too():
    assert Oracle(play(**QUICK, opponents="cbretaliate"), OPPONENT).replay()["STORED"]


def test_the_prize_pays_its_owner_four_times_over_and_moves_on_time():
    run = play(**PRIZE, games=1, score_limit=10_000, time_limit=120)
    held = np.zeros(2, int)
    for step, row in enumerate(run.record["steps"].read()):
        frames, pay = frames_of(run, step), np.roll([1, 4, 1], step // 9)
        held += [((frames.owners[1:] == owner) @ pay).sum() for owner in (1, 2)]
        assert row["held"].tolist() == held.tolist()
        assert frames.scores[-1].tolist() == (held // 10).tolist()
    events = run.record["events"].read()
    assert events["step"][events["kind"] == Event.PRIZE_MOVE].tolist() == [9, 18, 27]


def test_cases_name_the_place_of_the_prize_and_views_measure_the_same_features():
    run = play(**QUICK, opponents="hugger")
    base = case_base(run)
    for features, origin, step in zip(
        base.feature_values, base.origins, run.record["cases"].column("step"), strict=True
    ):
        assert features_at(run, step + 1) == pytest.approx(features)
        if step % 9 >= 3:
            assert (
                base.opponents[origin["opponent"]] == f"hugger, prize at {(step // 9 + 1) % 3 + 1}"
            )
    assert len(base) > 5


def test_the_settings_of_the_prize_do_nothing_in_the_plain_arena():
    assert_same_record(play(games=2), play(games=2, prize_worth=9, prize_every=3, prize_location=5))


def test_the_prize_must_start_at_a_location_in_play():
    with pytest.raises(SettingError, match="from 1 to 3"):
        DominationSettings.of(scenario="moving-prize", prize_location=4)


def test_the_scenario_has_its_own_opponent_unless_one_is_named():
    assert DominationSettings.of(scenario="Moving-Prize").opponents == ("spread",)
    assert DominationSettings.of(scenario="moving-prize", opponents="greedy").opponents == (
        "greedy",
    )


def test_cases_gain_over_no_retrieval_and_over_random_retrieval():
    def share(**change):
        scenario = {"scenario": "moving-prize", "preset": "refined", "games": 60, **change}
        return np.mean([game_results(play(**scenario, seed=seed)).shares for seed in range(50, 56)])

    assert share() > max(share(retrieving=False) + 0.05, share(retrieval="random") + 0.03)
