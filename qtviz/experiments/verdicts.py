"""A part's results on one measure, in sentences that claim no more than the intervals show."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from qtviz.experiments.plan import Part
from qtviz.experiments.results import Interval, MeasureResults
from qtviz.runs.estimates import ROUNDING

_GROUPS_TO_NAME = 3

Differences = dict[str, Interval]
"""Of one condition from another, by group."""


def verdicts(measured: MeasureResults) -> Iterator[str]:
    """Each baseline's level, each condition that clearly differs from it, and then the rest."""
    cells = measured.part.cells
    levels: dict[str, dict[str, float]] = defaultdict(dict)
    compared: dict[str, dict[str, Differences]] = defaultdict(lambda: defaultdict(dict))
    for row in measured.rows():
        cell, base = cells[row.cell], f"“{cells[row.against].condition}”"
        levels[base][cell.group] = measured.means.mean[row.against]
        if row.difference:
            compared[base][f"“{cell.condition}”"][cell.group] = row.difference
    for base, own in levels.items():
        if known := {group: level for group, level in own.items() if math.isfinite(level)}:
            level = _range(map(measured.measure.format, sorted(known.values())))
            yield f"{base} averages {level}{_where(known, measured.part)}."
        yield from _comparisons(measured, base, compared[base])


def _comparisons(
    measured: MeasureResults, base: str, others: Mapping[str, Differences]
) -> Iterator[str]:
    rest: dict[str, list[str]] = defaultdict(list)
    for name, differences in others.items():
        clear = {group: each.mean for group, each in differences.items() if each.clear}
        constant = {group: each.mean for group, each in differences.items() if each.constant}
        clauses = [
            *_gaps(measured, base, clear),
            *_gaps(measured, base, constant, " in every run played"),
        ]
        judged = [group for group, each in differences.items() if each.runs > 1]
        if clauses:
            yield f"{name} is {', and '.join(clauses)}."
        elif not judged:
            where = _where(differences, measured.part)
            rest[f"Too few values to compare with {base}{where}"].append(name)
        elif len(constant) == len(judged):
            rest[f"Equal to {base} in every run played{_where(judged, measured.part)}"].append(name)
        else:
            rest[f"No clear difference from {base}{_where(judged, measured.part)}"].append(name)
    for lead, names in rest.items():
        yield f"{lead}: {', '.join(names)}."


def _gaps(
    measured: MeasureResults, base: str, means: Mapping[str, float], scope: str = ""
) -> Iterator[str]:
    """Clauses for the groups in which a condition is above its baseline, and below it."""
    measure = measured.measure
    for word, sign in (("above", 1), ("below", -1)):
        if gaps := {group: abs(gap) for group, gap in means.items() if sign * gap > ROUNDING}:
            size = _range(measure.format(gap).removesuffix("%") for gap in sorted(gaps.values()))
            unit = " points" * measure.percent
            yield f"{word} {base} by {size}{unit}{scope}{_where(gaps, measured.part)}"


def _range(ascending: Iterable[str]) -> str:
    values = list(ascending)
    return " to ".join(dict.fromkeys([values[0], values[-1]]))


def _where(groups: Collection[str], part: Part) -> str:
    total = len(part.groups)
    if len(groups) == total:
        return f" (each {part.varied})" * (total > 1)
    if len(groups) <= _GROUPS_TO_NAME:
        return f" ({'; '.join(groups)})"
    return f" ({len(groups)} of the grid's {total} points)"
