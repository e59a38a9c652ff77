"""What a learner makes of its visit counts. Views run this as it is; the simulation compiles it."""

import math

PRIOR_VISITS = 9
"""A cell's first value counts as this many visits, so that one lucky reward does not fix it."""


def counted_alpha(least: float, visits: int) -> float:
    """The step size of a cell's update number `visits`, which keeps a running mean."""
    return max(least, 1 / (visits + PRIOR_VISITS))


def bonus_of(weight: float, state_visits: int, visits: int) -> float:
    """What an action gains in a choice for having been tried in few of the visits to its state."""
    return weight * math.sqrt(math.sqrt(state_visits) / (visits + 1))
