"""The step size and the exploration bonus. Views run this as it is, and kernels compile it."""

import math

PRIOR_VISITS = 9
"""A cell's first value counts as this many visits, so that one lucky reward does not fix it."""


def step_size(alpha: float, visits: int) -> float:
    """For a cell's update number `visits`: it keeps a running mean until that falls to `alpha`."""
    return max(alpha, 1 / (visits + PRIOR_VISITS))


def exploration_bonus(weight: float, state_visits: int, visits: int) -> float:
    """What an action gains in a choice for having been tried in few of the visits to its state."""
    return weight * math.sqrt(math.sqrt(state_visits) / (visits + 1))
