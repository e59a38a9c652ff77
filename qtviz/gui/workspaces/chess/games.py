"""The games of a match or of a PGN file."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING

import chess
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit

from qtviz.chess.codes import color_of
from qtviz.chess.layout import Ending, Side
from qtviz.chess.played import ChessRun
from qtviz.gui.desk.derived import Derived
from qtviz.gui.widgets.controls import button, checkbox
from qtviz.gui.widgets.listing import Column, Listing
from qtviz.gui.widgets.text import label
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.chess.moment import Moment
from qtviz.gui.workspaces.chess.panel import ChessPanel
from qtviz.gui.workspaces.chess.reading import Reading
from qtviz.runs.words import counted
from qtviz.session.lines import spell_result
from qtviz.session.studying import Shelf

if TYPE_CHECKING:
    from qtviz.gui.workspaces.chess.workspace import ChessWorkspace

SCORE_WORDS = ("lost", "drew", "won")
"""By the score in half points."""


class GamesPanel(ChessPanel):
    def __init__(self, workspace: ChessWorkspace) -> None:
        self.list = Listing("Games")
        self.search = QLineEdit(placeholderText="Search (Ctrl+F)", clearButtonEnabled=True)
        self.search.setAccessibleName("Search the games")
        self.search.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.count = label("", "muted")
        self.faulty = checkbox("Problems", self.invalidate)
        self.check = button(
            "Check all", self._check, help_="Play through every game to find those with problems"
        )
        self._tools = [self.search, self.count, self.faulty, self.check]
        super().__init__(workspace, "games", "Games", self.list, tools=self._tools)
        self.listed: Sequence[int] = ()
        """The game of each row, from 0."""
        self._found: Derived[list[int]] = self.derived("Searching the games")
        self.search.textChanged.connect(lambda: self.invalidate())
        self.search.returnPressed.connect(self._leave_search)
        self.list.picked.connect(self._visit)

    def ask_search(self) -> None:
        self.bring_forward()
        self.search.show()
        self.search.setFocus()
        self.search.selectAll()

    def filtered(self, shelf: Shelf) -> Callable[[], list[int]]:
        """The work, for any thread, of finding the games that the controls ask for."""
        query, faulty = self.search.text(), self.faulty.isChecked() and bool(shelf.problems)
        if faulty:
            return lambda: [game for game in shelf.games.search(query) if game in shelf.problems]
        return partial(shelf.games.search, query)

    def show_moment(self, moment: Moment) -> None:
        game = moment.line.number
        if reading := self.workspace.reading:
            game, columns = reading.game, self._of_file(reading)
        else:
            assert moment.run is not None
            columns = self._of_match(moment.run, moment)
        self.list.show_rows(len(self.listed), columns)
        row = bisect_left(self.listed, game)
        self.list.select_rows([row] if game in self.listed[row : row + 1] else [])

    def _of_match(self, run: ChessRun, moment: Moment) -> list[Column]:
        for tool in self._tools:
            tool.hide()
        self.list.message = "No game has begun. Space plays."
        self.listed = range(run.record.game_at(run.steps) + 1 if run.steps else 0)
        side, games, colours = moment.side, run.record["games"], theme()

        @lru_cache(maxsize=128)
        def cells(game: int) -> tuple[str, str, str, str | None]:
            if game >= len(games):
                return "in play", "", "", None
            row = games.row(game)
            score = int(row["score"] if side == Side.PLAYER else 2 - row["score"])
            return (
                f"{SCORE_WORDS[score]}, {Ending(row['ending']).label}",
                str(row["moves"][side]),
                str(row["case_moves"][side]),
                (colours.theirs, None, colours.ours)[score],
            )

        return [
            Column("Game", lambda game: f"{game + 1:,}", 6, numeric=True),
            Column("As", lambda game: chess.COLOR_NAMES[color_of(side, game)].title(), 5),
            Column(moment.learner, lambda game: cells(game)[0], colour=lambda game: cells(game)[3]),
            Column("Moves", lambda game: cells(game)[1], 6, numeric=True),
            Column("By case", lambda game: cells(game)[2], 7, numeric=True),
        ]

    def _of_file(self, reading: Reading) -> list[Column]:
        shelf, query = reading.shelf, self.search.text().strip()
        total, problems = len(shelf.games), len(shelf.problems)
        faulty = self.faulty.isChecked() and problems
        listed: Sequence[int] = range(total)
        if query or faulty:
            find = self.filtered(shelf)
            found = self._found.get((query, total, faulty), lambda _: find(), about=reading.pgn.id)
            listed, none = found or (), "No game has all those words in its tags."
            self.list.message = self._found.message if found is None else none
        self.listed = listed
        self.search.show()
        self.count.show()
        self.count.setText(
            f"{len(listed):,} of " * (len(listed) != total)
            + counted(total, "game")
            + " so far" * (not shelf.games.complete)
        )
        self.faulty.setText(counted(problems, "problem"))
        self.faulty.setVisible(bool(problems))
        self.check.setVisible(reading.surveying is None and not shelf.wholly_checked)
        tags = lru_cache(maxsize=128)(lambda row: shelf.games.tags(listed[row]))

        def tag(name: str, row: int) -> str:
            return str(tags(row).get(name, "").strip("?. "))

        def number(row: int) -> str:
            return "! " * (listed[row] in shelf.problems) + f"{listed[row] + 1:,}"

        def alarm(row: int) -> str | None:
            return theme().error if listed[row] in shelf.problems else None

        return [
            Column("Game", number, 6, numeric=True, colour=alarm),
            Column("White", partial(tag, "White")),
            Column("Black", partial(tag, "Black")),
            Column("Result", lambda row: spell_result(tag("Result", row)), 5),
            Column("Year", lambda row: tag("Date", row)[:4], 4),
            Column("Event", partial(tag, "Event"), colour=lambda _: theme().muted),
        ]

    def _check(self) -> None:
        if reading := self.workspace.reading:
            reading.survey()
            self.invalidate()

    def _leave_search(self) -> None:
        self.list.setFocus()
        self._visit([0] if self.listed else [])

    def _visit(self, rows: list[int]) -> None:
        for row in rows:
            self.visit_game(self.listed[row])
