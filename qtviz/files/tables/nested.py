"""Tables in plain data: the dicts, lists, arrays and frames of JSON, binary files and callers."""

import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, islice
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qtviz.files.tables import names
from qtviz.files.tables.binary.skipped import Skipped
from qtviz.files.tables.cells import Row
from qtviz.files.tables.errors import (
    MAX_CASES,
    MAX_LISTED_CELLS,
    TOO_DEEP,
    AmbiguousTableError,
    LimitError,
    TableError,
    check_size,
    listed,
)
from qtviz.files.tables.labels import (
    Coded,
    LabelledTable,
    first_repeat,
    from_entries,
    in_order,
    is_surely_pair,
    joined,
    label_of,
    labelled_dict,
    labels_of,
    split_pairs,
)
from qtviz.files.tables.orientation import from_array
from qtviz.files.tables.plain_data import (
    CONTAINERS,
    are_sequences,
    depth_of,
    is_sequence,
    numbers_in,
)
from qtviz.files.tables.report import ReadReport
from qtviz.runs.formatting import counted

_LABEL_MEMBERS = {"states": "states", "keys": "states", "actions": "actions", "names": "names"}


def tables_in_data(data: Any, report: ReadReport) -> list[LabelledTable]:
    """The table that the data is, or those among its members."""
    if (member := report.options.member) and isinstance(data, CONTAINERS):
        members = data if isinstance(data, dict) else _numbered(data[:100])
        if member in members:
            data = members[member]
        elif isinstance(data, dict):
            raise TableError(f"It has no member called {member!r}, only {listed(list(data))}.")
    try:
        return _tables(data, report)
    except RecursionError:
        raise LimitError(TOO_DEEP) from None


def _tables(data: Any, report: ReadReport) -> list[LabelledTable]:
    if _is_frame(data):
        from qtviz.files.tables.frames import tables_in_dataframe

        return tables_in_dataframe(data, report)
    if isinstance(data, CONTAINERS) and not data:
        raise TableError("It is empty.")
    if isinstance(data, dict):
        return _in_dict(_with_labels(data), report)
    is_array = isinstance(data, np.ndarray)
    if is_array and (data.dtype.kind, data.ndim) in (("V", 1), ("U", 2), ("S", 2)):
        check_size((data.size, len(data.dtype) or 1), MAX_LISTED_CELLS)
        try:
            return _in_rows(data.dtype.names, data.tolist(), report)
        except (ValueError, SystemError):  # Which NumPy raises for bytes that are no characters.
            raise TableError("The text in its array is damaged.") from None
    if isinstance(data, list | tuple):
        first = data[0]
        if isinstance(first, dict) and (_axes(first) == 1 or "state" in first or "key" in first):
            return _in_records(data, report)
        if isinstance(first, list | tuple) and len(first) > 1:
            key, row = first[:2]
            unlike = not is_sequence(key) or type(key) is not type(row) or len(key) != len(row)
            if len(first) == 2 and depth_of(row) == 1 and unlike:
                return _in_items(data, report)
            if str in map(type, first) or depth_of(key) > depth_of(first[-1]):
                return _in_rows(None, data, report)
        uneven = _axes(first) > 1 and depth_of(first) != depth_of(data[-1])
        if isinstance(first, dict) or _is_frame(first) or uneven:
            return _in_members(_numbered(data), report)
    return [from_array(numbers_in(data), report)]


def _in_items(items: Any, report: ReadReport) -> list[LabelledTable]:
    if not all(is_sequence(item) and len(item) == 2 for item in items):
        raise TableError("Some of its items are pairs of a state and its values, and some are not.")
    return _in_dict(labelled_dict(items), report)


