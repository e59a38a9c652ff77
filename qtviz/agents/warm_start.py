"""Closing the loop: what a new run takes from a case base, or from its analysis."""

from collections.abc import Collection
from typing import Annotated

import numpy as np
from pydantic import BeforeValidator

from qtviz.agents.advice import Advice
from qtviz.agents.start import feature_order, require_same_order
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
FOR_ANY_LEARNER = {"prune-actions", "starting-table"}
"""The uses that need a Q-table but no case base."""

Uses = Annotated[
    tuple[str, ...], BeforeValidator(lambda use: [use] if isinstance(use, str) else use)
]
"""In a study: a list of uses, or the name of one."""

_NEUTRAL = 0.5
_WITH_CASES = {"cases", "weigh-cases", "prune-cases"}


def cases_and_advice(
    empty: CaseBase, found: CaseBase | Analysis, uses: Collection[str], preset: str = "paper"
) -> tuple[CaseBase | None, Advice]:
    """For a game whose labels `empty` has. A bare base is analysed with `preset`, if need be."""
    if unknown := sorted(set(uses) - set(USES)):
        raise SettingError(f"use cannot be {unknown[0]!r}: the uses are {', '.join(USES)}.")
    require_same_order(empty, found if isinstance(found, CaseBase) else found.base)
    if isinstance(found, CaseBase):
        if set(uses) <= {"cases"}:
            return found if uses else None, Advice()
        found = analyze(found, AnalysisSettings.of(preset=preset))
    base, invariants = found.base, found.invariants
    cases = base if _WITH_CASES.intersection(uses) else None
    weights = None
    if "weights" in uses:
        weights = found.weights.shares[feature_order(empty, base)]
    if set(uses) <= {"cases", "weights"}:
        return cases, Advice(weights)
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
    return cases, advice
