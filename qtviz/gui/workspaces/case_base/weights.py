"""The features' effects on the tables, beside the paper's weights."""

import numpy as np

from qtviz.gui.widgets.axes import percent_tick
from qtviz.gui.widgets.bars import BarData, Bars, SideColumn
from qtviz.gui.widgets.controls import Choice
from qtviz.gui.widgets.legend import LegendEntry
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.case_base.panel import CasePanel
from qtviz.qcases.effects import Effects
from qtviz.qcases.gains import opponent_agreement
from qtviz.runs.formatting import counted, number
from qtviz.session.prepared_analysis import ClusteredCases

NO_FEATURES = (
    "These cases have no features. Open the tables together with a table of features, such as "
    "their hyperparameters."
)
_WEIGHTINGS = {"effect": "Effects", "gain": "Paper's gain"}
_ROOM_FOR_METHOD = 340


class WeightsPanel(CasePanel):
    """The measure that gives the weights has the long bars, and the other a column beside them."""

    def build(self) -> None:
        self.bars = Bars("Feature weights", "")
        self.weighting = Choice(
            "The measure that the weights come from",
            _WEIGHTINGS,
            lambda: self.explorer.change(weighting=self.weighting.value),
        )
        self.set_view(self.bars, corner=[self.weighting])
        self.bars.bottom.format = percent_tick
        self.bars.view.sigResized.connect(lambda: self.invalidate())
        self._order: list[int] = []
        """The feature of each bar."""
        self.bars.bar_clicked.connect(lambda bar: self.explorer.pick_feature(self._order[bar]))

    def show_cases(self, clustering: ClusteredCases) -> None:
        explorer, features = self.explorer, clustering.base.features
        self.weighting.choose(weighting := explorer.settings.weighting)
        if not features:
            self.show_message(NO_FEATURES)
        elif (effects := explorer.effects(clustering)) is None:
            self.show_message(explorer.no_effects)
        elif self.is_new(clustering, effects, weighting, self._has_room):
            self._show(clustering, effects, by_gain=weighting == "gain")

    @property
    def _has_room(self) -> bool:
        return bool(self.bars.height() >= _ROOM_FOR_METHOD * theme().scale)

    def _show(self, clustering: ClusteredCases, effects: Effects, *, by_gain: bool) -> None:
        features, gains, colours = clustering.base.features, clustering.gains.weights, theme()
        kinds = list(dict.fromkeys(feature.category for feature in features))
        categories = np.array([kinds.index(feature.category) for feature in features])
        # A game's features keep their places while it plays; others are ranked.
        order = np.lexsort((-effects.effects * (len(kinds) == 1), categories))
        self._order = order.tolist()
        lengths = (gains.shares if by_gain else effects.effects)[order, None]
        keys = []
        if by_gain:
            title = f"Which features tell the {counted(clustering.cut.count, 'cluster')} apart?"
            keys.append(LegendEntry("equal weights", colours.muted, "dashes"))
            remark = gains.reason or _against_opponents(clustering) or _GAIN_BIAS
            beside = SideColumn("Effect", effects.effects[order])
        else:
            title = f"Which features matter? {effects.summary(features)}"
            keys += [
                LegendEntry("chance", colours.text, "tick"),
                LegendEntry("below it", colours.finding, "outline"),
            ]
            remark = f"{effects.weights.reason} {effects.method * self._has_room}".strip()
            beside = SideColumn("Paper's weight", gains.shares[order])
        self.bars.bottom.title = "Paper's weight" if by_gain else "Variance explained"
        self.bars.remark.set_text(remark)
        names = [features[feature].name for feature in self._order]
        self.bars.show_bars(
            title,
            keys,
            BarData(
                names,
                lengths,
                [colours.finding],
                lambda bar, _: _detail(clustering, effects, order[bar]),
                hollow=np.full(len(order), bool(gains.reason))
                if by_gain
                else ~effects.above_chance[order],
                ticks=None if by_gain else effects.chance[order],
                line=1 / len(features) if by_gain else None,
                breaks=(np.flatnonzero(np.diff(categories[order])) + 1).tolist(),
                selected=[
                    bar for bar, name in enumerate(names) if name == clustering.grouping.name
                ],
                beside=beside,
            ),
        )


_GAIN_BIAS = "Any feature has some gain by chance, and more if it has more bins."


def _against_opponents(clustering: ClusteredCases) -> str:
    index = opponent_agreement(clustering.base, clustering.cut.labels)
    if index is None:
        return ""
    compared = f"Clusters against {clustering.base.opponent_name}s"
    return f"{compared}: adjusted Rand index {index:.2f} (0 is chance, 1 a match)."


def _detail(clustering: ClusteredCases, effects: Effects, feature: int) -> str:
    gains = clustering.gains
    return (
        f"{clustering.base.features[feature].name}\n"
        f"Effect: {effects.effects[feature]:.2%} of the tables' variance\n"
        f"Chance level: {effects.chance[feature]:.2%}\n"
        f"Weight from the effects: {number(effects.weights.shares[feature], 6)}\n"
        f"Paper's weight: {number(gains.weights.shares[feature], 6)}, from a gain of "
        f"{number(gains.bits[feature], 6)} bits\n{effects.method}\n"
        "Click to group every view by it."
    )
