"""The board and all that explains it, for a match or for the games of a PGN file."""

from __future__ import annotations

from collections.abc import Sequence

import chess

from qtviz.chess.encoding import color_of
from qtviz.chess.lines import Line, Place, played_line
from qtviz.chess.played import ChessRun
from qtviz.chess.schema import Side
from qtviz.files.store.contents import Bookmark, PgnText
from qtviz.gui.model import prompts
from qtviz.gui.model.app_model import AppModel, Source
from qtviz.gui.model.commands import Command
from qtviz.gui.model.player import Player
from qtviz.gui.model.workspace import Workspace
from qtviz.gui.workspaces.branches import BranchesPanel
from qtviz.gui.workspaces.chess import layouts, playing
from qtviz.gui.workspaces.chess.bases import BaseId, Bases, is_learned
from qtviz.gui.workspaces.chess.board import BoardPanel
from qtviz.gui.workspaces.chess.commands import chess_commands
from qtviz.gui.workspaces.chess.consulting import ExplorerPanel, ReviewPanel
from qtviz.gui.workspaces.chess.detour import Detour
from qtviz.gui.workspaces.chess.games import GamesPanel
from qtviz.gui.workspaces.chess.match import CaseUsePanel, CurvesPanel, LinesPanel, learner_scores
from qtviz.gui.workspaces.chess.match_dialog import MatchDialog, PlayDialog, start_usual
from qtviz.gui.workspaces.chess.moment import Moment
from qtviz.gui.workspaces.chess.moves import AdvantagePanel, MovesPanel, StripPanel
from qtviz.gui.workspaces.chess.pgn_browser import PgnBrowser
from qtviz.gui.workspaces.chess.rating import RatingPanel
from qtviz.gui.workspaces.chess.why import WhyPanel
from qtviz.runs.run import Run

_SMALLEST = 800, 300
"""That of the cramped layouts, so that a roomy one lets the window shrink and be replaced."""


