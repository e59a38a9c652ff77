import io
import random
import re
import subprocess
import sys
import threading
from dataclasses import replace

import chess
import chess.pgn
import pytest

from qtviz.chess.pgn import movetext as movetext_module
from qtviz.chess.pgn import syntax
from qtviz.chess.pgn.collection import BATCH, GameCollection, open_pgn, summarize
from qtviz.chess.pgn.movetext import Annotation
from qtviz.runs.errors import Cancelled, FileError

TAGS = '[Event "E"]\n[White "A"]\n[Black "B"]\n\n'
GOOD = f"{TAGS}1. d4 d5 0-1\n"


def games_in(text):
    """As the compiled generator reads them, and python-chess alone must too."""
    collection = GameCollection.from_text(text, "test.pgn")
    games = list(collection.games())
    assert games == list(collection.games(compiled=False))
    return games


def spelled(game):
    return " ".join(move.uci() for move in game.moves)


def random_board(rng):
    board = (
        chess.Board.from_chess960_pos(rng.randrange(960)) if rng.random() < 0.3 else chess.Board()
    )
    while len(board.move_stack) < 120 and not board.is_game_over() and rng.random() > 0.005:
        moves = list(board.legal_moves)
        special = [
            m for m in moves if board.is_castling(m) or board.is_en_passant(m) or m.promotion
        ]
        board.push(rng.choice(special or moves))
    return board


@pytest.mark.parametrize("seed", range(12))
def test_random_games_read_back_however_they_are_laid_out(seed):
    rng = random.Random(seed)
    written = [chess.pgn.Game.from_board(random_board(rng)) for _ in range(4)]
    texts = []
    for number, game in enumerate(written):
        game.headers["White"] = f'Réti "{number}" \\ [x]'
        for node in game.mainline():
            if rng.random() < 0.1:
                node.comments = ["see 1-0 1. e4 (or ; [Site] %"]
                node.nags.add(rng.randrange(1, 140))
                node.parent.add_variation(next(iter(node.parent.board().legal_moves)))
        text = game.accept(chess.pgn.StringExporter(columns=rng.choice([None, 30, 80])))
        texts.append(text.replace("\n", rng.choice(["\n", " ", "\n\n"])))
    read = games_in(rng.choice(["\n", "\n\n", " "]).join(texts))
    for ours, theirs in zip(read, written, strict=True):
        assert (ours.problem, ours.tags, ours.start) == (None, dict(theirs.headers), theirs.board())
        assert ours.moves == list(theirs.mainline_moves())
        noted = {n: node for n, node in enumerate(theirs.mainline(), 1) if node.nags}
        assert {
            n: (a.comment, set(a.nags), len(a.variations)) for n, a in ours.annotations.items()
        } == {n: (node.comments[0], node.nags, 1) for n, node in noted.items()}


@pytest.mark.parametrize(
    "movetext",
    [
        "1.e4 e5 2.Nf3 Nc6 3.Bc4 Bc5 4.0-0",
        "e2e4 e7e5 g1f3 b8c6 f1c4 f8c5 e1g1",
        "1. e2-e4 e7–e5 2. Ng1-f3 Nb8-c6 3. Bf1-c4 Bf8-c5 4. o-o",
        "1 e4, e5 2 ♘f3!? ♞c6 3 Bc4N 3 ... Bc5+= 4 O-O +- *",
        "1. e4\n\n1…e5 ; 2. d4\n% 2. c4\n2. Nf3 (2. f4 (2. d4 1-0) {)} ) "
        "Nc6 3. Bc4$1 Bc5 4. O-O\n\n1-0",
    ],
)
def test_ways_to_write_moves(movetext):
    for text in (movetext, TAGS + movetext, f"My games, 1999\n\n{TAGS}{movetext}"):
        [game] = games_in(text)
        assert (spelled(game), game.problem) == ("e2e4 e7e5 g1f3 b8c6 f1c4 f8c5 e1g1", None)


