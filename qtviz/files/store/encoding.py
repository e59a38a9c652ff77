"""Turns a document's contents into the items and blobs that a file stores."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from qtviz.files.store import schema
from qtviz.files.store.contents import Contents, PgnText
from qtviz.files.store.decoding import StoredChunk
from qtviz.runs.run import Run
from qtviz.runs.table import ChunkedTable


class Blob(NamedTuple):
    """A chunk to store. It is compressed, or fetched, only if the file lacks its key."""

    first_step: int
    key: bytes
    packed: Callable[[], bytes]


def items_of(contents: Contents) -> schema.Items:
    bodies: list[tuple[str, str, Any]] = [
        *((id_, "run", _run_body(run)) for id_, run in contents.runs.items()),
        *((id_, "pgn", {"name": pgn.name, "size": pgn.size}) for id_, pgn in contents.pgns.items()),
    ]
    if notes := contents.notes.model_dump(mode="json", exclude_defaults=True):
        bodies.append(("notes", "notes", notes))
    if contents.analyses:
        bodies.append(("analyses", "analyses", contents.analyses))
    return {
        id_: {"position": position, "kind": kind, "body": body}
        for position, (id_, kind, body) in enumerate(bodies)
    }


def chunks_of(contents: Contents) -> Iterator[tuple[schema.TableId, int, Blob]]:
    """Every chunk, with its table and its position there."""
    for run in contents.runs.values():
        for name, table in run.record.tables.items():
            for position in range(len(table.chunks)):
                yield (run.id, name), position, table_blob(table, position)
    for pgn in contents.pgns.values():
        yield (pgn.id, "text"), 0, text_blob(pgn)


def table_blob(table: ChunkedTable, position: int) -> Blob:
    chunk = table.chunks[position]
    count, source = min(table.capacity, table.length - position * table.capacity), chunk.source
    if isinstance(source, StoredChunk) and source.count == count:
        return Blob(chunk.first_step, source.key, source.packed)
    return _blob(chunk.first_step, schema.columns_of(chunk.rows[:count]))


def text_blob(pgn: PgnText) -> Blob:
    return _blob(0, pgn.text.encode())


def fingerprint(contents: Contents) -> bytes:
    """Equal for contents that hold the same work, wherever it is stored. Analyses do not count."""
    items = {id_: item for id_, item in items_of(contents).items() if id_ != "analyses"}
    keys = b"".join(blob.key for _, _, blob in chunks_of(contents))
    return schema.key_of(json.dumps(items).encode() + keys)


def _blob(first_step: int, raw: bytes) -> Blob:
    return Blob(first_step, schema.key_of(raw), partial(schema.pack, raw))


def _run_body(run: Run[Any]) -> dict[str, Any]:
    return {
        "game": run.game,
        "version": run.version,
        "name": run.name,
        "settings": run.settings.model_dump(mode="json"),
        "about": run.about,
        "changes": [list(change) for change in run.changes],
        "fork": run.fork and list(run.fork),
        "tables": {
            name: {
                "fields": schema.format_dtype(table.dtype),
                "capacity": table.capacity,
                "length": table.length,
            }
            for name, table in run.record.tables.items()
        },
    }
