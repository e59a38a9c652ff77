"""The state that the chess panels show, and what the user can do to it."""

from collections.abc import Mapping
from typing import Any

import chess

from qtviz.chess.encoding import color_of, move_code
from qtviz.chess.lines import Line, Place, played_line
from qtviz.chess.pgn.annotated import line_from, with_notes
from qtviz.chess.played import ChessRun
from qtviz.chess.schema import NO_GAME, Side
from qtviz.gui.model import prompts
from qtviz.gui.model.player import Player
from qtviz.gui.model.workspace import Workspace
from qtviz.gui.workspaces.chess.case_bases import BaseId, CaseBases, is_learned
from qtviz.gui.workspaces.chess.exploration import Exploration
from qtviz.gui.workspaces.chess.match_dialog import PlayDialog
from qtviz.gui.workspaces.chess.moment import Advice, Moment
from qtviz.gui.workspaces.chess.notes import GameNotes
from qtviz.gui.workspaces.chess.pgn_browser import PgnBrowser
from qtviz.runs.errors import SettingError
from qtviz.runs.record import InputKind
from qtviz.runs.runner import Runner
from qtviz.session.live import Command


def giving(step: int, kind: InputKind, value: int) -> Command:
    """Has a run's worker record an input that is meant for this step."""

    def give(runner: Runner[Any]) -> None:
        if runner.run.steps != step:
            raise SettingError("The game had moved on before your move arrived. Try it again.")
        runner.give(kind, value)

    return give


class ChessModel:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.app = workspace, workspace.app
        self.browser: PgnBrowser | None = None
        """None unless the source is a PGN file."""
        self.flipped = False
        self.exploration = Exploration(workspace, lambda: self.moment)
        self.bases = CaseBases(workspace, self._position_cases_arrived)
        self.notes = GameNotes(workspace, self.exploration, self.line_of)
        self.advice: Advice | None = None
        self._moment: Moment | None = None
        self._line: tuple[object, Line] | None = None

    @property
    def player(self) -> Player | None:
        return self.workspace.player

    @property
    def moment(self) -> Moment | None:
        """None until the first game of a file has been read."""
        player, known = self.player, self._moment
        if player is None:
            return None
        run, cursor = None if self.browser else player.run, player.cursor
        line = self.browser.line if self.browser else None
        line = line or self._played(player.run, player.run.record.game_at(cursor))
        if not (known and known.cursor == cursor and known.run is run and known.line is line):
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
    def running(self) -> bool:
        """Whether moves follow by themselves, so that work on the last one would be wasted."""
        moment, player = self.moment, self.player
        return bool(player and player.playing and moment and moment.mover != "human")

    @property
    def movable(self) -> bool:
        """In a person's game the other side's pieces stay put while it thinks."""
        moment, player = self.moment, self.player
        if moment is None or player is None:
            return False
        in_human_game = "human" in moment.sides and player.playing and not self.exploration.place
        return moment.mover == "human" or not in_human_game

    def reset(self, browser: PgnBrowser | None) -> None:
        """Prepare for another source: a PGN file's browser, or None for a run."""
        if self.browser and self.browser.player:
            self.browser.player.pause()
        self.browser, self._moment, self._line, self.advice = browser, None, None, None
        self.exploration.forget()
        if browser is None:
            self.bases.chosen = None

    @property
    def edits(self) -> Mapping[int, str]:
        """The movetext of each game of the source that the user has edited."""
        return self.app.contents.notes.games.get(self.workspace.source_id, {})

    @property
    def has_results(self) -> bool:
        return bool(self.player and len(self.player.run.record["games"]))

    def line_of(self, game: int) -> Line:
        """A game of the source, as it now is."""
        if browser := self.browser:
            line = browser.line
            return line if line and line.number == game else browser.read(game)
        assert self.player is not None
        return self._played(self.player.run, game)

    def follow_edits(self) -> None:
        """After an edit, an undo or a redo, stay as near as possible to the position shown."""
        exploration = self.exploration
        place, pinned = exploration.shown if self.browser else exploration.place, exploration.pinned
        game = place.anchor.line if place else None
        if self.browser:
            changed = self.browser.follow_edits()
        else:
            changed = game is not None and game.movetext != self.edits.get(game.number, "")
        if changed and place and game and game.number != NO_GAME:
            exploration.pinned = pinned
            exploration.go(self.line_of(game.number).find(place.path, place.line))

    def show_advice(self, advice: Advice | None) -> None:
        self.advice = advice
        self.workspace.panels["board"].invalidate()

    def ask_to_play(self) -> None:
        prompts.accepted(PlayDialog(self.workspace, self.app))

    def show_ply(self, ply: int) -> None:
        if self.player and (moment := self.moment):
            self.exploration.end()
            self.player.seek(min(moment.line.first_cursor + max(0, ply), moment.line.last_cursor))

    def visit(self, line: Line, ply: int) -> None:
        """Go to a move of the main line, which the cursor cannot reach if it is only explored."""
        self.exploration.go(Place(line, ply)) if line.explored else self.show_ply(ply)

    def make_move(self, move: chess.Move) -> None:
        """Follow the game, play in it, or branch off; where none is possible, add a variation."""
        if (moment := self.moment) is None or (player := self.player) is None:
            return
        line, ply = moment.line, moment.ply
        if not (self.exploration.place or line.explored) and move in line.moves[ply : ply + 1]:
            player.step(line.first_cursor + ply + 1 - moment.cursor)
        elif not self.exploration.place and moment.mover:
            self._submit_move(player, moment, move)
        else:
            self.notes.play(move)

    def play_without_case(self) -> None:
        """Fork without the case in view, from just before the last move if that consulted it."""
        moment, player = self.moment, self.player
        if moment and player and (found := self.bases.case_in_view(moment)):
            case = found.case
            consulted = moment.why and any(each.case == case for each in moment.why.candidates)
            branch = self.app.fork(player, moment.cursor - bool(consulted), f"without case {case}")
            branch.intervene(lambda runner: runner.give(InputKind.REMOVE_CASE, case))
            branch.play()

    def choose_base(self, base: BaseId) -> None:
        self.bases.chosen = base
        self.workspace.invalidate()

    def flip(self) -> None:
        self.flipped = not self.flipped
        self.workspace.invalidate()

    def _submit_move(self, player: Player, moment: Moment, move: chess.Move) -> None:
        """Play a move at the cursor: in a branch, unless the run has got no further."""
        at, change = moment.cursor, moment.board.san(move)

        self.exploration.pause_for_input()
        if self.app.contents.runs[player.run.id].steps > at:
            player = self.app.fork(player, at, change)
        player = self.app.intervene(player, change, giving(at, InputKind.PLAY, move_code(move)), at)
        player.play() if "human" in moment.sides else player.step(1)

    def _played(self, run: ChessRun, game: int) -> Line:
        """A game of a run with the user's notes. Stepping within it does not read it again."""
        movetext = self.edits.get(game, "")
        key = run.id, game, len(run.record.game_span(game)), movetext
        if self._line is None or self._line[0] != key:
            if is_learned(run):
                line = line_from(Line(chess.Board()), movetext)
                line.explored = True
            else:
                line = played_line(run, game)
                line = with_notes(line, movetext) if movetext else line
            self._line = key, line
        return self._line[1]

    def _position_cases_arrived(self) -> None:
        self.workspace.panels["explorer"].invalidate()
        if self.exploration.place:
            self.workspace.panels["board"].invalidate()
