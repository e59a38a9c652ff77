"""A value that a worker computes whenever it is asked for with other inputs."""

from collections.abc import Callable
from typing import Generic, TypeVar

from qtviz.gui.model.jobs import Jobs, LatestJobQueue
from qtviz.runs.errors import Cancelled, QtvizError
from qtviz.runs.progress import Progress

T = TypeVar("T")


class AsyncValue(Generic[T]):
    """The last value stays at hand until the next arrives, so views do not flicker."""

    def __init__(
        self, jobs: Jobs, label: str, changed: Callable[[], object], *, kernels: str = ""
    ) -> None:
        self.value: T | None = None
        self.problem = ""
        self._jobs, self._label, self._changed = jobs, label, changed
        self._queue = LatestJobQueue(jobs, label, kernels=kernels)
        self._inputs: tuple[object, ...] = ()
        self._about: object = None
        jobs.retried.connect(self._retry)

    @property
    def pending(self) -> bool:
        """Whether a newer value is on its way."""
        return self._queue.busy

    @property
    def message(self) -> str:
        """What to show while there is no value."""
        return self.problem or f"{self._label}…"

    def get(
        self, inputs: tuple[object, ...], work: Callable[[Progress], T], *, about: object = None
    ) -> T | None:
        """The newest finished value. `inputs` and `about` must stand for all that `work` needs.

        A value for earlier inputs stands in meanwhile; one about something else never does.
        """
        if about != self._about:
            self._about = about
            self.forget()
        if inputs != self._inputs:
            self._inputs = inputs
            self._queue.request(work, self._take, self._fail)
        return self.value

    def forget(self) -> None:
        self._queue.abandon()
        self.value, self.problem, self._inputs = None, "", ()

    def _retry(self) -> None:
        if self.problem:
            self.forget()
            self._changed()

    def _take(self, value: T) -> None:
        self.value, self.problem = value, ""
        self._changed()

    def _fail(self, error: BaseException) -> None:
        if isinstance(error, QtvizError):
            self.problem = str(error)
        else:
            ended = "was cancelled" if isinstance(error, Cancelled) else "failed"
            self.problem = f"{self._label} {ended}. Press R to try again."
            self._jobs.report(error)
        self.value = None
        self._changed()
