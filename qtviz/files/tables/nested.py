"""Tables in plain data, as JSON, pickles and NumPy files hold it."""

import math
from dataclasses import replace
from itertools import chain, islice
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qtviz.files.tables import names
from qtviz.files.tables.columns import tables_in_rows
from qtviz.files.tables.keyed import flattened, numbered, table_by_pairs, table_by_states
from qtviz.files.tables.labels import first_repeat, in_order, without_repeats
from qtviz.files.tables.pairs import is_surely_pair
from qtviz.files.tables.plain import Allowance, are_sequences, depth_of, is_sequence, numbers_in
from qtviz.files.tables.rows import Rows
from qtviz.files.tables.table import (
    MAX_LISTED_CELLS,
    Reading,
    Table,
    Unclear,
    Unreadable,
    check_size,
    listed,
)
from qtviz.runs.words import counted

_LABELS = {"states": "states", "keys": "states", "actions": "actions", "names": "names"}


def tables_in_data(data: Any, reading: Reading) -> list[Table]:
    """The table that the data is, or those among its members."""
    if (member := reading.options.member) and (isinstance(data, dict) or is_sequence(data)):
        members = data if isinstance(data, dict) else numbered(data[:100])
        if member in members:
            data = members[member]
        elif isinstance(data, dict):
            raise Unreadable(f"It has no member called {member!r}, only {listed(list(data))}.")
    return _tables(data, reading, Allowance())


def _tables(data: Any, reading: Reading, allowance: Allowance) -> list[Table]:
    if isinstance(data, dict) and data:
        allowance.spend(len(data))
        return _in_dict(data, reading, allowance)
    if isinstance(data, np.ndarray) and data.dtype.names and data.ndim == 1:
        return _in_rows(list(data.dtype.names), _as_rows(data), reading, allowance)
    if isinstance(data, np.ndarray) and data.dtype.kind in "US" and data.ndim == 2:
        return _in_rows(None, _as_rows(data), reading, allowance)
    if isinstance(data, list | tuple) and data:
        first = data[0]
        if isinstance(first, dict) and (_depth(first) == 1 or "state" in first or "key" in first):
            return _in_records(data, reading, allowance)
        if isinstance(first, list | tuple) and len(first) > 1:
            if len(first) == 2 and depth_of(first[1]) == 1 and _is_label(first[0], first[1]):
                return _in_dict(_from_items(data, allowance), reading, allowance)
            if str in map(type, first) or depth_of(first[0]) > depth_of(first[-1]):
                return _in_rows(None, data, reading, allowance)
        if isinstance(first, dict) or (_depth(first) > 1 and depth_of(first) != depth_of(data[-1])):
            allowance.open_once(data)
            return _in_members(numbered(data), reading, allowance)
    return [_in_array(numbers_in(data, allowance), reading)]


def _as_rows(array: NDArray[Any]) -> Any:
    check_size((array.size, len(array.dtype.names or ()) or 1), MAX_LISTED_CELLS)
    try:
        return array.tolist()
    except (ValueError, SystemError):  # Which NumPy raises for bytes that are no characters.
        raise Unreadable("The text in its array is damaged.") from None


def _is_label(key: Any, row: Any) -> bool:
    """Whether `[key, row]` is an item of a dict, and not two rows."""
    return not is_sequence(key) or len(key) != len(row) or type(key) is not type(row)


def _from_items(items: Any, allowance: Allowance) -> dict[str, Any]:
    if not all(is_sequence(item) and len(item) == 2 for item in items):
        raise Unreadable("Some of its items are pairs of a state and its values, and some are not.")
    return without_repeats([(allowance.spell(key), row) for key, row in items])


def _depth(data: Any) -> int:
    """How many axes it has, a key of (state, action) making two."""
    depth = depth_of(data)
    if depth == 1 and isinstance(data, dict) and data:
        return 1 + is_surely_pair(next(iter(data)))
    return depth


def _in_array(values: NDArray[Any], reading: Reading) -> Table:
    shape = "×".join(map(str, values.shape))
    if values.ndim < 2 or values.shape[-1] < 2 or not values.size:
        held = f"an array of shape {shape}" if values.ndim else "a single value"
        raise Unreadable(f"It holds {held}, but a Q-table has states and at least two actions.")
    series = reading.options.series and values.ndim > 2
    grid = values.shape[series:-1]
    roles = "checkpoints by " * series + "a grid of " * (len(grid) > 1) + "states by actions"
    reading.say(f"The array of {shape} is read as {roles}.")
    if len(grid) > 1 and not series:
        reading.say("If its first axis counts checkpoints, use the series option.")
    stacked = values.reshape(*values.shape[:series], -1, values.shape[-1])
    return Table(stacked, grid=grid if len(grid) > 1 else ())


def _in_rows(header: Any, rows: Any, reading: Reading, allowance: Allowance) -> list[Table]:
    if not are_sequences(rows):
        raise Unreadable("Some of its items are rows and some are not.")
    allowance.spend(sum(map(len, rows)))
    spell = allowance.spell
    cells = Rows.of(
        (line, [cell if type(cell) is float else spell(cell) for cell in row])
        for line, row in enumerate([header, *rows] if header else rows, 1)
    )
    if header:
        reading.settle(header="yes", skip_rows=0)
    reading.settle(decimal="point")
    return tables_in_rows(cells, reading)


