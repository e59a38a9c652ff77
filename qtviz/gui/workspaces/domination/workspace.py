"""The arena, the live Q-table, scores, and why the agent did what it did."""

from collections.abc import Callable, Container
from functools import partial

from qtviz.domination.results import decision_columns, result_columns
from qtviz.domination.schema import DominationRun, Event
from qtviz.domination.scores import game_results
from qtviz.files.exports.sheets import KINDS, Sheet, write_sheet
from qtviz.gui.model import prompts
from qtviz.gui.model.app_model import AppModel
from qtviz.gui.model.commands import Command
from qtviz.gui.model.workspace import DockColumn, Workspace
from qtviz.gui.widgets.controls import Choice
from qtviz.gui.widgets.dialog import CheckedDialog
from qtviz.gui.workspaces.branches import BranchesPanel
from qtviz.gui.workspaces.domination.model import DominationModel
from qtviz.gui.workspaces.domination.panels import ArenaPanel, TeamTablePanel, WhyPanel, opponent_at
from qtviz.gui.workspaces.domination.scores import ResultsPanel, ScorePanel
from qtviz.gui.workspaces.learner.model import play_without
from qtviz.gui.workspaces.learner.tables import RetrievalPanel
from qtviz.gui.workspaces.run_dialog import RunDialog, start_usual

_FULL = (
    DockColumn(42, {"arena": 63, "score results": 37}),
    DockColumn(58, {"qtable retrieval branches": 69, "why-action": 31}),
)
_COMPACT = (
    DockColumn(40, {"arena score results branches": 1}),
    DockColumn(60, {"qtable why-action retrieval": 1}),
)


class DominationWorkspace(Workspace):
    presented = ("qtable", "arena", "why-action")

    def __init__(self, app: AppModel, kinds: Container[str]) -> None:
        super().__init__(app, kinds)
        self.model = model = DominationModel(self)
        self.arena = ArenaPanel(model)
        self.table = TeamTablePanel(model)
        self.score = ScorePanel(model)
        self.results = ResultsPanel(model)
        self.why = WhyPanel(model)
        self.retrieval = RetrievalPanel(model, Event.RETRIEVAL, opponent_at)
        self.branches = BranchesPanel(
            self, "branches", "Share of points", lambda run: game_results(run).shares
        )

    def arrange(self) -> None:
        self.dock_columns(*(_COMPACT if self.compact else _FULL))

    def commands(self) -> list[Command]:
        def running() -> object:
            return self.player

        def export(title: str, sheet: Callable[[DominationRun], Sheet]) -> None:
            run, path = self.model.moment.run, prompts.save_path(self, title, title, KINDS)
            self.app.write(path, lambda path, progress: write_sheet(sheet(run), path, progress))

        own = partial(Command, "Workspace")
        sheets = {"Results by game": result_columns, "Decisions and scores": decision_columns}
        return [
            *(
                Command("Export", f"{title}…", partial(export, title, sheet), (), running)
                for title, sheet in sheets.items()
            ),
            own("Force the next action…", self._ask_action, ("A",), running),
            own("Play on without the selected cases", self._drop_cases, (), self._selected),
        ]

    def animate(self) -> None:
        self.arena.invalidate()

    def start_run(self) -> None:
        start_usual(self.app, "domination")

    def set_up_run(self) -> None:
        prompts.accepted(RunDialog(self, self.app, "domination"))

    def _ask_action(self) -> None:
        actions = Choice("Action", dict(enumerate(self.model.moment.spaces.actions)))
        intro = "Where each bot goes. From a moment in the past, this starts a branch."

        def force() -> None:
            self.model.force_action(actions.value)

        title = "Force the next action"
        prompts.accepted(CheckedDialog(self, title, "Play it", actions, force, intro))

    def _selected(self) -> frozenset[int]:
        return self.app.selection.within(self.source_id).cases

    def _drop_cases(self) -> None:
        if self.player:
            play_without(self.app, self.player, self._selected())
