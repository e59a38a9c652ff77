"""A private copy of a file's blobs, which no other program can change."""

import weakref
from collections.abc import Iterable
from functools import cached_property
from io import FileIO
from tempfile import TemporaryFile

from qtviz.files.store.commit_log import BlobPlaces, append_blob, read_at
from qtviz.runs.folders import data_folder

MEMORY_BYTES = 1 << 25


class BlobCopy:
    """The first blobs stay in memory, and the rest go to a temporary file."""

    def __init__(self) -> None:
        self._in_memory: dict[bytes, bytes] = {}
        self._in_file: BlobPlaces = {}
        self._bytes = 0

    def __contains__(self, key: bytes) -> bool:
        return key in self._in_memory or key in self._in_file

    def add(self, key: bytes, packed: bytes) -> None:
        self._bytes += len(packed)
        if self._bytes <= MEMORY_BYTES:
            self._in_memory[key] = packed
        else:
            self._in_file[key] = append_blob(self._file, key, packed)

    def blob(self, key: bytes) -> bytes | None:
        if key in self._in_file:
            return read_at(self._file, *self._in_file[key])
        return self._in_memory.get(key)

    def discard(self, keys: Iterable[bytes]) -> None:
        """Drop the newest blobs, and free their disk space."""
        for key in keys:
            self._in_memory.pop(key, None)
            self._in_file.pop(key, None)
        if "_file" in vars(self):
            self._file.truncate(max(map(sum, self._in_file.values()), default=0))

    @cached_property
    def _file(self) -> FileIO:
        """In the data folder, because the system's temporary folder may itself be in memory."""
        data_folder().mkdir(parents=True, exist_ok=True)
        file = TemporaryFile(buffering=0, dir=data_folder())  # noqa: SIM115
        weakref.finalize(self, file.close).atexit = False
        return file
