"""Builds the arena's side of a simulation from a run."""

import math
from collections.abc import Mapping
from itertools import permutations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qtviz.domination.advice import kept_advice
from qtviz.domination.arena import Arena, arena_of
from qtviz.domination.kernels.state import FIGHTER, RULES, STREAMS, TAPE_COUNTS, TEAM, Tape, World
from qtviz.domination.layout import (
    BOT,
    DECISION,
    FULL_HEALTH,
    GAME,
    NOBODY,
    STEP_SECONDS,
    TICKS,
    TICKS_PER_POINT,
    DominationRun,
    Event,
)
from qtviz.domination.settings import DominationSettings
from qtviz.domination.spaces import spaces_of
from qtviz.domination.teams import FIXED_PREFIX, Team, team_code
from qtviz.runs.damage import require_within
from qtviz.runs.record import EVENT
from qtviz.runs.table import Rows

BATCH = 4096
"""The most steps in one call of the kernel: a few milliseconds."""

_TICK_SECONDS = STEP_SECONDS / TICKS


def world_of(run: DominationRun) -> World:
    """The world under the run's present settings."""
    settings, arena = run.settings_at(run.steps), arena_of(run)
    spaces = spaces_of(settings)
    policy = kept_advice(run).get("policy", np.zeros(len(spaces.states)))
    return World(
        rules=rules_of(settings, arena),
        walls=arena.walls,
        points=arena.centres.astype(np.int64),
        hops=_hops(arena, arena.mean_walk / settings.walk_seconds * _TICK_SECONDS),
        walks=arena.walks,
        distances=arena.distances,
        location_cells=arena.location_cells,
        spawn_cells=arena.spawn_cells,
        owners=spaces.owners,
        utility=spaces.utility,
        mirrored=spaces.mirrored,
        destinations=spaces.destinations,
        deals=np.array(list(permutations(range(settings.bots))), np.int64),
        policy=spaces.action_of[policy.astype(np.int64)],
        turns=turns_of(settings, run.about),
        forced=np.full(2, NOBODY, np.int64),
        fighters=np.zeros(2 * settings.bots, FIGHTER),
        streams=np.zeros(STREAMS, np.uint64),
    )


def rules_of(settings: DominationSettings, arena: Arena) -> Rows:
    rules = {
        "seed": settings.seed,
        "games": settings.games,
        "bots": settings.bots,
        "held_limit": settings.score_limit * TICKS_PER_POINT,
        "decision_limit": math.ceil(settings.time_limit / STEP_SECONDS),
        "respawn_ticks": round(settings.respawn_seconds / _TICK_SECONDS),
        "switch_every": settings.switch_every,
        "shuffled": settings.order == "random",
        "range_squared": (settings.weapon_range * arena.mean_walk) ** 2,
    }
    return np.array([tuple(rules[name] for name in RULES.names or ())], RULES)


def turns_of(settings: DominationSettings, about: Mapping[str, Any]) -> Rows:
    """Both teams in each opponent's turn."""
    labels, rival_labels = about["cases"]["opponents"], about["rival"]["cases"]["opponents"]

    def team(name: str, enemy: str, known: list[str]) -> tuple[int, int, int, int]:
        code, label = team_code(name), known.index(enemy if enemy in known else "fixed")
        if code >= 0:
            return code, code, NOBODY, label
        action = spaces_of(settings).actions.index("·".join(name.removeprefix(FIXED_PREFIX)))
        return code, Team.FIXED, action, label

    agent, replies = settings.agent, settings.reply_to
    pairs = [
        [
            team(replies[name] if agent == "per-opponent" else agent, name, labels),
            team(name, agent, rival_labels),
        ]
        for name in settings.opponents
    ]
    return np.array(pairs, TEAM)


def _hops(arena: Arena, stride: float) -> NDArray[np.int64]:
    """From each cell, the one along each route that is nearest to a stride away, but not itself."""
    hops = arena.onward
    for _ in range(math.ceil(stride)):
        further = np.take_along_axis(arena.onward, hops, axis=1)
        here, there = (np.take_along_axis(arena.walks, to, axis=1) for to in (hops, further))
        hops = np.where(arena.walks - (here + there) / 2 < stride, further, hops)
    return np.ascontiguousarray(hops)


def tape_of(run: DominationRun) -> Tape:
    """Empty buffers behind the run's last window and the step before it."""
    history, count = run.settings.window + 1, 2 * run.settings.bots
    tape = Tape(
        counts=np.array([(history, 0, 0)], TAPE_COUNTS),
        steps=np.zeros(history + BATCH, DECISION),
        bots=np.zeros((history + BATCH) * count, BOT),
        games=np.zeros(BATCH, GAME),
        events=np.zeros(BATCH * len(Event), EVENT),
    )
    # Before the first step there is, as it were, the end of game −1.
    tape.steps["step"][:history] = tape.steps["game"][:history] = -1
    tape.steps["last"][:history] = True
    steps = run.record["steps"].read(-history)
    if len(steps):
        bots = run.record["bots"].read(-history * count)
        _check_history(run, steps, bots)
        tape.steps[history - len(steps) : history] = steps
        tape.bots[history * count - len(bots) : history * count] = bots
    return tape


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
