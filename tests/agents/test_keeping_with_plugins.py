"""Kept cases are tried with the plug-ins that the run had."""

import pytest

import qtviz
from tests.gym.playing import SIDES


def played(game, **plugins):
    if game == "gym":
        return qtviz.play_gym({**SIDES, "par": -100}, episodes=12, **plugins)
    return qtviz.play_domination(games=1, score_limit=60, opponent="hugger", **plugins)


@pytest.mark.parametrize("game", ["gym", "domination"])
def test_the_trials_use_the_runs_own_feature_and_rule(game, tmp_path):
    asked = []

    def always(window, cases):
        asked.append(window.features["step"])
        return "store"

    plugins = {"features": {"step": lambda situation: situation.decision}, "rule": always}
    match = played(game, **plugins)
    asked.clear()
    kept = qtviz.evaluate(match, games=2).keep(2)
    assert len(kept.trials) == 8
    assert asked
    with pytest.raises(qtviz.QtvizError, match="'step', which this run lacks"):
        played(game, cases=kept.cases)

    match.save(tmp_path / "run.qtviz")
    untried = qtviz.evaluate(tmp_path / "run.qtviz", games=2).keep(2)
    assert untried.trials.empty
    assert "No run from them was tried" in repr(untried)
