"""`qtviz annotate` beside a plain python-chess script, with the same engine and depth."""

import subprocess
import sys

import qtviz
from tests.chess.engines import STOCKFISH, needs_stockfish

PLAIN = """
import sys, chess.engine, chess.pgn
with chess.engine.SimpleEngine.popen_uci(sys.argv[3]) as engine:
    with open(sys.argv[1]) as games, open(sys.argv[2], "w") as out:
        while game := chess.pgn.read_game(games):
            board = game.board()
            for node in game.mainline():
                board.push(node.move)
                node.set_eval(engine.analyse(board, chess.engine.Limit(depth=12))["score"])
            print(game, file=out, end="\\n\\n")
"""


def running(*arguments):
    return lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


@needs_stockfish
def test_annotating(versus, real_data, tmp_path):
    games, out = real_data / "pgn" / "kasparov-deep-blue-1997.pgn", tmp_path / "out.pgn"
    options = ["--out", out, "--force", "--engine", STOCKFISH, "--depth", "12"]
    versus(
        "Annotate 6 games with Stockfish at depth 12",
        running("-m", "qtviz", "annotate", games, *options),
        {"a python-chess script": running("-c", PLAIN, games, out, STOCKFISH)},
    )


@needs_stockfish
def test_judging_cases(versus):
    match = qtviz.play_chess(games=500)
    versus("Judge the moves of 500 games", lambda: qtviz.judge_cases(match, engine=STOCKFISH))
