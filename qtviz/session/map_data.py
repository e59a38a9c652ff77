"""The tables that the policy map shows at a moment of a run."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qtviz.files.store.contents import CaseNote
from qtviz.qcases.base import CaseBase
from qtviz.qcases.clock import moment_of
from qtviz.qcases.differences import MAX_COMPARED
from qtviz.qcases.grids import NO_GRID, StateGrid, grid_of
from qtviz.qcases.groups import Grouping
from qtviz.qcases.heatmaps import TableMap, case_map, centroid_map
from qtviz.qcases.naming import Naming
from qtviz.qcases.policy_maps import policy_map
from qtviz.runs.progress import Progress, silent
from qtviz.runs.run import Run
from qtviz.session.cases import NO_CASES_YET, edited_cases, kept_ids


class MapData(NamedTuple):
    title: str
    table: TableMap
    grid: StateGrid
    actions: tuple[str, ...]
    reached: NDArray[np.bool_]
    """The states that this table or the run's last has visited."""
    limits: tuple[float, float] | None
    """The range of this, the first and the last table, so that it seldom moves with the cursor."""


def map_data(
    run: Run[Any],
    notes: Mapping[int, CaseNote],
    naming: Naming,
    cursor: int,
    chosen: Collection[int],
    progress: Progress = silent,
    *,
    steady: bool = False,
) -> MapData | str:
    """The mean of the chosen cases that are in the base, or else the newest; or a message.

    `steady` asks for `limits`, which suit the checkpoints of a run.
    """
    present = kept_ids(run, notes, cursor)
    ids = present[np.isin(present, list(chosen))]
    base = edited_cases(run, notes, ids if len(ids) else present[-1:], naming)
    if (grid := grid_of(base)) is None:
        return NO_GRID
    if not len(base):
        return NO_CASES_YET
    table = centroid_map(base.tables, np.arange(len(base)), "raw", progress)
    ends = edited_cases(run, notes, np.union1d(present[:1], kept_ids(run, notes)[-1:]), naming)
    tables = [table, *(case_map(ends.tables, case) for case in range(len(ends)))]
    values = np.array([policy_map(each, np.arange(len(base.states))).values for each in tables])
    limits, moment = None, moment_of(base, 0)
    if steady and not np.isnan(values).all():
        limits = float(np.nanmin(values)), float(np.nanmax(values))
    subject = f"of the mean of {len(base):,} cases" if len(base) > 1 else f"of {base.names[0]}"
    if moment and subject in (f"of case {base.ids[0]}", f"of {base.ids[0]}"):
        subject = f"after {moment}"
    reached = table.visited_rows | tables[-1].visited_rows
    return MapData(f"Best actions {subject}", table, grid, base.actions, reached, limits)


class GroupMaps(NamedTuple):
    means: dict[int, TableMap]
    """The mean table of each of the largest groups."""
    grid: StateGrid
    reached: NDArray[np.bool_]


def group_maps(base: CaseBase, grouping: Grouping, progress: Progress = silent) -> GroupMaps | str:
    """The groups' mean tables, or a message that says why they cannot be mapped."""
    if (grid := grid_of(base)) is None:
        return NO_GRID
    means = {
        group: centroid_map(base.tables, grouping.members(group), "raw", progress)
        for group in grouping.largest(MAX_COMPARED)
    }
    return GroupMaps(means, grid, np.any([mean.visited_rows for mean in means.values()], axis=0))
