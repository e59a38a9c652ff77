"""The studies whose results are on disk."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from qtviz.experiments.folder import StudyFolder, list_studies
from qtviz.gui.model.jobs import LatestJobQueue
from qtviz.gui.model.panel import Panel
from qtviz.gui.widgets.controls import button
from qtviz.gui.widgets.table_view import Column, TableView

if TYPE_CHECKING:
    from qtviz.gui.workspaces.experiments.workspace import ExperimentsWorkspace


class KeptPanel(Panel):
    workspace: ExperimentsWorkspace

    def __init__(self, workspace: ExperimentsWorkspace) -> None:
        self.table = TableView("Kept results")
        self.table.message = "Each study that you run is kept, and is listed here."
        self._tools = (
            button("Open a folder…", workspace.form.ask_results),
            button("Keep results in…", workspace.form.ask_shelf),
        )
        super().__init__(workspace, "study-kept", "Kept results", self.table, tools=self._tools)
        self._kept: list[StudyFolder] = []
        self._listing = LatestJobQueue(workspace.app.jobs, "")
        self.table.picked.connect(self._open)

    def refresh(self) -> None:
        for widget in (self.table, *self._tools):
            widget.setEnabled(not self.workspace.controller.running)
        root = self.workspace.form.root
        self._listing.request(lambda _: list_studies(root), self._list)

    def _list(self, kept: list[StudyFolder]) -> None:
        self._kept = kept

        def runs(row: int) -> str:
            return f"{kept[row].runs:,}{'' if kept[row].reported else ' so far'}"

        def last_run(row: int) -> str:
            return time.strftime("%d %b %H:%M", time.localtime(kept[row].changed))

        columns = [
            Column("Study", lambda row: kept[row].folder.name.rsplit("-", 1)[0]),
            Column("Runs", runs, 8, numeric=True),
            Column("Last run", last_run, 11, numeric=True),
        ]
        self.table.show_rows(len(kept), columns)

    def _open(self, rows: list[int]) -> None:
        if rows:
            self.workspace.form.show_entry(self._kept[rows[0]].folder)
