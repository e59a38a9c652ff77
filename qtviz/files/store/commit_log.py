"""The commits that follow the database in a file that is being written, or whose writer died.

Bytes are only ever appended, so a writer that is killed leaves whole commits and at most the
beginning of another, which readers ignore.
"""

import json
import os
import struct
import zlib
from collections.abc import Iterator, Mapping
from io import FileIO
from typing import Any, NamedTuple

from qtviz.files.store import schema

BLOB, COMMIT = b"B", b"C"
_KEY_BYTES = 16
_FIELDS = struct.Struct("<cQI")
"""A frame's kind, its payload's length and its payload's CRC-32. Their own CRC-32 follows."""
_HEADER_BYTES = _FIELDS.size + 4

BlobPlaces = dict[bytes, tuple[int, int]]
"""The offset and size of each blob, by key."""


class LogEnd(NamedTuple):
    """Where the last commit ends. Its header tells this log from any other."""

    offset: int
    header_offset: int = 0
    header: bytes = b""

    def is_in(self, file: FileIO) -> bool:
        """Whether a file holds this commit. False if there has been none."""
        return (
            os.fstat(file.fileno()).st_size >= self.offset
            and read_at(file, self.header_offset, _HEADER_BYTES) == self.header
        )


class TableChange(NamedTuple):
    """A table keeps its first chunks and the first bytes of its tail, and gains others."""

    table: schema.TableId
    kept_chunks: int
    new_chunks: list[tuple[int, bytes]]
    kept_bytes: int = 0
    new_bytes: bytes = b""


def read_at(file: FileIO, offset: int, size: int) -> bytes:
    if hasattr(os, "pread"):  # forked processes share the file's position
        return os.pread(file.fileno(), size, offset)
    file.seek(offset)
    return file.read(size)


def append_blob(file: FileIO, key: bytes, packed: bytes) -> tuple[int, int]:
    """Returns its offset and size."""
    return _append(file, BLOB, key + packed).offset - len(packed), len(packed)


def append_commit(file: FileIO, edits: list[Any], changes: list[TableChange]) -> LogEnd:
    tables = [
        [*table, kept, [[step, key.hex()] for step, key in chunks], kept_bytes, len(new_bytes)]
        for table, kept, chunks, kept_bytes, new_bytes in changes
    ]
    line = json.dumps({"items": edits, "tables": tables}, separators=(",", ":")).encode()
    return _append(file, COMMIT, b"".join([line, b"\n", *(each.new_bytes for each in changes)]))


def edits_between(old: Any, new: Any, path: tuple[str, ...] = ()) -> Iterator[list[Any]]:
    """What turns some JSON data into other: `[path, value]` sets a value, `[path]` deletes one."""
    if old is new or old == new:
        return
    if not (isinstance(old, dict) and isinstance(new, dict)) or not all(
        isinstance(key, str) for key in (*old, *new)
    ):
        yield [path, new]
        return
    yield from ([(*path, key)] for key in old if key not in new)
    for key, value in new.items():
        if key not in old:
            yield [(*path, key), value]
        elif old[key] != value:
            yield from edits_between(old[key], value, (*path, key))


def replay(file: FileIO, end: LogEnd, index: schema.Index, places: BlobPlaces) -> LogEnd:
    """Apply the whole commits after `end` to an index and its blobs, and return the new end."""
    uncommitted: BlobPlaces = {}
    for kind, payload, frame in _frames(file, end.offset):
        if kind == BLOB:
            size = len(payload) - _KEY_BYTES
            uncommitted[payload[:_KEY_BYTES]] = (frame.offset - size, size)
        else:
            _apply(payload, index)
            places |= uncommitted
            end, uncommitted = frame, {}
    return end


def _header(kind: bytes, length: int, checksum: int) -> bytes:
    fields = _FIELDS.pack(kind, length, checksum)
    return fields + zlib.crc32(fields).to_bytes(4, "little")


def _append(file: FileIO, kind: bytes, payload: bytes) -> LogEnd:
    header, start = _header(kind, len(payload), zlib.crc32(payload)), file.seek(0, os.SEEK_END)
    rest = memoryview(header + payload)
    while rest:
        rest = rest[file.write(rest) :]
    return LogEnd(start + len(header) + len(payload), start, header)


def _frames(file: FileIO, offset: int) -> Iterator[tuple[bytes, bytes, LogEnd]]:
    """The whole frames. A power cut can leave zeros, or a last frame that is filled in part."""
    size = os.fstat(file.fileno()).st_size
    while len(header := read_at(file, offset, _HEADER_BYTES)) == _HEADER_BYTES and any(header):
        kind, length, checksum = _FIELDS.unpack_from(header)
        if header != _header(kind, length, checksum) or kind not in (BLOB, COMMIT):
            raise ValueError("one of its commits fails the checksum")
        if (stop := offset + _HEADER_BYTES + length) > size:
            return
        if zlib.crc32(payload := read_at(file, stop - length, length)) != checksum:
            if any(read_at(file, stop, _HEADER_BYTES)):
                raise ValueError("one of its commits fails the checksum")
            return
        yield kind, payload, LogEnd(stop, offset, header)
        offset = stop


def _apply(payload: bytes, index: schema.Index) -> None:
    line, _, rows = payload.partition(b"\n")
    commit, start = json.loads(line), 0
    for path, *value in commit["items"]:
        index.items = _edited(index.items, path, value)
    for item, name, kept_chunks, new_chunks, kept_bytes, size in commit["tables"]:
        chunks = index.chunks.setdefault((item, name), [])
        chunks[kept_chunks:] = [(step, bytes.fromhex(key)) for step, key in new_chunks]
        index.tails.setdefault((item, name), bytearray())[kept_bytes:] = rows[start : start + size]
        start += size


def _edited(data: Mapping[str, Any], path: list[str], value: list[Any]) -> dict[str, Any]:
    """A copy, because runs that were read earlier share the original."""
    key, *rest = path
    if rest:
        return {**data, key: _edited(data[key], rest, value)}
    return {**data, key: value[0]} if value else {k: v for k, v in data.items() if k != key}
