"""The whole analysis of a case base, composed of stages that can also be run one by one.

1. `clustering.build_tree`: slow; depends on the similarity settings and the linkage.
2. `Tree.cut`, then `gains.information_gains`: fast enough to follow a drag.
3. `effects.feature_effects`: needs no tree.
4. `agreement.score_states`: slow; then `StateScores.judge`, which is instant.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.agreement import score_states
from qtviz.qcases.base import CaseBase
from qtviz.qcases.clustering import build_tree
from qtviz.qcases.convergence import Convergence, measure_convergence
from qtviz.qcases.differences import Differences, group_differences
from qtviz.qcases.effects import Effects, feature_effects
from qtviz.qcases.gains import Gains, Weights, information_gains, opponent_agreement
from qtviz.qcases.groups import CLUSTER, Grouping, bin_features, group_by
from qtviz.qcases.invariants import Invariants
from qtviz.qcases.learning_curves import RunGroup, group_runs
from qtviz.qcases.settings import DEFAULTS, AnalysisSettings
from qtviz.qcases.tree import Cut, Tree
from qtviz.runs.progress import Progress, silent, stage


@dataclass(frozen=True, eq=False)
class Analysis:
    """Clusters, feature weights and invariants. Cases are named by their position in `base`."""

    base: CaseBase
    settings: AnalysisSettings
    tree: Tree
    cut: Cut
    effects: Effects
    gains: Gains
    invariants: Invariants | None
    """None if the settings turn them off."""

    @property
    def opponent_agreement(self) -> float | None:
        """The adjusted Rand index of the clusters against the opponents, if those are known."""
        return opponent_agreement(self.base, self.cut.labels)

    @property
    def weights(self) -> Weights:
        """Those that the settings choose."""
        return (self.gains if self.settings.weighting == "gain" else self.effects).weights

    def with_shuffled_weights(self, seed: int) -> "Analysis":
        """A control: the same weights, given to the features at random."""
        order = np.random.default_rng(seed).permutation(len(self.base.features))
        gains = Gains(self.gains.bits[order], Weights(self.gains.weights.shares[order]))
        effects = replace(self.effects, effects=self.effects.effects[order])
        return replace(self, gains=gains, effects=effects)

    @property
    def grouping(self) -> Grouping:
        name = self.settings.group_by or CLUSTER
        return group_by(self.base, name, self.cut.labels, self.settings.bins)

    @cached_property
    def differences(self) -> Differences:
        return group_differences(self.base, self.grouping)

    @cached_property
    def convergence(self) -> Convergence | None:
        """None unless the cases are checkpoints."""
        return measure_convergence(self.base)

    @property
    def run_groups(self) -> list[RunGroup]:
        """The runs that have checkpoints, by the feature that the settings group by."""
        grouping = None if self.grouping.clusters else self.grouping
        return group_runs(self.convergence, grouping) if self.convergence else []


def analyze(
    base: CaseBase, settings: AnalysisSettings = DEFAULTS, progress: Progress = silent
) -> Analysis:
    """Run every stage. The same base and settings always give the same result."""
    if settings.group_by:  # refuses a wrong name before any slow work
        group_by(base, settings.group_by)
    tree = build_tree(base, settings, stage(progress, 0.0, 0.5))
    cut = tree.cut(settings.clusters, settings.threshold)
    gains = information_gains(bin_features(base, settings.bins), cut.labels)
    effects = feature_effects(base, settings.bins, stage(progress, 0.5, 0.7))
    invariants = None
    if settings.invariants:
        scores = score_states(base, settings, stage(progress, 0.7, 1.0))
        invariants = scores.judge(settings.invariant_form, settings.invariant_threshold)
    progress(1.0)
    return Analysis(base, settings, tree, cut, effects, gains, invariants)


def learned_weights(
    base: CaseBase, settings: AnalysisSettings = DEFAULTS, progress: Progress = silent
) -> NDArray[np.float64]:
    """Each feature's normalised information gain; uniform if none has any. Deterministic."""
    cut = build_tree(base, settings, progress).cut(settings.clusters, settings.threshold)
    return information_gains(bin_features(base, settings.bins), cut.labels).weights.shares
