"""A table as one file holds it, the account of how it was read, and the limits on its size."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from qtviz.files.tables.options import ReadOptions
from qtviz.runs.progress import Progress, silent

MAX_CELLS = 100_000_000
"""Cases × states × actions, in a file and in all."""
MAX_LISTED_CELLS = 20_000_000
"""In one text file, sheet, JSON file or pickle of lists, where each cell is a Python object."""
MAX_LABELS = 5_000_000
"""States, and likewise actions."""
MAX_CASES = 200_000
MAX_DEPTH = 32

TOO_DEEP = f"It is nested deeper than the limit of {MAX_DEPTH}."
RESAVE = 'Save the table alone, with numpy.save("q.npy", table) or as CSV or JSON.'


class Unreadable(Exception):
    """Why a file gives no table, in sentences that follow its name."""


class Unclear(Unreadable):
    """The file may well hold a table, but it is ambiguous or past a limit."""


@dataclass(frozen=True, eq=False)
class Table:
    values: NDArray[Any]
    """Shape (states, actions), or (checkpoints, states, actions). NaN is missing."""
    states: Sequence[str] | None = None
    actions: Sequence[str] | None = None
    grid: tuple[int, ...] = ()
    part: str = ""
    """Its sheet or member, in a file of several tables."""
    maybe_turned: bool = False
    """Whether nothing but its labels and shape says that its rows are states."""

    @property
    def stack(self) -> NDArray[Any]:
        """Shape (cases, states, actions)."""
        return self.values if self.values.ndim == 3 else self.values[None]


@dataclass
class Reading:
    """How one file was read."""

    path: Path
    options: ReadOptions
    """As given, with the automatic choices that this file needed filled in."""
    notes: list[str] = field(default_factory=list)
    """Short sentences for the user."""
    skipped: bool = False
    """Whether the file, found in a folder, gave no case. The notes say why."""
    left_out: list[str] = field(default_factory=list)
    """The names of its columns that are no actions."""
    doubtful: list[str] = field(default_factory=list)
    """The names of its columns that are read as actions for want of any sign to the contrary."""
    progress: Progress = field(default=silent, repr=False, compare=False)
    """Told how far the file has been read, while it is."""

    def say(self, note: str) -> None:
        if note not in self.notes[-20:]:
            self.notes.append(note)

    def settle(self, **choices: Any) -> None:
        self.options = self.options.model_copy(update=choices)


def read_alike(readings: Iterable[Reading]) -> dict[str, list[str]]:
    """By the words for how they were read, the files' names."""
    alike: dict[str, list[str]] = {}
    for reading in readings:
        alike.setdefault(" ".join(reading.notes), []).append(reading.path.name)
    return alike


def check_size(shape: Iterable[int], limit: int = MAX_CELLS) -> None:
    cells = math.prod(shape)
    if cells > limit:
        size = f"{cells:,}" if cells < 10**18 else "far too many"
        raise Unclear(f"It comes to {size} cells, and the limit is {limit:,}.")


def listed(names: Sequence[str]) -> str:
    """The first few, quoted."""
    return ", ".join(repr(name[:40]) for name in names[:5]) + (", …" if len(names) > 5 else "")


def natural_key(name: str) -> tuple[list[str | tuple[int, str]], str]:
    """Sorts q2 before q10, whatever the letter case."""
    parts: list[Any] = re.split(r"([0-9]+)", name.casefold())
    parts[1::2] = [(len(digits.lstrip("0")), digits.lstrip("0")) for digits in parts[1::2]]
    return parts, name
