"""Domination as a kind of run."""

from dataclasses import replace

from qtviz.agents.advice import Advice
from qtviz.agents.plugins import NO_PLUGINS, Plugins, agent_title, with_plugins
from qtviz.domination.arena import Arena
from qtviz.domination.checks import check, limits
from qtviz.domination.external import refuse_outside_team, take_opponent
from qtviz.domination.results import decision_columns, report, result_columns
from qtviz.domination.schema import DominationRun
from qtviz.domination.settings import STEP_SECONDS, DominationSettings
from qtviz.domination.situations import next_windows, situations_at
from qtviz.domination.start import opening
from qtviz.qcases.base import CaseBase
from qtviz.runs.game import EventKind, Game, Simulation
from qtviz.runs.run import Run


def begin(
    settings: DominationSettings,
    cases: CaseBase | None = None,
    advice: Advice | None = None,
    plugins: Plugins = NO_PLUGINS,
    arena: Arena | None = None,
) -> DominationRun:
    """A run with no steps yet. It keeps its own copy of the map, the cases and the advice.

    An `arena` takes the place of the map that the settings name.
    """
    record, about = opening(settings, cases, advice or Advice(), plugins, arena)
    opponents = settings.opponents
    against = ", ".join(opponents) if len(opponents) <= 2 else f"{len(opponents)} opponents"
    against += ", with a moving prize" * (settings.has_prize and settings.prize_every > 0)
    run = with_plugins(
        Run(DOMINATION.name, DOMINATION.version, "", settings, record, about), plugins
    )
    return replace(run, name=f"{agent_title(run)} against {against}")


def _simulate(run: DominationRun) -> Simulation[DominationSettings]:
    from qtviz.domination.plugged import PluggedSimulation
    from qtviz.domination.simulation import DominationSimulation

    check(run)
    return PluggedSimulation(run) if run.plugins else DominationSimulation(run)


DOMINATION: Game[DominationSettings] = Game(
    name="domination",
    version=1,
    settings=DominationSettings,
    step_name="decision",
    step_seconds=STEP_SECONDS,
    # In the order of `schema.Event`.
    events=(
        EventKind("store", "Case stored"),
        EventKind("retrieval", "Case retrieved"),
        EventKind("opponent", "Opponent changed"),
        EventKind("loss", "Game lost"),
        EventKind("capture", "Location captured", notable=False),
        EventKind("eviction", "Case evicted"),
        EventKind("prize", "Prize moved"),
    ),
    check=check,
    simulate=_simulate,
    limits=limits,
    studies={
        "domination": "qtviz.domination.study:DominationSpec",
        "clusters": "qtviz.domination.cluster_study:ClusterSpec",
    },
    has_qtables=True,
    results=result_columns,
    decisions=decision_columns,
    report=report,
    open_engine=refuse_outside_team,
    take_policy=take_opponent,
    situations_at=situations_at,
    next_windows=next_windows,
    what_if="qtviz.domination.what_if:what_if",
    case_hooks="qtviz.domination.case_hooks:HOOKS",
)
