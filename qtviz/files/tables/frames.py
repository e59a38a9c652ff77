"""Turns columns of cells, in wide or long form, into tables."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qtviz.files.tables import names
from qtviz.files.tables.cells import is_number, is_whole, parse_numbers, rough_value
from qtviz.files.tables.columns import (
    MAX_LABEL_COLUMNS,
    Column,
    are_integers,
    repeats,
    row_codes,
    typed,
)
from qtviz.files.tables.errors import (
    MAX_CASES,
    AmbiguousTableError,
    LimitError,
    TableError,
    check_size,
    listed,
)
from qtviz.files.tables.labels import (
    Coded,
    LabelledTable,
    are_positions,
    first_repeat,
    from_entries,
    joined,
    labels_of,
    numerals,
    split_pairs,
    without_numpy_types,
)
from qtviz.files.tables.report import ReadReport
from qtviz.files.tables.state_columns import count_state_columns
from qtviz.files.tables.summary_columns import is_summary, without_summaries
from qtviz.runs.formatting import counted


def tables_in_dataframe(
    frame: pd.DataFrame, report: ReadReport, *, by_pattern: bool = True
) -> list[LabelledTable]:
    """Someone's own frame, read as the file that `to_csv` would write, less the doubts."""
    if frame.empty:
        raise TableError("It holds an empty data frame.")
    index, header = frame.index, labels_of(frame.columns)
    parts = [column for _, column in frame.items()]
    if labelled := any(index.names) or not index.equals(pd.RangeIndex(len(index))):
        levels = [index.get_level_values(n).to_series() for n in range(index.nlevels)]
        given = [str(level.name) for level in levels]
        header = [n if names.is_action(n) or names.is_case(n) else "state" for n in given] + header
        parts = levels + parts
    cells, by_pattern = list(map(_numbers_or_text, parts)), by_pattern and not labelled
    tables = tables_in_columns(cells, header, None, report, by_pattern=by_pattern)
    return [replace(table, maybe_transposed=not any(index.names)) for table in tables]


def _numbers_or_text(column: "pd.Series[Any]") -> NDArray[Any]:
    if column.dtype.kind == "i" and not column.hasnans:
        return column.to_numpy(np.int64)
    if column.dtype.kind in "iuf" and column.dtype != np.uint64:
        return column.to_numpy(np.float64, na_value=np.nan)
    return np.array(labels_of(column.astype(object).where(column.notna(), "")), object)


def tables_in_columns(
    cells: list[Any],
    header: list[str] | None,
    lines: Sequence[int] | None,
    report: ReadReport,
    *,
    by_pattern: bool = True,
) -> list[LabelledTable]:
    """One table or, if there is a column of cases or episodes, one for each.

    `cells` has an array of floats, integers or text for each column, and `lines` each row's line.
    Without `by_pattern`, numbers are labels only if their column's name says so.
    """
    options = report.options
    columns = [Column(own, n, header[n] if header else "", lines) for n, own in enumerate(cells)]
    if len(empty := _empty_rows(columns)):
        # Where the other rows have labels, an empty one is no state.
        rows = np.delete(np.arange(len(cells[0])), empty)
        filled = [
            typed(own, "point") if column.texts and are_integers(own) else own
            for column in columns
            for own in [column.cells[rows]]
        ]
        kept_lines, trial = lines and [lines[row] for row in rows.tolist()], report.trial()
        tables = tables_in_columns(filled, header, kept_lines, trial, by_pattern=by_pattern)
        if trial.options.state_columns or trial.options.form == "long":
            report.merge(trial)
            report.warn(f"Skipped {counted(len(empty), 'row')} of empty cells.")
            return tables
        report.warn(
            f"Read as states with missing values: {counted(len(empty), 'row')} without any value, "
            f"the first of them state {empty[0]}."
        )
        options = options.model_copy(update={"state_columns": 0})
    if header or any(column.is_wordy for column in columns[:8]):
        columns = [column for column in columns if column.name or not column.is_blank]
    if options.form != "wide" and (found := _long_form_columns(columns)):
        return _long_form(columns, *found, report)
    if options.state_columns != 0:
        columns = _states_first(columns)
    kept, count = without_summaries(columns, report), options.state_columns
    if count is None and options.form != "long":
        count = count_state_columns(kept, by_pattern=by_pattern)
        if options.form == "auto" and count == len(kept) - 1 > 1 and repeats(kept[: count - 1]):
            advice = " If not, set the form option." * (lines is not None or by_pattern)
            report.warn(f"It is read in long form, as its states repeat.{advice}")
            return _long_form(columns, count - 1, count, report)
        if guessed := [column.title for column in kept[:count] if _is_unmarked(column)]:
            report.warn(
                f"By their numbers alone, these are taken to name states: {listed(guessed)}. If "
                "they hold values, use the state_columns option."
            )
    if options.form == "long" and len(columns) >= 3:
        action = min(count or len(kept) - 2, len(columns) - 2)
        return _long_form(columns, action, action + 1, report)
    if count == 1 == len(kept) - 1 and (pairs := split_pairs(_labels(kept[:1]))):
        report.note("Each label is a state and an action.")
        return [from_entries(*pairs, _values(kept[1:], report)[:, 0])]
    if count is None or len(kept) - count < (1 if options.actions or not by_pattern else 2):
        raise TableError(
            "It has fewer than two columns of values, so it is not a Q-table.",
            "If it is one, check the separator, state_columns and actions options.",
        )
    return _wide_form(kept[:count], kept[count:], report)


