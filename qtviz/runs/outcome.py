"""What a study measures in one run, and keeps of it."""

import math
from typing import NamedTuple, Self

import numpy as np
from pydantic import model_validator

from qtviz.runs.rows import Floats, Ints
from qtviz.runs.settings import Settings

POINTS = 50
"""The most points in a curve."""


class Measure(NamedTuple):
    label: str
    meaning: str
    percent: bool = True
    decimals: int = 1
    yes_or_no: bool = False
    """Whether each run's value is 1 or 0."""
    limits: tuple[float, float] = (0, 1)
    """No value lies outside these."""

    @classmethod
    def count_of(cls, label: str, meaning: str) -> Self:
        return cls(label, meaning, percent=False, limits=(0, math.inf))

    def format(self, value: float, *, signed: bool = False) -> str:
        """A value as people read it. The difference of two percentages is in points."""
        if math.isnan(value):
            return "–"
        shown = (100 * value if self.percent else value) + 0.0
        text = f"{shown:{'+' * signed},.{self.decimals}f}".replace("-", "−")
        return text + "%" * (self.percent and not signed)


class Outcome(Settings):
    measures: dict[str, float | None]
    """None where a run has no value, as with retrievals by a team that has no cases."""
    x: tuple[int, ...]
    curves: dict[str, tuple[float, ...]]
    lines: tuple[tuple[str | int | float, ...], ...] = ()
    """The run's rows of `lines.csv`, under its spec's `LINE_COLUMNS`."""

    @model_validator(mode="after")
    def _check_lengths(self) -> Self:
        if not self.x or any(len(curve) != len(self.x) for curve in self.curves.values()):
            raise ValueError("Its curves differ in length")
        return self


def block_ends(games: int, round_: int) -> Ints:
    """The games, from 1, at which a curve has its points: after whole rounds, and at the end."""
    size = round_ * -(-games // (POINTS * round_))
    return np.append(np.arange(size, games, size), games)


def block_means(values: Floats, ends: Ints) -> list[float]:
    """The mean of the values since the point before, at each point."""
    means = np.diff(np.cumsum(values)[ends - 1], prepend=0) / np.diff(ends, prepend=0)
    return list(means.tolist())


def running_means(values: Floats, ends: Ints) -> list[float]:
    """The mean of all values so far, at each point."""
    return list((np.cumsum(values)[ends - 1] / ends).tolist())


def fifth(games: int) -> int:
    return max(1, games // 5)
