"""The states in which groups of cases differ by more than chance."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.base import UNKNOWN, CaseBase
from qtviz.qcases.checkpoints import find_runs
from qtviz.qcases.clock import time_features
from qtviz.qcases.contrasts import DRAWS, Contrasts, Floats, chance_levels, hc2_factors
from qtviz.qcases.effects import centred_tables, group_design, has_replicates
from qtviz.qcases.groups import Grouping
from qtviz.qcases.heatmaps import TableMap, centroid_map
from qtviz.qcases.modes import Mode
from qtviz.qcases.vectors import TableVectors
from qtviz.runs.formatting import counted
from qtviz.runs.progress import Progress, silent, stage

MAX_COMPARED = 12
"""Of more groups, only the largest are compared."""

_VALUES_AT_A_TIME = 4_000_000
_NO_DIFFERENCE = 1e-9


@dataclass(frozen=True, eq=False)
class Differences:
    grouping: Grouping
    groups: tuple[int, ...]
    """Those that were compared."""
    policies: tuple[TableMap, ...]
    """For each of them, the best actions of its mean table."""
    in_policy: NDArray[np.bool_]
    """For each state, whether the groups choose other actions there, beyond chance."""
    in_values: NDArray[np.bool_]
    """For each state, whether that holds or its centred rows of length 1 differ beyond chance."""

    def summary(self, *, policy: bool) -> str:
        """How many states are marked, in a few words."""
        if len(self.groups) < 2 <= len(self.grouping):
            return "There is one cluster, and the other cases stand alone"
        if len(self.groups) < 2:
            return f"All the cases have the same {self.grouping.name}"
        found = int((self.in_policy if policy else self.in_values).sum())
        where = f"in {counted(found, 'state')}" if found else "in no state beyond chance"
        return f"By {self.grouping.name}, {'best actions' if policy else 'values'} differ {where}"


def caveat(grouping: Grouping, shown: int) -> str:
    """What someone who compares this many of the groups must know, if anything."""
    parts = [
        f"These are the {shown} largest of {len(grouping):,} groups." * (shown < len(grouping)),
        "Clusters are chosen to differ, so the marks describe them and prove nothing."
        * (grouping.clusters and shown > 1),
    ]
    return " ".join(filter(None, parts))


def group_differences(
    base: CaseBase, grouping: Grouping, progress: Progress = silent
) -> Differences:
    """Test every state, allowing for their number. A case counts only in states that it visited."""
    tables, groups = base.tables.checked(), grouping.largest(MAX_COMPARED)
    policies = tuple(
        centroid_map(tables, grouping.members(group), "policy", stage(progress, 0, 0))
        for group in groups
    )
    in_policy, in_values = np.zeros((2, len(base.states)), bool)
    compared = grouping.only(groups)
    if has_replicates(compared):
        runs = find_runs(base)
        contrasts = Contrasts.independent(len(base))
        # A run's drift is what makes clusters and spans of time differ, so it is not discounted.
        if runs.total < len(base) and not (
            grouping.clusters or grouping.name in time_features(base, runs.codes)
        ):
            contrasts = Contrasts.of_cases(base, runs, centred_tables(base, stage(progress, 0, 0)))
        in_policy = _differing(base, "policy", compared, contrasts, stage(progress, 0, 0.5))
        in_values = _differing(base, "centred", compared, contrasts, stage(progress, 0.5, 1))
        best = np.array([policy.values > 0 for policy in policies])
        best_for_all = (best | ~best.any(axis=2, keepdims=True)).all(axis=0)
        in_policy &= (best & ~best_for_all).any(axis=(0, 2))
        in_values |= in_policy
    return Differences(grouping, tuple(groups), policies, in_policy, in_values)


def _differing(
    base: CaseBase, mode: Mode, grouping: Grouping, contrasts: Contrasts, progress: Progress
) -> NDArray[np.bool_]:
    vectors = TableVectors.of(base.tables.checked(), mode, stage(progress, 0, 0.3), unit_rows=True)
    design, states = contrasts.observations(group_design(grouping)), vectors.used_states
    mean = contrasts.observations(np.full((len(base), 1), len(base) ** -0.5))
    scaled, signs = design * hc2_factors(np.square(mean[:, 0])), contrasts.multipliers
    observed, null_draws = np.zeros(len(states)), np.zeros((DRAWS, len(states)), np.float32)
    width = max(_VALUES_AT_A_TIME // (vectors.actions * max(len(base), DRAWS * design.shape[1])), 1)
    for first in range(0, len(states), width):
        progress(0.3 + 0.7 * first / len(states))
        some = slice(first, first + width)
        rows = _deviations(vectors.dense(states[some]), grouping.codes != UNKNOWN)
        shape = (-1, design.shape[1], *rows.shape[1:])
        rows = contrasts.observations(rows.reshape(len(rows), -1))
        observed[some] = np.square(design.T @ rows).reshape(shape).sum(axis=(0, 1, 3))
        parts = contrasts.block_products(scaled, rows)
        drawn = (signs @ parts.reshape(len(parts), -1)).reshape(shape)
        null_draws[:, some] = np.einsum("dgsa,dgsa->ds", drawn, drawn)
    found = np.zeros(len(base.states), bool)
    found[states] = observed > np.maximum(chance_levels(observed, null_draws), _NO_DIFFERENCE)
    return found


def _deviations(rows: Floats, grouped: NDArray[np.bool_]) -> Floats:
    """Each row minus its state's mean row; 0 if it is unvisited or its case is in no group."""
    known = (rows.any(axis=2) & grouped[:, None])[..., None]
    rows *= known
    rows -= rows.sum(axis=0, dtype=np.float64) / np.maximum(known.sum(axis=0), 1)
    rows *= known
    return rows
