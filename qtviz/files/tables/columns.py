"""Tells a frame's labels from its values, in wide or long form."""

import math
import re
from collections import defaultdict
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from qtviz.files.tables import names
from qtviz.files.tables.cells import Cells
from qtviz.files.tables.frame import Frame, find_frame
from qtviz.files.tables.labels import first_repeat, from_entries, joined, positions
from qtviz.files.tables.names import named
from qtviz.files.tables.numbers import (
    is_number,
    is_text,
    is_whole,
    parse_numbers,
    plain_label,
    rough_value,
)
from qtviz.files.tables.table import (
    MAX_CASES,
    Reading,
    Table,
    Unclear,
    Unreadable,
    check_size,
    listed,
)
from qtviz.runs.words import counted

_SAMPLE = 100
_MAX_STATE_COLUMNS = 32


def tables_in_cells(cells: Cells, reading: Reading) -> list[Table]:
    """One table or, from a long form with a column of cases or episodes, one for each."""
    frame, options = find_frame(cells, reading), reading.options
    if frame.header:
        frame = frame.only([n for n in range(len(frame.header)) if not _is_spacer(frame, n)])
    width = len(frame.rows[0])
    if options.form != "wide" and (columns := _long_columns(frame)):
        return _long(frame, *columns, reading)
    if options.state_columns != 0:
        frame = _states_first(frame)
    shown = _value_columns(frame, reading)
    count = options.state_columns
    if count is None and options.form != "long":
        count = _count_state_columns(frame, shown)
        if options.form == "auto" and count == shown - 1 > 1 and _repeats(frame, count - 1):
            return _long(frame, count - 1, count, reading)
    if options.form == "long" and width >= 3:
        action = min(count or shown - 2, width - 2)
        return _long(frame, action, action + 1, reading)
    if count is None or shown - count < 2:
        raise Unreadable(
            "It has fewer than two columns of values, so it is not a Q-table. If it is one, "
            "check the separator and state_columns options."
        )
    return [_wide(frame, count, shown, reading)]


