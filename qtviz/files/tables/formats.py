"""Tells a file's format by its content, and hands it to that format's reader."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from qtviz.files.tables.arrays import NPY_MAGIC, ZIP_MAGIC, load_npy, load_npz, open_zip
from qtviz.files.tables.cells import Cells, split_text
from qtviz.files.tables.columns import tables_in_cells
from qtviz.files.tables.names import ONE_ACTION, Q_TABLE, named
from qtviz.files.tables.nested import load_json, tables_in_data
from qtviz.files.tables.pickles import load_pickle
from qtviz.files.tables.sheets import is_workbook, read_sheets
from qtviz.files.tables.table import MAX_LABELS, RESAVE, Reading, Table, Unclear, Unreadable, listed
from qtviz.files.text import decode, read_bytes

PICKLE_SUFFIXES = (".pkl", ".pickle", ".p")
SUFFIXES = (
    *(".npy", ".npz", ".csv", ".tsv", ".tab", ".txt", ".dat", ".xlsx", ".xlsm", ".json"),
    *PICKLE_SUFFIXES,
)
"""For file dialogs. The content decides how a file is read."""

_PICKLE = re.compile(rb"\x80[\x02-\x05]")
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
    if data.startswith(NPY_MAGIC):
        tables = tables_in_data(load_npy(data), reading)
    elif _is_zip(data):
        with open_zip(data) as archive:
            if is_workbook(archive):
                tables = _in_sheets(read_sheets(data, archive, reading.options), reading)
            else:
                tables = tables_in_data(load_npz(archive, reading.options.member), reading)
    elif _PICKLE.match(data) or suffix in PICKLE_SUFFIXES:
        tables = tables_in_data(load_pickle(data, reading.progress), reading)
    else:
        tables = _in_text(_text(data, reading.path), suffix, reading)
    return [_oriented(table, reading) for table in tables]


def cells_in_file(reading: Reading, limit: int | None = None) -> list[Cells]:
    """The rows of a text file, or of each sheet; none for the other formats."""
    data, suffix = read_bytes(reading.path), reading.path.suffix.lower()
    if _is_zip(data):
        with open_zip(data) as archive:
            sheets = read_sheets(data, archive, reading.options, limit)
            return [cells for _, cells in sheets] if is_workbook(archive) else []
    if data.startswith(NPY_MAGIC) or _PICKLE.match(data) or suffix in (".json", *PICKLE_SUFFIXES):
        return []
    return [split_text(_text(data, reading.path), reading, limit)]


def _is_zip(data: bytes) -> bool:
    return data.startswith((ZIP_MAGIC + b"\x03\x04", ZIP_MAGIC + b"\x05\x06"))


def _text(data: bytes, path: Path) -> str:
    for magic, kind in _FOREIGN.items():
        if data.startswith(magic):
            raise Unreadable(f"It is {kind}")
    return decode(data, str(path))


def _in_text(text: str, suffix: str, reading: Reading) -> list[Table]:
    if suffix == ".json" or _JSON.match(text):
        try:
            data = load_json(text)
        except Unreadable:
            if suffix == ".json" or text.lstrip().startswith("{"):
                raise
        else:
            return tables_in_data(data, reading)
    return tables_in_cells(split_text(text, reading), reading)


def _in_sheets(sheets: Iterator[tuple[str, Cells]], reading: Reading) -> list[Table]:
    found: dict[str, tuple[list[Table], Reading]] = {}
    failures: dict[str, Unreadable] = {}
    for name, cells in sheets:
        own = replace(reading, notes=[])
        try:
            found[name] = tables_in_cells(cells, own), own
        except Unreadable as error:
            failures[name] = type(error)(f"Sheet {name!r}: {error}")
    unclear = [error for error in failures.values() if isinstance(error, Unclear)]
    called_q = [name for name in (*found, *failures) if named(Q_TABLE, name)]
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


def _are_actions(labels: Sequence[str] | None) -> bool:
    return labels is not None and all(named(ONE_ACTION, label) for label in labels)


def _oriented(table: Table, reading: Reading) -> Table:
    """With a row per state."""
    height, width = table.values.shape[-2:]
    if max(height, width) > MAX_LABELS:
        raise Unclear(f"It has more than the limit of {MAX_LABELS:,} states or actions.")
    if width < 2 and table.actions is None:
        raise Unreadable("It has fewer than two values for each state, so it is not a Q-table.")
    rows_are_actions = (
        width > height and _are_actions(table.states) and not _are_actions(table.actions)
    )
    if (reading.options.transpose or rows_are_actions) and not table.grid:
        reading.settle(transpose=True)
        reading.say("Its rows are actions and its columns are states.")
        values = np.swapaxes(table.values, -1, -2)
        return replace(table, values=values, states=table.actions, actions=table.states)
    if width > 2 * height:
        reading.say("It has more actions than states. If not, use the transpose option.")
    return table
