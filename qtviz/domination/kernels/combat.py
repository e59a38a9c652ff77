"""Four seconds in the arena. Both teams move, shoot and capture at once, so neither is favoured."""

import numpy as np
from numpy.typing import NDArray

from qtviz.domination.kernels.state import COMBAT_STREAM, Ints, Row, World, whole
from qtviz.domination.layout import AGENT, FULL_HEALTH, NOBODY, OPPONENT, TICKS
from qtviz.domination.spaces import ENEMY, FRIENDLY
from qtviz.runs.kernels.jit import inner
from qtviz.runs.kernels.streams import Streams, below
from qtviz.runs.table import Rows

MOST_DAMAGE = 40
"""A shot takes from 0 to this much health, so that a duel lasts about five ticks."""
_OUT_OF_RANGE = 1 << 30


@inner
def spawn(fighter: Row, side: int, spawn_cells: Ints, streams: Streams) -> None:
    fighter["cell"] = spawn_cells[below(streams, COMBAT_STREAM + side, len(spawn_cells))]
    fighter["health"] = FULL_HEALTH


@inner
def fight(world: World, row: Row, bots: Rows) -> None:
    """Play the ticks of a step whose orders are given, and write them to its rows."""
    fighters, rules, held = world.fighters, world.rules[0], row["held"]
    state = whole(row["state"])
    for tick in range(TICKS):
        _walk(fighters, world.hops, world.spawn_cells, world.streams)
        _aim(fighters, world.points, world.walls, rules["range_squared"])
        _shoot(fighters, rules["respawn_ticks"], world.streams)
        state = _capture(fighters, world.location_cells, world.owners[state])
        row["states"][tick] = state
        if max(held[AGENT], held[OPPONENT]) < rules["held_limit"]:
            _score(held, world.owners[state], rules["held_limit"])
        for index in range(len(fighters)):
            fighter, bot = fighters[index], bots[index]
            bot["cells"][tick] = fighter["cell"]
            bot["health"][tick] = fighter["health"]
            bot["targets"][tick] = fighter["target"]


@inner
def _walk(fighters: Rows, hops: Ints, spawn_cells: Ints, streams: Streams) -> None:
    """The living walk. The health of the dead counts up to 0, and then they return."""
    for index in range(len(fighters)):
        fighter = fighters[index]
        fighter["target"], fighter["gap"], fighter["wound"] = NOBODY, _OUT_OF_RANGE, 0
        if fighter["health"] > 0:
            fighter["cell"] = hops[fighter["order"], fighter["cell"]]
        elif fighter["health"] < 0:
            fighter["health"] += 1
        else:
            spawn(fighter, 2 * index // len(fighters), spawn_cells, streams)


@inner
def _aim(fighters: Rows, points: Ints, walls: NDArray[np.bool_], range_squared: float) -> None:
    """Each living bot picks the nearest enemy in range and in sight."""
    size = len(fighters) // 2
    for ours in range(size):
        for theirs in range(size):
            one, other = fighters[ours], fighters[size + theirs]
            if one["health"] <= 0 or other["health"] <= 0:
                continue
            # Always traced from the lower cell, so that sight is mutual.
            near, far = min(one["cell"], other["cell"]), max(one["cell"], other["cell"])
            x, y = points[near, 0], points[near, 1]
            dx, dy = points[far, 0] - x, points[far, 1] - y
            gap = dx * dx + dy * dy
            if gap <= range_squared and _is_clear(walls, x, y, dx, dy):
                if gap < one["gap"]:
                    one["target"], one["gap"] = theirs, gap
                if gap < other["gap"]:
                    other["target"], other["gap"] = ours, gap


@inner
def _is_clear(walls: NDArray[np.bool_], x: int, y: int, dx: int, dy: int) -> bool:
    length = max(abs(dx), abs(dy))
    for along in range(1, length):
        if walls[int(y + 0.5 + dy * along / length), int(x + 0.5 + dx * along / length)]:
            return False
    return True


@inner
def _shoot(fighters: Rows, respawn_ticks: int, streams: Streams) -> None:
    size = len(fighters) // 2
    for side in range(2):
        for bot in range(size):
            target = fighters[side * size + bot]["target"]
            if target != NOBODY:
                damage = below(streams, COMBAT_STREAM + side, MOST_DAMAGE + 1)
                fighters[(1 - side) * size + target]["wound"] += damage
    for index in range(len(fighters)):
        fighter = fighters[index]
        if fighter["wound"]:
            left = fighter["health"] - fighter["wound"]
            fighter["health"] = left if left > 0 else 1 - respawn_ticks


@inner
def _capture(fighters: Rows, location_cells: Ints, owners: Ints) -> int:
    """The state once each location has gone to a team that stands on it alone."""
    size, state = len(fighters) // 2, 0
    for place in range(len(location_cells)):
        cell, ours, theirs = location_cells[place], False, False
        for bot in range(size):
            one, other = fighters[bot], fighters[size + bot]
            ours |= (one["health"] > 0) & (one["cell"] == cell)
            theirs |= (other["health"] > 0) & (other["cell"] == cell)
        state = 3 * state + (owners[place] if ours == theirs else FRIENDLY if ours else ENEMY)
    return state


@inner
def _score(held: NDArray[np.int32], owners: Ints, limit: int) -> None:
    ours = theirs = 0
    for place in range(len(owners)):
        ours += owners[place] == FRIENDLY
        theirs += owners[place] == ENEMY
    held[AGENT] = min(held[AGENT] + ours, limit)
    held[OPPONENT] = min(held[OPPONENT] + theirs, limit)
