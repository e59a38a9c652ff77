"""Four seconds in the arena. Both teams move, shoot and capture at once, so neither is favoured."""

import numpy as np
from numpy.typing import NDArray

from qtviz.agents.schema import NONE
from qtviz.domination import schema
from qtviz.domination.kernels.state import COMBAT_STREAM, Bot, World
from qtviz.domination.prize import prize_at
from qtviz.domination.schema import AGENT, OPPONENT, BotRow, DecisionRow
from qtviz.domination.spaces import ENEMY, FRIENDLY
from qtviz.runs.kernels.jit import inner, shared
from qtviz.runs.kernels.streams import Streams, below
from qtviz.runs.rows import Ints, RowArray, as_int64

MOST_DAMAGE = 40
"""A shot takes from 0 to this much health, so that a duel lasts about five ticks."""
_OUT_OF_RANGE = 1 << 30

shared(prize_at)


@inner
def spawn(bot: Bot, side: int, spawn_cells: Ints, streams: Streams) -> None:
    bot["cell"] = spawn_cells[below(streams, COMBAT_STREAM + side, len(spawn_cells))]
    bot["health"] = schema.FULL_HEALTH


@inner
def fight(world: World, row: DecisionRow, bot_rows: RowArray[BotRow]) -> None:
    """Play the ticks of a step whose orders are given, and write them to its rows."""
    bots, held, state = world.bots, row["held"], as_int64(row["state"])
    held_limit = world.settings[AGENT].score_limit * schema.TICKS_PER_POINT
    earned = world.earnings[prize_at(world.settings[AGENT], row["step"])]
    for tick in range(schema.TICKS):
        _walk(bots, world.after_tick, world.spawn_cells, world.streams)
        _aim(bots, world.coordinates, world.walls, world.range_squared)
        _shoot(bots, world.respawn_ticks, world.streams)
        state = _capture(bots, world.location_cells, world.owners[state])
        row["states"][tick] = state
        if max(held[AGENT], held[OPPONENT]) < held_limit:
            for side in range(2):
                held[side] = min(held[side] + earned[state, side], held_limit)
        for index in range(len(bots)):
            bot, recorded = bots[index], bot_rows[index]
            recorded["cells"][tick] = bot["cell"]
            recorded["health"][tick] = bot["health"]
            recorded["targets"][tick] = bot["target"]


@inner
def _walk(bots: RowArray[Bot], after_tick: Ints, spawn_cells: Ints, streams: Streams) -> None:
    """Living bots walk. A dead bot's health counts up to 0, and then it respawns."""
    for index in range(len(bots)):
        bot = bots[index]
        bot["target"], bot["target_distance"], bot["damage"] = NONE, _OUT_OF_RANGE, 0
        if bot["health"] > 0:
            bot["cell"] = after_tick[bot["destination"], bot["cell"]]
        elif bot["health"] < 0:
            bot["health"] += 1
        else:
            spawn(bot, 2 * index // len(bots), spawn_cells, streams)


@inner
def _aim(bots: RowArray[Bot], xy: Ints, walls: NDArray[np.bool_], range_squared: float) -> None:
    """Each living bot picks the nearest enemy in range and in sight."""
    size = len(bots) // 2
    for ours in range(size):
        for theirs in range(size):
            one, other = bots[ours], bots[size + theirs]
            if one["health"] <= 0 or other["health"] <= 0:
                continue
            # Always traced from the lower cell, so that sight is mutual.
            near, far = min(one["cell"], other["cell"]), max(one["cell"], other["cell"])
            x, y = xy[near, 0], xy[near, 1]
            dx, dy = xy[far, 0] - x, xy[far, 1] - y
            distance = dx * dx + dy * dy
            if distance <= range_squared and _is_clear(walls, x, y, dx, dy):
                if distance < one["target_distance"]:
                    one["target"], one["target_distance"] = theirs, distance
                if distance < other["target_distance"]:
                    other["target"], other["target_distance"] = ours, distance


@inner
def _is_clear(walls: NDArray[np.bool_], x: int, y: int, dx: int, dy: int) -> bool:
    length = max(abs(dx), abs(dy))
    for along in range(1, length):
        if walls[int(y + 0.5 + dy * along / length), int(x + 0.5 + dx * along / length)]:
            return False
    return True


@inner
def _shoot(bots: RowArray[Bot], respawn_ticks: int, streams: Streams) -> None:
    size = len(bots) // 2
    for side in range(2):
        for index in range(size):
            target = bots[side * size + index]["target"]
            if target != NONE:
                damage = below(streams, COMBAT_STREAM + side, MOST_DAMAGE + 1)
                bots[(1 - side) * size + target]["damage"] += damage
    for index in range(len(bots)):
        bot = bots[index]
        if bot["damage"]:
            left = bot["health"] - bot["damage"]
            bot["health"] = left if left > 0 else 1 - respawn_ticks


@inner
def _capture(bots: RowArray[Bot], location_cells: Ints, owners: Ints) -> int:
    """The state once each location has gone to a team that stands on it alone."""
    size, state = len(bots) // 2, 0
    for location in range(len(location_cells)):
        cell, ours, theirs = location_cells[location], False, False
        for index in range(size):
            one, other = bots[index], bots[size + index]
            ours |= (one["health"] > 0) & (one["cell"] == cell)
            theirs |= (other["health"] > 0) & (other["cell"] == cell)
        state = 3 * state + (owners[location] if ours == theirs else FRIENDLY if ours else ENEMY)
    return state