@pytest.mark.parametrize("capture", ["exd6ep", "exd6 e.p.", "exd6e.p.", "e:d6", "ed6"])
def test_en_passant(capture):
    [game] = games_in(f"1. e4 -- 2. e5 d5 3. {capture} Z0")
    assert (spelled(game), game.problem) == ("e2e4 0000 e4e5 d7d5 e5d6 0000", None)


@pytest.mark.parametrize("move", ["a8=N", "a8N", "a7a8n", "a8(N)", "a8/N"])
def test_promotion_from_a_fen(move):
    [game] = games_in(f'[fen "7k/P7/8/8/8/8/8/K7 w - - 0 9"]\n9. {move} 1/2-1/2')
    assert (spelled(game), game.result, game.start.fullmove_number) == ("a7a8n", "1/2-1/2", 9)


def test_annotations_belong_to_the_move_before_them():
    [game] = games_in(
        "{Intro} 1. e4! $14 { [%eval 0.2] [%clk 1:02:03.5] } {Best\nby test} (1. d4 {Or} d5) e5 *"
    )
    assert game.annotations == {
        0: Annotation("Intro"),
        1: Annotation("[%eval 0.2] Best by test", (1, 14), 3723.5, ("1. d4 {Or} d5",)),
    }


@pytest.mark.parametrize(
    ("movetext", "plies", "problem"),
    [
        ("1. e4 e5 2. Sf3 Sc6", 2, "stops at 2.Sf3: this is not a move"),
        ("1. e4 e5 2. Ke3", 2, "stops at 2.Ke3: the move is illegal"),
        ("1. d4 Nf6 2. c4 d5 3. a3 Nd7", 5, "stops at 3...Nd7: the move is ambiguous"),
        ("1. e4 e9 2. d5", 1, "stops at 1...e9"),
        ("1. e4 {never closed e5", 1, "comment is never closed"),
        ("1. e4 (1. d4 e5", 1, "variation is never closed"),
        ("1. e4 e5) 2. d4", 2, "stops at 2.)"),
        ("1. e4 1-0 e5", 1, "comes after the result"),
        ("1. e4 e5\n\n1. d4 d5", 2, "numbers start again"),
        ("1. e4 f5 2. Qh5+ -- 3. Qxe8", 3, "in check cannot pass"),
        ('[FEN "8/8/8/8/8/8/8/K7 w - - 0 1"] 1. Ka2', 0, "FEN tag that cannot be used"),
    ],
)
def test_a_bad_game_is_reported_and_the_rest_open(movetext, plies, problem):
    games, problems = summarize(GameCollection.from_text(f"{GOOD}{TAGS}{movetext}\n{GOOD}", "f"))
    assert [game.plies for game in games] == [2, plies, 2]
    [told] = problems
    assert told.startswith("Game 2 (A – B)")
    assert problem in told


def test_other_variants_are_named_and_skipped():
    text = f'[Variant "Crazyhouse"]{GOOD}[Variant "From Position"]{GOOD}'
    games, [problem] = summarize(GameCollection.from_text(text, "f"))
    assert games == [("A", "B", "0-1", 2)]
    assert problem.startswith("Game 1 (A – B) is skipped: it is Crazyhouse")


def test_games_without_tags_or_without_moves_stay_apart():
    games = games_in(f"1. e4 e5 1-0 1. d4 1/2-1/2\n\n1. c4 *\n{TAGS}{GOOD}")
    assert [(len(game.moves), game.result) for game in games] == [
        *[(2, "1-0"), (1, "1/2-1/2"), (1, "*"), (0, "*"), (2, "0-1")]
    ]


