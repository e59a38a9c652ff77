"""The arena, the live Q-table, scores, and why the agent did what it did."""

from collections.abc import Container

from qtviz.domination.game import DOMINATION
from qtviz.domination.schema import Event
from qtviz.domination.scores import game_results
from qtviz.gui.model.app_model import AppModel
from qtviz.gui.model.commands import Command
from qtviz.gui.model.workspace import DockColumn, Workspace
from qtviz.gui.workspaces.branches import BranchesPanel
from qtviz.gui.workspaces.domination.model import DominationModel
from qtviz.gui.workspaces.domination.panels import ArenaPanel, TeamTablePanel, WhyPanel
from qtviz.gui.workspaces.domination.scores import ResultsPanel, ScorePanel
from qtviz.gui.workspaces.learner.commands import learner_commands
from qtviz.gui.workspaces.learner.retrieval import RetrievalPanel, opponent_at
from qtviz.gui.workspaces.run_dialog import ask_and_start, start_usual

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
        about_action = "Where each bot goes."
        return learner_commands(self, self.model, DOMINATION, "Decisions and scores", about_action)

    def animate(self) -> None:
        self.arena.invalidate()

    def start_run(self) -> None:
        start_usual(self.app, "domination")

    def set_up_run(self) -> None:
        ask_and_start(self, self.app, "domination")
