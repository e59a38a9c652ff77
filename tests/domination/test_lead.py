import numpy as np
import pytest

import qtviz
from qtviz.domination.frames import frames_of
from qtviz.domination.game import DOMINATION, begin
from qtviz.domination.lead import aligned_play, play_of, turns_of, without_retrieval
from qtviz.domination.scores import game_results, shares_by_round
from qtviz.domination.settings import DominationSettings
from qtviz.runs.estimates import round_means
from qtviz.runs.runner import Runner

PRIZE = {"scenario": "moving-prize", "opponents": "spread", "prize_every": 40}


def play(**values):
    return Runner(DOMINATION, begin(DominationSettings.of(**values))).finish()


def gain(run, step):
    scores = frames_of(run, step).scores
    return scores[-1] - scores[0]


@pytest.mark.parametrize("values", [{}, {"preset": "refined", **PRIZE}], ids=["plain", "prize"])
def test_the_ghost_is_the_run_that_starts_with_retrieving_off(values):
    run, expected = play(games=4, **values), play(games=4, retrieving=False, **values)
    ghost = without_retrieval(run, 1, 4).until(expected.steps)
    assert ghost.record["steps"].read().tobytes() == expected.record["steps"].read().tobytes()
    assert run.record["steps"].read().tobytes() != expected.record["steps"].read().tobytes()


def test_a_change_of_setting_holds_in_the_ghost_but_cannot_turn_retrieving_on():
    def changed(**values):
        runner = Runner(DOMINATION, begin(DominationSettings.of(games=3, **values)))
        runner.advance(50)
        runner.change(epsilon=0.5, retrieving=runner.run.settings.retrieving)
        return runner.finish()

    expected = changed(retrieving=False)
    ghost = without_retrieval(changed(), 1, 3).until(expected.steps)
    assert ghost.record["steps"].read().tobytes() == expected.record["steps"].read().tobytes()


def test_runs_are_compared_against_the_same_opponent_although_their_games_differ_in_length():
    run, other = play(games=6), play(games=6, seed=1)
    shown = play_of(run, range(3, 6))
    leads = aligned_play(run, shown, other).leads
    for game, part in enumerate(shown.games, start=3):
        theirs, ours = play_of(other, range(game, game + 1)).leads, leads[part]
        assert np.array_equal(ours[: len(theirs)], theirs[: len(ours)])
        assert np.isnan(ours[len(theirs) :]).all()
    assert np.isnan(aligned_play(run, shown, play(games=6, opponents="random")).gains).all()


def test_with_a_moving_prize_runs_are_compared_step_by_step_and_turns_name_its_place():
    run, other = play(games=3, **PRIZE), play(games=5, seed=1, **PRIZE)
    shown = play_of(run, range(1, 3))
    expected = [-np.diff(gain(other, step))[0] for step in shown.steps["step"].tolist()]
    assert aligned_play(run, shown, other).gains.tolist() == expected
    for turn in turns_of(run, shown):
        assert {f"spread, prize at {step // 40 % 3 + 1}" for step in turn.steps} == {turn.situation}


@pytest.mark.parametrize("shuffled", [False, True])
def test_the_order_of_opponents_alone_leaves_the_curve_flat(shuffled):
    kinds = np.arange(100) % 3
    if shuffled:
        kinds[3:] = np.random.default_rng(0).integers(3, size=97)
    means = round_means(np.array([0.9, 0.1, 0.5])[kinds], 3, 5, kinds if shuffled else None)
    assert means == pytest.approx(np.full(100, 0.5))


def test_a_share_by_round_is_that_of_the_last_whole_rounds_of_decisions():
    run = play(games=6, opponents="hugger,greedy", switch_every=100)
    gains = np.array([gain(run, step) for step in range(run.steps)])
    expected = []
    for end in game_results(run).ends.clip(200).tolist():
        ours, theirs = gains[end - 200 : end].sum(axis=0)
        expected.append(ours / (ours + theirs))
    assert shares_by_round(run, np.arange(1, 7), 1) == pytest.approx(expected)


def test_rounds_begin_anew_after_the_opponents_are_changed():
    first = qtviz.play_domination(games=4, opponents="hugger,greedy").run
    runner = Runner(DOMINATION, first)
    runner.change(games=10, opponents=("spread", "random", "greedy"))
    shares = game_results(run := runner.finish()).shares
    spans = [(0, 2), (0, 2), (1, 3), (2, 4), (4, 7), (4, 7), (4, 7), (5, 8), (6, 9), (7, 10)]
    expected = [shares[start:stop].mean() for start, stop in spans]
    assert shares_by_round(run, np.arange(1, 11), 1) == pytest.approx(expected)
