"""The dendrogram, its strips and the similarity matrix."""

import math
from functools import partial

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import Qt

from qtviz.gui.model.async_value import AsyncValue
from qtviz.gui.widgets.axes import percent_tick
from qtviz.gui.widgets.colour_bar import Scale
from qtviz.gui.widgets.controls import Choice, IconButton, row
from qtviz.gui.widgets.dendrogram import Dendrogram, DendrogramData
from qtviz.gui.widgets.leaves import Matrix, Strip
from qtviz.gui.widgets.legend import LegendEntry
from qtviz.gui.widgets.text import label
from qtviz.gui.widgets.theme import rgba, theme
from qtviz.gui.workspaces.case_base.actions import Actions
from qtviz.gui.workspaces.case_base.controls import NumberBox
from qtviz.gui.workspaces.case_base.explorer import waiting_message
from qtviz.gui.workspaces.case_base.grouping import group_colours
from qtviz.gui.workspaces.case_base.panel import CasePanel
from qtviz.qcases.base import Feature
from qtviz.qcases.groups import CLUSTER, Grouping, by_feature, grouping_names
from qtviz.qcases.similarity import matrix_window
from qtviz.runs.progress import Progress
from qtviz.session.attributes import Attribute
from qtviz.session.prepared_analysis import ClusteredCases, PreparedAnalysis

_SIMILARITIES = {
    ("value", "partial"): "Value similarity",
    ("cosine", "partial"): "Cosine similarity",
    ("policy", "partial"): "Policy, partial",
    ("policy", "pessimistic"): "Policy, pessimistic",
    ("policy", "optimistic"): "Policy, optimistic",
}
_OWN_SIMILARITY = {("own", "partial"): "Your similarity"}
_ONE_CASE = "A tree needs two cases. Let the run play on, or open more tables."
_LINKAGES = {
    name: f"{name.capitalize()} link" for name in ("centroid", "single", "complete", "average")
}
_MATRIX_SIDE = 400
_ALIKE_WITHIN = 1e-7
"""The colour bar's labels cannot tell apart similarities that lie closer than this."""


