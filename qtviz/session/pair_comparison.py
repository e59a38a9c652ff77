"""Two cases compared state by state, perhaps with some of their values changed as a what-if."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.base import UNKNOWN, CaseBase
from qtviz.qcases.heatmaps import TableMap, case_map, side_by_side
from qtviz.qcases.modes import Mode
from qtviz.qcases.settings import AnalysisSettings
from qtviz.qcases.similarity import Comparison, compare_cases
from qtviz.qcases.tables import QTables
from qtviz.session.prepared_analysis import PreparedAnalysis

Changes = Mapping[tuple[int, int, int], float]
"""New values by (case id, state, action)."""

MAX_EXPLAINED_STATES = 30
_MAX_CASES_FOR_ALL_PAIRS = 4


class StateComparison(NamedTuple):
    state: int
    similarities: Comparison
    counted: bool
    """Whether both cases visited it, as policy similarity requires."""


@dataclass(frozen=True, eq=False)
class Pair:
    base: CaseBase
    cases: tuple[int, int]
    mode: Mode
    tables: TableMap
    """The two tables side by side."""
    best: NDArray[np.bool_]
    """The best actions in `tables`."""
    similarities: Comparison
    shared_states: int
    """How many states both visited."""
    states: tuple[StateComparison, ...]
    """The state asked for, and the first few that either case visited."""
    every_pair: Mapping[tuple[int, int], Comparison]
    """By position; empty unless the base has only a few cases."""

    @property
    def disagreements(self) -> NDArray[np.int64]:
        """The states that both cases visited, and in which they have no best action in common."""
        width = len(self.base.actions)
        first, second = np.s_[:, :width], np.s_[:, width + 1 :]
        visited = self.tables.visited
        both = visited[first].any(axis=1) & visited[second].any(axis=1)
        return np.flatnonzero(both & ~(self.best[first] & self.best[second]).any(axis=1))


def pair_among(prepared: PreparedAnalysis, chosen: NDArray[np.int64]) -> tuple[int, int]:
    """The first and last of the chosen cases. A single one goes with its parent or its neighbour.

    With none: the first two of a few cases, and otherwise the newest.
    """
    if len(chosen) > 1:
        return int(chosen[0]), int(chosen[-1])
    few = len(prepared.base) <= _MAX_CASES_FOR_ALL_PAIRS
    case = int(chosen[0]) if len(chosen) else 0 if few else len(prepared.base) - 1
    parent = int(prepared.ancestry.parents[case])
    return (0, 1) if not case else (case - 1 if parent == UNKNOWN else parent, case)


def compare_pair(
    base: CaseBase,
    cases: tuple[int, int],
    settings: AnalysisSettings,
    changes: Changes,
    mode: Mode = "raw",
    state: int | None = None,
) -> Pair:
    """Compare the cases at two positions. The span stays that of the unchanged base."""
    settings = settings.model_copy(update={"span": settings.span or base.tables.span()})
    tables = _changed(base, cases, changes)
    maps, policies = ([case_map(tables, side, how) for side in (0, 1)] for how in (mode, "policy"))
    visited = np.array([each.visited_rows for each in maps])
    listed = np.flatnonzero(visited.any(axis=0))[:MAX_EXPLAINED_STATES].tolist()
    values, visits = tables.dense(), tables.dense_visits()

    def compared(state: int) -> StateComparison:
        row = np.s_[:, state : state + 1]
        rows = QTables.from_dense(values[row], None if visits is None else visits[row])
        return StateComparison(state, compare_cases(rows, 0, 1, settings), all(visited[:, state]))

    few = range(len(base) if 2 < len(base) <= _MAX_CASES_FOR_ALL_PAIRS else 0)
    return Pair(
        base,
        cases,
        mode,
        side_by_side(maps),
        side_by_side(policies).values > 0,
        compare_cases(tables, 0, 1, settings),
        int(visited.all(axis=0).sum()),
        tuple(map(compared, dict.fromkeys(listed if state is None else [state, *listed]))),
        {
            pair: compare_cases(_changed(base, pair, changes), 0, 1, settings)
            for pair in combinations(few, 2)
        },
    )


def _changed(base: CaseBase, cases: tuple[int, int], changes: Changes) -> QTables:
    """A changed cell counts as visited."""
    tables = base.tables.take(cases)
    values, visits = tables.dense(), tables.dense_visits()
    for (id_, state, action), value in changes.items():
        sides = base.ids[list(cases)] == id_
        values[sides, state, action] = value
        if visits is not None:
            visits[sides, state, action] = np.maximum(visits[sides, state, action], 1)
    return QTables.from_dense(values, visits).checked()
