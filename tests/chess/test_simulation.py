import random
import subprocess
import sys
from dataclasses import replace

import chess
import numpy as np
import pytest

from qtviz.chess import simulation
from qtviz.chess.cases import find_cases, read_cases
from qtviz.chess.encoding import move_code
from qtviz.chess.explorer import explore
from qtviz.chess.game import CHESS, begin
from qtviz.chess.kernels.state import new_buffers
from qtviz.chess.played import board_at, to_move
from qtviz.chess.schema import Ending, Side, Source
from qtviz.chess.settings import ChessSettings
from qtviz.chess.summary import summarise
from qtviz.chess.why import why
from qtviz.runs.errors import FileError, SettingError
from qtviz.runs.record import INPUT, InputKind
from qtviz.runs.runner import Runner
from tests.chess.games import played_game
from tests.chess.oracle import contents, play, runner, with_rows

PAIRS = [("mace2", "ab"), ("mace3", "mace2"), ("ace", "mace1"), ("abr", "ab")]


def give(playing, uci):
    playing.give(InputKind.PLAY, move_code(chess.Move.from_uci(uci)))


@pytest.mark.parametrize(("player", "opponent"), PAIRS)
def test_batches_resumes_and_forks_change_nothing(player, opponent):
    settings = {"player": player, "opponent": opponent, "games": 10, "seed": 5}
    whole, rng = play(**settings), random.Random(0)
    batched = runner(**settings)
    while batched.advance(rng.choice([1, 2, 7, 90])):
        pass
    assert contents(batched.run) == contents(whole)
    end = int(whole.record["games"].row(3)["step"])
    for cursor in [0, 1, 2, end, end + 1, end + 2, whole.steps, *rng.sample(range(whole.steps), 4)]:
        assert contents(Runner(CHESS, whole.until(cursor)).finish()) == contents(whole)
    assert contents(Runner(CHESS, whole.forked(end - 9, "same")).finish()) == contents(whole)
    assert contents(play(**{**settings, "seed": 6})) != contents(whole)


def test_a_growing_memory_equals_a_rebuilt_one():
    whole = play(opponent="mace1", depth=1, games=100)
    assert len(whole.record["cases"]) > 1 << 14
    assert contents(Runner(CHESS, whole.until(whole.steps - 3000)).finish()) == contents(whole)


def test_more_matches_than_the_buffer_holds(monkeypatch):
    whole = play(games=12)
    monkeypatch.setattr(simulation, "new_buffers", lambda matches=1: new_buffers(matches))
    assert np.bincount(whole.record["matches"].column("step")).max() > 2
    assert contents(play(games=12)) == contents(whole)


def test_a_run_with_inputs_and_changes_resumes_and_forks():
    playing, rng = runner(games=12), random.Random(1)
    changes = [{"opponent": "mace2"}, {"depth": 2}, {"rating_rule": "mean"}, {"player": "mace3"}]
    while playing.advance(rng.randint(1, 40)) and not playing.finished:
        run, luck = playing.run, rng.random()
        if luck < 0.3 and to_move(run, run.steps):
            give(playing, rng.choice(list(board_at(run, run.steps).legal_moves)).uci())
        elif luck < 0.6 and len(ids := find_cases(run, run.steps)):
            playing.give(InputKind.REMOVE_CASE, int(rng.choice([ids[0], ids[-1]])))
        elif luck < 0.8 and changes:
            playing.change(**changes.pop(0))
    whole = playing.run
    inputs = whole.record["inputs"].read()
    assert not changes
    assert set(inputs["kind"]) == {InputKind.PLAY, InputKind.REMOVE_CASE}
    for cursor in [*inputs["step"][::3].tolist(), *rng.sample(range(whole.steps), 8)]:
        assert contents(Runner(CHESS, whole.forked(cursor, "same")).finish()) == contents(whole)
    for game in whole.record["games"].read():
        kept = [len(find_cases(whole, game["step"] + 1, side)) for side in Side]
        assert game["cases"].tolist() == kept


def test_two_people_play_a_game():
    playing = runner(player="human", opponent="human", games=2)
    assert (playing.waiting, to_move(playing.run, 0)) == (None, None)
    with pytest.raises(SettingError, match="No game is open"):
        give(playing, "e2e4")
    for uci in ("f2f3", "e7e5", "g2g4", "d8h4"):
        assert playing.advance(1) == 1
        assert (playing.waiting, playing.advance(5)) == (InputKind.PLAY, 0)
        assert to_move(playing.run, playing.run.steps) == "human"
        give(playing, uci)
    game = played_game(playing.finish(), 0)
    assert [move.san for move in game.moves] == ["f3", "e5", "g4", "Qh4#"]
    assert {move.source for move in game.moves} == {Source.HUMAN}
    assert (game.result, game.ending, game.score) == ("0-1", Ending.CHECKMATE, 0)
    assert board_at(playing.run, playing.run.steps) == chess.Board()


def test_a_double_step_that_cannot_be_taken_repeats():
    playing = runner(player="human", opponent="human", games=1)
    playing.advance(1)
    for uci in ["e2e4", *["g8f6", "g1f3", "f6g8", "f3g1"] * 2]:
        give(playing, uci)
        playing.advance(1)
    assert played_game(playing.run, 0).ending == Ending.THREEFOLD_REPETITION


