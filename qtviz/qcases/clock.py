"""How far into training each checkpoint was taken."""

import re
from collections.abc import Iterator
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
_IN_NAME = re.compile(rf"(?<![a-z])({'|'.join(_UNITS)})[ _=-]?(\d{{1,15}})", re.IGNORECASE)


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


def moment_of(base: CaseBase, case: int) -> str:
    """Such as "episode 200", if the case says."""
    return next((clock.moment(clock.times[case]) for clock in clocks(base)), "")
