"""The arena, the live Q-table, scores, and why the agent did what it did."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt

from qtviz.domination.arena import arena_of
from qtviz.domination.results import decision_columns, result_columns
from qtviz.domination.schema import DominationRun
from qtviz.domination.scores import game_results
from qtviz.files.exports.sheets import KINDS, Sheet, write_sheet
from qtviz.gui.model import prompts
from qtviz.gui.model.app_model import AppModel
from qtviz.gui.model.commands import Command
from qtviz.gui.model.panel import Panel
from qtviz.gui.model.workspace import Workspace
from qtviz.gui.widgets.arena import ArenaView, Scene
from qtviz.gui.widgets.controls import Choice
from qtviz.gui.widgets.dialog import CheckedDialog
from qtviz.gui.widgets.text import Explanation, coloured
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.branches import BranchesPanel
from qtviz.gui.workspaces.domination.explanations import explain_decision
from qtviz.gui.workspaces.domination.moment import Moment
from qtviz.gui.workspaces.domination.run_dialog import (
    RunDialog,
    play_without,
    start_usual,
    usual_settings,
)
from qtviz.gui.workspaces.domination.scores import ResultsPanel, ScorePanel
from qtviz.gui.workspaces.domination.tables import QTablePanel, RetrievalPanel
from qtviz.runs.record import InputKind


class ArenaPanel(Panel):
    workspace: DominationWorkspace

    def __init__(self, workspace: DominationWorkspace) -> None:
        self.view = ArenaView()
        super().__init__(workspace, "arena", "Arena", self.view)

    def refresh(self) -> None:
        run, frames = self.workspace.moment.run, self.workspace.moment.frames
        arena, settings, player = arena_of(run), run.settings, self.workspace.player
        if frames is None or player is None:
            scene = Scene(arena, (settings.agent, settings.opponents[0]), settings.score_limit)
        else:
            frame = frames.at(player.phase)
            scene = Scene(arena, frames.teams, settings.score_limit, frame, frames.orders)
        self.view.show_scene(f"Map: {arena.name}", scene)


class WhyPanel(Panel):
    workspace: DominationWorkspace

    def __init__(self, workspace: DominationWorkspace) -> None:
        self.text = Explanation("Why this action")
        self.text.followed.connect(workspace.follow_link)
        super().__init__(workspace, "why-action", "Why this action", self.text)

    def refresh(self) -> None:
        moment, player = self.workspace.moment, self.workspace.player
        if moment.why:
            told = explain_decision(moment.why, moment.run.settings)
        elif player and player.playing:
            told = coloured("The run is about to start.", theme().muted)
        else:
            told = coloured(
                "Nothing has happened yet. Space plays; → plays one decision.", theme().muted
            )
        if player and player.waiting is not None and moment.cursor == moment.run.steps:
            told = (
                "<p><b>The run waits for an action:</b> press A, or right-click the table.</p>"
                + told
            )
        self.text.explain(told)


class DominationWorkspace(Workspace):
    presented = ("qtable", "arena", "why-action")

    def __init__(self, app: AppModel, kinds: tuple[str, ...]) -> None:
        super().__init__(app, kinds)
        self._moment: Moment | None = None
        self.arena = ArenaPanel(self)
        self.table = QTablePanel(self)
        self.score = ScorePanel(self)
        self.results = ResultsPanel(self)
        self.why = WhyPanel(self)
        self.retrieval = RetrievalPanel(self)
        self.branches = BranchesPanel(
            self, "branches", "Share of points", lambda run: game_results(run).shares
        )

    @property
    def moment(self) -> Moment:
        player = self.player
        assert player is not None
        known = self._moment
        if known is None or known.run is not player.run or known.cursor != player.cursor:
            known = self._moment = Moment(player.run, player.cursor)
        return known

    def arrange(self) -> None:
        if self.compact:
            self.dock(
                [[self.arena, self.score, self.results, self.branches]],
                [[self.table, self.why, self.retrieval]],
            )
            self.set_proportions(Qt.Orientation.Horizontal, {self.arena: 40, self.table: 60})
            return
        self.dock(
            [[self.arena], [self.score, self.results]],
            [[self.table, self.retrieval, self.branches], [self.why]],
        )
        self.set_proportions(Qt.Orientation.Vertical, {self.arena: 63, self.score: 37})
        self.set_proportions(Qt.Orientation.Vertical, {self.table: 69, self.why: 31})
        self.set_proportions(Qt.Orientation.Horizontal, {self.arena: 42, self.table: 58})

    def commands(self) -> list[Command]:
        def running() -> object:
            return self.player

        def export(title: str, sheet: Callable[[DominationRun], Sheet]) -> None:
            run, path = self.moment.run, prompts.save_path(self, title, title, KINDS)
            self.app.write(path, lambda path, progress: write_sheet(sheet(run), path, progress))

        sheets = {"Results by game": result_columns, "Decisions and scores": decision_columns}
        return [
            *(
                Command("Export", f"{title}…", partial(export, title, sheet), (), running)
                for title, sheet in sheets.items()
            ),
            Command("Workspace", "Force the next action…", self._ask_action, ("A",), running),
            Command(
                "Workspace",
                "Play on without the selected cases",
                self._drop_cases,
                (),
                self._selected,
            ),
        ]

    def animate(self) -> None:
        self.arena.invalidate()

    def start_run(self) -> None:
        start_usual(self.app)

    def set_up_run(self) -> None:
        prompts.accepted(RunDialog(self, self.app, usual_settings(self.app)))

    def force(self, action: int) -> None:
        """Have the agent take an action at the cursor, in a branch if that lies in the past."""
        if player := self.player:
            kind = InputKind.PLAY if player.waiting is None else player.waiting
            change = f"action {self.moment.spaces.actions[action]}"
            player = self.app.intervene(player, change, lambda runner: runner.give(kind, action))
            if not player.playing:
                player.step(1)

    def follow_link(self, target: str) -> None:
        kind, _, number = target.partition(":")
        if kind == "case":
            self.app.selection.select(self.source_id, cases=frozenset({int(number)}))
            self.app.page_requested.emit("cases")
        elif self.player:
            self.player.seek(int(number))

    def _ask_action(self) -> None:
        actions = Choice("Action", dict(enumerate(self.moment.spaces.actions)))
        intro = "Where each bot goes. From a moment in the past, this starts a branch."
        prompts.accepted(
            CheckedDialog(
                self,
                "Force the next action",
                "Play it",
                actions,
                lambda: self.force(actions.value),
                intro,
            )
        )

    def _selected(self) -> frozenset[int]:
        return self.app.selection.within(self.source_id).cases

    def _drop_cases(self) -> None:
        if self.player:
            play_without(self.app, self.player, self._selected())