def _sample(frame: Frame, place: int) -> list[str]:
    return [row[place] for row in frame.rows[:: 1 + len(frame.rows) // _SAMPLE]]


def _is_wordy(frame: Frame, place: int) -> bool:
    cells = _sample(frame, place)
    return sum(map(is_text, cells)) > sum(map(is_number, cells))


def _states_first(frame: Frame) -> Frame:
    """Move the columns that are named as states to the left, if the first is not among them."""
    if not frame.header or not frame.header[0] or named(names.STATE, frame.header[0]):
        return frame
    places = range(len(frame.header))
    states = [
        n
        for n, name in enumerate(frame.header)
        if (named(names.STATE, name) and not named(names.EXTRA, name))
        or (not name and _is_index(frame, n))
    ]
    if not states or states[-1] < places[-1]:
        return frame
    states.sort(key=lambda n: bool(frame.name(n)))
    return frame.only([*states, *(n for n in places if n not in states)])


def _value_columns(frame: Frame, reading: Reading) -> int:
    """Where the values end: before any best action, total or note on the right."""
    stop = width = len(frame.rows[0])
    while stop > 2 and _is_remark(frame, stop - 1):
        stop -= 1
    if stop < width:
        left_out = [frame.name(place) or f"column {place + 1}" for place in range(stop, width)]
        reading.say(f"Left out, as not an action's values: {listed(left_out)}.")
    return stop


def _is_spacer(frame: Frame, place: int) -> bool:
    return not frame.name(place) and not any(row[place].strip() for row in frame.rows)


def _is_remark(frame: Frame, place: int) -> bool:
    name, cells = frame.name(place), _sample(frame, place)
    if (len(name) > 1 and named(names.EXTRA, name)) or _is_spacer(frame, place):
        return True
    if name.lower() in ("action", "value") and any(
        named(names.ONE_ACTION, frame.name(n)) for n in range(place)
    ):
        return True
    if named(names.ONE_ACTION, name) or not _is_wordy(frame, place):
        return False
    # A column of damaged numbers, such as 0.5%, is to be refused and not dropped.
    return all(cell.strip()[:1].isalpha() or not any(map(str.isdigit, cell)) for cell in cells)


def _long_columns(frame: Frame) -> tuple[int, int] | None:
    """The columns of actions and of values, if the header names them."""
    header = frame.header or []
    actions = [n for n, name in enumerate(header) if named(names.ACTION, name)]
    values = [n for n, name in enumerate(header) if named(names.VALUE, name)]
    actions = actions or [n for n, name in enumerate(header) if values and name.lower() == "a"]
    if any(named(names.ONE_ACTION, header[n]) for n in range(min(actions + values, default=0))):
        return None  # A wide table that ends with its best action and that action's value.
    if not values and actions == [len(header) - 2] and _repeats(frame, actions[0]):
        values = [len(header) - 1] * (header[-2].lower() != "move")
    return (actions[0], values[0]) if len(actions) == 1 and values and len(header) > 2 else None


def _count_state_columns(frame: Frame, stop: int) -> int:
    """Those that hold text or are named as states, then any that can only be numbering the rows."""
    count, reach = 0, min(stop - 1, _MAX_STATE_COLUMNS)
    parts = not named(names.STATE_PART, frame.name(stop - 1))  # Or they are `raise speed` and such.
    for place in range(reach):
        name, cells = frame.name(place), _sample(frame, place)
        unnamed = (
            frame.header is not None and not name and place == count and all(map(str.strip, cells))
        )
        if named(names.ONE_ACTION, name) and not _is_wordy(frame, place):
            if (
                place
                and named(names.ONE_ACTION, frame.name(stop - 1))
                and _alike(frame, place, stop)
            ):
                return place
            reach = place
            break
        if (
            unnamed
            or _is_wordy(frame, place)
            or named(names.STATE, name)
            or (place == count and parts and named(names.STATE_PART, name))
            or (place == count and named(names.COORDINATE, name) and all(map(is_whole, cells)))
            or (place == count and _is_coded(frame, place))
        ):
            count = place + 1
    if count and not _is_index(frame, count - 1) and _is_key(frame, count):
        return count
    return _count_numbering(frame, count, reach, stop)


def _alike(frame: Frame, start: int, stop: int) -> bool:
    """Whether these columns, and none before, are named as `q0, q1, …` or `action_up, …` are."""
    initial = frame.name(start)[0].lower()
    return all(
        (frame.name(n)[:1].lower() == initial) == (n >= start) for n in range(start - 1, stop)
    )


def _is_coded(frame: Frame, place: int) -> bool:
    """Labels that look like numbers: `3,4` beside points, `007`, or 1, 2 and `terminal`."""
    if not place and all(re.fullmatch(r"-?\d+,-?\d+", cell) for cell in _sample(frame, 0)):
        return any("." in cell for cell in _sample(frame, 1)) and _is_key(frame, 1)
    if not all(is_whole(cell) or is_text(cell) for cell in _sample(frame, place)):
        return False
    cells = frame.column(place)
    if any(len(cell) > 1 and cell[0] == "0" and cell.isdecimal() for cell in cells):
        return True
    return any(not is_whole(cell) and is_text(cell) for cell in cells) and len(set(cells)) == len(
        cells
    )


def _is_index(frame: Frame, place: int) -> bool:
    """Whether the column counts the rows, from 0 or 1."""
    first = rough_value(frame.rows[0][place])
    return first in (0, 1) and all(
        rough_value(row[place]) == number for number, row in enumerate(frame.rows, int(first))
    )


def _is_key(frame: Frame, stop: int, start: int = 0) -> bool:
    return len({tuple(row[start:stop]) for row in frame.rows}) == len(frame.rows)


def _repeats(frame: Frame, stop: int) -> bool:
    """Whether these first columns, an index aside, name some state on several rows."""
    start = int(_is_index(frame, 0))
    return start < stop and not _is_key(frame, stop, start)


def _count_numbering(frame: Frame, count: int, reach: int, stop: int) -> int:
    """Extend the state columns over an index, the axes of a full grid, or whole-number keys."""
    height = len(frame.rows)
    wholes = [all(map(is_whole, _sample(frame, place))) for place in range(stop)]
    if not count and _is_index(frame, 0) and (height > 3 or (wholes[0] and not any(wholes[1:]))):
        count = 1
    start = int(count == 1 and _is_index(frame, 0))
    points = 1
    for place in range(start, reach):
        levels = len(set(frame.column(place)))
        points *= levels
        if levels < 2 or points > height:
            break
        if points == height >= 6 and place > start and _is_key(frame, place + 1, start):
            return max(count, place + 1)
    if start:
        return count
    for place in range(count, reach):
        if not wholes[place]:
            break
        if _is_key(frame, place + 1):
            if count:
                return place + 1
            return _whole_key(frame, place + 1, stop)
    return count


def _whole_key(frame: Frame, count: int, stop: int) -> int:
    """The first `count` columns are whole numbers that tell the rows apart, as values also may."""
    while count < stop - 1 and all(map(is_whole, _sample(frame, count))):
        count += 1
    rest = [cell for place in range(count, stop) for cell in _sample(frame, place)]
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


def _states(frame: Frame, places: list[int], reading: Reading) -> list[str]:
    if (
        len(places) > 1
        and named(names.INDEX, frame.name(places[0]))
        and _is_index(frame, places[0])
    ):
        places = places[1:]
    columns = [_tidied(frame.column(place), reading) for place in places]
    if len(columns) == 1:
        return columns[0]
    for column in columns[:-1]:  # A spreadsheet writes a merged cell once.
        for number in range(1, len(column)):
            column[number] = column[number] or column[number - 1]
    return list(map(joined, zip(*columns, strict=True)))


def _tidied(labels: list[str], reading: Reading) -> list[str]:
    """Numbers lose the padding and the `.000e+00` that their writer gave them. Text is kept."""
    if not all(map(is_number, labels)) or all(map(str.isdecimal, labels)):
        return labels
    if reading.options.decimal != "comma" and any("," in label for label in labels):
        return labels
    values = list(map(rough_value, labels))
    if all(map(is_whole, labels)) or not all(math.isfinite(v) and v == int(v) for v in values):
        tidy = list(map(plain_label, labels))
    else:
        tidy = [str(int(value)) for value in values]
    return tidy if len(set(tidy)) == len(set(labels)) else labels


def _values(frame: Frame, start: int, stop: int, reading: Reading) -> NDArray[np.float64]:
    width = stop - start
    cells = list(chain.from_iterable(row[start:stop] for row in frame.rows))

    def where(place: int) -> str:
        return f"Line {frame.lines[place // width]}, column {start + place % width + 1},"

    return parse_numbers(cells, reading, where).reshape(-1, width)


def _wide(frame: Frame, count: int, stop: int, reading: Reading) -> Table:
    reading.settle(form="wide", state_columns=count)
    values = _values(frame, count, stop, reading)
    states = _states(frame, list(range(count)), reading) if count else None
    reading.say(
        f"The states are named by {counted(count, 'column')} on the left."
        if count
        else "The states have no labels."
    )
    if states and (twice := first_repeat(states)):
        raise Unclear(
            f"Lines {frame.lines[twice[0]]} and {frame.lines[twice[1]]} are both state "
            f"{states[twice[0]][:60]!r}. Remove one, or check the state_columns and form options."
        )
    given = [frame.name(place) or str(place - count) for place in range(count, stop)]
    actions = _tidied(given, reading)
    if twice := first_repeat(actions):
        raise Unclear(
            f"Two columns are both called {actions[twice[0]][:60]!r}. Rename one, or check the "
            "header and skip_rows options."
        )
    # What pandas writes for an array only counts its rows and columns.
    if states == positions(len(values)) and named(names.INDEX, frame.name(0)):
        states = None
    return Table(values, states, None if actions == positions(stop - count) else actions)


def _long(frame: Frame, action: int, value: int, reading: Reading) -> list[Table]:
    others = [n for n in range(len(frame.rows[0])) if n not in (action, value)]
    cases = [n for n in others if named(names.CASE, frame.name(n))][: len(others) > 1]
    others = [n for n in others if n not in cases]
    places = [
        n
        for n in others
        if (n < action and not named(names.EXTRA, frame.name(n)))
        or named(names.STATE, frame.name(n))
    ] or others[:1]
    reading.settle(form="long", state_columns=action)
    told = [
        listed([frame.name(n) or f"column {n + 1}" for n in ns])
        for ns in (places, [action], [value])
    ]
    reading.say(f"Long form: states in {told[0]}, actions in {told[1]} and values in {told[2]}.")
    values = _values(frame, value, value + 1, reading)[:, 0]
    states = _states(frame, places, reading)
    actions = [label.strip() for label in _tidied(frame.column(action), reading)]
    if not cases:
        return [from_entries(states, actions, values)]
    rows_of = defaultdict(list)
    for number, case in enumerate(frame.column(cases[0])):
        rows_of[case.strip()].append(number)
    if len(rows_of) > MAX_CASES:
        raise Unclear(f"It has more than the limit of {MAX_CASES:,} cases.")
    check_size((len(rows_of), len(set(states)), len(set(actions))))
    reading.say(f"Each {frame.name(cases[0])!r} is a case.")
    tables = {
        case: from_entries([states[n] for n in rows], [actions[n] for n in rows], values[rows])
        for case, rows in rows_of.items()
    }
    return [Table(t.values, t.states, t.actions, part=case) for case, t in tables.items()]
