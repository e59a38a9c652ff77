"""Work off the GUI thread, with progress and Cancel."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QApplication, QWidget

from qtviz.gui.model.prompts import open_prompt
from qtviz.runs.errors import Cancelled
from qtviz.runs.progress import Progress
from qtviz.session.compiling import COMPILER

T = TypeVar("T")

_THREADS = 12
_PROGRESS_DELAY_SECONDS = 0.4
_HOLD_MS = 50


@dataclass(eq=False)
class Job:
    """`work` runs on a worker, so it must touch no widget; the callbacks run on the GUI thread."""

    label: str
    """Shown with a progress bar if the job takes a while. Without one, it cannot be cancelled."""
    work: Callable[[Progress], Any]
    done: Callable[[Any], object] | None = None
    failed: Callable[[BaseException], object] | None = None
    """Also called with `Cancelled`. By default the window shows any other error."""
    kernels: str = ""
    """The package whose kernels the work needs."""
    windows: list[QWidget] | None = None
    """Those that were open when it began. If given, `done` waits for any later dialog or menu."""
    share: float = 0.0
    cancelled: bool = False
    started: float = field(default_factory=time.monotonic)

    def report(self, share: float) -> None:
        if self.cancelled:
            raise Cancelled
        self.share = share

    def run(self) -> Any:
        if self.kernels:
            COMPILER.wait_for(self.kernels, self.report)
        return self.work(self.report)


def _lower_priority() -> None:
    """With few cores, the window must not queue behind analyses. Only Linux can nice one thread."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.nice(5)


class Jobs(QObject):
    failed = Signal(object)
    idle = Signal()
    retried = Signal()
    """The user asked to retry work that failed or was cancelled."""
    _ended = Signal(object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.running: list[Job] = []
        self._closed = False
        self._pool = ThreadPoolExecutor(_THREADS, "qtviz job", _lower_priority)
        self._ended.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def start(
        self,
        label: str,
        work: Callable[[Progress], T],
        done: Callable[[T], object] | None = None,
        failed: Callable[[BaseException], object] | None = None,
        *,
        kernels: str = "",
    ) -> Job:
        """A job with a label may end by changing or replacing what is on screen. It therefore
        waits for any dialog or menu that was opened in the meantime.
        """
        shown = [window for window in QApplication.topLevelWidgets() if window.isVisible()]
        return self.submit(Job(label, work, done, failed, kernels, shown if label else None))

    def submit(self, job: Job) -> Job:
        if not self._closed:
            job.started = time.monotonic()
            self.running.append(job)
            self._pool.submit(job.run).add_done_callback(lambda end: self._ended.emit(job, end))
        return job

    @property
    def slow(self) -> list[Job]:
        """The jobs that have lasted long enough for the user to see them, and to cancel them."""
        begun = time.monotonic() - _PROGRESS_DELAY_SECONDS
        return [j for j in self.running if j.label and not j.cancelled and j.started < begun]

    def cancel_all(self) -> None:
        for job in self.running:
            job.cancelled = job.cancelled or bool(job.label)

    def close(self) -> None:
        """Cancel what can be, and wait for the rest. No callback runs after this."""
        self._closed = True
        self.cancel_all()
        self._pool.shutdown()
        self.running.clear()

    def _deliver(self, job: Job, end: Future[Any]) -> None:
        if self._closed:
            return
        error = end.exception() or (Cancelled() if job.cancelled else None)
        if error is None and job.windows is not None and open_prompt() not in (None, *job.windows):
            QTimer.singleShot(_HOLD_MS, self, lambda: self._deliver(job, end))
            return
        self.running.remove(job)
        if error is None:
            if job.done:
                job.done(end.result())
        elif job.failed:
            job.failed(error)
        else:
            self.report(error)
        if not self.running:
            self.idle.emit()

    def report(self, error: BaseException) -> None:
        if not isinstance(error, Cancelled):
            self.failed.emit(error)


class LatestJobQueue:
    """One job at a time, in order, so an older result never follows a newer one.

    While a job runs, only the newest request waits behind it. The running job still finishes and
    shows, so a case base that keeps growing never starves its views.
    """

    def __init__(self, jobs: Jobs, label: str, *, kernels: str = "") -> None:
        self._jobs, self._label, self._kernels = jobs, label, kernels
        self._running: Job | None = None
        self._waiting: Job | None = None

    @property
    def busy(self) -> bool:
        return self._running is not None

    def request(
        self,
        work: Callable[[Progress], T],
        done: Callable[[T], object],
        failed: Callable[[BaseException], object] | None = None,
    ) -> None:
        """`failed` is also called if the user cancels, but not after `abandon`."""

        def ended(callback: Callable[[Any], object], outcome: object) -> None:
            if self._running is job:
                self._running = None
                self._start_waiting()
                callback(outcome)

        job = Job(
            self._label,
            work,
            lambda result: ended(done, result),
            lambda error: ended(failed or self._jobs.report, error),
            self._kernels,
        )
        self._waiting = job
        self._start_waiting()

    def abandon(self) -> None:
        """Drop every request so far: their results would be wrong, not merely old."""
        if self._running:
            self._running.cancelled = True
        self._running = self._waiting = None

    def _start_waiting(self) -> None:
        if self._running is None and (job := self._waiting):
            self._running, self._waiting = self._jobs.submit(job), None
