"""A case base as part of a record: cases arrive and leave, and any moment can be read back.

A case's id is its row in `cases`. `run.about["cases"]` holds the labels.
"""

from collections.abc import Mapping
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.base import ORIGIN, UNKNOWN, CaseBase, Feature, StateAxis
from qtviz.qcases.origins import SUPERSEDED, case_situations
from qtviz.qcases.own_similarity import OwnSimilarity
from qtviz.qcases.tables import DamagedCases, QTables
from qtviz.runs.record import STEP, Record
from qtviz.runs.rows import Int32, StepRow, UInt8, dtype_of
from qtviz.runs.run import Run
from qtviz.runs.table import ChunkedTable, Rows


class CellRow(StepRow):
    cell: Int32
    visits: Int32
    value: float


class RemovalRow(StepRow):
    id: int
    reason: UInt8


CELL, REMOVAL = dtype_of(CellRow), dtype_of(RemovalRow)


class Removal(IntEnum):
    """Why a case left the base."""

    LIMIT = 0
    USER = 1
    SUPERSEDED = SUPERSEDED
    """A revision of the case took its place."""


def case_dtypes(features: int) -> dict[str, np.dtype[Any]]:
    """The tables that a record needs to hold cases with this many features."""
    table = [("first_cell", "<i8"), ("cell_count", "<i4")]
    case = np.dtype([STEP, *ORIGIN.descr, *table, ("features", "<f8", (features,))])
    return {"cases": case, "cells": CELL, "removals": REMOVAL}


def case_labels(base: CaseBase) -> dict[str, Any]:
    """The value of `about["cases"]` for a record whose first cases are `base`."""
    return {
        "names": list(base.names),
        "states": list(base.states),
        "actions": list(base.actions),
        "features": [[*feature[:-1], list(feature.levels)] for feature in base.features],
        "opponents": list(base.opponents),
        "grid": list(base.grid),
        "counted": base.tables.visits is not None,
        **({"axes": [[name, list(levels)] for name, levels in base.axes]} if base.axes else {}),
        **({"opponent_name": base.opponent_name} if base.opponent_name != "opponent" else {}),
    }


def case_rows(base: CaseBase, record: Record, steps: int | NDArray[Any]) -> dict[str, Rows]:
    """The rows that add `base` to `record`, at one step or at a step each. Ids are given anew."""
    tables, sizes = base.tables, np.diff(base.tables.starts)
    cases = np.zeros(len(base), record["cases"].dtype)
    cases["step"] = steps
    for name in ORIGIN.names or ():
        cases[name] = base.origins[name]
    parents = base.origins["parent"]
    renumbered = np.searchsorted(base.ids, parents) + len(record["cases"])
    cases["parent"] = np.where(np.isin(parents, base.ids), renumbered, UNKNOWN)
    cases["first_cell"] = tables.starts[:-1] + len(record["cells"])
    cases["cell_count"] = sizes
    cases["features"] = base.feature_values
    cells = np.zeros(len(tables.cells), CELL)
    cells["step"] = np.repeat(cases["step"], sizes)
    cells["cell"], cells["value"] = tables.cells, tables.values
    if tables.visits is not None:
        cells["visits"] = tables.visits
    return {"cases": cases, "cells": cells}


def present_ids(record: Record, cursor: int) -> NDArray[np.int64]:
    """The ids of the cases in the base when `cursor` steps had been played."""
    present = np.ones(record["cases"].count_before(cursor), bool)
    removed = record["removals"].until(cursor).column("id")
    if ((removed < 0) | (removed >= len(present))).any():
        raise DamagedCases("The record removes a case that it never stored.")
    present[removed] = False
    return np.flatnonzero(present)


def case_base(run: Run[Any], cursor: int | None = None) -> CaseBase:
    """The case base when `cursor` steps had been played; by default, at the end."""
    return read_cases(run, present_ids(run.record, run.steps if cursor is None else cursor))


