"""The studies whose results are on disk."""

import time

from PySide6.QtCore import Signal

from qtviz.experiments.folder import StudyFolder, list_studies
from qtviz.gui.model import prompts
from qtviz.gui.model.jobs import LatestJobQueue
from qtviz.gui.model.panel import Panel, PanelHost
from qtviz.gui.widgets.controls import button
from qtviz.gui.widgets.table_view import Column, TableView
from qtviz.gui.workspaces.experiments.controller import StudyController


class KeptPanel(Panel):
    folder_chosen = Signal(object)
    root_changed = Signal()

    def __init__(self, host: PanelHost, controller: StudyController) -> None:
        self._controller = controller
        self.table = TableView("Kept results")
        self.table.message = "Each study that you run is kept, and is listed here."
        self._tools = (
            button("Open a folder…", self.ask_results),
            button("Keep results in…", self.ask_root),
        )
        super().__init__(host, "study-kept", "Kept results", self.table, tools=self._tools)
        self._studies: list[StudyFolder] = []
        self._listing = LatestJobQueue(host.app.jobs, "")
        self.table.picked.connect(self._open)

    def ask_results(self) -> None:
        if folder := prompts.folder(self, "Open a study's results"):
            self.folder_chosen.emit(folder)

    def ask_root(self) -> None:
        if folder := prompts.folder(self, "Keep results in"):
            self._controller.set_root(folder)
            self.root_changed.emit()

    def refresh(self) -> None:
        for widget in (self.table, *self._tools):
            widget.setEnabled(not self._controller.running)
        root = self._controller.root
        self._listing.request(lambda _: list_studies(root), self._list)

    def _list(self, studies: list[StudyFolder]) -> None:
        self._studies = studies

        def runs(row: int) -> str:
            return f"{studies[row].runs:,}{'' if studies[row].reported else ' so far'}"

        def last_run(row: int) -> str:
            return time.strftime("%d %b %H:%M", time.localtime(studies[row].changed))

        columns = [
            Column("Study", lambda row: studies[row].folder.name.rsplit("-", 1)[0]),
            Column("Runs", runs, 8, numeric=True),
            Column("Last run", last_run, 11, numeric=True),
        ]
        self.table.show_rows(len(studies), columns)

    def _open(self, rows: list[int]) -> None:
        if rows:
            self.folder_chosen.emit(self._studies[rows[0]].folder)
