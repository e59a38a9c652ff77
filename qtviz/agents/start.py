"""A learner before its first step: its starting cases, Q-table and weights.

A game describes its states, actions and features by a case base with no cases, here `empty`.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from qtviz.agents.advice import AdviceParts, advice_json
from qtviz.agents.schema import KeyframeRow
from qtviz.agents.settings import LearnerSettings
from qtviz.qcases.base import UNKNOWN, CaseBase
from qtviz.qcases.log import CELL, case_labels, case_rows
from qtviz.runs.errors import SettingError
from qtviz.runs.record import PROLOGUE, Batch, Record
from qtviz.runs.rows import Floats, dtype_of


def feature_order(empty: CaseBase, cases: CaseBase) -> list[int]:
    """Where the cases have each of the game's features, or `SettingError` if they have others."""
    names, needed = ([feature.name for feature in base.features] for base in (cases, empty))
    if sorted(names) != sorted(needed):
        extra = [name for name in names if name not in needed]
        lacking = [name for name in needed if name not in names]
        problem = (
            f"have the feature {extra[0]!r}, which this run lacks"
            if extra
            else f"lack this run's feature {(lacking or needed)[0]!r}"
        )
        own = any(each.category == "plug-in" and each.name in extra for each in cases.features)
        hint = " It came from a plug-in, so pass the same features from Python." * own
        raise SettingError(f"The starting cases {problem}.{hint}")
    return [names.index(name) for name in needed]


def require_same_order(empty: CaseBase, cases: CaseBase) -> None:
    """Tables are used by position, which is wrong if they have our labels in another order."""
    for axis in ("states", "actions"):
        theirs, ours = getattr(cases, axis), getattr(empty, axis)
        if theirs != ours and sorted(theirs) == sorted(ours):
            raise SettingError(
                f"The cases list their {axis} in another order than this run, "
                f"which begins {', '.join(ours[:3])}."
            )


def starting_cases(
    settings: LearnerSettings, empty: CaseBase, cases: CaseBase | None, shaped_by: str = "settings"
) -> CaseBase:
    """The given cases under the game's labels, or `SettingError` if they do not fit it."""
    cases = cases or empty
    tables, shape = cases.tables.checked(), empty.tables.shape
    if tables.shape != shape:
        raise SettingError(
            f"The starting cases have tables of {tables.shape[0]} × {tables.shape[1]}, but this "
            f"run's are {shape[0]} × {shape[1]}. Use the {shaped_by} that the cases were "
            "learned with."
        )
    order = feature_order(empty, cases)
    if len(cases) > settings.case_limit or len(tables.cells) > settings.cell_limit:
        raise SettingError(
            f"The {len(cases)} starting cases take {len(tables.cells) * CELL.itemsize / 1e6:.3g} "
            f"MB, but case_limit is {settings.case_limit} and case_megabytes is "
            f"{settings.case_megabytes:g}. Raise the limit or start from fewer."
        )
    if np.isinf(cases.feature_values).any():
        raise SettingError("The starting cases have a feature whose value is infinite.")
    visits = np.zeros(len(tables.cells), np.int32) if tables.visits is None else tables.visits
    return replace(
        cases,
        tables=replace(tables, values=np.nan_to_num(tables.values), visits=visits),
        states=empty.states,
        actions=empty.actions,
        features=empty.features,
        feature_values=cases.feature_values[:, order],
        opponents=tuple(dict.fromkeys(cases.opponents + empty.opponents)),
        opponent_name=empty.opponent_name,
        grid=empty.grid,
    )


def opening_rows(record: Record, cases: CaseBase, advice: AdviceParts) -> Batch:
    """A learner's first rows in an empty record. Unless advised, all features weigh the same."""
    rows = case_rows(cases, record, PROLOGUE)
    first = first_table_rows(advice.get("table", np.empty(0)).ravel(), len(rows["cells"]))
    cells = first["cells"]
    weights = advice.get("weights", np.ones(len(cases.features)) / len(cases.features))
    return {
        "cases": rows["cases"],
        "cells": np.concatenate([rows["cells"].view(np.uint8), cells.view(np.uint8)]).view(CELL),
        "keyframes": first["keyframes"],
        "weights": np.array([(PROLOGUE, weights)], record["weights"].dtype),
    }


def first_table_rows(table: Floats, first_cell: int) -> Batch:
    """The rows that make a flat table the learner's first, after so many rows of `cells`."""
    cells = np.zeros(np.count_nonzero(table), CELL)
    cells["step"], cells["cell"], cells["value"] = PROLOGUE, table.nonzero()[0], table[table != 0]
    keyframes = np.array([(PROLOGUE, first_cell, len(cells))], dtype_of(KeyframeRow))
    return {"cells": cells, "keyframes": keyframes}


def learner_about(cases: CaseBase, advice: AdviceParts) -> dict[str, Any]:
    """A learner's part of a run's `about`."""
    run = int(cases.origins["run"].max(initial=UNKNOWN)) + 1
    return {"cases": case_labels(cases), "run": run, "advice": advice_json(advice)}
