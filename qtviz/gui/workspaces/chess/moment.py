"""The moment that the cursor shows in a game, played here or imported."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import chess

from qtviz.chess.lines import Line, Place
from qtviz.chess.played import ChessRun, learner_side, to_move
from qtviz.chess.schema import Side
from qtviz.chess.settings import PLAYERS, PlayerName
from qtviz.chess.why import Why, why
from qtviz.gui.widgets.squares import Arrow


class Advice(NamedTuple):
    """What an engine makes of a position."""

    board: chess.Board
    arrows: Sequence[Arrow]
    white_share: float
    """How much of the evaluation bar is White's, 0 to 1."""
    label: str


@dataclass(frozen=True, eq=False)
class Moment:
    line: Line
    cursor: int
    run: ChessRun | None = None
    """None for an imported game."""

    @property
    def ply(self) -> int:
        return max(0, min(self.cursor - self.line.first_cursor, len(self.line.moves)))

    @property
    def place(self) -> Place:
        return Place(self.line, self.ply)

    @property
    def over(self) -> bool:
        return self.cursor >= self.line.last_cursor and self.line.result != "*"

    @cached_property
    def board(self) -> chess.Board:
        return self.line.board(self.ply)

    @cached_property
    def why(self) -> Why | None:
        return why(self.run, self.cursor) if self.run else None

    @cached_property
    def mover(self) -> PlayerName | None:
        """Who moves next in a run; None between games."""
        return to_move(self.run, self.cursor) if self.run else None

    @cached_property
    def sides(self) -> tuple[PlayerName, ...]:
        """The player and the opponent, in a run."""
        return self.run.settings_at(self.cursor).sides if self.run else ()

    @cached_property
    def side(self) -> Side:
        """Whose results and case use are shown."""
        return learner_side(self.run.settings_at(self.cursor)) if self.run else Side.PLAYER

    @property
    def learner(self) -> str:
        return PLAYERS[self.sides[self.side]].label
