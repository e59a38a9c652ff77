"""How far into training each checkpoint was taken."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.base import CaseBase

_UNITS = {
    **dict.fromkeys(["episode", "episodes", "ep"], "episode"),
    **dict.fromkeys(["step", "timestep", "timesteps", "global_step", "total_steps"], "step"),
    **dict.fromkeys(["iteration", "iter"], "iteration"),
    **dict.fromkeys(["checkpoint", "ckpt"], "checkpoint"),
    **{unit: unit for unit in ("epoch", "sweep", "trial", "frame", "update")},
}
_IN_NAME = re.compile(rf"(?<![a-z])({'|'.join(_UNITS)})[ _=-]?(\d{{1,15}})(?!\.?\d)", re.IGNORECASE)
_WORD = re.compile(rf"(?<![a-z])(?:{'|'.join(_UNITS)})s?(?![a-z])", re.IGNORECASE)
_ALSO_NUMBER_RUNS = ("sweep", "trial")
"""In a search over hyperparameters, `trial_1` and `trial_2` are independent runs."""
_ONE_NUMBER = re.compile(r"\D*(\d{1,15})[^\d\]]*")


class Clock(NamedTuple):
    unit: str
    """Such as "episode"."""
    times: NDArray[np.float64]
    """Each case's."""
    feature: int | None = None
    """The feature that it was read from."""

    def moment(self, time: float) -> str:
        return f"{self.unit} {time:,.15g}"


def clocks(base: CaseBase) -> Iterator[Clock]:
    """Each count of training that all cases have, in a feature or in names such as `q_ep200`."""
    for index, feature in enumerate(base.features):
        values = base.feature_values[:, index]
        unit = _UNITS.get(feature.name.casefold())
        if unit and not feature.levels and not np.isnan(values).any():
            yield Clock(unit, values, index)
    found = [match for name in base.names if (match := _IN_NAME.search(name))]
    if found and len(found) == len(base):
        yield Clock(_UNITS[found[0][1].casefold()], np.array([float(each[2]) for each in found]))


def time_features(base: CaseBase, runs: NDArray[np.int64]) -> set[str]:
    """The features that count training time: named so, and rising through every run."""
    order = np.argsort(runs, kind="stable")
    rises = np.diff(base.feature_values[order], axis=0)[np.diff(runs[order]) == 0]
    rising = zip(base.features, (rises > 0).all(axis=0) & bool(len(rises)), strict=True)
    return {feature.name for feature, rose in rising if rose and _WORD.search(feature.name)}


def without_time(name: str) -> str:
    """The part of a name such as `sarsa_ep200` that all checkpoints of its run share."""
    return _IN_NAME.sub(lambda each: each[0] * (each[1].lower() in _ALSO_NUMBER_RUNS), name)


def moment_of(base: CaseBase, case: int) -> str:
    """Such as "episode 200", if the case says."""
    return next((clock.moment(clock.times[case]) for clock in clocks(base)), "")


def clock_of(base: CaseBase, runs: NDArray[np.int64]) -> Clock:
    """The first count that differs for all of a run's checkpoints; failing that, their places.

    A count of steps must also rise as the cases come, or it may be the length of an episode.
    """
    order = np.argsort(runs, kind="stable")
    within = np.diff(runs[order]) == 0
    for clock in chain(clocks(base), _only_number_in_names(base)):
        doubtful = clock.unit == "step" and clock.feature is not None
        times = clock.times[order if doubtful else np.lexsort((clock.times, runs))]
        if (np.diff(times)[within] > 0).all():
            return clock
    places = np.empty(len(base))
    places[order] = np.arange(len(base)) - np.searchsorted(runs[order], runs[order]) + 1
    return Clock("checkpoint", places)


def _only_number_in_names(base: CaseBase) -> Iterator[Clock]:
    """As in `24900-qtable.npy`. The numbers that we give to unnamed cases are not meant."""
    found = [match for name in base.names if (match := _ONE_NUMBER.fullmatch(name))]
    times = np.array([float(match[1]) for match in found])
    if len(found) == len(base) and not np.array_equal(times, base.ids):
        yield Clock("checkpoint", times)
