"""Which of a frame's columns name states, and which only comment on the values."""

import re
from functools import cached_property
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qtviz.files.tables import names
from qtviz.files.tables.cells import (
    has_few_digits,
    is_missing,
    is_number,
    is_text,
    is_whole,
    is_word,
    rough_value,
    spread,
)
from qtviz.files.tables.errors import AmbiguousTableError, listed
from qtviz.files.tables.report import ReadReport
from qtviz.runs.words import counted

_MAX_LABEL_COLUMNS = 32
_ENOUGH = 8
"""Fewer cells than this may fall into any pattern by chance."""
_ROUNDING = 0.01
"""How far a written summary may be off, as a share of its row's largest value."""


class Column:
    """A column of floats, of integers or of text. What it is like is worked out on demand."""

    def __init__(self, frame: pd.DataFrame, place: int, name: str, kind: str) -> None:
        self.frame, self.place, self.name, self.kind = frame, place, name, kind
        self.title = name or f"column {place + 1}"

    @cached_property
    def series(self) -> "pd.Series[Any]":
        return self.frame[self.place]

    @cached_property
    def texts(self) -> list[str]:
        """Its cells if they are text, and else nothing."""
        return [] if self.kind in "if" else self.series.to_numpy(object).tolist()

    @cached_property
    def sample(self) -> list[str]:
        return [] if self.kind in "if" else list(spread(self.series.array, 20))

    @cached_property
    def numbers(self) -> NDArray[Any]:
        """Roughly its values; NaN for text."""
        if self.kind in "if":
            return self.series.to_numpy()
        if self.is_wordy:
            return np.full(len(self.frame), np.nan)
        return np.array(list(map(rough_value, self.texts)))

    @cached_property
    def is_wordy(self) -> bool:
        numbers = sum(map(is_number, self.sample))
        return len(self.sample) - numbers - sum(map(is_missing, self.sample)) > numbers

    @cached_property
    def is_blank(self) -> bool:
        return self.kind not in "if" and not any(map(str.strip, self.texts))

    @cached_property
    def is_whole(self) -> bool:
        """Whether it is written in whole numbers, apart from empty cells."""
        filled = list(filter(str.strip, self.sample))
        return self.kind == "i" or (bool(filled) and all(map(is_whole, filled)))

    @cached_property
    def has_fractions(self) -> bool:
        return self.kind != "i" and bool((np.abs(np.modf(self.numbers)[0]) > 0).any())

    @cached_property
    def is_index(self) -> bool:
        """Whether it counts the rows, from 0 or 1."""
        own = np.array([np.nan]) if self.is_wordy else self.numbers
        return own[0] in (0, 1) and np.array_equal(own, own[0] + np.arange(len(own)))

    @cached_property
    def is_irregular(self) -> bool:
        """Whether its first rows already show learned values, which spares a look at all."""
        if self.kind != "f":
            return False
        with np.errstate(all="ignore"):
            return len(np.unique(np.diff(self.numbers[:201]).astype(np.float32))) > 150

    @cached_property
    def factorized(self) -> tuple[NDArray[np.intp], Any]:
        cells = self.numbers if self.kind in "if" else self.series.array
        return pd.factorize(cells, use_na_sentinel=False)

    @property
    def levels(self) -> int:
        return len(self.factorized[1])

    def fill_down(self) -> None:
        """A spreadsheet writes a merged cell once, as pandas does the outer levels of an index."""
        if self.kind not in "if" and (self.series == "").any():
            self.series = self.series.replace("", None).ffill().fillna("")
            for cached in vars(self).keys() - {"frame", "place", "name", "kind", "title", "series"}:
                delattr(self, cached)


def row_codes(columns: list[Column]) -> NDArray[np.intp]:
    """Equal for rows that are equal in these columns, and numbered as first met."""
    codes = columns[0].factorized[0]
    for column in columns[1:]:
        codes = pd.factorize(codes * column.levels + column.factorized[0])[0]
    return codes


def is_key(columns: list[Column]) -> bool:
    """Whether these columns tell the rows apart."""
    return bool(columns) and bool(row_codes(columns).max() + 1 == len(columns[0].frame))


