"""Windows that are counted in episodes, and are judged by their mean return against a par."""

from typing import NamedTuple, TypedDict

import numpy as np

from qtviz.agents.kernels.cbretaliate import extend_window
from qtviz.agents.kernels.state import QLearner, Window
from qtviz.qcases.base import UNKNOWN
from qtviz.runs.kernels.jit import entry
from qtviz.runs.rows import Floats, Ints, RowArray, as_int64, new_rows


class Tally(TypedDict):
    episodes: int
    earlier_return: float
    """The sum of the returns of the episodes before the window."""
    par: float
    """NaN stands for the mean of those returns."""


class RecentEpisodes(NamedTuple):
    """The last window's episodes. Episode e is at place `e % window`."""

    returns: Floats
    first_steps: Ints
    tally: RowArray[Tally]


def recent_episodes(
    window: int, par: float | None, returns: Floats, last_steps: Ints
) -> RecentEpisodes:
    """Restore the window, given the return and the last step of every episode so far."""
    recent = RecentEpisodes(np.zeros(window), np.zeros(window, np.int64), new_rows(Tally, 1))
    inside = np.arange(max(len(returns) - window, 0), len(returns))
    recent.returns[inside % window] = returns[inside]
    recent.first_steps[inside % window] = np.append(0, last_steps + 1)[inside]
    # Unlike `sum`, `cumsum` adds in the kernel's order.
    earlier = np.append(0.0, returns[: len(returns) - len(inside)]).cumsum()[-1]
    recent.tally[:] = (len(returns), earlier, np.nan if par is None else par)
    return recent


@entry
def add_episode(
    q: QLearner, recent: RecentEpisodes, first_step: int, last_step: int, total: float
) -> bool:
    """Add the episode that ends with this step, and say whether there is a window to judge.

    A whole window must pass after a store or a retrieval. With `retrieve_once`, a loss soon after
    a store is judged at once, because each episode with the wrong table is costly.
    """
    settings, counters, tally, size = (
        q.settings[0],
        q.counters[0],
        recent.tally[0],
        len(recent.returns),
    )
    place = tally["episodes"] % size
    tally["earlier_return"] += recent.returns[place]
    recent.returns[place], recent.first_steps[place] = total, first_step
    tally["episodes"] += 1
    is_full = extend_window(settings, counters, last_step, False)
    if tally["episodes"] < size + np.isnan(tally["par"]):
        return False
    if is_full or settings.living_cases or not settings.retrieve_once:
        return is_full
    window = last_window(recent, last_step, as_int64(UNKNOWN))
    return window.points < window.par and window.first_step > counters["retrieved_step"]


@entry
def last_window(recent: RecentEpisodes, last_step: int, context: int) -> Window:
    """The window that `add_episode` has just completed."""
    tally, size, total = recent.tally[0], len(recent.returns), 0.0
    count, par = tally["episodes"], tally["par"]
    for episode in range(count - size, count):
        total += recent.returns[episode % size]
    if np.isnan(par):
        par = tally["earlier_return"] / (count - size)
    first_step, latest = recent.first_steps[count % size], recent.first_steps[(count - 1) % size]
    return Window(first_step, last_step, total / size, par, count - 1, last_step - latest, context)
