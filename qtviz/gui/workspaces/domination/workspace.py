"""The arena, the live Q-table, scores, and why the agent did what it did."""

from collections.abc import Container, Sequence
from functools import partial

from PySide6.QtCore import Qt

from qtviz.domination.game import DOMINATION
from qtviz.domination.scores import game_results, shares_by_round
from qtviz.domination.settings import MOST_LOCATIONS
from qtviz.gui.model.app_model import AppModel
from qtviz.gui.model.commands import Command
from qtviz.gui.model.workspace import DockColumn, Workspace
from qtviz.gui.workspaces.branches import BranchesPanel
from qtviz.gui.workspaces.domination.arena import PLAY_YOURSELF, ArenaPanel
from qtviz.gui.workspaces.domination.model import DominationModel
from qtviz.gui.workspaces.domination.panels import DecisionPanel, TeamTablePanel
from qtviz.gui.workspaces.domination.scores import ResultsPanel, ScorePanel
from qtviz.gui.workspaces.learner.commands import learner_commands
from qtviz.gui.workspaces.learner.retrieval import RetrievalPanel, WhatIfPanel
from qtviz.gui.workspaces.learner.retrieval_log import ConfusionPanel, LogPanel, retrieval_commands
from qtviz.gui.workspaces.learner.retrieval_model import RetrievalModel
from qtviz.gui.workspaces.run_dialog import ask_and_start, start_usual

_FULL = (
    DockColumn(57, {"arena": 62, "score results branches": 38}),
    DockColumn(43, {"why-action retrieval": 54, "qtable what-if retrieval-log confusion": 46}),
)
_COMPACT = (
    DockColumn(46, {"arena results branches": 1}),
    DockColumn(54, {"score why-action qtable retrieval": 1}),
)


class DominationWorkspace(Workspace):
    presented = ("arena", "score", "why-action")
    comparison = "branches"

    def __init__(self, app: AppModel, kinds: Container[str]) -> None:
        super().__init__(app, kinds)
        self.model = model = DominationModel(self)
        self.arena = ArenaPanel(model)
        self.table = TeamTablePanel(model)
        self.score = ScorePanel(model)
        self.results = ResultsPanel(model)
        self.why = DecisionPanel(model)
        self.retrievals = retrievals = RetrievalModel(self, "domination")
        self.retrieval, self.what_if = RetrievalPanel(retrievals), WhatIfPanel(retrievals)
        self.log, self.confusion = LogPanel(retrievals), ConfusionPanel(retrievals)
        self.branches = BranchesPanel(
            self,
            "branches",
            "Share of points",
            lambda run: game_results(run).shares,
            by_round=shares_by_round,
        )

    @property
    def busy(self) -> bool:
        return super().busy or self.why.sliders.busy

    def keep_only(self, keys: Sequence[str]) -> None:
        """An arena that comes first gets most of the width."""
        super().keep_only(keys)
        if len(shown := [self.panels[key] for key in keys if key in self.panels]) > 1:
            share = 55 if shown[0] is self.arena else 50
            self.set_proportions(
                Qt.Orientation.Horizontal, {shown[0]: share, shown[1]: 100 - share}
            )

    def prepare(self) -> None:
        self.arena.keep_orders_standing()

    def arrange(self) -> None:
        self.dock_columns(*(_COMPACT if self.compact else _FULL))

    def commands(self) -> list[Command]:
        about_action, arena = "Where each bot goes.", self.arena

        def can_send(location: int) -> bool:
            return (
                arena.person_side is not None
                and location < self.model.moment.run.settings.locations
            )

        return [
            *learner_commands(self, self.model, DOMINATION, "Decisions and scores", about_action),
            *retrieval_commands(self.retrievals),
            Command("Workspace", PLAY_YOURSELF, arena.play_yourself, ("P",), starts_group=True),
            *(
                Command(
                    "Workspace",
                    f"Send your ringed bot to location {location + 1}",
                    partial(arena.send_picked_bot, location),
                    (str(location + 1),),
                    partial(can_send, location),
                )
                for location in range(MOST_LOCATIONS)
            ),
        ]

    def animate(self) -> None:
        self.arena.invalidate()

    def start_run(self) -> None:
        if self.arena.person_side is None:
            start_usual(self.app, "domination")
        else:
            self.arena.play_yourself()

    def set_up_run(self) -> None:
        ask_and_start(self, self.app, "domination")
