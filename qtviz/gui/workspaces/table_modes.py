"""The ways of looking at a Q-table, which the live table and the case base share."""

from collections.abc import Sequence
from dataclasses import replace
from pkgutil import resolve_name

import numpy as np

from qtviz.gui.widgets.axes import NameAxis
from qtviz.gui.widgets.colour_bar import Scale
from qtviz.gui.widgets.heatmap import Cells, Heatmap, Marks
from qtviz.qcases.base import CaseBase
from qtviz.qcases.heatmaps import TableMap
from qtviz.qcases.hooks import base_hooks
from qtviz.qcases.modes import Mode

MODES: dict[Mode, str] = {
    "raw": "Q-value",
    "centred": "Q − row mean",
    "policy": "Best action",
    "visits": "Visits",
}
MAX_LEGIBLE_STATES = 27
"""A learner's table with more states than this is mostly blank, so it shows the visited ones."""


def title_axes(heatmap: Heatmap, base: CaseBase) -> None:
    """Say what the states and actions stand for, and draw the states as their game does."""
    hooks = base_hooks(base)
    heatmap.use_row_axis(resolve_name(hooks.state_axis) if hooks.state_axis else NameAxis)
    titles = hooks.axis_titles
    if base.axes:
        titles = f"State ({', '.join(axis.name for axis in base.axes)})", "Action"
    heatmap.row_axis.title, heatmap.column_axis.title = titles


def cells_of(
    title: str,
    table: TableMap,
    mode: Mode,
    states: Sequence[str],
    actions: Sequence[str],
    marks: Sequence[Marks] = (),
) -> Cells:
    values = np.where(table.missing, np.nan, table.values) if table.missing.any() else table.values
    scale = Scale.spanning(MODES[mode], values, signed=table.signed)
    return Cells(title, values, states, actions, scale, table.visited, marks)


def legible(cells: Cells, most: int = MAX_LEGIBLE_STATES) -> tuple[Cells, list[int]]:
    """Of over `most` rows, only those that are visited or marked; and the state in each row."""
    if len(cells.rows) <= most or cells.visited is None or cells.visited.any(axis=1).all():
        return cells, list(range(len(cells.rows)))
    marked = {row for mark in cells.marks for row in mark.rows}
    states = sorted({*np.flatnonzero(cells.visited.any(axis=1)).tolist(), *marked}) or [0]
    title = f"{cells.title}; {len(states):,} of {len(cells.rows):,} states"
    return only_rows(replace(cells, title=title), states), states


def only_rows(cells: Cells, states: Sequence[int]) -> Cells:
    place = {state: row for row, state in enumerate(states)}
    marks = [
        mark._replace(
            rows=[place[state] for state in mark.rows if state in place],
            cells=[(place[state], column) for state, column in mark.cells if state in place],
        )
        for mark in cells.marks
    ]
    names, rows = [cells.rows[state] for state in states], list(states)
    visited = None if cells.visited is None else cells.visited[rows]
    return replace(cells, values=cells.values[rows], rows=names, visited=visited, marks=marks)
