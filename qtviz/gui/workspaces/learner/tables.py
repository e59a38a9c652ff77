"""The live Q-table."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMenu, QWidget

from qtviz.agents.advice import forbidden_cells
from qtviz.agents.qtable import LiveTable, table_at
from qtviz.gui.model.panel import Panel
from qtviz.gui.widgets.axes import NameAxis, rounded_outwards
from qtviz.gui.widgets.controls import Choice, checkbox
from qtviz.gui.widgets.heatmap import Cells, Heatmap, Marks
from qtviz.gui.widgets.text import literal, tip
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.learner.model import LearnerModel
from qtviz.gui.workspaces.table_modes import MODES, cells_of, legible
from qtviz.qcases.heatmaps import TableMap, case_map
from qtviz.qcases.modes import Mode
from qtviz.qcases.tables import QTables
from qtviz.runs.formatting import counted
from qtviz.runs.registry import game_named
from qtviz.runs.run import Run

_MAX_STEADY_ACTIONS = 30
"""Up to this many actions all keep their columns, tried or not."""


def table_map(table: LiveTable, mode: Mode) -> TableMap:
    if mode == "raw":  # no conversion: this is drawn on every step, and can have 760,000 cells
        visited = (table.visits > 0) | (table.values != 0)
        missing = np.isnan(table.values)  # a recording may lack values
        values = np.where(missing, 0, table.values) if missing.any() else table.values
        return TableMap(values, visited & ~missing, missing, signed=True)
    return case_map(QTables.from_dense(table.values[None], table.visits[None]), 0, mode)


def _labels(run: Run[Any]) -> tuple[Sequence[str], Sequence[str]]:
    return run.about["cases"]["states"], run.about["cases"]["actions"]


def _tried_actions(cells: Cells) -> tuple[Cells, list[int]]:
    """Without the columns that are blank, if there are many columns; and the action in each."""
    every = len(cells.columns)
    if every <= _MAX_STEADY_ACTIONS or cells.visited is None:
        return cells, list(range(every))
    actions = np.flatnonzero(cells.visited.any(axis=0)).tolist() or [0]
    place = {action: column for column, action in enumerate(actions)}
    marks = [
        mark._replace(cells=[(row, place[action]) for row, action in mark.cells if action in place])
        for mark in cells.marks
    ]
    return replace(
        cells,
        title=f"{cells.title}; {len(actions):,} of {every:,} actions",
        values=cells.values[:, actions],
        columns=[cells.columns[action] for action in actions],
        visited=cells.visited[:, actions],
        marks=marks,
    ), actions


class QTablePanel(Panel):
    """A game's subclass implements `refresh`, by calling `show_table`, and `force_column`."""

    def __init__(
        self,
        model: LearnerModel,
        axes: tuple[str, str],
        corner: Sequence[QWidget] = (),
        row_axis: type[NameAxis] = NameAxis,
    ) -> None:
        self.heatmap = Heatmap("Live Q-table", *axes, row_axis)
        self.heatmap.number_width = 42  # so that a lesson on a projector shows its values
        self.mode = Choice("What the colours show", MODES, self.invalidate)
        self.unvisited = checkbox("Unvisited", self.invalidate)
        self.unvisited.setToolTip(tip("Also show the states and actions that were never tried."))
        corner = [*corner, self.unvisited, self.mode]
        super().__init__(model.workspace, "qtable", "Live Q-table", self.heatmap, corner=corner)
        self.states: list[int] = []
        """The state in each row."""
        self.columns: list[int] = []
        """The action in each column."""
        self.shows_agent = True
        """False while the table is another player's, whose actions cannot be forced."""
        self.heatmap.cell_clicked.connect(self._select)
        self.heatmap.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.heatmap.customContextMenuRequested.connect(self._offer_action)

    def force_column(self, column: int) -> None:
        """Have the agent play the action of a column next."""
        raise NotImplementedError

    def show_table(
        self,
        run: Run[Any],
        cursor: int,
        state: int | None,
        updated: tuple[int, int] | None,
        reach: float = 0,
    ) -> None:
        """Draw the table at a cursor, marking the learner's state and the cell it last updated.

        Q-values are coloured on a scale of at least `reach` either way.
        """
        table, colours, marks = table_at(run, cursor), theme(), []
        if len(forbidden := np.argwhere(forbidden_cells(run))):
            marks.append(Marks("removed", colours.muted, cells=forbidden.tolist(), shape="ring"))
        if (
            selected := self.workspace.app.selection.within(self.workspace.source_id).state
        ) is not None:
            marks.append(Marks("selected", colours.retrieval, rows=[selected]))
        if state is not None:
            marks.append(Marks("state now", colours.text, rows=[state]))
        if updated:
            marks.append(Marks("just updated", colours.highlight, cells=[updated]))
        title, mode = f"After {counted(cursor, game_named(run.game).step_name)}", self.mode.value
        cells = cells_of(title, table_map(table, mode), mode, *_labels(run), marks)
        self.states, self.columns = (list(range(size)) for size in table.values.shape)
        if not self.unvisited.isChecked():
            cells, self.states = legible(cells, 0)
            cells, self.columns = _tried_actions(cells)
        if mode == "raw":
            reach = rounded_outwards(0, max(reach, cells.scale.high))[1]
            cells = replace(cells, scale=cells.scale._replace(low=-reach, high=reach))

        def detail(row: int, column: int) -> str:
            return counted(table.visits[self.states[row], self.columns[column]], "visit")

        self.heatmap.show_cells(replace(cells, detail=detail))

    def _select(self, row: int) -> None:
        self.workspace.app.selection.select(self.workspace.source_id, state=self.states[row])

    def _offer_action(self, point: QPoint) -> None:
        _, column = self.heatmap.cell_at(self.heatmap.data_at(point.toPointF()))
        player = self.workspace.player
        if column >= 0 and self.shows_agent and player and player.game.simulate:
            column = self.columns[column]
            menu, name = QMenu(self), _labels(player.run)[1][column]
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.addAction(f"Play {literal(name)} next", lambda: self.force_column(column))
            menu.popup(self.heatmap.mapToGlobal(point))
