"""What a learner's part of a record from a file must satisfy."""

from typing import Any

import numpy as np

from qtviz.agents.advice import stored_advice
from qtviz.agents.plugins import check_plugins, plugin_dtypes, plugin_names
from qtviz.agents.schema import NONE, Outcome, table_shape
from qtviz.qcases.base import UNKNOWN
from qtviz.qcases.game import check_cases
from qtviz.qcases.log import Removal
from qtviz.qcases.tables import LARGEST_VALUE
from qtviz.runs.run import Run
from qtviz.runs.validation import COUNT, Limits, index, require_within

_VALUE = (-LARGEST_VALUE, LARGEST_VALUE)
_WEIGHT = (0, 1.001)


def check_learner(run: Run[Any]) -> None:
    """Raise `ValueError` unless the run has what views of its learner need."""
    check_cases(run)
    stored_advice(run)
    check_plugins(run)
    record, labels = run.record, run.about["cases"]
    require_within("feature scale", [feature[2] for feature in labels["features"]], 0, np.inf)
    if not (isinstance(run.about["run"], int) and 0 <= run.about["run"] < 2**31):
        raise ValueError("its run number is out of range")
    if not labels["counted"]:
        raise ValueError("its cases have no visit counts")
    if not (record["keyframes"].count_before(0) and record["weights"].count_before(0)):
        raise ValueError("it lacks its first Q-table or weights")
    if len(record["reviews"]) != len(record["queries"]):
        raise ValueError("its reviews and queries differ in number")


def learner_limits(run: Run[Any]) -> Limits:
    record, (states, actions) = run.record, table_shape(run)
    cases, cell = len(record["cases"]), index(states * actions)
    case, opponents = index(cases, NONE), len(run.about["cases"]["opponents"])
    added: Limits = {
        "samples": {"values": _VALUE},
        "scales": {"scales": (0, 2 * LARGEST_VALUE)},
        "transitions": {"next_state": index(states)},
    }
    return {
        **{name: added[name] for name in plugin_dtypes(plugin_names(run), 1)},
        "updates": {
            "cell": cell,
            "visits": COUNT,
            "draw": (0, 1),
            **dict.fromkeys(("old", "next_best", "value"), _VALUE),
        },
        "keyframes": {"first_cell": (0, len(record["cells"])), "cell_count": (0, states * actions)},
        "reviews": {
            "outcome": index(len(Outcome)),
            **dict.fromkeys(("case", "judged", "ranked"), case),
            "similarities": _WEIGHT,
            "tunings": index(len(record["tunings"]), NONE),
        },
        "queries": {"features": _VALUE},
        "weights": {"weights": _WEIGHT},
        "tunings": {"id": index(cases), "weights": _WEIGHT},
        "cases": {"opponent": index(opponents, UNKNOWN), "parent": case},
        "cells": {"cell": cell, "visits": COUNT, "value": _VALUE},
        "removals": {"id": index(cases), "reason": index(len(Removal))},
    }
