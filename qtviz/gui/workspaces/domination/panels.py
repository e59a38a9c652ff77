"""The arena, the reason for the last action, and the Q-table of either team."""

from qtviz.agents.plugins import agent_name
from qtviz.domination.arena import arena_of
from qtviz.domination.case_hooks import HOOKS
from qtviz.domination.schema import AGENT, OPPONENT, learner_run
from qtviz.domination.teams import LEARNERS
from qtviz.domination.why import why
from qtviz.gui.model.panel import Panel
from qtviz.gui.widgets.arena import ArenaView, Scene
from qtviz.gui.widgets.controls import Choice
from qtviz.gui.widgets.text import Explanation, coloured
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.domination.explanations import explain_decision
from qtviz.gui.workspaces.domination.model import DominationModel
from qtviz.gui.workspaces.domination.situation import SituationInset
from qtviz.gui.workspaces.learner.tables import QTablePanel

_STARTING = "The run is about to start."
_NOT_STARTED = "Nothing has happened yet. Space plays; → plays one decision."
_WAITING = "<p><b>The run waits for an action:</b> press A, or right-click the table.</p>"


class ArenaPanel(Panel):
    def __init__(self, model: DominationModel) -> None:
        self.model = model
        self.view = ArenaView()
        super().__init__(model.workspace, "arena", "Arena", self.view)

    def refresh(self) -> None:
        run, frames = self.model.moment.run, self.model.moment.frames
        arena, settings, player = arena_of(run), run.settings, self.model.player
        if frames is None:
            scene = Scene(arena, (agent_name(run), settings.opponents[0]), settings.score_limit)
        else:
            frame = frames.at(player.phase)
            scene = Scene(arena, frames.teams, settings.score_limit, frame, frames.orders)
        self.view.show_scene(f"Map: {arena.name}", scene)


class WhyPanel(Panel):
    def __init__(self, model: DominationModel) -> None:
        self.model = model
        self.text = Explanation("Why this action")
        self.text.followed.connect(model.follow_link)
        super().__init__(model.workspace, "why-action", "Why this action", self.text)

    def refresh(self) -> None:
        moment, player = self.model.moment, self.model.player
        if moment.why:
            text = explain_decision(moment.why, moment.run.settings)
        else:
            text = coloured(_STARTING if player.playing else _NOT_STARTED, theme().muted)
        if player.waiting is not None and moment.cursor == moment.run.steps:
            text = _WAITING + text
        self.text.explain(text)


class TeamTablePanel(QTablePanel):
    """The agent's table, or that of an opponent that learns."""

    def __init__(self, model: DominationModel) -> None:
        self.model = model
        self.side = Choice("Whose table", {AGENT: "Agent", OPPONENT: "Opponent"}, self.invalidate)
        super().__init__(model, HOOKS.axis_titles, [self.side])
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
            self.inset.point_at(self.model.moment.run, self.states[row], column, (row, column))
