"""The errors that qtviz raises on purpose."""


class QtvizError(Exception):
    """Something that the user can put right. The message names the cause and is shown as it is."""


class SettingError(QtvizError, ValueError):
    """A setting, argument or move that cannot be used."""


class FileError(QtvizError):
    """A file that cannot be read or written. The message names the file."""


class TableWarning(UserWarning):
    """Part of a Q-table, or a file of one, was skipped, changed or guessed at."""


class Cancelled(Exception):
    """Raised by a progress callback to abandon the work that called it."""
