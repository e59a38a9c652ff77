"""The panels' model: the chosen study, which is planned, run and reported off the GUI thread."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, QTimer, QUrl, Signal
from PySide6.QtGui import QDesktopServices

from qtviz.experiments.folder import REPORT, claim_folder, default_root, read_outcomes
from qtviz.experiments.plan import Plan
from qtviz.experiments.report import write_report
from qtviz.experiments.results import StudyResults, summarise
from qtviz.experiments.running import StudyProgress, run_plan
from qtviz.experiments.tables import write_tables
from qtviz.experiments.workers import workers_for
from qtviz.gui.model import prompts
from qtviz.gui.model.app_model import AppModel
from qtviz.gui.model.jobs import Job, LatestJobQueue
from qtviz.gui.shell.figures import write_figure
from qtviz.gui.study_figures import Picture, draw_figures
from qtviz.gui.widgets.keys import key_name
from qtviz.runs.errors import Cancelled, FileError, QtvizError
from qtviz.runs.progress import Progress

_POLL_MS = 200


class ChosenStudy(NamedTuple):
    """A study that could be run, and the folder for its results."""

    plan: Plan
    folder: Path
    options: tuple[str, ...] = ()


class StudyController(QObject):
    """Its jobs have no label, so that neither Esc nor opening a document ends a long study."""

    changed = Signal()

    def __init__(self, parent: QObject, app: AppModel) -> None:
        super().__init__(parent)
        self.chosen: ChosenStudy | None = None
        self.results: StudyResults | None = None
        self.status: StudyProgress | None = None
        self.report: Path | None = None
        self.problem = ""
        """Why the study that was asked for cannot be run, or stopped."""
        self.obstacle = ""
        """Why the results on screen cannot be resumed."""
        self.root = Path(str(prompts.preferences().value("studies", "")) or default_root())
        """Where the folders of new studies go."""
        self.picked: dict[str, Any] = {}
        """The choice of each `Picker`, by its name."""
        self._app = app
        self._loading = LatestJobQueue(app.jobs, "")
        self._summarising = LatestJobQueue(app.jobs, "")
        self._job: Job | None = None
        self._latest: StudyProgress | None = None
        self._poll_timer = QTimer(self, interval=_POLL_MS)
        self._poll_timer.timeout.connect(self._poll)

    @property
    def running(self) -> bool:
        return self._job is not None

    @property
    def loading(self) -> bool:
        return self._loading.busy

    def pick(self, name: str, value: object) -> None:
        self.picked[name] = value
        self.changed.emit()

    def set_root(self, folder: Path) -> None:
        self._app.status_message.emit(f"Earlier results stay in {self.root}")
        self.root = folder
        prompts.preferences().setValue("studies", str(folder))

    def empty_message(self) -> str:
        """What a panel says while it has no results."""
        if self.running:
            return "Results appear here as the runs finish."
        if self.problem:
            return f"The Study panel says what went wrong. {key_name('Ctrl+R')} tries again."
        return self.obstacle or (
            f"{key_name('Ctrl+R')} runs the chosen study. Results fill in as its runs finish, "
            "and a click on a point opens that run."
        )

    def open_report(self) -> None:
        if self.report:
            self._open_externally(self.report)

    def open_folder(self) -> None:
        if self.chosen:
            self._open_externally(self.chosen.folder)

    def _open_externally(self, path: Path) -> None:
        if not QDesktopServices.openUrl(QUrl.fromLocalFile(path.resolve())):
            self._app.failed.emit(FileError(f"No program is set up to open {path}."))

    def load(
        self, choose: Callable[[], ChosenStudy], then: Callable[[], None] | None = None
    ) -> None:
        """Show a study, with whatever results its folder has. `choose` runs on a worker."""
        if self.running:
            self._app.status_message.emit(
                "A study is running. Cancel it first: its finished runs are kept."
            )
            return

        def work(_: Progress) -> tuple[ChosenStudy, StudyResults, bool]:
            chosen = choose()
            results = summarise(chosen.plan, read_outcomes(chosen.folder, chosen.plan))
            return chosen, results, results.finished and (chosen.folder / REPORT).exists()

        def loaded(result: tuple[ChosenStudy, StudyResults, bool]) -> None:
            self._say_where_results_stay(result[0].folder)
            if self.chosen is None or self.chosen.plan.name != result[0].plan.name:
                self.picked = {}
            self.chosen, self.results, reported = result
            self.obstacle = self.chosen.plan.obstacle(self.results.outcomes)
            self.status = StudyProgress(self.results.outcomes, self.chosen.plan.size)
            self.report, self.problem = self.chosen.folder / REPORT if reported else None, ""
            self.changed.emit()
            if then:
                then()

        def refused(error: BaseException) -> None:
            self._say_where_results_stay(None)
            self.chosen = self.results = self.status = self.report = None
            self.problem, self.obstacle = str(error), ""
            if then or not isinstance(error, QtvizError):
                self._app.jobs.report(error)
            self.changed.emit()

        self._summarising.abandon()
        self._loading.abandon()
        self._loading.request(work, loaded, refused)

    def start(self) -> None:
        """Play the runs that the study lacks, and then write its tables, figures and report."""
        if self.obstacle:
            self._app.status_message.emit(self.obstacle)
        elif self.chosen and not self.running:
            plan, folder, _ = self.chosen

            def work(progress: Progress) -> StudyResults:
                with claim_folder(folder, plan):
                    workers = workers_for(threads=True)
                    outcomes = run_plan(plan, folder, workers, progress, self._receive)
                    write_tables(results := summarise(plan, outcomes), folder)
                return results

            self._job = self._app.jobs.start("", work, self._played, self._stopped)
            self.problem = ""
            self._poll_timer.start()
            self.changed.emit()

    def cancel(self) -> None:
        """The finished runs stay in the folder."""
        if self._job:
            self._job.cancelled = True

    def _say_where_results_stay(self, folder: Path | None) -> None:
        """When another study replaces the one on screen, say where its results are."""
        if self.chosen and self.chosen.folder != folder and self.status and self.status.outcomes:
            where = self.chosen.folder
            self._app.status_message.emit(f"The results that were shown stay in {where}")

    def _receive(self, status: StudyProgress) -> None:
        """Called on the worker; the GUI thread polls for it."""
        self._latest = status

    def _poll(self) -> None:
        def summarised(results: StudyResults) -> None:
            self.results = results
            self.changed.emit()

        if (latest := self._latest) and latest is not self.status and self.chosen:
            self.status, plan = latest, self.chosen.plan
            self._summarising.request(lambda _: summarise(plan, latest.outcomes), summarised)

    def _played(self, results: StudyResults) -> None:
        assert self.chosen is not None
        self._poll_timer.stop()
        self._summarising.abandon()
        self.results, self.status = results, StudyProgress(results.outcomes, results.plan.size)
        self._latest = None
        folder = self.chosen.folder
        self.changed.emit()
        self._write(results, draw_figures(results, range(len(results.parts)), folder), folder)

    def _write(self, results: StudyResults, pictures: Iterator[Picture], folder: Path) -> None:
        """Only the GUI thread can draw. A worker writes each picture, and then the report."""
        self._job, start = None, partial(self._app.jobs.start, "", failed=self._stopped)
        if picture := next(pictures, None):
            self._job = start(
                lambda _: write_figure(*picture), lambda _: self._write(results, pictures, folder)
            )
        else:
            self._job = start(lambda _: write_report(results, folder), self._reported)

    def _reported(self, report: Path) -> None:
        self._job, self.report = None, report
        self._app.status_message.emit(f"The study is finished. Its results are in {report.parent}")
        self.changed.emit()

    def _stopped(self, error: BaseException) -> None:
        self._poll_timer.stop()
        self._poll()
        self.status = self.status and self.status._replace(seconds_left=None)
        self._job = self._latest = None
        self.problem = "" if isinstance(error, Cancelled) else f"The study stopped. {error}"
        self._app.jobs.report(error)
        self.changed.emit()
