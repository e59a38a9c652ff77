"""A chess game to step through: its moves, the notes on them, and variations that branch off."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import chess

from qtviz.chess.encoding import material, position_of
from qtviz.chess.played import ChessRun, board_at, move_rows, names_in, outcome_of
from qtviz.chess.schema import Ending, Source

if TYPE_CHECKING:
    from chess.engine import Score

Stroke = tuple[chess.Square, chess.Square, str]
"""An arrow's tail, head and colour. One from a square to itself is a ring."""


class Note(NamedTuple):
    """What a file says about a move."""

    comment: str = ""
    glyphs: str = ""
    """What follows the move, such as "!? +="."""
    clock: str = ""
    evaluation: Score | None = None
    """From White's side."""
    drawn: Sequence[Stroke] = ()


_NO_NOTE = Note()


@dataclass(eq=False)
class Line:
    """A game or a variation. Ply n is its nth move, and ply 0 its starting position.

    Positions and notation are worked out on demand, on one board, so one thread at a time uses it.
    """

    start: chess.Board
    moves: list[chess.Move] = field(default_factory=list)
    number: int = 0
    """The game's, counted from 0."""
    names: tuple[str, str] = ("Black", "White")
    """By colour."""
    result: str = "*"
    ending: str = ""
    first_cursor: int = 1
    """The cursor that shows ply 0."""
    sources: Sequence[Source] = ()
    tags: Mapping[str, str] = field(default_factory=dict)
    problem: str = ""
    """Why a file's game could not be read to its end."""
    notes: dict[int, Note] = field(default_factory=dict)
    variations: dict[int, list[Line]] = field(default_factory=dict)
    """By ply: the lines that have another move in its place. Each has at least one move."""
    fork: Place | None = None
    """Where a variation leaves its parent."""
    address: tuple[tuple[int, int], ...] = ()
    """Where a variation is written: at each depth, after which ply and how many others."""
    movetext: str = ""
    """The PGN that a game's notes and variations were read from."""
    played: bool = False
    """Whether its moves are a match's record."""
    explored: bool = False
    """Whether no cursor stands for its moves, as on the board of a learned case base."""
    sans: dict[int, str] = field(default_factory=dict)
    """By ply, as far as they have been worked out."""

    @cached_property
    def offset(self) -> int:
        """The plies before its start, counted from White's first move."""
        return self.start.ply()

    @property
    def outcome(self) -> str:
        """Such as "1–0, checkmate"; empty while there is no result."""
        parts = [spell_result(self.result), self.ending] if self.result != "*" else []
        return ", ".join(filter(None, parts))

    @property
    def last_cursor(self) -> int:
        """A resignation or an agreed draw is a step after the last move."""
        conceded = self.ending in (Ending.RESIGNATION.label, Ending.AGREEMENT.label)
        return self.first_cursor + len(self.moves) + conceded

    def note(self, ply: int) -> Note:
        return self.notes.get(ply, _NO_NOTE)

    def board(self, ply: int) -> chess.Board:
        return self._board_at(ply).copy(stack=False)

    def san(self, ply: int) -> str:
        if ply not in self.sans:
            self.sans[ply] = self._board_at(ply - 1).san(self.moves[ply - 1])
        return self.sans[ply]

    def label(self, ply: int) -> str:
        """Such as "12… Nf6"."""
        move, black = divmod(self.offset + ply - 1, 2)
        return f"{move + 1}{'…' if black else '.'} {self.san(ply)}"

    def find(self, path: Sequence[chess.Move], like: Line | None = None) -> Place:
        """Where moves lead from the start, as far as the game has them.

        Of several such places it takes the one that is written where `like` is, or else the first.
        """
        places = [Place(self, 0)]
        for move in path:
            if not (
                on := [each for at in places for each in at.continuations if each.move == move]
            ):
                break
            places = on
        return next((at for at in places if like and at.line.address == like.address), places[0])

    @cached_property
    def _board(self) -> chess.Board:
        return self.start.copy(stack=False)

    def _board_at(self, ply: int) -> chess.Board:
        board = self._board
        while len(board.move_stack) > ply:
            board.pop()
        for move in self.moves[len(board.move_stack) : ply]:
            board.push(move)
        return board


class Place(NamedTuple):
    """The position after some plies of a line. A variation's own ply 0 is its `fork`."""

    line: Line
    ply: int

    @property
    def board(self) -> chess.Board:
        return self.line.board(self.ply)

    @property
    def previous(self) -> Place:
        """The place before the last move; the start has itself."""
        fork = self.line.fork
        return fork if fork and self.ply == 1 else Place(self.line, max(0, self.ply - 1))

    @property
    def anchor(self) -> Place:
        """The last place of the main line on the way here."""
        return self.line.fork.anchor if self.line.fork else self

    @property
    def continuations(self) -> list[Place]:
        """The places one move on: in this line first, then in its variations."""
        line, ply = self.line, self.ply + 1
        others = [Place(variation, 1) for variation in line.variations.get(ply, ())]
        return [Place(line, ply), *others] if ply <= len(line.moves) else others

    @property
    def alternatives(self) -> list[Place]:
        """The places after the other moves that were given for the last, from the next one on."""
        every = self.previous.continuations if self.ply else [self]
        own = every.index(self)
        return every[own + 1 :] + every[:own]

    @property
    def move(self) -> chess.Move | None:
        """The one that led here."""
        return self.line.moves[self.ply - 1] if self.ply else None

    @property
    def path(self) -> list[chess.Move]:
        """The moves from the start of the game."""
        return (self.line.fork.path if self.line.fork else []) + self.line.moves[: self.ply]

    def after(self, move: chess.Move) -> Place | None:
        """Where a move leads, if it is given here or in a variation that repeats the last move."""
        twins = [self, *(other for other in self.alternatives if other.move == self.move)]
        return next((each for at in twins for each in at.continuations if each.move == move), None)


def material_lead(board: chess.Board) -> int:
    """White's, in pawns."""
    return material(position_of(board)) * (1 if board.turn else -1)


def spell_result(result: str) -> str:
    return result.replace("1/2", "½").replace("-", "–")


def played_line(run: ChessRun, game: int) -> Line:
    """A match's game, as far as it has been played."""
    span = run.record.game_span(game)
    return Line(
        chess.Board(),
        board_at(run, span.stop).move_stack,
        game,
        names_in(run, game),
        *outcome_of(run, game),
        first_cursor=span.start + 1,
        played=True,
        sources=[Source(source) for source in move_rows(run, game)["source"].tolist()],
    )
