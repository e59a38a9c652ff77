"""Every case's row for one state."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.equations import centred
from qtviz.qcases.tables import QTables, best_actions
from qtviz.runs.errors import SettingError
from qtviz.runs.rows import Floats, Ints


@dataclass(frozen=True, eq=False)
class StateRows:
    cases: Ints
    """The positions of the cases that visited the state."""
    values: Floats
    """Shape (cases, actions)."""
    visits: NDArray[np.int32] | None

    @property
    def centred(self) -> Floats:
        return centred(self.values)

    @property
    def best(self) -> NDArray[np.bool_]:
        """Each row's highest cells, unless they are known to be untried."""
        best = best_actions(self.values)
        return best if self.visits is None else best & (self.visits > 0)


def find_state(states: Sequence[str], state: str | int) -> int:
    """The position of a state, given its label, with or without brackets, or else its position."""
    text = str(state)
    if text in states:
        return states.index(text)
    labels = [label.replace(" ", "").strip("()") for label in states]
    if (bare := text.replace(" ", "").strip("()")) in labels:
        return labels.index(bare)
    if text.isdecimal() and int(text) < len(labels):
        return int(text)
    raise SettingError(
        f"There is no state {text!r}. Give a label, such as {states[0]!r}, or a position from "
        f"0 to {len(labels) - 1}."
    )


def state_rows(tables: QTables, state: int, cases: Ints, min_visits: int = 1) -> StateRows:
    """The rows of those of `cases` that visited the state enough, in the order of `cases`."""
    entries = np.flatnonzero(tables.cells // tables.shape[1] == state)
    rows = tables.as_rows(entries.searchsorted(tables.starts), entries).take(cases)
    bounds = rows.row_starts()
    visited = rows.row_owners(bounds)[rows.rows_visited(bounds, min_visits)]
    rows = rows.take(visited)
    visits = rows.dense_visits()
    return StateRows(cases[visited], rows.dense()[:, 0], None if visits is None else visits[:, 0])
