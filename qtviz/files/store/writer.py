"""Writes a .qtviz file: one transaction per commit, and only what is new."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from qtviz.files.output import replacing
from qtviz.files.store import schema
from qtviz.files.store.contents import Contents, PgnText
from qtviz.files.store.reader import Blob, Reader
from qtviz.runs.errors import FileError
from qtviz.runs.progress import Progress, silent
from qtviz.runs.run import Run
from qtviz.runs.table import Chunk, Table


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other writers away. The system drops the lock if the process dies."""
    import filelock  # it loads asyncio, which no reader needs

    real = path.resolve()
    lock = filelock.FileLock(real.with_name(f".{real.name}.lock"), thread_local=False)
    with schema.explained("write", path):
        real.parent.stat()  # filelock would make a mistyped folder
        try:
            lock.acquire(timeout=0)
        except filelock.Timeout:
            raise FileError(f"Cannot write {path}: another program is writing it.") from None
    try:
        yield
    finally:
        with suppress(OSError):  # safe while held: filelock rejects a lock on an unlinked file
            Path(lock.lock_file).unlink()
        lock.release()


def write_file(path: Path, contents: Contents, progress: Progress = silent) -> None:
    """Write a whole new file. What was at `path` stays until the new one is complete.

    The caller holds the lock.
    """
    with schema.explained("write", path), replacing(path) as draft:
        with closing(sqlite3.connect(draft, isolation_level=None)) as db, db:
            db.execute("PRAGMA journal_mode = MEMORY")
            db.execute("BEGIN")
            db.execute(f"PRAGMA application_id = {schema.APPLICATION_ID}")
            db.execute(f"PRAGMA user_version = {schema.FORMAT_VERSION}")
            for statement in schema.STATEMENTS:
                db.execute(statement)
            _Commit(db, progress).write(Contents(), contents)
        # SQLite would roll a journal that a crash left behind into the new file.
        Path(f"{path.resolve()}-journal").unlink(missing_ok=True)


class Writer:
    """Keeps a file up to date. Stored chunks leave memory and are read back on demand."""

    def __init__(self, path: Path, *, new: Contents | None = None, private: bool = False) -> None:
        """`new` is what a new file starts with; without it, the file must exist.

        A `private` file gets a write-ahead log, so that reading it never waits for a commit.
        A user's file does not: it must be whole by itself whenever someone copies it.
        """
        self.path = path
        with ExitStack() as stack:
            stack.enter_context(locked(path))
            if new:
                write_file(path, new)
            self.reader = Reader(path)
            with schema.explained("write", path):
                self._db = sqlite3.connect(
                    path, timeout=30, check_same_thread=False, isolation_level=None
                )
                stack.callback(self._db.close)
                if private:
                    self._db.execute("PRAGMA journal_mode = WAL")
                    self._db.execute("PRAGMA synchronous = NORMAL")
            self.contents = self.reader.read()
            self._held = stack.pop_all()

    def commit(self, contents: Contents) -> None:
        """Make the file hold `contents`; after a failure or a crash it holds what it held."""
        if contents is self.contents:
            return
        commit = _Commit(self._db, silent)
        try:
            with schema.explained("write", self.path), self._db:
                self._db.execute("BEGIN IMMEDIATE")
                commit.write(self.contents, contents)
        except FileError:
            # After a full disk, SQLite rolls back and frees the room only when it next reads.
            with suppress(sqlite3.Error):
                self._db.execute("SELECT count(*) FROM items").fetchall()
            raise
        self.contents = contents
        for table, chunk, key in commit.sealed:
            chunk.key = key
            chunk.source = (
                replace(chunk.source, reader=self.reader)
                if isinstance(chunk.source, Blob)
                else Blob(self.reader, key, table.dtype, table.capacity)
            )

    def close(self) -> None:
        self._held.close()


