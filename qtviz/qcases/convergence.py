"""How the tables of each run change from checkpoint to checkpoint, and when its policy settles."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.base import UNKNOWN, CaseBase
from qtviz.qcases.checkpoints import find_runs
from qtviz.qcases.clock import Clock, clock_of
from qtviz.qcases.tables import QTables, best_actions
from qtviz.runs.progress import Progress, silent

Floats = NDArray[np.float64]
Cases = NDArray[np.int64]

NO_CHECKPOINTS = (
    "These cases are not checkpoints of a run. Record some with a Recorder, read an array as a "
    "series, or give the cases a feature called run."
)
QUIET_SHARE, QUIET_CHECKPOINTS = 0.2, 3
"""A policy has settled if it held for the last so much of its run, and for so many checkpoints."""
NEGLIGIBLE = 1e-4
"""As a share of the final table's range: a difference between values that decides nothing."""

_BLOCK_VALUES = 250_000


class RunSummary(NamedTuple):
    cases: Cases
    """The run's checkpoints, in order."""
    last_change: int | None
    """The last of them at which any state's best actions changed."""
    last_real_change: int | None
    """The same, leaving out switches between actions whose final values are negligibly apart."""
    tolerance: float
    """The largest negligible difference; 0 if all of the final values are equal."""
    settled: bool


@dataclass(frozen=True, eq=False)
class Convergence:
    """The arrays have an entry per case. Changes are NaN at a run's first checkpoint."""

    base: CaseBase
    clock: Clock
    codes: Cases
    """Each case's run."""
    changed_states: Floats
    """How many states have other best actions than at the checkpoint before. Ties count as sets."""
    largest_change: Floats
    """The largest absolute change in a Q-value since the checkpoint before."""
    distance: Floats
    """The root mean square difference from the run's final table."""
    logged: dict[str, Floats]
    """The numeric features that vary within a run, such as the return."""
    run_features: tuple[str, ...]
    """The features that differ only between runs, and so can group them."""
    runs: tuple[RunSummary, ...]
    """Those with two checkpoints or more."""
    recognised_from: str = ""


def measure_convergence(base: CaseBase, progress: Progress = silent) -> Convergence | None:
    """None unless some run has two checkpoints. The cases that a game stores are not checkpoints:
    retrieval replaces the table between them.
    """
    if len(base) < 2 or (base.origins["game"] != UNKNOWN).any():
        return None
    runs = find_runs(base)
    if runs.total == len(base):
        return None
    clock = clock_of(base, runs.codes)
    order = np.lexsort((clock.times, runs.codes))
    members = np.split(order, np.flatnonzero(np.diff(runs.codes[order])) + 1)
    members = [cases for cases in members if len(cases) > 1]
    measures, summaries, done = np.full((4, len(base)), np.nan), [], 0
    changed, largest, distance, regrets = measures
    for cases in members:
        final = base.tables.take(cases[-1:]).dense()[0]
        for block in _blocks(cases, base.tables):
            progress(done / len(base))
            changes, distance[block] = _compare(base.tables.take(block).dense(), final)
            changed[block[1:]], largest[block[1:]], regrets[block[1:]] = changes
            done += len(block) - 1
        span = np.nan_to_num(np.fmax.reduce(final, None) - np.fmin.reduce(final, None))
        summaries.append(_summary(cases, clock.times, changed, regrets, NEGLIGIBLE * float(span)))
    logged, between = _features(base, clock, members)
    return Convergence(
        base,
        clock,
        runs.codes,
        changed,
        largest,
        distance,
        logged,
        between,
        tuple(summaries),
        runs.recognised_from,
    )


def _blocks(cases: Cases, tables: QTables) -> list[Cases]:
    """Stretches that fit in the cache. Each begins with the last case of the one before."""
    size = max(_BLOCK_VALUES // (tables.shape[0] * tables.shape[1]), 4)
    return [cases[start : start + size + 1] for start in range(0, len(cases) - 1, size)]


def _compare(tables: Floats, final: Floats) -> tuple[tuple[Floats, Floats, Floats], Floats]:
    """For each step between consecutive tables: the states that changed, the largest change and
    the most that a changed state's old or new choice loses by the final table. Then each table's
    distance from the final one. A cell counts where both tables have it.
    """
    count, flat = len(tables), tables.reshape(len(tables), -1)
    # NumPy is many times faster along a long axis, so the actions go first in memory.
    best = best_actions(np.moveaxis(np.ascontiguousarray(np.moveaxis(tables, -1, 0)), 0, -1))
    steps, states = np.nonzero((best[1:] != best[:-1]).any(axis=-1))
    losses = np.fmax.reduce(final[states], axis=-1, keepdims=True) - final[states]
    chosen = best[steps, states] | best[steps + 1, states]
    appeared = ~best[steps, states].any(axis=-1) | ~best[steps + 1, states].any(axis=-1)
    lost = np.where(chosen, np.nan_to_num(losses, nan=np.inf), 0).max(axis=-1, initial=0)
    regrets = np.zeros(count - 1)
    np.maximum.at(regrets, steps, np.where(appeared, np.inf, lost))
    largest = np.fmax.reduce(np.abs(flat[1:] - flat[:-1]), axis=1)
    squares = np.square(flat - final.ravel())
    if np.isnan(means := squares.mean(axis=1)).any():
        shared = np.count_nonzero(~np.isnan(squares), axis=1)
        means = np.nansum(squares, axis=1) / np.where(shared, shared, np.nan)
    return (np.bincount(steps, minlength=count - 1).astype(float), largest, regrets), np.sqrt(means)


def _summary(
    cases: Cases, times: Floats, changed: Floats, regrets: Floats, tolerance: float
) -> RunSummary:
    changes, real = cases[changed[cases] > 0], cases[regrets[cases] > tolerance]
    since = times[real[-1] if len(real) else cases[0]]
    start, end = times[cases[[0, -1]]]
    settled = (
        tolerance > 0
        and end - since >= QUIET_SHARE * (end - start)
        and np.count_nonzero(times[cases] > since) >= QUIET_CHECKPOINTS
    )
    last, last_real = (int(each[-1]) if len(each) else None for each in (changes, real))
    return RunSummary(cases, last, last_real, tolerance, bool(settled))


def _features(
    base: CaseBase, clock: Clock, members: list[Cases]
) -> tuple[dict[str, Floats], tuple[str, ...]]:
    """The logged numbers, returns and rewards first; and the features of whole runs."""
    order, starts = np.concatenate(members), np.cumsum([0, *map(len, members[:-1])])
    logged, between = {}, []
    for index, feature in enumerate(base.features):
        values = base.feature_values[:, index]
        low, high = (extreme.reduceat(values[order], starts) for extreme in (np.fmin, np.fmax))
        if not (low < high).any():
            between += [feature.name] * bool(np.fmin.reduce(low) < np.fmax.reduce(high))
        elif not feature.levels and index != clock.feature:
            logged[feature.name] = values
    results = [n for n in logged if any(word in n.casefold() for word in ("return", "reward"))]
    return {name: logged[name] for name in (*results, *logged)}, tuple(between)
