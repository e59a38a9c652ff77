"""The columns of a data frame, and what their cells are like."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qtviz.files.tables.cells import (
    is_missing,
    is_number,
    is_whole,
    rough_value,
    spread,
)


class Column:
    """A column of floats, of integers or of text. What it is like is worked out on demand."""

    def __init__(self, frame: pd.DataFrame, place: int, name: str, kind: str) -> None:
        self.frame, self.place, self.name, self.kind = frame, place, name, kind
        self.title = name or f"column {place + 1}"

    @cached_property
    def series(self) -> "pd.Series[Any]":
        return self.frame[self.place]

    @cached_property
    def texts(self) -> list[str]:
        """Its cells if they are text, and else nothing."""
        return [] if self.kind in "if" else self.series.to_numpy(object).tolist()

    @cached_property
    def sample(self) -> list[str]:
        return [] if self.kind in "if" else list(spread(self.series.array, 20))

    @cached_property
    def numbers(self) -> NDArray[Any]:
        """Roughly its values; NaN for text."""
        if self.kind in "if":
            return self.series.to_numpy()
        if self.is_wordy:
            return np.full(len(self.frame), np.nan)
        return np.array(list(map(rough_value, self.texts)))

    @cached_property
    def is_wordy(self) -> bool:
        numbers = sum(map(is_number, self.sample))
        return len(self.sample) - numbers - sum(map(is_missing, self.sample)) > numbers

    @cached_property
    def is_blank(self) -> bool:
        return self.kind not in "if" and not any(map(str.strip, self.texts))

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
        return own[0] in (0, 1) and np.array_equal(own, own[0] + np.arange(len(own)))

    @cached_property
    def is_irregular(self) -> bool:
        """Whether its first rows already show learned values, which spares a look at all."""
        if self.kind != "f":
            return False
        with np.errstate(all="ignore"):
            return len(np.unique(np.diff(self.numbers[:201]).astype(np.float32))) > 150

    @cached_property
    def factorized(self) -> tuple[NDArray[np.intp], Any]:
        cells = self.numbers if self.kind in "if" else self.series.array
        return pd.factorize(cells, use_na_sentinel=False)

    @property
    def levels(self) -> int:
        return len(self.factorized[1])

    def fill_down(self) -> None:
        """A spreadsheet writes a merged cell once, as pandas does the outer levels of an index."""
        if self.kind not in "if" and (self.series == "").any():
            self.series = self.series.replace("", None).ffill().fillna("")
            for cached in vars(self).keys() - {"frame", "place", "name", "kind", "title", "series"}:
                delattr(self, cached)


def row_codes(columns: list[Column]) -> NDArray[np.intp]:
    """Equal for rows that are equal in these columns, and numbered as first met."""
    codes = columns[0].factorized[0]
    for column in columns[1:]:
        codes = pd.factorize(codes * column.levels + column.factorized[0])[0]
    return codes


def is_key(columns: list[Column]) -> bool:
    """Whether these columns tell the rows apart."""
    return bool(columns) and bool(row_codes(columns).max() + 1 == len(columns[0].frame))


def repeats(columns: list[Column]) -> bool:
    """Whether these columns, an index aside, name some state on several rows."""
    columns = columns[bool(columns) and columns[0].is_index :]
    return bool(columns) and not is_key(columns)