class ChessWorkspace(Workspace):
    presented = ("board", "moves", "why-move")

    def __init__(self, app: AppModel, kinds: tuple[str, ...]) -> None:
        super().__init__(app, kinds)
        self.setMinimumSize(*_SMALLEST)
        self.reading: PgnBrowser | None = None
        self.detour = Detour(self)
        self._readings: dict[PgnText, PgnBrowser] = {}
        self._moment: Moment | None = None
        self._seated: Player | None = None
        self.bases = Bases(self, self._show_explored)
        self.board = BoardPanel(self)
        self.moves = MovesPanel(self)
        self.why = WhyPanel(self)
        self.explorer = ExplorerPanel(self)
        self.strip = StripPanel(self)
        self.advantage = AdvantagePanel(self)
        self.case_use = CaseUsePanel(self)
        self.games = GamesPanel(self)
        self.lines = LinesPanel(self)
        self.curves = CurvesPanel(self)
        self.rating = RatingPanel(self)
        self.reviewing = ReviewPanel(self)
        self.branches = BranchesPanel(self, "chess-branches", "Score", learner_scores)

    @property
    def moment(self) -> Moment | None:
        """None until the first game of a file has been read."""
        player, known = self.player, self._moment
        if player is None:
            return None
        run, cursor = None if self.reading else player.run, player.cursor
        line = self.reading.line if self.reading else None
        if known and known.cursor == cursor and known.run is run and line in (None, known.line):
            return known
        if line is None:
            line = self._played(player.run, cursor)
        self._moment = Moment(line, cursor, run)
        return self._moment

    @property
    def place(self) -> Place | None:
        """What the board shows."""
        return self.detour.place or (self.moment.place if self.moment else None)

    @property
    def bottom(self) -> chess.Color:
        """The colour at the foot of the board: a person's own, or White, unless it is flipped."""
        moment, color = self.moment, chess.WHITE
        if moment and "human" in moment.sides:
            color = color_of(Side(moment.sides.index("human")), moment.line.number)
        return color != self.board.flipped

    @property
    def movable(self) -> bool:
        """In a person's game the other side's pieces stay put while it thinks."""
        moment, player = self.moment, self.player
        if moment is None or player is None:
            return False
        hosting = "human" in moment.sides and player.playing and not self.detour.place
        return moment.mover == "human" or not hosting

    def layout_name(self) -> str:
        source = self.app.latest(self.kinds)
        if isinstance(source, Run):
            return "cases" if is_learned(source) else "match"
        return "file"

    def arrange(self) -> None:
        layouts.arrange(self)

    def keep_only(self, keys: Sequence[str]) -> None:
        self.undock()
        layouts.side_by_side(self, [key for key in keys if key in self.panels])

    def commands(self) -> list[Command]:
        return chess_commands(self)

    def open_source(self, source: Source | None) -> None:
        if self.reading and self.reading.player:
            self.reading.player.pause()
        self.reading = self._moment = None
        self.detour.forget()
        if isinstance(source, PgnText):
            self.reading = self._readings.get(source) or self._begin_reading(source)
            self.use_player(self.reading.player)
        else:
            self.bases.chosen = None
            super().open_source(source)

    def follow_app(self) -> None:
        super().follow_app()
        for pgn in self._readings.keys() - set(self.app.contents.pgns.values()):
            self._readings.pop(pgn).close()

    def prepare(self) -> None:
        if (player := self.player) is None:
            return
        self.detour.follow(player.cursor)
        run = player.run
        unseated = self.reading is None and player is not self._seated
        if unseated and "human" in run.settings_at(run.steps).sides:
            self._seated = player
            playing.seat_human(player)

    def animate(self) -> None:
        self.board.animate()

    def start_run(self) -> None:
        start_usual(self.app)

    def set_up_run(self) -> None:
        prompts.accepted(MatchDialog(self, self.app))

    def ask_to_play(self) -> None:
        prompts.accepted(PlayDialog(self, self.app))

    def bookmark(self) -> Bookmark:
        if reading := self.reading:
            return Bookmark(source=self.source_id, cursor=reading.cursor, game=reading.game)
        return super().bookmark()

    def visit(self, mark: Bookmark) -> None:
        self.detour.end()
        if self.reading:
            self.reading.go_to(mark.game, mark.cursor, nearest=True)
        else:
            super().visit(mark)

    def show_game(self, game: int) -> None:
        self.reading.go_to(game) if self.reading else super().show_game(game)

    def step_game(self, games: int) -> None:
        if self.reading:
            self.reading.go_to(self.games.neighbour(self.reading.game, games), nearest=True)
        else:
            super().step_game(games)

    def shut_down(self) -> None:
        for reading in self._readings.values():
            reading.close()

    def show_ply(self, ply: int) -> None:
        if self.player and (moment := self.moment):
            self.detour.end()
            self.player.seek(moment.line.first_cursor + max(0, min(ply, len(moment.line.moves))))

    def step(self, steps: int) -> None:
        self.detour.step(steps) if self.detour.sideline else super().step(steps)

    def hold_still(self) -> None:
        if self.player and (moment := self.moment):
            playing.hold_still(self.player, moment)

    def make_move(self, move: chess.Move) -> None:
        """Follow the game, play in it, or branch off; where none is possible, explore."""
        if (moment := self.moment) is None or (player := self.player) is None:
            return
        line, ply = moment.line, moment.ply
        if not self.detour.place and move in line.moves[ply : ply + 1]:
            player.step(line.first_cursor + ply + 1 - moment.cursor)
        elif not self.detour.place and moment.mover:
            playing.give_move(self.app, player, moment, move)
        else:
            self.detour.try_move(move)

    def play_without_case(self) -> None:
        moment, player = self.moment, self.player
        if moment and player and (found := self.bases.case_in_view(moment)):
            playing.fork_without(self.app, player, moment, found.case)

    def choose_base(self, base: BaseId) -> None:
        self.bases.chosen = base
        self.invalidate()

    def _played(self, run: ChessRun, cursor: int) -> Line:
        """The game at a cursor. Stepping within a game does not read it again."""
        game, known = run.record.game_at(cursor), self._moment
        plies = max(0, len(run.record.game_span(game)) - 1)
        if known and (known.line.number, len(known.line.moves)) == (game, plies):
            return known.line
        return Line(chess.Board()) if is_learned(run) else played_line(run, game)

    def _begin_reading(self, pgn: PgnText) -> PgnBrowser:
        reading = self._readings[pgn] = PgnBrowser(self, self.app, pgn)
        reading.opened.connect(self._follow_reading)
        reading.grew.connect(self.games.invalidate)
        return reading

    def _follow_reading(self) -> None:
        if self.reading and self.reading.player is not self.player:
            self.detour.forget()
            self.use_player(self.reading.player)

    def _show_explored(self) -> None:
        self.explorer.invalidate()
        if self.detour.place:
            self.board.invalidate()
