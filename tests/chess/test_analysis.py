"""An engine's evaluations, the rule for mistakes, and annotated files."""

import io
import json
import signal
import subprocess
import sys
from pathlib import Path

import chess
import chess.pgn
import pytest
from chess.engine import Cp, Limit, Mate, MateGiven

import qtviz
from qtviz.chess import external
from qtviz.chess.analysis import Analyser, Evaluation
from qtviz.chess.mistakes import judged
from qtviz.chess.pgn.collection import open_pgn
from qtviz.chess.uci import EngineError
from qtviz.chess.winning_chances import Severity, winning_chances
from qtviz.cli.main import run
from tests.chess.engines import (
    STOCKFISH,
    assert_all_ended,
    greedy_engine,
    is_running,
    needs_stockfish,
    scripted_engine,
    started,
    wait_until,
)

QUIET = '[White "A"]\n[Black "B"]\n\n1. e4 e5 2. Nf3 Nc6 *\n\n'
NOTED = """Some games

[White "Ä"]
[Black "B"]
[Odd "tag"]

{ Before } 1. e4 { [%clk 0:05:00] } e5 $14 ; to the end of the line
2. Qh5!? { [%eval 0.11] Early } (2. Nf3 { sound } Nc6 (2... d6)) Nf6! 3. Qxf7+ Kxf7 0-1
"""
BROKEN = '\n[White "Broken"]\n\n1. e4 e5 2. Ke3 Nf6 *\n'
VARIANT = '\n[White "Drops"]\n[Variant "Crazyhouse"]\n\n1. e4 d5 2. exd5 Qxd5 3. P@e4 *\n'
D4 = '[White "C"]\n\n1. d4 d5 *\n'


def annotated(folder, text, engine, **settings):
    (folder / "in.pgn").write_text(text, encoding="utf-8")
    out = folder / "out.pgn"
    report = qtviz.annotate(folder / "in.pgn", out, engine=engine, force=True, **settings)
    return out.read_text(encoding="utf-8"), report


def nodes(text):
    game = chess.pgn.read_game(io.StringIO(text))
    assert not game.errors
    return list(game.mainline())


def test_winning_chances_are_those_of_lichess():
    for centipawns in range(-900, 901, 60):
        expected = 100 * Cp(centipawns).wdl(model="lichess").expectation()
        assert winning_chances(Cp(centipawns)) == pytest.approx(expected, abs=0.06)
    assert [winning_chances(s) for s in (MateGiven, Mate(9), Mate(-9), Mate(0))] == [100, 100, 0, 0]


@pytest.mark.parametrize(
    ("before", "after", "severity"),
    [
        (Cp(0), Cp(-54), None),
        (Cp(0), Cp(-55), Severity.INACCURACY),
        (Cp(0), Cp(-111), Severity.MISTAKE),
        (Cp(0), Cp(-169), Severity.BLUNDER),
        (Cp(0), Cp(500), None),
        (Cp(1200), Cp(900), None),
        (Mate(2), Mate(9), None),
        (Mate(1), Cp(0), Severity.BLUNDER),
        (Cp(-1500), Mate(-3), None),
    ],
)
def test_a_move_is_judged_by_the_chances_that_it_loses(before, after, severity):
    best, other = chess.Move.from_uci("e2e4"), chess.Move.from_uci("a2a3")
    for mover, first, second in ((chess.WHITE, before, after), (chess.BLACK, -before, -after)):
        pair = Evaluation(first, [best]), Evaluation(second)
        assert judged(mover, other, *pair).severity == severity
        assert judged(mover, best, *pair).loss == 0


