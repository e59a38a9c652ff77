"""Which axes of a table are its checkpoints, its states and its actions."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qtviz.files.tables import names
from qtviz.files.tables.cells import is_number
from qtviz.files.tables.errors import (
    MAX_LABELS,
    AmbiguousTableError,
    LimitError,
    TableError,
    listed,
)
from qtviz.files.tables.labels import LabelledTable, are_positions, positions
from qtviz.files.tables.report import ReadReport

_FEW_ACTIONS = 9
_FEW_STATES = 4


def from_array(values: NDArray[Any], report: ReadReport) -> LabelledTable:
    """The last axis is the actions; with the transpose option, the first after any checkpoints."""
    options, shape = report.options, "×".join(map(str, values.shape))
    if options.actions and values.ndim == 1:
        values = values[:, None]
    if values.ndim < 2 or not values.size:
        held = f"an array of shape {shape}" if values.ndim else "a single value"
        hint = "If it is a flat one, use the actions option." * (values.ndim == 1)
        raise TableError(
            f"It holds {held}, but a Q-table has states and at least two actions.", hint
        )
    flat = values.ndim == 2 and options.actions not in (None, *values.shape) and values.shape[1] > 1
    series = int(options.series and (values.ndim > 2 or flat))
    grid = values.shape[series + 1 :] if options.transpose else values.shape[series:-1]
    states = "a grid of " * (len(grid) > 1) + "states"
    roles = f"actions by {states}" if options.transpose else f"{states} by actions"
    report.note(f"The array of {shape} is read as {'checkpoints by ' * series}{roles}.")
    if len(grid) > 1 and not series:
        report.note("If its first axis counts checkpoints, use the series option.")
    sides = (values.shape[series], -1) if options.transpose else (-1, values.shape[-1])
    values = values.reshape(*values.shape[:series], *sides)
    return LabelledTable(values, grid=grid if len(grid) > 1 else ())


def with_states_in_rows(table: LabelledTable, report: ReadReport) -> LabelledTable:
    """The table after the actions and transpose options, or transposed if its labels tell."""
    if report.options.actions:
        table = _unfolded(table, report.options.actions, report)
    height, width = table.values.shape[-2:]
    if max(height, width) > MAX_LABELS:
        raise LimitError(f"It has more than the limit of {MAX_LABELS:,} states or actions.")
    if width < 2 and table.actions is None:
        raise TableError(
            "It has fewer than two values for each state, so it is not a Q-table. If it is a flat "
            "one, use the actions option."
        )
    if report.options.transpose or (not report.options.actions and _seems_transposed(table)):
        tell = report.note if report.options.transpose else report.warn
        tell("Its rows are read as actions and its columns as states.")
        values = np.swapaxes(table.values, -1, -2)
        return replace(table, values=values, states=table.actions, actions=table.states)
    if width > 2 * height:
        report.warn(
            "It has more actions than states. If not, use the transpose or the actions option."
        )
    return table


def _unfolded(table: LabelledTable, actions: int, report: ReadReport) -> LabelledTable:
    """Its values in reading order, cut into rows of this many."""
    transposed, (*cases, height, width) = report.options.transpose, table.values.shape
    if (height if transposed else width) == actions:
        return table
    if table.actions and width > 1:
        raise AmbiguousTableError(
            f"It names {width:,} actions ({listed(table.actions)}), and the actions option says "
            f"{actions:,}."
        )
    if height * width % actions:
        raise AmbiguousTableError(
            f"Its {height * width:,} values do not fill rows of {actions:,} actions."
        )
    report.note(f"Its {height * width:,} values are read as {actions:,} for each state.")
    if table.states:
        report.warn("The labels of its rows are not used, as the rows are not its states.")
    sides = (actions, -1) if transposed else (-1, actions)
    return LabelledTable(table.values.reshape(*cases, *sides), part=table.part)


def _all(is_kind: Callable[[str], bool], labels: Sequence[str] | None) -> bool:
    return labels is not None and all(map(is_kind, labels[:100]))


def _is_tuple(label: str) -> bool:
    return label.startswith(("(", "["))


def _is_word_or_number(label: str) -> bool:
    return is_number(label) or all(len(word) > 1 and word.isidentifier() for word in label.split())


def _seems_transposed(table: LabelledTable) -> bool:
    """Refuses a table that is shaped as if it were, with labels that do not tell."""
    (height, width), rows, columns = table.values.shape[-2:], table.states, table.actions
    if _all(names.is_one_action, columns):
        return False
    if width > height and _all(names.is_one_action, rows):
        return True
    sure = not table.maybe_transposed or height < 2
    if sure or _all(names.is_one_state, rows) or _all(_is_tuple, rows):
        return False
    if _all(names.is_one_state, columns):
        return True
    if width <= height or not (rows or columns) or np.isnan(table.values).any():
        return False
    if width > max(2 * height, _FEW_ACTIONS):
        doubtful = _all(_is_tuple, columns) if rows is None else all(map(_is_word_or_number, rows))
    else:
        # A few words or numbers, over columns that count or are tuples, as a frame's index is.
        indexed = _all(_is_tuple, columns) or (columns and are_positions(columns))
        words = width > _FEW_STATES and all(len(row) > 1 and row.isalpha() for row in rows or ())
        doubtful = bool(indexed and rows and (are_positions(rows) or words))
    if doubtful:
        raise AmbiguousTableError(
            f"Its {height} rows or outer keys ({listed(rows or positions(height))}) may be states "
            f"with {width:,} actions each or, as pandas writes a dict or JSON, actions. For states "
            "set the form option to wide; for actions use the transpose option."
        )
    return False
