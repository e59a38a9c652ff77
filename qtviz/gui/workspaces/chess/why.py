"""Why this move: the reasons in a match, and the notes in a file."""

from dataclasses import replace

import chess
from PySide6.QtCore import Qt

from qtviz.chess.advantage import played
from qtviz.chess.lines import Line, Place
from qtviz.chess.schema import NO_GAME, Source
from qtviz.chess.why import Why
from qtviz.gui.model.async_value import AsyncValue
from qtviz.gui.widgets.board import BoardPair
from qtviz.gui.widgets.controls import splitter
from qtviz.gui.widgets.squares import Arrow
from qtviz.gui.widgets.text import Explanation
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.chess.explanations import (
    explain_annotations,
    explain_move,
    explain_reviewed,
    explain_start,
)
from qtviz.gui.workspaces.chess.marks import source_marks
from qtviz.gui.workspaces.chess.model import ChessModel
from qtviz.gui.workspaces.chess.moment import Moment
from qtviz.gui.workspaces.chess.panel import ChessPanel


class WhyPanel(ChessPanel):
    def __init__(self, model: ChessModel) -> None:
        self.text = Explanation("Why this move")
        self.text.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.pair = BoardPair("The two positions that the explanation compares")
        split = splitter({self.text: 1000, self.pair: 1000})
        split.setOrientation(Qt.Orientation.Vertical)
        split.setAccessibleName("Why this move")
        self.pair.hide()
        self._chosen_moves: dict[int, chess.Move] = {}
        """By cursor: the tied move whose pattern cases were last asked for."""
        super().__init__(model, "why-move", "Why this move", split)
        self._line: AsyncValue[list[chess.Move]] = self.async_value(
            "Finding the expected line", kernels="chess"
        )
        self.text.followed.connect(self._follow)

    def show_moment(self, moment: Moment) -> None:
        side = self.model.exploration.sideline
        why, expected = moment.why, self._expected(moment)
        self.text.explain(
            explain_annotations(side) if side else self._explanation(moment, expected)
        )
        self.pair.setVisible(
            not side
            and why is not None
            and (self._show_near(why) or self._show_line(why, expected))
        )

    def _expected(self, moment: Moment) -> list[chess.Move]:
        """The line behind a searched move; empty until it has been found."""
        if (why := moment.why) is None or why.value is None or self.model.running:
            return []
        own = replace(why, board=why.board.copy())  # Spelling a move plays it on the shown board.
        return self._line.get((why.step,), lambda _: own.expected_line(), about=why.step) or []

    def _show_line(self, why: Why, expected: list[chess.Move]) -> bool:
        if len(expected) < 2:
            return False
        colours = theme().ours, theme().theirs
        arrows = [
            Arrow(move, colours[index % 2], "", 0.6, strong=True, label=str(index + 1))
            for index, move in enumerate(expected)
        ]
        boards = {"The expected line": why.board, "Where it ends": played(why.board, expected)}
        self.pair.show_boards(boards, chess.SquareSet(), [arrows, []], self.model.bottom)
        return True

    def _explanation(self, moment: Moment, expected: list[chess.Move]) -> str:
        line, ply, bases = moment.line, moment.ply, self.model.bases
        if moment.why:
            markup = explain_move(
                moment.why, line, ply, expected, self._chosen_moves.get(moment.cursor)
            )
        elif moment.run:
            markup = explain_start(moment.run, line)
        else:
            markup = explain_annotations(moment.place)
        if review := bases.review(moment):
            markup += explain_reviewed(review, line, ply)
        return markup

    def _show_near(self, why: Why) -> bool:
        """Show the selected near match or else the one played, if there is one."""
        selected = self.model.app.selection.within(self.workspace.source_id).cases
        each = next((c for c in why.candidates if c.case in selected), why.chosen)
        if each is None or each.exact:
            return False
        arrow = Arrow(each.move, source_marks()[Source.NEAR_CASE].key.colour, "", 1, strong=True)
        boards = {f"Stored: case {each.case}": each.board, "On the board": why.board}
        self.pair.show_boards(boards, each.differing, [[arrow], [arrow]], self.model.bottom)
        return True

    def _follow(self, target: str) -> None:
        kind, _, name = target.partition(":")
        model = self.model
        if (moment := model.moment) is None:
            return
        if kind == "instead":
            for place in (model.exploration.sideline or moment.place).alternatives[int(name) :][:1]:
                model.exploration.go(place)
        elif kind == "line":
            if moment.why and (expected := self._expected(moment)):
                start = moment.why.board.copy(stack=False)
                # It starts in mid-game, so notes on it must go to a game of its own.
                line = Line(start, list(expected), NO_GAME, moment.line.names, explored=True)
                model.exploration.go(Place(line, min(int(name), len(expected))))
        elif kind == "move":
            self._chosen_moves = {moment.cursor: chess.Move.from_uci(name)}
            self.text.verticalScrollBar().setValue(0)
            self.invalidate()
        else:
            base = model.bases.at(moment) if kind == "base-case" else None
            run = base.run.id if base else model.workspace.source_id
            model.app.selection.select(run, cases=frozenset({int(name)}))
            model.workspace.panels["rating"].bring_forward()
