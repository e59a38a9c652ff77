"""Why a move was played, read from the record."""

import math
from dataclasses import dataclass

import chess

from qtviz.chess.encoding import Position, board_of, differences, move_of, position_in, position_of
from qtviz.chess.patterns import ScoredMove, patterns_at, score_moves
from qtviz.chess.played import ChessRun, board_at, checked_move
from qtviz.chess.schema import MATE, TENTHS, Side, Source
from qtviz.chess.search import expected_line
from qtviz.chess.settings import MAX_PLIES, Evaluation, PlayerName
from qtviz.chess.summary import first_win


@dataclass(frozen=True)
class Candidate:
    """A matching case, as it was when the move was chosen."""

    case: int
    move: chess.Move
    rating: float
    draw: float | None
    """The random number that its rating had to beat; None if an earlier case was chosen."""
    chosen: bool
    position: Position
    exact: bool
    differing: chess.SquareSet
    """Empty for an exact match, and for a near one that differs only in its rights."""

    @property
    def board(self) -> chess.Board:
        """The stored position."""
        return board_of(self.position)


@dataclass(frozen=True)
class Why:
    step: int
    board: chess.Board
    """The position before the move."""
    move: chess.Move
    side: Side
    player: PlayerName
    source: Source
    candidates: tuple[Candidate, ...]
    """In the order in which they were tried."""
    tied: tuple[chess.Move, ...]
    """The search's best moves, if it ran."""
    value: int | None
    """The search's value for the mover: see `pawns` and `mate_in`."""
    depth: int
    evaluation: Evaluation
    scored: tuple[ScoredMove, ...] = ()
    """The tied moves, the best scored first, if the mover had pattern cases to score them by."""
    replayed: int | None = None
    """The won game that the move repeats."""

    @property
    def chosen(self) -> Candidate | None:
        return next((candidate for candidate in self.candidates if candidate.chosen), None)

    @property
    def pawns(self) -> float:
        """The search's value in pawns, where it ran and saw no mate."""
        return (self.value or 0) / (TENTHS if self.evaluation == "positional" else 1)

    def expected_line(self) -> list[chess.Move]:
        """The searched move and the play that gave it its value. This searches again."""
        return expected_line(self.board, self.move, self.depth, self.evaluation)

    @property
    def mate_in(self) -> int | None:
        """The moves until a mate that the search saw; negative if the mover is mated."""
        if self.value is None or (plies := MATE - abs(self.value)) > MAX_PLIES:
            return None
        return (plies + 1) // 2 * (1 if self.value > 0 else -1)


def why(run: ChessRun, cursor: int) -> Why | None:
    """The reasons for the last move before `cursor`; None at the start of a game."""
    step, record = cursor - 1, run.record
    if cursor == 0 or (row := record["steps"].row(step))["source"] == Source.START:
        return None
    if row["source"] == Source.END:
        return why(run, step)
    board = board_at(run, cursor)
    move = board.pop()
    here, candidates = position_of(board), []
    for _, case, rating, draw in record["matches"].between(step, cursor).tolist():
        stored = record["cases"].row(case)
        there = position_in(stored)
        candidates.append(
            Candidate(
                case=case,
                move=move_of(stored["move"]),
                rating=rating,
                draw=None if math.isnan(draw) else draw,
                chosen=case == int(row["case"]),
                position=there,
                exact=there == here,
                differing=chess.SquareSet(differences(here, there)),
            )
        )
    side, source = Side(row["side"]), Source(row["source"])
    value, settings = int(row["value"]) if source.is_searched else None, run.settings_at(step)
    ties = record["ties"].between(step, cursor)["move"].tolist()
    scored: tuple[ScoredMove, ...] = ()
    if value is not None and not candidates and settings.uses_patterns(side):
        tied = [checked_move(run, board, code) for code in ties]
        scored = score_moves(patterns_at(record, step, side), board, tied, value, settings)
    return Why(
        step=step,
        board=board,
        move=move,
        side=side,
        player=settings.sides[side],
        source=source,
        candidates=tuple(candidates),
        tied=tuple(map(move_of, ties)),
        value=value,
        depth=settings.depth,
        evaluation=settings.evaluation_of(side),
        scored=scored,
        replayed=first_win(run, step, side, board.turn) if source == Source.REPLAY else None,
    )
