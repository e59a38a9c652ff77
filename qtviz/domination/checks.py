"""What a domination record from a file must satisfy."""

import numpy as np

from qtviz.domination.advice import kept_advice
from qtviz.domination.arena import arena_of
from qtviz.domination.layout import (
    AGENT,
    NOBODY,
    OPPONENT,
    RIVAL,
    TICKS_PER_POINT,
    DominationRun,
    Mode,
    Outcome,
    feature_count,
    learner_run,
    record_dtypes,
)
from qtviz.domination.spaces import spaces_of
from qtviz.domination.teams import Team
from qtviz.qcases.base import UNKNOWN
from qtviz.qcases.game import check_cases
from qtviz.qcases.log import Removal
from qtviz.qcases.tables import LARGEST_VALUE
from qtviz.runs.damage import COUNT, Limits, index, require_ranges, require_tables

_VALUE = (-LARGEST_VALUE, LARGEST_VALUE)
_WEIGHT = (0, 1.001)


def check(run: DominationRun) -> None:
    try:
        _check_parts(run)
    except (KeyError, TypeError, IndexError, AttributeError, OverflowError) as error:
        raise ValueError(f"part of it is missing or malformed ({error})") from error


def _check_parts(run: DominationRun) -> None:
    settings, record = run.settings, run.record
    require_tables(record, record_dtypes(settings))
    if len(arena_of(run).routes) != settings.locations:
        raise ValueError("its map has the wrong number of locations")
    if len(record["bots"]) != run.steps * 2 * settings.bots:
        raise ValueError("its table of bots has the wrong length")
    if not (isinstance(run.about["run"], int) and 0 <= run.about["run"] < 2**31):
        raise ValueError("its run number is out of range")
    for side in (AGENT, OPPONENT):
        own = learner_run(run, side)
        check_cases(own)
        kept_advice(own)
        labels, tables = own.about["cases"], own.record
        shape = len(labels["states"]), len(labels["actions"]), len(labels["features"])
        if shape != (*spaces_of(own.settings).shape, feature_count(settings)):
            raise ValueError("the labels of its cases do not fit its settings")
        if not labels["counted"] or "fixed" not in labels["opponents"]:
            raise ValueError("the labels of its cases are incomplete")
        if not (tables["keyframes"].count_before(0) and tables["weights"].count_before(0)):
            raise ValueError("it lacks its first Q-table or weights")
        if len(tables["reviews"]) != len(tables["queries"]):
            raise ValueError("its reviews and queries differ in number")
    require_ranges("games", record["games"].read(), limits(run)["games"])


def limits(run: DominationRun) -> Limits:
    settings, spaces = run.settings, spaces_of(run.settings)
    state, cell = index(len(spaces.states)), index(arena_of(run).walls.size)
    opponent = index(Team.FIXED, -np.iinfo(np.int32).max)
    rival = _learner_limits(learner_run(run, OPPONENT))
    return {
        "steps": {
            "game": (0, len(run.record["games"])),
            "decision": index(run.steps),
            "opponent": opponent,
            "held": (0, settings.score_limit * TICKS_PER_POINT),
            "actions": index(len(spaces.actions)),
            "modes": index(len(Mode)),
            "state": state,
            "states": state,
        },
        "bots": {"start": cell, "cells": cell, "targets": index(settings.bots, NOBODY)},
        "games": {"opponent": opponent, "score": (0, settings.score_limit), "decisions": COUNT},
        **_learner_limits(run),
        **{RIVAL + name: ranges for name, ranges in rival.items()},
    }


def _learner_limits(run: DominationRun) -> Limits:
    record, (states, columns) = run.record, spaces_of(run.settings).shape
    cases, cell = len(record["cases"]), index(states * columns)
    case = index(cases, NOBODY)
    return {
        "updates": {
            "cell": cell,
            "visits": COUNT,
            "draw": (0, 1),
            **dict.fromkeys(("old", "next_best", "value"), _VALUE),
        },
        "keyframes": {"first_cell": (0, len(record["cells"])), "cell_count": (0, states * columns)},
        "reviews": {
            "outcome": index(len(Outcome)),
            **dict.fromkeys(("case", "judged", "ranked"), case),
            "similarities": _WEIGHT,
            "tunings": index(len(record["tunings"]), NOBODY),
        },
        "queries": {"features": _VALUE},
        "weights": {"weights": _WEIGHT},
        "tunings": {"id": index(cases), "weights": _WEIGHT},
        "cases": {
            "opponent": index(len(run.about["cases"]["opponents"]), UNKNOWN),
            "parent": case,
        },
        "cells": {"cell": cell, "visits": COUNT, "value": _VALUE},
        "removals": {"id": index(cases), "reason": index(len(Removal))},
    }
