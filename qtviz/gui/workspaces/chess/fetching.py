"""What takes a scan of a whole run or file is worked out off the GUI thread."""

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from qtviz.gui.desk.jobs import Jobs, Lane

T = TypeVar("T")


class Fetched(Generic[T]):
    """The newest answer to a question that keeps changing."""

    def __init__(self, jobs: Jobs, arrived: Callable[[], object]) -> None:
        self._lane, self._arrived = Lane(jobs, ""), arrived
        self._subject: Hashable = None
        self._version: Hashable = None
        self._value: T | None = None

    def get(self, subject: Hashable, version: Hashable, work: Callable[[], T]) -> T | None:
        """An answer for an earlier `version` stands in meanwhile; one for another subject never."""
        if subject != self._subject:
            self._lane.abandon()
            self._value = None
        if (subject, version) != (self._subject, self._version):
            self._subject, self._version = subject, version
            self._lane.request(lambda _: work(), self._keep)
        return self._value

    def _keep(self, value: T) -> None:
        self._value = value
        self._arrived()
