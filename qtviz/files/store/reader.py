"""Reads a .qtviz file. Chunks stay on disk until a view asks for them."""

from __future__ import annotations

import json
import os
import sqlite3
import threading
import weakref
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from qtviz.files.store import schema
from qtviz.files.store.contents import Contents, Notes, PgnText, game_named
from qtviz.runs.damage import Limits, Ranges, index, require_ranges
from qtviz.runs.errors import FileError
from qtviz.runs.record import PROLOGUE, InputKind, Record
from qtviz.runs.run import Change, Fork, Run
from qtviz.runs.settings import Settings, explain
from qtviz.runs.table import Chunk, Rows, Table


@dataclass(frozen=True)
class Blob:
    """A chunk's place in a file. Calling it reads the rows."""

    reader: Reader
    key: bytes
    dtype: np.dtype[Any]
    count: int
    table: str = field(default="", compare=False)
    ranges: Ranges | None = field(default=None, compare=False)
    """What the rows may hold; None if this process played them."""

    def __call__(self) -> Rows:
        raw = self.reader.unpacked(self.key, self.count * self.dtype.itemsize)
        rows = schema.rows_of(raw, self.dtype)
        if self.ranges is not None:
            with _damage(self.reader.path):
                _check_rows(self.table, rows, self.ranges)
        return rows


