"""A table of cells, and what its columns are like."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from qtviz.files.tables.numbers import count_text, is_number, is_whole, rough_value, rough_values
from qtviz.files.tables.rows import Cell, Row, stride

_SAMPLE = 100


@dataclass(frozen=True)
class Frame:
    header: Row | None
    cells: NDArray[np.object_]
    """Shape (height, width)."""
    lines: NDArray[np.intp]
    spell: Callable[[Cell], str]

    @property
    def height(self) -> int:
        return len(self.cells)

    @property
    def width(self) -> int:
        return int(self.cells.shape[1])

    @property
    def sampled(self) -> NDArray[np.object_]:
        """Evenly spread rows."""
        return self.cells[stride(self.height, _SAMPLE)]

    def name(self, place: int) -> str:
        return self.header[place] if self.header else ""

    def title(self, place: int) -> str:
        return self.name(place) or f"column {place + 1}"

    def column(self, place: int) -> list[str]:
        return list(map(self.spell, self.cells[:, place].tolist()))

    def sample(self, place: int) -> list[str]:
        return list(map(self.spell, self.sampled[:, place].tolist()))

    def numbers(self, start: int, stop: int) -> NDArray[np.float64]:
        """Roughly the values of these columns in the sampled rows; NaN for text."""
        return rough_values(self.sampled[:, start:stop])

    def levels(self, place: int) -> int:
        """How many different cells the column has."""
        return len(set(self.cells[:, place].tolist()))

    def is_wordy(self, place: int) -> bool:
        cells = self.sample(place)
        words = count_text(cells)
        return 2 * words > len(cells) or (words > 0 and words > sum(map(is_number, cells)))

    def is_whole(self, place: int) -> bool:
        return all(map(is_whole, map(self.spell, self.sampled[:, place])))

    def has_fractions(self, place: int) -> bool:
        return any(rough_value(cell) % 1 > 0 for cell in self.sampled[:, place])

    def is_spacer(self, place: int) -> bool:
        return not self.name(place) and not any(str(c).strip() for c in self.cells[:, place])

    def is_index(self, place: int) -> bool:
        """Whether the column counts the rows, from 0 or 1."""
        cells = self.cells[:, place]
        first = rough_value(cells[0])
        if first not in (0, 1) or rough_value(cells[-1]) != first + self.height - 1:
            return False
        return bool((np.diff(rough_values(cells)) == 1).all())

    def is_key(self, stop: int, start: int = 0) -> bool:
        """Whether these columns tell the rows apart."""
        if stop == start + 1:
            return self.levels(start) == self.height
        return len(set(zip(*self.cells[:, start:stop].T.tolist(), strict=True))) == self.height

    def repeats(self, stop: int) -> bool:
        """Whether these first columns, an index aside, name some state on several rows."""
        start = int(self.is_index(0))
        return start < stop and not self.is_key(stop, start)

    def only(self, places: list[int]) -> Self:
        """These columns, in this order."""
        if places == list(range(self.width)):
            return self
        header = self.header and list(map(self.name, places))
        return replace(self, header=header, cells=self.cells[:, places])
