"""Tells a file's format by its content, and hands it to that format's reader."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from qtviz.files.tables.arrays import SAVED, ZIP_MAGIC, load_npz, load_saved, open_zip
from qtviz.files.tables.columns import tables_in_rows
from qtviz.files.tables.jsons import load_json
from qtviz.files.tables.names import is_q_table
from qtviz.files.tables.nested import tables_in_data
from qtviz.files.tables.orientation import oriented
from qtviz.files.tables.rows import Rows
from qtviz.files.tables.sheets import is_workbook, read_sheets
from qtviz.files.tables.splitting import split_text
from qtviz.files.tables.table import RESAVE, Reading, Table, Unclear, Unreadable, listed
from qtviz.files.text import decode, read_bytes

CELL_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".dat", ".xlsx", ".xlsm")
_JSON_SUFFIXES = (".json", ".jsonl")
_PICKLE_SUFFIXES = (".pkl", ".pickle", ".p")
SUFFIXES = (".npy", ".npz", *CELL_SUFFIXES, *_JSON_SUFFIXES, *_PICKLE_SUFFIXES)
"""Those looked at in a folder. The content decides how a file is read."""

_JSON = re.compile(r"\s*(?:\{|\[\s*[\[{])")
_FOREIGN = {
    b"\xd0\xcf\x11\xe0": "an old or encrypted Excel workbook. Save it as plain .xlsx or CSV.",
    b"\x1f\x8b": "compressed with gzip. Unpack it first.",
    b"\x89HDF": f"an HDF5 file. {RESAVE}",
    b"MATLAB ": f"a MATLAB file. {RESAVE}",
}


def tables_in_file(reading: Reading) -> list[Table]:
    """At least one table. Raises `Unreadable`, or `FileError` if the file cannot be had as text."""
    data, suffix = read_bytes(reading.path), reading.path.suffix.lower()
    if not data:
        raise Unreadable("It is empty.")
    if data.startswith(ZIP_MAGIC):
        with open_zip(data) as archive:
            if is_workbook(archive):
                tables = _in_sheets(read_sheets(data, archive, reading.options), reading)
            else:
                tables = tables_in_data(load_npz(archive, reading.options.member), reading)
    elif SAVED.match(data) or suffix in _PICKLE_SUFFIXES:
        tables = tables_in_data(load_saved(data, reading.progress), reading)
    else:
        tables = _in_text(_text(data, reading.path), suffix, reading)
    return [oriented(table, reading) for table in tables]


def rows_in_file(reading: Reading, limit: int | None = None) -> list[Rows]:
    """The rows of a text file, or of each sheet; none for the other formats."""
    data, suffix = read_bytes(reading.path), reading.path.suffix.lower()
    if data.startswith(ZIP_MAGIC):
        with open_zip(data) as archive:
            sheets = read_sheets(data, archive, reading.options, limit)
            return [rows for _, rows in sheets] if is_workbook(archive) else []
    if SAVED.match(data) or suffix in _JSON_SUFFIXES + _PICKLE_SUFFIXES:
        return []
    return [split_text(_text(data, reading.path), reading, limit)]


def _text(data: bytes, path: Path) -> str:
    for magic, kind in _FOREIGN.items():
        if data.startswith(magic):
            raise Unreadable(f"It is {kind}")
    return decode(data, str(path))


def _in_text(text: str, suffix: str, reading: Reading) -> list[Table]:
    if suffix in _JSON_SUFFIXES or _JSON.match(text):
        try:
            data = load_json(text)
        except Unreadable:  # NumPy prints an array much like JSON.
            if suffix in _JSON_SUFFIXES or text.lstrip().startswith("{"):
                raise
        else:
            return tables_in_data(data, reading)
    return tables_in_rows(split_text(text, reading), reading)


def _in_sheets(sheets: Iterator[tuple[str, Rows]], reading: Reading) -> list[Table]:
    found: dict[str, tuple[list[Table], Reading]] = {}
    failures: dict[str, Unreadable] = {}
    for name, rows in sheets:
        own = replace(reading, notes=[])
        try:
            found[name] = tables_in_rows(rows, own), own
        except Unreadable as error:
            failures[name] = type(error)(f"Sheet {name!r}: {error}")
    unclear = [error for error in failures.values() if isinstance(error, Unclear)]
    called_q = [name for name in (*found, *failures) if is_q_table(name)]
    if broken := [failures[name] for name in called_q if name in failures]:
        raise broken[0]
    if not called_q and (unclear or not found):
        raise [*unclear, *failures.values(), Unreadable("It is empty.")][0]
    chosen = called_q or list(found)
    if len({found[name][0][0].values.shape[-1] for name in chosen}) > 1:
        raise Unclear(f"Its sheets {listed(chosen)} hold unlike tables. Set the sheet option.")
    if rest := [name for name in (*found, *failures) if name not in chosen]:
        reading.say(f"Left out, as no Q-tables: {listed(rest)}. The sheet option picks another.")
    for name in chosen:
        for note in found[name][1].notes:
            reading.say(note)
    if len(chosen) > 1:
        reading.say(f"Each of the sheets {listed(chosen)} is a case.")
        return [
            replace(table, part="/".join(filter(None, (name, table.part))))
            for name in chosen
            for table in found[name][0]
        ]
    tables, own = found[chosen[0]]
    reading.options = own.options
    reading.settle(sheet=chosen[0])
    reading.say(f"The table is on sheet {chosen[0]!r}.")
    return tables
