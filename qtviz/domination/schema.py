"""The tables of a domination record. docs/methods-domination.md explains every field."""

from dataclasses import replace
from enum import IntEnum
from typing import Annotated, Any

import numpy as np

from qtviz.agents.schema import learner_dtypes
from qtviz.domination.settings import DominationSettings
from qtviz.runs.rows import Array, Int16, Int32, Int32Pair, StepRow, UInt8, dtype_of
from qtviz.runs.run import Run

DominationRun = Run[DominationSettings]

AGENT, OPPONENT = range(2)
"""The sides, in the order of every pair in the record."""

TICKS = 8
"""The arena moves this many times in a step."""
TICKS_PER_POINT = 10
FULL_HEALTH = 100
RIVAL = "rival_"
"""Begins the names of the tables that belong to an opponent that learns."""
SHARED_SETTINGS = (
    *("bots", "locations", "score_limit"),
    *("scenario", "prize_worth", "prize_every", "prize_location"),
    *("window", "case_limit", "case_megabytes"),
)
"""What that opponent has in common with the agent; its preset decides the rest."""


class Event(IntEnum):
    STORE = 0
    RETRIEVAL = 1
    OPPONENT_CHANGE = 2
    LOSS = 3
    CAPTURE = 4
    EVICTION = 5
    PRIZE_MOVE = 6


class DecisionRow(StepRow):
    game: Int32
    decision: Int32
    opponent: Int32
    held: Int32Pair
    actions: Annotated[Array, "<i2", (2,)]
    modes: Annotated[Array, "u1", (2,)]
    state: UInt8
    states: Annotated[Array, "u1", (TICKS,)]
    last: UInt8


class BotRow(StepRow):
    start: Int16
    cells: Annotated[Array, "<i2", (TICKS,)]
    health: Annotated[Array, "i1", (TICKS,)]
    targets: Annotated[Array, "i1", (TICKS,)]


class GameRow(StepRow):
    opponent: Int32
    score: Int32Pair
    decisions: Int32


def feature_count(settings: DominationSettings) -> int:
    return 3 + (settings.bots + 2 + settings.has_prize) * settings.locations


def record_dtypes(settings: DominationSettings, own_features: int = 0) -> dict[str, np.dtype[Any]]:
    """Only the agent has a user's `own_features`."""
    counts = feature_count(settings) + own_features, feature_count(settings)
    learner, theirs = (learner_dtypes(count, reward="i1", points="<i4") for count in counts)
    rival = {RIVAL + name: dtype for name, dtype in theirs.items()}
    arena = {"steps": dtype_of(DecisionRow), "bots": dtype_of(BotRow), "games": dtype_of(GameRow)}
    return {**arena, **learner, **rival}


def learner_run(run: DominationRun, side: int) -> DominationRun:
    """The run with that side's learner in the agent's place: its tables, cases and settings.

    `table_at` and `case_base` of `learner_run(run, OPPONENT)` are the opponent's. The arena's
    tables stay as the agent sees them.
    """
    if side == AGENT:
        return run
    tables = run.record.tables.items()
    own = {name.removeprefix(RIVAL): table for name, table in tables if name.startswith(RIVAL)}
    rival = run.about["rival"]
    shared = {name: getattr(run.settings, name) for name in SHARED_SETTINGS}
    return replace(
        run,
        settings=DominationSettings.of(**{**rival["settings"], **shared}),
        record=run.record.replaced(**own),
        about={**run.about, "cases": rival["cases"], "advice": {}, "plugins": {}},
        changes=(),
        plugins=None,
    )
