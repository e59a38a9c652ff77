"""The reason for the last action, and the live Q-table."""

from qtviz.gui.widgets.action_bars import ActionValues
from qtviz.gui.widgets.text import coloured
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.gym.explanations import (
    decision_sentence,
    describe_observed,
    explain_decision,
)
from qtviz.gui.workspaces.gym.model import GymModel, has_table, is_recorded
from qtviz.gui.workspaces.learner.tables import QTablePanel
from qtviz.gui.workspaces.learner.why import WhyPanel, action_values
from qtviz.gym.recorded import ObservedStep
from qtviz.gym.why import Why


class StepPanel(WhyPanel):
    def __init__(self, model: GymModel) -> None:
        self.model = model
        super().__init__(model)

    def refresh(self) -> None:
        moment = self.model.moment
        run, step = moment.run, moment.step
        learns = not is_recorded(run) and not run.about.get("plugins")
        if step is None:
            waiting = "Nothing has happened yet. Space plays; → plays one step."
            self.show_step(coloured(waiting, theme().muted), learns=learns)
            return
        values = ActionValues(run.about["cases"]["actions"], step.values, step.action)
        if isinstance(step, Why) and step.choice:
            chosen_at = step.step - step.planned
            values = action_values(run, chosen_at, step.state, step.choice, step.update)
        update = (
            explain_decision(moment, step, details=self.details.isChecked())
            if isinstance(step, Why)
            else describe_observed(moment, step)
        )
        self.show_step(decision_sentence(moment, step), values, update, learns=learns)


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
