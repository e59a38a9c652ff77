"""How the chosen groups, or those of the strongest feature, are spread over the clusters."""

import numpy as np
from PySide6.QtCore import Qt

from qtviz.gui.widgets.axes import percent_tick
from qtviz.gui.widgets.bars import BarData, Bars
from qtviz.gui.widgets.legend import LegendEntry
from qtviz.gui.workspaces.case_base.grouping import group_colours
from qtviz.gui.workspaces.case_base.panel import CasePanel
from qtviz.qcases.groups import Grouping, by_feature
from qtviz.qcases.tree import MAX_DEFAULT_CLUSTERS
from qtviz.runs.formatting import counted
from qtviz.session.prepared_analysis import ClusteredCases

_MAX_BINS = 24


class DistributionPanel(CasePanel):
    def build(self) -> None:
        self.bars = Bars("A feature's bins in each cluster", "", "Cluster (cases)")
        self.set_view(self.bars)
        self.bars.bottom.format = percent_tick
        self._drawn: tuple[ClusteredCases, list[int], Grouping] | None = None
        self.bars.view.sigResized.connect(lambda: self.invalidate())
        self.bars.bar_clicked.connect(self._pick)

    def show_cases(self, clustering: ClusteredCases) -> None:
        cut, grouping = clustering.cut, clustering.grouping
        clusters = sorted(cut.largest(min(max(self.bars.fitting, 2), MAX_DEFAULT_CLUSTERS)))
        features = clustering.base.features
        if grouping.clusters and features and (effects := self.explorer.effects(clustering)):
            feature = int(effects.effects.argmax())
            values = clustering.base.feature_values[:, feature]
            grouping = by_feature(features[feature], values, clustering.prepared.settings.bins)
        if not self.is_new(clustering, clusters, grouping.name, self.explorer.selected.cases):
            return
        fills, alone = group_colours(clustering, grouping), grouping.clusters
        if alone:
            grouping = grouping.only(clusters)
            fills = [*(fills[cluster] for cluster in clusters), fills[-1]]
        self._drawn = clustering, clusters, grouping
        self.bars.bottom.title = "Share of all cases" if alone else "Share of its cases"
        every_count, names = grouping.counts_by(cut.labels), [*grouping.labels, "missing"]
        counts = every_count[clusters]
        # The legend's height decides how many clusters fit, so it must not depend on which do.
        used = np.flatnonzero(every_count.any(axis=0))[:_MAX_BINS].tolist()

        def detail(bar: int, part: int) -> str:
            lines = [
                f"{names[each]}: {counts[bar, each]:,}" for each in (used if part < 0 else [part])
            ]
            return "\n".join(
                [f"Cluster {clusters[bar]}, {counted(counts[bar].sum(), 'case')}", *lines]
            )

        chosen = cut.labels[self.explorer.chosen(clustering)]
        self.bars.show_bars(
            ("The size of each" if alone else f"{grouping.name} in each")
            + (" large cluster" if cut.count > len(clusters) else " cluster"),
            [LegendEntry(names[each], fills[each]) for each in used if not alone],
            BarData(
                [f"{cluster} ({cut.sizes[cluster]:,})" for cluster in clusters],
                counts / (len(cut.labels) if alone else cut.sizes[clusters, None]),
                fills,
                detail,
                selected=np.flatnonzero(np.isin(clusters, chosen)).tolist(),
            ),
        )

    def _pick(self, bar: int, part: int, modifiers: Qt.KeyboardModifier) -> None:
        if self._drawn:
            clustering, clusters, grouping = self._drawn
            cases = clustering.members(clusters[bar])
            if part >= 0:
                cases = cases[grouping.codes[cases] % (len(grouping) + 1) == part]
            self.explorer.pick(clustering.base.ids[cases], modifiers)
