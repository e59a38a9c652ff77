"""Edits of a game's text, against the same edits of python-chess's tree."""

import io
import random

import chess
import chess.pgn
import pytest

from qtviz.chess.lines import Place
from qtviz.chess.pgn import editing
from qtviz.chess.pgn.annotated import imported_line, line_from
from qtviz.chess.pgn.collection import GameCollection, open_pgn
from qtviz.chess.pgn.editing import GameEditor
from qtviz.chess.pgn.syntax import COMMAND
from qtviz.runs.errors import SettingError
from tests.chess.test_annotated import line_of, random_tree


def described(node):
    """All that a tree says. A comment before a move counts as one after the move before."""
    said = " ".join([*node.comments, *(c for v in node.variations for c in v.starting_comments)])
    commands = [" ".join(each.split()) for each in COMMAND.findall(said)]
    own = node.move, node.nags, sorted(COMMAND.sub(" ", said).split()), sorted(commands)
    return [own, *(each for child in node.variations for each in described(child))], len(
        node.variations
    )


def pairs(node, place):
    found, waiting = [], [(node, place)]
    while waiting:
        found.append(pair := waiting.pop())
        waiting += zip(pair[0].variations, pair[1].continuations, strict=True)
    return found


def edit_both(rng, tree, line):
    """Make one random edit in the tree and in the text, and return the new movetext."""
    (node, place), editor = rng.choice(pairs(tree, Place(line, 0))), GameEditor(line)
    kind = rng.choice(["move", "move", "comment", "glyph", "arrow", "promote", "main", "delete"])
    at_end = place == (line, len(line.moves))
    fresh = [move for move in place.board.legal_moves if not place.after(move)]
    if kind == "move" and fresh and not at_end:
        editor.add_moves(place, [move := rng.choice(fresh)])
        node.add_variation(move)
    elif kind == "comment":
        editor.set_comment(place, text := rng.choice(["", "a (b) ; 1-0 {c", "% é\n[Event x"]))
        node.comments = [*COMMAND.findall(" ".join(node.comments)), text]
    elif kind == "glyph" and place.ply:
        editor.set_glyph(place, nag := rng.randint(1, 6))
        node.nags = node.nags - set(range(1, 7)) | {nag}
    elif kind == "arrow":
        editor.set_drawn(place, [(0, 9, "red"), (5, 5, "blue")])
        node.set_arrows([chess.pgn.Arrow(0, 9, color="red"), chess.pgn.Arrow(5, 5, color="blue")])
    elif kind in ("promote", "main") and place.line.fork:
        editor.promote(place, to_main_line=kind == "main")
        while node.parent:
            first = node.is_main_variation()
            node.parent.promote_to_main(node)
            node = node.parent
            if kind == "promote" and not first:
                break
    elif kind == "delete" and place.ply and (place.line.fork or place.ply > len(line.moves) - 6):
        editor.delete(place)
        node.parent.remove_variation(node)
    return editor.movetext


def check_random_edits(games, index, seed, edits):
    def exported():
        return chess.pgn.read_game(io.StringIO(games.text_of([index])))

    rng, tree = random.Random(seed), exported()
    tags = {**tree.headers, "PlyCount": None}
    for _ in range(edits):
        games.edits = {index: edit_both(rng, tree, imported_line(games.game(index)))}
        read = exported()
        assert (read.errors, {**read.headers, "PlyCount": None}) == ([], tags)
        assert described(read) == described(tree)
        tree = read


@pytest.mark.parametrize("seed", range(4))
def test_random_edits_of_random_trees_do_what_python_chess_does(seed):
    check_random_edits(GameCollection.from_text(str(random_tree(seed)), "test"), 0, seed, 25)


@pytest.mark.parametrize(
    "name",
    [
        "nested-variations",
        "lichess-broadcast-eval",
        "cutechess-fischerrandom",
        "null-move-anastasian-lewis",
        "tcec-weiss",
    ],
)
def test_random_edits_of_real_games_lose_nothing(real_data, name):
    check_random_edits(open_pgn(real_data / "pgn" / f"{name}.pgn"), 0, 1, 8)


