"""Compiles the chess kernels."""

import chess

from qtviz.chess.annotate import pgn_text
from qtviz.chess.game import CHESS, begin
from qtviz.chess.learning import ForeignGame, learn
from qtviz.chess.notation import parsed
from qtviz.chess.search import perft, top_moves
from qtviz.chess.settings import ChessSettings
from qtviz.runs.runner import Runner


def warm() -> None:
    runner = Runner(CHESS, begin(ChessSettings()))
    runner.advance(2)
    Runner(CHESS, runner.run)
    pgn_text(runner.run, 0)
    board = chess.Board()
    parsed(board, ["e4"])
    top_moves([board], 1)
    perft(board, 1)
    learn([ForeignGame(board, [chess.Move(chess.E2, chess.E4)], "1-0")])
