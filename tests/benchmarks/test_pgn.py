"""Reading and writing PGN, beside python-chess."""

import random
import subprocess
import sys

import chess
import chess.pgn
import pytest

import qtviz
from qtviz.chess.pgn.collection import open_pgn
from qtviz.chess.pgn.format import write_pgn

REAL = ["alekhine.pgn", "world-championship-matches.pgn", "kasparov-deep-blue-1997.pgn"]

READ_ALL = """
import sys, chess.pgn
with open(sys.argv[1], encoding="utf-8", errors="replace") as file:
    while chess.pgn.read_game(file):
        pass
"""


def running(*arguments):
    return lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


def each(read, path):
    with path.open(encoding="utf-8", errors="replace") as file:
        yield from iter(lambda: read(file), None)


def listed(path):
    games = open_pgn(path)
    games.index_all()
    return games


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


@pytest.fixture
def path(request, fifty_games, tmp_path):
    """A file of so many random games, or the real file of this name."""
    if isinstance(request.param, str):
        return request.getfixturevalue("real_data") / "pgn" / request.param
    path = tmp_path / f"{request.param:,} PGN games.pgn"
    path.write_text(fifty_games * (request.param // 50), "utf-8", newline="\r\n")
    return path


@pytest.mark.parametrize("path", [50, 1000, *REAL], indirect=True)
def test_play_through_games(versus, path):
    versus(
        f"Play through {path.stem}",
        lambda: [game.result for game in open_pgn(path).games()],
        {"chess.pgn.read_game": lambda: [game.errors for game in each(chess.pgn.read_game, path)]},
    )


@pytest.mark.parametrize("path", [50, 10_000, REAL[0]], indirect=True)
def test_the_command(versus, path):
    versus(
        f"qtviz info on {path.stem}",
        running("-m", "qtviz", "info", path, "--json"),
        {"chess.pgn.read_game": running("-c", READ_ALL, path)},
    )


@pytest.mark.parametrize("path", [50, 100_000, *REAL], indirect=True)
def test_listing(versus, path):
    def found():
        games = each(chess.pgn.read_headers, path)
        return [at for at, tags in enumerate(games) if "17" in " ".join(tags.values()).lower()]

    versus(
        f"List {path.stem}",
        lambda: listed(path),
        {"chess.pgn.read_headers": lambda: list(each(chess.pgn.read_headers, path))},
    )
    versus(
        f"List and search {path.stem}",
        lambda: listed(path).search("17"),
        {"chess.pgn.read_headers": found},
    )


@pytest.mark.parametrize("path", [100_000], indirect=True)
def test_a_large_file(versus, path):
    games = listed(path)
    versus(f"The first of {path.stem}", lambda: open_pgn(path).game(0))
    versus(f"Search {path.stem} again", lambda: games.search("reti 17"))


@pytest.mark.parametrize(("opponent", "count"), [("abr", 50), ("ab", 2000)])
def test_writing_a_match(versus, tmp_path, opponent, count):
    run = qtviz.play_chess(player="mace2", opponent=opponent, games=count, seed=0).run
    write_pgn(run, path := tmp_path / "match.pgn")
    games = list(each(chess.pgn.read_game, path))
    versus(
        f"Write {count:,} games as PGN",
        lambda: write_pgn(run, path),
        {"python-chess, from games already built": lambda: list(map(str, games))},
    )
