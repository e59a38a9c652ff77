"""Episodes of frozen Q-tables in a world of one context. Nothing is recorded."""

import numpy as np
from numpy.typing import NDArray

from qtviz.agents.kernels.frozen import greedy_action
from qtviz.agents.schema import NONE
from qtviz.gym.kernels.play import Reset, Step, begin_plugged_step, move_plugged
from qtviz.gym.kernels.state import CHOICE_STREAM, MOVE_STREAM, World
from qtviz.gym.schema import Ending
from qtviz.runs.kernels.jit import calling_python, entry
from qtviz.runs.kernels.streams import restart
from qtviz.runs.rows import Floats, as_int64


@entry
def play_frozen(
    world: World, policies: NDArray[np.bool_], returns: Floats, reset: Reset, step: Step
) -> None:
    """Fill `returns`, of shape (policies, episodes), with what a run would record.

    It stops if Python fails.
    """
    status, row, streams = world.status[0], world.steps[0], world.streams[:MOVE_STREAM]
    for policy in range(len(policies)):
        status["step"] = 0
        for episode in range(returns.shape[1]):
            status["episode"], status["first_step"] = episode, status["step"]
            status["context"], status["state"], status["total_reward"] = 0, NONE, 0.0
            row["ending"] = Ending.NONE.value
            if not begin_plugged_step(world, reset):
                return
            while row["ending"] == Ending.NONE:
                restart(streams, status["seed"], status["step"])
                best = policies[policy, row["state"]]
                row["action"] = greedy_action(best, streams, as_int64(CHOICE_STREAM))
                if not move_plugged(world, step):
                    return
                row["state"] = row["next_state"]
                status["step"] += 1
            returns[policy, episode] = status["total_reward"]


@calling_python
def play_frozen_in_python(
    world: World, policies: NDArray[np.bool_], returns: Floats, reset: Reset, step: Step
) -> None:
    """`play_frozen`, for environments that have no exact table."""
    play_frozen(world, policies, returns, reset, step)
