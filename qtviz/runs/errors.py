"""The errors that qtviz raises on purpose."""

from typing import Any


class QtvizError(Exception):
    """Something that the user can put right. The message names the cause and is shown as it is."""

    match: Any = None
    """If it stopped a call that plays, the `Match` of what had been played."""


class SettingError(QtvizError, ValueError):
    """A setting, argument or move that cannot be used."""


class FileError(QtvizError):
    """A file that cannot be read or written. The message names the file."""


class PluginError(QtvizError):
    """A user's own function or class raised, or returned something that cannot be used."""


class TableWarning(UserWarning):
    """Part of a Q-table, or a file of one, was skipped, changed or guessed at."""


class Cancelled(Exception):
    """Raised by a progress callback to abandon the work that called it."""


def describe(error: BaseException) -> str:
    """An error from a user's code, as part of a message."""
    return f"{type(error).__name__}: {error!s:.300}".rstrip(".: ")
