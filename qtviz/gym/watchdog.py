"""Runs an environment's code on a thread of its own, so that a call that hangs can be given up."""

import ctypes
import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, TypeVar

from qtviz.runs.errors import QtvizError
from qtviz.runs.progress import Progress

T = TypeVar("T")
_Job = tuple[Future[Any] | None, Callable[[], Any]]

_POLL_SECONDS = 0.05


class EnvironmentFailure(QtvizError):
    """An environment raised an error, hung, returned junk or did not repeat itself."""


class Pulse:
    """What the environment's thread and its watcher know of each other."""

    __slots__ = ("beats", "stopped")

    def __init__(self) -> None:
        self.beats = 0
        """Goes up before and after each call to the environment, so it is odd during one."""
        self.stopped = False
        """Once this is set, nothing that a call returns may be used."""

    def call(self, function: Callable[..., T], *arguments: Any, **keywords: Any) -> T:
        self.beats += 1
        try:
            return function(*arguments, **keywords)
        finally:
            self.beats += 1


class Watchdog:
    """The thread ends when this object is dropped, after calling `last`."""

    def __init__(self, title: str, last: Callable[[], None]) -> None:
        self.pulse, self._title = Pulse(), title
        self._jobs: SimpleQueue[_Job] = SimpleQueue()
        self._thread = threading.Thread(
            target=_serve, args=[self._jobs], name=f"qtviz environment {title}", daemon=True
        )
        self._thread.start()
        weakref.finalize(self, self._jobs.put, (None, last))

    def run(self, job: Callable[[], T], timeout: float, progress: Progress) -> T:
        """The job's result. If one call hangs, the job is left inside it and goes no further."""
        future: Future[T] = Future()
        self._jobs.put((future, job))
        pulse, seen, waited = self.pulse, 0, 0.0
        try:
            # Polls are counted, not seconds, so that a suspended process does not time out.
            while not wait([future], _POLL_SECONDS).done:
                progress(0.0)
                waited = waited + _POLL_SECONDS if pulse.beats == seen and seen % 2 else 0.0
                pulse.stopped |= 0 < timeout <= waited
                if (seen := pulse.beats) % 2 and pulse.stopped:
                    break
        except BaseException:
            pulse.stopped = True
            raise
        finally:
            if pulse.stopped and pulse.beats % 2:
                self._interrupt()
        if pulse.stopped:
            raise EnvironmentFailure(
                f"{self._title} has not answered for {timeout:g} s. If it is only slow, raise "
                "the setting timeout."
            )
        return future.result()

    def _interrupt(self) -> None:
        """An endless loop in Python would otherwise slow the process for as long as it lives."""
        thread = ctypes.c_ulong(self._thread.ident or 0)
        ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(SystemExit))


def _serve(jobs: SimpleQueue[_Job]) -> None:
    with suppress(SystemExit):
        while _do(*jobs.get()):
            pass


def _do(future: Future[Any] | None, job: Callable[[], Any]) -> bool:
    """Returns whether more jobs may follow. Nobody waits for the last one."""
    if future is None:
        with suppress(Exception):
            job()
        return False
    try:
        future.set_result(job())
    except SystemExit:
        future.set_exception(EnvironmentFailure("The environment tried to end the program."))
    except BaseException as error:
        future.set_exception(error)
    return True
