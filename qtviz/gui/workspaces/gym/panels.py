"""The reason for the last action, and the live Q-table."""

from qtviz.gui.model.panel import Panel
from qtviz.gui.widgets.text import Explanation, coloured
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.gym.explanations import describe_observed, explain_decision
from qtviz.gui.workspaces.gym.model import GymModel, has_table
from qtviz.gui.workspaces.learner.tables import QTablePanel
from qtviz.gym.recorded import ObservedStep
from qtviz.gym.why import Why


class WhyPanel(Panel):
    def __init__(self, model: GymModel) -> None:
        self.model = model
        self.text = Explanation("Why this action")
        self.text.followed.connect(model.follow_link)
        super().__init__(model.workspace, "why-action", "Why this action", self.text)

    def refresh(self) -> None:
        moment = self.model.moment
        if isinstance(step := moment.step, Why):
            text = explain_decision(moment, step)
        elif step:
            text = describe_observed(moment, step)
        else:
            waiting = "Nothing has happened yet. Space plays; → plays one step."
            text = coloured(waiting, theme().muted)
        self.text.explain(text)


class TablePanel(QTablePanel):
    def __init__(self, model: GymModel) -> None:
        self.model = model
        super().__init__(model, ("State", "Action"))

    def refresh(self) -> None:
        moment = self.model.moment
        if not has_table(moment.run):
            self.heatmap.show_message("This recording has no Q-table. Record with q= to see one.")
            return
        step, axes = moment.step, moment.run.about["cases"].get("axes", ())
        names = ", ".join(name for name, _ in axes)
        self.heatmap.row_axis.title = f"State ({names})" if names else "State"
        learned = isinstance(step, Why) and moment.run.settings_at(step.step).learning
        updated = (step.state, step.action) if learned and step else None
        if isinstance(step, ObservedStep) and moment.run.about["q_read"] == "step":
            changed = abs(step.new_value - step.values[step.action]) > 0
            updated = (step.state, step.action) if changed else None
        reach = whole.reach if (whole := self.model.whole_range) else 0
        self.show_table(moment.run, moment.cursor, moment.world.state, updated, reach)

    def force_column(self, column: int) -> None:
        self.model.force_action(column)
