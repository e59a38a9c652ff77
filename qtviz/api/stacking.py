"""A caller's arrays, data frames and dicts, read as files are and laid on common axes."""

import inspect
import math
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qtviz.files.tables.align import Source, action_key, state_key
from qtviz.files.tables.errors import TableError
from qtviz.files.tables.extremes import without_extremes
from qtviz.files.tables.labels import LabelledTable, grid_of, labels_of, positions
from qtviz.files.tables.report import AUTOMATIC, ReadReport, summaries
from qtviz.runs.errors import SettingError, TableWarning


class AlignedTables(NamedTuple):
    values: NDArray[np.float64]
    """Shape (cases, states, actions)."""
    states: Sequence[str]
    actions: Sequence[str]
    grid: tuple[int, ...]
    reports: list[ReadReport]


def warn_about(reports: Iterable[ReadReport]) -> None:
    """Tell the caller what was skipped, changed or guessed, at the line of their own code."""
    for line in summaries(reports, warnings_only=True):
        frame, level = inspect.currentframe(), 1
        while frame and frame.f_globals.get("__name__", "").startswith("qtviz."):
            frame, level = frame.f_back, level + 1
        warnings.warn(line, TableWarning, stacklevel=level)


def has_labels(table: Any) -> bool:
    """Whether it is a dict, a data frame or a Series."""
    return isinstance(table, Mapping) or hasattr(table, "iloc")


def any_labelled(tables: Any) -> bool:
    return isinstance(tables, list | tuple) and any(map(has_labels, tables))


def as_floats(given: Any, what: str) -> NDArray[np.float64]:
    """Masked cells become NaN, also in a list of masked arrays."""
    try:
        return np.ma.asarray(given, np.float64).filled(np.nan)
    except (TypeError, ValueError) as error:
        raise SettingError(f"{what} must be equally shaped arrays of numbers: {error}") from None


def aligned(
    tables: Any, states: Sequence[Any] | None = None, actions: Sequence[Any] | None = None
) -> AlignedTables:
    """Labelled tables meet by label. `states` and `actions` order such labels, or replace them."""
    if labelled := any_labelled(tables):
        found = _aligned_by_label(tables)
    else:
        values, report = as_floats(tables, "tables"), ReadReport(Path("tables"))
        if values.ndim < 3 or 0 in values.shape[1:]:
            raise SettingError(
                f"tables must have the shape (cases, states…, actions), not {values.shape}."
            )
        grid = values.shape[1:-1] if values.ndim > 3 else ()
        height, width = math.prod(values.shape[1:-1]), values.shape[-1]
        values = without_extremes(values.reshape(len(values), height, width), report)
        found = AlignedTables(values, positions(height, grid), positions(width), grid, [report])
    values, axes = found.values, [found.states, found.actions]
    for axis, what, given, key in (
        (1, "states", states, state_key),
        (2, "actions", actions, action_key),
    ):
        if given is None:
            continue
        own, labels = axes[axis - 1], labels_of(given)
        if labelled and (places := _places(own, labels, key)):
            moved = np.full((*values.shape[:axis], len(labels), *values.shape[axis + 1 :]), np.nan)
            moved.swapaxes(0, axis)[places] = values.swapaxes(0, axis)
            values = moved
        elif len(labels) != len(own):
            raise SettingError(
                f"{what} has {len(labels):,} entries, and the tables need {len(own):,}."
            )
        axes[axis - 1] = labels
    grid = grid_of(axes[0]) if labelled and states is not None else found.grid
    return AlignedTables(values, axes[0], axes[1], grid, found.reports)


def _places(own: Sequence[str], labels: list[str], key: Callable[[str], str]) -> list[int]:
    """Where each of a table's own labels is among these; nothing unless all are."""
    known = {key(label): place for place, label in enumerate(labels)}
    known |= {label: place for place, label in enumerate(labels)}
    places = [known.get(label, known.get(key(label), -1)) for label in own]
    return places if min(places) >= 0 and len(set(places)) == len(own) else []


def _aligned_by_label(tables: Sequence[Any]) -> AlignedTables:
    from qtviz.files.tables.reader import combine

    sources: list[Source] = []
    options = AUTOMATIC.changed(members="states")
    for number, table in enumerate(tables):
        report = ReadReport(Path(name := f"tables[{number}]"), options)
        if number and _is_like(table, tables[number - 1], sources[-1]):
            values = table.to_numpy(np.float64)
            sources.append(Source(name, replace(sources[-1].table, values=values), report))
            continue
        try:
            (found, *others) = _read(table, report)
        except TableError as error:
            raise SettingError(f"{name}: {error.cause}") from None
        if others:
            raise SettingError(f"{name} holds {len(others) + 1:,} tables. Give each on its own.")
        sources.append(Source(name, found, report))
    try:
        base = combine(sources)
    except TableError as error:
        raise SettingError(str(error)) from None
    reports = [source.report for source in sources]
    return AlignedTables(base.tables.dense(), base.states, base.actions, base.grid, reports)


def _is_like(frame: Any, other: Any, read: Source) -> bool:
    """Whether it is a data frame of floats, labelled as another whose cells were all values."""
    return (
        hasattr(frame, "columns")
        and hasattr(other, "columns")
        and frame.shape == read.table.values.shape == other.shape
        and read.report.options.form != "long"
        and not read.report.warnings
        and frame.index.identical(other.index)
        and frame.columns.identical(other.columns)
        and frame.to_numpy().dtype.kind == "f"
    )


def _read(table: Any, report: ReadReport) -> list[LabelledTable]:
    from qtviz.files.tables.nested import tables_in_data

    if hasattr(table, "columns"):
        from qtviz.files.tables.frames import tables_in_dataframe

        return tables_in_dataframe(table, report, by_pattern=False)
    data = dict(table.items()) if has_labels(table) else as_floats(table, "tables")
    return tables_in_data(data, report)
