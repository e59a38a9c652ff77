import random

import chess
import numpy as np
import pytest

from qtviz.chess.encoding import move_code
from qtviz.chess.game import CHESS, begin
from qtviz.chess.kernels.position import plies_of
from qtviz.chess.played import board_at, move_rows
from qtviz.chess.schema import Ending, Side
from qtviz.chess.search import expected_line, top_moves
from qtviz.chess.settings import ChessSettings
from qtviz.chess.simulation import ChessSimulation
from qtviz.chess.why import why
from qtviz.runs.progress import silent
from qtviz.runs.record import InputKind
from qtviz.runs.runner import Runner
from tests.chess import oracle, positional_oracle
from tests.chess.oracle import contents, play, runner, scattered
from tests.chess.test_search import AWKWARD


def searched(run):
    reasons = (why(run, cursor) for cursor in range(1, run.steps + 1))
    return [reason for reason in reasons if reason and reason.value is not None]


@pytest.mark.parametrize(("depth", "count", "pieces"), [(1, 60, 9), (2, 15, 5), (3, 5, 3)])
def test_top_moves_are_those_of_the_oracle(depth, count, pieces):
    rng = random.Random(depth)
    boards = [scattered(rng, pieces) for _ in range(count)]
    if depth == 1:
        boards += [chess.Board(fen) for fen in AWKWARD.values()]
    for board, moves in zip(boards, top_moves(boards, depth, silent, "positional"), strict=True):
        assert moves == positional_oracle.search(board, depth)[0], board.fen()


def test_a_match_records_the_oracles_moves_and_values():
    reasons = searched(play(evaluation="positional", player="abr", depth=1, games=1, seed=3))
    for reason in reasons[:12] + reasons[12::9]:
        assert (list(reason.tied), reason.value) == positional_oracle.search(reason.board, 1)


@pytest.mark.parametrize("depth", [1, 2])
def test_the_side_behind_repeats_a_position_and_the_side_ahead_does_not(depth):
    match = runner(evaluation="positional", player="abr", depth=depth, games=1)
    match.advance(1)
    board = chess.Board()
    for san in ["e4", "d5", "Qg4", "Bxg4", "Nf3", "Nf6", "Ng1", "Ng8"]:
        match.give(InputKind.PLAY, move_code(board.push_san(san)))
        match.advance(1)
    match.advance(2)
    behind, ahead = searched(match.run)
    assert (behind.move.uci(), behind.value) == ("g1f3", 0)
    assert ahead.value > 50
    assert chess.Move.from_uci("g8f6") not in ahead.tied


@pytest.mark.parametrize("evaluation", ["material", "positional"])
@pytest.mark.parametrize("depth", [1, 2, 3, 4])
def test_the_expected_line_ends_in_the_value_that_was_recorded(evaluation, depth):
    reasons = searched(play(evaluation=evaluation, player="abr", depth=depth, games=1, seed=depth))
    static = oracle.lead if evaluation == "material" else positional_oracle.evaluate
    longest = 0
    for reason in reasons[::3] + reasons[-4:]:
        board, line = (
            reason.board.copy(),
            expected_line(reason.board, reason.move, depth, evaluation),
        )
        assert line[0] == reason.move
        for move in line:
            assert board.is_legal(move)
            board.push(move)
        if evaluation == "positional":
            seen = positional_oracle.earlier_placements(reason.board)
            value = positional_oracle.final_value(board, len(line), seen)
        elif board.is_checkmate():
            value = len(line) - 1000
        else:
            value = 0 if len(line) < depth and board.is_stalemate() else None
        if value is None:
            assert len(line) >= depth
            value = static(board)
        assert value * (-1) ** len(line) == reason.value, (reason.board.fen(), line)
        longest = max(longest, len(line))
    assert (longest > depth) == (evaluation == "positional")


def test_it_beats_material_from_either_side_and_seldom_undoes_a_move():
    mixed = {"player": "abr", "opponent": "abr", "games": 10}
    first = play(evaluation="positional", opponent_evaluation="material", **mixed)
    second = play(opponent_evaluation="positional", **mixed)
    assert first.record["games"].column("score").mean() / 2 >= 0.8
    assert second.record["games"].column("score").mean() / 2 <= 0.2
    runs = [play(evaluation="positional", games=4, seed=seed) for seed in range(5)]
    assert len({run.record["games"].column("line").tobytes() for run in runs}) == len(runs)
    moves = np.array([move_rows(run, game)["move"][:30] for run in runs for game in range(4)])
    origin, target = moves >> 9, moves >> 3 & 63
    undone = (origin[:, 2:] == target[:, :-2]) & (target[:, 2:] == origin[:, :-2])
    assert undone.mean() < 0.04


@pytest.mark.parametrize("men", ["4K2Q", "R3K3", "4K3/PP6"])
def test_won_endings_get_won(men):
    rows = ["8", "8", "8", "4k3", "8", "8", "8", "8"]
    rows[-len(men.split("/")) :] = reversed(men.split("/"))
    for seed in range(5):
        settings = ChessSettings(evaluation="positional", player="abr", games=1, seed=seed)
        simulation = ChessSimulation(begin(settings))
        simulation.advance(1, silent)
        simulation._match.plies[:1] = plies_of(chess.Board("/".join(rows) + " w - - 0 1"))
        (game,) = simulation.advance(1000, silent)["games"]
        assert (game["ending"], game["score"]) == (Ending.CHECKMATE, 2)


def test_a_run_whose_evaluation_changed_resumes_as_it_was_played():
    match = runner(preset="refined", evaluation="positional", depth=2, games=2, seed=4)
    match.advance(6)
    match.change(evaluation="material", opponent_evaluation="positional")
    run = match.finish()
    assert {reason.side for reason in searched(run)} == set(Side)
    assert len(board_at(run, 12).move_stack) == 11
    assert contents(Runner(CHESS, run.forked(12, "again")).finish()) == contents(run)
