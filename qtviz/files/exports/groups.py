"""How groups of cases differ, as sheets."""

import numpy as np

from qtviz.files.exports.sheets import Sheet, distinct
from qtviz.qcases.analysis import Analysis
from qtviz.qcases.heatmaps import centroid_map


def groups_sheet(analysis: Analysis) -> Sheet:
    """A row per state: whether the groups differ there, and each group's best actions."""
    base, found = analysis.base, analysis.differences
    head: Sheet = {
        "state": base.states,
        "policy_differs": found.in_policy,
        "values_differ": found.in_values,
    }
    titles = distinct((found.grouping.titles[group] for group in found.groups), head)
    actions = np.array(base.actions, object)
    best = [
        [" or ".join(actions[row > 0]) or None for row in policy.values]
        for policy in found.policies
    ]
    return {**head, **dict(zip(titles, best, strict=True))}


def group_means_sheet(analysis: Analysis) -> Sheet:
    """A row per group and state, and a column per action, of the groups' mean Q-values."""
    base, grouping = analysis.base, analysis.grouping
    means = [centroid_map(base.tables, grouping.members(g), "raw") for g in range(len(grouping))]
    values = np.vstack([np.where(mean.missing, np.nan, mean.values) for mean in means])
    head: Sheet = {
        "group": [title for title in grouping.titles for _ in base.states],
        "state": base.states * len(grouping),
    }
    return {**head, **dict(zip(distinct(base.actions, head), values.T, strict=True))}
