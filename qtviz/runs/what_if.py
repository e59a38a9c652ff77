"""Continuations from one moment, with and without something, on common seeds."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Integral

import numpy as np

from qtviz.runs.errors import SettingError
from qtviz.runs.estimates import Estimate, estimate
from qtviz.runs.formatting import counted, number
from qtviz.runs.rows import Floats

BAND = 0.8
"""The share of the continuations that a band holds."""


@dataclass(frozen=True, eq=False)
class WhatIf:
    """Row i of both arrays was played on the same seed. More is better."""

    taken: Floats
    """Shape (seeds, 1 + steps): the measure at the moment itself, and after each further step."""
    other: Floats
    """The same for the alternative."""
    names: tuple[str, str]
    """Of the two, as they read within a sentence: "case 12", "the table that it replaced"."""
    measure: str
    """Such as "lead in points"."""
    step_name: str

    def __repr__(self) -> str:
        return f"<WhatIf: {self.sentence}>"

    @cached_property
    def difference(self) -> Estimate:
        """The mean paired difference after the last step, with its 95% interval."""
        return estimate(self.taken[:, -1] - self.other[:, -1])

    @property
    def sentence(self) -> str:
        """It names a winner only if the interval leaves out 0."""
        seeds, (_, mean, low, high) = len(self.taken), map(float, self.difference)
        taken, other = self.names
        after = f"After {counted(self.taken.shape[1] - 1, self.step_name)}, the {self.measure} is"
        pairs = f"{counted(seeds, 'pair')} of continuations"
        evidence = f"95% interval {_signed(low)} to {_signed(high)}; {pairs}"
        if np.isnan(low):
            evidence = f"in all {pairs}" if seeds > 1 else pairs
            if mean == 0:
                return f"{after} the same with {taken} as with {other} ({evidence})."
        if low <= 0 <= high:
            return (
                f"{after} not clearly different with {taken} than with {other}: "
                f"{_signed(mean)} ({evidence})."
            )
        way = "higher" if mean > 0 else "lower"
        return f"{after} {way} with {taken} than with {other}: {_signed(mean)} ({evidence})."


def checked_count(name: str, value: int | None, usual: int, most: int) -> int:
    if value is None:
        return usual
    if not isinstance(value, Integral) or not 1 <= value <= most:
        raise SettingError(f"{name} cannot be {value!r}: it must be from 1 to {most:,}.")
    return int(value)


def band(continuations: Floats) -> tuple[Floats, Floats]:
    """The lower and the upper edge of the middle `BAND` of them, at each step."""
    low, high = np.quantile(continuations, [(1 - BAND) / 2, (1 + BAND) / 2], axis=0)
    return low, high


def _signed(value: float) -> str:
    return number(value, max(2, len(f"{abs(value):.0f}")), signed=True)