def test_all_that_a_file_had_is_kept_and_nothing_is_added_twice(tmp_path):
    engine = greedy_engine(tmp_path)
    text, report = annotated(tmp_path, NOTED + BROKEN + VARIANT, engine)
    assert text.startswith('Some games\n\n[White "Ä"]\n[Black "B"]\n[Odd "tag"]\n[AnalysedBy "Gr')
    assert text.endswith(BROKEN + VARIANT)
    assert "; to the end of the line\n" in text
    e4, e5, qh5, nf6, qxf7, kxf7 = nodes(text.removeprefix("Some games\n\n"))
    assert (e4.parent.comments, e4.clock(), e5.nags) == (["Before"], 300, {14})
    assert (qh5.comments, qh5.nags) == (["[%eval 0.11] Early"], {5})
    assert "2. Nf3 { sound } 2... Nc6 ( 2... d6 )" in str(e4.game())
    assert [n.eval().white().score() for n in (e4, nf6, qxf7, kxf7)] == [0, 100, -800, -800]
    assert (qxf7.nags, qxf7.parent.variations[1].san()) == ({4}, "Qxe5+")
    assert "Blunder. Qxe5+ was best." in qxf7.comments[0]
    assert (nf6.nags, "Inaccuracy" in nf6.comments[0]) == ({1}, True)
    assert (report.games, report.annotated, report.evaluations_kept) == (3, 1, 1)
    assert [problem.split()[1] for problem in report.problems] == ["2", "3"]
    again, report = annotated(tmp_path, text, engine)
    assert (again, report.annotated, report.already_annotated) == (text, 0, 1)
    deeper, report = annotated(tmp_path, text, engine, depth=20)
    assert '[AnalysedBy "Greedy, depth 14; Greedy, depth 20"]' in deeper
    assert (deeper.split("{ Before }")[1], report.annotated) == (text.split("{ Before }")[1], 1)
    again, report = annotated(tmp_path, deeper, engine, depth=20)
    assert (again, report.already_annotated) == (deeper, 1)
    assert_all_ended(engine)


def test_a_verdict_that_the_files_own_evaluations_do_not_show_gives_its_figures(tmp_path):
    game = "1. e4 e5 2. Qh5 Nf6 {[%eval 0.2]} 3. Qxf7+ {[%eval 0.3]} Kxf7 *"
    text, _ = annotated(tmp_path, game, greedy_engine(tmp_path))
    assert "Qxe5+ was best. (In this analysis, from 1.00 to -8.00.)" in nodes(text)[4].comments[0]


def test_games_that_ran_together_are_written_so_that_python_chess_tells_them_apart(tmp_path):
    games = '[White "A"]\n1. e4 *\n[White "B"][Round "2"] 1. d4 *\n[White "C"]\n\n1. c4 *\n'
    file = io.StringIO(annotated(tmp_path, games, greedy_engine(tmp_path))[0])
    read = [chess.pgn.read_game(file) for _ in range(3)]
    assert [game.next().san() for game in read] == ["e4", "d4", "c4"]
    assert (read[0].headers["White"], read[2].headers["White"]) == ("A", "C")


@needs_stockfish
def test_mates_and_final_positions(tmp_path):
    def scores(text):
        found = nodes(annotated(tmp_path, text, STOCKFISH, depth=6, processes=1)[0])
        return [node.eval() and node.eval().white() for node in found], found

    found, moves = scores("1. f3 e5 2. g4 Qh4# 0-1")
    assert (found[2:], moves[2].nags, moves[3].nags) == ([Mate(-1), None], {4}, set())
    found, moves = scores('[FEN "7k/8/6K1/8/8/8/8/5Q2 w - - 0 1"]\n\n1. Qf7 1/2-1/2')
    assert (found, moves[0].nags, moves[0].parent.variations[1].san()) == ([Cp(0)], {4}, "Qf8#")
    repeated = "1... Kg7 2. Qb1 Kh8 3. Qa2 Kg7 4. Qb1 Kh8 5. Qa2 1/2-1/2"
    found, moves = scores(f'[FEN "7k/8/8/8/8/8/Q7/K7 b - - 0 1"]\n\n{repeated}')
    assert (found[-1], moves[-1].nags) == (Cp(0), {4})


@needs_stockfish
def test_real_games_keep_their_notes_whatever_the_number_of_processes(real_data, tmp_path):
    names = "nested-variations", "null-move-anastasian-lewis", "lichess-broadcast-eval", "uci-moves"
    text = "\n\n".join(open_pgn(real_data / "pgn" / f"{name}.pgn").text for name in names)
    one, two = (annotated(tmp_path, text, STOCKFISH, depth=2, processes=n)[0] for n in (1, 2))
    assert one == two
    old, new = io.StringIO(text), io.StringIO(one)
    while game := chess.pgn.read_game(old):
        pairs = [(game, copy := chess.pgn.read_game(new))]
        assert game.headers.items() <= copy.headers.items()
        while pairs:
            was, now = pairs.pop()
            assert (was.move, was.nags - now.nags) == (now.move, set())
            assert all(comment in " ".join(now.comments) for comment in was.comments)
            pairs += zip(was.variations, now.variations[: len(was.variations)], strict=True)


