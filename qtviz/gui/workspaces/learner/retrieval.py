"""What the last retrieval did."""

from collections.abc import Callable, Sequence
from html import escape
from typing import Any

from qtviz.agents.plugins import plugin_names
from qtviz.agents.why import Candidate, Review, explain_step
from qtviz.domination.schema import DominationRun
from qtviz.domination.teams import team_name
from qtviz.gui.model.panel import Panel
from qtviz.gui.widgets.controls import Choice, splitter
from qtviz.gui.widgets.heatmap import Heatmap
from qtviz.gui.widgets.keys import key_name
from qtviz.gui.widgets.text import Explanation, coloured, link, markup_table
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.learner.explanations import explain_review
from qtviz.gui.workspaces.learner.model import LearnerModel
from qtviz.gui.workspaces.learner.tables import table_map
from qtviz.gui.workspaces.table_modes import cells_of, legible
from qtviz.gym.schema import GymRun, context_names
from qtviz.qcases.base import UNKNOWN
from qtviz.qcases.heatmaps import difference_map
from qtviz.runs.formatting import counted, number
from qtviz.runs.record import PROLOGUE
from qtviz.runs.run import Run

_MAX_RANKED = 3
_RANKING_WIDTH = 330
_LOOK_BACK = 100_000
"""How many steps before the cursor are searched for a retrieval."""


class RetrievalPanel(Panel):
    def __init__(
        self, model: LearnerModel, event: int, context: Callable[[Run[Any], int], str]
    ) -> None:
        """`event` is the game's code for a retrieval; `context` gives markup about its step."""
        self.model, self._event, self._context = model, event, context
        self.text = Explanation("Why this case")
        self.text.followed.connect(model.follow_link)
        self.text.setMinimumWidth(_RANKING_WIDTH)
        self.heatmap = Heatmap("The table before and after a retrieval")
        self.heatmap.setMinimumWidth(120)
        stages = {"change": "After − before", "before": "Table before", "after": "Table after"}
        self.stage = Choice("Which table", stages, self.invalidate)
        split = splitter({self.text: 1190, self.heatmap: 810})
        super().__init__(
            model.workspace,
            "retrieval",
            "Last retrieval",
            split,
            corner=[self.stage],
            figure=self.heatmap,
        )

    def refresh(self) -> None:
        run, cursor = self.model.player.run, self.model.player.cursor
        at = run.record.previous_event(cursor + 1, {self._event}, _LOOK_BACK)
        if not at or (review := explain_step(run, at - 1)[2]) is None:
            self.text.hide()
            when = "CBRetaliate looks for one when it loses a window"
            if plugin_names(run).keys() & {"rule", "learner"}:
                when = "In this run, your own code decides when"
            self.heatmap.show_message(
                f"No case has been retrieved lately. {when}; {key_name('Shift+Right')} jumps to "
                "the next event."
            )
            return
        ago, settings = cursor - at, run.settings_at(at - 1)
        steps = counted(ago, self.model.player.game.step_name)
        episodes = settings.window * settings.window_in_episodes
        when = link(f"{steps} ago", f"cursor:{at}") if ago else "Just now"
        self.text.show()
        origin = "" if review.case is None else explain_origin(run, review.case)
        self.text.explain(
            f"<p><b>{when}</b>, {self._context(run, at - 1)}</p>"
            f"{explain_review(review, episodes)}{origin}{explain_ranking(review)}"
        )
        before, after = table_map(review.before, "raw"), table_map(review.after, "raw")
        stages = {"before": before, "after": after}
        table = stages.get(self.stage.value) or difference_map(after, before)
        cells = cells_of(
            self.stage.currentText(),
            table,
            "raw",
            *(run.about["cases"][k] for k in ("states", "actions")),
        )
        self.heatmap.show_cells(legible(cells)[0])


def explain_origin(run: Run[Any], case: int) -> str:
    """The opponent or the context of a case. The agent never sees this."""
    origin = run.record["cases"].row(case)
    if origin["opponent"] == UNKNOWN:
        return ""
    opponent = escape(run.about["cases"]["opponents"][origin["opponent"]])
    episodic = run.settings.window_in_episodes
    game = f"in {'episode' if episodic else 'game'} {origin['game'] + 1:,}"
    when = "before this run" if origin["step"] == PROLOGUE else game
    relation = "in the context" if episodic else "against"
    return f"<p>Case {case} was stored {relation} <b>{opponent}</b> {when}.</p>"


def explain_ranking(review: Review) -> str:
    """The best case and its runners-up, with what each feature adds to each one's similarity."""
    ranked = review.candidates[:_MAX_RANKED]
    if not ranked:
        return ""
    if chosen := [one for one in review.candidates[_MAX_RANKED:] if one.id == review.case]:
        ranked = (*ranked[:-1], *chosen)
    if review.similarity:
        return explain_own_similarity(review, ranked)

    def cell(candidate: Candidate, feature: int) -> str:
        poor = candidate.local_similarities[feature] < 0.75
        return coloured(
            f"{candidate.contributions[feature]:.3f}",
            theme().theirs if poor else theme().text,
            bold=poor,
        )

    rows = [["<b>Similarity</b>", "", *(f"<b>{each.similarity:.3f}</b>" for each in ranked)]]
    if any(each.case_weight != 1 for each in ranked):
        rows.append(["Case weight", "", *(number(each.case_weight, 3) for each in ranked)])
    rows += [
        [
            escape(feature.name),
            number(review.query[index], 3),
            *(cell(each, index) for each in ranked),
        ]
        for index, feature in enumerate(review.features)
        if any(each.weights[index] for each in ranked)
    ]
    header = ["Feature", "now", *(link(f"#{each.id}", f"case:{each.id}") for each in ranked)]
    unweighted = not all(any(weights) for weights in zip(*(c.weights for c in ranked), strict=True))
    left_out = " Features without weight are left out." * unweighted
    note = coloured(f"Bold: the feature is less than 75% similar.{left_out}", theme().muted)
    return f"<h4>What each feature contributes</h4>{markup_table(header, rows)}<p>{note}</p>"


def explain_own_similarity(review: Review, ranked: Sequence[Candidate]) -> str:
    """What the function was given and what it returned. Contributions would be made up."""
    rows = [["<b>Similarity</b>", "", *(f"<b>{each.similarity:.3f}</b>" for each in ranked)]]
    if any(each.case_weight != 1 for each in ranked):
        rows.append(["Case weight", "", *(number(each.case_weight, 3) for each in ranked)])
    columns = [review.query, *(each.features for each in ranked)]
    rows += [
        [escape(feature.name), *(number(values[index], 3) for values in columns)]
        for index, feature in enumerate(review.features)
    ]
    header = ["Feature", "now", *(link(f"#{each.id}", f"case:{each.id}") for each in ranked)]
    title = f"What your similarity {escape(review.similarity)} compared"
    return f"<h4>{title}</h4>{markup_table(header, rows)}"


def opponent_at(run: DominationRun, step: int) -> str:
    return f"against <b>{team_name(int(run.record['steps'].row(step)['opponent']))}</b>"


def context_at(run: GymRun, step: int) -> str:
    names, episode = context_names(run), run.record.game_at(step + 1) + 1
    context = escape(names[run.record["steps"].row(step)["context"]])
    return f"after episode {episode:,}" + f", in the context <b>{context}</b>" * (len(names) > 1)
