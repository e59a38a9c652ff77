"""Lines of text cut into cells."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import takewhile

from qtviz.files.tables.cells import Row, is_missing, is_number, is_text, is_word
from qtviz.files.tables.errors import TableError
from qtviz.files.tables.options import Separator

SEPARATORS: dict[Separator, str] = {
    "tab": "\t",
    "semicolon": ";",
    "bar": "|",
    "comma": ",",
    "space": " ",
}
"""The earlier wins a tie, because the later also turn up inside cells."""

_EXCEL_HINT = re.compile(r'"?sep=."?', re.IGNORECASE)
_BETWEEN_ENTRIES = re.compile(r", (?![^(),]*+(?:,[^(),]*+){0,8}\))")
_LEFT_OPEN = re.compile(r"\[|\((?![^()]*+\)$)")
_LIST = re.compile(r"(?:array\()?\[+([^\[\]]*)\]+[),\s]*")


def split_lines(lines: Iterable[str], separator: Separator) -> Iterator[Row]:
    """Quoted cells stay whole, and so does a leading `(0, 1)`; a final `[1 2]` is spread out."""
    mark = SEPARATORS[separator]
    reader = csv.reader(
        (f"{line.strip() if mark == ' ' else line}\n" for line in lines),
        delimiter=mark,
        skipinitialspace=mark == " ",
    )
    try:
        for cells in filter(None, reader):
            if _LEFT_OPEN.match(cells[0]) or cells[-1].endswith(("]", ")", "}", "] ")):
                yield from (Row(reader.line_num, row) for row in _unpacked(cells, mark))
            elif reader.line_num > 1 or not _EXCEL_HINT.fullmatch(mark.join(cells)):
                yield Row(reader.line_num, cells)
    except csv.Error as error:
        raise TableError(f"It cannot be cut into cells: {error}. Is a quote left open?") from None


def find_separator(sample: list[str]) -> Separator:
    """The separator that leaves the most numbers at the ends of these lines."""
    text = "".join(sample)
    present = [name for name, mark in SEPARATORS.items() if mark in text] or ["tab"]

    def score(name: Separator) -> tuple[int, int]:
        try:
            rows = list(split_lines((s[:2000] for s in sample if SEPARATORS[name] in s), name))
        except TableError:
            return 0, 0
        numbers = 0
        for row in rows:
            filled = [cell for cell in row.cells if not is_missing(cell)]
            while filled and is_word(filled[-1]):
                filled.pop()  # Such as the name of the best action, or of the state.
            numbers += len(list(takewhile(is_number, reversed(filled)))) * (len(row) > 1)
        return numbers, len(rows)

    return max(present, key=score) if len(present) > 1 else present[0]


def _unpacked(cells: list[str], mark: str) -> list[list[str]]:
    """The rows in a line whose cells may be whole lists or dicts, as `csv.writer` spells them."""
    if len(cells) > 2 and all(lists := list(map(_numbers_in_list, cells))):
        return lists
    if len(cells) > 1 and cells[-1].startswith("{") and cells[-1].endswith("}"):
        entries = [entry.rpartition(": ") for entry in _BETWEEN_ENTRIES.split(cells[-1][1:-1])]
        if all(action and is_number(value) for action, _, value in entries):
            return [[*cells[:-1], action.strip("'\""), value] for action, _, value in entries]
    if cells[-1].rstrip(") ").endswith("]"):
        start = next((n for n in reversed(range(len(cells))) if "[" in cells[n]), 0)
        if values := _numbers_in_list(" ".join(cells[start:])):
            cells = [cell for cell in cells[:start] if cell != "["] + values
    depth = 0
    for count, cell in enumerate(cells[:-1] if cells[0].startswith(("(", "[")) else (), 1):
        depth += cell.count("(") + cell.count("[") - cell.count(")") - cell.count("]")
        if depth <= 0:
            return [[mark.join(cells[:count]), *cells[count:]]]
    return [cells]


def _numbers_in_list(text: str) -> list[str]:
    inside = _LIST.fullmatch(text.strip())
    values = inside[1].replace(",", " ").split() if inside else []
    return [] if any(map(is_text, values)) else values