@pytest.mark.parametrize(
    ("script", "fault"),
    [
        ({"answer": "sys.exit(3)"}, "died in "),
        ({"greeting": "print('Hello'); continue"}, "1 s while starting; it may not be a UCI"),
        ({"answer": "time.sleep(60)"}, "did not answer within 1 s in "),
        ({"answer": "print('bestmove e2e4', flush=True)"}, "illegal|gave no evaluation"),
    ],
)
def test_a_failing_engine_is_named_and_nothing_is_written(tmp_path, script, fault):
    engine, timeout = scripted_engine(tmp_path, **script), 1 if "1 s" in fault else 30
    with pytest.raises(EngineError, match=f"a fake engine .*({fault})"):
        annotated(tmp_path, QUIET, engine, timeout=timeout, processes=1)
    assert not is_running(int(Path(f"{engine}.log").read_text().split()[0]))
    assert not (tmp_path / "out.pgn").exists()


def test_bounds_are_passed_over_and_a_talking_engine_is_waited_for(tmp_path):
    said = ["score cp 10 pv d2d4", *["nodes 1"] * 3, "score cp 90 lowerbound pv e2e4"]
    answer = f"[(print('info', s, flush=True), time.sleep(.25)) for s in {said}]"
    answer += "; print('bestmove d2d4', flush=True)"
    with Analyser(scripted_engine(tmp_path, answer), 1) as engine:
        found = engine.analyse(chess.Board(), Limit(depth=1), lines=3)
    assert found == [Evaluation(Cp(10), [chess.Move.from_uci("d2d4")])]


def test_games_that_were_finished_outlive_the_engine(tmp_path):
    engine = greedy_engine(tmp_path, "assert not board.piece_at(chess.D4)")
    with pytest.raises(EngineError, match="died"):
        annotated(tmp_path, QUIET + D4, engine, processes=1)
    text = (tmp_path / "out.pgn").read_text()
    assert (text.count("%eval"), text.endswith(D4)) == (4, True)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_command_leaves_a_whole_file_and_no_engine(tmp_path, ending):
    hang = "if board.piece_at(27): time.sleep(.5); open(__file__ + '.hung', 'w'); time.sleep(600)"
    engine, path = greedy_engine(tmp_path, hang), tmp_path / "games.pgn"
    path.write_text(QUIET + D4)
    arguments = [path, "--out", path, "--force", "--engine", engine, "--processes", "1", "--json"]
    command = [sys.executable, "-m", "qtviz", "annotate", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        wait_until(Path(f"{engine}.hung").exists)
        process.send_signal(ending)
        out, errors = process.communicate()
    wait_until(lambda: not any(map(is_running, started(engine))))
    assert [each.name for each in tmp_path.glob("*.pgn")] == ["games.pgn"]
    if ending == signal.SIGKILL:
        assert path.read_text() == QUIET + D4
    else:
        assert (process.returncode, errors, json.loads(out)["annotated"]) == (130, b"", 1)
        assert (path.read_text().count("%eval"), path.read_text().endswith(D4)) == (4, True)


def test_a_file_that_changes_meanwhile_is_not_replaced(tmp_path):
    path = tmp_path / "games.pgn"
    path.write_text(QUIET)
    engine = greedy_engine(tmp_path, f"open({str(path)!r}, 'w').write({QUIET + D4!r})")
    with pytest.raises(qtviz.QtvizError, match="was changed during the analysis"):
        qtviz.annotate(path, path, engine=engine, force=True)
    assert path.read_text() == QUIET + D4


def test_the_command_refuses_bad_input_before_it_starts_an_engine(tmp_path, capsys):
    engine, path = greedy_engine(tmp_path), tmp_path / "games.pgn"
    path.write_text(QUIET)
    for arguments, message in [
        (["--out", path], "already exists"),
        (["--out", tmp_path / "games.pgn.gz"], "must end in .pgn"),
        (["--out", tmp_path / "new.pgn", "--depth", "-1"], "depth"),
    ]:
        assert run(["annotate", str(path), "--engine", engine, *map(str, arguments)]) == 2
        assert message in capsys.readouterr().err
    assert not started(engine)


def test_an_engine_is_found_on_the_path_but_not_in_the_current_folder(tmp_path, monkeypatch):
    engine = greedy_engine(tmp_path, name="stockfish")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", ".")
    monkeypatch.setattr(external, "_GAMES_FOLDER", str(tmp_path / "games"))
    with pytest.raises(qtviz.QtvizError, match="No chess engine was found"):
        external.find_engine("")
    monkeypatch.setattr(external, "_GAMES_FOLDER", str(tmp_path))
    assert external.find_engine("") == engine
