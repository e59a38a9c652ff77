"""Closing the loop: a domination run that uses what an analysis found."""

from collections.abc import Collection

import numpy as np

from qtviz.agents.advice import Advice
from qtviz.agents.start import feature_order, require_same_order
from qtviz.domination.arena import load_arena
from qtviz.domination.game import begin
from qtviz.domination.schema import DominationRun
from qtviz.domination.settings import DominationSettings
from qtviz.domination.start import empty_cases
from qtviz.qcases.analysis import Analysis, analyze
from qtviz.qcases.base import UNKNOWN, CaseBase
from qtviz.qcases.decisions import decision_tree
from qtviz.qcases.rules import always_bad, case_agreement, starting_table
from qtviz.qcases.settings import AnalysisSettings
from qtviz.runs.errors import SettingError

USES = {
    "cases": "Start with these cases",
    "weights": "Retrieve with the learned feature weights",
    "prune-actions": "Remove the always-bad actions",
    "starting-table": "Start from a table made of the invariants",
    "weigh-cases": "Weigh the cases by their agreement with the invariants",
    "prune-cases": "Leave out the cases that disagree with the invariants",
    "policy": "Give the decision tree to the policy team",
}

_NEUTRAL = 0.5
_WITH_CASES = {"cases", "weigh-cases", "prune-cases"}


def advised(
    settings: DominationSettings, found: CaseBase | Analysis, uses: Collection[str] = ("cases",)
) -> DominationRun:
    """A run with no steps yet. A bare case base is analysed with the run's preset, if need be."""
    if unknown := sorted(set(uses) - set(USES)):
        raise SettingError(f"use cannot be {unknown[0]!r}: the uses are {', '.join(USES)}.")
    empty = empty_cases(settings, load_arena(settings.map, settings.locations))
    require_same_order(empty, found if isinstance(found, CaseBase) else found.base)
    if isinstance(found, CaseBase):
        if set(uses) <= {"cases"}:
            return begin(settings, found if uses else None)
        found = analyze(found, AnalysisSettings(preset=settings.preset))
    base, invariants = found.base, found.invariants
    cases = base if _WITH_CASES.intersection(uses) else None
    weights = None
    if "weights" in uses:
        weights = found.weights.shares[feature_order(empty, base)]
    if set(uses) <= {"cases", "weights"}:
        return begin(settings, cases, Advice(weights))
    if invariants is None:
        raise SettingError("That needs invariants, and the analysis was made without them.")
    agreement = case_agreement(base.tables, invariants).agreement
    if "prune-cases" in uses:
        kept = np.flatnonzero(agreement >= _NEUTRAL)
        cases, agreement = base.take(kept), agreement[kept]
    source = found.settings.decisions_from
    policy = decision_tree(base, invariants, source).policy if "policy" in uses else None
    if policy is not None and (policy == UNKNOWN).any():
        raise SettingError(
            "use cannot be 'policy': these cases give no action to build a tree from."
        )
    advice = Advice(
        weights=weights,
        forbidden=always_bad(invariants) if "prune-actions" in uses else None,
        table=starting_table(invariants) if "starting-table" in uses else None,
        case_weights=agreement if "weigh-cases" in uses else None,
        policy=policy,
    )
    return begin(settings, cases, advice)
