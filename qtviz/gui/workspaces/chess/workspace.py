"""The board and all that explains it, for a match or for the games of a PGN file."""

from collections.abc import Container, Mapping, Sequence
from typing import Any, ClassVar

from qtviz.chess.schema import Event
from qtviz.files.store.contents import Bookmark, PgnText
from qtviz.gui.model import prompts
from qtviz.gui.model.app_model import AppModel, Source
from qtviz.gui.model.commands import Command
from qtviz.gui.model.player import Player
from qtviz.gui.model.workspace import DockColumn, Workspace
from qtviz.gui.workspaces.branches import BranchesPanel
from qtviz.gui.workspaces.chess import layouts
from qtviz.gui.workspaces.chess.advantage import AdvantagePanel
from qtviz.gui.workspaces.chess.analysis import AnalysisPanel
from qtviz.gui.workspaces.chess.board import BoardPanel
from qtviz.gui.workspaces.chess.case_bases import is_learned
from qtviz.gui.workspaces.chess.case_quality import CaseQualityPanel
from qtviz.gui.workspaces.chess.commands import chess_commands, engine_commands
from qtviz.gui.workspaces.chess.explorer import ExplorerPanel
from qtviz.gui.workspaces.chess.games import GamesPanel
from qtviz.gui.workspaces.chess.match import CaseUsePanel, CurvesPanel, LinesPanel, learner_scores
from qtviz.gui.workspaces.chess.match_dialog import MatchDialog, start_usual
from qtviz.gui.workspaces.chess.model import ChessModel
from qtviz.gui.workspaces.chess.moves import MovesPanel, StripPanel
from qtviz.gui.workspaces.chess.pgn_browser import PgnBrowser
from qtviz.gui.workspaces.chess.rating import RatingPanel
from qtviz.gui.workspaces.chess.what_if import WhatIfPanel
from qtviz.gui.workspaces.chess.why import WhyPanel
from qtviz.runs.run import Run

_MIN_SIZE = 740, 300
"""Small enough for the window to shrink to the compact layouts, and to fit beside a lesson."""


class ChessWorkspace(Workspace):
    presented = ("board", "moves", "why-move")
    successors: ClassVar = {"review": "moves"}

    def __init__(self, app: AppModel, kinds: Container[str]) -> None:
        super().__init__(app, kinds)
        self.setMinimumSize(*_MIN_SIZE)
        self.model = model = ChessModel(self)
        self._browsers: dict[PgnText, PgnBrowser] = {}
        self._prepared_player: Player | None = None
        self.board = BoardPanel(model)
        self.moves = MovesPanel(model)
        self.why = WhyPanel(model)
        self.explorer = ExplorerPanel(model)
        self.strip = StripPanel(model)
        self.advantage = AdvantagePanel(model)
        self.case_use = CaseUsePanel(model)
        self.games = GamesPanel(model)
        self.lines = LinesPanel(model)
        self.curves = CurvesPanel(model)
        self.rating = RatingPanel(model)
        self.what_if = WhatIfPanel(model)
        self.analysis = AnalysisPanel(model)
        self.case_quality = CaseQualityPanel(model)
        self.branches = BranchesPanel(self, "chess-branches", "Score", learner_scores)

    def layout_name(self) -> str:
        source = self.app.latest(self.kinds)
        if not isinstance(source, Run):
            return "file"
        if is_learned(source):
            return "cases"
        return "own game" if "human" in source.settings.sides else "match"

    def arrange(self) -> None:
        self.dock_columns(*(layouts.COMPACT if self.compact else layouts.FULL)[self.layout_name()])

    def keep_only(self, keys: Sequence[str]) -> None:
        """A column each, the first a little wider."""
        self.undock()
        keys = [key for key in keys if key in self.panels]
        self.dock_columns(*(DockColumn(4 if key == keys[0] else 3, {key: 1}) for key in keys))

    def commands(self) -> list[Command]:
        engine = engine_commands(self.model, self.analysis, self.case_quality)
        return [*chess_commands(self.model, self.board, self.games), *engine]

    def open_source(self, source: Source | None) -> None:
        if isinstance(source, PgnText):
            browser = self._browsers.get(source) or self._open_browser(source)
            self.model.reset(browser)
            self.use_player(browser.player)
        else:
            self.model.reset(None)
            super().open_source(source)

    def follow_app(self) -> None:
        super().follow_app()
        self.model.follow_edits()
        for pgn in self._browsers.keys() - set(self.app.contents.pgns.values()):
            self._browsers.pop(pgn).close()

    def prepare(self) -> None:
        if player := self.player:
            self.model.exploration.follow(player.cursor)
        self.analysis.follow()
        if player is None:
            return
        run = player.run
        is_new = self.model.browser is None and player is not self._prepared_player
        if is_new and "human" in run.settings_at(run.steps).sides:
            self._prepared_player = player
            player.pause_on |= {Event.WIN, Event.DRAW, Event.LOSS}

    def animate(self) -> None:
        self.board.animate()

    def start_run(self) -> None:
        start_usual(self.app)

    def set_up_run(self) -> None:
        prompts.accepted(MatchDialog(self, self.app))

    def bookmark(self) -> Bookmark:
        if browser := self.model.browser:
            return Bookmark(source=self.source_id, cursor=browser.cursor, game=browser.game)
        return super().bookmark()

    def visit(self, mark: Bookmark) -> None:
        self.model.exploration.end()
        if self.model.browser:
            self.model.browser.go_to(mark.game, mark.cursor, nearest=True)
        else:
            super().visit(mark)

    def view_options(self) -> dict[str, Any]:
        return {"board.flipped": self.model.flipped}

    def set_view_options(self, options: Mapping[str, Any]) -> None:
        if bool(options.get("board.flipped")) != self.model.flipped:
            self.model.flip()

    def show_game(self, game: int) -> None:
        self.model.browser.go_to(game) if self.model.browser else super().show_game(game)

    def step_game(self, games: int) -> None:
        if browser := self.model.browser:
            browser.go_to(self.games.neighbour(browser.game, games), nearest=True)
        else:
            super().step_game(games)

    def shut_down(self) -> None:
        self.analysis.stop()
        for browser in self._browsers.values():
            browser.close()

    def step(self, steps: int) -> None:
        exploration = self.model.exploration
        if exploration.sideline or (exploration.shown and exploration.shown.line.explored):
            exploration.step(steps)
        else:
            super().step(steps)

    def _open_browser(self, pgn: PgnText) -> PgnBrowser:
        browser = self._browsers[pgn] = PgnBrowser(self, self.app, pgn)
        browser.opened.connect(self._follow_browser)
        browser.grew.connect(self.games.invalidate)
        return browser

    def _follow_browser(self) -> None:
        if self.model.browser and self.model.browser.player is not self.player:
            self.model.exploration.forget()
            self.use_player(self.model.browser.player)
