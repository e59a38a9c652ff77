"""The study on screen: planned, read, run and reported off the GUI thread."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal

from qtviz.experiments.findings import Findings, findings_of
from qtviz.experiments.folder import REPORT, claimed, read_outcomes
from qtviz.experiments.outcome import Outcome
from qtviz.experiments.plan import Plan, Unit
from qtviz.experiments.report import write_report
from qtviz.experiments.running import Standing, run_plan
from qtviz.experiments.tables import write_tables
from qtviz.experiments.workers import workers_for
from qtviz.gui.model.app_model import AppModel
from qtviz.gui.model.jobs import Job, LatestJobQueue
from qtviz.gui.shell.figures import write_figure
from qtviz.gui.study_figures import Picture, drawn
from qtviz.runs.errors import Cancelled, QtvizError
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
        self.findings: Findings | None = None
        self.standing: Standing | None = None
        self.report: Path | None = None
        self.problem = ""
        """Why the study that was asked for cannot be run, or stopped."""
        self._app = app
        self._loading, self._summing = LatestJobQueue(app.jobs, ""), LatestJobQueue(app.jobs, "")
        self._job: Job | None = None
        self._heard: Standing | None = None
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

        def work(_: Progress) -> tuple[ChosenStudy, Findings, bool]:
            chosen = choose()
            findings = findings_of(chosen.plan, read_outcomes(chosen.folder, chosen.plan))
            return chosen, findings, findings.finished and (chosen.folder / REPORT).exists()

        def loaded(result: tuple[ChosenStudy, Findings, bool]) -> None:
            self._leave(result[0].folder)
            self.chosen, self.findings, reported = result
            self.standing = Standing(self.findings.outcomes, self.chosen.plan.size)
            self.report, self.problem = self.chosen.folder / REPORT if reported else None, ""
            self.changed.emit()
            if then:
                then()

        def refused(error: BaseException) -> None:
            self._leave(None)
            self.chosen = self.findings = self.standing = self.report = None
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

            def work(progress: Progress) -> Findings:
                with claimed(folder, plan):
                    workers = workers_for(threads=True)
                    outcomes = run_plan(plan, folder, workers, progress, self._hear)
                    write_tables(findings := findings_of(plan, outcomes), folder)
                return findings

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
        if (
            self.chosen
            and self.chosen.folder != folder
            and self.standing
            and self.standing.outcomes
        ):
            where = self.chosen.folder
            self._app.status_message.emit(f"The results that were shown stay in {where}")

    def _hear(self, standing: Standing) -> None:
        """Called on the worker; the GUI thread picks it up when it next looks."""
        self._heard = standing

    def _look(self) -> None:
        if (heard := self._heard) and heard is not self.standing and self.chosen:
            self.standing = heard
            self._sum_up(self.chosen.plan, heard.outcomes)

    def _sum_up(self, plan: Plan, outcomes: Mapping[Unit, Outcome]) -> None:
        def summed(findings: Findings) -> None:
            self.findings = findings
            self.changed.emit()

        self._summing.request(lambda _: findings_of(plan, outcomes), summed)

    def _played(self, findings: Findings) -> None:
        assert self.chosen is not None
        self._looking.stop()
        self._summing.abandon()
        self.findings, self.standing = findings, Standing(findings.outcomes, findings.plan.size)
        self._heard = None
        folder = self.chosen.folder
        self.changed.emit()
        self._write(findings, drawn(findings, range(len(findings.parts)), folder), folder)

    def _write(self, findings: Findings, pictures: Iterator[Picture], folder: Path) -> None:
        """Only the GUI thread can draw. A worker writes each picture, and then the report."""
        self._job, start = None, partial(self._app.jobs.start, "", failed=self._stopped)
        if picture := next(pictures, None):
            self._job = start(
                lambda _: write_figure(*picture), lambda _: self._write(findings, pictures, folder)
            )
        else:
            self._job = start(lambda _: write_report(findings, folder), self._reported)

    def _reported(self, report: Path) -> None:
        self._job, self.report = None, report
        self._app.status_message.emit(f"The study is finished. Its results are in {report.parent}")
        self.changed.emit()

    def _stopped(self, error: BaseException) -> None:
        self._looking.stop()
        self._look()
        self.standing = self.standing and self.standing._replace(seconds_left=None)
        self._job = self._heard = None
        self.problem = "" if isinstance(error, Cancelled) else f"The study stopped. {error}"
        self._app.jobs.report(error)
        self.changed.emit()
