"""Reads a .qtviz file. Chunks stay on disk until a view asks for them."""

from __future__ import annotations

import sqlite3
import threading
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from qtviz.files.store import schema
from qtviz.files.store.blob_copy import BlobCopy
from qtviz.files.store.contents import Contents
from qtviz.files.store.decoding import contents_of
from qtviz.files.store.open_file import OpenFile
from qtviz.runs.errors import FileError
from qtviz.runs.progress import Progress, silent

_READERS: weakref.WeakSet[Reader] = weakref.WeakSet()
_READERS_LOCK = threading.Lock()


class Reader:
    """Any thread may use it, also while a writer adds to the file.

    It keeps the file open. A `detached` reader instead copies what it reads and closes the file,
    so that its contents outlive whatever happens there; each `read` then goes by the path.
    """

    def __init__(self, path: Path, *, detached: bool = False) -> None:
        self.path = path
        self._detached = detached
        self._lock = threading.RLock()
        self._copy = BlobCopy()
        self._needed: set[bytes] = set()
        """The blobs that chunks in memory may ask for."""
        self._earlier_files: list[OpenFile] = []
        with self._reading():
            self._real = path.resolve()
            self.file = OpenFile(self._real, path)
        with _READERS_LOCK:
            _READERS.add(self)

    def read(self, progress: Progress = silent) -> Contents:
        """The file as of its last commit."""
        with self._reading():
            for _ in range(3):
                if self._detached and not self.file.reopen():
                    self.switch_to(self._real)
                self.file.read_new_commits()
                contents = contents_of(self.file.index, self)
                for chunks in self.file.index.chunks.values():
                    self._needed.update(key for _, key in chunks)
                if not self._detached or self._detach(progress):
                    return contents
        raise FileError(f"Cannot open {self.path}: another program keeps changing it.")

    def packed(self, key: bytes) -> bytes:
        with self._reading():
            if (packed := self._find(key)) is None:
                raise ValueError("some of its data is missing")
            return packed

    def has(self, key: bytes) -> bool:
        with self._reading():
            return self.file.has(key)

    def add_blobs(self, places: Mapping[bytes, tuple[int, int]]) -> None:
        """Learn from the file's writer what it has appended, without reading that back."""
        with self._lock:
            self.file.log_blobs.update(places)
            self._needed.update(places)

    def switch_to(self, path: Path) -> None:
        """Read another file from now on. The earlier one still gives blobs while it is open."""
        with self._reading():
            successor = OpenFile(path, self.path)
            if self.file.is_open:
                self._earlier_files.append(self.file)
            self.file, self._real = successor, path

    @contextmanager
    def closed_for_replacement(self, path: Path) -> Iterator[None]:
        """Let a file with the same blobs take this one's place at `path`. Other threads wait."""
        with self._lock:
            try:
                self.file.close()
                yield
            finally:
                self.switch_to(path)
                self.file.read_new_commits()  # there are some if the old file has stayed

    def close(self) -> None:
        """Chunks that are still in the file can no longer be read."""
        with self._lock:
            for file in (self.file, *self._earlier_files):
                file.close()
            self._earlier_files.clear()

    def release(self, path: Path) -> None:
        """Detach from the file at `path`, if that is the one that is open."""
        with self._reading():
            if self.file.is_at(path):
                self._detached = True
                self._detach(silent)

    def _find(self, key: bytes) -> bytes | None:
        if key in self._copy:
            return self._copy.blob(key)
        files = (file for file in (self.file, *self._earlier_files) if file.is_open)
        return next(filter(None, (file.blob(key) for file in files)), None)

    def _detach(self, progress: Progress) -> bool:
        """Copy the needed blobs and close the file. False if it was overwritten meanwhile."""
        keys = [key for key in self._needed if key not in self._copy]
        try:
            for done, key in enumerate(keys):
                if (packed := self._find(key)) is not None:
                    self._copy.add(key, packed)
                progress(done / len(keys))
        except (OSError, sqlite3.Error):
            # With no room for a copy, or a blob that cannot be read, the file just stays open.
            self._copy.discard(keys)
            return self.file.intact
        if not self.file.intact:
            self._copy.discard(keys)
            self._needed.difference_update(keys)
            return False
        self._needed.clear()
        self.close()
        return True

    @contextmanager
    def _reading(self) -> Iterator[None]:
        with self._lock, schema.storage_errors("open", self.path), schema.damage_errors(self.path):
            yield


def release_readers(path: Path) -> None:
    """Close this process's readers of a file, which Windows cannot replace while it is open."""
    with _READERS_LOCK:
        readers = list(_READERS)
    for reader in readers:
        reader.release(path)
