"""Studies: the form, mean curves that fill in live, and the table of results."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices

from qtviz.experiments.plan import RunKey
from qtviz.experiments.playing import replay
from qtviz.experiments.results import StudyResults
from qtviz.gui.model import prompts
from qtviz.gui.model.app_model import AppModel
from qtviz.gui.model.commands import Command
from qtviz.gui.model.panel import Panel
from qtviz.gui.model.workspace import Workspace
from qtviz.gui.shell.pages import home_of
from qtviz.gui.widgets.keys import key_name
from qtviz.gui.workspaces.experiments.controller import StudyController
from qtviz.gui.workspaces.experiments.form import StudyPanel
from qtviz.gui.workspaces.experiments.kept import KeptPanel
from qtviz.gui.workspaces.experiments.plots import CurvesPanel, MeansPanel
from qtviz.gui.workspaces.experiments.results import TablePanel
from qtviz.gui.workspaces.experiments.run_chooser import RunChooser
from qtviz.runs.errors import FileError
from qtviz.runs.output import replacing
from qtviz.runs.progress import Progress
from qtviz.runs.study import Replay


class ExperimentsWorkspace(Workspace):
    presented = ("study-curves", "study-means", "study-table")

    def __init__(self, app: AppModel, kinds: tuple[str, ...]) -> None:
        super().__init__(app, kinds)
        self.picked: dict[str, Any] = {}
        """What the panels' choices show, by their names."""
        self._picked_for = ""
        self.controller = StudyController(self, app)
        self.form = StudyPanel(self)
        self.curves = CurvesPanel(self)
        self.means = MeansPanel(self)
        self.table = TablePanel(self)
        self.kept = KeptPanel(self)
        self.controller.changed.connect(self.invalidate)
        self.form.begin()

    @property
    def busy(self) -> bool:
        return super().busy or self.controller.running

    def arrange(self) -> None:
        plots: list[Panel] = [self.curves, self.means]
        table: list[Panel] = [self.table]
        self.dock([[self.form, self.kept]], [plots + table] if self.compact else [plots, table])
        if not self.compact:
            self.set_proportions(Qt.Orientation.Vertical, {self.curves: 61, self.table: 39})
        form = 30 if self.compact else 25
        self.set_proportions(Qt.Orientation.Horizontal, {self.form: form, self.curves: 100 - form})

    def keep_only(self, keys: Sequence[str]) -> None:
        """As tabs: a legend or a table of many conditions needs the whole width."""
        self.undock()
        if shown := [self.panels[key] for key in keys if key in self.panels]:
            self.dock([shown])

    def prepare(self) -> None:
        """Another study starts at its own first part."""
        name = self.controller.chosen.plan.name if self.controller.chosen else ""
        if name != self._picked_for:
            self._picked_for, self.picked = name, {}

    def commands(self) -> list[Command]:
        controller, form = self.controller, self.form

        def idle() -> bool:
            return not controller.running

        def reported() -> object:
            return controller.report

        def played() -> object:
            return controller.results and controller.results.outcomes

        return [
            Command(
                "Workspace", "Cancel the study", controller.cancel, ("Ctrl+.",), lambda: not idle()
            ),
            Command(
                "Workspace",
                "Open a run of the selected row…",
                self.table.offer_runs,
                ("O",),
                played,
            ),
            Command("Workspace", "Open a study file…", form.ask_study, (), idle, starts_group=True),
            Command("Workspace", "Open a study's results…", form.ask_results, (), idle),
            Command("Workspace", "Keep results in…", form.ask_shelf, (), idle),
            Command(
                "Workspace",
                "Open the report",
                self.open_report,
                ("R",),
                reported,
                starts_group=True,
            ),
            Command("Workspace", "Open the folder of results", self.open_folder, (), played),
            Command("Export", "The study's report…", self.save_report, (), reported),
        ]

    def start_run(self) -> None:
        self.form.load(then=self._start_loaded)

    def set_up_run(self) -> None:
        self.form.bring_forward()
        self.form.study.setFocus()

    def toggle(self) -> None:
        if self.controller.running:
            self.controller.cancel()
        else:
            self.start_run()

    def shut_down(self) -> None:
        self.controller.cancel()

    def pick(self, name: str, value: object) -> None:
        self.picked[name] = value
        self.invalidate()

    def invitation(self) -> str:
        """What a panel says while it has no results."""
        if self.controller.running:
            return "Results appear here as the runs finish."
        if self.controller.problem:
            return f"The Study panel says what went wrong. {key_name('Ctrl+R')} tries again."
        return (
            f"{key_name('Ctrl+R')} runs the chosen study. Results fill in as its runs finish, "
            "and a click on a point opens that run."
        )

    def offer_runs(
        self, part: int, cell: int, curve: str = "", index: int = -1, height: float | None = None
    ) -> None:
        """Ask which of a cell's runs to open, by default at the end of its first curve."""
        if results := self.controller.results:
            own = results.plan.parts[part]
            keys = [RunKey(part, cell, seed) for seed in own.seeds]
            if finished := [key for key in keys if key in results.outcomes]:
                point = curve or next(iter(own.spec_class.CURVES)), index
                open_run = partial(self.open_run, results)
                prompts.accepted(RunChooser(self, results, finished, point, height, open_run))
            else:
                self.app.status_message.emit(f"No run of {own.cells[cell].name} has finished yet.")

    def open_run(self, results: StudyResults, key: RunKey, x: int | None = None) -> None:
        """Play a finished run again, and show it at game `x`, by default its last.

        `results` are those that it was chosen from: another study may have loaded since.
        """
        kept = results.outcomes[key]

        def work(progress: Progress) -> Replay:
            return replay(results.plan, key, kept, x or kept.x[-1], progress)

        def show(replayed: Replay) -> None:
            self.app.add(replayed.run, home_of(replayed.run))
            self.app.player(replayed.run.id).seek(replayed.cursor)

        self.app.jobs.start(f"Playing seed {key.seed} again", work, show)

    def open_report(self) -> None:
        if report := self.controller.report:
            self._hand_over(report)

    def open_folder(self) -> None:
        if chosen := self.controller.chosen:
            self._hand_over(chosen.folder)

    def save_report(self) -> None:
        if (report := self.controller.report) and (chosen := self.controller.chosen):

            def copy(path: Path, _: Progress) -> None:
                with replacing(path) as draft:
                    shutil.copyfile(report, draft)

            kinds = {".html": "Web page"}
            self.app.write(
                prompts.save_path(self, "Save the report", chosen.plan.name, kinds), copy
            )

    def _start_loaded(self) -> None:
        """A study that is already finished goes on to seeds that it has not used."""
        controller = self.controller
        if controller.chosen is None or controller.report is None:
            controller.start()
        elif self.form.move_to_new_seeds(controller.chosen.plan):
            self.start_run()
        else:
            self.app.status_message.emit("These results are complete. Choose a study to run.")

    def _hand_over(self, path: Path) -> None:
        if not QDesktopServices.openUrl(QUrl.fromLocalFile(path.resolve())):
            self.app.failed.emit(FileError(f"No program here would open {path}."))
