"""Case bases of real Q-learners on a grid, in which it is known which features have an effect.

Each scenario takes a random generator. Only features whose names start with "real" have one.
"""

from functools import partial

import numba
import numpy as np

import qtviz
from qtviz.qcases.effects import feature_effects

SIDE = 6
CORNERS = np.array([0, SIDE - 1, SIDE * (SIDE - 1), SIDE * SIDE - 1])


@numba.njit
def _checkpoints(random, goals, episodes, alpha, slip):
    q, tables = np.zeros((SIDE * SIDE, 4)), np.zeros((len(goals), SIDE * SIDE, 4))
    for checkpoint, goal in enumerate(goals):
        for _ in range(episodes):
            state = int(random.random() * SIDE * SIDE)
            for _ in range(60):
                if state == goal:
                    break
                action = np.argmax(q[state] + 1e-9 * random.random(4))
                action = int(4 * random.random()) if random.random() < 0.15 else action
                move = int(4 * random.random()) if random.random() < slip else action
                row = min(max(state // SIDE + (move == 1) - (move == 3), 0), SIDE - 1)
                after = SIDE * row + min(max(state % SIDE + (move == 2) - (move == 0), 0), SIDE - 1)
                q[state, action] += alpha * (-1 + 0.95 * q[after].max() - q[state, action])
                state = after
        tables[checkpoint] = q
    return tables


def run(random, checkpoints, episodes, alpha=0.3):
    """One run's tables, spread over this many episodes in all."""
    goals = np.full(checkpoints, CORNERS[-1])
    return _checkpoints(random, goals, max(episodes // checkpoints, 1), alpha, 0.1)


def drifting(random, count):
    """Numbers that someone might log, and that have nothing to do with the tables."""
    width, time = max(count // 5, 2), np.arange(count)
    return {
        "smoothed": np.convolve(random.normal(size=count + width - 1), np.ones(width), "valid"),
        "walk": random.normal(size=count).cumsum(),
        "trend": time / count + random.normal(size=count) * random.choice([0, 0.02, 0.1, 0.3]),
        "switch": time > random.integers(count),
    }


def independent(random, runs):
    alphas = random.permutation(np.resize([0.1, 0.5], runs))
    features = {
        "real": alphas,
        "number": random.random(runs),
        "label": random.choice(list("abc"), runs),
        "rare": random.random(runs) < 0.2,
        "seed": np.arange(runs) % 5,
    }
    return qtviz.case_base([run(random, 1, 200, alpha)[0] for alpha in alphas], features=features)


def recorded(random, checkpoints):
    base = qtviz.case_base(run(random, checkpoints, 1000), features=drifting(random, checkpoints))
    base.origins["run"] = 0
    return base


def several_runs(random, runs, checkpoints, named):
    alphas = np.resize([0.1, 0.5], runs)
    logs = [drifting(random, checkpoints) for _ in alphas]
    features = {name: np.concatenate([log[name] for log in logs]) for name in logs[0]}
    by_run = {
        "real": alphas,
        "label": random.choice(["a", "b"], runs),
        "number": random.random(runs),
    }
    by_run |= {"run": np.arange(runs)} if named else {}
    features |= {name: np.repeat(values, checkpoints) for name, values in by_run.items()}
    tables = np.concatenate([run(random, checkpoints, 400, alpha) for alpha in alphas])
    return qtviz.case_base(tables, features=features)


def moving_goal(random, turns, per_turn=5):
    """Two noisy features tell the goal's corner. Eight decoys are drawn anew at each turn."""
    corners = np.repeat(random.integers(4, size=turns), per_turn)
    signals = {"real row": corners // 2, "real column": corners % 2}
    signals |= {f"decoy {n}": np.repeat(random.random(turns), per_turn) for n in range(8)}
    features = {name: x + random.normal(0, 0.15, len(x)) for name, x in signals.items()}
    tables = _checkpoints(random, CORNERS[corners], 300 // per_turn, 0.5, 0.0)
    base = qtviz.case_base(tables, features=features)
    base.origins["run"] = 0
    return base


SCENARIOS = {
    "12 independent runs": partial(independent, runs=12),
    "24 independent runs": partial(independent, runs=24),
    "60 independent runs": partial(independent, runs=60),
    "one run, 30 checkpoints": partial(recorded, checkpoints=30),
    "one run, 300 checkpoints": partial(recorded, checkpoints=300),
    "10 named runs of 20 checkpoints": partial(several_runs, runs=10, checkpoints=20, named=True),
    "10 unnamed runs of 20": partial(several_runs, runs=10, checkpoints=20, named=False),
    "20 unnamed runs of 5": partial(several_runs, runs=20, checkpoints=5, named=False),
    "a goal that moves 24 times": partial(moving_goal, turns=24),
    "a goal that moves 60 times": partial(moving_goal, turns=60),
}


def false_and_true_findings(scenario, seeds):
    """The share of analyses with any false finding, and the share of real effects found."""
    false, true = [], []
    for seed in seeds:
        base = SCENARIOS[scenario](np.random.default_rng(seed))
        real = np.array([feature.name.startswith("real") for feature in base.features])
        found = feature_effects(base).above_chance
        false.append(found[~real].any())
        true.extend(found[real])
    return np.mean(false), np.mean(true) if true else None
