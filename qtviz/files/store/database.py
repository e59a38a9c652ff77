"""The SQLite database at the start of a file. It is written once and never updated in place."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path, PurePath

from qtviz.files.store import schema
from qtviz.files.store.contents import Contents
from qtviz.files.store.encoding import chunks_of, items_of
from qtviz.runs.errors import FileError
from qtviz.runs.progress import Progress

VERSION_OFFSET = 60
"""Where SQLite's header keeps `user_version`, as four big-endian bytes."""


def uri_of(path: PurePath) -> str:
    """SQLite refuses a host in a URI, so a Windows share goes into the path: file:////host/share."""
    rest = path.as_uri().removeprefix("file://")
    return f"file://{rest}" if rest.startswith("/") else f"file:////{rest}"


def _connect(path: Path, options: str) -> sqlite3.Connection:
    uri = f"{uri_of(path)}?{options}"
    return sqlite3.connect(uri, uri=True, check_same_thread=False, isolation_level=None)


def journals_of(path: Path) -> list[Path]:
    """SQLite's own journals beside a file, which a crash of a format 1 writer leaves."""
    return [each for end in ("-journal", "-wal") if (each := Path(f"{path}{end}")).exists()]


def apply_journals(path: Path) -> None:
    """Have SQLite roll an unfinished transaction back, or move a write-ahead log in."""
    if journals_of(path):
        with closing(_connect(path, "mode=rw")) as db:
            db.execute("PRAGMA user_version").fetchall()
            db.execute("PRAGMA wal_checkpoint").fetchall()


class Database:
    """Opened as immutable, so SQLite takes no lock and looks for no journal by name."""

    def __init__(self, path: Path) -> None:
        self._db = _connect(path, "mode=ro&immutable=1")

    def close(self) -> None:
        self._db.close()

    @property
    def version(self) -> int:
        return self._pragma("user_version")

    @property
    def size(self) -> int:
        """In bytes, by its header. SQLite ignores the rest of the file."""
        return self._pragma("page_count") * self._pragma("page_size")

    def check_format(self, name: Path) -> None:
        if self._pragma("application_id") != schema.APPLICATION_ID:
            raise FileError(f"Cannot open {name}: it is not a qtviz file.")
        if self.version > schema.FORMAT_VERSION:
            raise FileError(
                f"Cannot open {name}: a newer qtviz wrote it (format {self.version}; this one "
                f"reads up to {schema.FORMAT_VERSION}). Upgrade qtviz to open it."
            )
        # A view or a trigger would be the file's code, run by our queries.
        declared = self._db.execute("SELECT sql FROM sqlite_master WHERE sql IS NOT NULL")
        if {sql for (sql,) in declared} != set(schema.STATEMENTS):
            raise ValueError("its tables are not those of a qtviz file")

    def index(self) -> schema.Index:
        index = schema.Index()
        for id_, position, kind, body in self._db.execute("SELECT * FROM items"):
            index.items[id_] = {"position": position, "kind": kind, "body": json.loads(body)}
        query = "SELECT item, name, first_step, key FROM chunks ORDER BY item, name, position"
        for item, name, first_step, key in self._db.execute(query):
            index.chunks.setdefault((item, name), []).append((first_step, key))
        return index

    def has(self, key: bytes) -> bool:
        return bool(self._db.execute("SELECT 1 FROM blobs WHERE key = ?", (key,)).fetchall())

    def blob(self, key: bytes) -> bytes | None:
        found = self._db.execute("SELECT data FROM blobs WHERE key = ?", (key,)).fetchall()
        return found[0][0] if found and isinstance(found[0][0], bytes) else None

    def _pragma(self, name: str) -> int:
        return int(self._db.execute(f"PRAGMA {name}").fetchall()[0][0])


def write_database(path: Path, contents: Contents, progress: Progress) -> None:
    """Fill an empty temporary file. The caller syncs it, or discards it after a failure."""
    tables = (table for run in contents.runs.values() for table in run.record.tables.values())
    total = len(contents.pgns) + sum(len(table.chunks) for table in tables)
    with closing(_connect(path, "mode=rw")) as db:
        db.execute("PRAGMA journal_mode = OFF")
        db.execute("PRAGMA synchronous = OFF")
        db.execute("BEGIN")
        db.execute(f"PRAGMA application_id = {schema.APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {schema.FORMAT_VERSION}")
        for statement in schema.STATEMENTS:
            db.execute(statement)
        for id_, item in items_of(contents).items():
            row = (id_, item["position"], item["kind"], json.dumps(item["body"]))
            db.execute("INSERT INTO items VALUES (?, ?, ?, ?)", row)
        written: set[bytes] = set()
        for done, (table_id, position, blob) in enumerate(chunks_of(contents)):
            place = (*table_id, position, blob.first_step, blob.key)
            db.execute("INSERT INTO chunks VALUES (?, ?, ?, ?, ?)", place)
            if blob.key not in written:
                written.add(blob.key)
                db.execute("INSERT INTO blobs VALUES (?, ?)", (blob.key, blob.packed()))
            progress(done / total)
        db.execute("COMMIT")
