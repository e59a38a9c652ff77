"""The compiled generator's notation, with python-chess as the oracle."""

import itertools
import random

import chess
import numpy as np
import pytest

from qtviz.chess.encoding import move_code
from qtviz.chess.notation import read_sans, write_sans

CROWDED = [
    "r3k2r/1P4P1/8/2PpP3/8/2N3N1/8/R3K2R w KQkq d6 0 1",
    "r3k2r/8/2n3n1/8/8/2n5/1p4p1/R3KB1R b KQkq - 0 1",
    "6k1/8/4r3/8/1Q1Q4/8/1Q2N3/1N2K3 w - - 0 1",
]


def random_game(rng):
    """Pawns are pushed and queens kept, so that many pieces reach one square."""
    board = chess.Board()
    while board.ply() < 250 and (moves := list(board.legal_moves)):
        special = [m for m in moves if board.is_castling(m) or board.is_en_passant(m)]
        quiet = [m for m in moves if board.piece_type_at(m.to_square) in (None, chess.KNIGHT)]
        promotions = [m for m in quiet if m.promotion == chess.QUEEN]
        board.push(rng.choice(special or promotions or rng.choice([quiet] * 5 + [moves]) or moves))
    return board.move_stack


def codes(moves):
    return np.array([move_code(move) for move in moves], np.uint16)


def test_random_games_are_spelled_and_parsed_as_by_python_chess():
    rng, seen = random.Random(0), []
    for _ in range(60):
        moves, board = random_game(rng), chess.Board()
        sans = [board.san_and_push(move) for move in moves]
        assert write_sans(codes(moves)) == sans
        assert read_sans(chess.Board(), [san.rstrip("+#") for san in sans]) == moves
        assert read_sans(chess.Board(), [move.uci() for move in moves]) == moves
        seen += sans
    assert {"O-O", "O-O-O"} <= set(seen)
    assert set("#+=x") <= set("".join(seen))


def test_three_queens_need_file_and_rank():
    white = "a4 a5 a6 axb7 bxa8=Q b4 b5 b6 bxa7 axb8=Q Qbb7 e3 Qaa6 Qbc6 Qg4 Qgc4"
    black = "h5 h4 h3" + " Rh7 Rh8" * 6 + " Rh7"
    board = chess.Board()
    for san in itertools.chain(*zip(white.split(), black.split(), strict=True)):
        board.push_san(san)
    words = {move: write_sans(codes([*board.move_stack, move]))[-1] for move in board.legal_moves}
    assert words == {move: board.san(move) for move in board.legal_moves}
    assert {"Qc6b5", "Qab5", "Q4b5"} <= set(words.values())


@pytest.mark.parametrize("fen", CROWDED)
def test_any_word_gives_the_move_of_python_chess_or_none(fen):
    board, declined = chess.Board(fen), set()
    targets = {chess.square_name(move.to_square) for move in board.pseudo_legal_moves} | {"h1"}
    parts = ["", *"NRQK"], ["", *"bceg"], ["", *"12478"], sorted(targets), ["", "n"]
    for word in [*map("".join, itertools.product(*parts)), "O-O", "O-O-O", "e9", ""]:
        try:
            expected = [board.parse_san(word)]
        except ValueError:
            expected = []
        if (found := read_sans(board, [word])) != expected:
            assert found == []
            declined.add(word)
    assert declined <= {"e1h1", "e8h8", "e1a1", "e8a8"}


def test_both_stop_at_what_they_cannot_play():
    e4 = chess.Move.from_uci("e2e4")
    assert write_sans(codes([e4, e4, e4])) == ["e4"]
    assert write_sans(codes([])) == read_sans(chess.Board(), []) == []
    assert read_sans(chess.Board(), ["e4", "--", "d4"]) == [e4]
    assert read_sans(chess.Board(chess960=True), ["e4"]) == []
    assert read_sans(chess.Board("8/8/8/8/8/8/4P3/8 w - - 0 1"), ["e4"]) == []
