"""Why this move, and how the case behind it came by its rating."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QSplitter

from qtviz.chess.cases import Case, Rated, rating_history, read_case
from qtviz.chess.layout import NEW_RATING, Source
from qtviz.chess.played import ChessRun
from qtviz.chess.why import Why
from qtviz.gui.widgets.board import BoardPair
from qtviz.gui.widgets.controls import button
from qtviz.gui.widgets.curves import Curves, Series
from qtviz.gui.widgets.legend import Shape
from qtviz.gui.widgets.listing import Column, Listing
from qtviz.gui.widgets.squares import Arrow
from qtviz.gui.widgets.text import Explanation
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.chess.explaining import (
    explain_imported,
    explain_move,
    explain_reviewed,
    explain_start,
)
from qtviz.gui.workspaces.chess.fetching import Fetched
from qtviz.gui.workspaces.chess.games import SCORE_WORDS
from qtviz.gui.workspaces.chess.marks import source_marks
from qtviz.gui.workspaces.chess.moment import Moment
from qtviz.gui.workspaces.chess.panel import ChessPanel
from qtviz.runs.record import PROLOGUE
from qtviz.runs.words import counted

if TYPE_CHECKING:
    from qtviz.gui.workspaces.chess.workspace import ChessWorkspace

_RESULT_SHAPES: tuple[Shape, ...] = ("down", "circle", "up")
_MOST_MARKED = 60


class WhyPanel(ChessPanel):
    def __init__(self, workspace: ChessWorkspace) -> None:
        self.text = Explanation("Why this move")
        self.pair = BoardPair("The stored position beside the real one")
        self._split = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        self._split.setAccessibleName("Why this move")
        self._split.addWidget(self.text)
        self._split.addWidget(self.pair)
        self._split.setSizes([1000, 1000])
        self.pair.hide()
        super().__init__(workspace, "why-move", "Why this move", self._split)
        self.text.followed.connect(self._follow)

    def show_moment(self, moment: Moment) -> None:
        line, ply, workspace = moment.line, moment.ply, self.workspace
        if moment.why:
            told = explain_move(moment.why, line, ply)
        else:
            told = explain_start(moment.run, line) if moment.run else explain_imported(line, ply)
        base = workspace.base(moment)
        if ply and base and base.run is not moment.run and (review := workspace.review(moment)):
            told += explain_reviewed(review, line, ply)
        self.text.explain(told)
        self.pair.setVisible(moment.why is not None and self._show_near(moment.why))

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
        kind, _, case = target.partition(":")
        workspace = self.workspace
        base = workspace.base(workspace.moment) if workspace.moment else None
        run = base.run.id if base and kind == "base-case" else workspace.source_id
        workspace.desk.selection.select(run, cases=frozenset({int(case)}))
        workspace.rating.bring_forward()


class History(NamedTuple):
    run: ChessRun
    case: Case
    changes: list[Rated]


class RatingPanel(ChessPanel):
    def __init__(self, workspace: ChessWorkspace) -> None:
        self.curves = Curves("A case's rating", "Time rated", "Rating")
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
        self._fetched = Fetched[History](workspace.desk.jobs, self.invalidate)
        self.curves.clicked.connect(self._visit_point)
        self.list.clicked.connect(lambda index: self._visit(index.row()))
        self.list.activated.connect(lambda index: self._visit(index.row()))

    def show_moment(self, moment: Moment) -> None:
        self.history = history = self._fetch(moment)
        self.remove.setVisible(history is not None and history.run.id == self.workspace.source_id)
        self.list.setVisible(history is not None)
        if history is None:
            return
        case, changes, colours = history.case, history.changes, theme()
        ratings = np.array([NEW_RATING, *(change.rating for change in changes)])
        times = np.arange(len(ratings))
        series = [Series("rating", times, ratings, colours.finding)]
        styles = zip((colours.theirs, colours.muted, colours.ours), _RESULT_SHAPES, strict=True)
        for score, style in enumerate(styles if len(changes) <= _MOST_MARKED else ()):
            at = times[1:][[change.score == score / 2 for change in changes]]
            if len(at):
                series.append(Series(SCORE_WORDS[score], at, ratings[at], *style))
        self.curves.show_series(
            f"Case {case.id}: {case.board.san(case.move)}, {counted(case.uses, 'use')}",
            series,
            x=(0, max(1, len(changes)) * 1.04),
            y=(0, 1),
        )
        columns = [
            Column("Game", lambda row: _game(changes[row]), colour=lambda _: theme().accent),
            Column("Rating", lambda row: f"{changes[row].rating:.3f}", 5, numeric=True),
        ]
        self.list.message = "It is first rated when its game ends."
        self.list.show_rows(len(changes), columns)

    def _fetch(self, moment: Moment) -> History | None:
        if (found := self.workspace.case_in_view(moment)) is None:
            self.curves.show_message(
                "Step to a move that came from a case, or click a case in “Why this move” or the "
                "explorer, to see how it came by its rating."
            )
            return None
        run, cursor, case = found
        if case >= run.record["cases"].count_before(cursor):
            self.curves.show_message(f"Case {case} is not stored yet. Esc clears the selection.")
            return None
        return self._fetched.get(
            run.id,
            (case, run.record["games"].count_before(cursor)),
            lambda: History(run, read_case(run, cursor, case), rating_history(run, cursor, case)),
        )

    def _visit_point(self, point: QPointF) -> None:
        self._visit(round(point.x()) - 1)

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
