"""Reading and writing PGN, beside python-chess."""

import io
import random
import subprocess
import sys
import threading
import time

import chess
import chess.pgn
import numpy as np
import pytest

import qtviz
from qtviz.chess.annotate import pgn_game
from qtviz.files.exports.games import write_pgn
from qtviz.files.pgn.collection import GameCollection, open_pgn, summarize


def running(*arguments):
    return lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


@pytest.fixture(scope="module")
def fifty_games():
    rng, games = random.Random(0), []
    for number in range(50):
        board = chess.Board()
        while board.ply() < 80 and not board.is_game_over():
            board.push(rng.choice(list(board.legal_moves)))
        game = chess.pgn.Game.from_board(board)
        game.headers.update(White=f"Réti {number}", Black="Engine", WhiteElo="2400", ECO="A00")
        games.append(f"{game}\n\n")
    return "".join(games)


@pytest.mark.parametrize("count", [50, 1000])
def test_play_through_games(versus, fifty_games, count):
    text = fifty_games * (count // 50)

    def plain():
        file = io.StringIO(text)
        return [game.end().ply() for game in iter(lambda: chess.pgn.read_game(file), None)]

    versus(
        f"Play through {count:,} PGN games",
        lambda: summarize(GameCollection.from_text(text, "games")),
        {"chess.pgn.read_game": plain},
    )


def test_the_command_on_a_long_pgn(versus, fifty_games, tmp_path):
    path = tmp_path / "games.pgn"
    path.write_text(fifty_games * 200, "utf-8")
    plain = "import sys, chess.pgn\nf = open(sys.argv[1])\nwhile chess.pgn.read_game(f): pass"
    versus(
        "qtviz info on 10,000 PGN games",
        running("-m", "qtviz", "info", path, "--json"),
        {"chess.pgn.read_game": running("-c", plain, path)},
    )


def test_writing_a_match(versus, tmp_path):
    run = qtviz.play_chess(player="mace2", opponent="abr", games=50, seed=0).run
    games = [pgn_game(run, number) for number in range(50)]
    versus(
        "Write 50 games as PGN",
        lambda: write_pgn(run, tmp_path / "match.pgn"),
        {"python-chess, from games already built": lambda: list(map(str, games))},
    )


def test_a_large_pgn(versus, figure, fifty_games, tmp_path):
    path = tmp_path / "games.pgn"
    path.write_text(fifty_games * 2000, "utf-8", newline="\r\n")

    def headers():
        with path.open(encoding="utf-8") as file:
            return list(iter(lambda: chess.pgn.read_headers(file), None))

    versus("First game of a 100,000-game PGN", lambda: open_pgn(path).game(0))
    versus(
        "List 100,000 PGN games",
        lambda: open_pgn(path).index_all(),
        {"chess.pgn.read_headers": headers},
    )

    games, delays = open_pgn(path), []
    worker = threading.Thread(target=games.index_all, kwargs={"pause": 0.001})
    worker.start()
    while worker.is_alive():
        start = time.perf_counter()
        time.sleep(0.002)
        delays.append(time.perf_counter() - start - 0.002)
    figure(
        "Delay to another thread meanwhile", f"99% within {np.percentile(delays, 99) * 1e3:.1f} ms"
    )
    versus("Search the tags of 100,000 games", lambda: games.search("reti 17"))
