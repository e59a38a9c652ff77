"""The retrieval view for a query of the user's: a case or the present moment, changed at will."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtCore import Qt

from qtviz.agents.plugins import plugin_names
from qtviz.agents.why import Candidate
from qtviz.gui.model.async_value import AsyncValue
from qtviz.gui.widgets.controls import Choice, IconButton, checkbox, splitter
from qtviz.gui.widgets.retrieval_figure import Content, RetrievalFigure, Section, Side
from qtviz.gui.widgets.table_view import Column, TableView
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.case_base.panel import CasePanel
from qtviz.gui.workspaces.case_base.weights import NO_FEATURES
from qtviz.gui.workspaces.learner import retrieval_content as parts
from qtviz.gui.workspaces.learner.retrieval_model import Permission
from qtviz.qcases.base import CaseBase, Feature
from qtviz.qcases.competence import Evaluator
from qtviz.qcases.hooks import game_hooks
from qtviz.qcases.log import read_cases
from qtviz.qcases.retrieval import rank
from qtviz.runs.errors import SettingError
from qtviz.runs.formatting import counted
from qtviz.runs.progress import Progress
from qtviz.runs.rows import Floats
from qtviz.session.attributes import Attribute
from qtviz.session.prepared_analysis import ClusteredCases

_WEIGHTS = {"learned": "Learned weights", "equal": "Equal weights"}


@dataclass(frozen=True, eq=False)
class _Answer:
    base: CaseBase
    """Without the case that is the query."""
    asker: int | None
    """That case's id; None if the query is the moment after `step`."""
    asker_name: str
    step: int
    query: Floats
    changed: bool
    weights: str
    best: list[Candidate]
    """The first two."""
    other_best: int
    """The id of the first under the other weights."""

    def name(self, id_: int) -> str:
        return self.base.names[self.position(id_)]

    def position(self, id_: int) -> int:
        return int(np.searchsorted(self.base.ids, id_))


