"""What a map of a run's world needs besides the trail: its grid, and a scale that stays still."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from qtviz.agents.qtable import table_at
from qtviz.agents.schema import table_shape
from qtviz.gym.schema import GymRun
from qtviz.qcases.base import StateAxis
from qtviz.qcases.grids import StateGrid, state_grid
from qtviz.qcases.heatmaps import TableMap

RECENT_STEPS = 5000
_SAMPLE_GROWTH = 1.25


def grid_of_run(run: GymRun) -> StateGrid:
    """States that form no grid stand in one row."""
    labels = run.about["cases"]
    states = tuple(labels["states"])
    axes = tuple(StateAxis(name, tuple(levels)) for name, levels in labels.get("axes", ()))
    if grid := state_grid(states, tuple(labels["grid"]), axes):
        return grid
    row = axes[0] if len(axes) == 1 else StateAxis("state", states)
    return StateGrid((StateAxis("", ("",)), row), np.indices((1, len(states))).reshape(2, -1).T)


def sample_cursors(run: GymRun) -> tuple[int, ...]:
    """Ever further apart, so that a growing run seldom gains one and never loses one."""
    count = int(np.log(max(run.steps, 1)) / np.log(_SAMPLE_GROWTH)) + 1
    cursors = (_SAMPLE_GROWTH ** np.arange(count)).astype(int).clip(max=run.steps)
    return tuple(np.unique(cursors).tolist())


class ValueRange(NamedTuple):
    low: float
    high: float
    """The least and the greatest of the states' highest Q-values."""
    reach: float
    """The greatest size of any Q-value."""


def value_range(run: GymRun, cursors: Iterable[int]) -> ValueRange:
    """Over the tables at these cursors. Values that a recording lacks are left out."""
    highest, reach = np.empty(0), 0.0
    for cursor in cursors:
        values = table_at(run, cursor).values
        best = np.append(highest, np.fmax.reduce(values, axis=1))
        highest = np.array([np.fmin.reduce(best), np.fmax.reduce(best)])
        reach = float(np.fmax.reduce(np.abs(values), axis=None, initial=reach))
    low, high = np.nan_to_num(highest).tolist()
    return ValueRange(low, high, reach)


def action_shares(run: GymRun, cursor: int) -> TableMap:
    """For each state, the share of its recent visits on which each action was taken."""
    steps, counts = run.record["steps"], np.zeros(table_shape(run))
    recent = steps.read(max(cursor - RECENT_STEPS, 0), cursor)
    np.add.at(counts, (recent["state"], recent["action"]), 1)
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
    return TableMap(shares, counts > 0, np.zeros(counts.shape, bool), signed=False)
