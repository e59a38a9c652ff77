"""Text files and worksheets as rows of cells."""

import csv
import re
from itertools import chain, islice
from typing import NamedTuple

from qtviz.files.tables.numbers import is_missing, is_number, is_text
from qtviz.files.tables.table import MAX_LISTED_CELLS, Reading, Unreadable, batches, check_size
from qtviz.runs.progress import Progress, silent, stage

SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}
"""The earlier wins a tie, because the later also turn up inside cells."""

_SAMPLE = 60
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\n', re.IGNORECASE)
_BETWEEN_ENTRIES = re.compile(r", (?![^(),]*+(?:,[^(),]*+){0,8}\))")
_LIST = re.compile(r"(?:array\()?\[+([^\[\]]*)\]+[),\s]*")


class Cells(NamedTuple):
    rows: list[list[str]]
    lines: list[int]
    """Each row's line in the file, from 1."""


def split_text(text: str, reading: Reading, limit: int | None = None) -> Cells:
    """The first `limit` lines, or all, cut at the separator that the options or the text show."""
    name: str = reading.options.separator
    if hint := _EXCEL_HINT.match(text):
        text = text[hint.end() - 1 :]
    if limit is None:
        check_size([text.count("\n") + 1], MAX_LISTED_CELLS)
    lines = text.split("\n", limit or -1)[:limit]
    if name == "auto":
        filled = (line for line in lines[reading.options.skip_rows or 0 :] if line.strip())
        sample = list(islice(filled, _SAMPLE))
        scores = {name: _score(sample, mark) for name, mark in SEPARATORS.items()}
        name = max(scores, key=scores.__getitem__)
    reading.settle(separator=name)
    reading.say(f"Cells are separated by {name}s.")
    if limit is None and len(text) > MAX_LISTED_CELLS:
        mark = SEPARATORS[name]
        check_size([text.count(mark) - (name == "space") * text.count("  ")], MAX_LISTED_CELLS)
    try:
        return split_lines(lines, SEPARATORS[name], stage(reading.progress, 0, 0.5))
    except csv.Error as error:
        raise Unreadable(f"It cannot be cut into cells: {error}. Is a quote left open?") from None


def split_lines(lines: list[str], mark: str, progress: Progress = silent) -> Cells:
    """Quoted cells stay whole, and so does a leading `(0, 1)`; a final `[1 2]` is spread out."""
    source = chain.from_iterable(batches(lines, 2000, progress))
    if mark != " " and not any(map("".join(lines).__contains__, '"([{')):
        rows = [line.split(mark) if line else [] for line in source]
        return Cells(rows, list(range(1, len(rows) + 1)))
    reader = csv.reader(
        (f"{line.strip() if mark == ' ' else line}\n" for line in source),
        delimiter=mark,
        skipinitialspace=mark == " ",
    )
    cells = Cells([], [])
    for row in reader:
        bracketed = row and (row[0].startswith(("(", "[")) or row[-1].endswith(("]", ")", "}")))
        for opened in _opened(row, mark) if bracketed else [row]:
            cells.rows.append(opened)
            cells.lines.append(reader.line_num)
    return cells


def _opened(row: list[str], mark: str) -> list[list[str]]:
    """The rows in a line whose cells may be whole lists or dicts, as `csv.writer` spells them."""
    if len(row) > 2 and all(lists := list(map(_numbers_in_list, row))):
        return lists
    if len(row) > 1 and row[-1].startswith("{") and row[-1].endswith("}"):
        entries = [entry.rpartition(": ") for entry in _BETWEEN_ENTRIES.split(row[-1][1:-1])]
        if all(action and is_number(value) for action, _, value in entries):
            return [[*row[:-1], action.strip("'\""), value] for action, _, value in entries]
    return [_unbracketed(row, mark)]


def _numbers_in_list(text: str) -> list[str]:
    """Nothing, unless the text is a list of numbers."""
    inside = _LIST.fullmatch(text.strip())
    values = inside[1].replace(",", " ").split() if inside else []
    return [] if any(map(is_text, values)) else values


def _unbracketed(row: list[str], mark: str) -> list[str]:
    if row[-1].rstrip(") ").endswith("]"):
        start = next((n for n in reversed(range(len(row))) if "[" in row[n]), 0)
        if values := _numbers_in_list(" ".join(row[start:])):
            row = [cell for cell in row[:start] if cell != "["] + values
    if row[0].startswith(("(", "[")):
        depth = 0
        for count, cell in enumerate(row[:-1], 1):
            depth += cell.count("(") + cell.count("[") - cell.count(")") - cell.count("]")
            if depth <= 0:
                return [mark.join(row[:count]), *row[count:]]
    return row


def _score(sample: list[str], mark: str) -> tuple[int, int]:
    """How many rows this separator leaves ending in numbers, and in how many numbers."""
    try:
        rows = split_lines([line[:20_000] for line in sample if mark in line], mark).rows
    except csv.Error:
        return 0, 0
    numbers = []
    for row in rows:
        filled = [cell for cell in row if not is_missing(cell)]
        while filled and not re.search(r"\d", filled[-1]):
            filled.pop()  # Such as the name of the best action.
        run = next(
            (n for n, cell in enumerate(reversed(filled)) if not is_number(cell)), len(filled)
        )
        numbers.append(run if len(row) > 1 else 0)
    return sum(numbers), len(rows)
