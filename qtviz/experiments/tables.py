"""A study's results as tidy tables, and in words."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from qtviz.experiments.folder import TABLES
from qtviz.experiments.plan import Part
from qtviz.experiments.results import Interval, MeasureResults, Row, StudyResults
from qtviz.files.exports.sheets import Sheet, records, write_sheet
from qtviz.runs.formatting import counted, number
from qtviz.runs.outcome import Measure

Record = dict[str, Any]

HEADER = (
    "Condition",
    "Runs",
    "Mean",
    "95% interval",
    "Median",
    "Compared with",
    "Difference",
    "Its 95% interval",
)


class FormattedRow(NamedTuple):
    """A row of results as people read it, under `HEADER`."""

    name: str
    runs: str
    mean: str
    interval: str
    median: str
    against: str
    difference: str
    difference_interval: str


def write_tables(results: StudyResults, folder: Path) -> None:
    """A table with no rows, such as `lines.csv` in most studies, is left out."""
    for name in TABLES:
        if sheet := sheet_of(results, name.removesuffix(".csv")):
            write_sheet(sheet, folder / name)


def sheet_of(results: StudyResults, name: str) -> Sheet:
    """One of `TABLES`, named without its suffix. Each setting of any part's grid has a column."""
    makers = dict(zip(TABLES, (_runs, _summary, _differences, _curves, _lines), strict=True))
    rows = list(makers[f"{name}.csv"](results))
    grid = [setting for part in results.plan.parts for setting in part.cells[0].point]
    columns = dict.fromkeys(["part", "condition", *grid, *rows[0]] if rows else [])
    return {column: [row.get(column) for row in rows] for column in columns}


def summary_data(results: StudyResults) -> Record:
    """The study's summary as JSON data."""
    plan = results.plan
    return {
        "study": plan.name,
        "title": plan.title,
        "version": plan.version,
        "runs": len(results.outcomes),
        "parts": [{"name": p.name, "kind": p.kind, "seeds": list(p.seeds)} for p in plan.parts],
        "results": list(records(sheet_of(results, "summary"))),
    }


def formatted_rows(measured: MeasureResults, baseline: str | None = None) -> list[FormattedRow]:
    """A line for each of `measured.rows(baseline)`."""
    return [_format_row(measured, row) for row in measured.rows(baseline)]


def finding(measured: MeasureResults, baseline: str | None = None) -> str:
    """What the paired differences show, in a sentence. Only clear ones count as differences."""
    cells, measure = measured.part.cells, measured.measure
    rows = measured.rows(baseline)
    pairs = [(row, row.difference) for row in rows if row.difference and row.difference.runs > 1]
    if not pairs:
        return f"{measure.label} in each condition"
    clear = [(row, gap) for row, gap in pairs if gap.clear or (gap.constant and gap.mean)]
    row, gap = max(clear or pairs, key=lambda pair: abs(pair[1].mean))
    name, against = cells[row.cell].condition, cells[row.against].condition
    if not clear:
        whose = f"between {name} and {against}" if len(pairs) == 1 else "from any baseline"
        return f"{measure.label}: no clear difference {whose}"
    size = (
        number(abs(gap.mean) * 100, 2) + " points" if measure.percent else number(abs(gap.mean), 3)
    )
    where = f" at {cells[row.cell].group}" * bool(cells[row.cell].group)
    largest = f"{name} is {size} {'above' if gap.mean > 0 else 'below'} {against}{where}"
    if len(pairs) == 1:
        return f"{measure.label}: {largest}"
    return (
        f"{measure.label}: {len(clear)} of {len(pairs)} comparisons are clear. Largest: {largest}"
    )


def _format_row(measured: MeasureResults, row: Row) -> FormattedRow:
    measure, cells, paired = measured.measure, measured.part.cells, row.difference
    return FormattedRow(
        cells[row.cell].name,
        f"{row.value.runs:,}",
        measure.format(row.value.mean),
        _format_interval(measure, row.value),
        measure.format(row.median),
        cells[row.against].condition if paired else "",
        measure.format(paired.mean, signed=True) if paired else "",
        _format_interval(measure, paired, signed=True) if paired else "",
    )


