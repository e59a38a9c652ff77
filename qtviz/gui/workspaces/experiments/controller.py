"""The study on screen: planned, read, run and reported off the GUI thread."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal

from qtviz.experiments.folder import REPORT, claim_folder, read_outcomes
from qtviz.experiments.plan import Plan, RunKey
from qtviz.experiments.report import write_report
from qtviz.experiments.results import StudyResults, summarise
from qtviz.experiments.running import StudyProgress, run_plan
from qtviz.experiments.tables import write_tables
from qtviz.experiments.workers import workers_for
from qtviz.gui.model.app_model import AppModel
from qtviz.gui.model.jobs import Job, LatestJobQueue
from qtviz.gui.shell.figures import write_figure
from qtviz.gui.study_figures import Picture, draw_figures
from qtviz.runs.errors import Cancelled, QtvizError
from qtviz.runs.outcome import Outcome
from qtviz.runs.progress import Progress

_LOOK_MS = 200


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
        self._app = app
        self._loading, self._summing = LatestJobQueue(app.jobs, ""), LatestJobQueue(app.jobs, "")
        self._job: Job | None = None
        self._heard: StudyProgress | None = None
        self._looking = QTimer(self, interval=_LOOK_MS)
        self._looking.timeout.connect(self._look)

    @property
    def running(self) -> bool:
        return self._job is not None

    @property
    def loading(self) -> bool:
        return self._loading.busy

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
            self._leave(result[0].folder)
            self.chosen, self.results, reported = result
            self.status = StudyProgress(self.results.outcomes, self.chosen.plan.size)
            self.report, self.problem = self.chosen.folder / REPORT if reported else None, ""
            self.changed.emit()
            if then:
                then()

        def refused(error: BaseException) -> None:
            self._leave(None)
            self.chosen = self.results = self.status = self.report = None
            self.problem = str(error)
            if then or not isinstance(error, QtvizError):
                self._app.jobs.report(error)
            self.changed.emit()

        self._summing.abandon()
        self._loading.abandon()
        self._loading.request(work, loaded, refused)

    def start(self) -> None:
        """Play the runs that the study lacks, and then write its tables, figures and report."""
        if self.chosen and not self.running:
            plan, folder, _ = self.chosen

            def work(progress: Progress) -> StudyResults:
                with claim_folder(folder, plan):
                    workers = workers_for(threads=True)
                    outcomes = run_plan(plan, folder, workers, progress, self._hear)
                    write_tables(results := summarise(plan, outcomes), folder)
                return results

            self._job = self._app.jobs.start("", work, self._played, self._stopped)
            self.problem = ""
            self._looking.start()
            self.changed.emit()

    def cancel(self) -> None:
        """The finished runs stay in the folder."""
        if self._job:
            self._job.cancelled = True

    def _leave(self, folder: Path | None) -> None:
        """Results that go from the screen must not seem lost."""
        if self.chosen and self.chosen.folder != folder and self.status and self.status.outcomes:
            where = self.chosen.folder
            self._app.status_message.emit(f"The results that were shown stay in {where}")

    def _hear(self, status: StudyProgress) -> None:
        """Called on the worker; the GUI thread picks it up when it next looks."""
        self._heard = status

    def _look(self) -> None:
        if (heard := self._heard) and heard is not self.status and self.chosen:
            self.status = heard
            self._sum_up(self.chosen.plan, heard.outcomes)

    def _sum_up(self, plan: Plan, outcomes: Mapping[RunKey, Outcome]) -> None:
        def summed(results: StudyResults) -> None:
            self.results = results
            self.changed.emit()

        self._summing.request(lambda _: summarise(plan, outcomes), summed)

    def _played(self, results: StudyResults) -> None:
        assert self.chosen is not None
        self._looking.stop()
        self._summing.abandon()
        self.results, self.status = results, StudyProgress(results.outcomes, results.plan.size)
        self._heard = None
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
        self._looking.stop()
        self._look()
        self.status = self.status and self.status._replace(seconds_left=None)
        self._job = self._heard = None
        self.problem = "" if isinstance(error, Cancelled) else f"The study stopped. {error}"
        self._app.jobs.report(error)
        self.changed.emit()
