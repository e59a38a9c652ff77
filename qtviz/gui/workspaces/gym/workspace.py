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
from qtviz.gui.workspaces.learner.retrieval import RetrievalPanel, WhatIfPanel
from qtviz.gui.workspaces.learner.retrieval_log import ConfusionPanel, LogPanel, retrieval_commands
from qtviz.gui.workspaces.learner.retrieval_model import RetrievalModel
from qtviz.gui.workspaces.run_dialog import start_with, with_unused_seed
from qtviz.gym.episodes import returns_by_round
from qtviz.gym.game import GYM
from qtviz.gym.grids import first_plans
from qtviz.gym.settings import GymSettings

_ON_RETRIEVALS = "what-if retrieval-log confusion"
_LAYOUTS = {
    "square": (
        DockColumn(22, {"qtable": 1}),
        DockColumn(39, {"world": 1}),
        DockColumn(39, {f"returns branches {_ON_RETRIEVALS}": 46, "why-action retrieval": 54}),
    ),
    "wide": (
        DockColumn(64, {"world": 56, f"returns branches {_ON_RETRIEVALS}": 44}),
        DockColumn(36, {"qtable": 44, "why-action retrieval": 56}),
    ),
    # The states' labels are too long for a narrow table.
    "plain": (
        DockColumn(52, {"world qtable": 1}),
        DockColumn(48, {f"returns branches {_ON_RETRIEVALS}": 46, "why-action retrieval": 54}),
    ),
}
_COMPACT = (
    DockColumn(46, {"world": 1}),
    DockColumn(54, {"returns why-action qtable retrieval branches": 1}),
)


class GymWorkspace(Workspace):
    presented = ("world", "returns", "why-action")
    comparison = "branches"

    def __init__(self, app: AppModel, kinds: Container[str]) -> None:
        super().__init__(app, kinds)
        self.model = model = GymModel(self, self.invalidate)
        self.world = WorldPanel(model)
        self.returns = ReturnsPanel(model)
        self.table = TablePanel(model)
        self.why = StepPanel(model)
        self.retrievals = retrievals = RetrievalModel(self, "gym")
        self.retrieval, self.what_if = RetrievalPanel(retrievals), WhatIfPanel(retrievals)
        self.log, self.confusion = LogPanel(retrievals), ConfusionPanel(retrievals)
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
        left_out = self._left_out()
        unused = _ON_RETRIEVALS.split() * ("retrieval" in left_out)
        self.dock_columns(*columns, without=[*left_out, *unused])

    def commands(self) -> list[Command]:
        steps = learner_commands(self, self.model, GYM, "Steps")
        world = self.world
        move = Command("Workspace", "Move a tile…", world.ask_move, ("M",), world.movable_tiles)
        return [*steps, move, *retrieval_commands(self.retrievals)]

    def allow_environment(self) -> None:
        self.retrievals.permission.grant()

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
