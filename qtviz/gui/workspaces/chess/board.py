"""The board, with the source of the last move and the other candidate moves."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import chess
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit

from qtviz.chess.cases import Case
from qtviz.chess.lines import Place, Stroke, material_lead, spell_result
from qtviz.chess.pgn.tokens import meaning
from qtviz.chess.schema import Source
from qtviz.chess.why import Why
from qtviz.gui.widgets.board import BoardScene, PlayerInfo
from qtviz.gui.widgets.controls import IconButton
from qtviz.gui.widgets.error_guard import catches_errors
from qtviz.gui.widgets.legend import Heading, LegendEntry
from qtviz.gui.widgets.playable_board import PlayableBoard
from qtviz.gui.widgets.squares import Arrow
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.chess.explanations import HEADLINES
from qtviz.gui.workspaces.chess.human import human_commands
from qtviz.gui.workspaces.chess.marks import glyph_badge, pawns, source_marks
from qtviz.gui.workspaces.chess.model import ChessModel
from qtviz.gui.workspaces.chess.moment import Moment
from qtviz.gui.workspaces.chess.panel import ChessPanel

SLIDING_SHARE = 0.625
"""A piece slides for this much of a step, and then rests."""

_WIDE_ARROWS = 3
_MIN_WIDTH_FOR_PREFIX = 460
_MOVE_STARTS = set("abcdefghNBRQKnrqkOo0")


@catches_errors
class MoveBox(QLineEdit):
    def __init__(self) -> None:
        super().__init__(placeholderText="Type a move (M)", maxLength=12)
        self.setAccessibleName("Type a move")
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def event(self, event: QEvent) -> bool:
        """While it is empty, a key that starts no move keeps its use in the window."""
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            if event.key() == Qt.Key.Key_Escape:
                self.clear()
            if not self.text() and event.text() not in _MOVE_STARTS:
                return False
        return super().event(event)


class BoardPanel(ChessPanel):
    def __init__(self, model: ChessModel) -> None:
        self.view = PlayableBoard()
        self.entry = MoveBox()
        self.restyle()
        self.arrows = True
        icons = "undo-variant", "fraction-one-half", "flag-outline"
        self._own_game = {
            command: IconButton(icon, command.caption, command.run, size=14)
            for icon, command in zip(icons, human_commands(model), strict=True)
        }
        corner = [
            self.entry,
            *self._own_game.values(),
            IconButton("account-plus-outline", "Play against… (H)", model.ask_to_play, size=14),
            IconButton("swap-vertical", "Flip the board (F)", model.flip, size=14),
        ]
        super().__init__(model, "board", "Board", self.view, corner=corner)
        self.entry.returnPressed.connect(self._enter_move)
        self.view.touched.connect(model.exploration.pause_for_input)
        self.view.moved.connect(model.make_move)
        self.view.drawn.connect(self._draw)
        self.view.wheeled.connect(model.workspace.step)

    def toggle_arrows(self) -> None:
        self.arrows = not self.arrows
        self.invalidate()

    def ask_move(self) -> None:
        self.bring_forward()
        self.entry.setFocus()

    def restyle(self) -> None:
        self.entry.setFixedWidth(round(130 * theme().scale))

    def show_moment(self, moment: Moment) -> None:
        model, place = self.model, self.model.exploration.place
        title, scene = self._explored_scene(moment, place) if place else self._game_scene(moment)
        prefix = "last move: " * (self.unscaled_width >= _MIN_WIDTH_FOR_PREFIX)
        keys = [scene.badge._replace(text=prefix + scene.badge.text)] if scene.badge else []
        arrows = scene.arrows if self.arrows else ()
        if moment.mover == "human" and not place and model.player and model.player.playing:
            arrows = [arrow for arrow in arrows if arrow.weight is not None]  # room to think
        if any(arrow.weight is not None for arrow in arrows):
            caption = "best scores" if arrows[0].label else "cases, by rating"
            keys.append(LegendEntry(caption, arrows[0].colour, "line"))
        if any(arrow.weight is None for arrow in arrows):
            caption = "tied moves" if moment.run and not place else "instead (V)"
            keys.append(LegendEntry(caption, theme().muted, "line"))
        line, ply = place or moment.place
        if (advice := model.advice) and advice.board == scene.board and self.arrows:
            arrows = [*advice.arrows, *arrows]
        scene = replace(
            scene,
            arrows=arrows,
            glyph=glyph_badge(line.note(ply)),
            evaluation=advice and (advice.white_share, advice.label),
            drawn=line.note(ply).drawn if self.arrows else (),
            bottom=model.bottom,
            movable=model.movable,
        )
        self.view.show_scene(Heading(title, keys), scene)
        self.animate()
        for command, button in self._own_game.items():
            button.setVisible("human" in moment.sides)
            button.setEnabled(bool(command.enabled()))
        if moment.over and not (place or self.entry.text()):
            self.entry.clearFocus()

    def animate(self) -> None:
        if (player := self.model.player) and not self.stale:
            self.view.show_phase(min(1.0, player.phase / SLIDING_SHARE))

    def _draw(self, stroke: Stroke) -> None:
        self.arrows = True
        self.model.notes.toggle_stroke(stroke)

    def _game_scene(self, moment: Moment) -> tuple[str, BoardScene]:
        line, ply = moment.line, moment.ply
        players = self._player_info(moment, chess.BLACK), self._player_info(moment, chess.WHITE)
        scene, title = BoardScene(moment.board, players=players), f"Game {line.number + 1:,}"
        if line.start.chess960:
            title += " (Chess960)"
        if not ply:
            unread = line.problem and not line.moves
            return f"{title} · {'cannot be shown' if unread else 'start'}", scene
        title += f" · {line.label(ply)}{line.note(ply).glyphs}"
        bases, before, last = self.model.bases, line.board(ply - 1), line.moves[ply - 1]
        marks = bases.marks(moment)
        if why := moment.why:
            title += f" {HEADLINES[why.source]}"
            arrows = _arrows_of(why)
        else:
            cases = review.moves[ply - 1].cases if (review := bases.review(moment)) else ()
            if review and (base := bases.at(moment)) and (cases or marks):
                title += f" · marked by {base.run.name}"
            arrows = [*_case_arrows(before, cases, last), *_variation_arrows(moment.place)]
        moved = moment.cursor == line.first_cursor + ply  # and did not resign since
        return title, replace(
            scene, last=last, before=before if moved else None, badge=marks.get(ply), arrows=arrows
        )

    def _explored_scene(self, moment: Moment, place: Place) -> tuple[str, BoardScene]:
        (line, ply), board = place, place.board
        explored = self.model.bases.position_cases(moment, board)
        cases = explored.exact if explored and explored.board == board else ()
        black, white = (
            PlayerInfo(line.names[color], _lead(board, color), "to move" * (color == board.turn))
            for color in (chess.BLACK, chess.WHITE)
        )
        arrows = _case_arrows(board, cases, cases[0].move if cases else None)
        arrows += _variation_arrows(place)
        title = "Variation" if line.fork else "Exploring"
        title += f" · {line.label(ply)}{line.note(ply).glyphs}" if ply else ""
        scene = BoardScene(board, last=place.move, arrows=arrows, players=(black, white))
        return f"{title} · X returns to the game", scene

    def _player_info(self, moment: Moment, color: chess.Color) -> PlayerInfo:
        line, player = moment.line, self.model.player
        plate = partial(PlayerInfo, line.names[color], _lead(moment.board, color))
        has_turn = moment.board.turn == color
        at_end = moment.run is not None and moment.cursor == moment.run.steps
        awaited = moment.mover if at_end and has_turn else None
        if awaited == "human":
            return plate("Your move", urgent=True)
        if awaited == "engine" and player and not player.external_policy:
            return plate("Press E to choose the engine", urgent=True)
        parts, near = [line.note(moment.ply - has_turn).clock], color == self.model.bottom
        if near and moment.over:
            parts.append(line.outcome)
            if "human" in moment.sides and player and not (at_end and player.finished):
                parts.append("Space plays on")
        elif near and not moment.run and line.result != "*":
            parts.append(f"ends {spell_result(line.result)}")
        return plate(" · ".join(filter(None, parts)), urgent=near and moment.over)

    def _enter_move(self) -> None:
        """Play the typed move. The box keeps the focus only in a person's game."""
        text, model = self.entry.text().strip(), self.model
        if not text or (moment := model.moment) is None:
            self.entry.clearFocus()
            return
        word, board = meaning(text), (model.exploration.place or moment.place).board
        try:
            move = board.parse_san(word.san if word else text)
        except ValueError:
            move = chess.Move.null()
        if not (move and model.movable):
            model.app.status_message.emit(
                f"{text} cannot be played here. Write a move like Nf3, g1f3, O-O or e8=Q."
                if model.movable
                else "It is not your turn yet."
            )
            self.entry.selectAll()
            return
        self.entry.clear()
        if moment.mover != "human":
            self.entry.clearFocus()
        model.make_move(move)