class QueryPanel(CasePanel):
    def build(self) -> None:
        self.view, self.listing = RetrievalFigure(), TableView("The query's features")
        self.query = Choice("The query", (), self.reset)
        self.weights = Choice("The features' weights", _WEIGHTS, self.invalidate)
        self.editing = checkbox("Change the query", self.invalidate)
        self._undo = IconButton("restore", "Undo the changes to the query", self.reset)
        self._permission = Permission(self.explorer.workspace)
        split = splitter({self.view: 1400, self.listing: 600}, Qt.Orientation.Vertical)
        tools = [self.query, self.weights, self.editing, self._undo]
        self.set_view(split, corner=[self._permission.button()], tools=tools, figure=self.view)
        self._worth: dict[str, AsyncValue[parts.Played]] = {}
        self.view.case_clicked.connect(lambda id_: self.explorer.highlight(frozenset({id_})))
        self.listing.picked.connect(
            lambda rows: self.explorer.select(feature=min(rows, default=None))
        )

    def reset(self) -> None:
        self._changes: dict[int, float] = {}
        self.invalidate()

    def show_message(self, message: str) -> None:
        super().show_message(message)
        self.listing.hide()
        self._undo.hide()

    def show_cases(self, clustering: ClusteredCases) -> None:
        base, player, changes = clustering.base, self.workspace.player, self._changes
        if not base.features or player is None:
            self.show_message(NO_FEATURES)
            return
        run, cursor, query_at = player.run, player.cursor, game_hooks(player.run.game).query_at
        moments = {"moment": "Query: this moment"} if query_at and cursor else {}
        self.query.offer({"case": "Query: the selected case"} | moments)
        selected = clustering.prepared.positions(self.explorer.query_ids)
        case = int(selected[0]) if len(selected) else len(base) - 1
        now, weights = self.query.value == "moment", self.weights.value
        if not now and len(base) == 1:
            self.show_message("There is no other case for this one to retrieve.")
            return
        weighting = self.explorer.settings.weighting

        def retrieve(progress: Progress) -> _Answer:
            query = query_at(run, cursor) if query_at and now else base.feature_values[case].copy()
            query[list(changes)] = list(changes.values())
            others = base if now else base.take(np.delete(np.arange(len(base)), case))
            learned = clustering.weights(weighting, progress).shares
            rankings = {"learned": rank(others, query, learned), "equal": rank(others, query)}
            ranking, ids = rankings.pop(weights), others.ids.tolist()
            best = [
                Candidate(
                    ids[at],
                    ranking.similarities[at],
                    1.0,
                    others.feature_values[at],
                    ranking.local_similarities[at],
                    ranking.weights,
                )
                for at in ranking.order[:2].tolist()
            ]
            id_, name = (None, "this moment") if now else (int(base.ids[case]), base.names[case])
            other = ids[rankings.popitem()[1].order[0]]
            return _Answer(
                others, id_, name, cursor - 1, query, bool(changes), weights, best, other
            )

        cut = clustering.cut.count if weighting == "gain" else None
        inputs = clustering.prepared, weighting, cut, now, cursor if now else case, changes, weights
        if answer := self.fetch("Ranking the cases", inputs, retrieve, "qcases"):
            self.view.show_content(self._content(answer))
            self._show_features(answer)

    def _content(self, answer: _Answer) -> Content:
        assert self.workspace.player is not None
        run, base, best = self.workspace.player.run, answer.base, answer.best[0]
        name, changed = answer.name(best.id), ", changed" * answer.changed
        if answer.asker is None:
            asking = parts.moment_side(run, answer.step, answer.query)
        else:
            asking = parts.case_side(run, f"Query: {answer.asker_name}", answer.asker, answer.query)
        sides: tuple[Side, Side] = (
            asking._replace(title=asking.title + changed),
            parts.case_side(run, f"Remembered: {name}", best.id, best.features),
        )
        if not best.weights.any():
            why = f"It has no value for any feature that counts with {answer.weights} weights."
            return Content("This query matches no case better than another.", why, sides, [], None)
        other = next(text for key, text in _WEIGHTS.items() if key != answer.weights)
        same = answer.other_best == best.id
        detail = (
            f"It is the most similar of {counted(len(base), 'case')} ({best.similarity:.3f}) with "
            f"{answer.weights} weights. {other} would retrieve "
            f"{'the same case' if same else answer.name(answer.other_best)}."
        )
        if "similarity" in plugin_names(run):
            detail += " This is the built-in similarity; the run itself retrieved with your own."
        sections = [parts.differences(base.features, answer.query, best)]
        if len(answer.best) > 1:
            sections.append(parts.deciders(base.features, best, answer.best[1], answer.name))
        headline = (
            f"As a query, {answer.asker_name}{changed}{',' * answer.changed} retrieves {name}."
        )
        return Content(headline, detail, sides, sections, self._worth_section(answer))

    def _worth_section(self, answer: _Answer) -> Section | None:
        """None where the query has no known situation: imported tables, and a changed query."""
        player = self.workspace.player
        assert player is not None
        run, obstacle = player.run, self._permission.obstacle(player)
        if answer.changed or not player.game.situations_at:
            return None
        if obstacle:
            return Section(parts.WORTH, note=obstacle)

        def play(progress: Progress) -> parts.Played:
            evaluator, case = Evaluator(run), answer.position(answer.best[0].id)
            if answer.asker is None:
                situation = evaluator.testbed.situation_at(np.array([answer.step]))[0]
            else:
                situation = evaluator.stored_in(read_cases(run, np.array([answer.asker])))[0]
            return parts.play(evaluator, answer.base, case, int(situation), None, progress)

        if run.game not in self._worth:
            self._worth[run.game] = self.async_value("Playing the cases", kernels=run.game)
        value = self._worth[run.game]
        found = value.get((True,), play, about=answer)
        return parts.worth_section(*found) if found else Section(parts.WORTH, note=value.message)

    def _show_features(self, answer: _Answer) -> None:
        features, changes, best = answer.base.features, self._changes, answer.best[0]

        def formatted(values: Floats, row: int) -> str:
            return Attribute("", values, features[row].levels).text(row)

        def edit(row: int, text: str) -> None:
            try:
                if text != formatted(answer.query, row):
                    self._changes = self._changes | {row: _parsed(features[row], text)}
            except SettingError as error:
                self.workspace.app.status_message.emit(str(error))
            self.invalidate()

        def colour(row: int) -> str:
            return theme().highlight if row in changes else theme().accent

        has_maps = bool(self.view.content and self.view.content.sides[0].map)
        self.editing.setVisible(has_maps)  # otherwise there is always room for the table
        self.listing.setVisible(self.editing.isChecked() or not has_maps)
        self._undo.setVisible(bool(changes))
        if self.listing.state() != TableView.State.EditingState:
            columns = [
                Column("Feature", lambda row: features[row].name),
                Column("Query (editable)", partial(formatted, answer.query), 7, True, colour, edit),
                Column(answer.name(best.id), partial(formatted, best.features), 7, True),
                Column("Weight", lambda row: f"{best.weights[row]:.3f}", 6, True),
            ]
            self.listing.show_rows(len(features), columns)
            feature = self.explorer.selected.feature
            self.listing.select_rows([] if feature is None else [feature])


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
