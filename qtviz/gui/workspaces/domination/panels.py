"""The reason for the last action, and the Q-table of either team."""

from dataclasses import replace

import numpy as np

from qtviz.domination.case_hooks import HOOKS
from qtviz.domination.schema import AGENT, OPPONENT, learner_run
from qtviz.domination.teams import LEARNERS
from qtviz.domination.why import why
from qtviz.gui.widgets.arena_map import OwnersAxis
from qtviz.gui.widgets.controls import Choice
from qtviz.gui.widgets.text import coloured
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.domination.explanations import decision_sentence, explain_decision
from qtviz.gui.workspaces.domination.model import DominationModel
from qtviz.gui.workspaces.domination.situation import SituationInset
from qtviz.gui.workspaces.learner.tables import QTablePanel
from qtviz.gui.workspaces.learner.why import WhyPanel, action_values

_STARTING = "The run is about to start."
_NOT_STARTED = "Nothing has happened yet. Space plays; → plays one decision."
_WAITING = "<b>The run waits for an action:</b> press A, or right-click the table. "


class DecisionPanel(WhyPanel):
    def __init__(self, model: DominationModel) -> None:
        self.model = model
        super().__init__(model)

    def refresh(self) -> None:
        moment, player = self.model.moment, self.model.player
        run, reason = moment.run, moment.why
        learns = run.settings.agent in LEARNERS and not run.about.get("plugins")
        waiting = _WAITING * (player.waiting is not None and moment.cursor == run.steps)
        if reason is None:
            text = coloured(_STARTING if player.playing else _NOT_STARTED, theme().muted)
            self.show_step(waiting or text, learns=learns)
            return
        values = None
        if reason.choice:
            places = moment.spaces.destinations[moment.spaces.action_of]
            values = replace(
                action_values(run, moment.cursor - 1, reason.state, reason.choice, reason.update),
                bots=(places[:, :, None] == np.arange(run.settings.locations)).sum(axis=1),
            )
        sentence = waiting + decision_sentence(reason, run.settings)
        update = explain_decision(reason, run.settings, details=self.details.isChecked())
        self.show_step(sentence, values, update, learns=learns)


class TeamTablePanel(QTablePanel):
    """The agent's table, or that of an opponent that learns."""

    def __init__(self, model: DominationModel) -> None:
        self.model = model
        self.side = Choice("Whose table", {AGENT: "Agent", OPPONENT: "Opponent"}, self.invalidate)
        super().__init__(model, HOOKS.axis_titles, [self.side], OwnersAxis)
        self.inset = SituationInset(self.heatmap)
        self.heatmap.cell_hovered.connect(self._hover)

    def refresh(self) -> None:
        moment = self.model.moment
        run, step = moment.run, moment.cursor - 1
        opponent_learns = any(name in LEARNERS for name in run.settings_at(step).opponents)
        self.side.setVisible(opponent_learns)
        side = self.side.value if opponent_learns else AGENT
        self.shows_agent = side == AGENT
        if self.shows_agent and run.settings.agent not in LEARNERS:
            self.heatmap.show_message(
                f"The {run.settings.agent} team does not learn, so it has no Q-table. "
                "Set up a run with retaliate or cbretaliate as the agent."
            )
            return
        state = updated = None
        if reason := moment.why and (moment.why if self.shows_agent else why(run, step, side)):
            state, choice = reason.next_state, reason.choice
            if choice and (reason.update or (choice.own and choice.own.learned)):
                updated = reason.state, choice.column
        self.show_table(learner_run(run, side), moment.cursor, state, updated)

    def force_column(self, column: int) -> None:
        self.model.force_action(int(self.model.moment.spaces.action_of[column]))

    def _hover(self, row: int, column: int) -> None:
        if row < 0 or not self.shows_agent:
            self.inset.hide()
        else:
            state, action = self.states[row], self.columns[column]
            self.inset.point_at(self.model.moment.run, state, action, (row, column))
