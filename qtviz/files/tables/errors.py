"""Why a table file is refused, and the limits on its size."""

import math
from collections.abc import Iterable, Sequence

MAX_CELLS = 100_000_000
"""Cases × states × actions, in a file and in all."""
MAX_LISTED_CELLS = 20_000_000
"""In one text file, sheet, JSON file or pickle of lists, where a cell may be a Python object."""
MAX_LABELS = 5_000_000
"""States, and likewise actions."""
MAX_CASES = 200_000
MAX_DEPTH = 32

TOO_DEEP = f"It is nested deeper than the limit of {MAX_DEPTH}."
RESAVE = 'Save the table alone, with numpy.save("q.npy", table) or as CSV or JSON.'


class TableError(Exception):
    """Why a file gives no table, in sentences that follow its name. A folder skips such a file."""

    def __init__(self, cause: str, advice: str = "") -> None:
        """The advice is about files and their options, so it is not for a caller's own tables."""
        super().__init__(f"{cause} {advice}".strip())
        self.cause = cause


class AmbiguousTableError(TableError):
    """The file can be read in more than one way. It is never skipped."""


class LimitError(TableError):
    """The file is past a limit. It is never skipped."""


def check_size(shape: Iterable[int], limit: int = MAX_CELLS) -> None:
    cells = math.prod(shape)
    if cells > limit:
        size = f"{cells:,}" if cells < 10**18 else "far too many"
        raise LimitError(f"It comes to {size} cells, and the limit is {limit:,}.")


def listed(names: Sequence[str]) -> str:
    """The first few names, quoted, for a message."""
    return ", ".join(repr(name[:40]) for name in names[:5]) + (", …" if len(names) > 5 else "")
