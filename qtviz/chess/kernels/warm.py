"""Compiles the chess kernels."""

import chess

from qtviz.chess.game import CHESS, begin
from qtviz.chess.learning import ExternalGame, learn
from qtviz.chess.notation import read_sans
from qtviz.chess.pgn_export import pgn_text
from qtviz.chess.search import expected_line, tied_moves, top_moves
from qtviz.chess.settings import ChessSettings
from qtviz.runs.runner import Runner


def warm() -> None:
    runner = Runner(CHESS, begin(ChessSettings()))
    runner.advance(2)
    Runner(CHESS, runner.run)
    pgn_text(runner.run, 0)
    board = chess.Board()
    read_sans(board, ["e4"])
    expected_line(board, top_moves([board], 1)[0][0], 1, "material")
    tied_moves(board, 1, "material")
    learn([ExternalGame(board, [chess.Move(chess.E2, chess.E4)], "1-0")])
