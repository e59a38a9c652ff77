"""How a case's rating changed from game to game."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import Qt

from qtviz.chess.cases import Case, rating_history, read_case
from qtviz.chess.played import ChessRun
from qtviz.chess.schema import NEW_RATING, NO_GAME
from qtviz.gui.model.async_value import AsyncValue
from qtviz.gui.widgets.controls import button, splitter
from qtviz.gui.widgets.curves import Curves, Series
from qtviz.gui.widgets.legend import Shape
from qtviz.gui.widgets.table_view import Column, TableView
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.chess.marks import SCORE_WORDS
from qtviz.gui.workspaces.chess.model import ChessModel
from qtviz.gui.workspaces.chess.moment import Moment
from qtviz.gui.workspaces.chess.panel import ChessPanel
from qtviz.runs.formatting import counted
from qtviz.runs.progress import Progress
from qtviz.runs.record import PROLOGUE
from qtviz.runs.table import Rows

_RESULT_SHAPES: tuple[Shape, ...] = ("down", "circle", "up")
_MAX_MARKED = 60
_NO_CASE = (
    "Step to a move that came from a case, or click a case in “Why this move” or the explorer, "
    "to see how its rating changed."
)


class History(NamedTuple):
    run: ChessRun
    case: Case
    """As it was stored."""
    changes: Rows
    steps: NDArray[np.int64]
    ratings: NDArray[np.float64]
    """Before the first change, and after each."""


def _history(run: ChessRun, case: int, progress: Progress) -> History:
    changes = rating_history(run, run.steps, case, progress)
    new = read_case(run, int(run.record["cases"].row(case)["step"]) + 1, case)
    steps, ratings = changes["step"].astype(np.int64), changes["rating"]
    return History(run, new, changes, steps, np.append(NEW_RATING, ratings))


class RatingPanel(ChessPanel):
    """A case's whole history, with the cursor marked in it."""

    def __init__(self, model: ChessModel) -> None:
        self.curves = Curves("A case's rating", "Times rated", "Rating")
        self.list = TableView("The games that rated the case")
        self.remove = button("Fork without it", model.play_without_case)
        self._split = split = splitter({self.curves: 600, self.list: 400})
        super().__init__(model, "rating", "Rating", split, corner=[self.remove], figure=self.curves)
        self.history: History | None = None
        self._history: AsyncValue[History] = self.async_value("Reading the case's ratings")
        self.curves.clicked.connect(lambda point: self._visit(round(point.x()) - 1))
        self.list.on_row_picked(self._visit)

    def show_moment(self, moment: Moment) -> None:
        tall = self.height() > self.width()
        self._split.setOrientation(Qt.Orientation.Vertical if tall else Qt.Orientation.Horizontal)
        found = self.model.bases.case_in_view(moment)
        self.history = history = found and self._history.get(
            (found.case, len(found.run.record["games"])),
            lambda progress: _history(found.run, found.case, progress),
            about=found.run.id,
        )
        shown = history and (history.run.id, history.case.id)
        own = found and shown == (self.workspace.source_id, found.case)
        self.remove.setVisible(bool(own))  # the history may still be that of the case before
        self.list.setVisible(history is not None)
        if found is None or history is None:
            self.curves.show_message(self._history.message if found else _NO_CASE)
            return
        case, changes, colours = history.case, history.changes, theme()
        ratings, so_far = history.ratings, int(np.searchsorted(history.steps, found.cursor))
        now = f"is rated {ratings[so_far]:.3f}" if case.step < found.cursor else "is not stored yet"
        if so_far:
            wins, draws, losses = changes[["wins", "draws", "losses"]].item(so_far - 1)
            now += f": it won {wins:,} of {counted(wins + draws + losses, 'game')}"
        times = np.arange(len(ratings))
        series = [Series("rating", times, ratings, colours.finding)]
        styles = zip((colours.theirs, colours.muted, colours.ours), _RESULT_SHAPES, strict=True)
        for score, style in enumerate(styles if len(changes) <= _MAX_MARKED else ()):
            at = times[1:][(changes["score"] == score) & (changes["game"] != NO_GAME)]
            if len(at):
                series.append(Series(SCORE_WORDS[score], at, ratings[at], *style))
        self.curves.show_series(
            f"Case {case.id}, {case.board.san(case.move)}, {now}",
            series,
            cursor=so_far,
            x=(0, max(1, len(changes)) * 1.04),
            y=(0, 1),
        )

        def colour(row: int) -> str:
            return theme().accent if row < so_far else theme().muted

        columns = [
            Column("Game", lambda row: _game(changes, row), colour=colour),
            Column("Rating", lambda row: f"{ratings[row + 1]:.3f}", 5, numeric=True),
        ]
        self.list.message = "It is first rated when its game ends."
        self.list.show_rows(len(changes), columns)
        self.list.select_rows([so_far - 1])

    def _visit(self, row: int) -> None:
        """Go to the end of the game that made a change, with the case still selected."""
        if (history := self.history) is None or not 0 <= row < len(history.changes):
            return
        app, step = self.model.app, int(history.steps[row])
        if step == PROLOGUE:
            app.status_message.emit("That game was played before this run began, and is not in it.")
            return
        app.selection.select(history.run.id, cases=frozenset({history.case.id}))
        app.show(history.run.id)
        app.player(history.run.id).seek(step + 1)


def _game(changes: Rows, row: int) -> str:
    game, score = changes[["game", "score"]].item(row)
    return "earlier" if game == NO_GAME else f"{game + 1:,} {SCORE_WORDS[score]}"
