"""Ctrl+C around Qt, which swallows a `KeyboardInterrupt` in its callbacks or crashes on it."""

import signal
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager


def ctrl_c_kills() -> AbstractContextManager[None]:
    """For work that has nothing to keep."""
    return _handled_by(signal.SIG_DFL)


@contextmanager
def ctrl_c_waits() -> Iterator[None]:
    """For short work: Ctrl+C takes effect as the block ends."""
    pressed = []
    with _handled_by(lambda *_: pressed.append(True)):
        yield
    if pressed:
        signal.raise_signal(signal.SIGINT)


@contextmanager
def _handled_by(handler: Callable[..., None] | signal.Handlers) -> Iterator[None]:
    usual = signal.signal(signal.SIGINT, handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
