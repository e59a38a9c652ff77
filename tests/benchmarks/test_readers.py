"""Reading people's files, beside the one-liner that they would otherwise write."""

import io
import json
import pickle
import random
import subprocess
import sys
import threading
import time

import chess
import chess.pgn
import numpy as np
import pandas as pd
import pytest

import qtviz
from qtviz.chess.annotate import pgn_game
from qtviz.files.exports.games import write_pgn
from qtviz.files.pgn.collection import GameCollection, open_pgn, summarize
from qtviz.files.tables.reader import read_tables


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


@pytest.mark.parametrize("count", [10, 2000])
def test_a_folder_of_arrays(versus, tmp_path, count):
    for number, table in enumerate(np.random.default_rng(0).normal(size=(count, 27, 27))):
        np.save(tmp_path / f"q{number}.npy", table)
    versus(
        f"Read a folder of {count:,} .npy tables",
        lambda: read_tables([tmp_path]),
        {"numpy.load": lambda: np.stack([np.load(path) for path in sorted(tmp_path.iterdir())])},
    )


@pytest.mark.filterwarnings("ignore::DeprecationWarning:pandas")
@pytest.mark.parametrize("states", [500, 50_000])
@pytest.mark.parametrize("suffix", ["csv", "xlsx", "json", "pkl"])
def test_a_labelled_table(versus, tmp_path, suffix, states):
    values = np.random.default_rng(0).normal(size=(states, 6))
    frame = pd.DataFrame(values, [f"s{number}" for number in range(states)], list("uvwxyz"))
    path = tmp_path / f"q.{suffix}"
    write, read = {
        "csv": (frame.to_csv, lambda: pd.read_csv(path, index_col=0)),
        "xlsx": (frame.to_excel, lambda: pd.read_excel(path, index_col=0, engine="calamine")),
        "json": (
            lambda path: path.write_text(json.dumps(frame.to_dict("index"))),
            lambda: pd.read_json(path, orient="index", precise_float=True),
        ),
        "pkl": (
            lambda path: path.write_bytes(
                pickle.dumps(dict(zip(frame.index, values, strict=True)))
            ),
            lambda: pd.DataFrame.from_dict(pd.read_pickle(path), orient="index"),
        ),
    }[suffix]
    write(path)
    versus(f"Read {states:,}×6 from .{suffix}", lambda: read_tables([path]), {"pandas": read})


@pytest.mark.parametrize("states", [500, 50_000])
def test_the_command_on_a_table(versus, tmp_path, states):
    path = tmp_path / "q.csv"
    pd.DataFrame(np.random.default_rng(0).normal(size=(states, 6))).to_csv(path)
    plain = "import sys, pandas; pandas.read_csv(sys.argv[1], index_col=0)"
    versus(
        f"qtviz info on {states:,}×6 from .csv",
        running("-m", "qtviz", "info", path, "--json"),
        {"pandas": running("-c", plain, path)},
    )
