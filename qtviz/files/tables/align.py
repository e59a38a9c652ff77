"""Tables from several files, laid on the same states and actions."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from qtviz.files.tables.labels import grid_of, in_order, indices, only_count, positions
from qtviz.files.tables.table import MAX_CASES, MAX_CELLS, Reading, Table, listed
from qtviz.qcases.base import UNKNOWN, CaseBase
from qtviz.qcases.tables import QTables
from qtviz.runs.errors import FileError
from qtviz.runs.progress import Progress

MASK = 1e30
"""A value this far from zero, like an infinite one, bars an action and is no estimate."""

_BATCH_CELLS = 1 << 18


class Source(NamedTuple):
    name: str
    table: Table
    reading: Reading


class _Axis(NamedTuple):
    labels: Sequence[str]
    places: list[Any]
    """For each table, where its rows or columns go: their indices, or a slice of all."""


def check_total(cases: int, cells: int, name: str) -> None:
    if cases > MAX_CASES or cells > MAX_CELLS:
        raise FileError(
            f"With {name} there are {cases:,} cases and {cells:,} cells. The limits are "
            f"{MAX_CASES:,} cases and {MAX_CELLS:,} cells."
        )


def align(sources: Sequence[Source], progress: Progress) -> CaseBase:
    """Labels meet labels. An axis without labels joins the others by position."""
    grid = _common_grid(sources)
    states = _axis(sources, [source.table.states for source in sources], "states", grid)
    actions = _axis(sources, _one_spelling([s.table.actions for s in sources]), "actions")
    shape = len(states.labels), len(actions.labels)

    names: list[str] = []
    runs: list[int] = []
    for number, (name, table, reading) in enumerate(sources):
        if table.values.ndim == 3:
            names += [f"{name}[{step}]" for step in range(len(table.values))]
            runs += [number + 1] * len(table.values)
        else:
            names.append(name)
            runs.append(0 if reading.options.series else UNKNOWN)
    check_total(len(names), len(names) * shape[0] * shape[1], sources[-1].name)

    tables = _sparse(sources, states, actions, progress)
    if not grid or np.prod(grid) != shape[0]:
        grid = grid_of(states.labels)
    base = CaseBase.of(
        tables,
        names=_encodable(names),
        states=_encodable(states.labels),
        actions=_encodable(actions.labels),
        grid=grid,
    )
    base.origins["run"] = runs
    progress(1.0)
    return base


def without_masks(table: Table, reading: Reading) -> Table:
    """The table with its infinite values missing."""
    values = table.values
    if values.dtype.kind != "f" or -MASK < float(values.min()) <= float(values.max()) < MASK:
        return table
    masked = np.abs(values) >= np.float64(MASK)
    if not masked.any():
        return table
    reading.say(f"Infinite values, taken to bar an action, are missing: {masked.sum():,} in all.")
    return replace(table, values=np.where(masked, np.nan, values))


def _encodable(labels: Sequence[str]) -> Sequence[str]:
    """File names and JSON may hold halves of characters, which could be neither saved nor shown."""
    if "".join(labels).isascii():
        return labels
    return [text.encode(errors="backslashreplace").decode() for text in labels]


def _common_grid(sources: Sequence[Source]) -> tuple[int, ...]:
    grids = {source.table.grid: source.name for source in reversed(sources) if source.table.grid}
    if len(grids) > 1:
        told = [f"{name} has {'×'.join(map(str, grid))}" for grid, name in grids.items()]
        raise FileError(
            f"The tables' states differ: {told[0]} and {told[1]}. If the first axis counts "
            "checkpoints, use the series option."
        )
    return next(iter(grids), ())


def _one_spelling(given: list[Sequence[str] | None]) -> list[Sequence[str] | None]:
    """`Left` in one file is `left` in another, unless some file has both."""
    if any(own and len(set(map(str.casefold, own))) < len(own) for own in given):
        return given
    first: dict[str, str] = {}
    return [own and [first.setdefault(label.casefold(), label) for label in own] for own in given]


def _axis(
    sources: Sequence[Source],
    given: list[Sequence[str] | None],
    noun: str,
    grid: tuple[int, ...] = (),
) -> _Axis:
    sizes = [source.table.values.shape[-2 if noun == "states" else -1] for source in sources]
    if len(given) > 1 and any(own and not any(map(str.isdecimal, own)) for own in given):
        # Beside real names, 0, 1, 2, … only count.
        given = [None if own and only_count(own) else own for own in given]
    labelled = [own for own in given if own is not None]
    if labelled[1:] == labelled[:-1]:
        labels = labelled[0] if labelled else []
    else:
        labels = in_order(label for own in labelled for label in own)
        if len(labels) == sum(map(len, labelled)):
            _tell_of_no_overlap(sources, given, noun)

    bare = [number for number, own in enumerate(given) if own is None]
    if bare:
        size, name = sizes[bare[0]], sources[bare[0]].name
        other = next((number for number in bare if sizes[number] != size), None)
        if other is not None:
            raise FileError(
                f"{name} has {size:,} {noun} and {sources[other].name} has {sizes[other]:,}. "
                "Tables without labels must have the same shape."
            )
        numbered = positions(size, grid)
        if not labels or set(labels) <= set(numbered):
            labels = numbered
        elif len(labels) == size:
            for number in bare:
                sources[number].reading.say(f"Its {noun} are taken to be {listed(labels)}.")
        else:
            other = next(number for number, own in enumerate(given) if own is not None)
            raise FileError(
                f"{name} has {size:,} {noun} without labels, which cannot be matched to the "
                f"{len(labels):,} labelled {noun} of {sources[other].name} and any others."
            )
    places = [np.s_[:] if own is None or own == labels else indices(own, labels) for own in given]
    for source, own in zip(sources, given, strict=True):
        if own is not None and len(own) < len(labels):
            source.reading.say(f"It has {len(own):,} of the {len(labels):,} {noun}.")
    return _Axis(labels, places)


def _tell_of_no_overlap(
    sources: Sequence[Source], given: list[Sequence[str] | None], noun: str
) -> None:
    """Short runs may meet no state in common, but the actions of one task are the same."""
    labelled = [(s, own) for s, own in zip(sources, given, strict=True) if own is not None]
    (first, ours), (second, theirs) = labelled[:2]
    message = (
        f"{first.name} and {second.name} have no {noun} in common: one has {listed(ours)} and the "
        f"other {listed(theirs)}. Tables are aligned by label, so spell the labels alike."
    )
    if noun == "actions":
        raise FileError(message)
    second.reading.say(message)


def _sparse(
    sources: Sequence[Source], states: _Axis, actions: _Axis, progress: Progress
) -> QTables:
    """Every case on the common axes, of which only a batch is ever dense at once."""
    shape = len(states.labels), len(actions.labels)
    cases = [
        (values, rows, columns)
        for source, rows, columns in zip(sources, states.places, actions.places, strict=True)
        for values in source.table.stack
    ]
    pieces, step = [], max(1, _BATCH_CELLS // (shape[0] * shape[1]))
    for start in range(0, len(cases), step):
        progress(start / len(cases))
        dense = np.full((len(batch := cases[start : start + step]), *shape), np.nan)
        for table, (values, rows, columns) in zip(dense, batch, strict=True):
            scattered = isinstance(rows, np.ndarray) and isinstance(columns, np.ndarray)
            table[rows[:, None] if scattered else rows, columns] = values
        pieces.append(QTables.from_dense(dense))
    sizes = np.concatenate([[0], *(np.diff(piece.starts) for piece in pieces)])
    cells = np.concatenate([piece.cells for piece in pieces])
    values = np.concatenate([piece.values for piece in pieces])
    return QTables(shape, np.cumsum(sizes, dtype=np.int64), cells, values)
