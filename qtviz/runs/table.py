"""An append-only table of rows, held in chunks that can live on disk."""

from __future__ import annotations

import os
import threading
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[Any]
"""A one-dimensional structured array."""

CHUNK_BYTES = 1 << 18
_PAGED_IN_CHUNKS = 512
_APPEND_LOCK = threading.RLock()
"""A run and its branch, each in its own thread, may both append to the same chunk.

A recorder that is garbage-collected in the middle of an append makes one of its own.
"""
if hasattr(os, "register_at_fork"):  # a child has no thread that would release it
    os.register_at_fork(
        before=_APPEND_LOCK.acquire,
        after_in_parent=_APPEND_LOCK.release,
        after_in_child=_APPEND_LOCK.release,
    )


@dataclass(eq=False)
class Chunk:
    """Consecutive rows. It fills in memory; once stored, it is read back on demand."""

    first_step: int
    filled: int
    source: Rows | Callable[[], Rows]
    stored: bool = False
    """Whether a file holds it, so that it can no longer grow."""

    @property
    def rows(self) -> Rows:
        source = self.source
        return _page_in(source) if callable(source) else source


@lru_cache(maxsize=_PAGED_IN_CHUNKS)
def _page_in(fetch: Callable[[], Rows]) -> Rows:
    return fetch()


def forget_paged_chunks() -> None:
    """Free their memory, and let go of the files that they came from."""
    _page_in.cache_clear()


@dataclass(frozen=True, eq=False)
class ChunkedTable:
    """Rows in order of their `step` field. A table never changes, so any thread may read it.

    `extended` and `until` give new tables that share this one's chunks.
    """

    dtype: np.dtype[Any]
    capacity: int
    chunks: tuple[Chunk, ...] = ()
    length: int = 0

    @classmethod
    def empty(cls, dtype: np.dtype[Any]) -> ChunkedTable:
        return cls(dtype, capacity=max(1, CHUNK_BYTES // dtype.itemsize))

    def __len__(self) -> int:
        return self.length

    def row(self, index: int) -> Any:
        """One row; a negative index counts from the end."""
        position, offset = divmod(range(self.length)[index], self.capacity)
        return self.chunks[position].rows[offset]

    def pieces(self, start: int = 0, stop: int | None = None) -> Iterator[Rows]:
        """Rows `start` to `stop`, a chunk at a time, for scans that need little memory."""
        start, stop, _ = slice(start, stop).indices(self.length)
        while start < stop:
            position, offset = divmod(start, self.capacity)
            piece = self.chunks[position].rows[offset : offset + stop - start]
            yield piece
            start += len(piece)

    def read(self, start: int = 0, stop: int | None = None) -> Rows:
        """A copy of rows `start` to `stop`, with the meaning of a slice."""
        # Joined as bytes: NumPy copies structured rows field by field, many times slower.
        raw = [piece.view(np.uint8) for piece in self.pieces(start, stop)]
        return np.concatenate(raw).view(self.dtype) if raw else np.empty(0, self.dtype)

    def column(self, name: str, start: int = 0, stop: int | None = None) -> NDArray[Any]:
        """A copy of one field of rows `start` to `stop`."""
        parts = [piece[name] for piece in self.pieces(start, stop)]
        return np.concatenate([np.empty(0, self.dtype)[name], *parts])

    def take(self, indices: NDArray[np.int64]) -> Rows:
        """A copy of the rows at these ascending indices. Only their chunks are paged in."""
        if len(indices) and not 0 <= indices[0] <= indices[-1] < self.length:
            raise IndexError("a row lies outside its table")
        raw = np.dtype((np.void, self.dtype.itemsize))
        taken = np.empty(len(indices), raw)
        edges = np.searchsorted(indices, np.arange(len(self.chunks) + 1) * self.capacity)
        for position in np.flatnonzero(np.diff(edges)).tolist():
            part = slice(edges[position], edges[position + 1])
            offsets = indices[part] - position * self.capacity
            taken[part] = self.chunks[position].rows.view(raw)[offsets]
        return taken.view(self.dtype)

    def count_before(self, step: int) -> int:
        """How many rows belong to steps earlier than `step`."""
        position = bisect_left(self.chunks, step, key=lambda chunk: chunk.first_step) - 1
        if position < 0:
            return 0
        start = position * self.capacity
        steps = self.chunks[position].rows["step"][: self.length - start]
        return start + bisect_left(steps, step)

    def between(self, first: int, stop: int) -> Rows:
        """The rows of the steps from `first` up to, but not including, `stop`."""
        return self.read(self.count_before(first), self.count_before(stop))

    def until(self, step: int) -> ChunkedTable:
        """The table as it was before `step` was played."""
        length = self.count_before(step)
        return replace(self, chunks=self.chunks[: -(-length // self.capacity)], length=length)

    def extended(self, rows: Rows) -> ChunkedTable:
        """This table with a copy of `rows` at its end."""
        if not len(rows):
            return self
        if rows.dtype != self.dtype:
            raise TypeError(f"rows of {rows.dtype} do not fit a table of {self.dtype}")
        with _APPEND_LOCK:
            return self._extended(np.ascontiguousarray(rows))

    def _extended(self, rows: Rows) -> ChunkedTable:
        chunks, length = list(self.chunks), self.length
        if (offset := length % self.capacity) and (chunks[-1].filled > offset or chunks[-1].stored):
            # The rest of the last chunk belongs to a longer table or to a file, so it is copied.
            kept = chunks[-1].rows[:offset]
            chunks[-1] = self._fill(self._new_chunk(kept), kept)
        while len(rows):
            if length % self.capacity == 0:
                chunks.append(self._new_chunk(rows))
            free = self.capacity - length % self.capacity
            self._fill(chunks[-1], rows[:free])
            length += len(rows[:free])
            rows = rows[free:]
        return replace(self, chunks=tuple(chunks), length=length)

    def _new_chunk(self, rows: Rows) -> Chunk:
        return Chunk(int(rows["step"][0]), 0, np.empty(self.capacity, self.dtype))

    @staticmethod
    def _fill(chunk: Chunk, rows: Rows) -> Chunk:
        start, chunk.filled = chunk.filled, chunk.filled + len(rows)
        chunk.rows[start : chunk.filled].view(np.uint8)[:] = rows.view(np.uint8)
        return chunk