def _format_interval(measure: Measure, interval: Interval, *, signed: bool = False) -> str:
    """A difference whose interval leaves out zero gets a star."""
    if interval.runs < 2:
        return "–"
    if interval.constant:
        return "same in all runs"
    low, high = (measure.format(edge, signed=signed) for edge in (interval.low, interval.high))
    return f"{low} to {high}{' *' * (signed and interval.clear)}"


def describe_size(part: Part) -> str:
    """Such as "3 conditions, with 10 runs of 50 games on seeds 1 to 10"."""
    games = {cell.spec.settings.games for cell in part.cells if cell.spec.X_COUNTS_GAMES}
    length = (
        f" of {counted(games.pop(), part.spec_class.X_LABEL.lower())}" if len(games) == 1 else ""
    )
    grid = f" for each {part.varied}" * (len(part.groups) > 1)
    seeds = f"seed{'s' * (len(part.seeds) > 1)} {_format_seeds(part.seeds)}"
    runs = f"{counted(len(part.seeds), 'run')}{length}"
    sizes = [len(cells) for cells in part.groups.values()]
    fewest = f"{min(sizes)} to " * (min(sizes) < max(sizes))
    return f"{fewest}{counted(max(sizes), 'condition')}{grid}, with {runs} on {seeds}."


def _format_seeds(seeds: Sequence[int]) -> str:
    consecutive = len(seeds) > 2 and list(seeds) == list(range(seeds[0], seeds[0] + len(seeds)))
    return f"{seeds[0]} to {seeds[-1]}" if consecutive else ", ".join(map(str, seeds))


def _labels(part: Part, index: int) -> Record:
    cell = part.cells[index]
    return {"part": part.name, "condition": cell.condition, **cell.point}


def _runs(results: StudyResults) -> Iterator[Record]:
    for key, outcome in sorted(results.outcomes.items()):
        part = results.plan.parts[key.part]
        labels = {**_labels(part, key.cell), "seed": key.seed}
        for name in part.measures:
            yield {**labels, "measure": name, "value": outcome.measures[name]}


def _numbers(interval: Interval | None, *names: str) -> Record:
    return dict(zip(names, interval or [None] * len(names), strict=True))


def _summary(results: StudyResults) -> Iterator[Record]:
    for result in results.parts:
        cells = result.part.cells
        for name, measured in result.measures.items():
            for row in measured.rows():
                paired = ("pairs", "difference", "difference_low", "difference_high")
                yield {
                    **_labels(result.part, row.cell),
                    "measure": name,
                    **_numbers(row.value, "n", "mean", "low", "high"),
                    "median": row.median,
                    "baseline": cells[row.against].condition,
                    **_numbers(row.difference, *paired),
                }


def _differences(results: StudyResults) -> Iterator[Record]:
    for result in results.parts:
        cells = result.part.cells
        for name, measured in result.measures.items():
            for other in result.part.conditions:
                for row in measured.rows(other):
                    if row.difference and cells[row.against].condition == other:
                        yield {
                            **_labels(result.part, row.cell),
                            "measure": name,
                            "minus": other,
                            **_numbers(row.difference, "pairs", "difference", "low", "high"),
                        }


def _curves(results: StudyResults) -> Iterator[Record]:
    for result in results.parts:
        for name, curves in result.curves.items():
            for cell, (x, y) in curves.items():
                labels = {**_labels(result.part, cell), "curve": name}
                for point in zip(x.tolist(), *(each.tolist() for each in y), strict=True):
                    yield labels | dict(zip(("x", "n", "mean", "low", "high"), point, strict=True))


def _lines(results: StudyResults) -> Iterator[Record]:
    for key, outcome in sorted(results.outcomes.items()):
        part = results.plan.parts[key.part]
        labels = {**_labels(part, key.cell), "seed": key.seed}
        for line in outcome.lines:
            yield labels | dict(zip(part.spec_class.LINE_COLUMNS, line, strict=True))
