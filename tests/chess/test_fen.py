import random

import chess
import pytest

from qtviz.chess.fen import read_positions
from qtviz.runs.errors import FileError

KINGS = "4k3/8/8/8/8/8/8/4K2R"


def read(tmp_path, text):
    path = tmp_path / "positions.epd"
    path.write_text(text, "utf-8")
    return read_positions(path)


@pytest.mark.parametrize(
    ("line", "fen"),
    [
        (f"{KINGS} w K - 3 40", f"{KINGS} w K - 3 40"),
        (f"{KINGS} w K - 0 1 ;D1 15 ;D2 66", f"{KINGS} w K - 0 1"),
        (f'{KINGS} w K - bm Rh8+; id "a";', f"{KINGS} w K -"),
        (f"{KINGS} w K -;D1 15", f"{KINGS} w K -"),
        (f'  "{KINGS}\tw  K - 0 1",mate', f"{KINGS} w K - 0 1"),
        ("4k3/8/8/3pP3/8/8/8/4K3 w – d6 0 1", "4k3/8/8/3pP3/8/8/8/4K3 w - d6 0 1"),
        (f"{KINGS} b", f"{KINGS} b"),
    ],
)
def test_a_line_gives_its_fen_and_board(tmp_path, line, fen):
    assert read(tmp_path, f"# title\n\n{line}\n  \n") == [(fen, chess.Board(fen))]


def test_rights_that_the_pieces_rule_out_are_dropped(tmp_path):
    [(_, board)] = read(tmp_path, f"{KINGS} w KQkq e6 0 1")
    assert (board.castling_rights, board.ep_square) == (chess.BB_H1, None)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("hello", "does not start with"),
        ("4k3/8/8 w - -", "rows"),
        ("8/8/8/8/8/8/8/4K3 w - -", "king is missing"),
        ("4k2R/8/8/8/8/8/8/4K3 w - -", "just moved is in check"),
        ("P3k3/8/8/8/8/8/8/4K3 w - -", "pawn stands"),
        ("k7/pp6/8/8/8/QQQQQQQQ/QQQQQQQQ/K7 w - -", "more than 16"),
        (f"{KINGS} w K e9 0 1", "'e9'"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, cause):
    with pytest.raises(FileError, match=f"positions.epd, line 3, .*{cause}"):
        read(tmp_path, f"{chess.STARTING_FEN}\n\n{line}\n")


def test_a_file_without_positions_is_refused(tmp_path):
    with pytest.raises(FileError, match="no positions"):
        read(tmp_path, "# nothing\n")


def test_random_positions_read_back(tmp_path):
    rng, board, boards = random.Random(0), chess.Board(), []
    while len(boards) < 150 and not board.is_game_over():
        board.push(rng.choice(list(board.legal_moves)))
        boards.append(board.copy(stack=False))
    text = "\n".join(rng.choice([each.fen(), each.epd() + " id x;"]) for each in boards)
    assert [found.epd() for _, found in read(tmp_path, text)] == [each.epd() for each in boards]