def scales_at(run: Run[Any], cursor: int) -> NDArray[np.float64]:
    """The features' scales. That of a user's own feature can grow as the run is played."""
    grown = run.record.tables.get("scales") if run.about.get("plugins") else None
    if grown is not None and (rows := grown.count_before(cursor)):
        return np.array(grown.row(rows - 1)["scales"])
    return np.array([feature[2] for feature in run.about["cases"]["features"]], np.float64)


def read_cases(run: Run[Any], ids: NDArray[np.int64]) -> CaseBase:
    """The cases with these ascending ids, whether or not they have left the base."""
    labels: Mapping[str, Any] = run.about["cases"]
    cases = run.record["cases"].take(ids)
    starts, cells = _cells_of(cases, run.record["cells"])
    if np.isinf(cases["features"]).any():
        raise DamagedCases("A case has a feature whose value is infinite.")
    levels = (feature[-1] for feature in labels["features"])
    categories = [pair for pair in zip(cases["features"].T, levels, strict=True) if pair[1]]
    cases["opponent"] = case_situations(run, ids)
    known = cases["opponent"][cases["opponent"] != UNKNOWN]
    for codes, meanings in ((known, labels["opponents"]), *categories):
        if not np.isin(codes[~np.isnan(codes)], range(len(meanings))).all():
            raise DamagedCases("A case has an opponent or a category that has no name.")
    names, scales = labels["names"], scales_at(run, int(cases["step"].max(initial=-1)) + 1).tolist()
    return CaseBase(
        ids=ids,
        names=tuple(names[id_] if id_ < len(names) else f"case {id_}" for id_ in ids.tolist()),
        tables=QTables(
            (len(labels["states"]), len(labels["actions"])),
            starts,
            cells["cell"].copy(),
            cells["value"].copy(),
            cells["visits"].copy() if labels["counted"] else None,
        ).checked(),
        states=tuple(labels["states"]),
        actions=tuple(labels["actions"]),
        features=tuple(
            Feature(name, category, scale, tuple(levels))
            for (name, category, _, levels), scale in zip(labels["features"], scales, strict=True)
        ),
        feature_values=cases["features"].copy(),
        origins=cases[list(ORIGIN.names or ())].astype(ORIGIN),
        opponents=tuple(labels["opponents"]),
        opponent_name=labels.get("opponent_name", "opponent"),
        grid=tuple(labels["grid"]),
        axes=tuple(StateAxis(name, tuple(levels)) for name, levels in labels.get("axes", ())),
        own_similarity=_own_similarity(run, ids),
    )


def _own_similarity(run: Run[Any], ids: NDArray[np.int64]) -> OwnSimilarity | None:
    if "own_similarity" not in run.about or not len(ids):
        return None
    about, count = run.about["own_similarity"], int(ids[-1]) + 1
    pairs = run.record["similarities"].column("value", 0, count * (count - 1) // 2)
    if len(pairs) != count * (count - 1) // 2 or not ((pairs >= 0) & (pairs <= 1)).all():
        raise DamagedCases("The stored similarities do not fit the cases.")
    tree = about["centroid_tree"] if len(ids) == about["cases"] else None
    return OwnSimilarity(about["name"], pairs, ids, tree)


def _cells_of(cases: Rows, cells: ChunkedTable) -> tuple[NDArray[np.int64], Rows]:
    """These cases' cells end to end, and where each case's start."""
    firsts, sizes = cases["first_cell"], cases["cell_count"]
    stops = firsts + sizes
    bounds = np.concatenate([[0], np.column_stack([firsts, stops]).ravel(), [len(cells)]])
    if (bounds[1:] < bounds[:-1]).any():
        raise DamagedCases("A case points to cells that are not its own.")
    # Neighbouring cases are read as one stretch, which is a plain copy.
    apart = np.flatnonzero(firsts[1:] != stops[:-1])
    stretches = zip([*firsts[:1], *firsts[apart + 1]], [*stops[apart], *stops[-1:]], strict=True)
    raw = [piece.view(np.uint8) for first, stop in stretches for piece in cells.pieces(first, stop)]
    starts = np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64)
    return starts, np.concatenate([np.empty(0, np.uint8), *raw]).view(cells.dtype)
