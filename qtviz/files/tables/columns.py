"""Tells a frame's labels from its values, in wide or long form."""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from qtviz.files.tables import names
from qtviz.files.tables.finding import find_frame
from qtviz.files.tables.frame import Frame
from qtviz.files.tables.labels import filled_down, first_repeat, from_entries, joined, only_count
from qtviz.files.tables.numbers import is_number, is_whole, parse_numbers, plain_label, rough_value
from qtviz.files.tables.pairs import bracketed_pairs
from qtviz.files.tables.remarks import end_of_values, summarises
from qtviz.files.tables.rows import Rows
from qtviz.files.tables.state_columns import count_state_columns, fill_merged, states_first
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


def tables_in_rows(rows: Rows, reading: Reading) -> list[Table]:
    """One table or, from a file with a column of cases or episodes, one for each."""
    frame, options = find_frame(rows, reading), reading.options
    if frame.header:
        frame = frame.only([n for n in range(frame.width) if not frame.is_spacer(n)])
    if options.form != "wide" and (columns := _long_columns(frame)):
        return _long(frame, *columns, reading)
    if options.state_columns != 0:
        frame = states_first(frame)
        fill_merged(frame)
    shown = end_of_values(frame, reading)
    count = options.state_columns
    if count is None and options.form != "long":
        count = count_state_columns(frame, shown)
        if options.form == "auto" and count == shown - 1 > 1 and frame.repeats(count - 1):
            return _long(frame, count - 1, count, reading)
    if options.form == "long" and frame.width >= 3:
        action = min(count or shown - 2, frame.width - 2)
        return _long(frame, action, action + 1, reading)
    if count == 1 == shown - 1 and (pairs := bracketed_pairs(frame.column(0))):
        reading.say("Each label is a state and an action.")
        return [from_entries(*pairs, _values(frame, 1, 2, reading)[:, 0])]
    if count is None or shown - count < 2:
        raise Unreadable(
            "It has fewer than two columns of values, so it is not a Q-table. If it is one, "
            "check the separator and state_columns options."
        )
    case = next((n for n in range(count) if names.is_case(frame.name(n))), None)
    return _wide(frame, count, shown, case if count > 1 else None, reading)


def _long_columns(frame: Frame) -> tuple[int, int] | None:
    """The columns of actions and of values, if the header names them."""
    header = frame.header or []
    actions = [n for n, name in enumerate(header) if names.is_action(name)]
    values = [n for n, name in enumerate(header) if names.is_value(name)]
    actions = actions or [n for n, name in enumerate(header) if values and name.lower() == "a"]
    if any(names.is_one_action(header[n]) for n in range(min(actions + values, default=0))):
        return None  # A wide table that ends with its best action and that action's value.
    if values and actions:
        action = actions[0]
        if header[action].lower() in ("a", "move") and frame.has_fractions(action):
            return None  # These also name single actions.
        if summarises(frame, values[0], action) and summarises(frame, action, action):
            return None
    if not values and actions == [len(header) - 2] and frame.repeats(actions[0]):
        values = [len(header) - 1] * (header[-2].lower() != "move")
    return (actions[0], values[0]) if len(actions) == 1 and values and len(header) > 2 else None


def _states(frame: Frame, places: list[int], reading: Reading) -> list[str]:
    if len(places) > 1 and names.is_index(frame.name(places[0])) and frame.is_index(places[0]):
        places = places[1:]
        reading.say("The first column only counts the rows, so it is no part of the labels.")
    columns = [_tidied(frame.column(place), reading) for place in places]
    columns[:-1] = map(filled_down, columns[:-1])
    return list(map(joined, zip(*columns, strict=True))) if len(columns) > 1 else columns[0]


def _tidied(labels: list[str], reading: Reading) -> list[str]:
    """Numbers lose the padding and the `.000e+00` that their writer gave them. Text is kept."""
    if all(map(str.isdecimal, labels)) or not all(map(is_number, labels)):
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

    def where(place: int) -> str:
        return f"Line {frame.lines[place // width]}, column {start + place % width + 1},"

    return parse_numbers(frame.cells[:, start:stop], reading, where)


def _wide(frame: Frame, count: int, stop: int, case: int | None, reading: Reading) -> list[Table]:
    told = reading.options.form == "wide" or names.is_state(frame.name(0)) or count != 1
    reading.settle(form="wide", state_columns=count)
    values = _values(frame, count, stop, reading)
    states = _states(frame, [n for n in range(count) if n != case], reading) if count else []
    reading.say(
        f"The states are named by {counted(count, 'column')} on the left."
        if count
        else "Each column is read as an action. If some name states, use the state_columns option."
    )
    given = [frame.name(place) or str(place - count) for place in range(count, stop)]
    actions = _tidied(given, reading)
    if twice := first_repeat(actions):
        raise Unclear(
            f"Two columns are both called {actions[twice[0]][:60]!r}. Rename one, or check the "
            "header and skip_rows options."
        )
    # What pandas writes for an array only counts its rows and columns.
    labels = None if only_count(actions) else actions
    if case is not None:
        return [
            Table(
                values[ns], _distinct([states[n] for n in ns], frame.lines[ns]), labels, part=part
            )
            for part, ns in _rows_of_cases(frame, case, reading).items()
        ]
    if not states or (names.is_index(frame.name(0)) and only_count(states)):
        return [Table(values, None, labels, maybe_turned=not told)]
    return [Table(values, _distinct(states, frame.lines), labels, maybe_turned=not told)]


def _distinct(states: list[str], lines: NDArray[np.intp]) -> list[str]:
    if twice := first_repeat(states):
        raise Unclear(
            f"Lines {lines[twice[0]]} and {lines[twice[1]]} are both state "
            f"{states[twice[0]][:60]!r}. Remove one, or check the state_columns and form options."
        )
    return states


def _rows_of_cases(frame: Frame, place: int, reading: Reading) -> dict[str, list[int]]:
    rows_of = defaultdict(list)
    for number, case in enumerate(frame.column(place)):
        rows_of[case.strip()].append(number)
    if len(rows_of) > MAX_CASES:
        raise Unclear(f"It has more than the limit of {MAX_CASES:,} cases.")
    reading.say(f"Each {frame.name(place)!r} is a case.")
    return rows_of


def _long(frame: Frame, action: int, value: int, reading: Reading) -> list[Table]:
    others = [n for n in range(frame.width) if n not in (action, value)]
    cases = [n for n in others if names.is_case(frame.name(n))][: len(others) > 1]
    others = [n for n in others if n not in cases]
    places = [
        n
        for n in others
        if (n < action and not names.is_extra(frame.name(n))) or names.is_state(frame.name(n))
    ] or others[:1]
    reading.settle(form="long", state_columns=action)
    told = [listed(list(map(frame.title, ns))) for ns in (places, [action], [value])]
    reading.say(f"Long form: states in {told[0]}, actions in {told[1]} and values in {told[2]}.")
    values = _values(frame, value, value + 1, reading)[:, 0]
    states = _states(frame, places, reading)
    actions = list(map(str.strip, _tidied(frame.column(action), reading)))
    if not cases:
        return [from_entries(states, actions, values)]
    rows_of = _rows_of_cases(frame, cases[0], reading)
    check_size((len(rows_of), len(set(states)), len(set(actions))))
    return [
        replace(
            from_entries([states[n] for n in ns], [actions[n] for n in ns], values[ns]), part=case
        )
        for case, ns in rows_of.items()
    ]