def _has_label_name(column: Column) -> bool:
    kinds = (names.is_index, names.is_state, names.is_state_part, names.is_coordinate)
    return any(is_kind(column.name) for is_kind in kinds)


def _is_unmarked(column: Column) -> bool:
    """Whether it has neither text, a telling name nor a count of the rows to show it as a label."""
    named = names.is_case(column.name) or (column.name and _has_label_name(column))
    return column.kind in "if" and not (named or column.is_index)


def _empty_rows(columns: list[Column]) -> NDArray[np.intp]:
    """The rows with no label and no value, unless all are like that."""
    empty = np.ones(len(columns[0].cells), bool)
    for column in reversed(columns):
        if column.kind == "i" or not empty.any():
            return np.empty(0, np.intp)
        empty &= np.isnan(column.cells) if column.kind == "f" else column.cells == ""
    return np.flatnonzero(empty & ~empty.all())


def _states_first(columns: list[Column]) -> list[Column]:
    """With any states on the right moved to the left, and merged cells among them filled."""

    def is_state(column: Column) -> bool:
        if not names.is_state(column.name) or names.is_extra(column.name):
            return not column.name and column.is_index
        numbered = column.is_whole and (column.is_index or columns[0].kind == "f")
        sure = names.is_surely_state(column.name) and not column.has_fractions
        return column.is_wordy or numbered or sure

    if columns[0].name and not names.is_state(columns[0].name) and is_state(columns[-1]):
        columns = sorted(columns, key=lambda column: (not is_state(column), bool(column.name)))
    levels = list(takewhile(_has_label_name, columns[:MAX_LABEL_COLUMNS]))
    for place, inner in enumerate(levels[1:] if columns[-1].name else ()):
        if levels[place].is_whole and not inner.has_fractions:
            columns[place] = levels[place].filled_down()
    return columns


def _long_form_columns(columns: list[Column]) -> tuple[int, int] | None:
    """The columns of actions and of values, if the header names them."""
    header = [column.name for column in columns] if len(columns) < 100 else []
    actions = [n for n, name in enumerate(header) if names.is_action(name)]
    values = [n for n, name in enumerate(header) if names.is_value(name)]
    actions = actions or [n for n, name in enumerate(header) if values and name.lower() == "a"]
    if len(actions) != 1 or len(header) < 3:
        return None
    if any(map(names.is_one_action, header[: min(actions + values)])):
        return None  # A wide table that ends with its best action and that action's value.
    action, before = columns[actions[0]], columns[: actions[0]]
    if action.name.lower() in ("a", "move") and (action.kind == "f" or not values):
        return None  # These also name single actions.
    if values:
        best = is_summary(action, before) and is_summary(columns[values[0]], before)
        return None if best else (actions[0], values[0])
    last = actions[0] == len(header) - 2 and repeats(before)
    return (actions[0], actions[0] + 1) if last else None


def _labels(columns: list[Column], rows: Any = None) -> list[str]:
    """The label that these columns give each of these rows, or of all."""
    parts = []
    for column in _filled_down(columns):
        cells = column.cells if rows is None else column.cells[rows]
        if column.kind in "if":
            parts.append(_spelled(cells.tolist()))
        else:
            parts.append(without_numpy_types(column.texts if rows is None else cells.tolist()))
    return list(map(joined, zip(*parts, strict=True))) if len(parts) > 1 else parts[0]


def _filled_down(columns: list[Column]) -> list[Column]:
    return [*(column.filled_down() for column in columns[:-1]), columns[-1]]


def _spelled(numbers: list[Any]) -> list[str]:
    """Numbers lose the `.000e+00` that their writer gave them, if all are whole."""
    if type(numbers[0]) is float and not all(map(float.is_integer, numbers)):
        return list(map(str, numbers))
    return numerals(numbers if type(numbers[0]) is int else list(map(int, numbers)))


def _coded(columns: list[Column]) -> Coded:
    """As `_labels`, but each different label is spelled only once."""
    codes = row_codes(columns := _filled_down(columns))
    firsts = np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))
    if len(columns) == 1 and columns[0].kind == "i":
        numbers = columns[0].numbers[firsts]
        if (np.diff(numbers) > 0).all():
            return Coded(codes, _spelled(numbers.tolist()))
    return Coded(codes, _labels(columns, firsts)).in_order()


def _without_index(columns: list[Column], report: ReadReport) -> list[Column]:
    if len(columns) > 1 and names.is_index(columns[0].name) and columns[0].is_index:
        report.note("The first column only counts the rows, so it is no part of the labels.")
        return columns[1:]
    return columns


