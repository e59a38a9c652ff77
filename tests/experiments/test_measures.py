"""What is measured, against plain loops over runs played outside any study."""

from itertools import groupby, product
from pathlib import Path

import numpy as np
import pytest

from qtviz.agents.qtable import table_at, weights_at
from qtviz.chess import game as chess_game
from qtviz.chess.settings import ChessSettings
from qtviz.domination import baselines
from qtviz.domination.game import DOMINATION, begin
from qtviz.domination.scores import game_results
from qtviz.domination.settings import DominationSettings
from qtviz.domination.study import TRAINING_OFFSET, recoveries
from qtviz.experiments.kinds import spec_class
from qtviz.experiments.playing import measure, run_context
from qtviz.qcases.analysis import analyze, learned_weights
from qtviz.qcases.log import case_base
from qtviz.runs.outcome import POINTS, block_ends
from qtviz.runs.resources import resource
from qtviz.runs.runner import Runner
from qtviz.runs.study import MAX_SEED
from tests.chess.games import played_game

SMALL = {"games": 10, "score_limit": 60, "opponents": ["hugger", "greedy"]}


def spec_of(kind, values):
    return spec_class(kind).from_values(kind, values, Path())


def plain(**values):
    return Runner(DOMINATION, begin(DominationSettings.of(**{**SMALL, **values}))).finish()


def share(**values):
    return game_results(plain(**values)).shares.mean()


@pytest.mark.parametrize(("games", "round_"), [(1, 2), (7, 2), (500, 2), (60, 6), (1001, 6)])
def test_a_curve_has_a_point_after_whole_rounds_and_at_the_end(games, round_):
    ends = block_ends(games, round_)
    assert ends[-1] == games
    assert len(ends) <= POINTS
    assert not (ends[:-1] % round_).any()
    assert (np.diff(ends) > 0).all()


def test_chess_measures_match_the_games_played():
    values = {"player": "mace3", "depth": 2, "games": 120}
    outcome = measure(spec_of("chess", values), 4, ())
    run = Runner(chess_game.CHESS, chess_game.begin(ChessSettings(**values, seed=4))).finish()
    games = [played_game(run, number) for number in range(120)]
    scores = [game.score for game in games]
    own = [move.source.is_case for game in games for move in game.moves if move.side == 0]
    wins = [(g.player_color, tuple(m.move for m in g.moves)) for g in games if g.score == 1]
    lines = {line for line in wins if wins.count(line) >= 3}
    holds = [n + 1 for n in range(111) if scores[n : n + 10] == [1] * 10]
    firsts = [
        g.number + 1 for g in games if (g.player_color, tuple(m.move for m in g.moves)) in lines
    ]
    distinct = {(g.player_color, tuple(m.move for m in g.moves)): g.score for g in games}
    assert lines
    assert outcome.measures == pytest.approx(
        {
            "score": np.mean(scores),
            "late_score": np.mean(scores[96:]),
            "repeats": 1 - len(distinct) / 120,
            "new_score": np.mean(list(distinct.values())),
            "case_use": np.mean(own),
            "hold": min(holds, default=121),
            "held": bool(holds) * 1.0,
            "lines": len(lines),
            "first_line": firsts[0],
            "any_line": 1,
            "both_lines": (len({colour for colour, _ in lines}) == 2) * 1.0,
        }
    )
    assert outcome.measures.keys() == spec_class("chess").MEASURES.keys()
    assert outcome.curves.keys() == spec_class("chess").CURVES.keys()
    assert outcome.curves["score_so_far"] == pytest.approx([np.mean(scores[:x]) for x in outcome.x])
    assert outcome.curves["recent_score"][1] == np.mean(scores[outcome.x[0] : outcome.x[1]])