def repeats(columns: list[Column]) -> bool:
    """Whether these columns, an index aside, name some state on several rows."""
    columns = columns[bool(columns) and columns[0].is_index :]
    return bool(columns) and not is_key(columns)


def count_state_columns(columns: list[Column], *, by_pattern: bool) -> int:
    """Those that hold text or are named as states; with `by_pattern`, any that can only be keys."""
    reach, last = min(len(columns) - 1, _MAX_LABEL_COLUMNS), columns[-1]
    count, transposed = 0, names.is_state(last.name)
    for place, column in enumerate(columns[:reach]):
        if names.is_one_action(column.name) and not column.is_wordy:
            before, *initials = (other.name[:1].lower() for other in columns[place - 1 :])
            if place and set(initials) == {last.name[:1].lower()} != {before}:
                return place  # The actions are named as `q0, q1, …` or `action_up, …` are.
            reach = place
            break
        unnamed = last.name and not column.name and all(map(str.strip, column.sample))
        if (
            column.is_wordy
            or (names.is_surely_state(column.name) and not (transposed and column.has_fractions))
            or (place == count and unnamed)
            or (place <= max(count, columns[0].is_index) and _is_coded(column))
        ):
            count = place + 1
    if named := _count_named(columns, count, reach, by_pattern):
        return count + named
    if not by_pattern:
        return count
    labelled = count > 1 or (count and not columns[0].is_index)
    if labelled and (columns[count].is_irregular or is_key(columns[:count])):
        return count
    return _count_by_pattern(columns, count, reach)


def _is_coded(column: Column) -> bool:
    """Labels that look like numbers: `3,4` beside points, `007`, or 1, 2 and `terminal`."""
    if (
        not column.place
        and column.texts
        and all(re.fullmatch(r"-?\d+,-?\d+", c) for c in column.sample)
    ):
        return is_key([column])
    if not column.texts or not all(is_whole(c) or is_text(c) or c == "None" for c in column.sample):
        return False
    padded = any(cell[:1] == "0" != cell and cell.isdecimal() for cell in column.texts)
    return padded or (not all(map(is_whole, column.texts)) and is_key([column]))


def _count_named(columns: list[Column], start: int, reach: int, may_refuse: bool) -> int:
    """How many columns from `start` have names such as `row`, and numbers that bear this out."""
    last = columns[-1]
    keyed = start > 0 and not columns[start - 1].is_index

    def is_named(column: Column) -> bool:
        if names.is_coordinate(column.name) or names.is_case(column.name):
            return column.is_whole
        named = names.is_state_part(column.name) or names.is_state(column.name)
        return named and not names.is_state_part(last.name) and not _is_learned(column, columns)

    def is_label(column: Column) -> bool:
        if column.is_whole and not last.is_whole:
            return True
        sure = (names.is_only_state_part, names.is_coordinate, names.is_case)
        if not any(is_kind(column.name) for is_kind in sure):
            return not (keyed or column.is_whole) and _is_coarse(column, last)
        return _is_coarse(column, last) if column.has_fractions else column.levels > 1

    named = list(takewhile(is_named, columns[start:reach]))
    if not named:
        return 0
    together = len(named) > 1 and not keyed and all(c.is_whole for c in named) and is_key(named)
    labels = named if together else list(takewhile(is_label, named))
    if labels and keyed and all(column.is_whole for column in labels):
        varied = any(column.levels > 1 for column in labels)
        return len(labels) * (varied or names.is_only_state_part(labels[0].name))
    # An unnamed column, such as `ace` after `player` and `dealer`, may complete the key.
    more = takewhile(lambda column: column.is_whole, columns[start + len(labels) : reach])
    for extra in ([], [*more][:1]) if labels else ():
        if is_key(columns[: start * keyed] + labels + extra):
            return len(labels + extra)
    if labels and all(column.is_whole and column.levels > 1 for column in labels):
        return len(labels)
    sure = list(takewhile(lambda column: names.is_only_state_part(column.name), named))
    if (
        may_refuse
        and sure
        and not keyed
        and is_key(sure)
        and not _fills_grid(columns, start, reach)
    ):
        raise _doubt("decimals", start + len(sure), start)
    return 0


