"""The live Q-table at any moment: the last keyframe and the updates since."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qtviz.domination.layout import AGENT, DominationRun, learner_run
from qtviz.domination.spaces import spaces_of


@dataclass(frozen=True, eq=False)
class LiveTable:
    values: NDArray[np.float64]
    """Shape (states, columns), as is `visits`."""
    visits: NDArray[np.int32]


def table_at(run: DominationRun, cursor: int, side: int = AGENT) -> LiveTable:
    """A learner's table when `cursor` steps had been played, from which it chooses next."""
    return _replayed(learner_run(run, side), cursor, cursor)


def table_before_review(run: DominationRun, step: int, side: int = AGENT) -> LiveTable:
    """The table after a step's update, before a retrieval in that step replaced it."""
    return _replayed(learner_run(run, side), step, step + 1)


def weights_at(run: DominationRun, cursor: int, side: int = AGENT) -> NDArray[np.float64]:
    """The feature weights that a learner had when `cursor` steps had been played."""
    weights = learner_run(run, side).record["weights"]
    return np.array(weights.row(weights.count_before(cursor) - 1)["weights"])


def _replayed(run: DominationRun, keyframe_before: int, cursor: int) -> LiveTable:
    shape = spaces_of(run.settings).shape
    keyframes, updates = run.record["keyframes"], run.record["updates"]
    step, first, count = keyframes.row(keyframes.count_before(keyframe_before) - 1).tolist()
    values, visits = np.zeros(shape[0] * shape[1]), np.zeros(shape[0] * shape[1], np.int32)
    for piece in (
        *run.record["cells"].pieces(first, first + count),
        *updates.pieces(updates.count_before(step + 1), updates.count_before(cursor)),
    ):
        # Where a cell comes twice, NumPy keeps the last value assigned.
        cells = piece["cell"].astype(np.intp)
        values[cells], visits[cells] = piece["value"], piece["visits"]
    return LiveTable(values.reshape(shape), visits.reshape(shape))
