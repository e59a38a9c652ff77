"""The last retrieval: what was compared, what the case was worth, and what if it had not come."""

from pkgutil import resolve_name
from typing import Any

import numpy as np

from qtviz.agents.qtable import weights_at
from qtviz.agents.why import Candidate, Review, explain_step
from qtviz.gui.model.async_value import AsyncValue
from qtviz.gui.model.panel import Panel
from qtviz.gui.widgets.bands import Bands
from qtviz.gui.widgets.controls import IconButton
from qtviz.gui.widgets.retrieval_figure import Content, RetrievalFigure, Section
from qtviz.gui.workspaces.learner import retrieval_content as parts
from qtviz.gui.workspaces.learner.retrieval_model import RetrievalModel
from qtviz.qcases.base import UNKNOWN
from qtviz.qcases.competence import Evaluator
from qtviz.qcases.log import case_base
from qtviz.qcases.origins import case_situations, window_situations
from qtviz.qcases.retrieval import local_similarities
from qtviz.runs.formatting import counted, number
from qtviz.runs.progress import Progress
from qtviz.runs.run import Run
from qtviz.runs.what_if import WhatIf


class RetrievalPanel(Panel):
    def __init__(self, model: RetrievalModel) -> None:
        self.model, self.view = model, RetrievalFigure()
        self.view.case_clicked.connect(self._open_case)
        corner = [
            model.permission.button(),
            IconButton("target", "Go to this retrieval", self._go_there),
            IconButton("family-tree", "Show this case in the Case base", self._open_retrieved),
        ]
        super().__init__(model.workspace, "retrieval", "Retrieval", self.view, corner=corner)
        self._worth: AsyncValue[parts.Played] = self.async_value(
            "Playing the cases", kernels=model.kernels
        )

    def refresh(self) -> None:
        player, at = self.model.player, self.model.last_retrieval()
        run, obstacle = player.run, self.model.permission.obstacle(player)
        if not at or (review := explain_step(run, at - 1)[2]) is None or review.case is None:
            self.view.show_message(self.model.why_none())
            return
        step, case = at - 1, _retrieved(run, review, review.case)
        ago = f"{counted(player.cursor - at, player.game.step_name)} ago"
        when = ago if player.cursor > at else "Just now"
        sections = [
            parts.differences(review.features, review.query, case, own=bool(review.similarity))
        ]
        if len(review.candidates) > 1 and not review.similarity:
            best, runner_up = review.candidates[:2]
            if best.id == case.id and not review.rule:
                sections.append(parts.deciders(review.features, best, runner_up, "case {}".format))
        sides = (
            parts.moment_side(run, step, review.query),
            parts.case_side(run, f"Remembered: case {case.id}", case.id, case.features),
        )
        found = None
        if not obstacle:
            found = self._worth.get((True,), lambda p: _play(run, at, review, p), about=at)
        note = obstacle or self._worth.message
        value = parts.worth_section(*found) if found else Section(parts.WORTH, note=note)
        detail = f"{when} {_trigger(run, review)}, and {_reason(review, case)}."
        self.view.show_content(
            Content(_headline(run, step, case.id), detail, sides, sections, value)
        )

    def _go_there(self) -> None:
        if self.workspace.player and (at := self.model.last_retrieval()):
            self.workspace.player.pause()
            self.workspace.player.seek(at)

    def _open_retrieved(self) -> None:
        if self.workspace.player and (at := self.model.last_retrieval()):
            reviews = self.workspace.player.run.record["reviews"].between(at - 1, at)
            self._open_case(int(reviews["case"][0]))

    def _open_case(self, id_: int) -> None:
        """At the retrieval, because a living case is soon replaced by its revision."""
        self._go_there()
        self.workspace.app.selection.select(self.workspace.source_id, cases=frozenset({id_}))
        self.workspace.app.page_requested.emit("cases")


class WhatIfPanel(Panel):
    def __init__(self, model: RetrievalModel) -> None:
        self.model, self.view = model, Bands("What if it had not retrieved?")
        corner = [model.permission.button()]
        super().__init__(model.workspace, "what-if", "What if", self.view, corner=corner)
        self._found: AsyncValue[WhatIf] = self.async_value(
            "Playing on with and without the case", kernels=model.kernels
        )

    def refresh(self) -> None:
        player, at = self.model.player, self.model.last_retrieval()
        run, play = player.run, player.game.what_if
        if (obstacle := self.model.permission.obstacle(player)) or not at:
            self.view.show_message(obstacle if at else self.model.why_none())
            return
        found = self._found.get(
            (True,), lambda p: resolve_name(play)(run, at, progress=p), about=at
        )
        if found is None:
            self.view.show_message(self._found.message)
            return
        game = f"{player.game.game_name} {run.record.game_at(at) + 1:,}"
        where = parts.within(run, _situation(run, at - 1))
        self.view.show_what_if(
            found, f"Both learn on from {game}, always {where}, with no further retrieval."
        )


def _retrieved(run: Run[Any], review: Review, id_: int) -> Candidate:
    """A user's rule may take a case without ranking any, so that its similarity is unknown."""
    if ranked := next((each for each in review.candidates if each.id == id_), None):
        return ranked
    values = np.array(run.record["cases"].row(id_)["features"])
    local = local_similarities(review.features, review.query, values)
    return Candidate(id_, np.nan, 1.0, values, local, weights_at(run, review.window[-1]))


def _situation(run: Run[Any], step: int) -> str:
    return str(run.about["cases"]["opponents"][window_situations(run, np.array([step]))[0, -1]])


def _headline(run: Run[Any], step: int, case: int) -> str:
    now, label = _situation(run, step), case_situations(run, np.array([case]))[0]
    where = parts.within(run, now)
    text = f"{where[0].upper()}{where[1:]}, it retrieved case {case}"
    if label == UNKNOWN:
        return f"{text}, whose origin is unknown."
    labels = run.about["cases"]
    if len(labels["opponents"]) == 1:
        return f"{text}."
    kind, then = labels.get("opponent_name", "opponent"), labels["opponents"][label]
    return f"{text}, which describes {f'the same {kind}' if then == now else then}."


def _trigger(run: Run[Any], review: Review) -> str:
    points, par = map(number, review.points)
    if review.living and not review.rule:
        return "the case in use stopped matching best"
    if run.settings.window_in_episodes:
        return f"a window's mean return was {points}, against a par of {par}"
    return f"a window ended {points} to {par}"


def _reason(review: Review, case: Candidate) -> str:
    similarity = "" if np.isnan(case.similarity) else f" (similarity {case.similarity:.3f})"
    if review.rule:
        best = next(iter(review.candidates), case)
        passed = f", although case {best.id} ranked first, at {best.similarity:.3f}"
        return f"your rule {review.rule} chose this case{similarity}{passed * (best is not case)}"
    if review.at_random:
        return f"this case was drawn at random{similarity}"
    by = f" by your similarity {review.similarity}" * bool(review.similarity)
    if any(each.case_weight != 1 for each in review.candidates):
        return f"this case ranked first{by}, with case weights{similarity}"
    return f"this case was the most similar{by} ({case.similarity:.3f})"


def _play(run: Run[Any], at: int, review: Review, progress: Progress) -> parts.Played:
    evaluator, base = Evaluator(run), case_base(run, at)
    situation = int(evaluator.testbed.situation_at(np.array([at - 1]))[0])
    case = base.ids.tolist().index(review.case)
    return parts.play(evaluator, base, case, situation, review.before.values, progress)
