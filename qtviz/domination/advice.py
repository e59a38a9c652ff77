"""What an analysis found, in the form in which a new run can use it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qtviz.domination.layout import DominationRun, feature_count
from qtviz.domination.settings import DominationSettings
from qtviz.domination.spaces import spaces_of
from qtviz.qcases.tables import LARGEST_VALUE
from qtviz.runs.errors import SettingError


@dataclass(frozen=True, eq=False)
class Advice:
    """Plain arrays, any of which may be left out. Actions are columns of the run's Q-table."""

    weights: ArrayLike | None = None
    """Shape (features,), not negative; they are divided by their sum."""
    forbidden: ArrayLike | None = None
    """Shape (states, columns): true where the agent must not choose that action."""
    table: ArrayLike | None = None
    """Shape (states, columns): the agent's first Q-table. NaN counts as 0."""
    case_weights: ArrayLike | None = None
    """Shape (starting cases,): multiplies a case's similarity in the ranking; 0 shuts it out."""
    policy: ArrayLike | None = None
    """Shape (states,): the column that a `policy` team plays, on either side."""


def checked(advice: Advice, settings: DominationSettings, cases: int) -> dict[str, NDArray[Any]]:
    """The parts of the advice that are given, as float arrays that fit the run."""
    spaces = spaces_of(settings)
    shapes = {
        "weights": (feature_count(settings),),
        "forbidden": spaces.shape,
        "table": spaces.shape,
        "case_weights": (cases,),
        "policy": spaces.shape[:1],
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
    if "forbidden" in parts and (shut := parts["forbidden"].all(axis=1)).any():
        raise SettingError(f"The advice forbids every action in {spaces.states[shut.argmax()]}.")
    if "policy" in parts and not np.isin(parts["policy"], range(spaces.shape[1])).all():
        raise SettingError(f"The advice's policy must hold actions 0 to {spaces.shape[1] - 1}.")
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
    if not (fine := (least <= array) & (array <= LARGEST_VALUE)).all():
        raise SettingError(f"The advice's {name} cannot hold {array[~fine][0]}.")
    return array


def advice_json(parts: dict[str, NDArray[Any]]) -> dict[str, Any]:
    """The value of `about["advice"]`. The weights and the table go in the record instead."""
    whole: tuple[str, ...] = ("case_weights", "policy")
    stored = {name: parts[name].tolist() for name in whole if name in parts}
    if "forbidden" in parts:
        stored["forbidden"] = np.flatnonzero(parts["forbidden"]).tolist()
    return stored


def forbidden_cells(run: DominationRun) -> NDArray[np.bool_]:
    """Shape (states, columns): the actions that the agent may not choose."""
    mask = np.zeros(spaces_of(run.settings).shape, bool)
    mask.reshape(-1)[np.array(run.about["advice"].get("forbidden", []), np.int64)] = True
    return mask


def kept_advice(run: DominationRun) -> dict[str, NDArray[Any]]:
    """The checked parts of the advice that stay in force throughout a run."""
    stored = run.about["advice"]
    forbidden = forbidden_cells(run) if "forbidden" in stored else None
    advice = Advice(None, forbidden, None, stored.get("case_weights"), stored.get("policy"))
    return checked(advice, run.settings, run.record["cases"].count_before(0))
