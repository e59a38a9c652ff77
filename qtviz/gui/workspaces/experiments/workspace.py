"""Studies: the form, mean curves that fill in live, and the table of results."""

from collections.abc import Container, Sequence
from functools import partial
from pathlib import Path

from qtviz.gui.model.app_model import AppModel
from qtviz.gui.model.commands import Command
from qtviz.gui.model.workspace import DockColumn, Workspace
from qtviz.gui.workspaces.experiments.controller import StudyController
from qtviz.gui.workspaces.experiments.form import StudyPanel
from qtviz.gui.workspaces.experiments.kept import KeptPanel
from qtviz.gui.workspaces.experiments.plots import CurvesPanel, MeansPanel
from qtviz.gui.workspaces.experiments.results import TablePanel
from qtviz.gui.workspaces.experiments.run_chooser import RunOpener

_FULL = (
    DockColumn(25, {"study study-kept": 1}),
    DockColumn(75, {"study-curves study-means": 61, "study-table": 39}),
)
_COMPACT = (
    DockColumn(30, {"study study-kept": 1}),
    DockColumn(70, {"study-curves study-means study-table": 1}),
)


class ExperimentsWorkspace(Workspace):
    presented = ("study-curves", "study-means", "study-table")

    def __init__(self, app: AppModel, kinds: Container[str]) -> None:
        super().__init__(app, kinds)
        controller = self.controller = StudyController(self, app)
        opener = RunOpener(self, app, controller)
        self.form = StudyPanel(self, controller)
        self.curves = CurvesPanel(self, controller, opener)
        self.means = MeansPanel(self, controller, opener)
        self.table = TablePanel(self, controller, opener)
        self.kept = KeptPanel(self, controller)
        self.kept.folder_chosen.connect(self.form.show_entry)
        self.kept.root_changed.connect(lambda: self.form.load())
        controller.changed.connect(self.invalidate)
        self.form.load_first()

    @property
    def busy(self) -> bool:
        return super().busy or self.controller.running or self.controller.loading

    def arrange(self) -> None:
        self.dock_columns(*(_COMPACT if self.compact else _FULL))

    def keep_only(self, keys: Sequence[str]) -> None:
        """As tabs: a legend or a table of many conditions needs the whole width."""
        self.undock()
        if shown := [self.panels[key] for key in keys if key in self.panels]:
            self.dock([shown])

    def commands(self) -> list[Command]:
        controller, form = self.controller, self.form

        def idle() -> bool:
            return not controller.running

        def reported() -> object:
            return controller.report

        def played() -> object:
            return controller.results and controller.results.outcomes

        command = partial(Command, "Workspace")
        return [
            command("Cancel the study", controller.cancel, ("Ctrl+.",), lambda: not idle()),
            command("Open a run of the selected row…", self.table.offer_runs, ("O",), played),
            command("Open a study file…", form.ask_study, (), idle, starts_group=True),
            command("Open a study's results…", self.kept.ask_results, (), idle),
            command("Keep results in…", self.kept.ask_root, (), idle),
            command("Open the report", controller.open_report, ("R",), reported, starts_group=True),
            command("Open the folder of results", controller.open_folder, (), played),
            Command("Export", "The study's report…", form.save_report, (), reported),
        ]

    def start_run(self) -> None:
        self.form.start()

    def set_up_run(self) -> None:
        self.form.bring_forward()
        self.form.study.setFocus()

    def set_up_from(self, path: Path) -> None:
        self.form.show_entry(path)

    def shut_down(self) -> None:
        self.controller.cancel()
