"""The games of a run, move by move. Games and plies are counted from 0."""

import chess

from qtviz.chess.encoding import color_of, legal_move
from qtviz.chess.schema import Ending, Side, Source
from qtviz.chess.settings import PLAYERS, ChessSettings, PlayerName
from qtviz.runs.errors import FileError
from qtviz.runs.run import Run
from qtviz.runs.table import Rows

ChessRun = Run[ChessSettings]

RESULTS = ("0-1", "1/2-1/2", "1-0")
"""By White's score in half points."""


def learner_side(settings: ChessSettings) -> Side:
    """Whose cases are meant when no side is named: the player's, unless only the other learns."""
    player, opponent = (PLAYERS[name].learns for name in settings.sides)
    return Side.OPPONENT if opponent and not player else Side.PLAYER


def checked_move(run: ChessRun, board: chess.Board, code: int) -> chess.Move:
    """A move of the record, which must be legal on `board`."""
    if (move := legal_move(board, int(code))) is None:
        raise FileError(f"{run.name} is damaged: it holds a move that is illegal in {board.fen()}.")
    return move


def move_rows(run: ChessRun, game: int, cursor: int | None = None) -> Rows:
    """The steps of a game's moves, or of those before `cursor`."""
    span = run.record.game_span(game)
    rows = run.record["steps"].read(span.start + 1, span.stop if cursor is None else cursor)
    return rows[:-1] if len(rows) and rows["source"][-1] == Source.END else rows


def board_at(run: ChessRun, cursor: int) -> chess.Board:
    """The position when `cursor` steps had been played, with its game's moves on the stack."""
    board = chess.Board()
    for code in move_rows(run, run.record.game_at(cursor), cursor)["move"].tolist():
        board.push(checked_move(run, board, code))
    return board


def to_move(run: ChessRun, cursor: int) -> PlayerName | None:
    """Who makes the step after `cursor`; None if that step opens a game."""
    game = run.record["games"].count_before(cursor)
    plies = cursor - run.record.game_span(game).start - 1
    return None if plies < 0 else run.settings_at(cursor).sides[(game + plies) % 2]


def names_in(run: ChessRun, game: int) -> tuple[str, str]:
    """Who had Black and who had White when a game ended, or has now."""
    span = run.record.game_span(game)
    player, opponent = run.settings_at(max(span.start, span.stop - 1)).sides
    black, white = (opponent, player) if color_of(Side.PLAYER, game) else (player, opponent)
    return PLAYERS[black].label, PLAYERS[white].label


def outcome_of(run: ChessRun, game: int) -> tuple[str, str]:
    """A game's result as in PGN, and how it ended; "*" and nothing until it is over."""
    if game >= len(run.record["games"]):
        return "*", ""
    row = run.record["games"].row(game)
    results = RESULTS if color_of(Side.PLAYER, game) else RESULTS[::-1]
    return results[row["score"]], Ending(row["ending"]).label
