"""A game's inaccuracies, mistakes and blunders, judged by the winning chances that they lose."""

from collections.abc import Iterable, Iterator
from itertools import islice, tee
from typing import NamedTuple

import chess
from chess.engine import Cp

from qtviz.chess.analysis import EnginePool, Evaluation
from qtviz.chess.pgn.game import ImportedGame
from qtviz.chess.winning_chances import Severity, chances_lost
from qtviz.runs.progress import Progress

_TASK_PLIES = 16


class JudgedMove(NamedTuple):
    before: Evaluation
    after: Evaluation
    loss: float
    """Of the mover's winning chances, in percentage points."""

    @property
    def severity(self) -> Severity | None:
        return max((each for each in Severity if self.loss >= each), default=None)


def judged(
    mover: chess.Color, move: chess.Move, before: Evaluation, after: Evaluation
) -> JudgedMove:
    """The engine's own choice loses nothing, even if it sees more once the move is made."""
    blameless = not move or not before.moves or move == before.moves[0]
    return JudgedMove(
        before, after, 0.0 if blameless else chances_lost(mover, before.score, after.score)
    )


def played(board: chess.Board, move: chess.Move) -> chess.Board:
    """A new board with the move made, and as much history as a repetition could need."""
    after = board.copy(stack=board.halfmove_clock)
    after.push(move)
    if not move:
        after.clear_stack()  # UCI has no null move
    return after


def judge_games(
    engines: EnginePool, games: Iterable[ImportedGame], progress: Progress
) -> Iterator[list[JudgedMove]]:
    """The moves of each game in turn. Progress is the share done of the present game."""
    share, (planned, finished) = 0.0, tee(games)
    tasks = (task for game in planned for task in _tasks(game))
    results = engines.evaluate(tasks, lambda: progress(share))
    for game in finished:
        found: list[Evaluation] = []
        for part in islice(results, len(game.moves) // _TASK_PLIES + 1):
            found += reversed(part)
            share = len(found) / (len(game.moves) + 1) % 1
        if game.result == "1/2-1/2" and _ends_in_claim(game):
            found[-1] = Evaluation(Cp(0))
        yield [
            judged(game.start.turn != bool(ply % 2), move, found[ply], found[ply + 1])
            for ply, move in enumerate(game.moves)
        ]


def _tasks(game: ImportedGame) -> list[list[chess.Board]]:
    """Each goes backwards, so that the engine meets a position already knowing what followed."""
    boards = [game.start.copy(stack=False)]
    for move in game.moves:
        boards.append(played(boards[-1], move))
    return [boards[ply : ply + _TASK_PLIES][::-1] for ply in range(0, len(boards), _TASK_PLIES)]


def _ends_in_claim(game: ImportedGame) -> bool:
    """Whether its last position is drawn by repetition or the fifty-move rule."""
    board = game.start.copy(stack=False)
    for move in game.moves:
        board.push(move)
    return board.is_repetition() or board.is_fifty_moves()