def _in_rows(header: Any, rows: Any, report: ReadReport) -> list[LabelledTable]:
    from qtviz.files.tables.parsing import tables_in_rows

    def cell(value: Any) -> str | float:
        if isinstance(value, bytes):
            return value.decode("latin1")
        return "" if value is None else label_of(value)

    if not all(map(is_sequence, rows)):
        raise TableError("Some of its items are rows and some are not.")
    report.set_options(decimal="point", **({"header": "yes", "skip_rows": 0} if header else {}))
    lines = enumerate([header, *rows] if header else rows, 1)
    return tables_in_rows(
        [Row(n, [x if type(x) is float else cell(x) for x in row] or [""]) for n, row in lines],
        report,
    )


def _in_records(records: Any, report: ReadReport) -> list[LabelledTable]:
    if not all(isinstance(record, dict) for record in records):
        raise TableError("Some of its items are dicts and some are not.")
    keys = sorted(in_order(chain.from_iterable(records)), key=lambda key: not names.is_state(key))
    check_size((len(keys), len(records)), MAX_LISTED_CELLS)
    rows = [list(map(record.get, keys)) for record in records]
    places = [n for n, key in enumerate(keys) if len(keys) == 2 or not names.is_extra(key)]
    if len(places) == 2 and depth_of(rows[0][places[1]]) == 1:
        if dropped := [key for n, key in enumerate(keys) if n not in places]:
            report.warn(f"Left out, as not an action's values: {listed(dropped)}.")
        return _in_items(list(map(itemgetter(*places), rows)), report)
    return _in_rows(keys, rows, report)


