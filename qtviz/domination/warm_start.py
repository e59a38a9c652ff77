"""A domination run that uses what an analysis found."""

from collections.abc import Collection

from qtviz.agents.plugins import NO_PLUGINS, Plugins
from qtviz.agents.warm_start import cases_and_advice
from qtviz.domination.arena import load_arena
from qtviz.domination.game import begin
from qtviz.domination.schema import DominationRun
from qtviz.domination.settings import DominationSettings
from qtviz.domination.start import empty_cases
from qtviz.qcases.analysis import Analysis
from qtviz.qcases.base import CaseBase


def advised(
    settings: DominationSettings,
    found: CaseBase | Analysis,
    uses: Collection[str] = ("cases",),
    plugins: Plugins = NO_PLUGINS,
) -> DominationRun:
    """A run with no steps yet. A bare case base is analysed with the run's preset, if need be."""
    empty = plugins.added_to(empty_cases(settings, load_arena(settings.map, settings.locations)))
    return begin(settings, *cases_and_advice(empty, found, uses, settings.preset), plugins)
