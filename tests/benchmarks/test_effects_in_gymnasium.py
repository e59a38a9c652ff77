"""Effects in populations from environments that the analysis was not designed on."""

from itertools import product

import numpy as np
import pytest

import qtviz
from qtviz.agents.qtable import table_at

SETS = {
    "FrozenLake8x8-v1": (3000, {"slippery": (False, True), "gamma": (0.8, 0.99)}),
    "Blackjack-v1": (20_000, {"gamma": (0.3, 1.0), "alpha": (0.02, 0.3)}),
    "MountainCar-v0": (400, {"gamma": (0.9, 0.99), "alpha": (0.1, 0.5)}),
}


def trained(env, episodes, seed, slippery=None, **settings):
    if slippery is not None:
        settings["options"] = {"is_slippery": slippery, "reward_schedule": [1, -1, -0.01]}
    run = qtviz.play_gym(env, agent="q-learning", episodes=episodes, seed=seed, **settings).run
    return table_at(run, run.steps).values


@pytest.mark.parametrize("env", SETS)
def test_no_meaningless_feature_gets_the_largest_weight(figure, env):
    episodes, varied = SETS[env]
    rows = [dict(zip(varied, each, strict=True)) for each in product(*varied.values())] * 8
    tables = [trained(env, episodes, seed, **row) for seed, row in enumerate(rows)]
    features = {name: [row[name] for row in rows] for name in varied}
    features |= {"seed": np.arange(32) // 4, "noise": np.random.default_rng(0).random(32)}
    weights = qtviz.analyze(qtviz.case_base(tables, features=features)).weights
    told = (f"{w.feature} {w.effect:.3f} (chance {w.chance:.3f})" for w in weights.itertuples())
    figure(f"Effects among 32 agents in {env}", ", ".join(told))
    assert weights["feature"][weights["weight"].argmax()] in varied
