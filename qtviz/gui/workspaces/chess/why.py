"""Why this move, and how the case behind it came by its rating."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import chess
import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QSplitter

from qtviz.chess.cases import Case, Rated, rating_history, read_case
from qtviz.chess.layout import NEW_RATING, Source
from qtviz.chess.played import ChessRun
from qtviz.chess.why import Why
from qtviz.gui.desk.derived import Derived
from qtviz.gui.widgets.board import BoardPair
from qtviz.gui.widgets.controls import button
from qtviz.gui.widgets.curves import Curves, Series
from qtviz.gui.widgets.legend import Shape
from qtviz.gui.widgets.listing import Column, Listing
from qtviz.gui.widgets.squares import Arrow
from qtviz.gui.widgets.text import Explanation
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.chess.explaining import (
    explain_move,
    explain_reviewed,
    explain_start,
    explain_written,
)
from qtviz.gui.workspaces.chess.games import SCORE_WORDS
from qtviz.gui.workspaces.chess.marks import source_marks
from qtviz.gui.workspaces.chess.moment import Moment
from qtviz.gui.workspaces.chess.panel import ChessPanel
from qtviz.runs.record import PROLOGUE

if TYPE_CHECKING:
    from qtviz.gui.workspaces.chess.workspace import ChessWorkspace

_RESULT_SHAPES: tuple[Shape, ...] = ("down", "circle", "up")
_MOST_MARKED = 60
_NO_CASE = (
    "Step to a move that came from a case, or click a case in “Why this move” or the explorer, "
    "to see how it came by its rating."
)


class WhyPanel(ChessPanel):
    def __init__(self, workspace: ChessWorkspace) -> None:
        self.text = Explanation("Why this move")
        self.text.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.pair = BoardPair("The stored position beside the real one")
        self._split = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        self._split.setAccessibleName("Why this move")
        self._split.addWidget(self.text)
        self._split.addWidget(self.pair)
        self._split.setSizes([1000, 1000])
        self.pair.hide()
        self._asked: dict[int, chess.Move] = {}
        """By cursor: the tied move whose pattern cases were last asked for."""
        super().__init__(workspace, "why-move", "Why this move", self._split)
        self.text.followed.connect(self._follow)

    def show_moment(self, moment: Moment) -> None:
        side = self.workspace.detour.sideline
        self.text.explain(explain_written(side) if side else self._told(moment))
        self.pair.setVisible(not side and moment.why is not None and self._show_near(moment.why))

    def _told(self, moment: Moment) -> str:
        line, ply, bases = moment.line, moment.ply, self.workspace.bases
        if moment.why:
            told = explain_move(moment.why, line, ply, self._asked.get(moment.cursor))
        else:
            told = explain_start(moment.run, line) if moment.run else explain_written(moment.place)
        base = bases.at(moment)
        if base and base.run is not moment.run and (review := bases.review(moment)):
            told += explain_reviewed(review, line, ply)
        return told

    def _show_near(self, why: Why) -> bool:
        """Show the selected near match or else the one played, if there is one."""
        selected = self.workspace.desk.selection.within(self.workspace.source_id).cases
        each = next((c for c in why.candidates if c.case in selected), why.chosen)
        if each is None or each.exact:
            return False
        arrow = Arrow(each.move, source_marks()[Source.NEAR_CASE].key.colour, "", 1, strong=True)
        boards = {f"Stored: case {each.case}": each.board, "On the board": why.board}
        self.pair.show_boards(boards, each.differing, arrow, self.workspace.bottom)
        return True

    def _follow(self, target: str) -> None:
        kind, _, name = target.partition(":")
        workspace = self.workspace
        if (moment := workspace.moment) is None:
            return
        if kind == "instead":
            for place in (workspace.detour.sideline or moment.place).alternatives[int(name) :][:1]:
                workspace.detour.go(place)
        elif kind == "move":
            self._asked = {moment.cursor: chess.Move.from_uci(name)}
            self.text.verticalScrollBar().setValue(0)
            self.invalidate()
        else:
            base = workspace.bases.at(moment) if kind == "base-case" else None
            run = base.run.id if base else workspace.source_id
            workspace.desk.selection.select(run, cases=frozenset({int(name)}))
            workspace.rating.bring_forward()


class History(NamedTuple):
    run: ChessRun
    case: Case
    changes: list[Rated]
    steps: NDArray[np.int64]
    ratings: NDArray[np.float64]
    """Before the first change, and after each."""


def _history(run: ChessRun, case: int) -> History:
    changes = rating_history(run, run.steps, case)
    steps = np.array([change.step for change in changes], np.int64)
    ratings = np.array([NEW_RATING, *(change.rating for change in changes)])
    return History(run, read_case(run, run.steps, case), changes, steps, ratings)


class RatingPanel(ChessPanel):
    """A case's whole history, with the cursor marked in it."""

    def __init__(self, workspace: ChessWorkspace) -> None:
        self.curves = Curves("A case's rating", "Times rated", "Rating")
        self.list = Listing("The games that rated the case")
        self.remove = button("Fork without it", workspace.play_without_case)
        split = QSplitter(childrenCollapsible=False)
        split.addWidget(self.curves)
        split.addWidget(self.list)
        split.setSizes([620, 380])
        super().__init__(
            workspace, "rating", "Rating", split, corner=[self.remove], figure=self.curves
        )
        self.history: History | None = None
        self._history: Derived[History] = self.derived("Reading the case's ratings")
        self.curves.clicked.connect(self._visit_point)
        self.list.picked.connect(self._visit_rows)

    def show_moment(self, moment: Moment) -> None:
        found = self.workspace.bases.case_in_view(moment)
        self.history = history = found and self._history.get(
            (found.case, len(found.run.record["games"])),
            lambda _: _history(found.run, found.case),
            about=found.run.id,
        )
        self.remove.setVisible(history is not None and history.run.id == self.workspace.source_id)
        self.list.setVisible(history is not None)
        if found is None or history is None:
            self.curves.show_message(self._history.message if found else _NO_CASE)
            return
        case, changes, colours = history.case, history.changes, theme()
        ratings, so_far = history.ratings, int(np.searchsorted(history.steps, found.cursor))
        now = f"rated {ratings[so_far]:.3f}" if case.step < found.cursor else "not stored yet"
        times = np.arange(len(ratings))
        series = [Series("rating", times, ratings, colours.finding)]
        styles = zip((colours.theirs, colours.muted, colours.ours), _RESULT_SHAPES, strict=True)
        for score, style in enumerate(styles if len(changes) <= _MOST_MARKED else ()):
            at = times[1:][[change.score == score / 2 for change in changes]]
            if len(at):
                series.append(Series(SCORE_WORDS[score], at, ratings[at], *style))
        self.curves.show_series(
            f"Case {case.id}: {case.board.san(case.move)}, {now}",
            series,
            cursor=so_far,
            x=(0, max(1, len(changes)) * 1.04),
            y=(0, 1),
        )

        def colour(row: int) -> str:
            return theme().accent if row < so_far else theme().muted

        columns = [
            Column("Game", lambda row: _game(changes[row]), colour=colour),
            Column("Rating", lambda row: f"{changes[row].rating:.3f}", 5, numeric=True),
        ]
        self.list.message = "It is first rated when its game ends."
        self.list.show_rows(len(changes), columns)
        self.list.select_rows([so_far - 1])

    def _visit_point(self, point: QPointF) -> None:
        self._visit(round(point.x()) - 1)

    def _visit_rows(self, rows: list[int]) -> None:
        for row in rows:
            self._visit(row)

    def _visit(self, row: int) -> None:
        """Go to the end of the game that made a change, with the case still selected."""
        if (history := self.history) is None or not 0 <= row < len(history.changes):
            return
        desk, step = self.workspace.desk, history.changes[row].step
        if step == PROLOGUE:
            desk.said.emit("That game was played before this run began, and is not in it.")
            return
        desk.selection.select(history.run.id, cases=frozenset({history.case.id}))
        desk.show(history.run.id)
        desk.player(history.run.id).seek(step + 1)


def _game(change: Rated) -> str:
    if change.game is None or change.score is None:
        return "earlier"
    return f"{change.game + 1:,} {SCORE_WORDS[round(2 * change.score)]}"
