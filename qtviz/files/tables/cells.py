"""Cells of text files and sheets, and the ways in which people spell numbers in them."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qtviz.files.tables.errors import AmbiguousTableError, TableError

MISSING = frozenset(
    {"", "nan", "-nan", "na", "n/a", "#n/a", "<na>", "null", "none", "-", "--", "–", "—", "?"}
)

_ASCII = str.maketrans({"−": "-", "–": "-", "∞": "inf"})
_WRAPPED = re.compile(r"""(?:np\.(?:float|int)\d+|tensor)\((.*)\)|"(.*)"|'(.*)""")
_NUMBER = re.compile(
    r"""[+-]? (?: (?: \d+ (?:[.,]\d*)? | [.,]\d+ ) (?:e[+-]?\d+)? | inf(?:inity)?
        | [1-9]\d{0,2} (?: (?:,\d{3})+ (?:\.\d+)? | (?:\.\d{3})+ (?:,\d+)? | (?:'\d{3})+ (?:\.\d+)?
                         | (?:[ ]\d{3})+ [.,]\d+ ) )""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_SPACED = re.compile(r"[+-]?[1-9][0-9]{0,2}(?: [0-9]{3})+")
"""`1 000` is a number among values, but it may be a label elsewhere."""
_GROUPED = {
    "point": re.compile(r"[+-]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?"),
    "comma": re.compile(r"[+-]?[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?"),
}
_WHOLE = re.compile(r"\s*[+-]?[0-9]+\s*")


@dataclass
class Row:
    line: int
    """Its line in the file, from 1."""
    raw: Sequence[Any]
    """Text, or floats where the file holds them as such."""

    @cached_property
    def cells(self) -> list[str]:
        return as_text(self.raw)

    @cached_property
    def filled(self) -> list[str]:
        return list(filter(str.strip, self.cells))

    @cached_property
    def numbers(self) -> list[str]:
        return list(filter(is_number, self.filled))

    @cached_property
    def words(self) -> int:
        """How many cells are neither numbers nor missing."""
        others = len(self.filled) - len(self.numbers)
        return others and others - sum(map(is_missing, self.filled))

    def __len__(self) -> int:
        return len(self.raw)


def as_text(cells: Iterable[Any]) -> list[str]:
    """A sheet holds whole numbers as floats."""
    return [cell if type(cell) is str else repr(cell).removesuffix(".0") for cell in cells]


def spread(items: Any, count: int = 50) -> Any:
    """About `count` of the items, evenly spread."""
    return items[:: 1 + len(items) // count]


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in MISSING


def is_number(cell: str, *, spaced: bool = False) -> bool:
    """With either decimal mark; with `spaced`, also a whole number such as `1 000`."""
    if _NUMBER.fullmatch(cell):
        return True
    text = _plain(cell)
    return bool(_NUMBER.fullmatch(text) or (spaced and _SPACED.fullmatch(text)))


def is_text(cell: str) -> bool:
    return not (is_number(cell) or is_missing(cell))


def is_word(cell: str) -> bool:
    """Unlike a damaged number such as 0.5%, it starts with a letter or has no digit."""
    return cell.strip()[:1].isalpha() or not any(map(str.isdigit, cell))


def is_whole(cell: str) -> bool:
    """Whether it is a number written with no decimal mark."""
    return bool(_WHOLE.fullmatch(cell))


def rough_value(cell: str) -> float:
    """Good enough to tell whether cells count 0, 1, 2; NaN for anything unusual."""
    try:
        return float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return np.nan


def has_few_digits(numbers: Iterable[float], learned: Iterable[float]) -> bool:
    """Whether these have far fewer digits than the learned values, as people's choices do."""

    def digits(number: float) -> int:
        return len(f"{number:.6e}".partition("e")[0].strip("-0").replace(".", ""))

    return 2 * max(2, *map(digits, numbers)) < max(map(digits, learned))


def decimal_mark(columns: Sequence[Sequence[Any]]) -> str:
    """The mark of the first number that can be read in one way only. Labels come first, so it is
    looked for from the right."""
    doubtful = ""
    for cell in (cell for column in reversed(columns) for cell in column if type(cell) is str):
        if ("." not in cell and "," not in cell) or not is_number(cell):
            continue
        marks = re.findall("[.,]", cell)
        last, other = ("point", "comma") if marks[-1] == "." else ("comma", "point")
        if len(set(marks)) == 2 or not _GROUPED[other].fullmatch(_plain(cell)):
            return last
        if len(marks) > 1:
            return other
        doubtful = doubtful or cell * (last == "comma")
    if doubtful:
        raise AmbiguousTableError(
            f"It holds {doubtful.strip()!r}, whose comma may be decimal or stand for thousands. "
            "Set the decimal option to comma or point."
        )
    return "point"


def parse_numbers(
    cells: Sequence[Any], mark: str, where: Callable[[int], str] = str
) -> NDArray[np.float64]:
    """Each cell's value, or NaN. `where` names a cell that is no number, given its index."""
    text = "".join([cell for cell in cells if type(cell) is str])
    if "_" not in text and not (mark == "comma" and "." in text):
        with suppress(ValueError):
            if mark == "comma":
                return np.array([str(cell).replace(",", ".") for cell in cells], np.float64)
            return np.array(cells, np.float64)
    return np.array([_value(cell, mark, where, n) for n, cell in enumerate(cells)], np.float64)


def _plain(cell: str) -> str:
    text = cell if cell.isascii() else unicodedata.normalize("NFKC", cell).translate(_ASCII)
    wrapped = _WRAPPED.fullmatch(text := text.strip())
    return wrapped[wrapped.lastindex or 0] if wrapped else text


def _value(cell: str | float, mark: str, where: Callable[[int], str], place: int) -> float:
    if not isinstance(cell, str):
        return cell
    if is_missing(cell):
        return np.nan
    if not (_NUMBER.fullmatch(text := _plain(cell)) or _SPACED.fullmatch(text)):
        raise TableError(
            f"{where(place)} holds {cell[:40]!r}, which is not a number.",
            "If that is a label, use the header, skip_rows or state_columns option.",
        )
    mark, point, group = ("comma", ",", ".") if mark == "comma" else ("point", ".", ",")
    if (group in text and not _GROUPED[mark].fullmatch(text)) or text.count(point) > 1:
        raise AmbiguousTableError(
            f"{where(place)} holds {text[:40]!r}, but the decimal mark is a {mark} elsewhere.",
            "Write all numbers one way, or check the separator and decimal options.",
        )
    return float(text.replace(group, "").replace("'", "").replace(" ", "").replace(point, "."))
