"""Whether a table's rows are its states or its actions."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from qtviz.files.tables import names
from qtviz.files.tables.labels import only_count, positions
from qtviz.files.tables.numbers import is_number
from qtviz.files.tables.table import MAX_LABELS, Reading, Table, Unclear, Unreadable, listed

_SAMPLE = 100
_FEW_ACTIONS = 9
_FEW_STATES = 4


def oriented(table: Table, reading: Reading) -> Table:
    """With a row per state."""
    height, width = table.values.shape[-2:]
    if max(height, width) > MAX_LABELS:
        raise Unclear(f"It has more than the limit of {MAX_LABELS:,} states or actions.")
    if width < 2 and table.actions is None:
        raise Unreadable("It has fewer than two values for each state, so it is not a Q-table.")
    if not table.grid and (reading.options.transpose or _is_turned(table)):
        reading.settle(transpose=True)
        reading.say("Its rows are actions and its columns are states.")
        values = np.swapaxes(table.values, -1, -2)
        return replace(table, values=values, states=table.actions, actions=table.states)
    if width > 2 * height:
        reading.say("It has more actions than states. If not, use the transpose option.")
    return table


def _all(is_kind: Callable[[str], bool], labels: Sequence[str] | None) -> bool:
    return labels is not None and all(map(is_kind, labels[:_SAMPLE]))


def _is_tuple(label: str) -> bool:
    return label.startswith(("(", "["))


def _is_turned(table: Table) -> bool:
    """Raises `Unclear` for a table that is shaped as if it were, with labels that do not tell."""
    (height, width), rows, columns = table.values.shape[-2:], table.states, table.actions
    if _all(names.is_one_action, columns):
        return False
    if width > height and _all(names.is_one_action, rows):
        return True
    if (
        not table.maybe_turned
        or height < 2
        or _all(names.is_one_state, rows)
        or _all(_is_tuple, rows)
    ):
        return False
    if _all(names.is_one_state, columns):
        return True
    if width <= height or not (rows or columns) or np.isnan(table.values).any():
        return False
    if width > max(2 * height, _FEW_ACTIONS):
        doubtful = _all(_is_tuple, columns) if rows is None else all(map(_is_word_or_number, rows))
    else:
        # A few words or numbers, over columns that count or are tuples, as a frame's index is.
        indexed = _all(_is_tuple, columns) or (columns and only_count(columns))
        words = width > _FEW_STATES and all(len(row) > 1 and row.isalpha() for row in rows or ())
        doubtful = bool(indexed and rows and (only_count(rows) or words))
    if doubtful:
        raise Unclear(
            f"Its {height} rows or outer keys ({listed(rows or positions(height))}) may be states "
            f"with {width:,} actions each or, as pandas writes a dict or JSON, actions. For states "
            "set the form option to wide; for actions use the transpose option."
        )
    return False


def _is_word_or_number(label: str) -> bool:
    return is_number(label) or all(len(word) > 1 and word.isidentifier() for word in label.split())
