"""Gymnasium environments as a kind of run. Importing this loads neither Gymnasium nor Numba."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from qtviz.agents.advice import Advice
from qtviz.agents.plugins import NO_PLUGINS, Plugins, agent_title, with_plugins
from qtviz.gym import results
from qtviz.gym.arguments import take_fork_arguments
from qtviz.gym.checks import check, limits
from qtviz.gym.scenario import Scenario, load_scenario, title_of
from qtviz.gym.schema import GymRun
from qtviz.gym.settings import GymSettings
from qtviz.gym.situations import next_windows, situations_at
from qtviz.qcases.base import CaseBase
from qtviz.runs.game import EventKind, Game, Simulation
from qtviz.runs.run import Run

if TYPE_CHECKING:
    from qtviz.gym.start import Description
    from qtviz.qcases.analysis import Analysis


def begin(
    settings: GymSettings,
    cases: CaseBase | None = None,
    advice: Advice | None = None,
    scenario: Scenario | None = None,
    plugins: Plugins = NO_PLUGINS,
) -> GymRun:
    """A run with no steps yet. A `scenario` takes the place of the one that `env` names.

    This makes the environments, which can take as long as the setting `timeout` allows.
    """
    described = _described(settings, scenario, plugins, cases)
    return begin_described(settings, described, cases, advice or Advice(), plugins)


def advised(
    settings: GymSettings,
    found: "CaseBase | Analysis",
    uses: Collection[str] = ("cases",),
    scenario: Scenario | None = None,
    plugins: Plugins = NO_PLUGINS,
) -> GymRun:
    """`begin`, with what these uses take from a case base or from its analysis."""
    from qtviz.agents.warm_start import cases_and_advice

    described = _described(
        settings, scenario, plugins, found if isinstance(found, CaseBase) else found.base
    )
    return begin_described(
        settings, described, *cases_and_advice(described.empty, found, uses), plugins
    )


def _described(
    settings: GymSettings, scenario: Scenario | None, plugins: Plugins, cases: CaseBase | None
) -> "Description":
    from qtviz.gym.start import describe_scenario, for_plugins

    described = describe_scenario(load_scenario(settings, scenario), settings.timeout)
    return for_plugins(described, plugins, cases)


def begin_described(
    settings: GymSettings,
    described: "Description",
    cases: CaseBase | None,
    advice: Advice,
    plugins: Plugins = NO_PLUGINS,
) -> GymRun:
    """`begin`, once the environments have been looked at."""
    from qtviz.gym.start import opening

    scenario, settings = described.scenario, settings.changed(window=described.scenario.window)
    record, about = opening(settings, described, cases, advice)
    place = title_of(scenario.env) if settings.env == scenario.env else Path(settings.env).stem
    run = with_plugins(Run(GYM.name, GYM.version, "", settings, record, about), plugins)
    return replace(run, name=f"{agent_title(run)} in {place}")


def _simulate(run: GymRun) -> Simulation[GymSettings]:
    from qtviz.gym.plugged import PluggedSimulation
    from qtviz.gym.simulation import GymSimulation

    check(run)
    return PluggedSimulation(run) if run.plugins else GymSimulation(run)


GYM: Game[GymSettings] = Game(
    name="gym",
    version=1,
    settings=GymSettings,
    step_name="step",
    game_name="episode",
    step_seconds=0.2,
    # In the order of `schema.Event`.
    events=(
        EventKind("store", "Case stored"),
        EventKind("retrieval", "Case retrieved"),
        EventKind("context", "Context changed"),
        EventKind("move", "Tile moved"),
        EventKind("eviction", "Case evicted"),
    ),
    check=check,
    simulate=_simulate,
    limits=limits,
    studies={"gym": "qtviz.gym.study:GymSpec"},
    has_qtables=True,
    results=results.result_columns,
    decisions=results.decision_columns,
    report=results.report,
    take_fork_arguments=take_fork_arguments,
    situations_at=situations_at,
    next_windows=next_windows,
    what_if="qtviz.gym.what_if:what_if",
    case_hooks="qtviz.gym.case_hooks:HOOKS",
)
