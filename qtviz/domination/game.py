"""Domination as a kind of run."""

import numpy as np

from qtviz.domination.advice import Advice, checked, kept_advice
from qtviz.domination.arena import arena_of, load_arena
from qtviz.domination.layout import (
    AGENT,
    OPPONENT,
    STEP_SECONDS,
    DominationRun,
    feature_count,
    learner_run,
    record_dtypes,
)
from qtviz.domination.settings import DominationSettings
from qtviz.domination.spaces import spaces_of
from qtviz.domination.start import opening_about, opening_record, require_policy, starting_cases
from qtviz.domination.teams import LEARNERS, Team
from qtviz.qcases.base import CaseBase
from qtviz.qcases.game import check_cases
from qtviz.runs.errors import SettingError
from qtviz.runs.game import EventKind, Game, Simulation
from qtviz.runs.run import Run


def begin(
    settings: DominationSettings, cases: CaseBase | None = None, advice: Advice | None = None
) -> DominationRun:
    """A run with no steps yet. It keeps its own copy of the map, the cases and the advice."""
    arena = load_arena(settings.map, settings.locations)
    base = starting_cases(settings, arena, cases)
    parts = checked(advice or Advice(), settings, len(base))
    require_policy(settings, "policy" in parts)
    if len(base) and settings.agent != "cbretaliate":
        raise SettingError(f"Only cbretaliate can start from cases; the agent is {settings.agent}.")
    if parts.keys() & {"table", "forbidden"} and settings.agent not in LEARNERS:
        raise SettingError(f"The advice is for a Q-table, and {settings.agent} has none.")
    opponents = settings.opponents
    against = ", ".join(opponents) if len(opponents) <= 2 else f"{len(opponents)} opponents"
    return Run(
        DOMINATION.name,
        DOMINATION.version,
        f"{settings.agent} against {against}",
        settings,
        opening_record(settings, base, parts),
        opening_about(settings, arena, base, parts),
    )


def _check(run: DominationRun) -> None:
    try:
        _check_parts(run)
    except (KeyError, TypeError, IndexError, AttributeError, OverflowError) as error:
        raise ValueError(f"part of it is missing or malformed ({error})") from error


def _check_parts(run: DominationRun) -> None:
    settings, record = run.settings, run.record
    for name, dtype in record_dtypes(settings).items():
        if record[name].dtype != dtype:
            raise ValueError(f"its table of {name} has the wrong fields")
    if len(arena_of(run).routes) != settings.locations:
        raise ValueError("its map has the wrong number of locations")
    if len(record["bots"]) != run.steps * 2 * settings.bots:
        raise ValueError("its table of bots has the wrong length")
    games = record["games"].read()
    if (np.diff(games["step"], prepend=-1, append=run.steps) <= 0).any():
        raise ValueError("its games do not follow one another within its steps")
    if (games["opponent"] >= Team.FIXED).any():
        raise ValueError("a game has an unknown opponent")
    if not (isinstance(run.about["run"], int) and 0 <= run.about["run"] < 2**31):
        raise ValueError("its run number is out of range")
    for side in (AGENT, OPPONENT):
        own = learner_run(run, side)
        check_cases(own)
        kept_advice(own)
        labels, tables = own.about["cases"], own.record
        shape = len(labels["states"]), len(labels["actions"]), len(labels["features"])
        if shape != (*spaces_of(own.settings).shape, feature_count(settings)):
            raise ValueError("the labels of its cases do not fit its settings")
        if not labels["counted"] or "fixed" not in labels["opponents"]:
            raise ValueError("the labels of its cases are incomplete")
        if not (tables["keyframes"].count_before(0) and tables["weights"].count_before(0)):
            raise ValueError("it lacks its first Q-table or weights")
        if len(tables["reviews"]) != len(tables["queries"]):
            raise ValueError("its reviews and queries differ in number")


def _simulate(run: DominationRun) -> Simulation[DominationSettings]:
    from qtviz.domination.simulation import DominationSimulation

    _check(run)
    return DominationSimulation(run)


DOMINATION: Game[DominationSettings] = Game(
    name="domination",
    version=1,
    settings=DominationSettings,
    step_name="decision",
    step_seconds=STEP_SECONDS,
    # In the order of `layout.Event`.
    events=(
        EventKind("store", "Case stored"),
        EventKind("retrieval", "Case retrieved"),
        EventKind("opponent", "Opponent changed"),
        EventKind("loss", "Game lost"),
        EventKind("capture", "Location captured", notable=False),
        EventKind("eviction", "Case evicted"),
    ),
    check=_check,
    simulate=_simulate,
)