@pytest.mark.parametrize("switch_every", [0, 7, 37])
def test_recovery_is_the_wait_for_the_first_won_window_of_a_turn(switch_every):
    run = plain(switch_every=switch_every, seed=2)
    gains, before = [], (0, 0)
    steps = run.record["steps"].read()
    for step in steps:
        ours, theirs = (step["held"] // 10).tolist()
        gains.append(ours - before[0] - (theirs - before[1]))
        before = (0, 0) if step["last"] else (ours, theirs)
    expected = []
    turns = groupby(zip(steps["opponent"].tolist(), gains, strict=True), lambda pair: pair[0])
    for turn in [[gain for _, gain in pairs] for _, pairs in turns][1:]:
        won = [end for end in range(10, len(turn) + 1) if sum(turn[end - 10 : end]) > 0]
        expected += [min(won, default=len(turn))] if len(turn) >= 10 else []
    assert recoveries(run).tolist() == expected
    assert bool(expected) == (switch_every != 7)


def test_the_baselines_are_the_best_fixed_actions_on_a_seed_that_no_study_has():
    values = {**SMALL, "bots": 2, "locations": 2}
    trial = {"games": baselines.CALIBRATION_GAMES, "seed": baselines.CALIBRATION_SEED}
    assert trial["seed"] > MAX_SEED
    actions, opponents = ["11", "12", "22"], SMALL["opponents"]
    table = {
        (name, action): share(**{**values, **trial, "opponents": [name]}, agent=f"fixed-{action}")
        for name, action in product(opponents, actions)
    }
    replies = [f"{name}={max(actions, key=lambda a: table[name, a])}" for name in opponents]
    fixed = max(actions, key=lambda action: sum(table[name, action] for name in opponents))
    best = share(**values, seed=3, agent="per-opponent", replies=replies)
    for own, agent in [({}, "cbretaliate"), ({"control": "best-fixed"}, f"fixed-{fixed}")]:
        outcome = measure(spec_of("domination", values | own), 3, ["regret"])
        assert outcome.measures["regret"] == pytest.approx(
            best - share(**values, seed=3, agent=agent)
        )
        assert outcome.measures.keys() == spec_class("domination").MEASURES.keys()
    told = measure(spec_of("domination", values | {"control": "best-reply"}), 3, ["regret"])
    assert told.measures["regret"] == 0


def test_a_retrieval_counts_as_won_by_the_window_after_it():
    run, outcome = plain(seed=1), measure(spec_of("domination", SMALL), 1, ())
    steps, reviews = run.record["steps"].read(), run.record["reviews"].read()
    won = []
    for at in reviews["step"][reviews["outcome"] == 2].tolist():
        if at + 10 < len(steps) and steps["game"][at + 10] == steps["game"][at]:
            ours, theirs = steps["held"][at + 10] // 10 - steps["held"][at] // 10
            won.append(ours > theirs)
    assert 0 < np.mean(won) < 1
    assert outcome.measures["reuse"] == pytest.approx(np.mean(won))
    shares = game_results(run).shares
    assert outcome.measures["early_share"] == pytest.approx(shares[:2].mean())
    assert outcome.curves["recent_share"] == pytest.approx(shares.reshape(-1, 2).mean(axis=1))


def test_weights_come_from_another_seed_and_the_control_only_reorders_them():
    values = {**SMALL, "use": ["cases", "weights"], "training_games": 30}
    values["analysis.weighting"] = "gain"
    trained = case_base(plain(games=30, seed=5 + TRAINING_OFFSET))
    learned, shuffled = (
        spec_of("domination", values | {"control": control}).play(5, run_context())
        for control in ("none", "shuffled-weights")
    )
    assert len(case_base(learned, 0)) == len(trained)
    assert weights_at(learned, 0) == pytest.approx(learned_weights(trained))
    assert weights_at(shuffled, 0) != pytest.approx(weights_at(learned, 0))
    assert sorted(weights_at(shuffled, 0)) == pytest.approx(sorted(weights_at(learned, 0)))


@pytest.mark.parametrize(("min_visits", "agent"), [(5, "policy"), (10**6, "random")])
def test_a_decision_tree_with_no_rule_plays_at_random(min_visits, agent):
    analysis = {"analysis.min_visits": min_visits, "analysis.invariant_threshold": 0}
    spec = spec_of("domination", {**SMALL, "agent": "policy", "use": "policy", **analysis})
    assert spec.play(0, run_context()).settings.agent == agent
    result = analyze(case_base(plain(games=60, seed=TRAINING_OFFSET)), spec.analysis)
    assert measure(spec, 0, ()).measures["invariants"] == result.invariants.invariant.sum()


def test_clusters_take_one_table_from_each_independent_run():
    opponents = ["hugger", "greedy", "spread"]
    values = {"runs": 3, "decisions": 300, "preset": "refined", "opponents": opponents}
    spec = spec_of("clusters", values)
    (base,), (other,) = (spec.learned_tables(seed, [300], run_context()) for seed in (0, 1))
    assert base.origins["opponent"].tolist() == [0, 0, 0, 1, 1, 1, 2, 2, 2]
    tables = [each.tables.take([i]).values for each in (base, other) for i in range(9)]
    assert len({table.tobytes() for table in tables}) == 18
    fourth = plain(preset="refined", opponents=["greedy"], score_limit=200, seed=40 * MAX_SEED)
    expected = table_at(fourth, 300).values.ravel()
    assert np.array_equal(tables[3], expected[base.tables.take([3]).cells])
    result = analyze(base, spec.analysis.changed(clusters=3, invariants=False))
    assert measure(spec, 0, ()).measures["rand_index"] == result.opponent_agreement


def test_an_edited_map_gets_baselines_and_training_of_its_own(tmp_path):
    values, own = {**SMALL, "games": 2, "bots": 2, "use": "cases"}, tmp_path / "own.map"
    values |= {"training_games": 10, "locations": 2}
    for name in ("canals", "warren"):
        own.write_bytes(resource("maps", f"{name}.map").read_bytes())
        edited, shipped = (
            measure(spec_of("domination", values | {"map": each}), 3, ["regret"])
            for each in (str(own), name)
        )
        assert edited == shipped
