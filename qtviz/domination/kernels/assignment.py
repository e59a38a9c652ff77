"""Which bot goes where, once a learner has chosen the locations."""

import numpy as np

from qtviz.domination.kernels.state import World
from qtviz.runs.kernels.jit import inner


@inner
def assign_nearest(world: World, side: int, action: int) -> int:
    """The action with the same locations in which the living bots walk least in all."""
    orders, locations, lengths = world.permutations, world.destinations[action], world.path_lengths
    bots = world.bots[side * len(locations) :]
    least = np.inf
    for order in range(len(orders)):
        walk, assigned = 0.0, 0
        for bot in range(len(locations)):
            location = locations[orders[order, bot]]
            assigned = assigned * len(lengths) + location
            if bots[bot]["health"] > 0:
                walk += lengths[location, bots[bot]["cell"]]
        if walk < least:
            least, action = walk, assigned
    return action
