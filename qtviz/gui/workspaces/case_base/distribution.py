"""How one feature is spread over the clusters."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor

from qtviz.gui.widgets.axes import percent_tick
from qtviz.gui.widgets.bars import Bars, Stacks
from qtviz.gui.widgets.colour_bar import Scale
from qtviz.gui.widgets.legend import Key
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.case_base.panel import CasePanel
from qtviz.qcases.base import Feature
from qtviz.qcases.bins import Bins
from qtviz.qcases.tree import MOST_DEFAULT_CLUSTERS
from qtviz.runs.words import counted
from qtviz.session.survey import Clustering

_MOST_BINS = 24


class DistributionPanel(CasePanel):
    def build(self) -> None:
        self.bars = Bars("A feature's bins in each cluster", "", "Cluster (cases)")
        self.furnish(self.bars)
        self.bars.bottom.spell = percent_tick
        self._drawn: tuple[Clustering, list[int], Bins] | None = None
        self.bars.view.sigResized.connect(lambda: self.invalidate())
        self.bars.bar_clicked.connect(self._pick)

    def show_cases(self, clustering: Clustering) -> None:
        weights, cut, feature = clustering.weights, clustering.cut, self.explorer.selected.feature
        clusters = sorted(cut.largest(min(max(self.bars.fitting, 2), MOST_DEFAULT_CLUSTERS)))
        if not self.is_new(clustering, clusters, feature, self.explorer.selected.cases):
            return
        if weights.bins:
            bins = weights.bins[int(weights.weights.argmax()) if feature is None else feature]
        else:
            every = Feature("Cases in each cluster", levels=("cases",))
            bins = Bins(every, np.zeros_like(cut.labels), np.zeros(1), np.zeros(1))
        self._drawn = clustering, clusters, bins
        self.bars.bottom.title = "Share of its cases" if weights.bins else "Share of all cases"
        every_count, names = bins.distribution(cut.labels), [*bins.names, "missing"]
        counts = every_count[clusters]
        if bins.feature.levels:
            fills = [theme().category(-1 - code) for code in range(len(bins))]
        else:
            ramp = Scale("", -0.3, max(len(bins) - 1, 1)).colours(np.arange(len(bins)))
            fills = [QColor(*colour).name() for colour in ramp.reshape(-1, 4).tolist()]
        fills.append(theme().border)
        # The legend's height decides how many clusters fit, so it must not depend on which do.
        used = np.flatnonzero(every_count.any(axis=0))[:_MOST_BINS].tolist()

        def detail(bar: int, part: int) -> str:
            told = [
                f"{names[each]}: {counts[bar, each]:,}" for each in (used if part < 0 else [part])
            ]
            return "\n".join(
                [f"Cluster {clusters[bar]}, {counted(counts[bar].sum(), 'case')}", *told]
            )

        chosen = cut.labels[self.explorer.chosen(clustering)]
        self.bars.show_bars(
            bins.feature.name + " (largest clusters)" * (cut.count > len(clusters)),
            [Key(names[each], fills[each]) for each in used],
            Stacks(
                [f"{cluster} ({cut.sizes[cluster]:,})" for cluster in clusters],
                counts / (cut.sizes[clusters, None] if weights.bins else len(cut.labels)),
                fills,
                detail,
                selected=np.flatnonzero(np.isin(clusters, chosen)).tolist(),
            ),
        )

    def _pick(self, bar: int, part: int, modifiers: Qt.KeyboardModifier) -> None:
        if self._drawn:
            clustering, clusters, bins = self._drawn
            cases = clustering.members(clusters[bar])
            cases = cases if part < 0 else cases[bins.codes[cases] == part]
            self.explorer.pick(clustering.base.ids[cases], modifiers)
