import chess
import chess.pgn
import numpy as np
import pytest

from qtviz.chess.advantage import advantage


def leads(sans, fen=chess.STARTING_FEN):
    board = chess.Board(fen)
    return advantage(board.copy(), [board.push_san(san) for san in sans.split()]).tolist()


@pytest.mark.parametrize(
    ("sans", "expected"),
    [
        ("e4 d5 exd5 Qxd5 Nc3", [0] * 6),
        ("e4 d5 exd5", [0] * 4),
        ("e4 e5 Nf3 Nc6 Bb5 a6 Bxc6", [0] * 8),
        ("e4 e5 d4 exd4 Bc4 Bc5 Nf3 d6 O-O", [0] * 4 + [-1] * 6),
        ("d4 e5 dxe5 Bb4+ Bd2 Bxd2+ Qxd2 a6", [0] * 3 + [1] * 6),
        ("d4 d5 c4 dxc4 Qa4+ c6 Qxc4 e6", [0] * 9),
        ("e4 d5 exd5 Qxd5 Qf3 Qxf3 Nxf3", [0] * 8),
        ("e4 d5 Qh5 dxe4 Qxh7 Rxh7 a3", [0] * 4 + [-1] + [-9] * 3),
        ("e4 -- d4", [0] * 4),
    ],
)
def test_an_exchange_shows_only_what_it_wins(sans, expected):
    assert leads(sans) == expected


def test_black_may_start():
    assert leads("Rxd1+ Kxd1 Kd7", "3rk3/8/8/8/8/8/8/3QK3 b - - 0 1") == [4, 0, 0, 0]


def test_masters_games_have_no_spikes(real_data):
    with (real_data / "pgn" / "kasparov-deep-blue-1997.pgn").open() as file:
        games = list(iter(lambda: chess.pgn.read_game(file), None))
    assert len(games) == 6
    for game in games:
        steps = np.diff(advantage(game.board(), list(game.mainline_moves())))
        assert not (steps[:-1] * steps[1:] < -1).any()