def _lead(board: chess.Board, color: chess.Color) -> str:
    lead = material_lead(board) * (1 if color else -1)
    return f"+{lead}" * (lead > 0)


def _variation_arrows(place: Place) -> list[Arrow]:
    return [
        Arrow(other.move, theme().muted, f"Instead: {other.line.label(other.ply)}")
        for other in place.alternatives
        if other.move
    ]


def _arrows_of(why: Why) -> list[Arrow]:
    """Cases that share a move share an arrow: that of the one played, or else the best rated."""
    if why.source == Source.PATTERN:
        return _pattern_arrows(why)
    marks, arrows = source_marks(), dict[chess.Move, Arrow]()
    for each in sorted(why.candidates, key=lambda candidate: not candidate.chosen):
        if each.move not in arrows:
            key = marks[Source.CASE if each.exact else Source.NEAR_CASE].key
            text = f"{why.board.san(each.move)}: {key.text} {each.case}, rated {each.rating:.3f}"
            arrows[each.move] = Arrow(each.move, key.colour, text, each.rating, each.chosen)
    tied = [Arrow(move, theme().muted, f"{move.uci()}: tied for best") for move in why.tied]
    return [*arrows.values(), *tied]


def _pattern_arrows(why: Why) -> list[Arrow]:
    """The best few tied moves are wide, by their place between the worst score and the best."""
    colour, scores = source_marks()[Source.PATTERN].key.colour, [each.score for each in why.scored]
    worst, arrows = min(scores, default=0), list[Arrow]()
    spread = max(scores, default=0) - worst or 1
    for each in sorted(why.scored, key=lambda each: each.move != why.move):
        text = f"{why.board.san(each.move)}: pattern score {pawns(each.score, 4)}"
        weight = 0.7 * (each.score - worst) / spread if len(arrows) < _WIDE_ARROWS else None
        label = pawns(each.score, 2)
        arrows.append(Arrow(each.move, colour, text, weight, each.move == why.move, label))
    return arrows


def _case_arrows(
    board: chess.Board, cases: Iterable[Case], strong: chess.Move | None
) -> list[Arrow]:
    def arrow(case: Case) -> Arrow:
        text = f"{board.san(case.move)}: case {case.id}, rated {case.rating:.3f}"
        return Arrow(case.move, theme().finding, text, case.rating, case.move == strong)

    return [arrow(case) for case in cases]
