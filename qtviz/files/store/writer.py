"""Writes a .qtviz file so that it is complete and readable at every moment.

Nothing stored is ever overwritten: a commit is appended, and a whole file is renamed into place.
"""

from __future__ import annotations

import os
import sqlite3
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from qtviz.files.store import commit_log, database, encoding, schema
from qtviz.files.store.commit_log import BlobPlaces, LogEnd, TableChange
from qtviz.files.store.contents import Contents
from qtviz.files.store.decoding import StoredChunk
from qtviz.files.store.open_file import is_open_at, stamp_of
from qtviz.files.store.reader import Reader, release_readers
from qtviz.runs.errors import FileError
from qtviz.runs.output import replacing
from qtviz.runs.progress import Progress, silent
from qtviz.runs.table import ChunkedTable

_SYNC_SECONDS = 1.0
"""A commit survives its process at once. Waiting for the disk as well is too slow to do often."""


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other writers away. The system drops the lock if the process dies."""
    import filelock  # it loads asyncio, which no reader needs

    real = path.resolve()
    lock = filelock.FileLock(real.with_name(f".{real.name}.lock"), thread_local=False)
    with schema.storage_errors("write", path):
        real.parent.stat()  # filelock would make a mistyped folder
        try:
            lock.acquire(timeout=0)
        except filelock.Timeout:
            raise FileError(f"Cannot write {path}: another program is writing it.") from None
    owner = os.getpid()
    try:
        yield
    finally:
        if os.getpid() == owner:  # a forked child must leave its parent's lock alone
            with suppress(OSError):  # safe while held: filelock rejects a lock on an unlinked file
                Path(lock.lock_file).unlink()
            lock.release()


def write_file(
    path: Path,
    contents: Contents,
    progress: Progress = silent,
    before_replacing: Callable[[], object] = lambda: None,
) -> None:
    """Write a whole new file. What was at `path` stays until the new one is complete.

    The caller holds the lock, so the temporary file can have one name, and a killed writer's
    is removed by the next.
    """
    real = path.resolve()

    def prepare() -> None:
        before_replacing()
        # SQLite would apply a journal that a crash left behind to the new file.
        with suppress(sqlite3.Error):
            database.apply_journals(real)
        for journal in database.journals_of(real):
            journal.unlink()

    with (
        schema.storage_errors("write", path),
        replacing(path, f".{real.name}.tmp", prepare, lambda: release_readers(real)) as temporary,
    ):
        database.write_database(temporary, contents, progress)


class _Committed(NamedTuple):
    """One value, so that Ctrl+C cannot leave it half updated."""

    contents: Contents
    items: schema.Items
    end: LogEnd
    tails: frozenset[schema.TableId]
    """The tables whose last rows are in the log, where a commit can add to them."""


class Writer:
    """Keeps a file up to date. Stored chunks leave memory and are read back on demand."""

    def __init__(self, path: Path, *, new: Contents | None = None) -> None:
        """`new` is what a new file starts with; without it, the file must exist."""
        self.path, self._real = path, path.resolve()
        self._lock = threading.RLock()
        self._synced = time.monotonic()
        with ExitStack() as stack:
            stack.enter_context(locked(path))
            if new:
                write_file(path, new)
            self.reader = Reader(path)
            self._start(self.reader.read())
            stack.callback(lambda: self._file.close())
            self._held = stack.pop_all()

    @property
    def contents(self) -> Contents:
        return self._committed.contents

    @property
    def size(self) -> int:
        return self._committed.end.offset

    @property
    def closed(self) -> bool:
        return self._file.closed

    def commit(self, contents: Contents) -> None:
        """Make the file hold `contents`; after a failure or a crash it holds what it held."""
        if contents is self.contents:
            return
        with self._lock, schema.storage_errors("write", self.path):
            self._restore_if_deleted()
            self._check_unchanged()
            self._drop_unfinished_commit()
            try:
                self._append(contents)
            except BaseException:
                with suppress(OSError):
                    self._drop_unfinished_commit()
                raise

    def close(self, *, compact: bool = True) -> None:
        """`compact` rewrites the file as a database with no log, which any program can read."""
        with self._lock, self._held:
            if not compact or self.closed:
                return
            with schema.storage_errors("write", self.path):
                self._restore_if_deleted()
            try:
                with schema.storage_errors("write", self.path):
                    self._compact()
            except FileError as error:
                warnings.warn(
                    f"{error} qtviz can open all that was committed, but other programs will see "
                    "it only after qtviz has saved the file again.",
                    stacklevel=2,
                )

    def _start(self, contents: Contents) -> None:
        """Start appending to the reader's file, which holds `contents`."""
        stored = self.reader.file
        with schema.storage_errors("write", self.path):
            self._file = self._real.open("r+b", buffering=0)
        self._stamp = stamp_of(self._file.fileno())
        self._committed = _Committed(contents, stored.index.items, stored.end, frozenset())
        self._unfinished = os.fstat(self._file.fileno()).st_size > stored.end.offset

    def _restore_if_deleted(self) -> None:
        """A file that was moved gets the commits where it now is. A deleted one would lose them."""
        if os.fstat(self._file.fileno()).st_nlink or is_open_at(self._file.fileno(), self._real):
            return
        if self._real.exists():
            raise FileError(f"Cannot write {self.path}: another program has replaced it.")
        write_file(self._real, self.contents)
        self.reader.switch_to(self._real)
        self._file.close()
        self._start(self.contents)

    def _check_unchanged(self) -> None:
        end, stamp = self._committed.end, stamp_of(self._file.fileno())
        if stamp == self._stamp or (self._stamp is None and not end.header):
            return
        longer = os.fstat(self._file.fileno()).st_size > end.offset
        if not end.is_in(self._file) or (longer and self._stamp is not None):
            raise FileError(f"Cannot write {self.path}: another program has changed it.")

    def _drop_unfinished_commit(self) -> None:
        if self._unfinished:
            self._stamp = None
            self._file.truncate(self.size)
            self._stamp, self._unfinished = stamp_of(self._file.fileno()), False

    def _append(self, contents: Contents) -> None:
        old, items = self._committed, encoding.items_of(contents)
        edits = list(commit_log.edits_between(old.items, items))
        places: BlobPlaces = {}

        def store(blob: encoding.Blob) -> tuple[int, bytes]:
            if blob.key not in places and not self.reader.has(blob.key):
                places[blob.key] = commit_log.append_blob(self._file, blob.key, blob.packed())
            return blob.first_step, blob.key

        tables = list(_changed_tables(old.contents, contents))
        pgns = [pgn for id_, pgn in contents.pgns.items() if pgn is not old.contents.pgns.get(id_)]
        if not (edits or tables or pgns):
            self._committed = old._replace(contents=contents)
            return
        self._unfinished, self._stamp = True, None
        self._upgrade_version()
        changes = [
            _table_change(id_, table, before, id_ in old.tails, store)
            for id_, table, before in tables
        ]
        texts = [TableChange((p.id, "text"), 0, [store(encoding.text_blob(p))]) for p in pgns]
        end = commit_log.append_commit(self._file, edits, changes + texts)
        if time.monotonic() - self._synced > _SYNC_SECONDS:
            os.fsync(self._file.fileno())
            self._synced = time.monotonic()
        tails = old.tails.union(change.table for change in changes)
        self._committed = _Committed(contents, items, end, tails)
        self._stamp, self._unfinished = stamp_of(self._file.fileno()), False
        self.reader.add_blobs(places)
        for (_, table, _), change in zip(tables, changes, strict=True):
            self._page_out(table, change)

    def _upgrade_version(self) -> None:
        """Format 1 has the same database and no log, which its readers would silently miss."""
        if self.reader.file.version < schema.FORMAT_VERSION:
            self._file.seek(database.VERSION_OFFSET)
            self._file.write(schema.FORMAT_VERSION.to_bytes(4))
            os.fsync(self._file.fileno())
            self.reader.file.version = schema.FORMAT_VERSION

    def _page_out(self, table: ChunkedTable, change: TableChange) -> None:
        for position, (_, key) in enumerate(change.new_chunks, change.kept_chunks):
            chunk = table.chunks[position]
            chunk.stored = True
            chunk.source = (
                replace(chunk.source, blobs=self.reader)
                if isinstance(chunk.source, StoredChunk)
                else StoredChunk(self.reader, key, table.dtype, table.capacity)
            )

    def _compact(self) -> None:
        descriptor = self._file.fileno()
        if os.fstat(descriptor).st_size == self.reader.file.database_size:
            return
        with ExitStack() as stack:
            path = self._real
            if not is_open_at(descriptor, path):
                path = Path(f"/proc/self/fd/{descriptor}").resolve()  # its new path, on Linux
                if not is_open_at(descriptor, path):
                    raise FileError(f"{self.path} was moved while it was being written.")
                stack.enter_context(locked(path))

            def close_old_file() -> None:
                self._check_unchanged()
                if not is_open_at(descriptor, path):
                    raise FileError(f"{self.path} was moved while it was being written.")
                self._file.close()
                stack.enter_context(self.reader.closed_for_replacement(path))

            write_file(path, self.contents, before_replacing=close_old_file)


