"""Resigning, offering a draw and taking back."""

import io
from dataclasses import replace

import chess
import chess.pgn
import pytest

from qtviz.chess.encoding import move_code
from qtviz.chess.game import CHESS, begin
from qtviz.chess.human import accepts_draw, last_human_step, taken_back
from qtviz.chess.pgn_export import pgn_text
from qtviz.chess.played import board_at
from qtviz.chess.settings import ChessSettings
from qtviz.runs.record import InputKind
from qtviz.runs.runner import Runner

MOVE, RESIGN = None, (InputKind.RESIGN, 0)
DECLINED, AGREED = (InputKind.OFFER_DRAW, 0), (InputKind.OFFER_DRAW, 1)


def played(opponent, *turns):
    """The person plays their first legal move, or gives an input."""
    settings = ChessSettings(player="human", opponent=opponent, depth=1, games=5)
    runner = Runner(CHESS, begin(settings))
    for turn in turns:
        board = board_at(run := runner.finish(), run.steps)
        runner.give(*turn or (InputKind.PLAY, move_code(next(iter(board.legal_moves)))))
    return runner.finish()


def tables(run):
    return {name: table.read().tobytes() for name, table in run.record.tables.items()}


def test_resignations_and_draws_are_written_with_their_results():
    run = played("mace2", MOVE, DECLINED, MOVE, RESIGN, MOVE, RESIGN, MOVE, AGREED, RESIGN)
    games = [chess.pgn.read_game(io.StringIO(pgn_text(run, game))) for game in range(5)]
    names = "Result", "Ending", "Termination", "PlyCount"
    assert [[game.headers.get(name) for name in names] for game in games] == [
        ["0-1", "resignation", "normal", "4"],
        ["1-0", "resignation", "normal", "3"],
        ["1/2-1/2", "agreement", "normal", "2"],
        ["1-0", "resignation", "normal", "1"],
        ["*", None, "unterminated", "0"],
    ]
    assert [(game.errors, game.end().ply()) for game in games] == [([], n) for n in (4, 3, 2, 1, 0)]
    assert ["declined" in node.comments[0] for node in games[0].mainline()] == [0, 0, 1, 0]
    assert run.record["games"].column("score").tolist() == [0, 0, 1, 0]


@pytest.mark.parametrize("opponent", ["mace2", "replay"])
def test_a_fork_at_any_step_repeats_the_resignations_and_draws(opponent):
    turns = RESIGN, MOVE, DECLINED, AGREED, MOVE, MOVE, RESIGN, RESIGN, MOVE, MOVE, MOVE, RESIGN
    run = played(opponent, *turns)
    assert len(run.record["games"]) == 5
    for cursor in range(run.steps + 1):
        assert tables(Runner(CHESS, run.forked(cursor, "again")).finish()) == tables(run)


def test_taking_back_gives_the_run_in_which_it_was_never_played():
    turns = [MOVE, MOVE, RESIGN, MOVE]
    run = played("mace2", *turns)
    while turns:
        turns.pop()
        run = Runner(CHESS, taken_back(run, last_human_step(run))).finish()
        assert tables(run) == tables(played("mace2", *turns))
    assert last_human_step(run) is None


def offered_after(sans):
    runner, board = (
        Runner(CHESS, begin(ChessSettings(player="human", opponent="human"))),
        chess.Board(),
    )
    for san in sans:
        runner.finish()
        runner.give(InputKind.PLAY, move_code(board.push_san(san)))
    run = runner.finish()
    return accepts_draw(replace(run, settings=run.settings.changed(opponent="ab")))


def test_a_draw_is_accepted_by_a_side_that_stays_behind_or_is_level_late():
    gambit = ["e4", "f5", "exf5", "a6", "a3", "b6", "b3", "c6"]
    assert [offered_after(gambit[:plies]) for plies in (0, 6, 8)] == [False, False, True]
    assert not offered_after([*gambit, "c3"])
    quiet = []
    for file in "abcdefgh":
        quiet += [f"{file}3", f"{file}6"]
    for file in "abcdefgh":
        quiet += [f"{file}4", f"{file}5", "Ke2", "Ke7", "Ke1", "Ke8"]
    assert [offered_after(quiet[:plies]) for plies in (56, 58)] == [False, True]
