"""A run that plays in a worker thread while another thread watches the document."""

import threading
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, ExitStack, suppress
from typing import Any

from qtviz.runs.errors import Cancelled
from qtviz.runs.game import ExternalPolicy
from qtviz.runs.record import InputKind
from qtviz.runs.runner import Runner
from qtviz.session.compiling import COMPILER
from qtviz.session.document import Document
from qtviz.session.loop import RunLoop

Command = Callable[[Runner[Any]], None]
ExternalPolicyFactory = Callable[[], AbstractContextManager[ExternalPolicy]]

FOREVER = 2**31 - 1


class LiveRun:
    """No method waits for the worker, except `join`. Errors collect in `errors`."""

    def __init__(
        self,
        document: Document,
        run_id: str,
        external_policy: ExternalPolicyFactory | None = None,
        after: Iterable["LiveRun"] = (),
    ) -> None:
        """`after` are stopped workers of the same run, which may still be ending a batch."""
        self._after = tuple(after)
        self.errors: deque[Exception] = deque()
        self.waiting: InputKind | None = None
        """The input that the run needs from the user before it can go on."""
        self._document = document
        self._run = document.contents.runs[run_id]
        self._open_policy = external_policy
        self._resources = ExitStack()
        self._commands: deque[Command] = deque()
        self._target = 0
        self._working = True
        self._stopping = False
        self._wake = threading.Condition()
        self._thread = threading.Thread(target=self._work, name=f"qtviz run {self._run.name}")
        self._thread.start()

    @property
    def alive(self) -> bool:
        return self._thread.is_alive()

    @property
    def busy(self) -> bool:
        """Whether the worker has anything left to do."""
        return self._working and self.alive

    def play_to(self, steps: int) -> None:
        """Play until the run has this many steps, is finished or is waiting."""
        with self._wake:
            if steps != self._target:
                self._target, self._working = steps, True
                self._wake.notify()

    def apply(self, command: Command) -> None:
        """Have the worker change a setting or give an input before its next batch."""
        with self._wake:
            self._commands.append(command)
            self._working = True
            self._wake.notify()

    def stop(self) -> None:
        with self._wake:
            self._stopping = True
            self._wake.notify()

    def join(self) -> None:
        self.stop()
        self._thread.join(timeout=0.2)
        self._resources.close()  # an engine that is still thinking would hold the worker
        self._thread.join()

    def _work(self) -> None:
        try:
            with self._resources, suppress(Cancelled):
                for earlier in self._after:
                    earlier.join()
                COMPILER.wait_for(self._run.game, self._check_stop)
                policy = self._open_policy and self._resources.enter_context(self._open_policy())
                run = self._document.contents.runs.get(self._run.id, self._run)
                loop = RunLoop(self._document, run, policy)
                while True:
                    self._run_once(loop)
        except Exception as error:
            if not self._stopping:
                self.errors.append(error)

    def _run_once(self, loop: RunLoop) -> None:
        """Apply the commands, then play a batch or sleep."""
        self._check_stop()
        while self._commands:
            try:
                loop.apply(self._commands.popleft())
            except Exception as error:
                self.errors.append(error)
        target = self._target
        played = loop.run.steps < target and loop.advance(target - loop.run.steps, self._check_stop)
        self.waiting = loop.waiting
        with self._wake:
            if not played and target == self._target and not self._commands:
                self._working = False
                self._wake.wait_for(lambda: self._working or self._stopping)

    def _check_stop(self, share: float = 0.0) -> None:
        if self._stopping:
            raise Cancelled
