"""Text cut into rows of cells."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, repeat, takewhile

from qtviz.files.tables.numbers import count_text, is_missing, is_number, is_word
from qtviz.files.tables.rows import Row, Rows
from qtviz.files.tables.table import MAX_LISTED_CELLS, Reading, Unreadable, check_size

SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}
"""The earlier wins a tie, because the later also turn up inside cells."""

_SAMPLE = 60
_BATCH = 2000
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\n', re.IGNORECASE)
_BETWEEN_ENTRIES = re.compile(r", (?![^(),]*+(?:,[^(),]*+){0,8}\))")
_LEFT_OPEN = re.compile(r"\[|\((?![^()]*+\)$)")
_LIST = re.compile(r"(?:array\()?\[+([^\[\]]*)\]+[),\s]*")


def split_text(text: str, reading: Reading, limit: int | None = None) -> Rows:
    """The first `limit` lines, or all, cut at the separator that the options or the text show."""
    name: str = reading.options.separator
    if hint := _EXCEL_HINT.match(text):
        text = text[hint.end() - 1 :]
    large = limit is None and len(text) >= MAX_LISTED_CELLS
    if large:
        check_size([text.count("\n") + 1], MAX_LISTED_CELLS)
    lines = text.split("\n", limit or -1)[:limit]
    if name == "auto":
        filled = filter(str.strip, lines[reading.options.skip_rows :])
        name = _separator(list(islice(filled, _SAMPLE)))
    reading.settle(separator=name)
    reading.say(f"Cells are separated by {name}s.")
    mark = SEPARATORS[name]
    if large:
        check_size([text.count(mark) - (mark == " ") * text.count("  ")], MAX_LISTED_CELLS)

    def batch(start: int) -> list[str]:
        reading.progress(0.5 * start / len(lines))
        return lines[start : start + _BATCH]

    source = chain.from_iterable(map(batch, range(0, len(lines), _BATCH)))
    try:
        # `str.split` takes a run of spaces as one, but would also cut at tabs and fixed spaces.
        if any(map(text.__contains__, '"([{' + "\t\xa0\u202f" * (mark == " "))):
            return Rows.of(_split_quoted(source, mark))
        return Rows.of(enumerate(map(str.split, source, repeat(None if mark == " " else mark)), 1))
    except csv.Error as error:
        raise Unreadable(f"It cannot be cut into cells: {error}. Is a quote left open?") from None


def _split_quoted(lines: Iterable[str], mark: str) -> Iterator[tuple[int, Row]]:
    """Quoted cells stay whole, and so does a leading `(0, 1)`; a final `[1 2]` is spread out."""
    reader = csv.reader(
        (f"{line.strip() if mark == ' ' else line}\n" for line in lines),
        delimiter=mark,
        skipinitialspace=mark == " ",
    )
    for row in reader:
        if row and (_LEFT_OPEN.match(row[0]) or row[-1].endswith(("]", ")", "}", "] "))):
            yield from zip(repeat(reader.line_num), _opened(row, mark))
        else:
            yield reader.line_num, row


def _opened(row: Row, mark: str) -> list[Row]:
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
    return [] if count_text(values) else values


def _unbracketed(row: Row, mark: str) -> Row:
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


def _separator(sample: list[str]) -> str:
    text = "".join(sample)
    present = [name for name, mark in SEPARATORS.items() if mark in text] or ["tab"]
    if len(present) == 1:
        return present[0]
    return max(present, key=lambda name: _score(sample, SEPARATORS[name]))


def _score(sample: list[str], mark: str) -> tuple[int, int]:
    """How many rows this separator leaves ending in numbers, and in how many numbers."""
    try:
        rows = [row for _, row in _split_quoted((s[:20_000] for s in sample if mark in s), mark)]
    except csv.Error:
        return 0, 0
    numbers = 0
    for row in rows:
        filled = [cell for cell in row if not is_missing(cell)]
        while filled and is_word(filled[-1]):
            filled.pop()  # Such as the name of the best action, or of the state.
        numbers += len(list(takewhile(is_number, reversed(filled)))) if len(row) > 1 else 0
    return numbers, len(rows)