def _is_coarse(column: Column, learned: Column) -> bool:
    """Whether it has far fewer different numbers, or far fewer digits, than learned values."""
    if learned.levels < _ENOUGH:
        return 1 < column.levels <= int(np.count_nonzero(column.numbers)) / 2
    digits = has_few_digits(spread(column.numbers), spread(learned.numbers))
    return digits or 2 * column.levels <= learned.levels


def _is_learned(column: Column, columns: list[Column]) -> bool:
    """Whether it has fractions, and is zero in just the rows whose other values are untouched."""
    if not column.has_fractions:
        return False
    others = columns[columns.index(column) + 1 :][:_MAX_LABEL_COLUMNS]
    untouched = ~np.any([other.numbers for other in others], axis=0)
    return bool(untouched.sum() > 1 and np.array_equal(untouched, column.numbers == 0))


def _fills_grid(columns: list[Column], start: int, reach: int) -> int:
    """Where the columns from `start` end that list each point of a grid once; 0 if none do."""
    points, height = 1, len(columns[0].frame)
    for place in range(start, reach):
        if columns[place].is_irregular:
            break
        points *= columns[place].levels
        if columns[place].levels < 2 or points > height:
            break
        if points == height >= 6 and place > start and is_key(columns[start : place + 1]):
            return place + 1
    return 0


def _count_by_pattern(columns: list[Column], count: int, reach: int) -> int:
    """Extend the state columns over an index, the axes of a full grid, or whole-number keys."""
    indexed = count <= 1 and columns[0].is_index
    if indexed and (len(columns[0].frame) > 3 or [c.place for c in columns if c.is_whole] == [0]):
        count = 1
    start = int(count == 1 and indexed)
    if grid := _fills_grid(columns, start, reach):
        return max(count, grid)
    wholes = count + len(list(takewhile(lambda c: c.is_whole, columns[count:reach])))
    keys = (stop for stop in range(count + 1, wholes + 1) if is_key(columns[:stop]))
    if not start and (key := next(keys, 0)):
        return key if count else _whole_key(columns[:wholes], columns[wholes:])
    if count == start and not columns[start].is_irregular:
        last = columns[-1]
        coarse = list(
            takewhile(lambda c: _is_coarse(c, last), columns[start : min(reach, len(columns) - 2)])
        )
        if last.levels >= _ENOUGH and any(c.has_fractions for c in coarse) and is_key(coarse):
            raise _doubt("decimals", start + len(coarse), start)
    return count


def _whole_key(keys: list[Column], rest: list[Column]) -> int:
    """The first columns are whole numbers that tell the rows apart, as values also may."""
    height = len(keys[0].frame)
    if all(column.is_whole for column in rest) or any(key.numbers.min() < 0 for key in keys):
        return 0
    order = np.lexsort([key.numbers for key in reversed(keys)])
    ascending = height >= _ENOUGH and bool((np.diff(order) == 1).all())
    # Values that a spreadsheet has saved are whole in some rows and not in others.
    mixed = any(column.is_whole for column in rest)
    if ascending or (not mixed and height * len(keys) >= _ENOUGH):
        return len(keys)
    if height < 4:
        return 0
    raise _doubt("whole numbers", len(keys), 0)


def _doubt(numbers: str, count: int, otherwise: int) -> AmbiguousTableError:
    return AmbiguousTableError(
        f"The {numbers} in its first {counted(count, 'column')} may name states or be values. "
        f"Set the state_columns option to {count} or {otherwise}."
    )


def without_remarks(columns: list[Column], report: ReadReport) -> list[Column]:
    """Less the columns on the right that are about the values: a best action, a total, a note."""
    stop = len(columns)
    while stop > max(2, len(columns) - _MAX_LABEL_COLUMNS) and _may_be_remark(columns[stop - 1]):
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


def _may_be_remark(column: Column) -> bool:
    if names.is_extra(column.name) or names.is_extra_or_action(column.name):
        return True
    # A column of damaged numbers is to be refused and not dropped.
    words = column.is_wordy and all(is_word(c) or is_missing(c) for c in column.sample)
    return words and not names.is_one_action(column.name)


def is_summary(column: Column, before: list[Column]) -> bool:
    """Whether it is the maximum, minimum, sum, mean or best action of the last of these columns."""
    for start in range(int(len(before) > 2 and before[0].is_index), min(len(before) - 1, _ENOUGH)):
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
