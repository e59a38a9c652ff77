"""The rows of a text file, a sheet or a list, before the table among them is found."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

TOP = 50
"""How far down a header may be, and how many rows show what the others are like."""
_SAMPLED_CELLS = 5000

Row = list[str]
Cell = str | float
"""A number that a file holds as a float is spelled only if it is asked for as text."""


@dataclass(frozen=True)
class Rows:
    """Rows of any lengths above 0. Their cells lie end to end, and picking rows copies none."""

    cells: NDArray[np.object_]
    starts: NDArray[np.intp]
    lengths: NDArray[np.intp]
    lines: NDArray[np.intp]
    """Each row's line in the file, from 1."""
    spell: Callable[[Cell], str] = str

    @classmethod
    def of(cls, numbered: Iterable[tuple[int, Sequence[Cell]]]) -> Self:
        """From each row's line and cells."""
        cells: list[Cell] = []
        lines, ends = [], [0]
        for line, row in numbered:
            cells += row or [""]
            lines.append(line)
            ends.append(len(cells))
        bounds, flat = np.array(ends), np.fromiter(cells, object, len(cells))
        return cls(flat, bounds[:-1], np.diff(bounds), np.array(lines, np.intp))

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, place: int) -> Row:
        start = self.starts.item(place)
        return list(map(self.spell, self.cells[start : start + self.lengths.item(place)].tolist()))

    def __iter__(self) -> Iterator[Row]:
        return map(self.__getitem__, range(len(self)))

    def take(self, chosen: Any) -> Self:
        """The rows that a slice, a mask or a list of places picks."""
        starts, lengths, lines = self.starts[chosen], self.lengths[chosen], self.lines[chosen]
        return replace(self, starts=starts, lengths=lengths, lines=lines)

    def after(self, count: int) -> Self:
        return self.take(slice(count, None))

    def without(self, places: list[int]) -> Self:
        return self.take(np.delete(np.arange(len(self)), places)) if places else self

    def spread(self) -> list[Row]:
        """A sample of evenly spread rows; fewer of them if they are very long."""
        count = max(10, min(TOP, _SAMPLED_CELLS // int(self.lengths.max(initial=1))))
        return list(self.take(stride(len(self), count)))

    def columns(self, start: int, stop: int) -> NDArray[np.object_]:
        """Shape (rows, stop − start), of cells that every row has. A view, if rows lie evenly."""
        windows = sliding_window_view(self.cells[start:], stop - start, writeable=True)
        steps = np.diff(self.starts)
        if len(steps) and steps.min() == steps.max():
            return windows[self.starts[0] : self.starts[-1] + 1 : steps[0]]
        return windows[self.starts]

    def is_filled(self, place: int) -> bool:
        """Whether any row has something in this column."""
        cells = map(self.cells.item, self.starts[self.lengths > place] + place)
        return any(self.spell(cell).strip() for cell in cells)


def stride(size: int, count: int) -> slice:
    """Picks about `count` of `size` items, evenly spread."""
    return slice(None, None, 1 + size // count)


def filled_cells(row: Row) -> Row:
    return list(filter(str.strip, row))
