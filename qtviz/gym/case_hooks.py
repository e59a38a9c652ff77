"""What the Case base workspace needs to know about Gymnasium runs."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from qtviz.agents.plugins import why_own_learner_has_no_cases
from qtviz.agents.warm_start import USES
from qtviz.gym.arguments import import_typed_module, needs_import
from qtviz.gym.features import CLOCK, CONTEXT, DECOY
from qtviz.gym.game import advised, begin
from qtviz.gym.scenario import is_given
from qtviz.gym.schema import GymRun
from qtviz.gym.settings import GymSettings
from qtviz.gym.testbed import GymTestbed
from qtviz.qcases.analysis import Analysis
from qtviz.qcases.base import CaseBase
from qtviz.qcases.hooks import CaseHooks, Purpose, RunStarter
from qtviz.qcases.testbed import Environment
from qtviz.runs.rows import Floats
from qtviz.runs.run import Run

_NO_CASES = "This run's agent stores no cases. Start a run with cbretaliate as the agent."


def _recognises(base: CaseBase) -> bool:
    """Any states and actions can be an environment's, so its features must tell."""
    return any(feature.category in (CONTEXT, DECOY, CLOCK) for feature in base.features)


def features_at(run: GymRun, cursor: int) -> Floats:
    """Those of the last window that was judged before the cursor; NaN if there is none."""
    queries = run.record["queries"]
    if count := queries.count_before(cursor):
        return np.array(queries.row(count - 1)["features"])
    return np.full(len(run.about["cases"]["features"]), np.nan)


def _why_no_cases(run: GymRun) -> str:
    return why_own_learner_has_no_cases(run) if run.settings.agent == "cbretaliate" else _NO_CASES


def _suggest(shown: GymSettings | None, purpose: Purpose) -> GymSettings:
    if shown is None or is_given(shown.env) or needs_import(shown.env):
        shown = GymSettings()
    return shown if purpose == "plain" else shown.changed(agent="cbretaliate")


def _begin(settings: GymSettings) -> GymRun:
    """`_suggest` offers no module that is still to be imported, so the user typed any such."""
    import_typed_module(settings.env)
    return begin(settings)


def _warm_start(settings: GymSettings, analysis: Analysis, uses: Collection[str]) -> GymRun:
    import_typed_module(settings.env)
    run = advised(settings, analysis, uses)
    return replace(run, name=f"{run.name}, advised") if uses else run


def _begin_in(environment: Environment, run: Run[Any]) -> GymRun:
    """The name may come from a file, so no module is imported for it."""
    bins = run.settings.bins if isinstance(run.settings, GymSettings) else None
    return begin(GymSettings.of(env=environment.env, options=environment.options, bins=bins))


_TICKED_USES = {use: caption for use, caption in USES.items() if use != "policy"}
HOOKS = CaseHooks(
    recognises=_recognises,
    query_at=features_at,
    why_no_cases=_why_no_cases,
    small_map="qtviz.gui.workspaces.gym.small_map:small_map",
    starter=RunStarter(
        _suggest,
        _begin,
        _warm_start,
        _TICKED_USES,
        workspace="gym",
        slow=True,
        speed=64,
        dialog="qtviz.gui.workspaces.gym.run_dialog:GymRunDialog",
    ),
    testbed=GymTestbed,
    begin_in=_begin_in,
)
