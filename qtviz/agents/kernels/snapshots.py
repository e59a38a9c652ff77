"""Copies of the live Q-table, for cases and keyframes. They lie end to end in one pool of cells."""

import numpy as np
from numpy.typing import NDArray

from qtviz.agents.kernels.state import Counters, QLearner, Slot
from qtviz.runs.kernels.jit import inner


@inner
def list_cell(
    listed: NDArray[np.int32], is_listed: NDArray[np.bool_], counters: Counters, cell: int
) -> None:
    """See that a cell is among the listed ones."""
    if is_listed[cell]:
        return
    place = counters["listed"]
    while place and listed[place - 1] > cell:
        listed[place] = listed[place - 1]
        place -= 1
    listed[place], is_listed[cell] = cell, True
    counters["listed"] += 1


@inner
def save_table(q: QLearner, case: Slot, step: int) -> None:
    """Give a case a copy of the live table."""
    counters = q.counters[0]
    case["pool_start"], case["cell_count"] = counters["pool_used"], counters["listed"]
    case["first_cell"] = snapshot(q, step)


@inner
def load_table(q: QLearner, case: Slot, step: int) -> None:
    """Replace the live table with a copy of a case's."""
    counters = q.counters[0]
    for index in range(counters["listed"]):
        cell = q.listed[index]
        q.values[cell], q.visits[cell], q.is_listed[cell] = 0.0, 0, False
    counters["listed"] = 0
    for index in range(case["pool_start"], case["pool_start"] + case["cell_count"]):
        row = q.pool[index]
        q.values[row["cell"]], q.visits[row["cell"]] = row["value"], row["visits"]
        list_cell(q.listed, q.is_listed, counters, row["cell"])
    _add_keyframe(q, step, case["first_cell"], case["cell_count"])


@inner
def snapshot(q: QLearner, step: int) -> int:
    """Append the listed cells to the pool as a keyframe. Returns their first row in the record."""
    counters = q.counters[0]
    start, count = counters["pool_used"], counters["listed"]
    for index in range(count):
        cell, row = q.listed[index], q.pool[start + index]
        row["step"], row["cell"] = step, cell
        row["value"], row["visits"] = q.values[cell], q.visits[cell]
    counters["pool_used"] += count
    _add_keyframe(q, step, start + counters["pool_shift"], count)
    return start + counters["pool_shift"]


@inner
def _add_keyframe(q: QLearner, step: int, first_cell: int, count: int) -> None:
    counters = q.counters[0]
    row = q.keyframes[counters["new_keyframes"]]
    row["step"], row["first_cell"], row["cell_count"] = step, first_cell, count
    counters["new_keyframes"] += 1
    counters["since_keyframe"] = 0
