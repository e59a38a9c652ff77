"""The tables of a domination record. docs/methods-domination.md explains every field."""

from dataclasses import replace
from enum import IntEnum
from typing import Any

import numpy as np

from qtviz.domination.settings import DominationSettings
from qtviz.qcases.log import case_dtypes
from qtviz.runs.record import STEP
from qtviz.runs.run import Run

DominationRun = Run[DominationSettings]

AGENT, OPPONENT = range(2)
"""The sides, in the order of every pair in the record."""

STEP_SECONDS = 4
TICKS = 8
"""The arena moves this many times in a step."""
TICKS_PER_POINT = 10
FULL_HEALTH = 100
NOBODY = -1
RANKED = 5
"""How many cases a retrieval records: the best and its runners-up."""
RIVAL = "rival_"
"""Begins the names of the tables that belong to an opponent that learns."""
SHARED_SETTINGS = ("bots", "locations", "score_limit", "window", "case_limit", "case_megabytes")
"""What that opponent has in common with the agent; its preset decides the rest."""


class Mode(IntEnum):
    """How an action was chosen."""

    SCRIPTED = 0
    EXPLOIT = 1
    EXPLORE = 2
    FORCED = 3


class Outcome(IntEnum):
    """What came of reviewing a window."""

    NOTHING = 0
    STORED = 1
    RETRIEVED = 2
    NO_MATCH = 3
    REVISED = 4


class Event(IntEnum):
    STORE = 0
    RETRIEVAL = 1
    OPPONENT_CHANGE = 2
    LOSS = 3
    CAPTURE = 4
    EVICTION = 5


DECISION = np.dtype(
    [
        STEP,
        ("game", "<i4"),
        ("decision", "<i4"),
        ("opponent", "<i4"),
        ("held", "<i4", (2,)),
        ("actions", "<i2", (2,)),
        ("modes", "u1", (2,)),
        ("state", "u1"),
        ("states", "u1", (TICKS,)),
        ("last", "u1"),
    ]
)
BOT = np.dtype(
    [
        STEP,
        ("start", "<i2"),
        ("cells", "<i2", (TICKS,)),
        ("health", "i1", (TICKS,)),
        ("targets", "i1", (TICKS,)),
    ]
)
GAME = np.dtype([STEP, ("opponent", "<i4"), ("score", "<i4", (2,)), ("decisions", "<i4")])
UPDATE = np.dtype(
    [
        STEP,
        ("cell", "<i4"),
        ("visits", "<i4"),
        ("draw", "<f4"),
        ("old", "<f8"),
        ("next_best", "<f8"),
        ("value", "<f8"),
        ("ties", "<i2"),
        ("watched", "u1"),
        ("reward", "i1"),
    ]
)
KEYFRAME = np.dtype([STEP, ("first_cell", "<i8"), ("cell_count", "<i4")])
REVIEW = np.dtype(
    [
        STEP,
        ("points", "<i4", (2,)),
        ("outcome", "u1"),
        ("case", "<i8"),
        ("judged", "<i8"),
        ("ranked", "<i8", (RANKED,)),
        ("similarities", "<f8", (RANKED,)),
        ("tunings", "<i4", (RANKED,)),
    ]
)


def feature_count(settings: DominationSettings) -> int:
    return 3 + (settings.bots + 2) * settings.locations


def learner_dtypes(features: int) -> dict[str, np.dtype[Any]]:
    """The tables that each side's learner has."""
    weights = ("weights", "<f8", (features,))
    return {
        "updates": UPDATE,
        "keyframes": KEYFRAME,
        "reviews": REVIEW,
        "queries": np.dtype([STEP, ("features", "<f8", (features,))]),
        "weights": np.dtype([STEP, weights]),
        "tunings": np.dtype([STEP, ("id", "<i8"), weights]),
        **case_dtypes(features),
    }


def record_dtypes(settings: DominationSettings) -> dict[str, np.dtype[Any]]:
    learner = learner_dtypes(feature_count(settings))
    rival = {RIVAL + name: dtype for name, dtype in learner.items()}
    return {"steps": DECISION, "bots": BOT, "games": GAME, **learner, **rival}


def learner_run(run: DominationRun, side: int) -> DominationRun:
    """The run with that side's learner in the agent's place: its tables, cases and settings.

    `case_base(learner_run(run, OPPONENT))` is the opponent's case base. The arena's tables stay
    as the agent sees them.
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
        about={**run.about, "cases": rival["cases"], "advice": {}},
        changes=(),
    )
