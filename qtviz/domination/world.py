"""Builds the arena's side of a simulation from a run."""

import math
from collections.abc import Mapping
from itertools import permutations
from typing import Any

import numpy as np

from qtviz.agents.advice import stored_advice
from qtviz.agents.kernels.state import BATCH
from qtviz.agents.schema import NONE
from qtviz.domination import schema
from qtviz.domination.arena import Arena, arena_of
from qtviz.domination.kernels.state import STREAMS, Bot, Buffers, Lineup, RowCounts, World
from qtviz.domination.prize import earnings, situation_names
from qtviz.domination.schema import FULL_HEALTH, TICKS, TICKS_PER_POINT, DominationRun
from qtviz.domination.settings import MOST_LOCATIONS, STEP_SECONDS, DominationSettings
from qtviz.domination.spaces import spaces_of
from qtviz.domination.teams import FIXED_PREFIX, LEARNERS, Team, team_code
from qtviz.runs.record import EVENT, EventRow
from qtviz.runs.rows import Ints, RowArray, dtype_of, new_rows, settings_rows, typed
from qtviz.runs.table import Rows
from qtviz.runs.validation import require_within

_TICK_SECONDS = STEP_SECONDS / TICKS


def world_of(run: DominationRun, rival: DominationSettings) -> World:
    """The world under the run's present settings, and those of an opponent that learns."""
    settings, arena = run.settings_at(run.steps), arena_of(run)
    spaces, _ = both = spaces_of(settings), spaces_of(rival)
    policy = stored_advice(run).get("policy", np.zeros(len(spaces.states)))
    return World(
        settings=settings_rows(DominationSettings, settings, rival),
        range_squared=(settings.weapon_range * arena.mean_walk) ** 2,
        respawn_ticks=round(settings.respawn_seconds / _TICK_SECONDS),
        walls=arena.walls,
        coordinates=arena.centres.astype(np.int64),
        after_tick=_after_walking(arena, arena.mean_walk / settings.walk_seconds * _TICK_SECONDS),
        path_lengths=arena.path_lengths,
        distances=arena.distances,
        location_cells=arena.location_cells,
        spawn_cells=arena.spawn_cells,
        owners=spaces.owners,
        owned=spaces.owned,
        earnings=earnings(settings),
        seen_by=np.array([np.arange(len(spaces.states)), spaces.mirrored]),
        destinations=spaces.destinations,
        column_of=np.array([own.column_of for own in both]),
        action_of=np.array([np.resize(own.action_of, len(spaces.actions)) for own in both]),
        permutations=np.array(list(permutations(range(settings.bots))), np.int64),
        policy=spaces.action_of[policy.astype(np.int64)],
        matchups=matchups_of(settings, run.about),
        forced=np.full(2, NONE, np.int64),
        chosen=np.full(2, NONE, np.int64),
        bots=new_rows(Bot, 2 * settings.bots),
        features=np.zeros(schema.feature_count(settings)),
        streams=np.zeros(STREAMS, np.uint64),
    )


def matchups_of(settings: DominationSettings, about: Mapping[str, Any]) -> RowArray[Lineup]:
    """See `World.matchups`."""
    labels, rival_labels = about["cases"]["opponents"], about["rival"]["cases"]["opponents"]

    def team(name: str, enemy: str, known: list[str]) -> tuple[int, int, bool, int, Ints]:
        code, names = team_code(name), situation_names(settings, enemy)
        names = names if names[0] in known else situation_names(settings, "fixed")
        label = np.resize([known.index(each) for each in names], MOST_LOCATIONS)
        if code >= 0:
            return code, code, name in LEARNERS, NONE, label
        action = spaces_of(settings).actions.index("·".join(name.removeprefix(FIXED_PREFIX)))
        return code, Team.FIXED, False, action, label

    agent, replies, teams = settings.agent, settings.reply_to, []
    for name in settings.opponents:
        ours = replies[name] if agent == "per-opponent" else agent
        teams += [team(ours, name, labels), team(name, agent, rival_labels)]
    return typed(Lineup, np.array(teams, dtype_of(Lineup, align=True)))


def _after_walking(arena: Arena, stride: float) -> Ints:
    """Where a bot is after walking about `stride`, and at least one cell, along each route."""
    cells, lengths = arena.next_cell, arena.path_lengths
    for _ in range(math.ceil(stride)):
        further = np.take_along_axis(arena.next_cell, cells, axis=1)
        here, there = (np.take_along_axis(lengths, to, axis=1) for to in (cells, further))
        cells = np.where(lengths - (here + there) / 2 < stride, further, cells)
    return np.ascontiguousarray(cells)


def buffers_of(run: DominationRun) -> Buffers:
    """Empty buffers behind the run's last window and the step before it."""
    history, count = run.settings.window + 1, 2 * run.settings.bots
    buffers = Buffers(
        counts=new_rows(RowCounts, 1),
        steps=new_rows(schema.DecisionRow, history + BATCH, run.record["steps"].dtype),
        bots=new_rows(schema.BotRow, (history + BATCH) * count, run.record["bots"].dtype),
        games=new_rows(schema.GameRow, BATCH, run.record["games"].dtype),
        events=new_rows(EventRow, BATCH * len(schema.Event), EVENT),
    )
    buffers.counts[0]["steps"] = history
    # Before the first step comes a made-up last step of game −1.
    buffers.steps["step"][:history] = buffers.steps["game"][:history] = -1
    buffers.steps["last"][:history] = True
    steps = run.record["steps"].read(-history)
    if len(steps):
        bots = run.record["bots"].read(-history * count)
        _check_history(run, steps, bots)
        buffers.steps[history - len(steps) : history] = steps
        buffers.bots[history * count - len(bots) : history * count] = bots
    return buffers


def _check_history(run: DominationRun, steps: Rows, bots: Rows) -> None:
    settings, walls = run.settings, arena_of(run).walls.ravel()
    numbers, games = np.arange(run.steps - len(steps), run.steps), len(run.record["games"])
    require_within("step", steps["step"], numbers, numbers)
    require_within("decision", steps["decision"], 0, numbers)
    require_within("end of a game", steps["last"], 0, 1)
    require_within("game", int(steps["game"][-1]) + int(steps["last"][-1]), games, games)
    require_within("score", steps["held"], 0, settings.score_limit * TICKS_PER_POINT)
    require_within("state", steps["states"], 0, 3**settings.locations - 1)
    require_within("position", bots["cells"], 0, len(walls) - 1)
    require_within("position", walls[bots["cells"]], False, False)
    require_within("health", bots["health"], -settings.respawn_seconds / _TICK_SECONDS, FULL_HEALTH)
