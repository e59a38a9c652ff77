import itertools
from collections import Counter
from random import Random

import chess
import numpy as np
import pytest

from qtviz.chess.cases import find_cases, rating_history, read_cases
from qtviz.chess.encoding import move_of
from qtviz.chess.schema import Ending, Event, Side, Source
from qtviz.chess.summary import summarise
from qtviz.chess.why import why
from tests.chess.games import played_game
from tests.chess.oracle import SlowMemory, best_moves, differing, in_order, play, squares


def ending_of(board):
    rules = {
        Ending.CHECKMATE: board.is_checkmate,
        Ending.INSUFFICIENT_MATERIAL: board.is_insufficient_material,
        Ending.STALEMATE: board.is_stalemate,
        Ending.THREEFOLD_REPETITION: board.is_repetition,
        Ending.FIFTY_MOVES: board.is_fifty_moves,
    }
    return next((ending for ending, applies in rules.items() if applies()), Ending.NONE)


def test_every_game_is_legal_and_rightly_ended():
    endings = Counter()
    for run in (
        play(player="mace2", opponent="ab", games=30),
        play(player="ace", opponent="ace", games=20),
        play(player="abr", opponent="mace1", depth=1, games=20),
    ):
        for number in range(run.settings.games):
            game, board = played_game(run, number), chess.Board()
            for move in game.moves:
                assert ending_of(board) == Ending.NONE
                assert board.is_legal(move.move)
                assert (move.side == Side.PLAYER) == (board.turn == (number % 2 == 0))
                board.push(move.move)
            assert game.ending == ending_of(board) != Ending.NONE
            assert game.result == board.result(claim_draw=True)
            winner = board.outcome(claim_draw=True).winner
            assert game.score == (0.5 if winner is None else winner == (number % 2 == 0))
            endings[game.ending] += 1
    # Only people resign or agree to a draw.
    assert set(endings) == set(Ending) - {Ending.NONE, Ending.RESIGNATION, Ending.AGREEMENT}


def check_choice(reason, board, memory, name):
    expected = memory.matching(board, near=name == "mace2")
    assert [(c.case, c.move) for c in reason.candidates] == [(c.id, c.move) for c in expected]
    chosen = None
    for candidate, case in zip(reason.candidates, expected, strict=True):
        assert candidate.rating == pytest.approx(case.rating, abs=1e-12)
        assert candidate.board.epd() == case.epd
        assert set(candidate.differing) == differing(squares(board), case.squares)
        assert candidate.exact == (case.epd == board.epd())
        assert (candidate.draw is None) == (chosen is not None)
        if chosen is None and case.rating > candidate.draw:
            chosen = case
        assert candidate.chosen == (chosen is case)
    if chosen:
        assert reason.move == chosen.move
        assert reason.source == (Source.CASE if chosen.epd == board.epd() else Source.NEAR_CASE)
        assert not reason.tied
        memory.use(chosen)
    elif name == "ace":
        assert reason.source == Source.RANDOM
    else:
        assert reason.source == Source.SEARCH
        assert reason.move in reason.tied


@pytest.mark.parametrize(
    ("player", "opponent", "rule", "games"),
    [("mace2", "ab", "halfway", 24), ("mace3", "mace2", "mean", 12), ("ace", "mace1", "mean", 20)],
)
def test_learners_follow_the_method(player, opponent, rule, games):
    run = play(player=player, opponent=opponent, rating_rule=rule, games=games)
    names, ids, sources = (player, opponent), itertools.count(), set()
    memories = {side: SlowMemory(ids, rule) for side in Side if names[side] != "ab"}
    for number in range(games):
        game, board = played_game(run, number), chess.Board()
        for move in game.moves:
            if move.side in memories:
                check_choice(why(run, move.step + 1), board, memories[move.side], names[move.side])
                sources.add(move.source)
            for side, memory in memories.items():
                if side == move.side or names[side] != "mace3":
                    memory.store(board, move.move)
            board.push(move.move)
        for side, memory in memories.items():
            memory.rate(number, {"1-0": 1, "0-1": 0}.get(game.result, 0.5))
            assert summarise(run, side=side).cases[number] == len(memory.cases)
    assert Source.CASE in sources
    assert (Source.NEAR_CASE in sources) == ("mace2" in names)
    for side, memory in memories.items():
        cases = read_cases(run, run.steps, find_cases(run, run.steps, side))
        for case, slow in zip(cases, memory.cases.values(), strict=True):
            assert (case.id, case.move) == (slow.id, slow.move)
            assert case.rating == pytest.approx(slow.rating, abs=1e-12)
            assert [case.wins, case.draws, case.losses] == [*map(slow.scores.count, (1, 0.5, 0))]
        busiest = max(memory.cases.values(), key=lambda case: len(case.games))
        history = rating_history(run, run.steps, busiest.id)
        assert [(rated["game"], rated["score"] / 2) for rated in history] == [
            *zip(busiest.games, busiest.scores, strict=True)
        ]


