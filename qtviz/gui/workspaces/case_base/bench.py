"""The retrieval bench: which cases a query would get, under uniform and under learned weights."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QVBoxLayout, QWidget

from qtviz.agents.plugins import plugin_names
from qtviz.gui.widgets.bars import BarData, Bars
from qtviz.gui.widgets.controls import Choice, IconButton, fill, splitter
from qtviz.gui.widgets.legend import LegendEntry
from qtviz.gui.widgets.plot_group import PlotGroup
from qtviz.gui.widgets.table_view import Column, TableView
from qtviz.gui.widgets.text import label
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.case_base.panel import CasePanel
from qtviz.gui.workspaces.case_base.weights import NO_FEATURES, category_colours
from qtviz.qcases.base import Feature
from qtviz.qcases.hooks import game_hooks
from qtviz.qcases.retrieval import Ranking, rank
from qtviz.runs.errors import SettingError
from qtviz.runs.formatting import number
from qtviz.runs.progress import Progress
from qtviz.session.attributes import Attribute
from qtviz.session.prepared_analysis import ClusteredCases

_SHOWN = 8
_WEIGHTINGS = ("Uniform weights", "Learned weights")


@dataclass(frozen=True, eq=False)
class _Retrieval:
    clustering: ClusteredCases
    query_case: int | None
    """The position of the case that is the query; None if the query is the current moment."""
    query: NDArray[np.float64]
    rankings: tuple[Ranking, Ranking]

    @property
    def name(self) -> str:
        case = self.query_case
        return "this moment" if case is None else self.clustering.base.names[case]

    def best(self, side: int) -> list[int]:
        return list(self.rankings[side].order[:_SHOWN].tolist())


class BenchPanel(CasePanel):
    def build(self) -> None:
        self.bars = [Bars(name, "Similarity") for name in _WEIGHTINGS]
        self.pictures = PlotGroup("Retrieval under uniform and learned weights", *self.bars)
        self.listing = TableView("The query's features")
        self.source = Choice("The query", (), self.reset)
        self.undo = IconButton("restore", "Undo the changes to the query", self.reset)
        self.hint, self.numbers = label("", "muted", wrap=True), QWidget()
        self.hint.setIndent(6)
        column = QVBoxLayout(self.numbers)
        fill(column, self.hint, self.listing, stretch=self.listing, margins=(0, 0, 0, 0), spacing=0)
        split = splitter({self.pictures: 1150, self.numbers: 850}, Qt.Orientation.Vertical)
        self.set_view(split, corner=[self.undo, self.source], figure=self.pictures)
        self.bars[0].view.sigResized.connect(lambda: self.invalidate())
        self._changes: dict[int, float] = {}
        self._retrieval: _Retrieval | None = None
        for side, bars in enumerate(self.bars):
            bars.bar_clicked.connect(partial(self._highlight_case, side))
        self.listing.picked.connect(
            lambda rows: self.explorer.select(feature=min(rows, default=None))
        )

    def reset(self) -> None:
        self._changes = {}
        self.invalidate()

    def show_message(self, message: str) -> None:
        super().show_message(message)
        for widget in (self.numbers, self.source, self.undo):
            widget.hide()

    def show_cases(self, clustering: ClusteredCases) -> None:
        base, player, changes = clustering.base, self.workspace.player, self._changes
        if not base.features or player is None:
            self.show_message(NO_FEATURES)
            return
        run, cursor = player.run, player.cursor
        query_at = game_hooks(run.game).query_at
        moments = {"moment": "Query: this moment"} if query_at and cursor else {}
        self.source.offer({"case": "Query: the selected case"} | moments)
        cases = clustering.prepared.positions(self.explorer.query_ids)
        query_case = int(cases[0]) if len(cases) else len(base) - 1
        now = self.source.value == "moment"

        weighting = self.explorer.settings.weighting

        def retrieve(progress: Progress) -> _Retrieval:
            own = base.feature_values[query_case].copy()
            query = query_at(run, cursor) if query_at and now else own
            query[list(changes)] = list(changes.values())
            learned = clustering.weights(weighting, progress).shares
            rankings = rank(base, query), rank(base, query, learned)
            return _Retrieval(clustering, None if now else query_case, query, rankings)

        cut = clustering.cut.count if weighting == "gain" else None
        inputs = clustering.prepared, cut, now, cursor if now else query_case, changes
        retrieval = self._retrieval = self.fetch("Ranking the cases", inputs, retrieve, "qcases")
        if retrieval is None:
            return
        chosen = self.explorer.chosen(retrieval.clustering)[:2].tolist()
        others = [case for case in [*chosen, *retrieval.best(1)] if case != retrieval.query_case]
        focus = others[0] if others else retrieval.best(1)[0]
        shown = min(max(self.bars[0].fitting, 2), _SHOWN)
        if self.is_new(retrieval, focus, shown, bool(changes)):
            fills = category_colours(base.features)
            self.pictures.set_heading(
                f"The best cases for {retrieval.name}{', changed' * bool(changes)}",
                [LegendEntry(name, colour) for name, colour in fills.items() if name],
            )
            for side in range(2):
                self._show_ranking(retrieval, side, retrieval.best(side)[:shown], focus)
        self._show_features(retrieval, focus)

    def _show_ranking(self, retrieval: _Retrieval, side: int, best: list[int], focus: int) -> None:
        base, ranking = retrieval.clustering.base, retrieval.rankings[side]
        parts = ranking.local_similarities[best] * ranking.weights
        fills = category_colours(base.features)

        def detail(bar: int, feature: int) -> str:
            case = best[bar]
            text = f"{bar + 1}. {base.names[case]}: {number(ranking.similarities[case], 6)}"
            if feature < 0:
                return text
            local, weight = ranking.local_similarities[case, feature], ranking.weights[feature]
            return (
                f"{text}\n{base.features[feature].name}: {number(local)} similar × weight "
                f"{number(weight)} = {number(parts[bar, feature])}"
            )

        self.bars[side].show_bars(
            _WEIGHTINGS[side],
            (),
            BarData(
                [f"{base.names[case]}  {ranking.similarities[case]:.3f}" for case in best],
                parts,
                [fills[feature.category] for feature in base.features],
                detail,
                selected=[best.index(focus)] if focus in best else [],
            ),
        )

    def _show_features(self, retrieval: _Retrieval, focus: int) -> None:
        base, changes = retrieval.clustering.base, self._changes

        def formatted(values: NDArray[np.float64], row: int) -> str:
            return Attribute("", values, base.features[row].levels).text(row)

        def added(ranking: Ranking, row: int) -> str:
            return f"{ranking.local_similarities[focus, row] * ranking.weights[row]:.4f}"

        def edit(row: int, text: str) -> None:
            try:
                if text != formatted(retrieval.query, row):
                    self._changes = self._changes | {row: _parsed(base.features[row], text)}
            except SettingError as error:
                self.workspace.app.status_message.emit(str(error))
            self.invalidate()

        self.numbers.show()
        self.source.show()
        self.undo.setVisible(bool(changes))
        own = self.workspace.player and plugin_names(self.workspace.player.run).get("similarity")
        self.hint.setText(
            f"What each feature adds to the similarity of {base.names[focus]}, under each "
            "weighting. Double-click a query value to change it."
            + " This is the built-in similarity; the run itself retrieved with your own."
            * bool(own)
        )
        if self.listing.state() != TableView.State.EditingState:
            columns = [
                Column("Feature", lambda row: base.features[row].name),
                Column(
                    "Query",
                    partial(formatted, retrieval.query),
                    7,
                    numeric=True,
                    colour=lambda row: theme().highlight if row in changes else theme().accent,
                    edit=edit,
                ),
                Column(base.names[focus], partial(formatted, base.feature_values[focus]), 7, True),
                Column("Uniform", partial(added, retrieval.rankings[0]), 6, numeric=True),
                Column("Learned", partial(added, retrieval.rankings[1]), 6, numeric=True),
            ]
            self.listing.show_rows(len(base.features), columns)
            feature = self.explorer.selected.feature
            self.listing.select_rows([] if feature is None else [feature])

    def _highlight_case(self, side: int, bar: int, *_: object) -> None:
        if retrieval := self._retrieval:
            case = retrieval.best(side)[bar]
            self.explorer.highlight(frozenset({int(retrieval.clustering.base.ids[case])}))


def _parsed(feature: Feature, text: str) -> float:
    """An empty text leaves the feature out of the query."""
    if not (text := text.strip()):
        return math.nan
    try:
        value = feature.levels.index(text) if feature.levels else float(text.replace("−", "-"))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        allowed = f"one of {', '.join(feature.levels[:12])}" if feature.levels else "a number"
        raise SettingError(f"{feature.name} cannot be {text!r}: it must be {allowed}.")
    return value
