"""Domination as a kind of run."""

from qtviz.domination.advice import Advice, checked
from qtviz.domination.arena import load_arena
from qtviz.domination.checks import check, limits
from qtviz.domination.layout import (
    STEP_SECONDS,
    DominationRun,
)
from qtviz.domination.settings import DominationSettings
from qtviz.domination.start import opening_about, opening_record, require_policy, starting_cases
from qtviz.domination.teams import LEARNERS
from qtviz.qcases.base import CaseBase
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


def _simulate(run: DominationRun) -> Simulation[DominationSettings]:
    from qtviz.domination.simulation import DominationSimulation

    check(run)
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
    check=check,
    simulate=_simulate,
    limits=limits,
)
