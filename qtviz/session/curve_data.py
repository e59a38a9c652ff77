"""The curves of a whole run of tables, wherever its cursor is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from qtviz.qcases.convergence import Convergence
from qtviz.qcases.groups import Grouping, group_by
from qtviz.qcases.learning_curves import GroupCurves, RunGroup, group_curves, group_runs, summary_of
from qtviz.runs.estimates import trailing_mean
from qtviz.runs.rows import Floats

_SMOOTHED_FROM, _SMOOTHED_POINTS = 300, 100


class Measure(NamedTuple):
    title: str
    values: Floats
    """Each case's."""
    groups: list[GroupCurves]
    from_zero: bool = False
    log_unit: float = 0.0
    """If it needs a logarithmic scale, the least amount that is worth telling from 0."""
    smoothed: bool = False


@dataclass(frozen=True, eq=False)
class CurveData:
    convergence: Convergence
    summary: str
    grouping: Grouping | None
    groups: list[RunGroup]
    measures: list[Measure]


def curve_data(found: Convergence, logged: Sequence[str], by: str, bins: int) -> CurveData:
    """With these logged numbers first, and the runs grouped by the feature `by`, if any."""
    grouping = group_by(found.base, by, bins=bins) if by else None
    groups = group_runs(found, grouping)

    def curves(values: Floats) -> list[GroupCurves]:
        return [group_curves(found.clock.times, values, group.runs) for group in groups]

    measures = []
    for name in logged:
        values = found.logged[name]
        window, smooth = _smoothed(values, found)
        title = f"{name} (mean of the last {window:,} values)" if window > 1 else name
        measures.append(Measure(title, values, curves(smooth), smoothed=window > 1))
    # A final table's distance from itself would draw a plunge at the end of every run.
    unfinished = found.distance.copy()
    unfinished[[run.cases[-1] for run in found.runs]] = np.nan
    for title, values, drawn in (
        ("States whose best action changed", found.changed_states, found.changed_states),
        ("Largest change in Q", found.largest_change, found.largest_change),
        ("Root mean square distance from the final table", found.distance, unfinished),
    ):
        unit = _log_unit(drawn)
        name = f"{title} (log scale)" if unit else title
        measures.append(Measure(name, values, curves(drawn), from_zero=True, log_unit=unit))
    return CurveData(found, summary_of(found, groups), grouping, groups, measures)


def _log_unit(amounts: Floats) -> float:
    """0 unless most of the amounts would be lost at the foot of a linear scale."""
    positive = amounts[amounts > 0]
    if not len(positive) or np.median(positive) > positive.max() / 10:
        return 0.0
    return 10.0 ** math.floor(math.log10(max(positive.min(), positive.max() / 1000, 1e-300)))


def _smoothed(values: Floats, found: Convergence) -> tuple[int, Floats]:
    """A number that was logged very often is averaged within each run, over so many values."""
    known = [run.cases[~np.isnan(values[run.cases])] for run in found.runs]
    if (longest := max(map(len, known))) < _SMOOTHED_FROM:
        return 1, values
    window, smooth = longest // _SMOOTHED_POINTS, values.copy()
    for cases in known:
        smooth[cases] = trailing_mean(values[cases], window)
    return window, smooth