class TreePanel(CasePanel):
    def build(self) -> None:
        explorer, self.plot = self.explorer, Dendrogram()
        self.clusters = NumberBox(
            "Number of clusters", 1, 1e6, lambda n: explorer.cut(round(n)), "0000"
        )
        self.threshold = NumberBox(
            "Stop merging below this similarity",
            -100,
            100,
            lambda percent: explorer.cut(threshold=percent / 100),
            "00.000%",
        )
        self.similarity = Choice(
            "Similarity, and the rule for ties", _SIMILARITIES, self._apply_similarity
        )
        self.linkage = Choice("Linkage", _LINKAGES, self._apply_similarity)
        self.strip = Choice("What colours the strip under the clusters", (), self._choose_strip)
        self.with_matrix = IconButton("grid", "Show the similarity matrix (X)", self._choose_matrix)
        self.with_matrix.setCheckable(True)
        self._matrix_chosen = False
        """Until the user toggles the matrix, it is shown if the window has room."""
        self.set_view(
            self.plot,
            corner=[
                self.similarity,
                self.linkage,
                IconButton("tune", "Analysis settings… (S)", Actions(explorer).ask_settings),
            ],
            tools=[
                row(label("Clusters", "muted"), self.clusters),
                row(label("Cut", "muted"), self.threshold),
                IconButton("auto-fix", "Default cut (0)", explorer.cut),
                self.strip,
                self.with_matrix,
            ],
        )
        self._matrix: AsyncValue[Matrix] = self.async_value("Comparing the cases", kernels="qcases")
        self._cut: ClusteredCases | None = None
        self._grouped_by = CLUSTER
        self.plot.cut_dragged.connect(lambda level: explorer.cut(threshold=level))
        self.plot.picked.connect(self._pick)
        self.plot.pair_clicked.connect(lambda *ids: self.explorer.show_pair(frozenset(ids)))
        self.plot.zoomed.connect(self.invalidate)
        self.plot.view.sigResized.connect(lambda: self.invalidate())
        self.restyle()

    def restyle(self) -> None:
        if self.built:
            self.strip.setMaximumWidth(round(112 * theme().scale))

    def reset(self) -> None:
        self.strip.offer(())
        self._grouped_by, self._strip_chosen = CLUSTER, False
        self.plot.reset_zoom()

    def zoom(self, factor: float) -> None:
        self.bring_forward()
        self.plot.zoom(factor)

    def toggle_matrix(self) -> None:
        self.bring_forward()
        self.with_matrix.click()

    def refresh(self) -> None:
        super().refresh()
        settings, player = self.explorer.settings, self.workspace.player
        own = settings.similarity == "own" or (player and "own_similarity" in player.run.about)
        self.similarity.offer(_SIMILARITIES | (_OWN_SIMILARITY if own else {}))
        ties = settings.ties if settings.similarity == "policy" else "partial"
        self.similarity.choose((settings.similarity, ties))
        self.linkage.choose(settings.linkage)

    def show_cases(self, clustering: ClusteredCases) -> None:
        prepared, attribute = clustering.prepared, self._attribute(clustering)
        cut, depth = clustering.cut, 100 * (1 - prepared.tree.layout.y[-1])
        digits = -math.floor(math.log10(max(depth / 10, 1e-6)))
        self.clusters.display(cut.count)
        self.threshold.display(round(100 * cut.threshold, digits + 1), 10.0**-digits)
        if self.is_new(clustering, attribute.name, self.explorer.selected.cases):
            self._show_tree(clustering, attribute)
        if not self._matrix_chosen:
            self.with_matrix.setChecked(not self.explorer.workspace.compact)
        self.plot.keep_matrix(kept=self.with_matrix.isChecked())
        if not self.with_matrix.isChecked():
            self.plot.pairs.show_matrix(None, "")
            return
        if len(prepared.base) == 1:
            self.plot.pairs.show_matrix(None, _ONE_CASE)
            return
        left, right = self.plot.stretch
        first, stop = max(int(left), 0), min(math.ceil(right), len(prepared.base))
        matrix = self._matrix.get((prepared, first, stop), partial(_matrix, prepared, first, stop))
        self.plot.pairs.show_matrix(matrix, waiting_message(self._matrix))

    def _show_tree(self, clustering: ClusteredCases, attribute: Attribute) -> None:
        self._cut = clustering
        prepared, cut, colours = clustering.prepared, clustering.cut, theme()
        tree, names, order = prepared.tree, prepared.base.names, prepared.tree.layout.order
        labels, selected = cut.labels[order], np.zeros(len(order), bool)
        selected[self.explorer.chosen(clustering)] = True
        fills = _palette()[prepared.hues[labels]]
        fills[clustering.lone[labels]] = rgba(colours.muted)
        clusters = Strip("Cluster", fills, lambda at: str(labels[at]))
        grouping = clustering.grouping
        base, features = prepared.base, [feature.name for feature in prepared.base.features]
        if attribute.name != grouping.name and attribute.name in features:
            at, bins = features.index(attribute.name), prepared.settings.bins
            grouping = by_feature(base.features[at], base.feature_values[:, at], bins)
        elif attribute.name.casefold() != grouping.name.casefold() and attribute.levels:
            grouping = by_feature(
                Feature(attribute.name, levels=tuple(attribute.levels)), attribute.values
            )
        if attribute.name.casefold() == grouping.name.casefold():
            strip, strip_keys = _group_strip(clustering, grouping, order)
        else:
            strip, strip_keys = _number_strip(attribute, order)
        keys = [LegendEntry("cut", colours.highlight, "dashes")]
        keys += [LegendEntry("next merge", colours.text, "ring")] * (not colours.printed)
        title = clustering.summary
        if tree.sampled:
            title += f", from a sample of {len(tree.leaves):,}"
        self.plot.left.title = f"{prepared.settings.similarity.capitalize()} similarity"
        if prepared.settings.similarity == "own" and (own := prepared.base.own_similarity):
            self.plot.left.title = f"Similarity by {own.name}"
            if self.explorer.settings.linkage == "centroid" and own.centroid_tree is None:
                title += ", by average link: centroids need your function"
        self.plot.show_tree(
            title,
            [*keys, *strip_keys],
            DendrogramData(
                tree,
                cut,
                prepared.hues,
                [clusters, strip],
                selected[order],
                lambda place: names[order[place]],
            ),
        )

    def _attribute(self, clustering: ClusteredCases) -> Attribute:
        """What colours the lower strip. It follows the grouping whenever that changes.

        Until then, it is the cases' opponent or else the feature with the largest effect.
        """
        known = clustering.prepared.attributes
        self.strip.offer(each.name for each in known)
        if (name := clustering.grouping.name) != self._grouped_by:
            self._grouped_by = name
            self.strip.choose(name.capitalize())
            self.strip.choose(name)
        elif name == CLUSTER and not self._strip_chosen and not clustering.base.opponents:
            effects = self.explorer.effects(clustering)
            if effects and (strongest := effects.strongest) is not None:
                self.strip.choose(clustering.base.features[strongest].name)
        return next(each for each in known if each.name == self.strip.value)

    def _choose_matrix(self) -> None:
        self._matrix_chosen = True
        self.invalidate()

    def _choose_strip(self) -> None:
        self._strip_chosen = True
        for name in grouping_names(self._cut.base) if self._cut else []:
            if name.casefold() == self.strip.value.casefold():
                self.explorer.group(name)
        self.invalidate()

    def _apply_similarity(self) -> None:
        """Apply the similarity and linkage, and drop a threshold that was set for the old tree."""
        similarity, ties = self.similarity.value
        self.explorer.change(
            similarity=similarity, ties=ties, linkage=self.linkage.value, threshold=None
        )

    def _pick(self, cases: NDArray[np.int64], modifiers: Qt.KeyboardModifier) -> None:
        if self._cut:
            self.explorer.pick(self._cut.base.ids[cases], modifiers)


