"""What is kept of one run."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import model_validator

from qtviz.runs.settings import Settings

POINTS = 50
"""The most points in a curve."""


class Line(NamedTuple):
    """A winning line in chess."""

    colour: str
    moves: int
    found: int
    """The game, counted from 1."""
    played: int


class Outcome(Settings):
    measures: dict[str, float | None]
    """None where a run has no value, as with retrievals by a team that has no cases."""
    x: tuple[int, ...]
    curves: dict[str, tuple[float, ...]]
    lines: tuple[Line, ...] = ()

    @model_validator(mode="after")
    def _aligned(self) -> Self:
        if not self.x or any(len(curve) != len(self.x) for curve in self.curves.values()):
            raise ValueError("Its curves differ in length")
        return self


def block_ends(games: int, round_: int) -> NDArray[np.int64]:
    """The games, from 1, at which a curve has its points: after whole rounds, and at the end."""
    size = round_ * -(-games // (POINTS * round_))
    return np.append(np.arange(size, games, size), games)


def block_means(values: NDArray[np.float64], ends: NDArray[np.int64]) -> list[float]:
    means = np.diff(np.cumsum(values)[ends - 1], prepend=0) / np.diff(ends, prepend=0)
    return list(means.tolist())


def fifth(games: int) -> int:
    return max(1, games // 5)
