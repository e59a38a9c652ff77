"""Small environments and scenarios, and short ways to play them."""

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete

from qtviz.gym.arguments import settings_and_scenario
from qtviz.gym.game import GYM, begin
from qtviz.runs.runner import Runner

SIDES = {
    "env": "FrozenLake-v1",
    "switch_every": 20,
    "order": "random",
    "window": 3,
    "par": -4,
    "feature_noise": 0.15,
    "decoys": 3,
    "options": {"is_slippery": False, "reward_schedule": [-1, -9, -1], "max_episode_steps": 15},
    "contexts": {
        "west": {"options": {"desc": ["GFF", "FSF", "FHF"]}, "features": {"goal_col": 0}},
        "east": {"options": {"desc": ["FFG", "FSF", "FHF"]}, "features": {"goal_col": 2}},
    },
}


def lake_in_python(**options):
    """Anything that is given as a function is stepped in Python."""
    return gymnasium.make("FrozenLake-v1", **options)


class Corridor(gymnasium.Env):
    """Five cells, the last of which pays a random amount. From step `at` on, `fault` answers."""

    observation_space, action_space = Discrete(5), Discrete(2)

    def __init__(self, fault=None, at=0):
        self.fault, self.at, self.steps = fault, at, 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cell = int(self.np_random.integers(2))
        return self.cell, {}

    def step(self, action):
        if self.fault and self.steps >= self.at:
            return self.fault()
        self.steps += 1
        self.cell = max(self.cell + 2 * action - 1, 0)
        done = self.cell == 4
        return self.cell, self.np_random.random() if done else -0.1, np.bool_(done), False, {}


def start(env=SIDES, **values):
    settings, scenario = settings_and_scenario(env, {"episodes": 120, **values})
    return Runner(GYM, begin(settings, scenario=scenario))


def play(env=SIDES, **values):
    return start(env, **values).finish()


def play_to(runner, cursor):
    while runner.run.steps < cursor and runner.advance(cursor - runner.run.steps):
        pass
    return runner.run