@pytest.mark.parametrize(
    ("order", "pick", "by"),
    [
        ("from-square", min, ("from_square", "to_square")),
        ("from-square-reversed", max, ("from_square", "to_square")),
        ("to-square", min, ("to_square", "from_square")),
        ("to-square-reversed", max, ("to_square", "from_square")),
    ],
)
def test_ab_plays_the_first_tied_move_in_its_order(order, pick, by):
    run = play(player="abr", opponent="ab", move_order=order, depth=1, games=1)
    for move in played_game(run, 0).moves[1:60:2]:
        reason = why(run, move.step + 1)
        assert list(reason.tied) == best_moves(reason.board, 1)
        ranked = in_order(reason.tied)
        assert move.move == pick(ranked, key=lambda tie: [getattr(tie, end) for end in by])


@pytest.mark.parametrize(("player", "source"), [("abr", Source.SEARCH), ("ace", Source.RANDOM)])
def test_random_choices_are_even(player, source):
    run, rng, places = play(player=player, opponent=player, depth=1, games=10), Random(0), []
    for number in range(10):
        board = chess.Board()
        for move in played_game(run, number).moves:
            if move.source == source:
                ties = run.record["ties"].between(move.step, move.step + 1)["move"]
                options = [*map(move_of, ties)] or in_order(board.legal_moves)
                places.append((options.index(move.move) + rng.random()) / len(options))
            board.push(move.move)
    assert_uniform(places)


def assert_uniform(values):
    counts = np.histogram(values, 5, (0, 1))[0]
    assert counts.sum() == len(values) > 500
    assert counts == pytest.approx([len(values) / 5] * 5, abs=4 * (len(values) * 0.16) ** 0.5)


def test_draws_are_uniform():
    draws = play(opponent="abr", games=100).record["matches"].column("draw")
    assert_uniform(draws[~np.isnan(draws)])


def test_events_mark_what_they_name():
    run, expected = play(games=20), []
    for number in range(20):
        game, board = played_game(run, number), chess.Board()
        own = [move for move in game.moves if move.side == Side.PLAYER]
        expected += [(m.step, Event.LEFT_CASES) for m in own if not m.source.is_case][:1]
        expected += [(m.step, Event.NEAR_MATCH) for m in own if m.source == Source.NEAR_CASE]
        for move in game.moves:
            if board.is_capture(move.move):
                expected.append((move.step, Event.CAPTURE))
            board.push(move.move)
        expected.append((move.step, {0: Event.LOSS, 0.5: Event.DRAW, 1: Event.WIN}[game.score]))
    assert sorted(run.record["events"].read().tolist()) == sorted(expected)
    assert {kind for _, kind in expected} == set(Event)


def test_each_mace_learns_to_beat_ab():
    def matches(player, seeds):
        return [summarise(play(player=player, games=500, seed=seed)) for seed in range(seeds)]

    baseline = np.mean([match.score for match in matches("abr", 2)])
    for player in ("mace1", "mace2", "mace3"):
        played = matches(player, 3)
        assert np.mean([match.score for match in played]) > baseline + 0.1
        for match in played:
            assert match.case_use[-100:].mean() > match.case_use[:50].mean() + 0.1