def _values(columns: list[Column], report: ReadReport) -> NDArray[np.float64]:
    def parsed(column: Column) -> NDArray[Any]:
        title = column.place + 1 if column.lines else repr(column.title)
        return parse_numbers(
            column.texts,
            report.options.decimal,
            lambda row: f"{column.name_rows(row)}, column {title},",
        )

    values = np.empty((len(columns[0].cells), len(columns)))
    for place, column in enumerate(columns):
        values[:, place] = column.cells if column.kind in "if" else parsed(column)
    return values


def _wide_form(
    keys: list[Column], columns: list[Column], report: ReadReport
) -> list[LabelledTable]:
    unsure = report.options.form != "wide" and len(keys) == 1 and not names.is_state(keys[0].name)
    report.set_options(form="wide", state_columns=len(keys))
    report.note(
        f"The states are named by {counted(len(keys), 'column')} on the left."
        if keys
        else "Each column is read as values. If some name states, use the state_columns option."
    )
    if blank := [column.title for column in columns if not column.name and column.is_blank]:
        report.warn(f"Read as an action whose values are all missing: {listed(blank)}.")
    actions = labels_of(column.name or str(n) for n, column in enumerate(columns))
    if (
        not all(map(str.isdecimal, actions))
        and all(map(is_number, actions))
        and not all(map(is_whole, actions))
    ):
        numbers = list(map(rough_value, actions))
        actions = _spelled(numbers) if np.isfinite(numbers).all() else actions
    if twice := first_repeat(actions):
        raise AmbiguousTableError(
            f"Two columns are both called {actions[twice[0]][:60]!r}.",
            "Rename one, or check the header and skip_rows options.",
        )
    # What pandas writes for an array only counts its rows and columns.
    table = LabelledTable(
        _values(columns, report), None, None if are_positions(actions) else actions
    )
    cases = [key for key in keys if names.is_case(key.name)][: len(keys) > 1]
    keys = _without_index([key for key in keys if key not in cases], report)
    if cases:
        labels = np.array(_labels(keys), object)
        return [
            replace(table, values=table.values[rows], states=own, part=case)
            for case, rows in _rows_of_cases(cases[0], report).items()
            for own in [_distinct(labels[rows].tolist(), keys[0], rows)]
        ]
    counts = len(keys) == 1 and keys[0].is_index and keys[0].numbers[0] == 0
    if keys and not (counts and names.is_index(keys[0].name) and keys[0].kind in "if"):
        states = _labels(keys)
        rising = keys[0].kind == "i" and bool((np.diff(keys[0].cells) > 0).all())
        table = replace(table, states=states if rising else _distinct(states, keys[0]))
    return [replace(table, maybe_transposed=unsure)]


def _distinct(states: list[str], column: Column, rows: Any = None) -> list[str]:
    if twice := first_repeat(states):
        raise AmbiguousTableError(
            f"{column.name_rows(*(twice if rows is None else rows[list(twice)]))} are both state "
            f"{states[twice[0]][:60]!r}.",
            "Remove one, or check the state_columns and form options.",
        )
    return states


def _rows_of_cases(column: Column, report: ReadReport) -> dict[str, NDArray[np.intp]]:
    if column.levels > MAX_CASES:
        raise LimitError(f"It has more than the limit of {MAX_CASES:,} cases.")
    report.note(f"Each {column.name!r} is a case.")
    cases = Coded.of([label.strip() for label in _labels([column])])
    rows = np.split(np.argsort(cases.codes, stable=True), np.bincount(cases.codes).cumsum()[:-1])
    return dict(zip(cases.labels, rows, strict=True))


def _long_form(
    columns: list[Column], action: int, value: int, report: ReadReport
) -> list[LabelledTable]:
    others = [column for n, column in enumerate(columns) if n not in (action, value)]
    cases = [column for column in others if names.is_case(column.name)][: len(others) > 1]
    others = [column for column in others if column not in cases]
    keys = [
        column
        for column in others
        if (column in columns[:action] or names.is_state(column.name))
        and not names.is_extra(column.name)
    ] or others[:1]
    report.set_options(form="long", state_columns=action)
    told = [
        listed([c.title for c in group]) for group in (keys, [columns[action]], [columns[value]])
    ]
    report.note(f"Long form: states in {told[0]}, actions in {told[1]} and values in {told[2]}.")
    if dropped := [
        c.title for c in others if c not in keys and c.title not in report.dropped_columns
    ]:
        report.warn(f"Left out, as neither states, actions nor values: {listed(dropped)}.")
    values = _values([columns[value]], report)[:, 0]
    states, actions = _coded(_without_index(keys, report)), _coded([columns[action]])
    actions = Coded(actions.codes, [label.strip() for label in actions.labels])
    if not cases:
        return [from_entries(states, actions, values)]
    rows_of = _rows_of_cases(cases[0], report)
    check_size((len(rows_of), len(states.labels), len(actions.labels)))
    return [
        replace(from_entries(states.take(rows), actions.take(rows), values[rows]), part=case)
        for case, rows in rows_of.items()
    ]
