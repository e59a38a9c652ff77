"""A run's games as objects that are easy to assert on."""

from dataclasses import dataclass

import chess

from qtviz.chess.encoding import color_of
from qtviz.chess.played import ChessRun, checked_move, move_rows, names_in, outcome_of
from qtviz.chess.schema import Ending, Side, Source


@dataclass(frozen=True)
class PlayedMove:
    step: int
    """The cursor `step + 1` shows the position after it."""
    move: chess.Move
    san: str
    color: chess.Color
    side: Side
    source: Source
    case: int | None
    """The id of the case that it was taken from."""


@dataclass(frozen=True)
class PlayedGame:
    """A game, as far as the run has played it."""

    number: int
    player_color: chess.Color
    white: str
    black: str
    moves: tuple[PlayedMove, ...]
    result: str
    """As in PGN; "*" until the game is over."""
    ending: Ending
    score: float | None
    """The player's score, once the game is over."""


def played_game(run: ChessRun, game: int) -> PlayedGame:
    """One game; `run.record.game_at(cursor)` is the one that a cursor shows."""
    board, moves = chess.Board(), []
    for step, code, source, side, case, _ in move_rows(run, game).tolist():
        move, color = checked_move(run, board, code), board.turn
        san, taken_from = board.san_and_push(move), case if case >= 0 else None
        moves.append(PlayedMove(step, move, san, color, Side(side), Source(source), taken_from))
    (black, white), (result, _) = names_in(run, game), outcome_of(run, game)
    ending, score, color = Ending.NONE, None, color_of(Side.PLAYER, game)
    for row in run.record["games"].read(game, game + 1):
        ending, score = Ending(row["ending"]), int(row["score"]) / 2
    return PlayedGame(game, color, white, black, tuple(moves), result, ending, score)
