"""The tables that a learner adds to a record. docs/methods-domination.md explains every field."""

from enum import IntEnum
from typing import Annotated, Any

import numpy as np

from qtviz.qcases.log import case_dtypes
from qtviz.runs.record import STEP
from qtviz.runs.rows import Array, Int16, Int32, StepRow, UInt8, dtype_of
from qtviz.runs.run import Run

NONE = -1
"""Stands for no case, slot, action, target or step."""
RANKED = 5
"""How many cases a retrieval records: the best and its runners-up."""


class Mode(IntEnum):
    """How an action was chosen."""

    SCRIPTED = 0
    EXPLOIT = 1
    EXPLORE = 2
    FORCED = 3
    OWN = 4
    """By a user's own learner."""


class Outcome(IntEnum):
    """What came of reviewing a window."""

    NOTHING = 0
    STORED = 1
    RETRIEVED = 2
    NO_MATCH = 3
    REVISED = 4


class UpdateRow(StepRow):
    cell: Int32
    visits: Int32
    draw: Annotated[float, "<f4"]
    old: float
    next_best: float
    value: float
    ties: Int16
    watched: UInt8
    reward: float


class TransitionRow(StepRow):
    """What a user's own learner was told, besides the state, action and reward of its update."""

    next_state: Int32
    terminated: UInt8
    forced: UInt8
    learned: UInt8


class KeyframeRow(StepRow):
    """After this step, the live Q-table equals these rows of `cells`."""

    first_cell: int
    cell_count: Int32


class ReviewRow(StepRow):
    points: Annotated[Array, "<f8", (2,)]
    outcome: UInt8
    case: int
    judged: int
    ranked: Annotated[Array, "<i8", (RANKED,)]
    similarities: Annotated[Array, "<f8", (RANKED,)]
    tunings: Annotated[Array, "<i4", (RANKED,)]


def learner_dtypes(
    features: int, reward: str = "<f8", points: str = "<f8"
) -> dict[str, np.dtype[Any]]:
    """A game whose rewards or points are small whole numbers can ask for narrower types."""
    weights = ("weights", "<f8", (features,))
    return {
        "updates": dtype_of(UpdateRow, reward=reward),
        "keyframes": dtype_of(KeyframeRow),
        "reviews": dtype_of(ReviewRow, points=points),
        "queries": np.dtype([STEP, ("features", "<f8", (features,))]),
        "weights": np.dtype([STEP, weights]),
        "tunings": np.dtype([STEP, ("id", "<i8"), weights]),
        **case_dtypes(features),
    }


def table_shape(run: Run[Any]) -> tuple[int, int]:
    """The numbers of states and actions in a run's Q-table."""
    return len(run.about["cases"]["states"]), len(run.about["cases"]["actions"])
