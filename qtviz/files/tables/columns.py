"""The columns of a table, and what their cells are like."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qtviz.files.tables.cells import (
    as_text,
    is_missing,
    is_number,
    is_text,
    is_whole,
    parse_numbers,
    rough_value,
    spread,
)
from qtviz.files.tables.errors import TableError

MAX_LABEL_COLUMNS = 32
"""How far from either side of a table its labels and summaries may be."""

_INTEGER = re.compile(r" *(?:0|-?[1-9][0-9]{0,17}) *")
_DECIMAL = re.compile(r"-?[0-9]+\.[0-9]+(?:e[-+][0-9]+)?")


class Column:
    """A column of floats, of integers or of text. What it is like is worked out on demand."""

    def __init__(self, cells: Any, place: int, name: str, lines: Sequence[int] | None) -> None:
        """`cells` is a NumPy or pandas array. `lines` has each row's line, if it is from a file."""
        self.cells, self.place, self.name, self.lines = cells, place, name, lines
        self.kind, self.title = cells.dtype.kind, name or f"column {place + 1}"

    @cached_property
    def texts(self) -> list[str]:
        """Its cells if they are text, and else nothing."""
        return [] if self.kind in "if" else np.asarray(self.cells, object).tolist()

    @cached_property
    def sample(self) -> list[str]:
        return [] if self.kind in "if" else spread(self.cells, 12).tolist()

    @cached_property
    def numbers(self) -> NDArray[Any]:
        """Roughly its values; NaN for text."""
        if self.kind in "if":
            return np.asarray(self.cells)
        if self.is_wordy:
            return np.full(len(self.cells), np.nan)
        return np.array(list(map(rough_value, self.texts)))

    @cached_property
    def is_wordy(self) -> bool:
        numbers = sum(map(is_number, self.sample))
        return len(self.sample) - numbers - sum(map(is_missing, self.sample)) > numbers

    @cached_property
    def is_blank(self) -> bool:
        return self.kind not in "if" and not (
            "".join(self.sample).strip() or "".join(self.texts).strip()
        )

    @cached_property
    def is_whole(self) -> bool:
        """Whether it is written in whole numbers, apart from empty cells."""
        filled = list(filter(str.strip, self.sample))
        return self.kind == "i" or (bool(filled) and all(map(is_whole, filled)))

    @cached_property
    def has_fractions(self) -> bool:
        return self.kind != "i" and bool((np.abs(np.modf(self.numbers)[0]) > 0).any())

    @cached_property
    def is_index(self) -> bool:
        """Whether it counts the rows, from 0 or 1."""
        own = np.array([np.nan]) if self.is_wordy else self.numbers
        ends = own[0] in (0, 1) and own[-1] == own[0] + len(own) - 1
        return bool(ends and (np.diff(own) == 1).all())

    @cached_property
    def is_irregular(self) -> bool:
        """Whether its first rows already show learned values, which spares a look at all."""
        first = self.cells[:201] if self.kind == "f" else np.empty(0)
        with np.errstate(all="ignore"):
            return len(set(np.diff(first[np.isfinite(first)]).astype(np.float32).tolist())) > 150

    @cached_property
    def factorized(self) -> tuple[NDArray[np.intp], Any]:
        return pd.factorize(self.cells, use_na_sentinel=False)

    @property
    def levels(self) -> int:
        return len(self.factorized[1])

    def filled_down(self) -> "Column":
        """A spreadsheet writes a merged cell once, as pandas does the outer levels of an index."""
        if self.kind in "if" or not (self.cells == "").any():
            return self
        sources = np.maximum.accumulate(np.arange(len(self.cells)) * (self.cells != ""))
        return Column(self.cells[sources], self.place, self.name, self.lines)

    def name_rows(self, *rows: int) -> str:
        """Such as `Line 3` in a file, or `Rows 0 and 2` by position in a data frame."""
        numbers = [str(self.lines[row] if self.lines else row) for row in rows]
        return f"{'Line' if self.lines else 'Row'}{'s' * (len(rows) > 1)} {' and '.join(numbers)}"


def typed(cells: Sequence[Any], mark: str) -> NDArray[Any]:
    """Decimals become floats, and plain whole numbers become integers. Any other column stays
    text, so that labels such as `007` and `None` keep their spelling."""
    if set(map(type, cells)) == {float}:
        values = np.array(cells)
        whole = np.abs(values).max() < 2**53 and (values == values.round()).all()
        return values.astype(np.int64) if whole else values
    texts = as_text(cells)
    if are_integers(texts):
        return np.array(list(map(int, texts)), np.int64)
    if _has_decimals(texts):
        with suppress(TableError):
            return parse_numbers(cells, mark)
    return np.array(texts, object)


def are_integers(cells: Sequence[str]) -> bool:
    return all(map(_INTEGER.fullmatch, cells))


def are_decimals(cells: Sequence[str]) -> bool:
    plain = all(map(_DECIMAL.fullmatch, cells))
    return plain or (_has_decimals(cells) and not any(map(is_text, cells)))


def _has_decimals(cells: Sequence[str]) -> bool:
    """`1e5` and `00e1` may be hashes, so a number counts only by its mark or its sign."""
    text = " ".join(cells)
    return any(sign in text for sign in (".", ",", "inf", "e-", "e+", "E-", "E+"))


def row_codes(columns: list[Column]) -> NDArray[np.intp]:
    """Equal for rows that are equal in these columns, and numbered as first met."""
    codes = columns[0].factorized[0]
    for column in columns[1:]:
        codes = pd.factorize(codes * column.levels + column.factorized[0])[0]
    return codes


def is_key(columns: list[Column]) -> bool:
    """Whether these columns tell the rows apart."""
    return bool(columns) and bool(row_codes(columns).max() + 1 == len(columns[0].cells))


def repeats(columns: list[Column]) -> bool:
    """Whether these columns, an index aside, name some state on several rows."""
    columns = columns[bool(columns) and columns[0].is_index :]
    return bool(columns) and not is_key(columns)
