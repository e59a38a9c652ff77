"""The dialog that starts a run with what the analysis found."""

from collections.abc import Callable, Collection
from dataclasses import replace

from PySide6.QtWidgets import QVBoxLayout, QWidget

from qtviz.domination.schema import DominationRun
from qtviz.domination.settings import DominationSettings
from qtviz.domination.warm_start import USES, advised
from qtviz.gui.model.app_model import AppModel
from qtviz.gui.model.jobs import LatestJobQueue
from qtviz.gui.widgets.controls import checkbox
from qtviz.gui.widgets.dialog import CheckedDialog
from qtviz.gui.widgets.error_guard import catches_errors
from qtviz.gui.widgets.form import SettingsForm
from qtviz.gui.widgets.text import label
from qtviz.gui.workspaces.run_setup import titled
from qtviz.qcases.analysis import Analysis
from qtviz.runs.errors import QtvizError
from qtviz.runs.progress import Progress


@catches_errors
class AdviceDialog(CheckedDialog):
    """A worker makes the run, so Start closes the dialog only when that has succeeded."""

    def __init__(
        self,
        parent: QWidget,
        app: AppModel,
        settings: DominationSettings,
        analyse: Callable[[Progress], Analysis],
        uses: Collection[str],
    ) -> None:
        self._boxes = {
            use: checkbox(text, lambda: None, checked=use in uses)
            for use, text in USES.items()
            if use != "policy"
        }
        holder = QWidget()
        column = QVBoxLayout(holder)
        column.addWidget(label("What the new run takes from the analysis on screen:", "muted"))
        for box in self._boxes.values():
            column.addWidget(box)
        column.addStretch()
        self.form = SettingsForm(settings)
        self.form.open_on(holder, "Findings")
        intro = "The decision tree plays as the agent called policy." * (settings.agent == "policy")
        super().__init__(
            parent, "Start a run with the findings", "Start", self.form, self._ask, intro
        )
        self._app, self._analyse = app, analyse
        self._lane = LatestJobQueue(app.jobs, "Gathering the findings")
        self.finished.connect(lambda: self._lane.abandon())

    def done(self, result: int) -> None:
        if result == self.DialogCode.Rejected or not self._lane.busy:
            super().done(result)

    def _ask(self) -> None:
        settings, analyse = self.form.settings(), self._analyse
        uses = [use for use, box in self._boxes.items() if box.isChecked()]
        uses += ["policy"] * ("policy" in (settings.agent, *settings.opponents))

        def make(progress: Progress) -> DominationRun:
            run = advised(settings, analyse(progress), uses)
            return titled(replace(run, name=run.name + ", advised" * bool(uses)))

        self.complain("")
        self._wait(waiting=True)
        self._lane.request(make, self._start, self._fail)

    def _wait(self, *, waiting: bool) -> None:
        self.confirm.setText("Starting…" if waiting else "Start")
        for widget in (self.form, self.confirm):
            widget.setEnabled(not waiting)

    def _start(self, run: DominationRun) -> None:
        self.done(self.DialogCode.Accepted)
        self._app.start(run, "domination")

    def _fail(self, error: BaseException) -> None:
        self._wait(waiting=False)
        if isinstance(error, QtvizError):
            self.complain(str(error))
        else:
            self._app.jobs.report(error)
