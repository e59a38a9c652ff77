"""One table from a dict whose keys are states, or states with actions."""

from itertools import chain
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qtviz.files.tables.labels import from_entries, in_order, joined
from qtviz.files.tables.pairs import bracketed_pairs, marked_pairs
from qtviz.files.tables.plain import Allowance, are_sequences, depth_of, is_sequence, numbers_in
from qtviz.files.tables.table import Reading, Table, Unclear, Unreadable, listed


def numbered(items: Any) -> dict[str, Any]:
    return {str(place): item for place, item in enumerate(items)}


def flattened(data: dict[str, Any], allowance: Allowance) -> dict[str, Any]:
    """`{x: {y: row}}` as `{"(x, y)": row}`."""
    rows: list[tuple[tuple[str, ...], Any]] = [((key,), row) for key, row in data.items()]
    while any(depth_of(row) > 1 for _, row in rows):
        if not all(isinstance(row, dict) or is_sequence(row) for _, row in rows):
            raise Unreadable("Its states are nested to different depths.")
        allowance.spend(sum(len(row) * (len(path) + 1) for path, row in rows) * 4)
        rows = [
            ((*path, key), inner)
            for path, row in rows
            for key, inner in (row if isinstance(row, dict) else numbered(row)).items()
        ]
    return {path[0] if len(path) == 1 else joined(path): row for path, row in rows}


def table_by_states(data: dict[str, Any], reading: Reading, allowance: Allowance) -> Table:
    states = in_order(data)
    rows = list(map(data.__getitem__, states))
    reading.say("Each key is a state.")
    if are_sequences(rows):
        if len(lengths := dict(zip(map(len, rows), states, strict=True))) > 1:
            (one, first), (other, second) = list(lengths.items())[:2]
            raise Unclear(
                f"State {first[:60]!r} has {one} values and {second[:60]!r} has {other}, so their "
                "actions are unknown. Save a dict of action to value for each state."
            )
        return Table(numbers_in(rows, allowance), states)
    if set(map(type, rows)) != {dict}:
        data = _with_dicts(data, allowance)
        rows = list(map(data.__getitem__, states))
    allowance.spend(size := sum(map(len, rows)))
    actions = in_order(chain.from_iterable(data.values()))
    if len(actions) > 1 and size == len(states) * len(actions):
        full = list(chain.from_iterable(map(itemgetter(*actions), rows)))
        return Table(_flat(full, allowance).reshape(len(states), -1), states, actions)
    return from_entries(
        [state for state, row in data.items() for _ in row],
        list(chain.from_iterable(data.values())),
        _flat(list(chain.from_iterable(map(dict.values, data.values()))), allowance),
        states,
    )


def _with_dicts(data: dict[str, Any], allowance: Allowance) -> dict[str, Any]:
    """Each state's values by action, whether they came in a dict, in a list or not at all."""
    others = {s: () if row is None else row for s, row in data.items() if type(row) is not dict}
    if odd := [state for state, row in others.items() if not is_sequence(row)]:
        raise Unreadable(
            f"Most of its keys have a value for each action, but not {listed(odd)}. If the table "
            "is one of its members, use the member option."
        )
    allowance.spend(sum(map(len, others.values())))
    return data | {state: numbered(row) for state, row in others.items()}


def _flat(values: list[Any], allowance: Allowance) -> NDArray[np.float64]:
    numbers = numbers_in(values, allowance)
    if numbers.ndim != 1 or not numbers.size:
        raise Unreadable("It does not hold one number for each state and action.")
    return numbers


def table_by_pairs(data: dict[str, Any], reading: Reading, allowance: Allowance) -> Table:
    allowance.spend(sum(map(len, data)) // 50)
    keys = list(data)
    pairs = bracketed_pairs(keys) or marked_pairs(keys)
    if pairs is None:
        raise Unreadable(
            f"It has one value for each key, and the keys ({listed(keys)}) are not pairs of state "
            "and action, so it is not a Q-table."
        )
    reading.say("Each key is a state and an action.")
    return from_entries(*pairs, _flat(list(data.values()), allowance))