class _Commit:
    """The statements that take a file from one state of the contents to the next."""

    def __init__(self, db: sqlite3.Connection, progress: Progress) -> None:
        self._db = db
        self._progress = progress
        self._done, self._total = 0, 1
        self.sealed: list[tuple[Table, Chunk, bytes]] = []
        """The full chunks that were written."""

    def write(self, old: Contents, new: Contents) -> None:
        tables = (table for run in new.runs.values() for table in run.record.tables.values())
        self._total += sum(len(table.chunks) for table in tables)
        # Their blobs stay, for Undo; a saved copy holds only what is in use.
        for gone in {*old.runs, *old.pgns} - {*new.runs, *new.pgns}:
            self._db.execute("DELETE FROM items WHERE id = ?", (gone,))
            self._db.execute("DELETE FROM chunks WHERE item = ?", (gone,))
        for run in new.runs.values():
            if run is not old.runs.get(run.id):
                self._run(run, old.runs.get(run.id))
        for pgn in new.pgns.values():
            if pgn is not old.pgns.get(pgn.id):
                self._pgn(pgn)
        if new.notes != old.notes:
            self._item("notes", "notes", new.notes.model_dump_json(exclude_defaults=True))
        if new.analyses != old.analyses:
            self._item("analyses", "analyses", json.dumps(new.analyses))
        order = enumerate([*new.runs, *new.pgns])
        self._db.executemany("UPDATE items SET position = ? WHERE id = ?", order)

    def _item(self, id_: str, kind: str, body: str) -> None:
        self._db.execute("REPLACE INTO items VALUES (?, 0, ?, ?)", (id_, kind, body))

    def _pgn(self, pgn: PgnText) -> None:
        raw = pgn.text.encode()
        self._item(pgn.id, "pgn", schema.PgnBody(name=pgn.name, size=len(raw)).model_dump_json())
        self._db.execute(
            "REPLACE INTO chunks VALUES (?, 'text', 0, 0, ?)", (pgn.id, self._put(raw))
        )

    def _run(self, run: Run[Any], old: Run[Any] | None) -> None:
        tables = run.record.tables
        body = {
            "game": run.game,
            "version": run.version,
            "name": run.name,
            "settings": run.settings.model_dump(mode="json"),
            "about": run.about,
            "changes": run.changes,
            "fork": run.fork,
            "tables": {
                name: {
                    "fields": schema.describe(table.dtype),
                    "capacity": table.capacity,
                    "length": table.length,
                }
                for name, table in tables.items()
            },
        }
        self._item(run.id, "run", json.dumps(body))
        for name, table in tables.items():
            before = old.record[name] if old else Table.empty(table.dtype)
            if (table.chunks, table.length) != (before.chunks, before.length):
                self._table(run.id, name, table, before)

    def _table(self, item: str, name: str, table: Table, before: Table) -> None:
        whole = min(table.length, before.length) // table.capacity
        kept = next((i for i in range(whole) if table.chunks[i] is not before.chunks[i]), whole)
        place = "FROM chunks WHERE item = ? AND name = ? AND position >= ?"
        first_partial = before.length // table.capacity
        partial = self._db.execute(f"SELECT key {place}", (item, name, first_partial)).fetchall()
        self._db.execute(f"DELETE {place}", (item, name, kept))
        unused = "NOT EXISTS (SELECT 1 FROM chunks WHERE chunks.key = blobs.key)"
        self._db.executemany(f"DELETE FROM blobs WHERE key = ? AND {unused}", partial)
        for position in range(kept, len(table.chunks)):
            chunk = table.chunks[position]
            count = min(table.capacity, table.length - position * table.capacity)
            key = self._chunk(chunk, count)
            row = (item, name, position, chunk.first_step, key)
            self._db.execute("INSERT INTO chunks VALUES (?, ?, ?, ?, ?)", row)
            if count == table.capacity:
                self.sealed.append((table, chunk, key))
            self._done += 1
            self._progress(self._done / self._total)

    def _chunk(self, chunk: Chunk, count: int) -> bytes:
        source = chunk.source
        if not isinstance(source, Blob) or source.count != count:
            return self._put(schema.columns_of(chunk.rows[:count]))
        if not self._has(source.key):
            row = (source.key, source.reader.packed(source.key))
            self._db.execute("INSERT INTO blobs VALUES (?, ?)", row)
        return source.key

    def _put(self, raw: bytes) -> bytes:
        key = schema.key_of(raw)
        if not self._has(key):
            self._db.execute("INSERT INTO blobs VALUES (?, ?)", (key, schema.pack(raw)))
        return key

    def _has(self, key: bytes) -> bool:
        return bool(self._db.execute("SELECT 1 FROM blobs WHERE key = ?", (key,)).fetchall())