def _in_records(records: Any, reading: Reading, allowance: Allowance) -> list[Table]:
    if not all(isinstance(record, dict) for record in records):
        raise Unreadable("Some of its items are dicts and some are not.")
    allowance.spend(sum(map(len, records)))
    keys = in_order(chain.from_iterable(records))
    allowance.spend(len(keys) * len(records))
    keys.sort(key=lambda key: not names.is_state(key))
    rows = [list(map(record.get, keys)) for record in records]
    places = [n for n, key in enumerate(keys) if len(keys) == 2 or not names.is_extra(key)]
    if len(places) == 2 and depth_of(rows[0][places[1]]) == 1:
        items = list(map(itemgetter(*places), rows))
        return _in_dict(_from_items(items, allowance), reading, allowance)
    return _in_rows(keys, rows, reading, allowance)


def _in_dict(data: dict[str, Any], reading: Reading, allowance: Allowance) -> list[Table]:
    if data.keys() >= {"columns", "data"} and is_sequence(data["columns"]):
        axes = {"states": data.get("index"), "actions": data["columns"]}
        return _labelled(data["data"], axes, reading, allowance)
    if data.keys() == {"schema", "data"} and is_sequence(data["data"]) and len(data["data"]):
        return _in_records(data["data"], reading, allowance)
    if len(data) > 1 and all(
        isinstance(row, np.ndarray) and row.shape[:-1] == (1,) for row in data.values()
    ):
        data = {state: row[0] for state, row in data.items()}
    members = reading.options.members
    # Under many keys, or keys that are no names, a tuple is one action and not a pair.
    few = reading.options.series or (len(data) <= 20 and all(map(str.isidentifier, data)))
    # Past a thousand keys a sample tells what they are, and the others must then be alike.
    sample = islice(data.values(), None, None, 1 + len(data) // 1000)
    depths = set(map(_depth if few else depth_of, sample))
    if members == "auto" and max(depths, default=0) > 1:
        deep = all(isinstance(value, dict) for value in data.values())
        if deep and not reading.options.series and all(key.lstrip("-").isdecimal() for key in data):
            raise Unclear(
                f"Its outer keys ({listed(list(data))}) may number tables or be part of the state. "
                "Set the members option to tables or states."
            )
        members = "tables"
    if members == "tables":
        reading.settle(members="tables")
        allowance.open_once(data)
        return _in_members(data, reading, allowance)
    if depths <= {0}:
        return [table_by_pairs(data, reading, allowance)]
    if len(data) < 1000 and any(key.lower() in ("state", "states") for key in data):
        columns = [list(c.values()) if isinstance(c, dict) else c for c in data.values()]
        if all(map(is_sequence, columns)) and len(set(map(len, columns))) == 1:
            allowance.spend(len(columns) * len(columns[0]))
            records = [dict(zip(data, row, strict=True)) for row in zip(*columns, strict=True)]
            return _in_records(records, reading, allowance)
    reading.settle(members="states")
    rows = flattened(data, allowance) if max(depths) > 1 else data
    told = members == "states" or reading.options.form == "wide"
    return [replace(table_by_states(rows, reading, allowance), maybe_turned=not told)]


def _labelled(
    values: Any, axes: dict[str, Any], reading: Reading, allowance: Allowance
) -> list[Table]:
    """A table, or a stack of named ones, with those labels saved beside it whose numbers fit."""
    array = numbers_in(values, allowance)
    states, actions, cases = (axes.get(axis, ()) for axis in ("states", "actions", "names"))
    if array.ndim > 2 and is_sequence(states) and len(states) == math.prod(array.shape[1:-1]):
        reading.settle(series=True)  # The labels show that the first axis is not of states.
    table = _in_array(array, reading)

    def fitting(labels: Any, size: int) -> list[str] | None:
        if not is_sequence(labels) or len(labels) != size:
            return None
        spelled = list(map(allowance.spell, labels))
        return None if first_repeat(spelled) else spelled

    height, width = table.values.shape[-2:]
    table = replace(table, states=fitting(states, height), actions=fitting(actions, width))
    if table.values.ndim == 3 and (parts := fitting(cases, len(table.values))):
        named_tables = zip(table.values, parts, strict=True)
        return [replace(table, values=values, part=part) for values, part in named_tables]
    return [table]


def _in_members(data: dict[str, Any], reading: Reading, allowance: Allowance) -> list[Table]:
    labels = {_LABELS[key.lower()]: key for key in data if key.lower() in _LABELS}
    chosen = [key for key in data if _depth(data[key]) > 1 and key not in labels.values()]
    called_q = [key for key in chosen if names.is_q_table(key)]
    chosen = called_q or [
        key for key in chosen if not (names.is_extra(key) or names.is_history(key))
    ]
    if not chosen:
        raise Unreadable(f"None of its members ({listed(list(data))}) is a table.")
    if rest := sorted(data.keys() - {*chosen, *labels.values()}):
        reading.say(f"Left out, as no Q-tables: {listed(rest)}. The member option picks another.")
    if len(chosen) > 1:
        reading.say(f"Each of {counted(len(chosen), 'member')} is a case.")
    axes = {axis: data[key] for axis, key in labels.items()}
    tables = []
    for key in chosen:
        inner = replace(reading, options=reading.options.model_copy(update={"members": "auto"}))
        try:
            with allowance.deeper():
                if labels and is_sequence(data[key]):
                    found = _labelled(data[key], axes, inner, allowance)
                else:
                    found = _tables(data[key], inner, allowance)
        except Unreadable as error:
            raise type(error)(f"Member {key[:60]!r}: {error}") from None
        for table in found:
            part = [key] * (len(chosen) > 1) + [table.part]
            tables.append(replace(table, part="/".join(filter(None, part))))
    return tables
