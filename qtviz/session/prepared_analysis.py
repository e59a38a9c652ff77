"""A case base made ready to explore: what is slow is done once, so that a cut is instant."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.analysis import Analysis
from qtviz.qcases.ancestry import Ancestry, ancestry
from qtviz.qcases.base import UNKNOWN, CaseBase
from qtviz.qcases.effects import Effects, feature_effects
from qtviz.qcases.gains import Weights, information_gains
from qtviz.qcases.groups import CLUSTER, Grouping, bin_features, by_cluster, group_by, lone
from qtviz.qcases.heatmaps import Centroids
from qtviz.qcases.invariants import StateScores
from qtviz.qcases.modes import Mode
from qtviz.qcases.settings import AnalysisSettings
from qtviz.qcases.tree import MAX_DEFAULT_CLUSTERS, Tree
from qtviz.runs.errors import SettingError
from qtviz.runs.formatting import counted
from qtviz.runs.progress import Progress, silent, stage
from qtviz.session.analyses import SCORE_SETTINGS, TREE_SETTINGS, Analyses
from qtviz.session.attributes import Attribute, attributes

PREPARED_SETTINGS = (*TREE_SETTINGS, "bins")
"""The settings that a `PreparedAnalysis` depends on."""


@dataclass(frozen=True, eq=False)
class PreparedAnalysis:
    base: CaseBase
    settings: AnalysisSettings
    """With the span filled in, so that any part of the base is measured as the whole is."""
    tree: Tree
    hues: NDArray[np.int64]
    """Each cluster number's colour."""
    bins: list[Grouping]
    ancestry: Ancestry
    attributes: list[Attribute]
    analyses: Analyses
    _centroids: dict[Mode, Centroids] = field(default_factory=dict)
    _effects: list[Effects] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        base: CaseBase,
        settings: AnalysisSettings,
        analyses: Analyses,
        progress: Progress = silent,
    ) -> PreparedAnalysis:
        settings = settings.model_copy(update={"span": settings.span or base.tables.span()})
        own = base.own_similarity if settings.similarity == "own" else None
        if own and settings.linkage == "centroid" and own.centroid_tree is None:
            settings = settings.model_copy(update={"linkage": "average"})  # the function is gone
        tree = analyses.tree(base, settings, progress)
        tree.cut()  # so that the window finds the default cut cached
        hues, bins = tree.hues(MAX_DEFAULT_CLUSTERS), bin_features(base, settings.bins)
        lineage = ancestry(base)
        known = attributes(base, lineage)
        return cls(base, settings, tree, hues, bins, lineage, known, analyses)

    def positions(self, ids: Collection[int]) -> NDArray[np.int64]:
        """Where those of these cases that are in the base lie, ascending."""
        return np.flatnonzero(np.isin(self.base.ids, np.fromiter(ids, np.int64, len(ids))))

    def centroids(self, mode: Mode, progress: Progress = silent) -> Centroids:
        """Slow the first time."""
        if mode not in self._centroids:
            self._centroids[mode] = Centroids(self.base.tables, self.tree, mode, progress)
        return self._centroids[mode]

    def effects(self, progress: Progress = silent) -> Effects:
        """Slow the first time."""
        if not self._effects:
            self._effects.append(feature_effects(self.base, self.settings.bins, progress))
        return self._effects[0]

    def scores(
        self, settings: AnalysisSettings, cases: NDArray[np.int64], progress: Progress = silent
    ) -> StateScores:
        """How well the cases at these positions agree in each state."""
        base = self.base if len(cases) == len(self.base) else self.base.take(cases)
        own = {name: getattr(settings, name) for name in SCORE_SETTINGS if name != "span"}
        return self.analyses.scores(base, self.settings.model_copy(update=own), progress)


class ClusteredCases:
    """A prepared analysis at one cut, with its cases grouped by cluster or by a feature."""

    def __init__(
        self,
        prepared: PreparedAnalysis,
        clusters: int | None,
        threshold: float | None,
        by: str | None = None,
    ) -> None:
        self.prepared, self.base, self.asked = prepared, prepared.base, (clusters, threshold, by)
        self.cut = prepared.tree.cut(clusters, threshold)
        self.gains = information_gains(prepared.bins, self.cut.labels)
        self.grouping = by_cluster(self.cut.labels)
        with suppress(SettingError):  # these cases may lack the feature, as at a run's start
            self.grouping = group_by(
                self.base, by or CLUSTER, self.cut.labels, prepared.settings.bins
            )
        self.groups_key = prepared, self.cut.count if self.grouping.clusters else self.grouping.name
        """Equal for two clusterings that have the same groups."""

    @property
    def lone(self) -> NDArray[np.bool_]:
        """Which clusters are cases that stand alone."""
        return lone(self.cut.sizes)

    @property
    def summary(self) -> str:
        """What the cut found, as in "332 cases form 9 clusters"."""
        cases, lone = len(self.base), int(self.lone.sum())
        if cases == 1:
            return "1 case"
        clusters = counted(self.cut.count - lone, "cluster")
        if lone:
            return f"{cases:,} cases: {cases - lone:,} form {clusters} and {lone:,} stand alone"
        return f"{cases:,} cases form {clusters}"

    def find_cases(self, names: Sequence[str], cluster: int | None = None) -> NDArray[np.int64]:
        """The positions of the cases with these names or positions, and of those in a cluster."""
        known, found = list(self.base.names), []
        for name in names:
            if name not in known and not (name.isdecimal() and int(name) < len(known)):
                raise SettingError(
                    f"There is no case {name!r}. Give a name, such as {known[0]!r}, or a position "
                    f"from 0 to {len(known) - 1}."
                )
            found.append(known.index(name) if name in known else int(name))
        if cluster is not None:
            if not 0 <= cluster < self.cut.count:
                raise SettingError(
                    f"cluster cannot be {cluster}: it must be from 0 to {self.cut.count - 1}."
                )
            found += self.members(cluster).tolist()
        return np.array(found, np.int64)

    def members(self, cluster: int) -> NDArray[np.int64]:
        return np.flatnonzero(self.cut.labels == cluster)

    def name(self, cases: NDArray[np.int64]) -> str:
        """What to call the cases at these positions, of which there is at least one."""
        if len(cases) == 1:
            return self.base.names[int(cases[0])]
        if len(cases) == len(self.base):
            return f"all {len(cases):,} cases"
        for grouping in (self.grouping, by_cluster(self.cut.labels)):
            group = grouping.codes[cases[0]]
            if group != UNKNOWN and np.array_equal(grouping.members(group), cases):
                return f"{grouping.titles[group]} ({len(cases):,} cases)"
        return f"{len(cases):,} cases"

    def weights(self, weighting: str, progress: Progress = silent) -> Weights:
        """Slow the first time."""
        return (self.gains if weighting == "gain" else self.prepared.effects(progress)).weights

    def analysis(
        self, settings: AnalysisSettings, scope: NDArray[np.int64], progress: Progress = silent
    ) -> Analysis:
        """All that was found at this cut, with the invariants of the cases at `scope`."""
        prepared, invariants = self.prepared, None
        if settings.invariants:
            scores = prepared.scores(settings, scope, stage(progress, 0, 0.5))
            invariants = scores.judge(settings.invariant_form, settings.invariant_threshold)
        used = {name: getattr(prepared.settings, name) for name in PREPARED_SETTINGS}
        used["group_by"] = self.grouping.name
        settings = settings.model_copy(update=used)
        effects = prepared.effects(stage(progress, 0.5, 1))
        return Analysis(
            self.base, settings, prepared.tree, self.cut, effects, self.gains, invariants
        )
