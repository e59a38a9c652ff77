"""Tables from several files or frames, laid on the same states and actions."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from qtviz.files.tables.errors import MAX_CASES, MAX_CELLS, TableError, listed
from qtviz.files.tables.labels import (
    LabelledTable,
    are_positions,
    grid_of,
    in_order,
    indices,
    positions,
)
from qtviz.files.tables.report import ReadReport
from qtviz.qcases.base import UNKNOWN, CaseBase
from qtviz.qcases.tables import QTables
from qtviz.runs.progress import Progress, silent

_BATCH_CELLS = 1 << 18


class Source(NamedTuple):
    name: str
    table: LabelledTable
    report: ReadReport


class _Axis(NamedTuple):
    labels: Sequence[str]
    places: list[Any]
    """For each table, where its rows or columns go: their indices, or a slice of all."""


def check_total(cases: int, cells: int, name: str) -> None:
    if cases > MAX_CASES or cells > MAX_CELLS:
        raise TableError(
            f"With {name} there are {cases:,} cases and {cells:,} cells. The limits are "
            f"{MAX_CASES:,} cases and {MAX_CELLS:,} cells."
        )


def action_key(label: str) -> str:
    """Equal for two spellings of one action, such as `LEFT` and `left`."""
    return state_key(label).strip().casefold()


def state_key(label: str) -> str:
    """Equal for `(0, 1)`, `[0,1]` and `(0.0, 1.0)`. Case and spaces matter, as on a board."""
    if label.startswith(("(", "[")):
        label = label.replace(", ", ",").replace("'", "").replace("[", "(").replace("]", ")")
    return re.sub(r"(?<=\d)\.0(?=[,)]|$)", "", label) if ".0" in label else label


def align(sources: Sequence[Source], progress: Progress = silent) -> CaseBase:
    """Labels meet labels. An axis without labels joins the others by position."""
    grid = _common_grid(sources)
    states = _axis(sources, _one_spelling([s.table.states for s in sources], state_key), grid)
    actions = _axis(sources, _one_spelling([s.table.actions for s in sources], action_key), None)
    shape = len(states.labels), len(actions.labels)

    names: list[str] = []
    runs: list[int] = []
    for number, (name, table, report) in enumerate(sources):
        if table.values.ndim == 3:
            names += [f"{name}[{step}]" for step in range(len(table.values))]
            runs += [number + 1] * len(table.values)
        else:
            names.append(name)
            runs.append(0 if report.options.series else UNKNOWN)
    check_total(len(names), len(names) * shape[0] * shape[1], sources[-1].name)
    base = CaseBase.of(
        _sparse(sources, states, actions, progress),
        names=_encodable(names),
        states=_encodable(states.labels),
        actions=_encodable(actions.labels),
        grid=grid if grid and np.prod(grid) == shape[0] else grid_of(states.labels),
    )
    base.origins["run"] = runs
    progress(1.0)
    return base


def _encodable(labels: Sequence[str]) -> Sequence[str]:
    """File names and JSON may hold halves of characters, which could be neither saved nor shown."""
    if "".join(labels).isascii():
        return labels
    return [text.encode(errors="backslashreplace").decode() for text in labels]


def _common_grid(sources: Sequence[Source]) -> tuple[int, ...]:
    grids = {source.table.grid: source.name for source in reversed(sources) if source.table.grid}
    if len(grids) > 1:
        told = [f"{name} has {'×'.join(map(str, grid))}" for grid, name in grids.items()]
        raise TableError(
            f"The tables' states differ: {told[0]} and {told[1]}. If the first axis counts "
            "checkpoints, use the series option."
        )
    return next(iter(grids), ())


def _one_spelling(
    given: list[Sequence[str] | None], key: Callable[[str], str]
) -> list[Sequence[str] | None]:
    """Each label as it was first spelled, unless some table has two spellings of one."""
    labelled = [own for own in given if own]
    if labelled[1:] == labelled[:-1]:
        return given
    first: dict[str, str] = {}
    unique = dict.fromkeys(label for own in labelled for label in own)
    spelling = {label: first.setdefault(key(label), label) for label in unique}
    if len(first) == len(unique):
        return given
    merged = [own and [spelling[label] for label in own] for own in given]
    return given if any(own and len(set(own)) < len(own) for own in merged) else merged


def _axis(
    sources: Sequence[Source], given: list[Sequence[str] | None], grid: tuple[int, ...] | None
) -> _Axis:
    """The states, which may form a `grid`, or the actions, for which it is None."""
    noun, side = ("actions", -1) if grid is None else ("states", -2)
    sizes = [source.table.values.shape[side] for source in sources]
    if len(given) > 1 and any(own and not any(map(str.isdecimal, own)) for own in given):
        # Beside real names, 0, 1, 2, … only count.
        given = [None if own and are_positions(own) else own for own in given]
    labelled = [(source, own) for source, own in zip(sources, given, strict=True) if own]
    labels = labelled[0][1] if labelled else []
    if any(own != labels for _, own in labelled[1:]):
        union = in_order(label for _, own in labelled for label in own)
        if len(union) == sum(len(own) for _, own in labelled):
            (first, ours), (second, theirs) = labelled[:2]
            message = (
                f"{first.name} and {second.name} have no {noun} in common: one has {listed(ours)} "
                f"and the other {listed(theirs)}. Tables are aligned by label, so spell them alike."
            )
            if grid is None:  # Short runs may meet no state in common, but they share the actions.
                raise TableError(message)
            second.report.warn(message)
        labels = union if len(union) > len(labels) else labels

    if bare := [number for number, own in enumerate(given) if own is None]:
        size, name = sizes[bare[0]], sources[bare[0]].name
        for other in (number for number in bare if sizes[number] != size):
            raise TableError(
                f"{name} has {size:,} {noun} and {sources[other].name} has {sizes[other]:,}. "
                "Tables without labels must have the same shape."
            )
        numbered = positions(size, grid or ())
        if not labels or set(labels) <= set(numbered):
            labels = numbered
        elif len(labels) == size:
            for number in bare:
                sources[number].report.warn(f"Its {noun} are taken to be {listed(labels)}.")
        else:
            raise TableError(
                f"{name} has {size:,} {noun} without labels, which cannot be matched to the "
                f"{len(labels):,} labelled {noun} of {labelled[0][0].name} and any others."
            )
    for source, own in labelled:
        if len(own) < len(labels):
            source.report.note(f"It has {len(own):,} of the {len(labels):,} {noun}.")
    same = [own is None or own is labels or own == labels for own in given]
    return _Axis(
        labels,
        [np.s_[:] if s else indices(own or (), labels) for s, own in zip(same, given, strict=True)],
    )


def _sparse(
    sources: Sequence[Source], states: _Axis, actions: _Axis, progress: Progress
) -> QTables:
    """Every case on the common axes, of which only a batch is ever dense at once."""
    shape = len(states.labels), len(actions.labels)
    cases = [
        (values, rows, columns)
        for source, rows, columns in zip(sources, states.places, actions.places, strict=True)
        for values in source.table.cases
    ]
    if len(cases) == 1:
        return QTables.from_dense(sources[0].table.cases)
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
