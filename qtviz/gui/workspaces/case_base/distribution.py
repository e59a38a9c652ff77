"""How the chosen groups, or those of the strongest feature, are spread over the clusters."""

import numpy as np
from PySide6.QtCore import Qt

from qtviz.gui.widgets.axes import percent_tick
from qtviz.gui.widgets.bars import BarData, Bars
from qtviz.gui.widgets.legend import LegendEntry
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.case_base.grouping import group_colours
from qtviz.gui.workspaces.case_base.panel import CasePanel
from qtviz.qcases.base import UNKNOWN
from qtviz.qcases.groups import Grouping, by_feature, group_by, grouping_names
from qtviz.qcases.tree import MAX_DEFAULT_CLUSTERS
from qtviz.runs.formatting import counted
from qtviz.runs.rows import Ints
from qtviz.session.prepared_analysis import ClusteredCases

_MAX_BINS = 24


class DistributionPanel(CasePanel):
    def build(self) -> None:
        self.bars = Bars("A feature's bins in each cluster", "", "Cluster (cases)")
        self.set_view(self.bars)
        self.bars.bottom.format = percent_tick
        self._drawn: tuple[ClusteredCases, Ints, Grouping] | None = None
        self.bars.view.sigResized.connect(lambda: self.invalidate())
        self.bars.bar_clicked.connect(self._pick)

    def show_cases(self, clustering: ClusteredCases) -> None:
        cut, grouping, lone = clustering.cut, self._grouping(clustering), clustering.lone
        most = min(max(self.bars.fitting - int(lone.any()), 2), MAX_DEFAULT_CLUSTERS)
        clusters = [each for each in sorted(cut.largest(most)) if not lone[each]]
        if not self.is_new(clustering, clusters, grouping.name, self.explorer.selected.cases):
            return
        # The lone cases share a last bar.
        bar_of = np.full(cut.count, UNKNOWN)
        bar_of[clusters], bar_of[lone] = np.arange(len(clusters)), len(clusters)
        bars, sizes_only = bar_of[cut.labels], grouping.clusters
        titles = [*map(str, clusters), *["alone"] * bool(lone.any())]
        fills = group_colours(clustering, grouping)
        if sizes_only:
            grouping = Grouping(grouping.name, tuple(titles), bars)
            fills = [*(fills[each] for each in clusters), theme().muted, fills[-1]]
        self._drawn = clustering, bars, grouping
        every_count, names = grouping.counts_by(bars + 1), [*grouping.labels, "missing"]
        counts = every_count[1:]
        sizes = counts.sum(axis=1)
        # The legend's height decides how many clusters fit, so it must not depend on which do.
        used = np.flatnonzero(every_count.any(axis=0))[:_MAX_BINS].tolist()

        def detail(bar: int, part: int) -> str:
            name = f"Cluster {titles[bar]}" if bar < len(clusters) else "Standing alone"
            parts = [] if sizes_only else used if part < 0 else [part]
            lines = [f"{names[each]}: {counts[bar, each]:,}" for each in parts]
            return "\n".join([f"{name}, {counted(sizes[bar], 'case')}", *lines])

        hidden = cut.count - len(clusters) - lone.sum()
        self.bars.bottom.title = "Share of all cases" if sizes_only else "Share of its cases"
        if hidden:
            self.bars.bottom.title += f"; {counted(hidden, 'small cluster')} hidden"
        chosen = bars[self.explorer.chosen(clustering)]
        self.bars.show_bars(
            "How large is each cluster?"
            if sizes_only
            else f"Do the clusters follow {grouping.name}?",
            [LegendEntry(names[each], fills[each]) for each in used if not sizes_only],
            BarData(
                [f"{title} ({size:,})" for title, size in zip(titles, sizes.tolist(), strict=True)],
                counts / (len(bars) if sizes_only else sizes[:, None]),
                fills,
                detail,
                selected=np.unique(chosen[chosen != UNKNOWN]).tolist(),
            ),
        )

    def _grouping(self, clustering: ClusteredCases) -> Grouping:
        """The user's choice, the strongest feature that beats chance, or else the opponent."""
        base, bins = clustering.base, clustering.prepared.settings.bins
        if not clustering.grouping.clusters:
            return clustering.grouping
        effects = self.explorer.effects(clustering) if base.features else None
        if effects and (feature := effects.strongest) is not None:
            return by_feature(base.features[feature], base.feature_values[:, feature], bins)
        if base.opponent_name in grouping_names(base):
            return group_by(base, base.opponent_name, clustering.cut.labels, bins)
        return clustering.grouping

    def _pick(self, bar: int, part: int, modifiers: Qt.KeyboardModifier) -> None:
        if self._drawn:
            clustering, bars, grouping = self._drawn
            cases = np.flatnonzero(bars == bar)
            if part >= 0:
                cases = cases[grouping.codes[cases] % (len(grouping) + 1) == part]
            self.explorer.pick(clustering.base.ids[cases], modifiers)
