"""A table of text cells, and what its columns are like."""

from dataclasses import dataclass, replace
from itertools import pairwise
from operator import itemgetter
from typing import Self

import numpy as np
from numpy.typing import NDArray

from qtviz.files.tables.numbers import is_number, is_text, is_whole, rough_value

TOP = 50
"""How far down a header may be, and how many rows show what the others are like."""
_SAMPLE = 100

Row = list[str]


@dataclass
class Frame:
    """Rows of equal length."""

    header: Row | None
    rows: list[Row]
    lines: list[int]

    def column(self, place: int) -> list[str]:
        return [row[place] for row in self.rows]

    def sample(self, place: int) -> list[str]:
        """A column's cells in evenly spread rows, the same rows for each column."""
        return [row[place] for row in self.rows[:: 1 + len(self.rows) // _SAMPLE]]

    def numbers(self, start: int, stop: int) -> NDArray[np.float64]:
        """Roughly the values of these columns in the sampled rows; NaN for text."""
        return np.array([list(map(rough_value, self.sample(n))) for n in range(start, stop)]).T

    def is_wordy(self, place: int) -> bool:
        cells = self.sample(place)
        return sum(map(is_text, cells)) > sum(map(is_number, cells))

    def has_fractions(self, place: int) -> bool:
        return any(rough_value(cell) % 1 > 0 for cell in self.sample(place))

    def is_spacer(self, place: int) -> bool:
        return not self.name(place) and not any(row[place].strip() for row in self.rows)

    def is_index(self, place: int) -> bool:
        """Whether the column counts the rows, from 0 or 1."""
        first = rough_value(self.rows[0][place])
        return first in (0, 1) and all(
            rough_value(row[place]) == number for number, row in enumerate(self.rows, int(first))
        )

    def is_key(self, stop: int, start: int = 0) -> bool:
        """Whether these columns tell the rows apart."""
        return len(set(map(itemgetter(*range(start, stop)), self.rows))) == len(self.rows)

    def repeats(self, stop: int) -> bool:
        """Whether these first columns, an index aside, name some state on several rows."""
        start = int(self.is_index(0))
        return start < stop and not self.is_key(stop, start)

    def name(self, place: int) -> str:
        return self.header[place] if self.header else ""

    def only(self, places: list[int]) -> Self:
        """These columns, in this order."""
        if places == list(range(len(self.rows[0]))):
            return self
        rows = [[row[place] for place in places] for row in self.rows]
        return replace(self, header=self.header and list(map(self.name, places)), rows=rows)


def spread(rows: list[Row]) -> list[Row]:
    return rows[:: 1 + len(rows) // TOP]


def filled_cells(row: Row) -> Row:
    return [cell for cell in row if cell.strip()]


def counts_up(cells: Row) -> bool:
    """Whether these are whole numbers that go up by one."""
    return all(map(is_whole, cells)) and all(
        rough_value(b) - rough_value(a) == 1 for a, b in pairwise(cells)
    )
