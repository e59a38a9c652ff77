"""How long work reports its progress and learns that it should stop."""

from collections.abc import Callable

Progress = Callable[[float], None]
"""Called now and then with the share done, 0 to 1. It raises `Cancelled` to stop the work."""


def silent(share: float) -> None:
    """The progress callback of a caller that neither watches nor cancels."""


def stage(progress: Progress, start: float, end: float) -> Progress:
    """The callback for the part of some work that runs from `start` to `end` of the whole."""
    return lambda share: progress(start + share * (end - start))
