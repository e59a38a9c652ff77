"""Numbers as people and their programs spell them."""

import re
import unicodedata
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from qtviz.files.tables.table import Reading, Unclear, Unreadable, batches
from qtviz.runs.progress import stage

MISSING = frozenset(
    {"", "nan", "-nan", "na", "n/a", "#n/a", "<na>", "null", "none", "-", "--", "–", "—", "?"}
)

_BATCH = 8192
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
    return cell.strip().lower() in MISSING


def is_number(cell: str) -> bool:
    """With either decimal mark."""
    return bool(_NUMBER.fullmatch(cell) or _NUMBER.fullmatch(_plain(cell)))


def is_text(cell: str) -> bool:
    return not (is_number(cell) or is_missing(cell))


def is_whole(cell: str) -> bool:
    """Whether it is written with no decimal mark."""
    return bool(_WHOLE.fullmatch(cell))


def rough_value(cell: str) -> float:
    """Good enough to tell whether a column counts 0, 1, 2; NaN for anything unusual."""
    try:
        return float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return np.nan


def plain_label(cell: str) -> str:
    """A number that names a state, with the decimal mark and minus sign that Python writes."""
    return _plain(cell).replace(",", ".")


def parse_numbers(
    cells: Sequence[str], reading: Reading, where: Callable[[int], str]
) -> NDArray[np.float64]:
    """Each cell's value, or NaN. `where` names the place of a cell that is no number."""
    mark: str = reading.options.decimal
    if mark == "auto":
        mark = _decimal_mark(cells, where) if "," in "".join(cells) else "point"
    reading.settle(decimal=mark)
    if mark == "comma":
        reading.say("The decimal mark is a comma.")
    values = np.empty(len(cells))
    for number, batch in enumerate(batches(cells, _BATCH, stage(reading.progress, 0.5, 1))):
        start = number * _BATCH
        try:
            values[start : start + _BATCH] = _ordinary(batch, mark)
        except ValueError:
            for place, cell in enumerate(batch, start):
                values[place] = _value(cell, mark, where, place)
    return values


def _ordinary(cells: Sequence[str], mark: str) -> NDArray[np.float64]:
    """The quick way, for cells that Python can read. Raises `ValueError` for any other."""
    together = "\0".join(cells)
    if "_" in together or (mark == "comma" and "." in together):
        raise ValueError("Python would accept more than it should")
    if mark == "comma":
        cells = together.replace(",", ".").split("\0")
    if "" in cells:
        cells = [cell or "nan" for cell in cells]
    return np.fromiter(map(float, cells), np.float64, len(cells))


def _plain(cell: str) -> str:
    text = unicodedata.normalize("NFKC", cell).translate(_PLAIN).strip()
    wrapped = _WRAPPED.fullmatch(text)
    return wrapped[wrapped.lastindex or 0] if wrapped else text


def _value(cell: str, mark: str, where: Callable[[int], str], place: int) -> float:
    if is_missing(cell):
        return np.nan
    text = _plain(cell)
    if not _NUMBER.fullmatch(text):
        raise Unreadable(
            f"{where(place)} holds {cell[:40]!r}, which is not a number. If that is a label, use "
            "the header, skip_rows or state_columns option."
        )
    point, group = ".," if mark == "point" else ",."
    if (group in text and not _GROUPED[mark].fullmatch(text)) or text.count(point) > 1:
        raise Unclear(
            f"{where(place)} holds {text[:40]!r}, but the decimal mark is a {mark} elsewhere. "
            "Write all numbers one way, or check the separator and decimal options."
        )
    return float(re.sub(f"[{group}' ]", "", text).replace(point, "."))


def _decimal_mark(cells: Sequence[str], where: Callable[[int], str]) -> str:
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
        doubtful = place if doubtful is None else doubtful
    if doubtful is None:
        return "point"
    raise Unclear(
        f"{where(doubtful)} holds {cells[doubtful].strip()!r}, whose mark may be decimal or stand "
        "for thousands. Set the decimal option to comma or point."
    )
