"""Which of a frame's columns name the state."""

import re
from itertools import pairwise, takewhile

import numpy as np

from qtviz.files.tables import names
from qtviz.files.tables.frame import Frame
from qtviz.files.tables.names import named
from qtviz.files.tables.numbers import is_text, is_whole, rough_value
from qtviz.files.tables.table import Unclear
from qtviz.runs.words import counted

_MAX_STATE_COLUMNS = 32


def states_first(frame: Frame) -> Frame:
    """Move the columns that are named as states to the left, if the first is not among them."""
    if not frame.header or not frame.header[0] or named(names.STATE, frame.header[0]):
        return frame
    places = range(len(frame.header))
    states = [
        n
        for n, name in enumerate(frame.header)
        if (named(names.STATE, name) and not named(names.EXTRA, name))
        or (not name and frame.is_index(n))
    ]
    if not states or states[-1] < places[-1]:
        return frame
    states.sort(key=lambda n: bool(frame.name(n)))
    return frame.only([*states, *(n for n in places if n not in states)])


def fill_merged(frame: Frame) -> None:
    """A spreadsheet writes a merged cell once, as pandas does the outer levels of an index."""
    kinds = (names.INDEX, names.STATE, names.STATE_PART, names.COORDINATE)
    levels = list(takewhile(lambda name: any(named(k, name) for k in kinds), frame.header or ()))
    for place in range(min(len(levels) - 1, _MAX_STATE_COLUMNS)):
        if not frame.has_fractions(place + 1) and all(
            map(is_whole, filter(None, frame.sample(place)))
        ):
            for above, row in pairwise(frame.rows):
                row[place] = row[place] or above[place]


def count_state_columns(frame: Frame, stop: int) -> int:
    """Those that hold text or are named as states, then any that can only be numbering the rows."""
    count, reach = 0, min(stop - 1, _MAX_STATE_COLUMNS)
    parts = not named(names.STATE_PART, frame.name(stop - 1))  # Or they are `raise speed` and such.
    for place in range(reach):
        name, cells = frame.name(place), frame.sample(place)
        unnamed = (
            frame.header is not None and not name and place == count and all(map(str.strip, cells))
        )
        if named(names.ONE_ACTION, name) and not frame.is_wordy(place):
            if (
                place
                and named(names.ONE_ACTION, frame.name(stop - 1))
                and _alike(frame, place, stop)
            ):
                return place
            reach = place
            break
        if _is_learned(frame, place, stop):
            continue
        if (
            unnamed
            or frame.is_wordy(place)
            or named(names.STATE, name)
            or (place == count and parts and named(names.STATE_PART, name))
            or (place == count and named(names.COORDINATE, name) and all(map(is_whole, cells)))
            or (place == count and _is_coded(frame, place))
        ):
            count = place + 1
    if count and not frame.is_index(count - 1) and frame.is_key(count):
        return count
    return _count_numbering(frame, count, reach, stop)


def _is_learned(frame: Frame, place: int, stop: int) -> bool:
    """Whether it has fractions, and is zero in just the rows whose other values are untouched."""
    if not frame.name(place) or not frame.has_fractions(place):
        return False
    numbers = frame.numbers(place, min(stop, place + _MAX_STATE_COLUMNS))
    untouched = ~numbers[:, 1:].any(axis=1)
    return bool(untouched.sum() > 1 and np.array_equal(untouched, numbers[:, 0] == 0))


def _alike(frame: Frame, start: int, stop: int) -> bool:
    """Whether these columns, and none before, are named as `q0, q1, …` or `action_up, …` are."""
    initial = frame.name(start)[0].lower()
    return all(
        (frame.name(n)[:1].lower() == initial) == (n >= start) for n in range(start - 1, stop)
    )


def _is_coded(frame: Frame, place: int) -> bool:
    """Labels that look like numbers: `3,4` beside points, `007`, or 1, 2 and `terminal`."""
    if not place and all(re.fullmatch(r"-?\d+,-?\d+", cell) for cell in frame.sample(0)):
        return any("." in cell for cell in frame.sample(1)) and frame.is_key(1)
    if not all(is_whole(cell) or is_text(cell) for cell in frame.sample(place)):
        return False
    cells = frame.column(place)
    if any(len(cell) > 1 and cell[0] == "0" and cell.isdecimal() for cell in cells):
        return True
    return any(not is_whole(cell) and is_text(cell) for cell in cells) and len(set(cells)) == len(
        cells
    )


def _count_numbering(frame: Frame, count: int, reach: int, stop: int) -> int:
    """Extend the state columns over an index, the axes of a full grid, or whole-number keys."""
    height = len(frame.rows)
    wholes = [all(map(is_whole, frame.sample(place))) for place in range(stop)]
    if not count and frame.is_index(0) and (height > 3 or (wholes[0] and not any(wholes[1:]))):
        count = 1
    start = int(count == 1 and frame.is_index(0))
    points = 1
    for place in range(start, reach):
        levels = len(set(frame.column(place)))
        points *= levels
        if levels < 2 or points > height:
            break
        if points == height >= 6 and place > start and frame.is_key(place + 1, start):
            return max(count, place + 1)
    if start:
        return count
    for place in range(count, reach):
        if not wholes[place]:
            break
        if frame.is_key(place + 1):
            if count:
                return place + 1
            return _whole_key(frame, place + 1, stop)
    return count


def _whole_key(frame: Frame, count: int, stop: int) -> int:
    """The first `count` columns are whole numbers that tell the rows apart, as values also may."""
    while count < stop - 1 and all(map(is_whole, frame.sample(count))):
        count += 1
    rest = [cell for place in range(count, stop) for cell in frame.sample(place)]
    wholes = sum(map(is_whole, rest))
    keys = [[rough_value(cell) for cell in row[:count]] for row in frame.rows]
    if wholes == len(rest) or min(map(min, keys)) < 0:
        return 0
    ascending = len(keys) >= 8 and all(a < b for a, b in pairwise(keys))
    if ascending or (not wholes and len(keys) * count >= 8):
        return count
    if len(keys) < 4:
        return 0
    raise Unclear(
        f"The whole numbers in its first {counted(count, 'column')} may name states or be values. "
        f"Set the state_columns option to {count} or 0."
    )
