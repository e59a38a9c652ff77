"""The side table: a `case` column of file names, and a column for each feature."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath

import numpy as np
from numpy.typing import NDArray

from qtviz.files.tables.arrays import ZIP_MAGIC
from qtviz.files.tables.formats import SUFFIXES, rows_in_file
from qtviz.files.tables.labels import first_repeat
from qtviz.files.tables.numbers import is_missing, is_number, parse_numbers
from qtviz.files.tables.options import ReadOptions
from qtviz.files.tables.rows import TOP, Row, Rows
from qtviz.files.tables.splitting import SEPARATORS
from qtviz.files.tables.table import Reading, Unreadable, listed, natural_key
from qtviz.files.text import file_errors
from qtviz.qcases.base import CaseBase, Feature
from qtviz.runs.words import counted


def is_side_table(path: Path, files: Sequence[Path]) -> bool:
    """Whether the file has a `case` column that names any of these files."""
    with file_errors(path), path.open("rb") as file:
        start = file.read(1 << 14)
    if not start.startswith(ZIP_MAGIC) and b"case" not in start.replace(b"\0", b"").lower():
        return False
    try:
        header, below = _find_header(Reading(path, ReadOptions()), TOP)
    except Unreadable:
        return False
    known = {key for file in files for key in _keys(file.name)}
    place = _case_column(header)
    return any(len(row) > place and _key(row[place]) in known for row in below)


def with_features(base: CaseBase, files: Sequence[Path], reading: Reading) -> CaseBase:
    """`files` has each case's file. A row that names a file serves all of that file's cases."""
    header, below = _find_header(reading)
    case = _case_column(header)
    rows, lines = [], []
    for row, line in zip(below, below.lines, strict=True):
        if any(map(str.strip, row[len(header) :])):
            raise Unreadable(f"Line {line} has more cells than the header.")
        if any(map(str.strip, row)):
            rows.append([cell.strip() for cell in row] + [""] * (len(header) - len(row)))
            lines.append(line)
    chosen = _rows_of_cases(base.names, files, [row[case] for row in rows], reading)
    used = set(chosen) - {None}
    places = [n for n, name in enumerate(header) if name.partition("Unnamed: ")[0] and n != case]
    if twice := first_repeat([header[n] for n in places]):
        raise Unreadable(f"Two columns are both called {header[places[twice[0]]]!r}.")
    if not places:
        raise Unreadable("It has no column of features beside the case column.")

    columns = {n: ["" if row is None else rows[row][n] for row in chosen] for n in places}
    numeric = [n for n in places if all(is_missing(c) or is_number(c) for c in columns[n])]

    def where(place: int) -> str:
        column, number = divmod(place, len(chosen))
        return f"Line {lines[chosen[number] or 0]}, column {header[numeric[column]]!r},"

    numbers = parse_numbers(np.array([columns[n] for n in numeric], object), reading, where)
    found = {n: _numeric(header[n], values) for n, values in zip(numeric, numbers, strict=True)}
    features = [found.get(n) or _categorical(header[n], columns[n]) for n in places]
    categorical = [n for n in places if n not in found]
    for kind, group in (("Numbers", numeric), ("Categories", categorical)):
        if group:
            reading.say(f"{kind}: {', '.join(header[n] for n in group)}.")
    if len(used) < len(rows):
        reading.say(f"Left out, as naming no case: {counted(len(rows) - len(used), 'row')}.")
    return replace(
        base,
        features=tuple(feature for feature, _ in features),
        feature_values=np.column_stack([values for _, values in features]),
    )


def _case_column(row: Sequence[str]) -> int:
    return [cell.strip().casefold() for cell in row].index("case")


def _find_header(reading: Reading, limit: int | None = None) -> tuple[Row, Rows]:
    """The first row with a `case` cell, whichever separator shows it, and the rows below."""
    for separator in SEPARATORS:
        trial = Reading(reading.path, reading.options.changed(separator=separator))
        for sheet, top in enumerate(rows_in_file(trial, TOP)):
            for number, row in enumerate(top):
                if len(row) > 1 and any(cell.strip().casefold() == "case" for cell in row):
                    rows = top if limit else rows_in_file(trial)[sheet]
                    return [cell.strip() for cell in row], rows.after(number + 1)
    raise Unreadable(
        "A table of features needs a column called case, of file names, and a column per feature."
    )


def _key(name: str) -> str:
    name = unicodedata.normalize("NFC", name).strip()
    return name.replace("\\", "/").removeprefix("./").casefold()


def _keys(name: str) -> list[str]:
    """The ways to name a file, the most exact first."""
    path = PureWindowsPath(name)
    stem = path.stem if path.suffix.lower() in SUFFIXES else path.name
    return [_key(name), _key(path.name), _key(stem)]


def _rows_of_cases(
    names: Sequence[str], files: Sequence[Path], given: Sequence[str], reading: Reading
) -> list[int | None]:
    exact: dict[str, list[int]] = defaultdict(list)
    loose: dict[str, list[int]] = defaultdict(list)
    for number, name in enumerate(given):
        exact[name].append(number)
        for key in {_key(name), _key(PureWindowsPath(name).name)} - {""}:
            loose[key].append(number)
    chosen: list[int | None] = []
    for name, file in zip(names, files, strict=True):
        keys = [_key(name), _key(f"{file.parent.name}/{file.name}"), *_keys(file.name)]
        rows = exact.get(name) or next((loose[key] for key in keys if key in loose), [])
        if len(rows) > 1:
            raise Unreadable(f"{counted(len(rows), 'row')} name the case {name!r}. Keep one.")
        chosen.append(rows[0] if rows else None)
    lacking = [name for name, row in zip(names, chosen, strict=True) if row is None]
    if len(lacking) == len(names):
        raise Unreadable(
            f"Its case column ({listed(given)}) names none of the cases ({listed(names)})."
        )
    if lacking:
        reading.say(f"No features for {counted(len(lacking), 'case')}: {listed(lacking)}.")
    return chosen


def _numeric(name: str, values: NDArray[np.float64]) -> tuple[Feature, NDArray[np.float64]]:
    known = values[np.isfinite(values)]
    scale = float(known.max()) - float(known.min()) if len(known) else 0.0
    return Feature(name, scale=scale), np.where(np.isfinite(values), values, np.nan)


def _categorical(name: str, cells: list[str]) -> tuple[Feature, NDArray[np.float64]]:
    """Among categories, `none` is one of them."""
    spellings: dict[str, str] = {}
    for cell in cells:
        if cell.lower() == "none" or not is_missing(cell):
            spellings.setdefault(cell.casefold(), cell)
    levels = sorted(spellings.values(), key=natural_key)
    codes = {level.casefold(): float(code) for code, level in enumerate(levels)}
    values = np.array([codes.get(cell.casefold(), np.nan) for cell in cells])
    return Feature(name, levels=tuple(levels)), values
