"""Ctrl+C, and the signals that end a command in the same way: SIGTERM and SIGHUP.

Qt swallows a `KeyboardInterrupt` in its callbacks or crashes on it, so work with Qt needs care.
"""

import math
import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from types import FrameType

from qtviz.runs.progress import Progress

_TERMINATING = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]
_REPEAT_SECONDS = 1.0
"""`timeout` and a closing terminal signal twice, and the second must not cut the saving short."""


class _Terminated(KeyboardInterrupt):
    """Its argument is the signal's number."""


def exit_status(interrupt: KeyboardInterrupt) -> int:
    """128 plus the signal's number, as shells report it."""
    return 128 + int(interrupt.args[0] if isinstance(interrupt, _Terminated) else signal.SIGINT)


def stop_on_termination() -> None:
    """Make SIGTERM and SIGHUP do what Ctrl+C does. One that is ignored, as by `nohup`, stays so."""
    latest, terminals = -math.inf, [stream for stream in (1, 2) if os.isatty(stream)]

    def stop(number: int, frame: FrameType | None) -> None:
        nonlocal latest
        for stream in terminals:
            if not os.isatty(stream):  # it has closed, and a failed print would stop the exports
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        if time.monotonic() - latest < _REPEAT_SECONDS:
            return
        latest, on_ctrl_c = time.monotonic(), signal.getsignal(signal.SIGINT)
        if not callable(on_ctrl_c) or on_ctrl_c is signal.default_int_handler:
            raise _Terminated(number)
        on_ctrl_c(number, frame)

    for number in _not_ignored():
        signal.signal(number, stop)


def ctrl_c_kills() -> AbstractContextManager[None]:
    """Ctrl+C ends the process at once. For work that has nothing to save."""
    return _handled_by(signal.SIG_DFL)


@contextmanager
def ctrl_c_waits() -> Iterator[None]:
    """For short work: Ctrl+C takes effect as the block ends."""
    received: list[int] = []
    with _handled_by(lambda number, _: received.append(number)):
        yield
    if received:
        signal.raise_signal(received[0])


@contextmanager
def ctrl_c_stops(progress: Progress) -> Iterator[Progress]:
    """For long work: Ctrl+C takes effect when the work next reports its progress."""
    received: list[int] = []

    def report(share: float) -> None:
        if received:
            raise _Terminated(received[0])
        progress(share)

    with _handled_by(lambda number, _: received.append(number)):
        yield report


def _not_ignored() -> list[signal.Signals]:
    return [number for number in _TERMINATING if signal.getsignal(number) != signal.SIG_IGN]


@contextmanager
def _handled_by(handler: Callable[..., None] | signal.Handlers) -> Iterator[None]:
    usual = {number: signal.signal(number, handler) for number in (signal.SIGINT, *_not_ignored())}
    try:
        yield
    finally:
        for number, earlier in usual.items():
            signal.signal(number, earlier)
