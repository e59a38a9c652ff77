"""The games of a match or of a PGN file."""

from collections.abc import Container, Sequence
from functools import lru_cache, partial

import chess
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit

from qtviz.chess.encoding import color_of
from qtviz.chess.lines import spell_result
from qtviz.chess.pgn.database import PgnDatabase, Query
from qtviz.chess.played import ChessRun
from qtviz.chess.schema import Ending, Side
from qtviz.gui.model.async_value import AsyncValue
from qtviz.gui.widgets.controls import button, checkbox
from qtviz.gui.widgets.keys import key_name
from qtviz.gui.widgets.table_view import Column, TableView
from qtviz.gui.widgets.text import label
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.chess.marks import SCORE_WORDS
from qtviz.gui.workspaces.chess.model import ChessModel
from qtviz.gui.workspaces.chess.moment import Moment
from qtviz.gui.workspaces.chess.panel import ChessPanel
from qtviz.gui.workspaces.chess.pgn_browser import PgnBrowser
from qtviz.runs.formatting import counted

_SORT_TAGS = ("", "White", "Black", "Result", "Date", "Event")
"""By column of a file's list."""
_EDITED = "✎"
_WIDE, _NARROW = 580, 400
"""Below the first width events and given names are left out; below the second, endings."""


class GamesPanel(ChessPanel):
    def __init__(self, model: ChessModel) -> None:
        self.list = TableView("Games", sortable=True)
        self.search = QLineEdit(
            placeholderText=f"Search ({key_name('Ctrl+F')})", clearButtonEnabled=True
        )
        self.search.setAccessibleName("Search the games")
        self.search.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.count = label("", "muted")
        self.only_problems = checkbox("Problems", self.invalidate)
        self.check = button(
            "Check all", self._check, help_="Play through every game to find those with problems"
        )
        self._tools = [self.search, self.count, self.only_problems, self.check]
        super().__init__(model, "games", "Games", self.list, tools=self._tools)
        self.listed: Sequence[int] = ()
        """The game of each row, from 0."""
        self._order = "", False
        self._found: AsyncValue[list[int]] = self.async_value("Finding the games")
        self.search.textChanged.connect(lambda: self.invalidate())
        self.search.returnPressed.connect(self._leave_search)
        self.list.on_row_picked(lambda row: self.visit_game(self.listed[row]))
        self.list.sort_requested.connect(self._sort)

    def ask_search(self) -> None:
        self.bring_forward()
        self.search.show()
        self.search.setFocus()
        self.search.selectAll()

    def query(self, database: PgnDatabase) -> Query:
        """What the controls ask of a file."""
        only_problems = self.only_problems.isChecked() and bool(database.problems)
        return Query(self.search.text().strip(), only_problems, *self._order)

    def neighbour(self, game: int, rows: int) -> int:
        """The game of a file that lies some rows on in the list, as it is searched and sorted."""
        narrowed = not isinstance(self.listed, range) and self.is_current
        if not (narrowed and self.listed):
            return max(0, game + rows)
        row = self.listed.index(game) + rows if game in self.listed else 0
        return self.listed[max(0, min(row, len(self.listed) - 1))]

    def show_moment(self, moment: Moment) -> None:
        game, browser = moment.line.number, self.model.browser
        header = self.list.horizontalHeader()
        header.setSortIndicatorShown(browser is not None)
        header.setSectionsClickable(browser is not None)
        if browser:
            game, columns = browser.game, self._pgn_columns(browser)
        else:
            assert moment.run is not None
            columns = self._match_columns(moment.run, moment)
        self.list.show_rows(len(self.listed), columns)
        self.list.select_rows([self.listed.index(game)] if game in self.listed else [])

    def _match_columns(self, run: ChessRun, moment: Moment) -> list[Column]:
        for tool in self._tools:
            tool.hide()
        self.list.message = "No game has begun. Space plays."
        self.listed = range(run.record.game_at(run.steps) + 1 if run.steps else 0)
        side, games, colours = moment.side, run.record["games"], theme()

        @lru_cache(maxsize=128)
        def cells(game: int) -> tuple[str, str, str | None]:
            if game >= len(games):
                return "in play", "", None
            row = games.row(game)
            score = int(row["score"] if side == Side.PLAYER else 2 - row["score"])
            return (
                SCORE_WORDS[score]
                + f", {Ending(row['ending']).label}" * (self.unscaled_width >= _NARROW),
                f"{row['case_moves'][side]} of {row['moves'][side]}",
                (colours.theirs, None, colours.ours)[score],
            )

        return [
            Column("Game", partial(_numbered, edited=self.model.edits), 6, numeric=True),
            Column("As", lambda game: chess.COLOR_NAMES[color_of(side, game)].title(), 5),
            Column(moment.learner, lambda game: cells(game)[0], colour=lambda game: cells(game)[2]),
            Column("By case", lambda game: cells(game)[1], 9, numeric=True),
        ]

    def _pgn_columns(self, browser: PgnBrowser) -> list[Column]:
        database, query = browser.database, self.query(browser.database)
        total, problems = len(database.games), len(database.problems)
        self.listed = range(total)
        if query != Query():
            inputs = query, total, query.only_problems and problems, database.games.tag_edits
            found = self._found.get(inputs, partial(query.games_of, database))
            self.listed, none = found or (), "No game has all those words in its tags."
            self.list.message = self._found.message if found is None else none
        self.search.show()
        self.count.show()
        self.count.setText(
            f"{len(self.listed):,} of " * (len(self.listed) != total)
            + counted(total, "game")
            + " so far" * (not database.games.complete)
            + f", {len(self.model.edits):,} edited {_EDITED}" * bool(self.model.edits)
        )
        self.only_problems.setText(counted(problems, "problem"))
        self.only_problems.setVisible(bool(problems))
        self.check.setVisible(browser.indexing_job is None and not database.all_checked)
        columns = _file_columns(database, self.listed, surnames=self.unscaled_width < _WIDE)
        return columns if self.unscaled_width >= _WIDE else columns[:-1]

    def _sort(self, column: int, descending: bool) -> None:
        self._order = _SORT_TAGS[column], descending
        self.invalidate()

    def _check(self) -> None:
        if browser := self.model.browser:
            browser.index()
            self.invalidate()

    def _leave_search(self) -> None:
        self.list.setFocus()
        if self.listed:
            self.visit_game(self.listed[0])


def _numbered(game: int, edited: Container[int]) -> str:
    return f"{_EDITED} " * (game in edited) + f"{game + 1:,}"


def _file_columns(database: PgnDatabase, listed: Sequence[int], *, surnames: bool) -> list[Column]:
    tags = lru_cache(maxsize=128)(lambda row: database.games.tags(listed[row]))

    def tag(name: str, row: int) -> str:
        return str(tags(row).get(name, "").strip("?. "))

    def player(colour: str, row: int) -> str:
        return tag(colour, row).partition(",")[0] if surnames else tag(colour, row)

    def number(row: int) -> str:
        game = listed[row]
        return "! " * (game in database.problems) + _numbered(game, database.games.edits)

    def alarm(row: int) -> str | None:
        return theme().error if listed[row] in database.problems else None

    return [
        Column(
            "Game", number, max(6, len(f"{len(database.games):,}") + 2), numeric=True, colour=alarm
        ),
        Column("White", partial(player, "White")),
        Column("Black", partial(player, "Black")),
        Column("Result", lambda row: spell_result(tag("Result", row)), 4),
        Column("Year", lambda row: tag("Date", row)[:4], 4),
        Column("Event", partial(tag, "Event"), colour=lambda _: theme().muted),
    ]