def _in_dict(data: dict[str, Any], report: ReadReport) -> list[LabelledTable]:
    options = report.options
    if data.keys() >= {"columns", "data"} and is_sequence(data["columns"]):
        labels = {"states": data.get("index"), "actions": data["columns"]}
        table = _labelled(LabelledTable(numbers_in(data["data"])), labels, report)[0]
        return [table] if table.values.ndim == 2 else _tables(data["data"], report)
    if data.keys() == {"schema", "data"} and is_sequence(data["data"]) and len(data["data"]):
        return _in_records(data["data"], report)
    rows = data.values()
    if len(data) > 1 and all(isinstance(r, np.ndarray) and r.shape[:-1] == (1,) for r in rows):
        data = {state: row[0] for state, row in data.items()}
    # Under many keys, or keys that are no names, a tuple is one action and not a pair.
    named = options.series or (len(data) <= 100 and all(map(str.isidentifier, data)))
    # Past a thousand keys a sample tells what they are, and the others must then be alike.
    sample = islice(data.values(), None, None, 1 + len(data) // 1000)
    depths = set(map(_axes if named and (options.series or len(data) <= 20) else depth_of, sample))
    members = options.members
    if members == "auto" and max(depths) > 1:
        numbered = all(key.lstrip("-").isdecimal() and type(data[key]) is dict for key in data)
        if numbered and not options.series:
            raise AmbiguousTableError(
                f"Its outer keys ({listed(list(data))}) may number tables or be part of the state. "
                "Set the members option to tables or states."
            )
        members = "tables"
    elif members == "auto" and named and (0 in depths or len(data) == 1):
        flat = [t for t in _held_tables(data) if isinstance(t, dict | Skipped) or options.actions]
        members = "tables" if flat else members
    if members == "tables":
        report.set_options(members="tables")
        return _in_members(data, report)
    if depths == {0}:
        return [_by_pairs(data, report)]
    if len(data) < 1000 and any(key.lower() in ("state", "states") for key in data):
        columns = [list(c.values()) if isinstance(c, dict) else c for c in data.values()]
        if all(map(is_sequence, columns)) and len(set(map(len, columns))) == 1:
            check_size((len(columns), len(columns[0])), MAX_LISTED_CELLS)
            records = [dict(zip(data, row, strict=True)) for row in zip(*columns, strict=True)]
            return _in_records(records, report)
    report.set_options(members="states")
    table = _by_states(_flattened(data) if max(depths) > 1 else data, report)
    return [replace(table, maybe_transposed=members != "states" and options.form != "wide")]


def _in_members(data: dict[str, Any], report: ReadReport) -> list[LabelledTable]:
    if len(data) > MAX_CASES:
        raise LimitError(f"It has more than the limit of {MAX_CASES:,} members.")
    keys = {_LABEL_MEMBERS[key.lower()]: key for key in data if key.lower() in _LABEL_MEMBERS}
    others = {key: value for key, value in data.items() if key not in keys.values()}
    if not (chosen := _table_members(others, report, labelled=bool(keys))):
        raise TableError(
            f"None of its members ({listed(list(data))}) seems to be a Q-table. If one is, use "
            "the member option."
        )
    if rest := sorted(others.keys() - set(chosen)):
        report.warn(f"Left out, as no Q-tables: {listed(rest)}. The member option picks another.")
    if len(chosen) > 1:
        report.note(f"Each of {counted(len(chosen), 'member')} is a case.")
    labels, tables = {axis: data[key] for axis, key in keys.items()}, []
    for key in chosen:
        inner = replace(report, options=report.options.model_copy(update={"members": "auto"}))
        shape, states = getattr(data[key], "shape", None), labels.get("states", ())
        if is_sequence(states) and len(states) and is_sequence(data[key]) and _axes(data[key]) > 2:
            shape = shape or np.shape(numbers_in(data[key]) if is_sequence(data[key][0]) else ())
            if len(states) == math.prod(shape[1:-1]):  # So the first axis is not of states.
                inner.set_options(series=True)
        try:
            found = [
                t for table in _tables(data[key], inner) for t in _labelled(table, labels, report)
            ]
        except TableError as error:
            raise type(error)(f"Member {key[:60]!r}: {error}") from None
        prefix = [key] * (len(chosen) > 1)
        tables += [replace(t, part="/".join(filter(None, [*prefix, t.part]))) for t in found]
        if len(tables) > MAX_CASES:
            raise LimitError(f"It has more than the limit of {MAX_CASES:,} cases.")
    return tables


def _table_members(data: dict[str, Any], report: ReadReport, *, labelled: bool) -> list[str]:
    """Those called Q; or else the agents that hold such; or else all that are shaped as tables."""
    shaped = [key for key in data if _axes(data[key]) > (report.options.actions is None)]
    called_q = [key for key in data if _is_table_name(key)]
    return (
        list(filter(_is_table_name, shaped))
        or [key for key in called_q if isinstance(data[key], dict | Skipped)]
        or [key for key in shaped if any(map(_is_keyed_or_table, _held_tables(data[key])))]
        or [key for key in shaped if not (names.is_extra(key) or names.is_other_data(key))]
        or shaped * (labelled and len(data) == 1)
    )


def _labelled(
    table: LabelledTable, labels: dict[str, Any], report: ReadReport
) -> list[LabelledTable]:
    """The table, or each case of a series, with the labels saved beside it where it has none."""

    def fitting(axis: str, size: int) -> list[str] | None:
        given: Any = labels.get(axis)
        if not is_sequence(given):
            return None
        if len(given) == size and not first_repeat(spelled := labels_of(given)):
            return spelled
        report.warn(f"Its list of {axis} is not used, as it does not have {size:,} different ones.")
        return None

    if table.values.ndim not in (2, 3):
        return [table]
    height, width = table.values.shape[-2:]
    states = table.states or fitting("states", height)
    table = replace(table, states=states, actions=table.actions or fitting("actions", width))
    if table.values.ndim == 3 and (parts := fitting("names", len(table.values))):
        return [replace(table, values=v, part=p) for v, p in zip(table.values, parts, strict=True)]
    return [table]


def _by_pairs(data: dict[str, Any], report: ReadReport) -> LabelledTable:
    if not (pairs := split_pairs(list(data), marks="|;:_,")):
        raise TableError(
            f"It has one value for each key, and the keys ({listed(list(data))}) are not pairs of "
            "state and action, so it is not a Q-table."
        )
    report.note("Each key is a state and an action.")
    return from_entries(*pairs, _one_each(data.values()))


def _by_states(data: dict[str, Any], report: ReadReport) -> LabelledTable:
    states = in_order(data)
    rows = list(map(data.__getitem__, states))
    report.note("Each key is a state.")
    if are_sequences(rows):
        if len(lengths := dict(zip(map(len, rows), states, strict=True))) > 1:
            (one, first), (other, second) = list(lengths.items())[:2]
            raise AmbiguousTableError(
                f"State {first[:60]!r} has {one} values and {second[:60]!r} has {other}, so their "
                "actions are unknown. Use a dict of action to value for each state."
            )
        return LabelledTable(_one_each(rows, axes=2), states)
    if odd := [
        s
        for s, row in data.items()
        if not (row is None or isinstance(row, dict) or is_sequence(row))
    ]:
        raise TableError(
            f"Most of its keys have a value for each action, but not {listed(odd)}.",
            "If the table is one of its members, use the member option.",
        )
    rows = [row if isinstance(row, dict) else _numbered(() if row is None else row) for row in rows]
    keys = Coded.of(list(chain.from_iterable(rows)))
    return from_entries(
        Coded(np.repeat(np.arange(len(rows)), list(map(len, rows))), states),
        Coded(keys.codes, labels_of(keys.labels)),
        _one_each(chain.from_iterable(map(dict.values, rows))),
    )


def _flattened(data: dict[str, Any]) -> dict[str, Any]:
    """`{x: {y: row}}` as `{"(x, y)": row}`."""
    rows: list[tuple[tuple[str, ...], Any]] = [((key,), row) for key, row in data.items()]
    while any(depth_of(row) > 1 for _, row in rows):
        if not all(isinstance(row, dict) or is_sequence(row) for _, row in rows):
            raise TableError("Its states are nested to different depths.")
        check_size([sum(len(row) * (len(path) + 1) for path, row in rows), 4], MAX_LISTED_CELLS)
        rows = [
            ((*path, key), inner)
            for path, row in rows
            for key, inner in (
                _with_labels(row) if isinstance(row, dict) else _numbered(row)
            ).items()
        ]
    return {path[0] if len(path) == 1 else joined(path): row for path, row in rows}


def _one_each(values: Iterable[Any], axes: int = 1) -> NDArray[Any]:
    numbers = numbers_in(list(values))
    if numbers.ndim != axes or not numbers.size:
        raise TableError("It does not hold one number for each state and action.")
    return numbers


def _with_labels(data: dict[Any, Any]) -> dict[str, Any]:
    plain = set(map(type, data)) == {str} and "np." not in "".join(data)
    return data if plain else labelled_dict(list(data.items()))


def _numbered(items: Any) -> dict[str, Any]:
    return {str(place): item for place, item in enumerate(items)}


def _is_frame(data: Any) -> bool:
    return hasattr(data, "columns")


def _axes(data: Any) -> int:
    """As `depth_of`, but a key of (state, action) counts twice, and an agent by its table."""
    if not isinstance(data, dict) or not data:
        return depth_of(data)
    if held := _held_tables(data):
        return 1 + _axes(held[0])
    return max(depth_of(data), 1 + is_surely_pair(label_of(next(iter(data)))))


def _is_keyed_or_table(data: Any) -> bool:
    return isinstance(data, dict) or depth_of(data) > 1


def _is_table_name(key: str) -> bool:
    return names.is_q_table(key) or key.strip("_").lower() == "table"


def _held_tables(data: Any) -> list[Any]:
    """The attributes of an agent that are named like Q-tables."""
    items = data.items() if isinstance(data, dict) and len(data) <= 100 else ()
    return [value for key, value in items if type(key) is str and _is_table_name(key)]
