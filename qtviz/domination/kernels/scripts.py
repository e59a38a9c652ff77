"""The teams that do not learn."""

from qtviz.domination.kernels.state import CHOICE_STREAM, Floats, Ints, Row, World
from qtviz.domination.layout import NOBODY
from qtviz.domination.spaces import FRIENDLY
from qtviz.domination.teams import Team
from qtviz.runs.kernels.jit import inner
from qtviz.runs.kernels.streams import below


@inner
def scripted_action(world: World, team: Row, side: int, state: int) -> int:
    """`state` is as the team sees it."""
    kind, size, owners = team["kind"], world.rules[0]["bots"], world.owners[state]
    if kind == Team.RANDOM:
        return below(world.streams, CHOICE_STREAM + side, len(world.destinations))
    if kind == Team.POLICY:
        return int(world.policy[state])
    if kind == Team.FIXED:
        return int(team["action"])
    locations, action = len(owners), 0
    majority = locations // 2 + 1
    for bot in range(size):
        if kind == Team.HUGGER:
            place = 0
        elif kind == Team.FIRST_HALF:
            place = bot % majority
        elif kind == Team.SECOND_HALF:
            place = locations - 1 - bot % majority
        elif kind == Team.OPPORTUNIST:
            place = _nth_wanted(owners, bot)
        elif kind == Team.GREEDY:
            place = _nearest_wanted(owners, world.walks, world.fighters[side * size + bot]["cell"])
        else:
            place = bot % locations
        action = action * locations + place
    return action


@inner
def _is_wanted(owners: Ints, place: int) -> bool:
    """A team wants the locations that it does not own or, if it owns them all, every one."""
    owned = 0
    for other in range(len(owners)):
        owned += owners[other] == FRIENDLY
    return bool(owners[place] != FRIENDLY or owned == len(owners))


@inner
def _nth_wanted(owners: Ints, nth: int) -> int:
    place = -1
    while nth >= 0:
        place = (place + 1) % len(owners)
        nth -= _is_wanted(owners, place)
    return place


@inner
def _nearest_wanted(owners: Ints, walks: Floats, cell: int) -> int:
    best = NOBODY
    for place in range(len(owners)):
        if _is_wanted(owners, place) and (best == NOBODY or walks[place, cell] < walks[best, cell]):
            best = place
    return best
