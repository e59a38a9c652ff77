"""Turns a file's items into a document's contents, and checks them. Full chunks stay on disk."""

from dataclasses import dataclass, field, replace
from functools import reduce
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from qtviz.files.store import schema
from qtviz.files.store.contents import Contents, Notes, PgnText
from qtviz.runs.record import PROLOGUE, InputKind, Record
from qtviz.runs.registry import game_named
from qtviz.runs.run import Change, Fork, Run
from qtviz.runs.settings import Settings
from qtviz.runs.table import Chunk, ChunkedTable, Rows
from qtviz.runs.validation import Limits, Ranges, index, require_ranges


class BlobSource(Protocol):
    path: Path

    def packed(self, key: bytes) -> bytes: ...


@dataclass(frozen=True)
class StoredChunk:
    """A chunk's place in a file. Calling it reads the rows."""

    blobs: BlobSource
    key: bytes
    dtype: np.dtype[Any]
    count: int
    table: str = field(default="", compare=False)
    ranges: Ranges | None = field(default=None, compare=False)
    """What the rows may hold; None if this process played them."""

    def packed(self) -> bytes:
        return self.blobs.packed(self.key)

    def __call__(self) -> Rows:
        with schema.damage_errors(self.blobs.path):
            raw = schema.unpack(self.packed(), self.key, self.count * self.dtype.itemsize)
            rows = schema.rows_of(raw, self.dtype)
            if self.ranges is not None:
                _check_rows(self.table, rows, self.ranges)
        return rows


def contents_of(stored: schema.Index, blobs: BlobSource) -> Contents:
    runs: dict[str, Run[Any]] = {}
    pgns: dict[str, PgnText] = {}
    notes, analyses = Notes(), {}
    for id_, item in sorted(stored.items.items(), key=lambda entry: entry[1]["position"]):
        kind, body = item["kind"], item["body"]
        if kind == "run":
            run = schema.RunBody(**body)
            tables = {
                name: _table(stored, blobs, (id_, name), table)
                for name, table in run.tables.items()
            }
            runs[id_] = _run(id_, run, tables)
        elif kind == "pgn":
            pgn, ((_, key),) = schema.PgnBody(**body), stored.chunks[id_, "text"]
            pgns[id_] = PgnText(
                pgn.name, schema.unpack(blobs.packed(key), key, pgn.size).decode(), id_
            )
        elif kind == "notes":
            notes = Notes.model_validate(body)
        elif kind == "analyses":
            analyses = dict(body)
        else:
            raise ValueError(f"it holds an item of an unknown kind, {kind!r}")
    return Contents(runs, pgns, notes, analyses)


def _run(id_: str, body: schema.RunBody, tables: dict[str, ChunkedTable]) -> Run[Any]:
    game = game_named(body.game)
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
    _check_ranges(run)
    return run


def _table(
    stored: schema.Index, blobs: BlobSource, id_: schema.TableId, body: schema.TableBody
) -> ChunkedTable:
    dtype, name = schema.parse_dtype(body.fields), id_[1]
    if dtype.itemsize * body.capacity > schema.LARGEST_CHUNK:
        raise ValueError(f"its table of {name} declares impossibly large chunks")
    keys, tail = stored.chunks.get(id_, []), bytes(stored.tails.get(id_, b""))
    if len(keys) + bool(tail) != -(-body.length // body.capacity) or (
        tail and len(tail) != body.length % body.capacity * dtype.itemsize
    ):
        raise ValueError(f"part of its table of {name} is missing")
    chunks = []
    for position, (first_step, key) in enumerate(keys):
        count = min(body.capacity, body.length - position * body.capacity)
        place = StoredChunk(blobs, key, dtype, count)
        # The last, partial chunk is replaced as the table grows, so it is read at once.
        source = place if count == body.capacity else place()
        chunks.append(Chunk(int(first_step), count, source, stored=True))
    if tail:
        rows = np.frombuffer(tail, dtype).copy()
        chunks.append(Chunk(int(rows["step"][0]), len(rows), rows, stored=True))
    return ChunkedTable(dtype, body.capacity, tuple(chunks), body.length)


def _check_ranges(run: Run[Any]) -> None:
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
            if isinstance(chunk.source, StoredChunk):
                chunk.source = replace(chunk.source, table=name, ranges=ranges)
            else:
                _check_rows(name, chunk.rows, ranges)


def _check_rows(table: str, rows: Rows, ranges: Ranges) -> None:
    require_ranges(table, rows, ranges)
    if (np.diff(rows["step"]) < 0).any():
        raise ValueError(f"its table of {table} is out of order")
