"""What an analysis found, in the form in which a new run can use it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qtviz.agents.schema import table_shape
from qtviz.qcases.tables import LARGEST_VALUE
from qtviz.runs.errors import SettingError
from qtviz.runs.run import Run

AdviceParts = dict[str, NDArray[Any]]
_KEPT_AS_GIVEN = ("case_weights", "policy")


@dataclass(frozen=True, eq=False)
class Advice:
    """Plain arrays, any of which may be left out."""

    weights: ArrayLike | None = None
    """Shape (features,), not negative; they are divided by their sum."""
    forbidden: ArrayLike | None = None
    """Shape (states, actions): true where the agent must not choose that action."""
    table: ArrayLike | None = None
    """Shape (states, actions): the agent's first Q-table. NaN counts as 0."""
    case_weights: ArrayLike | None = None
    """Shape (starting cases,): multiplies a case's similarity in the ranking; 0 excludes it."""
    policy: ArrayLike | None = None
    """Shape (states,): the action that a `policy` team plays, on either side."""


def check_advice(advice: Advice, labels: Mapping[str, Any], cases: int) -> AdviceParts:
    """The parts that are given, as float arrays that fit a run with these `case_labels`."""
    states, actions = labels["states"], len(labels["actions"])
    shapes = {
        "weights": (len(labels["features"]),),
        "forbidden": (len(states), actions),
        "table": (len(states), actions),
        "case_weights": (cases,),
        "policy": (len(states),),
    }
    parts = {
        name: _numbers(name, given, shape)
        for name, shape in shapes.items()
        if (given := getattr(advice, name)) is not None
    }
    if "weights" in parts:
        if not parts["weights"].any():
            raise SettingError("The advice's weights are all 0.")
        parts["weights"] /= parts["weights"].sum()
    if "forbidden" in parts and (blocked := parts["forbidden"].all(axis=1)).any():
        raise SettingError(f"The advice forbids every action in {states[blocked.argmax()]}.")
    if "policy" in parts and not np.isin(parts["policy"], range(actions)).all():
        raise SettingError(f"The advice's policy must hold actions 0 to {actions - 1}.")
    return parts


def _numbers(name: str, given: ArrayLike, shape: tuple[int, ...]) -> NDArray[np.float64]:
    try:
        array = np.array(given, np.float64)
    except (TypeError, ValueError, OverflowError):
        raise SettingError(f"The advice's {name} must be an array of numbers.") from None
    if array.shape != shape:
        raise SettingError(f"The advice's {name} has shape {array.shape}; this run needs {shape}.")
    if name == "table":
        array[np.isnan(array)] = 0
    least = -LARGEST_VALUE if name == "table" else 0
    if not (valid := (least <= array) & (array <= LARGEST_VALUE)).all():
        raise SettingError(f"The advice's {name} cannot hold {array[~valid][0]}.")
    return array


def advice_json(parts: AdviceParts) -> dict[str, Any]:
    """The value of `about["advice"]`. The weights and the table go in the record instead."""
    stored = {name: part.tolist() for name, part in parts.items() if name in _KEPT_AS_GIVEN}
    if "forbidden" in parts:
        stored["forbidden"] = np.flatnonzero(parts["forbidden"]).tolist()
    return stored


def forbidden_cells(run: Run[Any]) -> NDArray[np.bool_]:
    """Shape (states, actions): the actions that the agent may not choose."""
    mask = np.zeros(table_shape(run), bool)
    mask.reshape(-1)[np.array(run.about.get("advice", {}).get("forbidden", []), np.int64)] = True
    return mask


def stored_advice(run: Run[Any]) -> AdviceParts:
    """The checked parts of the advice that stay in force throughout a run."""
    stored = run.about["advice"]
    forbidden = forbidden_cells(run) if "forbidden" in stored else None
    advice = Advice(None, forbidden, None, stored.get("case_weights"), stored.get("policy"))
    return check_advice(advice, run.about["cases"], run.record["cases"].count_before(0))
