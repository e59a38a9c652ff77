"""A run before its first step: the map, the starting cases and the advice."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qtviz.domination.advice import advice_json
from qtviz.domination.arena import Arena
from qtviz.domination.features import features_of, first_weights
from qtviz.domination.layout import KEYFRAME, RIVAL, SHARED_SETTINGS, record_dtypes
from qtviz.domination.settings import DominationSettings
from qtviz.domination.spaces import spaces_of
from qtviz.domination.teams import TEAMS
from qtviz.qcases.base import UNKNOWN, CaseBase
from qtviz.qcases.log import CELL, case_labels, case_rows
from qtviz.qcases.tables import QTables
from qtviz.runs.errors import SettingError
from qtviz.runs.record import PROLOGUE, Record


def cell_limit(settings: DominationSettings) -> int:
    """How many listed cells the tables of a case base may have together."""
    return int(settings.case_megabytes * 1e6) // CELL.itemsize


def require_policy(settings: DominationSettings, given: bool) -> None:
    if "policy" in (settings.agent, *settings.opponents) and not given:
        raise SettingError("A policy team can only play in a run that was started with a policy.")


def feature_order(settings: DominationSettings, arena: Arena, cases: CaseBase) -> list[int]:
    """Where the cases have each of this run's features, or `SettingError` if they have others."""
    features = features_of(settings, arena)
    names, needed = ([feature.name for feature in some] for some in (cases.features, features))
    if sorted(names) != sorted(needed):
        lacking = [f"they lack {name!r}" for name in needed if name not in names]
        raise SettingError(
            f"The starting cases have {len(names)} features that are not this run's "
            f"{len(needed)}: {[*lacking, 'they have others besides'][0]}."
        )
    return [names.index(name) for name in needed]


def require_same_order(settings: DominationSettings, cases: CaseBase) -> None:
    """Tables are used by position, which is wrong if they have our labels in another order."""
    spaces = spaces_of(settings)
    for what, theirs, ours in (
        ("states", cases.states, spaces.states),
        ("actions", cases.actions, spaces.columns),
    ):
        if theirs != ours and sorted(theirs) == sorted(ours):
            raise SettingError(
                f"The cases list their {what} in another order than this run, "
                f"which begins {', '.join(ours[:3])}."
            )


def starting_cases(settings: DominationSettings, arena: Arena, cases: CaseBase | None) -> CaseBase:
    """The given cases under this run's labels, or `SettingError` if they do not fit it."""
    spaces, features = spaces_of(settings), features_of(settings, arena)
    if cases is None or not len(cases):
        cases = CaseBase.of(QTables.from_dense(np.empty((0, *spaces.shape))), features=features)
    tables = cases.tables.checked()
    if tables.shape != spaces.shape:
        raise SettingError(
            f"The starting cases have tables of {tables.shape[0]} × {tables.shape[1]}, but this "
            f"run's are {spaces.shape[0]} × {spaces.shape[1]}. Use the locations, bots and "
            "shared_actions (or preset) that the cases were learned with."
        )
    order = feature_order(settings, arena, cases)
    if len(cases) > settings.case_limit or len(tables.cells) > cell_limit(settings):
        raise SettingError(
            f"The {len(cases)} starting cases take {len(tables.cells) * CELL.itemsize / 1e6:.3g} "
            f"MB, but case_limit is {settings.case_limit} and case_megabytes is "
            f"{settings.case_megabytes:g}. Raise the limit or start from fewer."
        )
    if np.isinf(cases.feature_values).any():
        raise SettingError("The starting cases have a feature whose value is infinite.")
    visits = np.zeros(len(tables.cells), np.int32) if tables.visits is None else tables.visits
    teams = (*cases.opponents, *settings.opponents, settings.agent, *TEAMS, "fixed")
    return replace(
        cases,
        tables=replace(tables, values=np.nan_to_num(tables.values), visits=visits),
        states=spaces.states,
        actions=spaces.columns,
        features=features,
        feature_values=cases.feature_values[:, order],
        opponents=tuple(dict.fromkeys(teams)),
        grid=(),
    )


def opening_record(
    settings: DominationSettings, cases: CaseBase, advice: dict[str, NDArray[Any]]
) -> Record:
    record = Record.empty(**record_dtypes(settings))
    record = record.extended(case_rows(cases, record, PROLOGUE))
    table = advice.get("table", np.empty(0)).ravel()
    cells = np.zeros(np.count_nonzero(table), CELL)
    cells["step"], cells["cell"], cells["value"] = PROLOGUE, table.nonzero()[0], table[table != 0]
    weights = advice.get("weights", first_weights(settings))
    weighted = record["weights"].dtype
    return record.extended(
        {
            "cells": cells,
            "keyframes": np.array([(PROLOGUE, len(record["cells"]), len(cells))], KEYFRAME),
            "weights": np.array([(PROLOGUE, weights)], weighted),
            RIVAL + "keyframes": np.array([(PROLOGUE, 0, 0)], KEYFRAME),
            RIVAL + "weights": np.array([(PROLOGUE, first_weights(_rival_of(settings)))], weighted),
        }
    )


def _rival_of(settings: DominationSettings) -> DominationSettings:
    return DominationSettings.of(
        preset=settings.opponent_preset,
        opponents=("random" if settings.agent == "per-opponent" else settings.agent,),
        **{name: getattr(settings, name) for name in SHARED_SETTINGS},
    )


def opening_about(
    settings: DominationSettings, arena: Arena, cases: CaseBase, advice: dict[str, NDArray[Any]]
) -> dict[str, Any]:
    rival = _rival_of(settings)
    return {
        "map": arena.as_json(),
        "cases": case_labels(cases),
        "run": int(cases.origins["run"].max(initial=UNKNOWN)) + 1,
        "advice": advice_json(advice),
        "rival": {
            "settings": rival.model_dump(mode="json", exclude=set(SHARED_SETTINGS)),
            "cases": case_labels(starting_cases(rival, arena, None)),
        },
    }
