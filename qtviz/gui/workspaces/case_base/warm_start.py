"""The dialog that starts a run with what the analysis found."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QVBoxLayout, QWidget

from qtviz.gui.model.app_model import AppModel
from qtviz.gui.model.jobs import LatestJobQueue
from qtviz.gui.widgets.controls import checkbox, fill
from qtviz.gui.widgets.dialog import CheckedDialog
from qtviz.gui.widgets.error_guard import catches_errors
from qtviz.gui.widgets.form import SettingsForm
from qtviz.gui.widgets.text import label
from qtviz.gui.workspaces.run_dialog import starter_of, titled, usual_settings
from qtviz.qcases.analysis import Analysis
from qtviz.qcases.hooks import Purpose
from qtviz.runs.errors import QtvizError
from qtviz.runs.progress import Progress
from qtviz.runs.run import Run

_USUAL_USES = ("cases", "weights")


@catches_errors
class WarmStartDialog(CheckedDialog):
    """A worker makes the run, so Start closes the dialog only when that has succeeded."""

    def __init__(
        self,
        parent: QWidget,
        app: AppModel,
        game: str,
        purpose: Purpose,
        analyse: Callable[[Progress], Analysis],
    ) -> None:
        self._starter, ticked = starter_of(game), _USUAL_USES if purpose == "findings" else ()
        self._boxes = {
            use: checkbox(text, lambda: None, checked=use in ticked)
            for use, text in self._starter.uses.items()
        }
        holder = QWidget()
        heading = label("What the new run takes from the analysis on screen:", "muted")
        fill(QVBoxLayout(holder), heading, *self._boxes.values(), None)
        self.form = SettingsForm(usual_settings(app, game, purpose))
        self.form.open_on(holder, "Findings")
        intro = "The decision tree plays as the agent called policy." * (purpose == "policy")
        super().__init__(
            parent, "Start a run with the findings", "Start", self.form, self._ask, intro
        )
        self._app, self._analyse = app, analyse
        self._queue = LatestJobQueue(app.jobs, "Gathering the findings")
        self.finished.connect(lambda: self._queue.abandon())

    def done(self, result: int) -> None:
        if result == self.DialogCode.Rejected or not self._queue.busy:
            super().done(result)

    def _ask(self) -> None:
        settings, analyse = self.form.settings(), self._analyse
        uses = [use for use, box in self._boxes.items() if box.isChecked()]

        def make(progress: Progress) -> Run[Any]:
            return titled(self._starter.warm_start(settings, analyse(progress), uses))

        self.complain("")
        self._wait(waiting=True)
        self._queue.request(make, self._start, self._fail)

    def _wait(self, *, waiting: bool) -> None:
        self.confirm.setText("Starting…" if waiting else "Start")
        for widget in (self.form, self.confirm):
            widget.setEnabled(not waiting)

    def _start(self, run: Run[Any]) -> None:
        self.done(self.DialogCode.Accepted)
        self._app.start(run, self._starter.workspace)

    def _fail(self, error: BaseException) -> None:
        self._wait(waiting=False)
        if isinstance(error, QtvizError):
            self.complain(str(error))
        else:
            self._app.jobs.report(error)