@pytest.mark.parametrize("code", [0, -1, 1 << 40, 12 << 9 | 36 << 3, 12 << 9 | 28 << 3 | 7])
def test_an_illegal_move_is_refused_and_changes_nothing(code):
    playing = runner(games=1)
    playing.advance(1)
    with pytest.raises(SettingError, match="not a legal move"):
        playing.give(InputKind.PLAY, code)
    assert contents(playing.finish()) == contents(play(games=1))


def test_a_forced_move_is_played_and_learned():
    playing = runner(games=1)
    playing.advance(1)
    give(playing, "h2h4")
    run = playing.finish()
    assert (why(run, 2).source, why(run, 2).move.uci()) == (Source.FORCED, "h2h4")
    assert [case.move.uci() for case in explore(run, 2, chess.Board()).exact] == ["h2h4"]


def test_a_removed_case_is_not_offered():
    whole = play(games=9)
    cursor = whole.record.game_span(8).start + 1
    first, *others = [candidate.case for candidate in why(whole, cursor + 1).candidates]
    branch = Runner(CHESS, whole.forked(cursor, "without"))
    branch.give(InputKind.REMOVE_CASE, first)
    for case in (first, -1, 10**9):
        with pytest.raises(SettingError, match="no case"):
            branch.give(InputKind.REMOVE_CASE, case)
    run = branch.finish()
    assert [candidate.case for candidate in why(run, cursor + 1).candidates] == others
    assert first in find_cases(run, cursor)
    assert first not in find_cases(run, cursor + 1)
    assert summarise(run).cases[-1] == len(run.record["cases"]) - 1


@pytest.mark.parametrize(("player", "opponent"), [("mace1", "ab"), ("ab", "mace1")])
def test_a_run_starts_from_an_earlier_case_base(player, opponent):
    def base(run, cursor):
        cases = read_cases(run, cursor, find_cases(run, cursor))
        return [(c.position, c.move, c.rating, c.wins, c.draws, c.losses) for c in cases]

    earlier = play(player="mace3", opponent="mace2", games=8)
    earlier = earlier.until(earlier.steps - 5)
    run = play(earlier, player=player, opponent=opponent, games=2)
    assert base(run, 0) == base(earlier, earlier.steps)
    white_game = run.record.game_span(0 if player == "mace1" else 1)
    offered = why(run, white_game.start + 2).candidates
    known = explore(run, white_game.start, chess.Board()).exact
    assert [(c.case, c.rating) for c in offered] == [(c.id, c.rating) for c in known] != []


def test_cases_need_a_chess_run_and_a_learner():
    earlier = play(games=1)
    with pytest.raises(SettingError, match="can use cases"):
        begin(ChessSettings(player="abr"), earlier)
    with pytest.raises(SettingError, match="not a chess run"):
        begin(ChessSettings(), replace(earlier, game="domination"))


@pytest.mark.parametrize("values", [{"depth": 7}, {"player": "mace4"}])
def test_bad_settings_are_refused(values):
    with pytest.raises(SettingError):
        ChessSettings.of(**values)


@pytest.mark.parametrize(
    ("table", "field", "value"),
    [
        ("cases", "side", 2),
        ("cases", "turn", 9),
        ("ratings", "case", 10**6),
        ("ratings", "case", -2),
        ("ratings", "rating", np.nan),
        ("ratings", "wins", -1),
        ("steps", "move", 65535),
        ("steps", "move", 0),
        ("steps", "case", 10**6),
        ("steps", "case", -5),
        ("games", "step", -7),
        ("games", "step", 3),
        ("games", "step", 10**6),
        ("games", "score", 3),
        ("games", "ending", len(Ending)),
    ],
)
def test_damaged_values_do_not_reach_a_kernel(table, field, value):
    run = play(games=3)
    run = run.until(run.steps - 3)
    rows = run.record[table].read()
    rows[field][-1] = value
    with pytest.raises(FileError, match="cannot be continued"):
        Runner(CHESS, with_rows(run, table, rows))


def test_views_name_a_run_with_an_illegal_move():
    run = play(games=1)
    rows = run.record["steps"].read()
    rows["move"][5] = 1
    with pytest.raises(FileError, match="MACE2 v AB is damaged"):
        why(with_rows(run, "steps", rows), 6)


def test_damaged_tables_are_refused():
    run = play(games=1)
    CHESS.check(run)
    with pytest.raises(ValueError, match="ties"):
        CHESS.check(with_rows(run, "ties", np.zeros(1, INPUT)))
    with pytest.raises(FileError, match="over but has no result"):
        Runner(CHESS, with_rows(run, "games", run.record["games"].read(0, 0)))
    removal = np.array([(3, InputKind.REMOVE_CASE, 10**6)], INPUT)
    with pytest.raises(FileError, match="removes a case"):
        Runner(CHESS, with_rows(run, "inputs", removal))


def test_a_second_launch_compiles_nothing_and_plays_the_same():
    from qtviz.chess.kernels.warm import warm

    warm()
    script = """
from numba.core import event
from tests.chess.oracle import play
from qtviz.chess.kernels.warm import warm
with event.install_recorder("numba:compile") as compiled:
    warm()
    run = play(games=4, opponent="ace")
print(len(compiled.buffer), run.record["games"].column("line").tolist())
"""
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    lines = play(games=4, opponent="ace").record["games"].column("line").tolist()
    assert output.stdout.decode().strip() == f"0 {lines}"
