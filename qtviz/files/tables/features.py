"""The table of features: a `case` column of file names, and a column for each feature."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath

import numpy as np
from numpy.typing import NDArray

from qtviz.files.tables.cells import (
    Row,
    decimal_mark,
    is_missing,
    is_number,
    is_text,
    parse_numbers,
)
from qtviz.files.tables.errors import AmbiguousTableError, TableError, listed
from qtviz.files.tables.formats import SUFFIXES, rows_in_file
from qtviz.files.tables.labels import first_repeat, natural_key
from qtviz.files.tables.layout import TOP
from qtviz.files.tables.report import AUTOMATIC, ReadReport
from qtviz.files.tables.splitting import SEPARATORS
from qtviz.qcases.base import CaseBase, Feature
from qtviz.runs.compression import ZIP_MAGIC
from qtviz.runs.formatting import counted
from qtviz.runs.text_files import file_errors


def is_feature_table(path: Path, files: Sequence[Path]) -> bool:
    """Whether the file has a `case` column that names any of these files."""
    with file_errors(path), path.open("rb") as file:
        start = file.read(1 << 14)
    if not start.startswith(ZIP_MAGIC) and b"case" not in start.replace(b"\0", b"").lower():
        return False
    try:
        _, case, rows = _find_header(path, TOP)
    except TableError:
        return False
    known = {key for file in files if file != path for key in _keys(file.name)}
    return any(len(row) > case and _key(row.cells[case]) in known for row in rows)


def with_features(base: CaseBase, files: Sequence[Path], report: ReadReport) -> CaseBase:
    """`files` has each case's file. A row that names a file serves all of that file's cases."""
    header, case, rows = _find_header(report.path)
    for row in (row for row in rows if any(map(str.strip, row.cells[len(header) :]))):
        raise TableError(f"Line {row.line} has more cells than the header.")
    cells = [[cell.strip() for cell in row.cells] + [""] * len(header) for row in rows]
    chosen = _rows_of_cases(base.names, files, [row[case] for row in cells], report)
    places = [n for n, name in enumerate(header) if name.partition("Unnamed: ")[0] and n != case]
    if twice := first_repeat([header[n] for n in places]):
        raise TableError(f"Two columns are both called {header[places[twice[0]]]!r}.")
    if not places:
        raise TableError("It has no column of features beside the case column.")

    columns = {n: ["" if row is None else cells[row][n] for row in chosen] for n in places}
    numeric = [
        n for n in places if all(is_missing(c) or is_number(c, spaced=True) for c in columns[n])
    ]
    try:
        mark = decimal_mark([columns[n] for n in numeric])
    except (
        AmbiguousTableError
    ):  # The option is meant for the Q-tables first, so it only breaks ties.
        if (mark := report.options.decimal) == "auto":
            raise

    def feature(place: int) -> tuple[Feature, NDArray[np.float64]]:
        def where(number: int) -> str:
            return f"Line {rows[chosen[number] or 0].line}, column {header[place]!r},"

        if place in numeric:
            return _numeric(header[place], parse_numbers(columns[place], mark, where))
        words = [number for number, cell in enumerate(columns[place]) if is_text(cell)]
        if 2 * len(words) < sum(not is_missing(cell) for cell in columns[place]):
            cell = columns[place][words[0]][:40]
            report.warn(f"{where(words[0])} holds {cell!r}, so its numbers are read as categories.")
        return _categorical(header[place], columns[place])

    features, values = zip(*map(feature, places), strict=True)
    for kind, group in (("Numbers", numeric), ("Categories", sorted({*places} - {*numeric}))):
        if group:
            report.note(f"{kind}: {', '.join(header[n] for n in group)}.")
    if unused := len(rows) - len(set(chosen) - {None}):
        report.warn(f"Left out, as naming no case: {counted(unused, 'row')}.")
    return replace(base, features=features, feature_values=np.column_stack(values))


def _find_header(path: Path, limit: int | None = None) -> tuple[list[str], int, list[Row]]:
    """The first row with a `case` cell, whichever separator shows it; that cell; the rows below."""
    for separator in SEPARATORS:
        options = AUTOMATIC.changed(separator=separator)
        for sheet, top in enumerate(rows_in_file(path, options, TOP)):
            for number, row in enumerate(top):
                header = [cell.strip() for cell in row.cells]
                if len(header) > 1 and "case" in (folded := list(map(str.casefold, header))):
                    rows = top if limit else rows_in_file(path, options)[sheet]
                    return header, folded.index("case"), [r for r in rows[number + 1 :] if r.filled]
    raise TableError(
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
    names: Sequence[str], files: Sequence[Path], given: Sequence[str], report: ReadReport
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
            raise TableError(f"{counted(len(rows), 'row')} name the case {name!r}. Keep one.")
        chosen.append(rows[0] if rows else None)
    lacking = [name for name, row in zip(names, chosen, strict=True) if row is None]
    if len(lacking) == len(names):
        raise TableError(
            f"Its case column ({listed(given)}) names none of the cases ({listed(names)})."
        )
    if lacking:
        report.warn(f"No features for {counted(len(lacking), 'case')}: {listed(lacking)}.")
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
