"""Which bot goes where, once a learner has chosen the locations."""

import numpy as np

from qtviz.domination.kernels.state import World
from qtviz.runs.kernels.jit import inner


@inner
def nearest_first(world: World, side: int, action: int) -> int:
    """The action with the same locations in which the living bots walk least in all."""
    deals, places, walks = world.deals, world.destinations[action], world.walks
    fighters = world.fighters[side * len(places) :]
    least = np.inf
    for deal in range(len(deals)):
        walk, dealt = 0.0, 0
        for bot in range(len(places)):
            place = places[deals[deal, bot]]
            dealt = dealt * len(walks) + place
            if fighters[bot]["health"] > 0:
                walk += walks[place, fighters[bot]["cell"]]
        if walk < least:
            least, action = walk, dealt
    return action
