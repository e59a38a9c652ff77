"""Scoring every case in every situation, beside a loop of recorded runs; and what keeping gains."""

import time
from dataclasses import replace
from itertools import count, pairwise

import numpy as np
import pytest

import qtviz
from qtviz.qcases.competence import Evaluator
from qtviz.runs.estimates import estimate

SAMPLE = 20
RUN_IDS = map(str, count())


def uncached(match):
    return qtviz.Match(replace(match.run, id=next(RUN_IDS)))


def test_500_cases(versus):
    match = qtviz.play_domination(games=60, case_limit=500)
    base, opponents = match.cases(), match.run.settings.opponents
    assert len(base) == 500

    def loop():
        """A frozen table takes over at the first retrieval, which is as near as that call comes."""
        frozen = {"learning": False, "storing": False, "epsilon": 0, "threshold": 0, "games": 6}
        for case in range(0, len(base), len(base) // SAMPLE):
            for opponent in opponents:
                qtviz.play_domination(cases=base.take([case]), opponent=opponent, **frozen)

    qtviz.evaluate(match)
    start = time.perf_counter()
    loop()
    looped = (time.perf_counter() - start) * len(base) / SAMPLE
    peers = {f"a loop over play_domination, timed on {SAMPLE} cases": looped}
    versus(
        "Scoring 500 cases against six opponents", lambda: qtviz.evaluate(uncached(match)), peers
    )


def test_5000_cases(versus, figure):
    match, moments = qtviz.play_domination(games=600), [0.0]
    base = match.cases()
    assert len(base) == 5000
    Evaluator(match.run).random_play()
    moments[0] = time.perf_counter()
    Evaluator(match.run).scores(base, progress=lambda _: moments.append(time.perf_counter()))
    versus("Scoring 5,000 cases against six opponents", moments[-1] - moments[0])
    longest = max(after - before for before, after in pairwise(moments))
    figure("The longest wait for progress or Cancel in that", f"{1000 * longest:.0f} ms")


@pytest.mark.parametrize("env", ["", "corners", "thin-ice", "taxi-weather"])
def test_repeatability(figure, env):
    match = qtviz.play_gym(env, episodes=3000) if env else qtviz.play_domination(games=56)
    scores = [qtviz.evaluate(match, seed=seed).scores for seed in (0, 100)]
    whole = np.corrcoef([each.to_numpy().ravel() for each in scores])[0, 1]
    leads = np.corrcoef([(each - each.mean()).to_numpy().ravel() for each in scores])[0, 1]
    name = f"Scores of {len(scores[0])} cases on two seeds, {env or 'domination'}"
    figure(name, f"r = {whole:.3f}; {leads:.3f} within situations")


@pytest.mark.parametrize("env", ["", "corners"])
def test_keeping_twelve(figure, env):
    """Each base is from a seed of its own, and is tried on 20 others."""
    means = []
    for seed in range(1000, 1010):
        match = (
            qtviz.play_gym(env, episodes=3000, seed=seed)
            if env
            else qtviz.play_domination(games=56, seed=seed)
        )
        means.append([*qtviz.evaluate(match).keep(12).trials.mean(), len(match.cases())])
    kept, every, drawn, sizes = np.transpose(means)
    for name, other in ((f"all {sizes.mean():.0f}", every), ("12 at random", drawn)):
        _, mean, low, high = estimate(kept - other)
        told = (
            f"{kept.mean():.1f} against {other.mean():.1f}: {mean:+.2f} ({low:+.2f} to {high:+.2f})"
        )
        wins = f"ahead in {(kept > other).sum()} of {len(kept)} bases"
        figure(f"12 kept cases against {name}, {env or 'domination'}", f"{told}, {wins}")
