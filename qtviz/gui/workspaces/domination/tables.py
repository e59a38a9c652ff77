"""The live Q-table, and what the last retrieval did to it."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMenu, QSplitter

from qtviz.agents.advice import forbidden_cells
from qtviz.agents.qtable import LiveTable, table_at
from qtviz.domination.schema import AGENT, OPPONENT, learner_run
from qtviz.domination.spaces import spaces_of
from qtviz.domination.teams import LEARNERS, team_name
from qtviz.domination.why import why
from qtviz.gui.model.panel import Panel
from qtviz.gui.widgets.controls import Choice
from qtviz.gui.widgets.heatmap import Heatmap, Marks
from qtviz.gui.widgets.text import Explanation, link
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.domination.explanations import (
    explain_origin,
    explain_ranking,
    explain_review,
)
from qtviz.gui.workspaces.situation import SituationInset
from qtviz.gui.workspaces.table_modes import DOMINATION_AXES, MODES, cells_of, legible
from qtviz.qcases.heatmaps import TableMap, case_map, difference_map
from qtviz.qcases.modes import Mode
from qtviz.qcases.tables import QTables
from qtviz.runs.formatting import counted

if TYPE_CHECKING:
    from qtviz.gui.workspaces.domination.workspace import DominationWorkspace


def _seen_as(table: LiveTable, mode: Mode) -> TableMap:
    if mode == "raw":  # as it stands: this is drawn on every step, and can have 760,000 cells
        visited = (table.visits > 0) | (table.values != 0)
        return TableMap(table.values, visited, np.zeros_like(visited), signed=True)
    return case_map(QTables.from_dense(table.values[None], table.visits[None]), 0, mode)


class QTablePanel(Panel):
    workspace: DominationWorkspace

    def __init__(self, workspace: DominationWorkspace) -> None:
        self.heatmap = Heatmap("Live Q-table", *DOMINATION_AXES)
        self.mode = Choice("What the colours show", MODES, self.invalidate)
        self.side = Choice("Whose table", {AGENT: "Agent", OPPONENT: "Opponent"}, self.invalidate)
        super().__init__(
            workspace, "qtable", "Live Q-table", self.heatmap, corner=[self.side, self.mode]
        )
        self.states: list[int] = []
        """The state in each row."""
        self.inset = SituationInset(self.heatmap)
        self.heatmap.cell_hovered.connect(self._hover)
        self.heatmap.cell_clicked.connect(self._select)
        self.heatmap.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.heatmap.customContextMenuRequested.connect(self._offer_action)

    def refresh(self) -> None:
        moment, colours = self.workspace.moment, theme()
        run, step = moment.run, moment.cursor - 1
        rival = any(name in LEARNERS for name in run.settings_at(step).opponents)
        self.side.setVisible(rival)
        side = self.side.value if rival else AGENT
        if side == AGENT and run.settings.agent not in LEARNERS:
            self.heatmap.show_message(
                f"The {run.settings.agent} team does not learn, so it has no Q-table. "
                "Set up a run with retaliate or cbretaliate as the agent."
            )
            return
        own = learner_run(run, side)
        spaces, table, marks = spaces_of(own.settings), table_at(own, moment.cursor), []
        if len(forbidden := np.argwhere(forbidden_cells(own))):
            marks.append(Marks("removed", colours.muted, cells=forbidden.tolist(), shape="ring"))
        if (state := self.workspace.app.selection.within(run.id).state) is not None:
            marks.append(Marks("selected", colours.retrieval, rows=[state]))
        if reason := moment.why and (moment.why if side == AGENT else why(run, step, side)):
            marks.append(Marks("state now", colours.text, rows=[reason.next_state]))
            if reason.choice and reason.update:
                updated = (reason.state, reason.choice.column)
                marks.append(Marks("just updated", colours.highlight, cells=[updated]))
        title = f"After {counted(moment.cursor, 'decision')}"
        cells = cells_of(
            title,
            _seen_as(table, self.mode.value),
            self.mode.value,
            spaces.states,
            spaces.columns,
            marks,
        )
        cells, self.states = legible(cells)

        def detail(row: int, column: int) -> str:
            return counted(table.visits[self.states[row], column], "visit")

        self.heatmap.show_cells(replace(cells, detail=detail))

    def _hover(self, row: int, column: int) -> None:
        if row < 0 or (self.side.isVisible() and self.side.value != AGENT):
            self.inset.hide()
        else:
            self.inset.point_at(self.workspace.moment.run, self.states[row], column, (row, column))

    def _select(self, row: int) -> None:
        self.workspace.app.selection.select(self.workspace.source_id, state=self.states[row])

    def _offer_action(self, point: QPoint) -> None:
        _, column = self.heatmap.cell_at(self.heatmap.data_at(point.toPointF()))
        if column >= 0 and not (self.side.isVisible() and self.side.value != AGENT):
            spaces, menu = self.workspace.moment.spaces, QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            action = int(spaces.action_of[column])
            menu.addAction(
                f"Play {spaces.columns[column]} next", lambda: self.workspace.force(action)
            )
            menu.popup(self.heatmap.mapToGlobal(point))


class RetrievalPanel(Panel):
    workspace: DominationWorkspace

    def __init__(self, workspace: DominationWorkspace) -> None:
        self.text = Explanation("Why this case")
        self.text.followed.connect(workspace.follow_link)
        self.heatmap = Heatmap("The table before and after a retrieval")
        stages = {"change": "After − before", "before": "Table before", "after": "Table after"}
        self.stage = Choice("Which table", stages, self.invalidate)
        self._split = QSplitter(childrenCollapsible=False)
        self._split.addWidget(self.text)
        self._split.addWidget(self.heatmap)
        self._split.setSizes([1190, 810])
        super().__init__(
            workspace,
            "retrieval",
            "Last retrieval",
            self._split,
            corner=[self.stage],
            figure=self.heatmap,
        )

    def refresh(self) -> None:
        moment = self.workspace.moment
        reason = moment.last_retrieval
        if reason is None or (review := reason.review) is None:
            self.text.hide()
            self.heatmap.show_message(
                "No case has been retrieved lately. CBRetaliate looks for one when it is outscored "
                "over a window; Shift+→ jumps to the next event."
            )
            return
        ago = moment.cursor - 1 - reason.step
        when = (
            link(f"{counted(ago, 'decision')} ago", f"cursor:{reason.step + 1}")
            if ago
            else "Just now"
        )
        self.text.show()
        origin = "" if review.case is None else explain_origin(moment.run, review.case)
        opponent = team_name(int(moment.run.record["steps"].row(reason.step)["opponent"]))
        self.text.explain(
            f"<p><b>{when}</b>, against <b>{opponent}</b></p>"
            f"{explain_review(review)}{origin}{explain_ranking(review)}"
        )
        before, after = _seen_as(review.before, "raw"), _seen_as(review.after, "raw")
        table = {"before": before, "after": after}.get(self.stage.value) or difference_map(
            after, before
        )
        spaces = moment.spaces
        cells = cells_of(self.stage.currentText(), table, "raw", spaces.states, spaces.columns)
        self.heatmap.show_cells(legible(cells)[0])
