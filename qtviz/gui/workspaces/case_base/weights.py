"""The features' weights, against the levels that chance reaches."""

from collections.abc import Sequence

import numpy as np

from qtviz.gui.desk.derived import Derived
from qtviz.gui.widgets.axes import percent_tick
from qtviz.gui.widgets.bars import Bars, Stacks
from qtviz.gui.widgets.legend import Key
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.case_base.panel import CasePanel
from qtviz.qcases.base import Feature
from qtviz.qcases.chance import Chance
from qtviz.qcases.gains import opponent_agreement
from qtviz.runs.words import counted, number
from qtviz.session.survey import Clustering

NO_FEATURES = (
    "These cases have no features. Open the tables together with a table of features, such as "
    "their hyperparameters."
)
_REST_MS = 150


def category_colours(features: Sequence[Feature]) -> dict[str, str]:
    categories = dict.fromkeys(feature.category for feature in features)
    return {name: theme().category(index) for index, name in enumerate(categories)}


class WeightsPanel(CasePanel):
    def build(self) -> None:
        self.bars = Bars("Feature weights", "Weight (share of the gain)")
        self.furnish(self.bars)
        self.bars.bottom.spell = percent_tick
        self._resting = self.explorer.rest(self.invalidate)
        """Shuffling starts only once the cut has stood still for a moment."""
        self._chance: Derived[Chance] = self.derived("Shuffling games")
        self._shuffled: tuple[object, ...] = ()
        self._order: list[int] = []
        """The feature of each bar."""
        self.bars.bar_clicked.connect(lambda bar: self._select(self._order[bar]))

    def show_cases(self, clustering: Clustering) -> None:
        features, weights, colours = clustering.base.features, clustering.weights, theme()
        if not features:
            self.say(NO_FEATURES)
            return
        chance, selected = self._chance_of(clustering), self.explorer.selected.feature
        if not self.is_new(clustering, chance, self._chance.problem, selected):
            return
        hues = category_colours(features)
        groups = np.array([list(hues).index(feature.category) for feature in features])
        order = np.argsort(groups, kind="stable")
        self._order = order.tolist()
        lengths = np.zeros((len(features), len(hues)))
        lengths[np.arange(len(features)), groups[order]] = weights.weights[order]
        judged = None if weights.reason else chance
        self.bars.remark.set_text(weights.reason or _against_opponents(clustering))
        keys = [
            *(Key(name, colour) for name, colour in hues.items() if name),
            Key("chance", colours.text, "tick"),
            Key("within chance", colours.muted, "outline"),
            Key("equal", colours.muted, "dashes"),
        ]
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

    def _select(self, feature: int) -> None:
        self.explorer.select(feature=feature)
        self.workspace.distribution.raise_()  # in a small window it is behind a tab

    def _chance_of(self, clustering: Clustering) -> Chance | None:
        inputs = clustering.survey, clustering.cut.count
        if inputs != self._shuffled:
            self._shuffled = inputs
            self._chance.forget()
            self._resting.start(_REST_MS)
        if self._resting.isActive() or self.explorer.outdated:
            return self._chance.value
        return self._chance.get(inputs, clustering.chance)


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