def _changed_tables(
    old: Contents, new: Contents
) -> Iterator[tuple[schema.TableId, ChunkedTable, ChunkedTable]]:
    """Each with what it was before. All the tables of a new run count as changed."""
    for id_, run in new.runs.items():
        earlier = old.runs[id_].record.tables if id_ in old.runs else {}
        for name, table in run.record.tables.items():
            before = earlier.get(name)
            if before is None:
                yield (id_, name), table, ChunkedTable.empty(table.dtype)
            elif (table.length, table.chunks[-1:]) != (before.length, before.chunks[-1:]):
                yield (id_, name), table, before


def _table_change(
    id_: schema.TableId,
    table: ChunkedTable,
    before: ChunkedTable,
    tail_in_log: bool,
    store: Callable[[encoding.Blob], tuple[int, bytes]],
) -> TableChange:
    full, rest = divmod(table.length, table.capacity)
    full_before, rest_before = divmod(before.length, before.capacity)
    # Tables that share a chunk share all the earlier ones too.
    kept = min(full, full_before)
    while kept and table.chunks[kept - 1] is not before.chunks[kept - 1]:
        kept -= 1
    chunks = [store(encoding.table_blob(table, position)) for position in range(kept, full)]
    if not rest:
        return TableChange(id_, kept, chunks)
    same_tail = tail_in_log and rest_before and table.chunks[-1] is before.chunks[-1]
    kept_rows = min(rest, rest_before) if same_tail else 0
    rows = table.chunks[-1].rows[kept_rows:rest]
    return TableChange(id_, kept, chunks, kept_rows * table.dtype.itemsize, rows.tobytes())
