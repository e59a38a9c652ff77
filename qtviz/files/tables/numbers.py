"""Numbers as people and their programs spell them."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from itertools import filterfalse, pairwise
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import FailFast, TypeAdapter

from qtviz.files.tables.rows import Cell
from qtviz.files.tables.table import Reading, Unclear, Unreadable

_MISSING = frozenset(
    {"", "nan", "-nan", "na", "n/a", "#n/a", "<na>", "null", "none", "-", "--", "–", "—", "?"}
)

_BATCH = 8192
# As exact as `float`, and over three times as fast on numbers of full length.
_floats = TypeAdapter[list[float]](Annotated[list[float], FailFast()]).validate_python
_AS_NAN = dict.fromkeys([*_MISSING, *map(str.upper, _MISSING), "None"], "nan")
_PLAIN = str.maketrans({"−": "-", "–": "-", "∞": "inf"})
_WRAPPED = re.compile(r"""(?:np\.(?:float|int)\d+|tensor)\((.*)\)|"(.*)"|'(.*)""")
_NUMBER = re.compile(
    r"""[+-]? (?: (?: \d+ (?:[.,]\d*)? | [.,]\d+ ) (?:e[+-]?\d+)? | inf(?:inity)?
        | [1-9]\d{0,2} (?: (?:,\d{3})+ (?:\.\d+)? | (?:\.\d{3})+ (?:,\d+)? | (?:'\d{3})+ (?:\.\d+)?
                         | (?:[ ]\d{3})+ [.,]\d+ ) )""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_GROUPED = {
    "point": re.compile(r"[+-]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?"),
    "comma": re.compile(r"[+-]?[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?"),
}
_WHOLE = re.compile(r"\s*[+-]?[0-9]+\s*")


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in _MISSING


def is_number(cell: str) -> bool:
    """With either decimal mark."""
    return bool(_NUMBER.fullmatch(cell) or _NUMBER.fullmatch(_plain(cell)))


def is_text(cell: str) -> bool:
    return not (is_number(cell) or is_missing(cell))


def is_word(cell: str) -> bool:
    """Unlike a damaged number such as 0.5%, it starts with a letter or has no digit."""
    return cell.strip()[:1].isalpha() or not any(map(str.isdigit, cell))


def count_text(cells: Iterable[str]) -> int:
    return sum(map(is_text, filterfalse(_NUMBER.fullmatch, cells)))


def is_whole(cell: str) -> bool:
    """Whether it is written with no decimal mark."""
    return bool(_WHOLE.fullmatch(cell))


def rough_value(cell: Cell) -> float:
    """Good enough to tell whether a column counts 0, 1, 2; NaN for anything unusual."""
    try:
        return float(cell.replace(",", ".").replace("−", "-") if isinstance(cell, str) else cell)
    except ValueError:
        return np.nan


def rough_values(cells: NDArray[np.object_]) -> NDArray[np.float64]:
    flat = cells.ravel().tolist()
    try:
        values = _floats(flat)
    except ValueError:
        values = list(map(rough_value, flat))
    return np.array(values, np.float64).reshape(cells.shape)


def counts_up(cells: Sequence[str]) -> bool:
    """Whether these are whole numbers that go up by one."""
    return all(map(is_whole, cells)) and all(
        rough_value(b) - rough_value(a) == 1 for a, b in pairwise(cells)
    )


def looks_typed(cells: Iterable[str], learned: Iterable[str]) -> bool:
    """Whether these numbers have far fewer digits than the learned ones, as people's choices do."""

    def digits(cell: str) -> int:
        return len(f"{rough_value(cell):.6e}".partition("e")[0].strip("-0").replace(".", ""))

    return 2 * max(2, *map(digits, cells)) < max(map(digits, learned))


def plain_label(cell: str) -> str:
    """A number that names a state, with the decimal mark and minus sign that Python writes."""
    return _plain(cell).replace(",", ".")


def parse_numbers(
    cells: NDArray[np.object_], reading: Reading, where: Callable[[int], str]
) -> NDArray[np.float64]:
    """Each cell's value, or NaN. `where` names a cell that is no number, given its flat index."""
    mark: str = reading.options.decimal
    values = np.empty(cells.size)
    for start in range(0, cells.size, _BATCH):
        reading.progress(0.5 + 0.5 * start / cells.size)
        batch = cells.flat[start : start + _BATCH].tolist()
        try:
            numbers = _ordinary(batch, mark)
        except ValueError:
            if mark == "auto" and any("," in str(cell) for cell in batch):
                reading.settle(decimal=_decimal_mark(map(str, cells.flat), where))
                return parse_numbers(cells, reading, where)
            numbers = [_value(cell, mark, where, place) for place, cell in enumerate(batch, start)]
        values[start : start + _BATCH] = np.fromiter(numbers, np.float64, len(batch))
    reading.settle(decimal="point" if mark == "auto" else mark)
    if mark == "comma":
        reading.say("The decimal mark is a comma.")
    return values.reshape(cells.shape)


def _ordinary(cells: list[Any], mark: str) -> list[float]:
    """Cells as programs write them, in one call. Raises `ValueError` if there is any other."""
    try:
        text = "".join(cells)
    except TypeError:
        text = "".join([cell for cell in cells if type(cell) is str])
    if "_" in text or (mark == "comma" and "." in text):
        raise ValueError("more would be accepted than should be")
    if mark == "comma":
        cells = [cell.replace(",", ".") if type(cell) is str else cell for cell in cells]
    try:
        return _floats(cells)
    except ValueError:
        return _floats(list(map(_AS_NAN.get, cells, cells)))


def _plain(cell: str) -> str:
    text = unicodedata.normalize("NFKC", cell).translate(_PLAIN).strip()
    wrapped = _WRAPPED.fullmatch(text)
    return wrapped[wrapped.lastindex or 0] if wrapped else text


def _value(cell: Cell, mark: str, where: Callable[[int], str], place: int) -> float:
    if not isinstance(cell, str):
        return cell
    if is_missing(cell):
        return np.nan
    text = _plain(cell)
    if not _NUMBER.fullmatch(text):
        raise Unreadable(
            f"{where(place)} holds {cell[:40]!r}, which is not a number. If that is a label, use "
            "the header, skip_rows or state_columns option."
        )
    mark, point, group = ("comma", ",", ".") if mark == "comma" else ("point", ".", ",")
    if (group in text and not _GROUPED[mark].fullmatch(text)) or text.count(point) > 1:
        raise Unclear(
            f"{where(place)} holds {text[:40]!r}, but the decimal mark is a {mark} elsewhere. "
            "Write all numbers one way, or check the separator and decimal options."
        )
    return float(re.sub(f"[{group}' ]", "", text).replace(point, "."))


def _decimal_mark(cells: Iterable[str], where: Callable[[int], str]) -> str:
    """The mark of the first number that can be read in only one way."""
    doubtful = None
    for place, cell in enumerate(cells):
        text = _plain(cell)
        marks = re.findall("[.,]", text)
        if not marks or not _NUMBER.fullmatch(text):
            continue
        last, other = ("point", "comma") if marks[-1] == "." else ("comma", "point")
        if len(set(marks)) == 2 or not _GROUPED[other].fullmatch(text):
            return last
        if len(marks) > 1:
            return other
        doubtful = doubtful or f"{where(place)} holds {cell.strip()!r}"
    if doubtful is None:
        return "point"
    raise Unclear(
        f"{doubtful}, whose mark may be decimal or stand for thousands. Set the decimal option to "
        "comma or point."
    )
