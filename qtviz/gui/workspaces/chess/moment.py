"""The game on the board, played here or imported, and the moment that the cursor shows in it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import chess

from qtviz.chess.layout import Side, Source
from qtviz.chess.played import ChessRun, board_at, learner_side, names_in, outcome_of, to_move
from qtviz.chess.settings import PLAYERS, PlayerName
from qtviz.chess.why import Why, why
from qtviz.files.pgn.game import ImportedGame
from qtviz.files.pgn.movetext import Annotation


@dataclass(eq=False)
class Line:
    """A game's moves. Ply n is the nth move, and ply 0 the starting position.

    Positions and notation are worked out on demand, on one board: they are for the GUI thread.
    """

    number: int
    """Counted from 0."""
    start: chess.Board
    moves: Sequence[chess.Move]
    names: tuple[str, str]
    """By colour: Black's, then White's."""
    result: str
    _walker: chess.Board
    first_cursor: int = 1
    """The cursor that shows ply 0."""
    ending: str = ""
    sources: Sequence[Source] = ()
    notes: Mapping[int, Annotation] = field(default_factory=dict)
    imported: ImportedGame | None = None
    _sans: dict[int, str] = field(default_factory=dict)

    @property
    def offset(self) -> int:
        """The plies before its start, counted from White's first move."""
        return self.start.ply()

    @property
    def outcome(self) -> str:
        """Such as "1–0, checkmate"; empty while there is no result."""
        parts = [spell_result(self.result), self.ending] if self.result != "*" else []
        return ", ".join(filter(None, parts))

    def board(self, ply: int) -> chess.Board:
        return self._walk_to(ply).copy(stack=False)

    def san(self, ply: int) -> str:
        if ply not in self._sans:
            self._sans[ply] = self._walk_to(ply - 1).san(self.moves[ply - 1])
        return self._sans[ply]

    def label(self, ply: int) -> str:
        """Such as "12… Nf6"."""
        move, black = divmod(self.offset + ply - 1, 2)
        return f"{move + 1}{'…' if black else '.'} {self.san(ply)}"

    def _walk_to(self, ply: int) -> chess.Board:
        walker = self._walker
        while len(walker.move_stack) > ply:
            walker.pop()
        for move in self.moves[len(walker.move_stack) : ply]:
            walker.push(move)
        return walker


def spell_result(result: str) -> str:
    return result.replace("1/2", "½").replace("-", "–")


def played_line(run: ChessRun, game: int) -> Line:
    span = run.record.game_span(game)
    board, (result, ending) = board_at(run, span.stop), outcome_of(run, game)
    sources = run.record["steps"].column("source", span.start + 1, span.stop).tolist()
    return Line(
        game,
        chess.Board(),
        tuple(board.move_stack),
        names_in(run, game),
        result,
        board,
        first_cursor=span.start + 1,
        ending=ending,
        sources=[Source(source) for source in sources],
    )


def imported_line(game: ImportedGame) -> Line:
    def name(colour: str) -> str:
        elo = game.tags.get(f"{colour}Elo", "")
        known = game.tags.get(colour, "").strip("? ")
        return (known or colour) + (f" ({elo})" if elo.isdigit() else "")

    return Line(
        game.number - 1,
        game.start,
        game.moves,
        (name("Black"), name("White")),
        game.result,
        game.start.copy(stack=False),
        notes=game.annotations,
        imported=game,
    )


@dataclass(frozen=True, eq=False)
class Moment:
    line: Line
    cursor: int
    run: ChessRun | None = None
    """None for an imported game."""

    @property
    def ply(self) -> int:
        return max(0, self.cursor - self.line.first_cursor)

    @property
    def over(self) -> bool:
        return self.ply == len(self.line.moves) and self.line.result != "*"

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