@pytest.mark.parametrize("head", ["", TAGS, "Game 1\n\n"])
@pytest.mark.parametrize(
    ("between", "last", "first"),
    [
        ("\n\n{Second} ", "", "Second"),
        (" {Won} ", "Won", ""),
        ("\n{Won}\n\n", "Won", ""),
        (" ; Won\n", "Won", ""),
        ("\n{Won}\n\n{Second}\n", "Won", "Second"),
        ("\n\nGame 2: Morphy - Allies (Paris, 1858)\n\n", "", ""),
    ],
)
def test_comments_and_titles_may_come_before_a_game_without_tags(head, between, last, first):
    one, two = games_in(f"{head}1. e4 e5 1-0{between}1. d4 0-1\n")
    assert [(spelled(game), game.result, game.problem) for game in (one, two)] == [
        ("e2e4 e7e5", "1-0", None),
        ("d2d4", "0-1", None),
    ]
    assert one.annotations.get(2, Annotation()).comment == last
    assert two.annotations.get(0, Annotation()).comment == first


def test_a_first_game_under_a_title_is_kept_but_a_title_that_names_a_move_is_no_game():
    assert [game.result for game in games_in(f"Mine\n\n1. e4 e5 1-0\n\n{GOOD}")] == ["1-0", "0-1"]
    assert [game.result for game in games_in(f"Games with\n1. d4 openings\n\n{GOOD}")] == ["0-1"]


def test_a_result_in_a_variation_starts_no_game():
    [game] = games_in("1. e4 (1. d4 * {Solid}) (\n1. c4) e5 *")
    assert (spelled(game), len(game.annotations[1].variations)) == ("e2e4 e7e5", 2)


def test_tags_as_people_write_them():
    [game] = games_in(
        '[Event "The "Big" One"]\n[Site "C:\\"]\n[ white "A" ]\n[Black "B\n[Round 3]\n1. e4'
    )
    assert game.tags == {
        "Event": 'The "Big" One',
        "Site": "C:\\",
        "White": "A",
        "Black": "B",
        "Round": "3",
    }


@pytest.mark.parametrize("tag", ["[{} “{}”]", "[{}“{}”]", '[{}\xa0"{}"]'])
def test_tags_from_a_word_processor_or_a_web_page_still_start_a_game(tag):
    text = "".join(f"{tag.format('White', name)}\n1. e4 e5 1–0\n\n" for name in ("A a", "B"))
    assert [(game.tags, game.problem) for game in games_in(text)] == [
        ({"White": "A a"}, None),
        ({"White": "B"}, None),
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings_and_search(tmp_path, encoding):
    path = tmp_path / "Games.PGN"
    path.write_text(GOOD + GOOD.replace('"A"', '"Réti, Richard"'), encoding, newline="\r\n")
    games = open_pgn(path)
    assert (games.name, games.tags(1)["White"]) == ("Games.PGN", "Réti, Richard")
    assert [games.search(query) for query in ("richard RETI", "", "d4")] == [[1], [0, 1], []]


def test_search_sees_values_only_and_games_that_are_listed_later():
    names = ['[GM] \\"Šahović\\"', "Straße", "ΟΔΟΣ"]
    games = GameCollection.from_text("".join(f'[Annotator "{n}"]{GOOD}' for n in names) * 100, "f")
    assert games.search("strasse") == list(range(1, BATCH, 3))
    games.index_all()
    for first, query in enumerate(['gm "sahovic"', "STRASSE", "οδος"]):
        assert games.search(query) == list(range(first, 300, 3))
    assert (games.search("white"), len(games.search(""))) == ([], 300)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "a1,b2\n1,2\n",
        "1. Install it\n2. Run it",
        '[remote "origin"]\nurl = x',
        '{"e4": 1}',
        chess.STARTING_FEN,
    ],
)
def test_other_text_is_refused(text):
    with pytest.raises(FileError, match=r"notes\.txt is not PGN"):
        GameCollection.from_text(text, "notes.txt")


def test_a_long_file_is_listed_bit_by_bit_while_it_is_read():
    games = GameCollection.from_text("".join(f'[Round "{n}"]{GOOD}' for n in range(3000)), "f")
    assert len(games) == BATCH
    assert not games.complete
    worker = threading.Thread(target=games.index_all)
    worker.start()
    rounds = [game.tags["Round"] for game in games.games()]
    worker.join()
    assert rounds == list(map(str, range(3000)))
    assert (len(games), games.complete, games.share_indexed) == (3000, True, 1)


