"""What a Gymnasium record from a file must satisfy."""

from collections.abc import Callable
from itertools import pairwise
from math import inf, prod
from sys import maxsize
from typing import Any

from qtviz.agents.checks import check_learner, learner_limits
from qtviz.agents.plugins import plugin_names
from qtviz.agents.schema import Mode, table_shape
from qtviz.gym.features import CLOCK, features_of
from qtviz.gym.grids import first_plans, plans_at
from qtviz.gym.schema import (
    LARGEST_REWARD,
    Ending,
    GymRun,
    context_names,
    record_dtypes,
    recorded_dtypes,
    scenario_of,
)
from qtviz.qcases.game import check_cases
from qtviz.qcases.tables import LARGEST_VALUE
from qtviz.runs.run import Run
from qtviz.runs.validation import COUNT, Limits, index, require_ranges, require_tables


def check(run: GymRun) -> None:
    _require(run, _check_played, _check_world)


def check_recorded(run: Run[Any]) -> None:
    _require(run, _check_recorded, _check_world)


def _require(run: GymRun, *checks: Callable[[GymRun], None]) -> None:
    try:
        for each in checks:
            each(run)
    except (KeyError, TypeError, IndexError, AttributeError, ArithmeticError) as error:
        raise ValueError(f"part of it is missing or malformed ({error})") from error


def _check_played(run: GymRun) -> None:
    scenario, labels = scenario_of(run), run.about["cases"]
    require_tables(run.record, record_dtypes(len(labels["features"])))
    check_learner(run)
    names, recorded = context_names(run), [feature[0] for feature in labels["features"]]
    if names != tuple(scenario.contexts) or not set(names) <= set(labels["opponents"]):
        raise ValueError("its contexts do not fit its scenario")
    own = plugin_names(run).get("features", [])
    needed = [one.name for one in features_of(scenario) if not (own and one.category == CLOCK)]
    if recorded != needed + own or (own and run.about["exact"]):
        raise ValueError("its features do not fit its scenario")
    if run.settings.window != scenario.window:
        raise ValueError("its window does not fit its scenario")


def _check_recorded(run: GymRun) -> None:
    require_tables(run.record, recorded_dtypes())
    check_cases(run)
    if run.about["q_read"] not in ("", "step", "episode") or run.about["exact"]:
        raise ValueError("it does not say how its Q-table was read")
    if len(context_names(run)) != 1 or len(run.record["events"]) or len(run.record["inputs"]):
        raise ValueError("it has contexts, events or inputs, which a recording cannot have")
    if not run.record["keyframes"].count_before(0):
        raise ValueError("it lacks its first Q-table")


def _check_world(run: GymRun) -> None:
    names, labels = context_names(run), run.about["cases"]
    if not all(a < b for edges in run.about["edges"] for a, b in pairwise([-inf, *edges])):
        raise ValueError("its bins are out of order")
    plans = first_plans(run)
    if not isinstance(run.about["exact"], bool) or len(plans) not in (
        len(names),
        len(names) * run.about["exact"],
    ):
        raise ValueError("it lacks the plan of a context")
    for plan in plans:
        is_grid = all(isinstance(row, str) and len(row) == plan.shape[1] for row in plan.rows)
        fits = plan.shape == plans[0].shape and plan.size * plan.states_per_tile == len(
            labels["states"]
        )
        if not (is_grid and fits and plan.kind in ("lake", "cliff", "taxi")):
            raise ValueError("a plan does not fit its states")
    plans_at(run, maxsize)
    require_ranges("games", run.record["games"].read(), _play_limits(run)["games"])


def limits(run: GymRun) -> Limits:
    return {**_play_limits(run), **learner_limits(run)}


def recorded_limits(run: Run[Any]) -> Limits:
    """A Q-value that is not known is NaN, which no range holds."""
    size = prod(table_shape(run))
    cells = {"cell": index(size), "visits": COUNT}
    keyframes = {"first_cell": (0, len(run.record["cells"])), "cell_count": (0, size)}
    return {**_play_limits(run), "updates": cells, "cells": cells, "keyframes": keyframes}


def _play_limits(run: GymRun) -> Limits:
    (states, actions), context = table_shape(run), index(len(context_names(run)))
    return {
        "steps": {
            "state": index(states),
            "next_state": index(states),
            "reward": (-LARGEST_REWARD, LARGEST_REWARD),
            "action": index(actions),
            "context": context,
            "mode": index(len(Mode)),
            "ending": index(len(Ending)),
        },
        "games": {
            "total_reward": (-LARGEST_VALUE, LARGEST_VALUE),
            "context": context,
            "ending": index(len(Ending), Ending.TERMINATED),
        },
    }
