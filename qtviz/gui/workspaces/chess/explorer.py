"""What a case base knows about the position on the board."""

import chess
from PySide6.QtCore import QModelIndex
from PySide6.QtWidgets import QComboBox, QSizePolicy, QVBoxLayout, QWidget

from qtviz.chess.cases import Case
from qtviz.chess.explorer import KnownCases
from qtviz.gui.widgets.controls import Choice, IconButton, checkbox, fill
from qtviz.gui.widgets.keys import key_name
from qtviz.gui.widgets.table_view import Column, TableView
from qtviz.gui.widgets.text import label
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.chess.case_bases import is_learned
from qtviz.gui.workspaces.chess.model import ChessModel
from qtviz.gui.workspaces.chess.moment import Moment
from qtviz.gui.workspaces.chess.panel import ChessPanel

_NO_BASE = (
    "There is no case base to consult. Learn one from a PGN file (L), "
    f"or start a match ({key_name('Ctrl+R')})."
)
_ORDERS = {"games": "By games", "rating": "By rating"}
_ORDERS_EXPLAINED = {
    "games": "The most played moves come first.",
    "rating": "The best rated moves come first, however seldom they were played.",
}


class ExplorerPanel(ChessPanel):
    def __init__(self, model: ChessModel) -> None:
        self.list, self.caption = TableView("Explorer"), label("", "muted", wrap=True)
        self.caption.setContentsMargins(8, 0, 8, 0)
        self.caption.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        view, parts = QWidget(), (self.caption, self.list)
        view.setAccessibleName("Explorer")
        fill(QVBoxLayout(view), *parts, stretch=self.list, margins=(0, 0, 0, 0), spacing=2)
        self.choice = Choice("Case base", (), lambda: model.choose_base(self.choice.value))
        self.choice.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.choice.setMinimumContentsLength(12)
        exploration = model.exploration
        self.back = IconButton("undo", "Step back (Backspace)", exploration.take_back, size=14)
        self.leave = IconButton("exit-to-app", "Return to the game (X)", exploration.end, size=14)
        self.keep = checkbox("Keep", lambda: exploration.pin(self.keep.isChecked()))
        self.keep.setToolTip("Stay on this position while the cursor moves, to see ratings change")
        self.order = Choice("Order of the moves", _ORDERS, self._keep_order)
        self._order_chosen = False
        tools, corner = [self.choice, self.order, self.keep], [self.back, self.leave]
        super().__init__(model, "explorer", "Explorer", view, tools=tools, corner=corner)
        self.list.horizontalHeader().sectionClicked.connect(self._sort_by)
        self._cases: list[Case] = []
        self._board = chess.Board()
        self.list.clicked.connect(self._play_case)
        self.list.activated.connect(self._play_case)

    def show_moment(self, moment: Moment) -> None:
        model, exploration = self.model, self.model.exploration
        self.choice.offer(model.bases.names())
        if base := model.bases.at(moment):
            self.choice.choose((base.run.id, base.side))
        self.choice.setVisible(base is not None)
        self.keep.setChecked(exploration.pinned)
        self.back.setEnabled(exploration.place is not None)
        self.leave.setEnabled(exploration.place is not None)
        board = (exploration.place or moment.place).board
        found = model.bases.position_cases(moment, board)
        if not self._order_chosen:
            # A learner tries its cases by rating. Other people's games are read by popularity.
            self.order.choose("games" if base and is_learned(base.run) else "rating")
        known = found or KnownCases(board)
        known = known.most_played_first() if self.order.value == "games" else known
        self._board = board = known.board
        self._cases = cases = [*known.exact, *known.near]
        standing = "is checkmated" if board.is_checkmate() else "to move"
        mover, order = chess.COLOR_NAMES[board.turn].title(), _ORDERS_EXPLAINED[self.order.value]
        near = " Near cases follow the exact ones." * bool(known.exact and known.near)
        if base and base.run.settings_at(base.cursor).rating_rule == "halfway":
            order += " A rating follows a move's last few games."
        self.caption.setText(f"{mover} {standing}." + f" {order}{near}" * (len(cases) > 1))
        placeholder = model.bases.lookup.message if base else _NO_BASE
        self.list.message = "The base has no case for this position." if found else placeholder

        def colour(row: int) -> str:
            return theme().finding if row < len(known.exact) else theme().retrieval

        def move(row: int) -> str:
            return board.san(cases[row].move) + " near" * (row >= len(known.exact))

        def results(row: int) -> str:
            case = cases[row]
            return f"{case.wins:,} won, {case.draws:,} drawn, {case.losses:,} lost"

        def bar(row: int) -> list[tuple[float, str]]:
            case, colours = cases[row], theme()
            return [
                (case.wins, colours.ours),
                (case.draws, colours.muted),
                (case.losses, colours.theirs),
            ]

        columns = [
            Column("Move", move, 8 if known.near else 5, colour=colour),
            Column("Games", lambda row: f"{cases[row].uses:,}", 5, numeric=True),
            Column("Rating", lambda row: f"{cases[row].rating:.3f}", 4, numeric=True),
            Column("Won, drawn, lost", results, bar=bar),
        ]
        self.list.show_rows(len(cases), columns)

    def _keep_order(self) -> None:
        self._order_chosen = True
        self.invalidate()

    def _sort_by(self, column: int) -> None:
        if order := {1: "games", 2: "rating"}.get(column):
            self.order.choose(order)
            self._keep_order()

    def _play_case(self, index: QModelIndex) -> None:
        """The list may still be that of the position before."""
        model, case = self.model, self._cases[index.row()]
        base = model.moment and model.bases.at(model.moment)
        if base and model.exploration.shown and model.exploration.shown.board == self._board:
            model.app.selection.select(base.run.id, cases=frozenset({case.id}))
            model.notes.play(case.move)
