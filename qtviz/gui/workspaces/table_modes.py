"""The ways of looking at a Q-table, which the live table and the case base share."""

from collections.abc import Sequence

import numpy as np

from qtviz.gui.widgets.colour_bar import Scale
from qtviz.gui.widgets.heatmap import Cells, Marks
from qtviz.qcases.heatmaps import Heatmap as TableMap
from qtviz.qcases.modes import Mode

MODES: dict[Mode, str] = {
    "raw": "Q-value",
    "centred": "Q − row mean",
    "policy": "Best action",
    "visits": "Visits",
}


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
