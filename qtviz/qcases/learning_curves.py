"""The curves of a run or of groups of runs, and the sentence that says when they converged."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from qtviz.qcases.base import UNKNOWN
from qtviz.qcases.convergence import Convergence, Floats, RunSummary
from qtviz.qcases.groups import Grouping
from qtviz.runs.estimates import estimate
from qtviz.runs.formatting import counted, number

_MAX_MEAN_VALUES = 2_000_000
_MAX_GROUPS_NAMED = 4


class RunGroup(NamedTuple):
    title: str
    code: int
    """Its place in the grouping; UNKNOWN for all the runs, or for those that lack the feature."""
    runs: Sequence[RunSummary]


class Curve(NamedTuple):
    times: Floats
    values: Floats
    band: tuple[Floats, Floats] | None = None
    """The 95% confidence interval of a mean."""


class GroupCurves(NamedTuple):
    mean: Curve | None
    """Only over the stretch that all the runs cover, so that no run's end can move it."""
    rest: list[Curve]
    """The parts of single runs that lie outside that stretch."""


def group_runs(found: Convergence, grouping: Grouping | None = None) -> list[RunGroup]:
    """All runs form one group unless the grouping keeps each run whole."""
    if grouping is None or any(np.ptp(grouping.codes[run.cases]) for run in found.runs):
        return [RunGroup("", UNKNOWN, found.runs)]
    groups: dict[int, list[RunSummary]] = {}
    for run in found.runs:
        groups.setdefault(int(grouping.codes[run.cases[0]]), []).append(run)
    if len(groups) == 1:
        return [RunGroup("", UNKNOWN, found.runs)]
    titles = dict(enumerate(grouping.titles)) | {UNKNOWN: f"no {grouping.name}"}
    return [RunGroup(titles[code], code, groups[code]) for code in titles if code in groups]


def group_curves(times: Floats, values: Floats, runs: Sequence[RunSummary]) -> GroupCurves:
    """`times` and `values` have an entry per case. A run is interpolated between its values."""
    known = [run.cases[~np.isnan(values[run.cases])] for run in runs]
    curves = [Curve(times[cases], values[cases]) for cases in known if len(cases)]
    if len(curves) < 2:
        return GroupCurves(next(iter(curves), None), [])
    start, end = max(c.times[0] for c in curves), min(c.times[-1] for c in curves)
    if start > end:
        return GroupCurves(None, curves)
    shared = np.unique(np.concatenate([curve.times for curve in curves]))
    shared = shared[(start <= shared) & (shared <= end)]
    if len(shared) > (most := max(_MAX_MEAN_VALUES // len(curves), 2)):
        shared = shared[np.linspace(0, len(shared) - 1, most).astype(int)]
    mean = estimate(np.column_stack([np.interp(shared, c.times, c.values) for c in curves]))
    rest = []
    for curve in curves:
        before, after = curve.times[curve.times < start], curve.times[curve.times > end]
        for outside in (np.append(before, start), np.append(end, after)):
            if len(outside) > 1:
                rest.append(Curve(outside, np.interp(outside, curve.times, curve.values)))
    band = np.fmin(mean.low, mean.mean), np.fmax(mean.high, mean.mean)  # none if all are equal
    return GroupCurves(Curve(shared, mean.mean, band), rest)


def settling_time(found: Convergence, run: RunSummary) -> float | None:
    """From when on the policy stayed the same but for negligible switches, if it has settled."""
    case = run.cases[0] if run.last_real_change is None else run.last_real_change
    return float(found.clock.times[case]) if run.settled else None


def summary_of(found: Convergence, groups: Sequence[RunGroup] = ()) -> str:
    """When the policy converged, in a sentence or two."""
    if len(found.runs) == 1:
        return _of_one_run(found, found.runs[0])
    if not 1 < len(groups) <= _MAX_GROUPS_NAMED:
        groups = [RunGroup("", UNKNOWN, found.runs)]
    text = f"The policy settled {'; '.join(_of_group(found, group) for group in groups)}."
    if blank := sum(run.tolerance == 0 for run in found.runs):
        text += f" {counted(blank, 'run')} learned nothing: all values are equal."
    return text


def _of_group(found: Convergence, group: RunGroup) -> str:
    times = [time for run in group.runs if (time := settling_time(found, run)) is not None]
    text = f"in {len(times):,} of {counted(len(group.runs), 'run')}"
    text += f" with {group.title}" if group.title else ""
    if not times:
        return text
    first, last = min(times), max(times)
    if first == last:
        return f"{text}, at {found.clock.moment(last)}"
    return f"{text}, between {found.clock.moment(first)} and {last:,.15g}"


def _of_one_run(found: Convergence, run: RunSummary) -> str:
    def moment(case: int) -> str:
        return found.clock.moment(found.clock.times[case])

    first, last = run.cases[[0, -1]].tolist()
    end = f"{found.clock.times[last]:,.15g}"
    if run.tolerance == 0:
        return f"Nothing was learned: all values are equal at {moment(last)}."
    if run.last_change is None:
        if not (found.largest_change[run.cases] > 0).any():
            return f"The table never changed from {moment(first)} to {end}."
        text = f"The policy never changed from {moment(first)} to {end}."
    elif not run.settled:
        states = counted(int(found.changed_states[run.last_change]), "state")
        when = moment(run.last_change)
        if run.last_real_change == last:
            return f"The policy has not settled: it changed in {states} at the very end, {when}."
        return f"The policy may not have settled: it last changed at {when} of {end}, in {states}."
    elif run.last_change == run.last_real_change:
        text = f"The policy last changed at {moment(run.last_change)}, and held to {moment(last)}."
    else:
        since = first if run.last_real_change is None else run.last_real_change
        text = (
            f"The policy settled at {moment(since)} of {end}. It has since switched only between "
            f"actions whose final values are within {number(run.tolerance, 2)}."
        )
    if (moving := found.largest_change[last]) > run.tolerance:
        text += f" Q-values still moved by up to {number(moving, 2)} at the last checkpoint."
    return text
