"""The engine's comparison of moves from cases with the search's."""

import json
from dataclasses import replace

import chess
import numpy as np
import pytest

import qtviz
from qtviz.chess import case_quality
from qtviz.chess.case_quality import Mean, mean_by_game
from qtviz.chess.lines import played_line
from qtviz.chess.search import tied_moves
from qtviz.chess.why import why
from qtviz.cli.main import run
from tests.chess.engines import assert_all_ended, greedy_engine


def greedy(board):
    """The fake engine's move, and the mover's winning chances by its score."""
    if outcome := board.outcome():
        return None, 50 if outcome.winner is None else 0
    worth = [0, 100, 300, 300, 500, 900, 0]
    lead = sum(
        worth[piece.piece_type] * (1 if piece.color == board.turn else -1)
        for piece in board.piece_map().values()
    )
    gain, move = min(
        (-worth[board.piece_type_at(m.to_square) or 0], m.uci()) for m in board.legal_moves
    )
    drawn = board.is_repetition() or board.is_fifty_moves()
    return move, 50 if drawn else 100 / (1 + np.exp(-0.00368208 * (lead - gain)))


def loss(board, move):
    (best, before), after = greedy(board), board.copy()
    after.push(move)
    return 0 if move.uci() == best else max(0, before - (100 - greedy(after)[1]))


@pytest.fixture(scope="module")
def match():
    return qtviz.play_chess(player="mace1", opponent="ab", games=8, depth=2, seed=1)


def test_each_different_move_is_compared_with_the_search_in_its_position(
    match, tmp_path, monkeypatch
):
    def first_move(board, *_):
        return [min(board.legal_moves, key=str)]

    monkeypatch.setattr(case_quality, "tied_moves", first_move)
    different = {}
    for game in range(8):
        line, board = played_line(match.run, game), chess.Board()
        for move, source in zip(line.moves, line.sources, strict=True):
            if source.is_case:
                own, other = loss(board, move), loss(board, first_move(board)[0])
                different.setdefault((board.epd(), move), (own, other))
            board.push(move)
    own, other = np.array(list(different.values())).T
    assert own.any() or other.any()
    engine = greedy_engine(tmp_path)
    found = qtviz.judge_cases(match, engine=engine, sample=len(different), processes=1)
    assert found.gain.values == len(different) < match.games["case_moves"].sum()
    assert found.case_loss.mean == pytest.approx(own.mean())
    assert found.gain.mean == pytest.approx((other - own).mean())
    assert found.score == match.games["score"].mean()
    alone = qtviz.play_chess(player="abr", opponent="ab", games=16, depth=2, seed=1)
    assert found.search_score.mean == pytest.approx(alone.games["score"].mean())
    assert_all_ended(engine)


@pytest.mark.parametrize("evaluation", ["material", "positional"])
def test_the_search_that_is_compared_is_the_one_that_plays(evaluation):
    run = qtviz.play_chess(player="abr", games=3, depth=2, evaluation=evaluation).run
    for cursor in range(1, run.steps + 1):
        if found := why(run, cursor):
            board = found.board.copy(stack=found.board.halfmove_clock)
            assert tuple(tied_moves(board, 2, evaluation)) == found.tied


def test_intervals_cover_the_truth_although_a_games_moves_go_together():
    random, covered = np.random.default_rng(0), 0
    for _ in range(400):
        games = np.repeat(np.arange(40), random.integers(1, 12, 40))
        found = mean_by_game(random.normal(size=40)[games] + random.normal(size=len(games)), games)
        covered += found.low < 0 < found.high
    assert 0.91 <= covered / 400 <= 0.98
    assert np.isnan(mean_by_game(np.arange(100.0), np.arange(100) % 2).low)


def test_the_command_and_the_answers(match, tmp_path, capsys):
    match.save(tmp_path / "match.qtviz")
    engine = greedy_engine(tmp_path)
    assert (
        run(["judge", str(tmp_path / "match.qtviz"), "--engine", engine, "--sample=3", "--json"])
        == 0
    )
    data, found = (
        json.loads(capsys.readouterr().out),
        qtviz.judge_cases(match, engine=engine, sample=3),
    )
    assert (data["gain"]["mean"], data["gain"]["low"]) == (found.gain.mean, None)
    assert "too few" in data["answer"]

    def answer(low, high, score):
        gain, alone = Mean((low + high) / 2, low, high, 50, 20), Mean(0.5, 0.4, 0.6, 100, 100)
        return replace(found, gain=gain, score=score, search_score=alone).answer

    assert "are better" in answer(0.1, 1, 0.9)
    assert "are worse" in answer(-1, -0.1, 0.9)
    assert "not measurably better" in answer(-1, 1, 0.9)
    assert "scores more" in answer(-1, 1, 0.9)
    assert "scores more" not in answer(-1, 1, 0.55)
    with pytest.raises(qtviz.QtvizError, match="has a move from a case"):
        qtviz.judge_cases(qtviz.play_chess(player="abr", games=1), engine=engine)
