"""Named columns as CSV or JSON."""

import csv
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qtviz.runs.output import checked_suffix, replacing
from qtviz.runs.progress import Progress, silent

Sheet = Mapping[str, Sequence[Any] | NDArray[Any]]
"""Columns of equal length, by name. None and NaN are empty cells."""

KINDS = {".csv": "CSV table", ".json": "JSON records"}

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_PLAIN_NUMBER = re.compile(r"[+-]?[\d.]+(e[+-]?\d+)?", re.IGNORECASE)
_BATCH_CELLS = 20_000


def write_sheet(sheet: Sheet, path: Path, progress: Progress = silent) -> None:
    """In CSV, text that a spreadsheet would run as a formula gets an apostrophe in front."""
    kind, rows = checked_suffix(path, KINDS), records(sheet, progress)
    # Without the mark, Excel takes UTF-8 for the local code page.
    encoding = "utf-8-sig" if kind == ".csv" and not _is_ascii(sheet) else "utf-8"
    with replacing(path) as temporary, temporary.open("w", encoding=encoding, newline="") as file:
        if kind == ".json":
            file.write("[")
            file.writelines(f"{',' * bool(i)}\n{json.dumps(row)}" for i, row in enumerate(rows))
            file.write("\n]\n")
        else:
            writer = csv.writer(file)
            writer.writerow(map(_escape_formula, sheet))
            writer.writerows([_escape_formula(cell) for cell in row.values()] for row in rows)


def records(sheet: Sheet, progress: Progress = silent) -> Iterator[dict[str, Any]]:
    """The rows, as JSON data."""
    length = len(next(iter(sheet.values()), ()))
    batch = max(1, _BATCH_CELLS // max(1, len(sheet)))
    for start in range(0, length, batch):
        progress(start / length)
        parts = [_json_cells(column[start : start + batch]) for column in sheet.values()]
        yield from (dict(zip(sheet, row, strict=True)) for row in zip(*parts, strict=True))


def distinct(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """The names, numbered wherever one would repeat another or one that is taken."""
    uses = dict.fromkeys(taken, 1)
    result = []
    for name in names:
        unique = name
        while unique in uses:
            uses[name] += 1
            unique = f"{name} ({uses[name]})"
        uses[unique] = 1
        result.append(unique)
    return result


def _json_cells(column: Sequence[Any] | NDArray[Any]) -> list[Any]:
    cells = column.tolist() if isinstance(column, np.ndarray) else column
    return [None if isinstance(cell, float) and not math.isfinite(cell) else cell for cell in cells]


def _escape_formula(cell: object) -> object:
    risky = isinstance(cell, str) and _FORMULA.match(cell) and not _PLAIN_NUMBER.fullmatch(cell)
    return f"'{cell}" if risky else cell


def _is_ascii(sheet: Sheet) -> bool:
    texts = (c for c in sheet.values() if not isinstance(c, np.ndarray) or c.dtype.kind in "UO")
    return all(str(cell).isascii() for column in (sheet, *texts) for cell in column)
