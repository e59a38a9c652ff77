"""A run's episodes and the turns of its contexts, read from the record."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qtviz.gym.schema import Ending, GymRun, context_names, scenario_of
from qtviz.runs.estimates import round_means, trailing_mean
from qtviz.runs.rows import Floats, Ints


class Turn(NamedTuple):
    """A stretch of episodes in one context."""

    context: int
    episodes: range


@dataclass(frozen=True, eq=False)
class Episodes:
    """One entry for each finished episode."""

    contexts: Ints
    """Places in `context_names`."""
    returns: Floats
    steps: Ints
    terminated: NDArray[np.bool_]
    """Otherwise it was truncated."""
    ends: Ints
    """The cursor at each episode's end."""

    def __len__(self) -> int:
        return len(self.ends)

    @property
    def turns(self) -> list[Turn]:
        """Two turns in a row of the same context count as one."""
        firsts = np.flatnonzero(np.diff(self.contexts, prepend=-1)).tolist()
        spans = zip(firsts, [*firsts[1:], len(self)], strict=False)
        return [Turn(int(self.contexts[first]), range(first, stop)) for first, stop in spans]

    def containing(self, steps: Ints) -> Ints:
        """The episode of each of these steps, such as those of the record's events."""
        return np.searchsorted(self.ends, steps, side="right")


def episodes_of(run: GymRun, cursor: int | None = None) -> Episodes:
    """The episodes that were over when `cursor` steps had been played; by default, all."""
    games = run.record["games"].between(0, run.steps if cursor is None else cursor)
    ends = games["step"].astype(np.int64) + 1
    return Episodes(
        contexts=games["context"].astype(np.int64),
        returns=games["total_reward"].copy(),
        steps=np.diff(ends, prepend=0),
        terminated=games["ending"] == Ending.TERMINATED,
        ends=ends,
    )


def round_episodes(run: GymRun) -> int:
    """How many episodes give each context one turn; 1 if there is only one context."""
    contexts = len(context_names(run)) if "scenario" in run.about else 1
    return contexts * scenario_of(run).switch_every if contexts > 1 else 1


def returns_by_round(run: GymRun, episodes: Ints, least: int) -> Floats:
    """The mean return up to these episodes, counted from 1, over the last whole rounds of contexts.

    As many rounds are averaged as hold `least` episodes. A run that has not finished a round
    has no order to hide, and gets a plain trailing mean.
    """
    played, size = episodes_of(run), round_episodes(run)
    if not 1 < size <= len(played):
        return trailing_mean(played.returns, least)[episodes - 1]
    kinds = played.contexts if scenario_of(run).order == "random" else None
    return round_means(played.returns, size, least, kinds)[episodes - 1]
