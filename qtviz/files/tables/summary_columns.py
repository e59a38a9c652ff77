"""Columns on the right that are about the values: a best action, a total, a count, a note."""

import numpy as np

from qtviz.files.tables import names
from qtviz.files.tables.cells import is_missing, is_word
from qtviz.files.tables.columns import MAX_LABEL_COLUMNS, Column
from qtviz.files.tables.errors import listed
from qtviz.files.tables.report import ReadReport

_MAX_STATE_COLUMNS = 8
_ROUNDING = 0.01
"""How far a written summary may be off, as a share of its row's largest value."""


def without_summaries(columns: list[Column], report: ReadReport) -> list[Column]:
    """The report names those left out, and those in doubt."""
    stop = len(columns)
    while stop > max(2, len(columns) - MAX_LABEL_COLUMNS) and _may_be_summary(columns[stop - 1]):
        stop -= 1
    for place, column in enumerate(columns[stop:], stop):
        name, own, before = column.name, column.numbers, columns[stop - 1]
        if not names.is_extra_or_action(name) or column.is_wordy:
            continue
        if name.lower() in ("action", "value") and names.is_one_action(before.name):
            continue
        # The value that a table starts with would fit any summary.
        same = (bool((c.numbers == own[0]).all()) for c in (column, *columns[stop - 2 : stop]))
        if not np.nan_to_num(own).any() or all(same):
            report.warn(f"{name!r} is read as an action, as no row shows it to sum up the others.")
            report.doubtful_columns.append(name)
        elif (column.is_whole and before.has_fractions and own.min() >= 0) or is_summary(
            column, columns[:stop]
        ):
            continue
        stop = place + 1
    if dropped := [column.title for column in columns[stop:]]:
        report.warn(f"Left out, as not an action's values: {listed(dropped)}.")
        report.dropped_columns += dropped
    return columns[:stop]


def _may_be_summary(column: Column) -> bool:
    if names.is_extra(column.name) or names.is_extra_or_action(column.name):
        return True
    # A column of damaged numbers is to be refused and not dropped.
    words = column.is_wordy and all(is_word(c) or is_missing(c) for c in column.sample)
    return words and not names.is_one_action(column.name)


def is_summary(column: Column, before: list[Column]) -> bool:
    """Whether it is the maximum, minimum, sum, mean or best action of the last of these columns."""
    for start in range(
        int(len(before) > 2 and before[0].is_index), min(len(before) - 1, _MAX_STATE_COLUMNS)
    ):
        values = np.column_stack([other.numbers for other in before[start:]]).astype(np.float64)
        known = np.isfinite(values).all(axis=1) & np.isfinite(column.numbers)
        values, given = values[known], column.numbers[known]
        if not known.any():
            continue
        with np.errstate(all="ignore"):
            slack = _ROUNDING * np.abs(values).max(axis=1)
            summaries = (summary(values, axis=1) for summary in (np.max, np.min, np.sum, np.mean))
            if any((np.abs(summary - given) <= slack).all() for summary in summaries):
                return True
        if given.any() and (values.argmax(axis=1) == given).all():
            return True
    return False
