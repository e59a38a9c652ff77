import shutil
from pathlib import Path

import chess.pgn
import pytest

import qtviz as api
from qtviz.files.store.reader import Reader
from tests.records import assert_same_run

STOCKFISH = shutil.which("stockfish") or shutil.which("/usr/games/stockfish")


def stored(name):
    return list(Reader(Path(name)).read().runs.values())[-1]


def test_domination_opponents_take_turns_and_the_api_plays_the_same_run(qtviz):
    options = ["--agent", "cbretaliate", "--opponent", "hugger,greedy", "--games", 3, "--seed", 4]
    result = qtviz.json("domination", *options, "--out", "run.qtviz")
    match = api.play_domination(opponent="hugger,greedy", games=3, seed=4)
    assert [game["opponent"] for game in result["games"]] == ["hugger", "greedy", "hugger"]
    assert [game["score"] for game in result["games"]] == match.games[
        ["ours", "theirs"]
    ].values.tolist()
    assert sum(game["decisions"] for game in result["games"]) == match.run.steps
    assert result["cases"] == len(match.cases()) > 0
    assert_same_run(stored("run.qtviz"), match.run)
    assert "greedy" in qtviz.text("domination", *options)


def test_chess_json_and_pgn_agree(qtviz):
    result = qtviz.json(
        "chess", "--player", "mace1", "--opponent", "ab", "--games", 6, "--pgn", "g.pgn"
    )
    with Path("g.pgn").open() as file:
        games = list(iter(lambda: chess.pgn.read_game(file), None))
    assert len(games) == 6
    for number, (game, told) in enumerate(zip(games, result["games"], strict=True)):
        white = {"1-0": 1, "0-1": 0, "1/2-1/2": 0.5}[game.headers["Result"]]
        own = list(game.mainline())[number % 2 :: 2]
        assert told["score"] == (1 - white if number % 2 else white)
        assert told["moves"] == len(own)
        assert told["case_moves"] == sum("rated" in " ".join(node.comments) for node in own)
        assert not game.errors
    assert result["cases"] > 100


@pytest.mark.parametrize("game", ["domination", "chess"])
def test_resume_extends_a_run_to_what_one_command_would_have_played(qtviz, game):
    whole = qtviz.json(game, "--games", 5, "--seed", 2)
    qtviz.json(game, "--games", 2, "--seed", 2, "--out", "run.qtviz")
    assert qtviz.json("resume", "run.qtviz", "--games", 5) == whole
    assert qtviz.json("resume", "run.qtviz") == whole
    assert "played 5 already" in qtviz.refusal("resume", "run.qtviz", "--games", 3)


@pytest.mark.parametrize("game", ["domination", "chess"])
def test_a_run_can_start_from_saved_cases(qtviz, game):
    first = qtviz.json(game, "--games", 4, "--out", "first")
    qtviz.json(game, "--games", 1, "--seed", 1, "--cases", "first", "--out", "second.qtviz")
    assert stored("second.qtviz").record["cases"].count_before(0) == first["cases"]
    other = "chess" if game == "domination" else "domination"
    assert "first holds no" in qtviz.refusal(other, "--cases", "first")


def test_a_run_can_use_what_the_analysis_found(qtviz):
    qtviz.json("domination", "--games", 30, "--preset", "refined", "--out", "first")
    found = qtviz.json("analyze", "first", "--preset", "refined")
    uses = ["--cases", "first", "--preset", "refined", "--games", 1, "--use"]
    qtviz.json("domination", *uses, "weights,prune-actions,weigh-cases", "--out", "second.qtviz")
    run = stored("second.qtviz")
    assert run.record["weights"].row(0)["weights"] == pytest.approx(list(found["weights"].values()))
    assert len(run.about["advice"]["forbidden"]) == sum(
        r["kind"] == "negative" for r in found["rules"]
    )
    assert len(qtviz.json("domination", *uses, "policy", "--agent", "policy")["games"]) == 1
    assert "use cannot be 'luck'" in qtviz.refusal("domination", *uses, "luck")