def test_an_edit_leaves_the_rest_of_every_real_file_as_it_was(real_data):
    for path in (real_data / "pgn").glob("*.pgn"):
        games = open_pgn(path)
        assert "".join(games.pieces()) == games.text
        before = games.game(index := len(games) // 2)
        editor = GameEditor(line := imported_line(before))
        editor.set_glyph(Place(line, 1), 146)
        games.edits = {index: editor.movetext}
        again = GameCollection.from_text("".join(games.pieces()), path.name)
        after = again.game(index)
        assert 146 in after.annotations.pop(1).nags
        before.annotations.pop(1, None)
        assert (after.moves, after.annotations) == (before.moves, before.annotations), path.name
        assert (after.problem, after.result) == (before.problem, before.result)
        assert before.tags.items() <= after.tags.items()
        others = [each for each in range(len(games)) if each != index]
        assert all(again.movetext(i).rstrip() == games.movetext(i).rstrip() for i in others)


def edited(movetext, change, *sans):
    line = line_of(movetext)
    board = chess.Board()
    editor = GameEditor(line)
    change(editor, line.find([board.push_san(san) for san in sans]))
    return editor.movetext.strip()


def adding(uci):
    return lambda editor, place: editor.add_moves(place, [chess.Move.from_uci(uci)])


def test_a_finished_game_is_not_made_longer_but_an_open_one_is():
    assert edited("1. e4 e5 *", adding("g1f3"), "e4", "e5") == "1. e4 e5 2. Nf3 *"
    once = edited("1. e4 e5 1-0", adding("g1f3"), "e4", "e5")
    assert once == "1. e4 e5 (1... e5 2. Nf3) 1-0"
    line = line_of(once)
    editor = GameEditor(line)
    adding("f2f4")(editor, Place(line, 2))
    assert line_from(line, editor.movetext).moves == line.moves


@pytest.mark.parametrize(
    "tail", ["2. Ke3 {kept} Nf6 (2... a5) 1-0", "2. Sf3 *", "(1... e6 {open", "{open", "1. e4 *"]
)
def test_the_unreadable_rest_of_a_game_stays_as_it_was(tail):
    text = f"1. d4 d5 {tail}"
    assert edited(text, adding("c2c4"), "d4", "d5") == f"1. d4 d5 (1... d5 2. c4) {tail}"
    with pytest.raises(SettingError, match="would be lost"):
        edited(text, GameEditor.delete, "d4")


def test_odd_spellings_and_comments_stay_where_they_were():
    text = "{Intro} 1.e2-e4!? ; rest } of line\n%escaped\n({Or} 1.d4 ; why\n d5) {but} e5 (Ke3) *"
    assert edited(text, lambda editor, place: editor.set_glyph(place, 14), "e4", "e5") == (
        "{Intro} 1. e2-e4!? ; rest } of line\n%escaped\n({Or} 1.d4 ; why\n d5) {but} "
        "1... e5 $14 (Ke3) *"
    )
    assert len(line_of(text).variations[1][0].moves) == 2


def test_a_promoted_variation_keeps_its_introduction_before_it():
    text = edited("1. e4 e5 {Solid.} ({Sharper is} 1... c5) *", GameEditor.promote, "e4", "c5")
    assert text == "1. e4 {Sharper is} 1... c5 (1... e5 {Solid.}) *"


def test_some_games_are_exported_as_written_unless_they_would_run_together():
    games = GameCollection.from_text('1. c4 *\n[White "A"]\n1. e4\n\n[Black "B"]  1.d4 *', "test")
    pieces = list(games.pieces([2, 1, 0]))
    assert pieces[0] == '[Black "B"]  1.d4 *\n\n'
    again = GameCollection.from_text("".join(pieces), "again")
    assert [again.game(index).sans for index in range(len(again))] == [["d4"], ["e4"], ["c4"]]


def test_the_ply_count_follows_the_main_line():
    games = GameCollection.from_text('[PlyCount "2"]\n\n1. e4 e5 *\n', "test")
    games.edits = {0: "\n\n1. e4 *\n"}
    assert "".join(games.pieces()) == '[PlyCount "1"]\n\n1. e4 *\n'


def test_no_move_is_added_past_the_limits_of_what_is_shown(monkeypatch):
    monkeypatch.setattr(editing, "DEEPEST_VARIATION", 1)
    monkeypatch.setattr(editing, "MOST_VARIATION_MOVES", 3)
    text = edited("1. e4 (1. d4 d5) *", adding("c2c4"), "d4", "d5")
    assert text == "1. e4 (1. d4 d5 2. c4) *"
    for movetext, sans in (text, ["d4", "d5", "c4"]), ("1. e4 (1. d4 d5) *", ["d4"]):
        with pytest.raises(SettingError, match="No more can be added"):
            edited(movetext, adding("e7e6"), *sans)


def test_what_cannot_be_written_or_shown_is_refused_with_the_reason():
    with pytest.raises(SettingError, match="no way to write }"):
        edited("1. e4 *", lambda editor, place: editor.set_comment(place, ":-}"))
    with pytest.raises(SettingError, match="it is Atomic"):
        GameEditor(line_of('[Event "?"]\n[Variant "Atomic"]\n\n1. e4 *'))


def read_by_python_chess(text):
    file = io.StringIO(text)
    return [str(game.mainline_moves()) for game in iter(lambda: chess.pgn.read_game(file), None)]


@pytest.mark.parametrize(
    ("movetext", "change", "moves"),
    [
        (" *", adding("d2d4"), "1. d4"),  # an empty chapter of a Lichess study
        ("1. e4 *", GameEditor.delete, ""),
        ("1. e4", GameEditor.delete, ""),
    ],
)
def test_a_game_without_moves_stays_one_game_through_its_edits(movetext, change, moves):
    games = GameCollection.from_text(f'[White "A"]\n\n{movetext}\n\n[Black "B"]\n\n1. c4 *\n', "")
    for edit in change, lambda editor, place: editor.set_drawn(place, []):
        editor = GameEditor(line := imported_line(games.game(0)))
        edit(editor, Place(line, len(line.moves)))
        games.edits = {0: editor.movetext}
        assert read_by_python_chess("".join(games.pieces())) == [moves, "1. c4"]


def test_arrows_that_are_written_over_two_lines_are_kept_beside_a_new_one():
    def draw(editor, place):
        editor.set_drawn(place, [*place.line.note(1).drawn, (chess.A2, chess.A4, "red")])

    text = edited("1. e4 {[%cal Gd1h5,\nGf1c4]} *", draw, "e4")
    assert text == "1. e4 { [%cal Gd1h5,Gf1c4,Ra2a4] } *"


@pytest.mark.parametrize("prose", ["Game 2 (London, 1851) = a draw; see page 4", "The e4 pawn"])
def test_prose_after_a_game_is_no_note_on_it_and_outlasts_its_edits(prose):
    text = f"1. e4 e5 1-0\n\n{prose}"
    assert not line_of(text).notes
    assert edited(text, adding("d2d4")) == f"1. e4 (1. d4) 1... e5 1-0\n\n{prose}"
    assert edited(text, lambda editor, _: editor.set_result("*")) == f"1. e4 e5 *\n\n{prose}"


@pytest.mark.parametrize("result", ["1 - 0", "0-0", "½-½", "0.5-0.5"])
def test_a_result_is_replaced_however_it_is_written(result):
    text = f'[Result "{result}"]\n\n1. e4 e5 {result}\n'
    assert edited(text, lambda editor, _: editor.set_result("0-1")) == "1. e4 e5 0-1"


@pytest.mark.parametrize(
    ("result", "ending"), [("1 - 0", "1 - 0"), ("1-0", "1-0\n\nThe e4 pawn"), ("*", "\n\nThe end")]
)
def test_a_readable_game_is_still_readable_when_it_is_exported_alone(result, ending):
    games = GameCollection.from_text(f'[Result "{result}"]\n\n1. e4 e5 {ending}\n', "test")
    before, after = games.game(0), GameCollection.from_text(games.text_of([0]), "again").game(0)
    assert (after.problem, after.moves, after.result) == (None, before.moves, before.result)
