import random

import chess
import chess.pgn
import pytest

from qtviz.chess.lines import Place
from qtviz.chess.pgn import annotated
from qtviz.chess.pgn.annotated import imported_line
from qtviz.chess.pgn.collection import GameCollection, open_pgn


def line_of(text):
    return imported_line(GameCollection.from_text(text, "test").game(0))


def random_tree(seed):
    rng = random.Random(seed)
    start = chess.Board.from_chess960_pos(rng.randrange(960)) if seed % 3 else chess.Board()
    nodes = [chess.pgn.Game.from_board(start)]
    for count in range(120):
        parent = rng.choice([rng.choice(nodes), *[nodes[-1]] * 4])
        fresh = [move for move in parent.board().legal_moves if not parent.has_variation(move)]
        if fresh:
            nodes.append(parent.add_variation(rng.choice(fresh)))
            nodes[-1].comments = [f"note ({count})"] * (rng.random() < 0.2)
    return nodes[0]


def compare(node, place):
    """Returns how many positions agreed."""
    assert place.board.fen() == node.board().fen()
    assert place.line.note(place.ply).comment.split() == " ".join(node.comments).split()
    assert [each.move for each in place.continuations] == [each.move for each in node.variations]
    assert all(each.previous == place for each in place.continuations)
    return 1 + sum(map(compare, node.variations, place.continuations))


@pytest.mark.parametrize("seed", range(6))
def test_random_trees_are_read_as_python_chess_wrote_them(seed):
    tree = random_tree(seed)
    assert compare(tree, Place(line_of(str(tree)), 0)) > 100


def test_a_real_tree_is_read_as_python_chess_reads_it(real_data):
    path = real_data / "pgn" / "nested-variations.pgn"
    with path.open(encoding="utf-8") as file:
        tree = chess.pgn.read_game(file)
    assert compare(tree, Place(imported_line(open_pgn(path).game(0)), 0)) > 200


def test_a_variation_of_a_variation_s_first_move_is_its_sibling():
    place = Place(line_of("1. e4 (1. d4 (1. c4)) (1. f4) *"), 1)
    assert [each.line.san(1) for each in place.alternatives] == ["d4", "c4", "f4"]
    assert [each.line.san(1) for each in place.alternatives[1].alternatives] == ["f4", "e4", "d4"]


def test_variations_that_cannot_be_played_or_are_past_a_limit_stay_as_text(monkeypatch):
    line = line_of("1. e4 {Best.} (1. d4 Ke3) ({or resign}) *")
    assert (line.note(1).comment, line.variations) == ("Best. (1. d4 Ke3) ({or resign})", {})
    monkeypatch.setattr(annotated, "MOST_VARIATION_MOVES", 3)
    line = line_of("1. e4 (1. d4 d5) (1. c4 c5) *")
    assert (line.note(1).comment, len(line.variations[1])) == ("(1. c4 c5)", 1)


def test_nesting_of_any_depth_is_read():
    line = line_of("1. e4 " + "(1. d4 " * 2000 + ")" * 2000 + " *")
    assert len(line.variations[1]) == annotated.DEEPEST_VARIATION


@pytest.mark.parametrize("command", ["[%eval #0]", f"[%eval #{'9' * 900}x]", "[%emt 0:00:01]"])
def test_a_command_that_says_nothing_usable_is_left_out(command):
    note = line_of(f"1. e4 $1 $133 $250 {{a {command} b [%csl Bd4]}} *").note(1)
    assert note == ("a b", "! ⇆ $250", "", None, [(chess.D4, chess.D4, "blue")])
