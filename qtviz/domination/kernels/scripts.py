"""The teams that do not learn."""

from qtviz.agents.schema import NONE
from qtviz.domination.kernels.state import CHOICE_STREAM, Lineup, World
from qtviz.domination.spaces import FRIENDLY
from qtviz.domination.teams import Team
from qtviz.runs.kernels.jit import inner
from qtviz.runs.kernels.streams import below
from qtviz.runs.rows import Floats, Ints


@inner
def scripted_action(world: World, team: Lineup, side: int, state: int) -> int:
    """The action of a team that sees itself in `state`."""
    kind, size, owners = team["kind"], world.settings[side].bots, world.owners[state]
    if kind == Team.RANDOM:
        return below(world.streams, CHOICE_STREAM + side, len(world.destinations))
    if kind == Team.POLICY:
        return int(world.policy[state])
    if kind == Team.FIXED:
        return team["fixed_action"]
    bots, locations, action = world.bots[side * size :], len(owners), 0
    majority = locations // 2 + 1
    # A team wants the locations that it does not own or, if it owns them all, every one.
    skipped = FRIENDLY if world.owned[state, 0] < locations else NONE
    for bot in range(size):
        if kind == Team.HUGGER:
            place = 0
        elif kind == Team.FIRST_HALF:
            place = bot % majority
        elif kind == Team.SECOND_HALF:
            place = locations - 1 - bot % majority
        elif kind == Team.OPPORTUNIST:
            place = _nth_wanted(owners, skipped, bot)
        elif kind == Team.GREEDY:
            place = _nearest_wanted(owners, skipped, world.path_lengths, bots[bot]["cell"])
        else:
            place = bot % locations
        action = action * locations + place
    return action


@inner
def _nth_wanted(owners: Ints, skipped: int, nth: int) -> int:
    place = -1
    while nth >= 0:
        place = (place + 1) % len(owners)
        nth -= owners[place] != skipped
    return place


@inner
def _nearest_wanted(owners: Ints, skipped: int, lengths: Floats, cell: int) -> int:
    best = NONE
    for place in range(len(owners)):
        nearer = best == NONE or lengths[place, cell] < lengths[best, cell]
        if nearer and owners[place] != skipped:
            best = place
    return best
