"""The layout of the file, and how rows become blobs."""

import ast
import hashlib
import math
import sqlite3
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.lib.format import descr_to_dtype, dtype_to_descr
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    StrictBool,
    StrictFloat,
    StrictInt,
    ValidationError,
    model_validator,
)

from qtviz.qcases.grids import MAX_POINTS
from qtviz.runs.errors import FileError
from qtviz.runs.record import STEP
from qtviz.runs.settings import explain
from qtviz.runs.table import Rows
from qtviz.runs.text_files import file_errors

SUFFIX = ".qtviz"
APPLICATION_ID = int.from_bytes(b"qtvz")
FORMAT_VERSION = 2
LARGEST_CHUNK = 1 << 26
LARGEST_TEXT = 1 << 31

STATEMENTS = (
    "CREATE TABLE items (id TEXT PRIMARY KEY, position INTEGER, kind TEXT, body TEXT)",
    "CREATE TABLE chunks (item TEXT, name TEXT, position INTEGER, first_step INTEGER, key BLOB,"
    " PRIMARY KEY (item, name, position))",
    "CREATE INDEX chunks_by_key ON chunks (key)",
    "CREATE TABLE blobs (key BLOB PRIMARY KEY, data BLOB)",
)

Items = dict[str, Any]
"""By id: each item's `position`, `kind` and `body`, as JSON data. Never changed in place."""

TableId = tuple[str, str]
"""An item's id, and the name of one of its tables."""


@dataclass
class Index:
    """All that a file holds, except its blobs."""

    items: Items = field(default_factory=dict)
    chunks: dict[TableId, list[tuple[int, bytes]]] = field(default_factory=dict)
    """The first step and the key of each chunk."""
    tails: dict[TableId, bytearray] = field(default_factory=dict)
    """The rows after a table's last full chunk, if the commit log holds them."""


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class TableBody(_Body):
    fields: Annotated[str, Field(max_length=100_000)]
    capacity: PositiveInt
    length: NonNegativeInt


class RunBody(_Body):
    game: str
    version: int
    name: str
    settings: Mapping[str, Any]
    about: Mapping[str, Any]
    changes: list[tuple[int, Mapping[str, Any]]]
    fork: tuple[str, NonNegativeInt] | None
    tables: Mapping[str, TableBody]


class CaseLabels(_Body):
    """A run's `about["cases"]`."""

    names: list[str]
    states: list[str]
    actions: list[str]
    features: list[tuple[str, str, Annotated[StrictFloat, Field(ge=0)], list[str]]]
    opponents: list[str]
    opponent_name: Literal["opponent", "context", "situation"] = "opponent"
    grid: list[Annotated[StrictInt, Field(gt=0)]]
    counted: StrictBool
    axes: list[tuple[str, list[str]]] = []

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        if self.grid and math.prod(self.grid) != len(self.states):
            raise ValueError("the grid of its cases does not fit their states")
        sizes = [len(levels) for _, levels in self.axes]
        if sizes and (sizes != self.grid if self.grid else math.prod(sizes) > MAX_POINTS):
            raise ValueError("the axes of its cases do not fit their states")
        return self


class PgnBody(_Body):
    name: str
    size: Annotated[int, Field(ge=0, le=LARGEST_TEXT)]


def is_document(path: Path) -> bool:
    """By its name or, whatever it is called, by the mark in its SQLite header."""
    with suppress(OSError):
        if path.suffix.lower() != SUFFIX and path.is_file():
            with path.open("rb") as file:
                header = file.read(72)
            return header.startswith(b"SQLite") and int.from_bytes(header[68:]) == APPLICATION_ID
    return path.suffix.lower() == SUFFIX


@cache
def format_dtype(dtype: np.dtype[Any]) -> str:
    """A row's fields, written as in the header of a .npy file."""
    return repr(dtype_to_descr(dtype))


def parse_dtype(fields: str) -> np.dtype[Any]:
    dtype = descr_to_dtype(ast.literal_eval(fields))
    if dtype.hasobject or dtype.descr[0] != STEP:
        raise ValueError("a table's fields are not plain numbers led by a step")
    return dtype


def columns_of(rows: Rows) -> bytes:
    """The first byte of every row, then the second, and so on: similar bytes compress well."""
    return rows.view(np.uint8).reshape(len(rows), -1).T.tobytes()


def rows_of(columns: bytes, dtype: np.dtype[Any]) -> Rows:
    by_byte = np.frombuffer(columns, np.uint8).reshape(dtype.itemsize, -1)
    return by_byte.T.copy().reshape(-1).view(dtype)


def key_of(raw: bytes) -> bytes:
    """A blob is named by its content, so branches share blobs and damage shows."""
    return hashlib.sha256(raw).digest()[:16]


def pack(raw: bytes) -> bytes:
    return zlib.compress(raw, level=1)


def unpack(packed: bytes, key: bytes, size: int) -> bytes:
    raw = zlib.decompressobj().decompress(packed, size + 1)
    if len(raw) != size or key_of(raw) != key:
        raise ValueError("some of its data fails the checksum")
    return raw


_CAUSES = {
    sqlite3.SQLITE_NOTADB: "it is not a qtviz file",
    sqlite3.SQLITE_CORRUPT: "it is damaged or cut short",
    sqlite3.SQLITE_FULL: "the disk is full",
    sqlite3.SQLITE_READONLY: "the file or its folder is read-only",
    sqlite3.SQLITE_BUSY: "another program is using it",
    sqlite3.SQLITE_IOERR: "the disk failed or is full",
}


@contextmanager
def storage_errors(verb: str, path: Path) -> Iterator[None]:
    """Turn the errors of SQLite and the system into a `FileError` that names the file."""
    try:
        with file_errors(path, verb):
            yield
    except sqlite3.Error as error:
        cause = _CAUSES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, str(error).rstrip("."))
        raise FileError(f"Cannot {verb} {path}: {cause}.") from error


@contextmanager
def damage_errors(path: Path) -> Iterator[None]:
    """Turn the errors that malformed contents cause into a `FileError` that names the file."""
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
