"""Which of a frame's columns name the state."""

import re
from itertools import pairwise, takewhile

import numpy as np

from qtviz.files.tables import names
from qtviz.files.tables.frame import Frame
from qtviz.files.tables.labels import filled_down
from qtviz.files.tables.numbers import count_text, is_text, is_whole, looks_typed, rough_values
from qtviz.files.tables.table import Unclear
from qtviz.runs.words import counted

_MAX_STATE_COLUMNS = 32
_ENOUGH = 8
"""Fewer cells than this may fall into any pattern by chance."""


def states_first(frame: Frame) -> Frame:
    """Move the columns that are named as states to the left, if the first is not among them."""
    if not frame.header or not frame.header[0] or names.is_state(frame.header[0]):
        return frame
    places = range(len(frame.header))
    states = [
        n
        for n, name in enumerate(frame.header)
        if (names.is_state(name) and not names.is_extra(name)) or (not name and frame.is_index(n))
    ]
    if not states or states[-1] < places[-1]:
        return frame
    states.sort(key=lambda n: bool(frame.name(n)))
    return frame.only([*states, *(n for n in places if n not in states)])


def fill_merged(frame: Frame) -> None:
    """A spreadsheet writes a merged cell once, as pandas does the outer levels of an index."""
    kinds = (names.is_index, names.is_state, names.is_state_part, names.is_coordinate)
    levels = list(
        takewhile(lambda name: any(is_kind(name) for is_kind in kinds), frame.header or ())
    )
    for place in range(min(len(levels) - 1, _MAX_STATE_COLUMNS)):
        written = filter(None, frame.sample(place))
        if not frame.has_fractions(place + 1) and all(map(is_whole, written)):
            frame.cells[:, place] = filled_down(frame.column(place))


def count_state_columns(frame: Frame, stop: int) -> int:
    """Those that hold text or are named as states, then any that can only be numbering the rows."""
    count, reach = 0, min(stop - 1, _MAX_STATE_COLUMNS)
    parts = not names.is_state_part(frame.name(stop - 1))  # Or they are `raise speed` and such.
    for place in range(reach):
        name = frame.name(place)
        unnamed = frame.header and not name and place == count
        if names.is_one_action(name) and not frame.is_wordy(place):
            if place and names.is_one_action(frame.name(stop - 1)) and _alike(frame, place, stop):
                return place
            reach = place
            break
        if _is_learned(frame, place, stop):
            continue
        if (
            (unnamed and all(map(str.strip, frame.sample(place))))
            or frame.is_wordy(place)
            or names.is_state(name)
            or (place == count and parts and names.is_state_part(name))
            or (place == count and names.is_coordinate(name) and frame.is_whole(place))
            or (place == count and _is_coded(frame, place))
        ):
            count = place + 1
    if count and not frame.is_index(count - 1) and frame.is_key(count):
        return count
    count = _count_numbering(frame, count, reach, stop)
    if not count or (count == 1 and frame.is_index(0)):
        _check_decimals(frame, count, min(reach, stop - 2), stop)
    return count


def _check_decimals(frame: Frame, start: int, reach: int, stop: int) -> None:
    """Refuse columns that tell the rows apart with decimals much coarser than the last column's."""
    learned = frame.sample(stop - 1)

    def is_coarse(place: int) -> bool:
        cells = frame.sample(place)
        return 2 * len(set(cells)) <= len(set(learned)) or looks_typed(cells, learned)

    coarse = list(takewhile(is_coarse, range(start, reach))) if len(set(learned)) >= _ENOUGH else []
    if any(map(frame.has_fractions, coarse)) and frame.is_key(coarse[-1] + 1, start):
        raise _doubt("decimals", coarse[-1] + 1, start)


def _is_learned(frame: Frame, place: int, stop: int) -> bool:
    """Whether it has fractions, and is zero in just the rows whose other values are untouched."""
    if not frame.name(place) or not frame.has_fractions(place):
        return False
    numbers = frame.numbers(place, min(stop, place + _MAX_STATE_COLUMNS))
    untouched = ~numbers[:, 1:].any(axis=1)
    return bool(untouched.sum() > 1 and np.array_equal(untouched, numbers[:, 0] == 0))


def _alike(frame: Frame, start: int, stop: int) -> bool:
    """Whether these columns, and none before, are named as `q0, q1, …` or `action_up, …` are."""
    before, *initials = (frame.name(n)[:1].lower() for n in range(start - 1, stop))
    return len(set(initials)) == 1 and before != initials[0]


def _is_coded(frame: Frame, place: int) -> bool:
    """Labels that look like numbers: `3,4` beside points, `007`, or 1, 2 and `terminal`."""
    if not place and all(re.fullmatch(r"-?\d+,-?\d+", cell) for cell in frame.sample(0)):
        return any("." in cell for cell in frame.sample(1)) and frame.is_key(1)
    if not all(is_whole(cell) or is_text(cell) for cell in frame.sample(place)):
        return False
    cells = frame.column(place)
    if any(cell[:1] == "0" != cell and cell.isdecimal() for cell in cells):
        return True
    return count_text(cells) > 0 and frame.is_key(place + 1, place)


def _count_numbering(frame: Frame, count: int, reach: int, stop: int) -> int:
    """Extend the state columns over an index, the axes of a full grid, or whole-number keys."""
    height, indexed = frame.height, count <= 1 and frame.is_index(0)
    if indexed and (height > 3 or list(filter(frame.is_whole, range(stop))) == [0]):
        count = 1
    start = int(count == 1 and indexed)
    points = 1
    for place in range(start, reach):
        levels = frame.levels(place)
        points *= levels
        if levels < 2 or points > height:
            break
        if points == height >= 6 and place > start and frame.is_key(place + 1, start):
            return max(count, place + 1)
    if start:
        return count
    for place in range(count, reach):
        if not frame.is_whole(place):
            break
        if frame.is_key(place + 1):
            return place + 1 if count else _whole_key(frame, place + 1, stop)
    return count


def _whole_key(frame: Frame, count: int, stop: int) -> int:
    """The first `count` columns are whole numbers that tell the rows apart, as values also may."""
    while count < stop - 1 and frame.is_whole(count):
        count += 1
    rest = [cell for place in range(count, stop) for cell in frame.sample(place)]
    wholes = sum(map(is_whole, rest))
    keys = rough_values(frame.cells[:, :count]).tolist()
    if wholes == len(rest) or min(map(min, keys)) < 0:
        return 0
    ascending = len(keys) >= _ENOUGH and all(a < b for a, b in pairwise(keys))
    if ascending or (not wholes and len(keys) * count >= _ENOUGH):
        return count
    if len(keys) < 4:
        return 0
    raise _doubt("whole numbers", count, 0)


def _doubt(numbers: str, count: int, otherwise: int) -> Unclear:
    return Unclear(
        f"The {numbers} in its first {counted(count, 'column')} may name states or be values. "
        f"Set the state_columns option to {count} or {otherwise}."
    )
