"""The world, the returns, the live Q-table, and why the agent did what it did."""

from collections.abc import Container
from pathlib import Path

from qtviz.gui.model import prompts
from qtviz.gui.model.app_model import AppModel, Source
from qtviz.gui.model.commands import Command
from qtviz.gui.model.workspace import DockColumn, Workspace
from qtviz.gui.workspaces.branches import BranchesPanel
from qtviz.gui.workspaces.gym.model import GymModel, has_cases, has_table, is_recorded
from qtviz.gui.workspaces.gym.panels import StepPanel, TablePanel
from qtviz.gui.workspaces.gym.returns import ReturnsPanel
from qtviz.gui.workspaces.gym.run_dialog import GymRunDialog
from qtviz.gui.workspaces.gym.world import WorldPanel
from qtviz.gui.workspaces.learner.commands import learner_commands
from qtviz.gui.workspaces.learner.retrieval import RetrievalPanel, context_at
from qtviz.gui.workspaces.run_dialog import start_with, with_unused_seed
from qtviz.gym.episodes import returns_by_round
from qtviz.gym.game import GYM
from qtviz.gym.grids import first_plans
from qtviz.gym.schema import Event
from qtviz.gym.settings import GymSettings

_LAYOUTS = {
    "square": (
        DockColumn(22, {"qtable": 1}),
        DockColumn(39, {"world": 1}),
        DockColumn(39, {"returns branches": 46, "why-action retrieval": 54}),
    ),
    "wide": (
        DockColumn(64, {"world": 56, "returns branches": 44}),
        DockColumn(36, {"qtable retrieval": 44, "why-action": 56}),
    ),
    # The states' labels are too long for a narrow table.
    "plain": (
        DockColumn(52, {"world qtable": 1}),
        DockColumn(48, {"returns branches": 46, "why-action retrieval": 54}),
    ),
}
_COMPACT = (
    DockColumn(46, {"world": 1}),
    DockColumn(54, {"returns why-action qtable retrieval branches": 1}),
)


class GymWorkspace(Workspace):
    presented = ("world", "returns", "why-action")

    def __init__(self, app: AppModel, kinds: Container[str]) -> None:
        super().__init__(app, kinds)
        self.model = model = GymModel(self, self.invalidate)
        self.world = WorldPanel(model)
        self.returns = ReturnsPanel(model)
        self.table = TablePanel(model)
        self.why = StepPanel(model)
        self.retrieval = RetrievalPanel(model, Event.RETRIEVAL, context_at)
        self.branches = BranchesPanel(
            self,
            "branches",
            "Return",
            lambda run: run.record["games"].column("total_reward"),
            by_round=returns_by_round,
            percent=False,
            setting=lambda run: (
                run.about["cases"]["states"] if is_recorded(run) else run.about["scenario"]["env"]
            ),
        )

    def open_source(self, source: Source | None) -> None:
        self.world.reset()
        super().open_source(source)

    def layout_name(self) -> str:
        return "-".join([self._shape(), *(f"no-{key}" for key in self._left_out())])

    @property
    def busy(self) -> bool:
        return super().busy or self.why.sliders.busy

    def arrange(self) -> None:
        columns = _COMPACT if self.compact else _LAYOUTS[self._shape()]
        self.dock_columns(*columns, without=self._left_out())

    def commands(self) -> list[Command]:
        return learner_commands(self, self.model, GYM, "Steps")

    def animate(self) -> None:
        if self.player:
            self.world.map.show_phase(self.player.phase)

    def start_run(self) -> None:
        start_with(self.app, "gym", with_unused_seed(self.app, GymSettings()))

    def set_up_run(self) -> None:
        prompts.accepted(GymRunDialog(self, self.app))

    def set_up_from(self, path: Path) -> None:
        prompts.accepted(GymRunDialog(self, self.app, path))

    def _shape(self) -> str:
        plans = first_plans(self.player.run) if self.player else []
        if not plans or plans[0].kind == "taxi":
            return "plain"
        rows, columns = plans[0].shape
        return "wide" if columns >= 2 * rows else "square"

    def _left_out(self) -> list[str]:
        """The panels that have nothing to show for this run."""
        if self.player is None:
            return []
        run = self.player.run
        return ["retrieval"] * (not has_cases(run)) + ["qtable"] * (not has_table(run))