def test_listing_can_be_cancelled_and_taken_up_again():
    def cancel(share):
        raise Cancelled

    games = GameCollection.from_text(GOOD * 1000, "f")
    with pytest.raises(Cancelled):
        games.index_all(cancel)
    games.index_all()
    assert len(games) == 1000


def test_limits(monkeypatch):
    [deep] = games_in("1. e4 " + "(" * 50_000 + ")" * 50_000 + " e5")
    assert (len(deep.moves), deep.problem) == (2, None)
    [noted] = games_in("1. e4 " + "(1. d4)" * 2000)
    assert "past the limit" in noted.problem
    monkeypatch.setattr(movetext_module, "MAX_PLIES", 10)
    [long] = games_in(TAGS + "Nf3 Nf6 Ng1 Ng8 " * 5)
    assert len(long.moves) == 10
    assert "limit of 10 plies" in long.problem


@pytest.mark.parametrize(("games", "loaded"), [(5, False), (1000, True)])
def test_only_a_long_file_is_worth_loading_numba(games, loaded):
    script = f"""
import sys
from qtviz.chess.pgn.collection import GameCollection, summarize
collection = GameCollection.from_text({GOOD!r} * {games}, "f")
viewed = len(collection.game(0).moves), "numba" in sys.modules
print(*viewed, sum(game.plies for game in summarize(collection).games), "numba" in sys.modules)
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed == f"2 False {2 * games} {loaded}\n"


def test_nothing_after_an_illegal_move_is_kept():
    [game] = games_in("1. e4 {kept} e4! {dropped} 2. d4 (2. c4) 1-0")
    assert (game.annotations, game.result) == ({1: Annotation("kept")}, "*")


def test_a_problem_counts_moves_from_the_fen():
    [game] = games_in('[FEN "7k/8/8/8/8/8/8/K7 b - - 0 9"] Kg8 Ka2 Kg6')
    assert "stops at 10...Kg6" in game.problem


def test_listing_and_reading_agree_on_where_tags_end():
    rng = random.Random(0)
    usual = ['[Event "E"]\n', '[White "A"]\n', '[Black "B"]\n']
    odd = [
        '[EVENT "e"]',
        "[Round 3]",
        '[Site "a"b"]',
        '[Date "\\"]',
        "\n",
        " ",
        ";\n",
        '"',
        "[",
        "*",
    ]
    for _ in range(2000):
        text = "".join(rng.choices(3 * usual + odd, k=8))
        for start, moves, _ in syntax.find_games(text):
            assert syntax.read_tags(text, start)[1] == moves


def test_possessive_groups_are_atomic_as_python_before_3_11_5_needs():
    repeated, opened = set(), []
    for pattern in (each.pattern for each in vars(syntax).values() if isinstance(each, re.Pattern)):
        bare = re.sub(r"\[.*?]", "x", re.sub(r"\\.", "x", pattern))
        for opening, possessive in re.findall(r"(\((?:\?.)?)|\)([*+]\+)?", bare):
            if opening:
                opened.append(opening)
            elif (closed := opened.pop()) and possessive:
                repeated.add(closed)
    assert (repeated, opened) == ({"(?>"}, [])


def test_a_double_forfeit_is_no_castling():
    moves = "1. e4 e5 2. Nf3 Nc6 3. Bc4 Bc5 0-0\n"
    games = games_in(f'[Result "0-0"]\n\n{moves}\n[Result "*"]\n\n{moves}')
    assert [(len(game.moves), game.problem) for game in games] == [(6, None), (7, None)]


@pytest.mark.parametrize(
    ("written", "result"),
    [("½–½", "1/2-1/2"), ("1–0", "1-0"), ("0 - 1", "0-1"), ("0.5-0.5", "1/2-1/2"), ("0-0", "*")],
)
def test_a_result_is_read_however_it_is_spelled(written, result):
    for ending in (written, ""):
        [game] = games_in(f'[Result "{written}"]\n\n1. e4 e5 {ending}\n')
        assert (game.result, len(game.moves), game.problem) == (result, 2, None)


@pytest.mark.parametrize("mark", ["##", "++", "+#", "†", "‡", "##!"])
def test_any_mark_of_check_or_mate_is_read(mark):
    [game] = games_in(f"1. f3 e5 2. g4 Qh4{mark} 0-1")
    assert (len(game.moves), game.problem) == (4, None)


@pytest.mark.parametrize("rest", [" 0 1;", ";", " bm Ra2;", " 0 1 "])
def test_a_fen_tag_may_end_as_an_epd_record_does(rest):
    [game] = games_in(f'[FEN "4k3/8/8/8/8/8/8/R3K3 w Q -{rest}"]\n\n1. O-O-O *')
    assert (spelled(game), game.problem) == ("e1c1", None)


@pytest.mark.parametrize(
    ("movetext", "plies", "problem"),
    [
        ("1. e4 e5\n\n#2\nA short trap.", 2, False),
        ("1. e4 e5\n\n2) The second (and last", 2, False),
        ("1. e4 e5 1-0\n\nThe f7 trap\n\nby a master", 2, False),
        ("1. f3 e5 2. g4 Qh4#\n\nThe e4 trap", 4, False),
        ("1. e4 e5\n\n2. Sf3 Sc6", 2, True),
        ("1. e4 e5\n\nWhite now tried\n\n2. Nf3", 2, True),
        ("1. e4 e5 what\n\nA title", 2, True),
    ],
)
def test_prose_between_games_is_no_problem_unless_moves_are_lost(movetext, plies, problem):
    first, second = games_in(f"{TAGS}{movetext}\n\n{GOOD}")
    assert (len(first.moves), bool(first.problem), len(second.moves)) == (plies, problem, 2)


@pytest.mark.parametrize(
    ("name", "plies", "results"),
    [
        *((name, 12, ["1-0", "0-1"]) for name in ("games.pgn.gz", "games.pgn.zst", "games.zip")),
        ("half.pgn", 6, ["1/2-1/2", "1-0"]),
        ("double_check.pgn", 7, ["0-1", "*"]),
        ("fen_semicolon.pgn", 2, ["1/2-1/2"]),
        ("prose_between.pgn", 11, ["1-0", "0-1"]),
    ],
)
def test_reported_files(real_data, name, plies, results):
    games, problems = summarize(open_pgn(real_data / "reported" / name))
    assert (sum(g.plies for g in games), [g.result for g in games], problems) == (
        plies,
        results,
        [],
    )


def test_a_files_games_are_exported_in_the_standard_layout():
    comment = " ".join(["a word", "50 %", "[%cal Ge2e4]"] * 30)
    text = (
        f'[WhiteElo "1"] [ECO "C20"] [White "A \\"B\\""] [Result "½–½"]\n\n1. e4 {{{comment}; so}} '
        f"e5 ; {comment}\n% {comment} Nf6\n2. Nf3 (2. d4) ½–½\n\n{TAGS}1. d4\td5"
    )
    exported = GameCollection.from_text(text, "test.pgn").text_of([0, 1])
    assert [line for line in exported.splitlines() if len(line) >= 80] == [f"% {comment} Nf6"]
    assert exported.endswith('[Result "*"]\n\n1. d4 d5 *\n\n')
    for ours, again in zip(games_in(text), games_in(exported), strict=True):
        assert replace(ours, tags=again.tags) == again
    read = chess.pgn.read_game(io.StringIO(exported))
    assert list(games_in(exported)[0].tags) == [*chess.pgn.TAG_ROSTER, "ECO", "WhiteElo"]
    assert (read.headers["Result"], read.end().ply(), read.errors) == ("1/2-1/2", 3, [])
    assert read.next().comments[0].split() == f"{comment}; so".split()
