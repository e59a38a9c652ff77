import random
from collections import Counter

import chess
import chess.variant
import pytest

from qtviz.chess.search import top_moves
from qtviz.runs.errors import Cancelled, SettingError
from tests.chess.oracle import best_moves, count_leaves, scattered
from tests.chess.perft import perft

AWKWARD = {
    "castling past attacks": "r3k2r/8/8/1b6/6B1/8/8/R3K2R w KQkq - 0 1",
    "a rook taken at home": "r3k2r/1B6/8/8/8/8/6b1/R3K2R b KQkq - 0 1",
    "castling mates": "4rkr1/4p1p1/8/8/8/8/8/4K2R w K - 0 1",
    "en passant bares the king": "8/8/8/K2pP2r/8/8/8/7k w - d6 0 1",
    "en passant takes the checker": "8/8/8/3pP3/4K3/8/8/7k w - d6 0 1",
    "en passant along a pin": "1b5k/8/8/3pP3/8/6K1/8/8 w - d6 0 1",
    "a knight promotion mates": "6nb/5Ppk/6pp/8/8/8/8/K7 w - - 0 1",
    "a queen would stalemate": "8/k1P5/2K5/8/8/8/8/8 w - - 0 1",
    "three checks at once": "4r1k1/8/8/b7/8/5n2/8/4K2R w K - 0 1",
    "more queens than pawns allow": "QQQQQQ2/QQQQ4/8/8/8/8/K5pp/6bk b - - 0 1",
    "rights with no rook": "4k3/8/8/8/8/8/P7/4K3 w KQkq - 0 1",
}


@pytest.mark.parametrize("fen", AWKWARD.values(), ids=AWKWARD)
def test_awkward_positions_agree_with_python_chess(fen):
    for board in (chess.Board(fen), chess.Board(fen).mirror()):
        assert perft(board, 3) == count_leaves(board, 3)
        for depth in (1, 2, 3):
            assert top_moves([board], depth) == [best_moves(board, depth)]


def test_perft_from_the_start():
    assert [perft(chess.Board(), depth) for depth in range(5)] == [1, 20, 400, 8902, 197281]


def test_perft_suite(real_data):
    lines = (real_data / "perft" / "perftsuite.epd").read_text().splitlines()
    checked = Counter()
    for number, line in enumerate(lines):
        fen, *counts = line.split(";")
        for depth, leaves in (map(int, count.lstrip("D").split()) for count in counts):
            if leaves <= 10_000_000:
                assert perft(chess.Board(fen), depth) == leaves, (fen, depth)
                checked[number] += 1
    assert len(checked) == len(lines) == 127
    assert min(checked.values()) >= 4


def test_mates_in_one(real_data):
    boards = [chess.Board(fen) for fen in (real_data / "perft/mate1.fen").read_text().splitlines()]
    for board, moves in zip(boards, top_moves(boards), strict=True):
        assert moves
        assert set(moves) == set(filter(board.gives_checkmate, board.legal_moves))


def features(board):
    for move in list(board.legal_moves):
        found = {
            "castling": board.is_castling(move),
            "en passant": board.is_en_passant(move),
            "promotion": move.promotion,
        }
        board.push(move)
        found |= {"mate": board.is_checkmate(), "stalemate": board.is_stalemate()}
        board.pop()
        yield from (name for name, present in found.items() if present)


@pytest.mark.parametrize(("depth", "count", "pieces"), [(1, 300, 12), (2, 200, 8), (3, 70, 4)])
def test_top_moves_are_those_of_plain_minimax(depth, count, pieces):
    rng = random.Random(depth)
    boards = [scattered(rng, pieces) for _ in range(count)]
    seen = {feature for board in boards for feature in features(board)}
    assert seen == {"castling", "en passant", "promotion", "mate", "stalemate"}
    for board, moves in zip(boards, top_moves(boards, depth), strict=True):
        assert moves == best_moves(board, depth), board.fen()


@pytest.mark.parametrize(
    ("fen", "depth"),
    [
        ("8/k1P5/2K5/8/8/8/8/8 w - - 0 1", 4),
        ("7k/5K2/6P1/8/1p6/8/P7/8 w - - 0 1", 5),
        ("7k/p4K2/8/1P4P1/8/8/8/8 b - - 0 1", 6),
    ],
)
def test_deep_searches_are_those_of_plain_minimax(fen, depth):
    assert top_moves([chess.Board(fen)], depth) == [best_moves(chess.Board(fen), depth)]


def test_a_finished_position_has_no_moves():
    mate, stalemate = "k7/1Q6/1K6/8/8/8/8/8 b - - 0 1", "k7/2Q5/1K6/8/8/8/8/8 b - - 0 1"
    assert top_moves([chess.Board(mate), chess.Board(stalemate)]) == [[], []]
    assert top_moves([]) == []


@pytest.mark.parametrize(
    ("board", "fault"),
    [
        (chess.Board(None), "empty"),
        (chess.Board("8/8/8/8/8/8/8/K7 w - - 0 1"), "king is missing"),
        (chess.Board("k6k/8/8/8/8/8/8/K7 w - - 0 1"), "more than one king"),
        (chess.Board("k6P/8/8/8/8/8/8/K7 w - - 0 1"), "last rank"),
        (chess.Board("k7/8/8/4P3/8/8/8/K7 w - d6 0 1"), "en passant"),
        (chess.Board("k6R/8/8/8/8/8/8/K7 w - - 0 1"), "in check"),
        (chess.Board.from_chess960_pos(0), "Chess960"),
        (chess.variant.AtomicBoard(), "atomic"),
    ],
)
def test_illegal_positions_are_refused(board, fault):
    with pytest.raises(SettingError, match=fault):
        top_moves([board])


@pytest.mark.parametrize("depth", [-1, 0, 7])
def test_depths_out_of_range_are_refused(depth):
    with pytest.raises(SettingError, match="depth"):
        top_moves([chess.Board()], depth)


def test_a_long_search_can_be_cancelled():
    def progress(share):
        if share > 0:
            raise Cancelled

    with pytest.raises(Cancelled):
        top_moves([chess.Board()] * 300, 1, progress)
