"""An open .qtviz file: its database and its commit log. It stays valid if the file is moved."""

import os
import weakref
from contextlib import ExitStack, suppress
from pathlib import Path

from qtviz.files.store import commit_log
from qtviz.files.store.database import Database, apply_journals


def stamp_of(file: Path | int) -> tuple[int, int, int] | None:
    """A file's inode, size and modification time. None if there is no file."""
    with suppress(OSError):
        status = file.stat() if isinstance(file, Path) else os.fstat(file)
        return status.st_ino, status.st_size, status.st_mtime_ns
    return None


def is_open_at(descriptor: int, path: Path) -> bool:
    """Whether an open file is the one at a path."""
    with suppress(OSError):
        return os.path.samestat(os.fstat(descriptor), path.stat())
    return False


class OpenFile:
    """For one thread at a time."""

    def __init__(self, path: Path, name: Path) -> None:
        """`path` is resolved, and `name` is what messages call it."""
        self._path = path
        self._open()
        try:
            self._stamp = stamp_of(self._file.fileno())
            self._database.check_format(name)
            self.version, self.database_size = self._database.version, self._database.size
            self.index = self._database.index()
        except BaseException:
            self.close()
            raise
        self.end = commit_log.LogEnd(self.database_size)
        self.log_blobs: commit_log.BlobPlaces = {}

    @property
    def is_open(self) -> bool:
        return self._closer.alive

    @property
    def intact(self) -> bool:
        """Whether nothing but commits has been written to it since it was read."""
        return stamp_of(self._file.fileno()) == self._stamp or self.end.is_in(self._file)

    def is_at(self, path: Path) -> bool:
        return self.is_open and is_open_at(self._file.fileno(), path)

    def close(self) -> None:
        self._closer()

    def reopen(self) -> bool:
        """Open it again if it is closed. False if its path now holds anything else."""
        if self.is_open:
            return self.is_at(self._path) and self.intact
        self._open()
        if not self.intact:
            self.close()
        return self.is_open

    def read_new_commits(self) -> None:
        if self.version > 1:
            self.end = commit_log.replay(self._file, self.end, self.index, self.log_blobs)

    def has(self, key: bytes) -> bool:
        return key in self.log_blobs or self._database.has(key)

    def blob(self, key: bytes) -> bytes | None:
        if key in self.log_blobs:
            return commit_log.read_at(self._file, *self.log_blobs[key])
        return self._database.blob(key)

    def _open(self) -> None:
        with ExitStack() as handles:
            self._path.stat()  # the system says why a file is out of reach, and SQLite does not
            apply_journals(self._path)
            for _ in range(3):  # both open by path, and a writer may replace the file between them
                handles.close()
                self._file = handles.enter_context(self._path.open("rb", buffering=0))
                self._database = Database(self._path)
                handles.callback(self._database.close)
                if is_open_at(self._file.fileno(), self._path):
                    break
            else:
                raise OSError("another program keeps replacing it")
            self._closer = weakref.finalize(self, handles.pop_all().close)
        self._closer.atexit = False  # a recorder still reads its file while Python exits
