"""A run before its first step: the map, and both sides' learners."""

from dataclasses import replace
from typing import Any

import numpy as np

from qtviz.agents.advice import Advice, check_advice
from qtviz.agents.plugins import Plugins
from qtviz.agents.start import learner_about, opening_rows, starting_cases
from qtviz.domination.arena import Arena, load_arena
from qtviz.domination.features import features_of, first_weights
from qtviz.domination.prize import situation_names
from qtviz.domination.schema import RIVAL, SHARED_SETTINGS, record_dtypes
from qtviz.domination.settings import DominationSettings
from qtviz.domination.spaces import spaces_of
from qtviz.domination.teams import LEARNERS, TEAMS
from qtviz.qcases.base import CaseBase
from qtviz.qcases.log import case_labels
from qtviz.qcases.tables import QTables
from qtviz.runs.errors import SettingError
from qtviz.runs.record import Record

_SHAPED_BY = "locations, bots and shared_actions (or preset)"


def require_policy(settings: DominationSettings, given: bool) -> None:
    if "policy" in (settings.agent, *settings.opponents) and not given:
        raise SettingError("A policy team can only play in a run that was started with a policy.")


def empty_cases(settings: DominationSettings, arena: Arena) -> CaseBase:
    """A case base with this game's states, actions, features and teams, and no cases."""
    spaces, features = spaces_of(settings), features_of(settings, arena)
    tables = QTables.from_dense(np.empty((0, *spaces.shape)))
    base = CaseBase.of(tables, states=spaces.states, actions=spaces.columns, features=features)
    teams = (*settings.opponents, settings.agent, *TEAMS, "fixed")
    names = tuple(name for team in teams for name in situation_names(settings, team))
    kind = "situation" if settings.has_prize else base.opponent_name
    return replace(base, opponents=names, opponent_name=kind)


def opening(
    settings: DominationSettings,
    cases: CaseBase | None,
    advice: Advice,
    plugins: Plugins,
    arena: Arena | None,
) -> tuple[Record, dict[str, Any]]:
    """A new run's record and `about`, or `SettingError` if the cases or the advice do not fit."""
    arena = arena or load_arena(settings.map, settings.locations)
    empty, own = plugins.added_to(empty_cases(settings, arena), cases), len(plugins.features)
    base = starting_cases(settings, empty, cases, _SHAPED_BY)
    parts = check_advice(advice, case_labels(base), len(base))
    require_policy(settings, "policy" in parts)
    if len(base) and settings.agent != "cbretaliate":
        raise SettingError(f"Only cbretaliate can start from cases; the agent is {settings.agent}.")
    if parts.keys() & {"table", "forbidden"} and settings.agent not in LEARNERS:
        raise SettingError(f"The advice is for a Q-table, and {settings.agent} has none.")
    rival = DominationSettings.of(
        preset=settings.opponent_preset,
        opponents=("random" if settings.agent == "per-opponent" else settings.agent,),
        **{name: getattr(settings, name) for name in SHARED_SETTINGS},
    )
    rival_base = starting_cases(rival, empty_cases(rival, arena), None)
    record = Record.empty(**record_dtypes(settings, own))
    ours = opening_rows(record, base, {"weights": first_weights(settings, own), **parts})
    theirs = opening_rows(
        Record.empty(**record_dtypes(settings)), rival_base, {"weights": first_weights(rival)}
    )
    record = record.extended({**ours, **{RIVAL + name: rows for name, rows in theirs.items()}})
    rival_about = {
        "settings": rival.model_dump(mode="json", exclude=set(SHARED_SETTINGS)),
        "cases": case_labels(rival_base),
    }
    return record, {"map": arena.as_json(), **learner_about(base, parts), "rival": rival_about}
