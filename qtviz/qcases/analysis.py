"""The whole analysis of a case base, composed of stages that can also be run one by one.

1. `clustering.build_tree`: slow; depends on the similarity settings and the linkage.
2. `tree.choose_cut`, then `weights.weigh` on `bins.bin_features`: fast enough to follow a drag.
3. `chance.chance_levels`: depends on the cut.
4. `agreement.score_states`: slow; then `StateScores.judge`, which is instant.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.agreement import score_states
from qtviz.qcases.base import CaseBase
from qtviz.qcases.bins import bin_features
from qtviz.qcases.chance import Chance, chance_levels
from qtviz.qcases.clustering import build_tree
from qtviz.qcases.invariants import Invariants
from qtviz.qcases.settings import DEFAULTS, AnalysisSettings
from qtviz.qcases.tree import Cut, Tree, choose_cut
from qtviz.qcases.weights import Weights, opponent_agreement, weigh
from qtviz.runs.progress import Progress, silent, stage


@dataclass(frozen=True, eq=False)
class Analysis:
    """Clusters, feature weights and invariants. Cases are named by their position in `base`."""

    base: CaseBase
    settings: AnalysisSettings
    tree: Tree
    cut: Cut
    weights: Weights
    chance: Chance
    opponent_agreement: float | None
    """The adjusted Rand index of the clusters against the opponents, if those are known."""
    invariants: Invariants | None
    """None if the settings turn them off."""


def analyze(
    base: CaseBase, settings: AnalysisSettings = DEFAULTS, progress: Progress = silent
) -> Analysis:
    """Run every stage. The same base and settings always give the same result."""
    tree = build_tree(base, settings, stage(progress, 0.0, 0.5))
    cut = choose_cut(tree, settings)
    weights = weigh(bin_features(base, settings.bins), cut.labels)
    chance = chance_levels(base, cut.labels, settings.bins, stage(progress, 0.5, 0.7))
    invariants = None
    if settings.invariants:
        scores = score_states(base, settings, stage(progress, 0.7, 1.0))
        invariants = scores.judge(settings.invariant_form, settings.invariant_threshold)
    progress(1.0)
    agreement = opponent_agreement(base, cut.labels)
    return Analysis(base, settings, tree, cut, weights, chance, agreement, invariants)


def learned_weights(
    base: CaseBase, settings: AnalysisSettings = DEFAULTS, progress: Progress = silent
) -> NDArray[np.float64]:
    """Each feature's normalised information gain; uniform if none has any. Deterministic."""
    cut = choose_cut(build_tree(base, settings, progress), settings)
    return weigh(bin_features(base, settings.bins), cut.labels).weights