def _palette() -> NDArray[np.uint8]:
    return np.array([rgba(colour) for colour in theme().categories])


def _group_strip(
    clustering: ClusteredCases, grouping: Grouping, order: NDArray[np.int64]
) -> tuple[Strip, list[LegendEntry]]:
    colours, codes = group_colours(clustering, grouping), grouping.codes[order]
    titles, labels = grouping.titles, [*grouping.labels, ""]
    keys = [
        LegendEntry(titles[each], colours[each])
        for each in grouping.largest(len(theme().categories))
    ]
    fill = np.array([rgba(colour) for colour in colours])[codes]
    return Strip(grouping.name, fill, lambda place: labels[codes[place]]), keys


def _number_strip(
    attribute: Attribute, order: NDArray[np.int64]
) -> tuple[Strip, list[LegendEntry]]:
    values = attribute.values[order]
    known, scale = ~np.isnan(values), Scale.spanning("", values, signed=False)
    fill = scale.colours(values)
    fill[~known] = rgba(theme().panel)
    ends = np.unique(values[known])[[0, -1]].tolist() if known.any() else []
    keys = [
        LegendEntry(f"{attribute.name} = {attribute.format(value)}", colour)
        for value, colour in zip(
            dict.fromkeys(ends), (scale.stops[0], scale.stops[-1]), strict=False
        )
    ]
    return Strip(attribute.name, fill, lambda place: attribute.format(values[place])), keys


def _matrix(prepared: PreparedAnalysis, first: int, stop: int, progress: Progress) -> Matrix:
    base, cases = prepared.base, prepared.tree.layout.order[first:stop]
    window = matrix_window(
        base.tables, cases, cases, _MATRIX_SIDE, prepared.settings, progress, base.own_similarity
    )
    least = float(window.values.min())
    low = least if least < 1 - _ALIKE_WITHIN else 0.0
    scale = Scale("Similarity", low, 1.0, format=percent_tick)
    names = [base.names[case] for case in window.rows.tolist()]
    return Matrix((first, stop), window.values, base.ids[window.rows], names, scale)
