"""A study's results so far, as means and intervals."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from qtviz.experiments.plan import Part, Plan, RunKey
from qtviz.runs.estimates import (
    Estimate,
    estimate,
    estimate_share,
    estimate_share_difference,
    medians,
)
from qtviz.runs.outcome import Measure, Outcome
from qtviz.runs.rows import Floats, Ints


class Interval(NamedTuple):
    runs: int
    mean: float
    low: float
    high: float

    @property
    def clear(self) -> bool:
        """Whether it leaves out zero."""
        return self.low > 0 or self.high < 0

    @property
    def constant(self) -> bool:
        """Whether it has several runs, but no interval because their values are equal."""
        return self.runs > 1 and math.isnan(self.low)


class Row(NamedTuple):
    """One cell's result on one measure."""

    cell: int
    value: Interval
    median: float
    against: int
    difference: Interval | None
    """From the cell `against`, paired by seed; None for that cell itself."""


class MeanCurve(NamedTuple):
    x: Ints
    y: Estimate


@dataclass(frozen=True, eq=False)
class MeasureResults:
    """One measure over a part's cells."""

    part: Part
    measure: Measure
    values: Floats
    """Shape (cells, seeds); NaN where a run is unfinished or has no value."""
    means: Estimate
    medians: Floats
    pairs: Mapping[str, Estimate]
    """By group, shape (cells in it, cells in it): the row's cell minus the column's."""

    def rows(self, baseline: str | None = None) -> list[Row]:
        """Each cell is compared with `baseline`, its own baseline or its group's first cell."""
        rows = []
        for group, cells in self.part.groups.items():
            for place, cell in enumerate(cells):
                base = _baseline_among(self.part, cells, cell, baseline)
                paired = None if place == base else _at(self.pairs[group], (place, base))
                median = float(self.medians[cell])
                rows.append(Row(cell, _at(self.means, (cell,)), median, cells[base], paired))
        return rows


@dataclass(frozen=True, eq=False)
class PartResults:
    part: Part
    measures: Mapping[str, MeasureResults]
    curves: Mapping[str, Mapping[int, MeanCurve]]
    """By name and then by cell, for the cells that have a finished run."""
    leads: Mapping[str, Mapping[int, MeanCurve]]
    """The same for each cell's curve minus its baseline's, paired by seed."""
    baselines: Mapping[int, int]
    """For each cell, the one that it is compared with."""


@dataclass(frozen=True, eq=False)
class StudyResults:
    plan: Plan
    outcomes: Mapping[RunKey, Outcome]
    parts: tuple[PartResults, ...]

    @property
    def finished(self) -> bool:
        return len(self.outcomes) == self.plan.size


def summarise(plan: Plan, outcomes: Mapping[RunKey, Outcome]) -> StudyResults:
    """The order in which the runs finished makes no difference."""
    parts = []
    for index, part in enumerate(plan.parts):
        runs = [
            [outcomes.get(RunKey(index, cell, seed)) for seed in part.seeds]
            for cell in range(len(part.cells))
        ]
        measures = {name: _measured(part, runs, name) for name in part.measures}
        baselines = {
            cell: cells[_baseline_among(part, cells, cell)]
            for cells in part.groups.values()
            for cell in cells
        }
        curves, leads = {}, {}
        for name in part.spec_class.CURVES:
            curves[name], leads[name] = _mean_curves(part, runs, name, baselines)
        parts.append(PartResults(part, measures, curves, leads, baselines))
    return StudyResults(plan, outcomes, tuple(parts))


def _measured(part: Part, runs: list[list[Outcome | None]], name: str) -> MeasureResults:
    values = np.array([[run and run.measures[name] for run in row] for row in runs], np.float64)
    measure = part.spec_class.MEASURES[name]
    least, most = measure.limits
    of_values = estimate_share if measure.yes_or_no else estimate
    of_pairs = estimate_share_difference if measure.yes_or_no else estimate
    pairs = {
        group: of_pairs(values[cells, None] - values[None, cells]).within(
            least - most, most - least
        )
        for group, cells in part.groups.items()
    }
    means = of_values(values).within(least, most)
    return MeasureResults(part, measure, values, means, medians(values), pairs)


def _baseline_among(part: Part, cells: list[int], cell: int, baseline: str | None = None) -> int:
    """The place, within a group's cells, of the one that a cell is compared with."""
    wanted = baseline or part.cells[cell].baseline
    return next((at for at, each in enumerate(cells) if part.cells[each].condition == wanted), 0)


def _mean_curves(
    part: Part, runs: list[list[Outcome | None]], name: str, baselines: Mapping[int, int]
) -> tuple[dict[int, MeanCurve], dict[int, MeanCurve]]:
    """Each cell's mean curve, and its mean lead over its baseline."""
    heights, curves, leads = {}, {}, dict[int, MeanCurve]()
    for cell, row in enumerate(runs):
        if first := next(filter(None, row), None):
            blank = [math.nan] * len(first.x)
            rows = [run.curves[name] if run and run.x == first.x else blank for run in row]
            heights[cell] = np.array(rows, np.float64).T
            means = estimate(heights[cell]).within(*part.spec_class.CURVES[name].limits)
            curves[cell] = MeanCurve(np.array(first.x), means)
    for cell, curve in curves.items():
        base = baselines[cell]
        if base != cell and base in curves and np.array_equal(curves[base].x, curve.x):
            lead = estimate(heights[cell] - heights[base])
            leads |= {cell: MeanCurve(curve.x, lead)} if lead.runs.any() else {}
    return curves, leads


def _at(estimates: Estimate, index: tuple[int, ...]) -> Interval:
    return Interval(*(each[index].item() for each in estimates))
