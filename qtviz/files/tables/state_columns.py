"""Which of a frame's columns name the state."""

import re
from itertools import takewhile

import numpy as np

from qtviz.files.tables import names
from qtviz.files.tables.cells import has_few_digits, is_text, is_whole, spread
from qtviz.files.tables.columns import MAX_LABEL_COLUMNS, Column, is_key
from qtviz.files.tables.errors import AmbiguousTableError
from qtviz.runs.formatting import counted

_ENOUGH = 8
"""Fewer cells than this may fall into any pattern by chance."""


def count_state_columns(columns: list[Column], *, by_pattern: bool) -> int:
    """Those that hold text or are named as states; with `by_pattern`, any that can only be keys."""
    reach, last = min(len(columns) - 1, MAX_LABEL_COLUMNS), columns[-1]
    count, transposed = 0, names.is_state(last.name)
    for place, column in enumerate(columns[:reach]):
        if names.is_one_action(column.name) and not column.is_wordy:
            # Before `q0, q1, …` or `action_up, …`, a column of another name may be anything.
            series = all(names.is_prefixed_action(other.name) for other in columns[place:])
            if (
                series
                and count < place
                and all(_is_label_like(c, last) for c in columns[count:place])
            ):
                return place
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
    if not by_pattern or len(columns) < 2:
        return count
    labelled = count > 1 or (count and not columns[0].is_index)
    if labelled and (columns[count].is_irregular or is_key(columns[:count])):
        return count
    return _count_by_pattern(columns, count, reach)


def _is_label_like(column: Column, learned: Column) -> bool:
    return not learned.is_whole if column.is_whole else _is_coarse(column, learned)


def _is_coded(column: Column) -> bool:
    """Labels that look like numbers: `3,4` beside points, `007`, or 1, 2 and `terminal`."""
    if not column.sample:
        return False
    if not column.place and all(re.fullmatch(r"-?\d+,-?\d+", cell) for cell in column.sample):
        return is_key([column])
    if not all(is_whole(c) or is_text(c) or c == "None" for c in column.sample):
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
    others = columns[columns.index(column) + 1 :][:MAX_LABEL_COLUMNS]
    untouched = ~np.any([other.numbers for other in others], axis=0)
    return bool(untouched.sum() > 1 and np.array_equal(untouched, column.numbers == 0))


def _fills_grid(columns: list[Column], start: int, reach: int) -> int:
    """Where the columns from `start` end that list each point of a grid once; 0 if none do."""
    points, height = 1, len(columns[0].cells)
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
    if indexed and (len(columns[0].cells) > 3 or [c.place for c in columns if c.is_whole] == [0]):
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
    height = len(keys[0].cells)
    if all(column.is_whole for column in rest) or any(key.numbers.min() < 0 for key in keys):
        return 0
    order = np.lexsort([key.numbers for key in reversed(keys)])
    ascending = height >= _ENOUGH and bool((np.diff(order) == 1).all())
    # If some values are whole too, these columns may just be more of them.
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
