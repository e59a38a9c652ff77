"""A learner's Q-table and feature weights at any moment, read from the record."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qtviz.agents.schema import table_shape
from qtviz.runs.rows import Floats
from qtviz.runs.run import Run
from qtviz.runs.table import Rows


@dataclass(frozen=True, eq=False)
class LiveTable:
    values: Floats
    """Shape (states, actions), as is `visits`."""
    visits: NDArray[np.int32]


def table_at(run: Run[Any], cursor: int) -> LiveTable:
    """The table when `cursor` steps had been played, from which the learner chooses next."""
    return replay(run, *table_rows(run, cursor, cursor))


def weights_at(run: Run[Any], cursor: int) -> Floats:
    """The feature weights when `cursor` steps had been played."""
    weights = run.record["weights"]
    return np.array(weights.row(weights.count_before(cursor) - 1)["weights"])


def value_columns(run: Run[Any]) -> dict[str, Floats]:
    """Each step's reward, and its action's Q-value before and after learning from it.

    They are NaN where no learner played.
    """
    updates, columns = run.record["updates"], {}
    steps = updates.column("step")
    for name, field in {"reward": "reward", "q": "old", "q_after": "value"}.items():
        columns[name] = np.full(run.steps, np.nan)
        columns[name][steps] = updates.column(field)
    return columns


def table_rows(run: Run[Any], before: int, cursor: int) -> tuple[list[Rows], list[Rows]]:
    """In pieces, the cells of the last keyframe `before` a step, and the updates up to `cursor`."""
    keyframes, updates = run.record["keyframes"], run.record["updates"]
    step, first, count = keyframes.row(keyframes.count_before(before) - 1).tolist()
    since = updates.pieces(updates.count_before(step + 1), updates.count_before(cursor))
    return list(run.record["cells"].pieces(first, first + count)), list(since)


def replay(run: Run[Any], cells: list[Rows], updates: list[Rows]) -> LiveTable:
    """The table that `table_rows` describe."""
    table = LiveTable(np.zeros(table_shape(run)), np.zeros(table_shape(run), np.int32))
    for piece in cells + updates:
        # Where a cell comes twice, NumPy keeps the last value assigned.
        indices = piece["cell"].astype(np.intp)
        table.values.ravel()[indices] = piece["value"]
        table.visits.ravel()[indices] = piece["visits"]
    return table
