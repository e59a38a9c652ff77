"""A UCI engine's process, which may crash or hang, and must never outlive qtviz."""

import asyncio
import concurrent.futures
import os
import subprocess
import threading
import time
from collections.abc import Callable, Coroutine, Mapping
from typing import Any, Self, TypeVar

import chess.engine

from qtviz.runs.errors import QtvizError

T = TypeVar("T")

_EXIT_SECONDS, _POLL_SECONDS = 2.0, 0.03
_WATCHDOG = ["/bin/sh", "-c", "read line; kill -KILL 0"]
"""Kills its process group when its input closes, as it does even if qtviz is killed."""


class EngineError(QtvizError):
    """An engine that cannot start or go on. A run is left as it was before the engine's move."""


class _Protocol(chess.engine.UciProtocol):
    last_heard = 0.0

    def line_received(self, line: str) -> None:
        if line.startswith("info"):
            self.last_heard = time.monotonic()


class UciProcess:
    """Starts on first use. One thread at a time may ask it something, and any may close it."""

    def __init__(self, path: str, timeout: float, options: Mapping[str, int] | None = None) -> None:
        if not path:
            raise EngineError("No engine is chosen: give the path of a UCI engine's program.")
        self.path, self.closed = path, False
        self._timeout, self._options = timeout, dict(options or {})
        self._process: asyncio.SubprocessTransport | None = None
        self._watchdog: subprocess.Popen[bytes] | None = None
        self._protocol: _Protocol | None = None
        self._spawning: asyncio.Task[_Protocol] | None = None
        self._lock = threading.Lock()
        # python-chess's blocking wrapper has no timeout for a search by depth, and cannot be
        # interrupted while the engine starts.
        self._loop = asyncio.new_event_loop()
        self._loop.set_exception_handler(self._note_fault)
        self._fault: BaseException | None = None
        self._thread = threading.Thread(target=self._loop.run_forever, name="engine", daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def started(self, check: Callable[[], object] = lambda: None) -> chess.engine.UciProtocol:
        if self._protocol is None:
            when = "while starting; it may not be a UCI engine"
            try:
                self._protocol = self.ask(when, self._start, check)
            except BaseException:
                self.close()
                raise
        return self._protocol

    def ask(
        self,
        when: str,
        request: Callable[[], Coroutine[Any, Any, T]],
        check: Callable[[], object] = lambda: None,
        *,
        patient: bool = False,
    ) -> T:
        """Wait for an answer, calling `check` meanwhile, which may raise to withdraw the request.

        A `patient` wait starts again whenever the engine reports on its search. An engine that
        fails is closed.
        """
        with self._lock:
            if self.closed:
                raise EngineError(f"The engine {self.path} has been stopped.")
            answer = asyncio.run_coroutine_threadsafe(request(), self._loop)
        since = time.monotonic()
        try:
            while not answer.done() and time.monotonic() < since + self._timeout:
                concurrent.futures.wait([answer], _POLL_SECONDS)
                check()
                if self._fault:
                    break
                if patient and self._protocol:
                    since = max(since, self._protocol.last_heard)
        except BaseException:
            with self._lock:
                if not self.closed:
                    answer.cancel()
            raise
        try:
            if self._fault:
                raise self._fault
            return answer.result(0)
        except TimeoutError:
            fault = f"did not answer within {self._timeout:g} s {when}"
        except concurrent.futures.CancelledError:
            fault = "has been stopped"
        except OSError as error:
            fault = f"cannot be started: {error.strerror}"
        except chess.engine.EngineTerminatedError:
            fault = "has been stopped" if self.closed else f"died {when}"
        except (chess.engine.EngineError, ValueError) as error:
            fault = f"failed {when}: {error}"
        self.close()
        raise EngineError(f"The engine {self.path} {fault}.")

    def close(self) -> None:
        """End the program. From another thread, this makes a waiting call raise `EngineError`."""
        with self._lock:
            if self.closed:
                return
            self.closed = True
            asyncio.run_coroutine_threadsafe(self._stop(), self._loop).result()
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    def _note_fault(self, _: object, context: dict[str, Any]) -> None:
        """python-chess tells only the loop of an illegal move at the end of an analysis."""
        if isinstance(error := context.get("exception"), chess.engine.EngineError):
            self._fault = error

    async def _spawn(self) -> _Protocol:
        group = {}
        if os.name == "posix":
            self._watchdog = subprocess.Popen(_WATCHDOG, stdin=subprocess.PIPE, process_group=0)
            group = {"process_group": self._watchdog.pid}
        # In a group of its own, it is also out of the reach of a terminal's Ctrl+C.
        self._process, protocol = await _Protocol.popen(
            [self.path], setpgrp=not group, stderr=subprocess.DEVNULL, **group
        )
        self._exited = protocol.returncode
        return protocol

    async def _start(self) -> _Protocol:
        # Cancelled while it connects a new process's pipes, asyncio would wait for it forever.
        self._spawning = asyncio.create_task(self._spawn())
        protocol = await asyncio.shield(self._spawning)
        await protocol.initialize()
        one_thread = {"Threads": 1} if "Threads" in protocol.options else {}
        await protocol.configure(one_thread | self._options)
        return protocol

    async def _stop(self) -> None:
        if self._spawning is not None:
            await asyncio.wait([self._spawning])
        if self._process is not None:
            self._process.close()
        if self._watchdog is not None:
            self._watchdog.communicate()  # this ends whatever the engine has started, too
        if self._process is not None:
            await asyncio.wait([self._exited], timeout=_EXIT_SECONDS)
        requests = asyncio.all_tasks() - {asyncio.current_task()}
        for request in requests:
            request.cancel()
        await asyncio.gather(*requests, return_exceptions=True)
