"""Feature weights, and how one feature is spread over the clusters."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QColor

from qtviz.gui.desk.derived import Derived
from qtviz.gui.widgets.axes import percent_tick
from qtviz.gui.widgets.bars import Bars, Stacks
from qtviz.gui.widgets.colour_bar import Scale
from qtviz.gui.widgets.legend import Key
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.case_base.panel import CasePanel
from qtviz.qcases.base import Feature
from qtviz.qcases.bins import Bins
from qtviz.qcases.chance import Chance
from qtviz.qcases.tree import MOST_DEFAULT_CLUSTERS
from qtviz.qcases.weights import opponent_agreement
from qtviz.runs.words import counted, number
from qtviz.session.survey import Clustering

if TYPE_CHECKING:
    from qtviz.gui.workspaces.case_base.workspace import CaseBaseWorkspace

NO_FEATURES = (
    "These cases have no features. Open the tables together with a table of features, such as "
    "their hyperparameters."
)
_REST_MS = 150
_ROW_PIXELS = 11
_MOST_BINS = 24


def category_colours(features: Sequence[Feature]) -> dict[str, str]:
    categories = dict.fromkeys(feature.category for feature in features)
    return {name: theme().category(index) for index, name in enumerate(categories)}


class WeightsPanel(CasePanel):
    def __init__(self, workspace: CaseBaseWorkspace) -> None:
        self.bars = Bars("Feature weights", "Weight (share of the gain)")
        super().__init__(workspace, "weights", "Weights", self.bars)
        self.bars.bottom.spell = percent_tick
        self.resting = QTimer(self, singleShot=True, interval=_REST_MS)
        """Shuffling starts only once the cut has stood still for a moment."""
        self.resting.timeout.connect(self.invalidate)
        self._chance: Derived[Chance] = self.explorer.derived("Shuffling games", self.invalidate)
        self._shuffled: tuple[object, ...] = ()
        self._order: list[int] = []
        """The feature of each bar."""
        self.bars.bar_clicked.connect(lambda bar: self.explorer.select(feature=self._order[bar]))

    def show_cases(self, clustering: Clustering) -> None:
        features, weights, colours = clustering.base.features, clustering.weights, theme()
        if not features:
            self.say(NO_FEATURES)
            return
        chance, hues = self._chance_of(clustering), category_colours(features)
        groups = np.array([list(hues).index(feature.category) for feature in features])
        order = np.argsort(groups, kind="stable")
        self._order = order.tolist()
        lengths = np.zeros((len(features), len(hues)))
        lengths[np.arange(len(features)), groups[order]] = weights.weights[order]
        judged = None if weights.reason else chance
        self.bars.remark.set_text(weights.reason or _against_opponents(clustering))
        keys = [
            *(Key(name, colour) for name, colour in hues.items() if name),
            Key("chance", colours.text, "line"),
            Key("below it", colours.muted, "outline"),
            Key("1/n", colours.muted, "dashes"),
        ]
        selected = self.explorer.selected.feature
        self.bars.show_bars(
            self._chance.problem or _title(clustering, chance),
            keys,
            Stacks(
                [features[feature].name for feature in self._order],
                lengths,
                list(hues.values()),
                lambda bar, _: _detail(clustering, chance, order[bar]),
                hollow=~judged.exceeded[order]
                if judged
                else np.full(len(order), bool(weights.reason)),
                ticks=judged.levels[order] / weights.gains.sum() if judged else None,
                line=1 / len(features),
                breaks=(np.flatnonzero(np.diff(groups[order])) + 1).tolist(),
                selected=np.flatnonzero(order == selected).tolist(),
            ),
        )

    def _chance_of(self, clustering: Clustering) -> Chance | None:
        inputs = clustering.survey, clustering.cut.count
        if inputs != self._shuffled:
            self._shuffled = inputs
            self._chance.forget()
            self.resting.start()
        if self.resting.isActive() or self.explorer.outdated:
            return self._chance.value
        return self._chance.get(inputs, clustering.chance)


class DistributionPanel(CasePanel):
    def __init__(self, workspace: CaseBaseWorkspace) -> None:
        self.bars = Bars("A feature's bins in each cluster", "", "Cluster")
        super().__init__(workspace, "distribution", "Feature by cluster", self.bars)
        self.bars.bottom.spell = percent_tick
        self._drawn: tuple[Clustering, list[int], Bins] | None = None
        self.bars.view.sigResized.connect(lambda: self.invalidate())
        self.bars.bar_clicked.connect(self._pick)

    def show_cases(self, clustering: Clustering) -> None:
        weights, cut, feature = clustering.weights, clustering.cut, self.explorer.selected.feature
        fitting = int(self.bars.view.height() / (_ROW_PIXELS * theme().scale))
        clusters = sorted(cut.largest(min(max(fitting, 2), MOST_DEFAULT_CLUSTERS)))
        if weights.bins:
            bins = weights.bins[int(weights.weights.argmax()) if feature is None else feature]
        else:
            every = Feature("Cases in each cluster", levels=("cases",))
            bins = Bins(every, np.zeros_like(cut.labels), np.zeros(1), np.zeros(1))
        self._drawn = clustering, clusters, bins
        self.bars.bottom.title = "Share of its cases" if weights.bins else "Share of all cases"
        counts, names = bins.distribution(cut.labels)[clusters], [*bins.names, "missing"]
        if bins.feature.levels:
            fills = [theme().category(-1 - code) for code in range(len(bins))]
        else:
            ramp = Scale("", -0.3, max(len(bins) - 1, 1)).colours(np.arange(len(bins)))
            fills = [QColor(*colour).name() for colour in ramp.reshape(-1, 4).tolist()]
        fills.append(theme().border)
        used = np.flatnonzero(counts.any(axis=0))[:_MOST_BINS].tolist()

        def detail(bar: int, part: int) -> str:
            told = [
                f"{names[each]}: {counts[bar, each]:,}" for each in (used if part < 0 else [part])
            ]
            return "\n".join(
                [f"Cluster {clusters[bar]}, {counted(counts[bar].sum(), 'case')}", *told]
            )

        chosen = np.unique(cut.labels[self.explorer.chosen(clustering)])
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


def _title(clustering: Clustering, chance: Chance | None) -> str:
    if clustering.weights.reason:
        return "Uniform weights"
    if chance is None:
        return "Chance levels are still to come"
    return f"{chance.exceeded.sum():,} of {counted(len(chance.exceeded), 'feature')} beat chance"


def _against_opponents(clustering: Clustering) -> str:
    index = opponent_agreement(clustering.base, clustering.cut.labels)
    if index is None:
        return ""
    return f"Clusters against opponents: adjusted Rand index {index:.2f} (0 is chance, 1 a match)."


def _detail(clustering: Clustering, chance: Chance | None, feature: int) -> str:
    weights = clustering.weights
    lines = [
        clustering.base.features[feature].name,
        f"Weight: {number(weights.weights[feature], 6)}",
        f"Information gain: {number(weights.gains[feature], 6)} bits",
    ]
    if chance:
        shuffled = " and ".join(chance.shuffled) or "nothing"
        lines.append(
            f"Chance level: {number(chance.levels[feature], 6)} bits ({shuffled} shuffled)"
        )
    return "\n".join(lines)