def test_chess_can_start_from_the_cases_of_a_pgn(qtviz):
    Path("book.pgn").write_text("1. f3 e5 2. g4 Qh4# 0-1\n")
    qtviz.json("chess", "--games", 1, "--cases", "book.pgn", "--out", "run.qtviz")
    assert stored("run.qtviz").record["cases"].count_before(0) == 4


@pytest.mark.skipif(not STOCKFISH, reason="needs stockfish")
def test_a_new_match_uses_the_usual_engine_and_a_resumed_one_must_name_it(qtviz):
    match = ["chess", "--opponent", "engine", "--engine-depth", 1, "--games", 1]
    assert len(qtviz.json(*match, "--out", "run.qtviz")["games"]) == 1
    assert "add --engine PATH" in qtviz.refusal("resume", "run.qtviz", "--games", 2)
    assert len(qtviz.json("resume", "run.qtviz", "--games", 2, "--engine", STOCKFISH)["games"]) == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("domination --agent nobody", "agent cannot be 'nobody'"),
        ("domination --opponent hugger,nobody", "opponents cannot be"),
        ("domination --games 0", "games cannot be '0'"),
        ("domination --alpha nan", "alpha cannot be 'nan'"),
        ("domination --seed -1", "seed cannot be '-1'"),
        ("domination --map nowhere.txt", "nowhere.txt"),
        ("domination --agent outside", "from the window or from Python"),
        ("domination --cases missing.qtviz", "missing.qtviz"),
        ("domination --out no/folder.qtviz", "folder does not exist"),
        ("domination --colour red", "--colour"),
        ("chess --player mace9", "player cannot be 'mace9'"),
        ("chess --player human", "plays in the window"),
        ("chess --opponent engine --engine /no/such", "/no/such"),
        ("chess --out same --pgn ./same --force", "same is named twice"),
        ("chess --out games.pgn", "use --pgn games.pgn"),
        (f"chess --pgn {'x' * 300}", "name too long"),
        ("x" * 300, "name too long"),
        ("resume run.qtviz --pgn run.qtviz --force", "run.qtviz is named twice"),
        ("analyze x --export weights=a.csv --export clusters=a.csv", "a.csv is named twice"),
        ("analyze x --export rules.csv --no-invariants", "with --no-invariants"),
        ("analyze x --span 0", "equal to 1e-100."),
        ("resume missing.qtviz", "missing.qtviz"),
        ("analyse", "neither a file nor a command"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(qtviz, arguments, cause):
    assert cause in qtviz.refusal(*arguments.split())
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    "output", ["domination --out a.qtviz", "chess --out a.qtviz", "chess --pgn a.pgn"]
)
def test_an_existing_result_is_kept_unless_forced(qtviz, output):
    (path := Path(output.split()[-1])).write_text("mine")
    assert "--force" in qtviz.refusal(*output.split(), "--games", 1)
    assert "games cannot" in qtviz.refusal(*output.split(), "--games", -1, "--force")
    assert path.read_text() == "mine"
    qtviz.text(*output.split(), "--games", 1, "--force")
    assert path.stat().st_size > 100


def test_search_lists_the_tied_best_moves(qtviz):
    mate, stalemate = "6k1/5ppp/8/8/8/8/8/RR4K1 w - - 0 1", "7k/5Q2/6K1/8/8/8/8/8 b - - 0 1"
    Path("a.fen").write_text(f"{mate}\n\n{stalemate}\n")
    assert qtviz.json("search", "a.fen") == [
        {"fen": mate, "moves": ["a1a8", "b1b8"]},
        {"fen": stalemate, "moves": []},
    ]
    Path("a.fen").write_text(f"{mate}\n8/8/8/8/8/8/8/8 w - - 0 1\n")
    assert "line 2" in qtviz.refusal("search", "a.fen").lower()


@pytest.mark.parametrize(
    "command",
    [
        "chess --player MACE1 --opponent AB --preset Refined",
        "domination --agent CBRetaliate --opponent Hugger",
    ],
)
def test_choices_may_be_written_as_the_papers_write_them(qtviz, command):
    assert qtviz.json(*command.split(), "--games", 1) == qtviz.json(
        *command.lower().split(), "--games", 1
    )
