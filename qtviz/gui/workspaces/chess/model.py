"""The state that the chess panels show, and what the user can do to it."""

import chess

from qtviz.chess.encoding import color_of
from qtviz.chess.lines import Line, played_line
from qtviz.chess.played import ChessRun
from qtviz.chess.schema import Side
from qtviz.gui.model import prompts
from qtviz.gui.model.player import Player
from qtviz.gui.model.workspace import Workspace
from qtviz.gui.workspaces.chess import playing
from qtviz.gui.workspaces.chess.bases import BaseId, Bases, is_learned
from qtviz.gui.workspaces.chess.detour import Detour
from qtviz.gui.workspaces.chess.match_dialog import PlayDialog
from qtviz.gui.workspaces.chess.moment import Moment
from qtviz.gui.workspaces.chess.pgn_browser import PgnBrowser


class ChessModel:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.app = workspace, workspace.app
        self.reading: PgnBrowser | None = None
        """None unless the source is a PGN file."""
        self.flipped = False
        self.detour = Detour(workspace, lambda: self.moment)
        self.bases = Bases(workspace, self._show_explored)
        self._moment: Moment | None = None

    @property
    def player(self) -> Player | None:
        return self.workspace.player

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
    def bottom(self) -> chess.Color:
        """The colour at the foot of the board: a person's own, or White, unless it is flipped."""
        moment, color = self.moment, chess.WHITE
        if moment and "human" in moment.sides:
            color = color_of(Side(moment.sides.index("human")), moment.line.number)
        return color != self.flipped

    @property
    def movable(self) -> bool:
        """In a person's game the other side's pieces stay put while it thinks."""
        moment, player = self.moment, self.player
        if moment is None or player is None:
            return False
        hosting = "human" in moment.sides and player.playing and not self.detour.place
        return moment.mover == "human" or not hosting

    def reset(self, reading: PgnBrowser | None) -> None:
        """Prepare for another source: a PGN file's browser, or None for a run."""
        if self.reading and self.reading.player:
            self.reading.player.pause()
        self.reading, self._moment = reading, None
        self.detour.forget()
        if reading is None:
            self.bases.chosen = None

    def ask_to_play(self) -> None:
        prompts.accepted(PlayDialog(self.workspace, self.app))

    def show_ply(self, ply: int) -> None:
        if self.player and (moment := self.moment):
            self.detour.end()
            self.player.seek(moment.line.first_cursor + max(0, min(ply, len(moment.line.moves))))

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
        self.workspace.invalidate()

    def flip(self) -> None:
        self.flipped = not self.flipped
        self.workspace.invalidate()

    def _played(self, run: ChessRun, cursor: int) -> Line:
        """The game at a cursor. Stepping within a game does not read it again."""
        game, known = run.record.game_at(cursor), self._moment
        plies = max(0, len(run.record.game_span(game)) - 1)
        if known and (known.line.number, len(known.line.moves)) == (game, plies):
            return known.line
        return Line(chess.Board()) if is_learned(run) else played_line(run, game)

    def _show_explored(self) -> None:
        self.workspace.panels["explorer"].invalidate()
        if self.detour.place:
            self.workspace.panels["board"].invalidate()
