"""The tables of a Gymnasium record. docs/gym.md explains every field."""

from enum import IntEnum
from typing import Any

import numpy as np

from qtviz.agents.schema import KeyframeRow, learner_dtypes
from qtviz.gym.scenario import Scenario
from qtviz.gym.settings import GymSettings
from qtviz.qcases.log import CELL, case_dtypes
from qtviz.runs.rows import Int16, Int32, StepRow, UInt8, dtype_of
from qtviz.runs.run import Run

GymRun = Run[GymSettings]

LARGEST_REWARD = 1e80
"""Sums of such rewards stay within what a Q-table may hold."""

STATE, REWARD, ENDING = range(3)
"""The places of an environment's reply to the compiled loop. The state stays `NONE` on failure."""


class Event(IntEnum):
    STORE = 0
    RETRIEVAL = 1
    CONTEXT_CHANGE = 2
    TILE_MOVED = 3
    EVICTION = 4


class Ending(IntEnum):
    """Whether a step ended its episode. Only termination stops bootstrapping."""

    NONE = 0
    TERMINATED = 1
    TRUNCATED = 2


class TransitionRow(StepRow):
    state: Int32
    next_state: Int32
    reward: float
    action: Int16
    context: UInt8
    mode: UInt8
    ending: UInt8


class EpisodeRow(StepRow):
    total_reward: float
    context: UInt8
    ending: UInt8


def record_dtypes(features: int) -> dict[str, np.dtype[Any]]:
    own = {"steps": dtype_of(TransitionRow), "games": dtype_of(EpisodeRow)}
    return {**own, **learner_dtypes(features)}


def recorded_dtypes() -> dict[str, np.dtype[Any]]:
    """For someone's own agent. An update is a cell as it was seen, not how it came about."""
    rows = {"steps": TransitionRow, "games": EpisodeRow, "keyframes": KeyframeRow}
    own = {name: dtype_of(row) for name, row in rows.items()}
    return {**own, "updates": CELL, **case_dtypes(0)}


def scenario_of(run: GymRun) -> Scenario:
    """The run's own copy of its scenario, with whatever its settings overrode."""
    return Scenario.of(**run.about["scenario"])


def context_names(run: GymRun) -> tuple[str, ...]:
    """In the order of the record's `context` fields."""
    return tuple(run.about["contexts"])
