"""The context at any step of a Gymnasium run, and how the window after it went."""

import numpy as np

from qtviz.gym.schema import GymRun, context_names, scenario_of
from qtviz.runs.rows import Floats, Ints


def situations_at(run: GymRun, steps: Ints) -> Ints:
    """See `Game.situations_at`."""
    labels = np.array([run.about["cases"]["opponents"].index(n) for n in context_names(run)])
    return np.asarray(labels[run.record["steps"].take(steps)["context"]])


def next_windows(run: GymRun, steps: Ints) -> Floats:
    """See `Game.next_windows`. Without a par, a window must beat the mean return before it."""
    episodes, window, par = run.record["games"], run.settings.window, scenario_of(run).par
    totals = np.append(0.0, episodes.column("total_reward").cumsum())
    first = np.searchsorted(episodes.column("step"), steps, "right")
    means = (totals[(first + window).clip(max=len(episodes))] - totals[first]) / window
    pars = totals[first] / first.clip(1) if par is None else np.full(len(steps), par)
    whole = first + window <= len(episodes)
    return np.where(whole[:, None], np.column_stack([means, pars]), np.nan)
