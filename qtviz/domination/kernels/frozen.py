"""Games of frozen Q-tables against a team that does not learn. Nothing is recorded."""

import numpy as np
from numpy.typing import NDArray

from qtviz.agents.kernels.frozen import greedy_action
from qtviz.domination.kernels.assignment import assign_nearest
from qtviz.domination.kernels.combat import fight, spawn
from qtviz.domination.kernels.scripts import scripted_action
from qtviz.domination.kernels.state import CHOICE_STREAM, World
from qtviz.domination.schema import AGENT, OPPONENT, TICKS, TICKS_PER_POINT, BotRow, DecisionRow
from qtviz.runs.kernels.jit import entry
from qtviz.runs.kernels.streams import restart
from qtviz.runs.rows import Ints, RowArray, as_int64


@entry
def play_frozen(
    world: World,
    policies: NDArray[np.bool_],
    seed: int,
    rows: RowArray[DecisionRow],
    bot_rows: RowArray[BotRow],
    points: Ints,
) -> None:
    """Fill `points`, of shape (policies, games, 2), with what a run on this seed would record.

    `rows` and `bot_rows` are working space for one step.
    """
    rules, row, bots, streams = world.settings[AGENT], rows[0], world.bots, world.streams
    ours, theirs, size, held = as_int64(AGENT), as_int64(OPPONENT), rules.bots, row["held"]
    for policy in range(len(policies)):
        step = as_int64(0)
        for game in range(points.shape[1]):
            row["state"] = held[AGENT] = held[OPPONENT] = 0
            for decision in range(rules.decision_limit):
                row["step"] = step
                restart(streams, seed, step)
                for number in range(len(bots) if decision == 0 else 0):
                    spawn(bots[number], number // size, world.spawn_cells, streams)
                best = policies[policy, row["state"]]
                own = world.action_of[AGENT, greedy_action(best, streams, CHOICE_STREAM + ours)]
                if rules.nearest_bots:
                    own = assign_nearest(world, ours, own)
                seen = world.seen_by[OPPONENT, row["state"]]
                other = scripted_action(world, world.matchups[OPPONENT], theirs, seen)
                for bot in range(size):
                    bots[bot]["destination"] = world.destinations[own, bot]
                    bots[size + bot]["destination"] = world.destinations[other, bot]
                fight(world, row, bot_rows)
                row["state"], step = row["states"][TICKS - 1], step + 1
                if max(held[AGENT], held[OPPONENT]) >= rules.score_limit * TICKS_PER_POINT:
                    break
            for side in range(2):
                points[policy, game, side] = held[side] // TICKS_PER_POINT