class Reader:
    """An open file. Any thread may use it, also while a writer adds to the file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.RLock()
        self._seen_version: int | None = None
        self._apart = False
        with schema.explained("open", path), _damage(path):
            self._real, self._opened = path.resolve(), path.stat()
            try:
                self._db = self._connect()
            except sqlite3.Error:
                # The system says why and SQLite does not. But closing a file drops all the locks
                # that the process has on it, so only one that SQLite cannot open may be tried.
                path.open("rb").close()
                raise
            self._close = weakref.finalize(self, self._db.close)
            self._check_format()

    def close(self) -> None:
        with self._lock:
            self._close()

    @property
    def replaced(self) -> bool:
        """Whether another file has taken this one's name. This one stays readable."""
        with suppress(OSError):
            return not os.path.samestat(self._opened, self._real.stat())
        return False

    @property
    def changed(self) -> bool:
        """Whether a writer has committed since the last `read`."""
        with self._reading():
            return self._pragma("data_version") != self._seen_version

    def read(self) -> Contents:
        """The file as of its last commit."""
        runs: dict[str, Run[Any]] = {}
        pgns: dict[str, PgnText] = {}
        notes, analyses = Notes(), {}
        with self._reading(), self._db:
            self._db.execute("BEGIN")
            items = self._db.execute("SELECT id, kind, body FROM items ORDER BY position")
            for id_, kind, body in items.fetchall():
                if kind == "run":
                    runs[id_] = self._run(id_, schema.RunBody(**json.loads(body)))
                elif kind == "pgn":
                    pgns[id_] = self._pgn(id_, schema.PgnBody(**json.loads(body)))
                elif kind == "notes":
                    notes = Notes.model_validate_json(body)
                elif kind == "analyses":
                    analyses = dict(json.loads(body))
                else:
                    raise ValueError(f"it holds an item of an unknown kind, {kind!r}")
            self._seen_version = self._pragma("data_version")
        return Contents(runs, pgns, notes, analyses)

    def packed(self, key: bytes) -> bytes:
        with self._reading():
            found = self._db.execute("SELECT data FROM blobs WHERE key = ?", (key,)).fetchall()
            if not found or not isinstance(found[0][0], bytes):
                raise ValueError("some of its data is missing")
            return bytes(found[0][0])

    def unpacked(self, key: bytes, size: int) -> bytes:
        packed = self.packed(key)
        with _damage(self.path):
            return schema.unpack(packed, key, size)

    def _connect(self) -> sqlite3.Connection:
        # Not mode=ro: after a crash, SQLite must be free to roll back an unfinished commit.
        uri = f"{self._real.as_uri()}?mode=rw"
        return sqlite3.connect(uri, uri=True, check_same_thread=False, isolation_level=None)

    def _part_from_successor(self) -> None:
        """SQLite finds a journal by name. It would take that of the file that replaced this one
        for a crash, roll it into this file and delete it. It stops looking once it keeps its lock.
        """
        with ExitStack() as stack:
            with suppress(sqlite3.Error):  # while the successor is being read, it cannot commit
                successor = stack.enter_context(closing(self._connect()))
                successor.execute("BEGIN")
                successor.execute("SELECT count(*) FROM sqlite_master").fetchall()
            self._db.execute("PRAGMA locking_mode = EXCLUSIVE")
            self._pragma("user_version")
        self._apart = True

    def _check_format(self) -> None:
        self._db.execute("PRAGMA query_only = ON")
        if self._pragma("application_id") != schema.APPLICATION_ID:
            raise FileError(f"Cannot open {self.path}: it is not a qtviz file.")
        if (version := self._pragma("user_version")) > schema.FORMAT_VERSION:
            raise FileError(
                f"Cannot open {self.path}: a newer qtviz wrote it (format {version}; this one "
                f"reads up to {schema.FORMAT_VERSION}). Upgrade qtviz to open it."
            )
        # A view or a trigger would be the file's code, run by our queries.
        declared = self._db.execute("SELECT sql FROM sqlite_master WHERE sql IS NOT NULL")
        if {sql for (sql,) in declared} != set(schema.STATEMENTS):
            raise ValueError("its tables are not those of a qtviz file")

    def _pragma(self, name: str) -> int:
        return int(self._db.execute(f"PRAGMA {name}").fetchall()[0][0])

    def _chunk_keys(self, item: str, name: str) -> list[tuple[int, bytes]]:
        query = "SELECT first_step, key FROM chunks WHERE item = ? AND name = ? ORDER BY position"
        return self._db.execute(query, (item, name)).fetchall()

    def _pgn(self, id_: str, body: schema.PgnBody) -> PgnText:
        ((_, key),) = self._chunk_keys(id_, "text")
        return PgnText(body.name, self.unpacked(key, body.size).decode(), id_)

    def _run(self, id_: str, body: schema.RunBody) -> Run[Any]:
        game = game_named(body.game)
        tables = {name: self._table(id_, name, table) for name, table in body.tables.items()}
        shared = Record.empty().tables
        if any(tables[name].dtype != shared[name].dtype for name in ("events", "inputs")):
            raise ValueError("its events or inputs have the wrong fields")
        run = Run(
            body.game,
            body.version,
            body.name,
            game.settings(**body.settings),
            Record(tables),
            body.about,
            tuple(Change(*change) for change in body.changes),
            body.fork and Fork(*body.fork),
            id_,
        )
        reduce(Settings.changed_live, (change.values for change in run.changes), run.settings)
        if [change.step for change in run.changes] != sorted(change.step for change in run.changes):
            raise ValueError("its changes of setting are out of order")
        if "cases" in run.about:
            schema.CaseLabels(**run.about["cases"])
        game.check(run)
        _hold_to_limits(run)
        return run

    def _table(self, item: str, name: str, body: schema.TableBody) -> Table:
        dtype, stored = schema.described(body.fields), self._chunk_keys(item, name)
        if dtype.itemsize * body.capacity > schema.LARGEST_CHUNK:
            raise ValueError(f"its table of {name} declares impossibly large chunks")
        if len(stored) != -(-body.length // body.capacity):
            raise ValueError(f"part of its table of {name} is missing")
        chunks = []
        for position, (first_step, key) in enumerate(stored):
            count = min(body.capacity, body.length - position * body.capacity)
            blob = Blob(self, key, dtype, count)
            # A writer replaces the last, partial chunk as the table grows, so it is read at once.
            chunk = Chunk(int(first_step), count, blob if count == body.capacity else blob())
            chunk.key = key
            chunks.append(chunk)
        return Table(dtype, body.capacity, tuple(chunks), body.length)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        with self._lock, schema.explained("open", self.path), _damage(self.path):
            if not self._apart and not self._db.in_transaction and self.replaced:
                self._part_from_successor()
            yield


def _hold_to_limits(run: Run[Any]) -> None:
    """Check the chunks that have been read, and have the others checked when they are."""
    game = game_named(run.game)
    limits: Limits = {
        "events": {"kind": index(len(game.events))},
        # A branch keeps its parent's later inputs.
        "inputs": {"step": (0, np.inf), "kind": index(len(InputKind))},
        **game.limits(run),
    }
    for name, table in run.record.tables.items():
        ranges = {"step": index(run.steps, PROLOGUE), **limits.get(name, {})}
        for chunk in table.chunks:
            if isinstance(chunk.source, Blob):
                chunk.source = replace(chunk.source, table=name, ranges=ranges)
            else:
                _check_rows(name, chunk.rows, ranges)


def _check_rows(table: str, rows: Rows, ranges: Ranges) -> None:
    require_ranges(table, rows, ranges)
    if (np.diff(rows["step"]) < 0).any():
        raise ValueError(f"its table of {table} is out of order")


@contextmanager
def _damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        OverflowError,
        SyntaxError,
        RecursionError,
        zlib.error,
    ) as error:
        cause = explain(error) if isinstance(error, ValidationError) else str(error)
        raise FileError(f"{path} is damaged: {cause.rstrip('.')}.") from error
