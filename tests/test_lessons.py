"""What each shipped caption claims is worked out again from the lesson's own runs."""

from collections import Counter

import numpy as np
import pytest

import qtviz
from qtviz.agents.qtable import table_at
from qtviz.agents.schema import Outcome
from qtviz.chess.cases import rating_history, read_case
from qtviz.chess.played import board_at
from qtviz.chess.schema import Source
from qtviz.chess.why import why as why_move
from qtviz.domination.spaces import spaces_of
from qtviz.domination.why import why
from qtviz.files.store.reader import Reader
from qtviz.runs.formatting import number
from qtviz.runs.resources import resource
from tests.chess.games import played_game

PATHS = sorted(resource("lessons").glob("*.qtviz"))


def lesson(number):
    """Each stop, with its run."""
    contents = Reader(PATHS[number - 1]).read()
    return [(mark, contents.runs[mark.source]) for mark in contents.notes.bookmarks]


def other_seeds(run):
    play = qtviz.play_chess if run.game == "chess" else qtviz.play_domination
    return [play(**dict(run.settings) | {"seed": seed}) for seed in range(1, 21)]


def says(mark, *claims):
    assert [claim for claim in claims if claim not in mark.note] == []


@pytest.mark.parametrize("index", range(1, 7))
def test_a_lesson_names_its_preset_and_seed_and_shows_a_failure(index):
    stops = lesson(index)
    told = " ".join(mark.note for mark, _ in stops)
    assert all(words in told for words in ("paper preset", "seed 0", "20 seeds", "Where it fails"))
    assert {
        (run.settings.preset, run.settings.seed) for _, run in stops if run.game != "tables"
    } == {("paper", 0)}


def test_one_q_update():
    (start, run), (first, _), (explored, _), (later, _), (held, _), (end, _) = lesson(1)
    assert start.cursor < first.cursor < explored.cursor < later.cursor < held.cursor < end.cursor

    def step(mark):
        """Both states, the cell's old and new value, and the next state's best value."""
        told, states = why(run, mark.cursor - 1), spaces_of(run.settings).states
        before, after = (table_at(run, cursor).values for cursor in (mark.cursor - 1, mark.cursor))
        cell = told.state, told.action
        return (
            states[told.state],
            states[told.next_state],
            before[cell],
            after[cell],
            before[told.next_state].max(),
        )

    def utility(state):
        return state.count("F") - state.count("E")

    assert np.array_equal(table_at(run, start.cursor).values, np.zeros((27, 27)))
    here, there, old, new, _ = step(first)
    reward = utility(there) - utility(here)
    assert (old, new) == (0, pytest.approx(0.2 * reward))
    says(first, f"from {here} to {there}", f"locations: {number(reward)}.", f"0 to {number(new)}.")
    here, there, old, new, best = step(later)
    assert utility(here) == utility(there)
    assert (old, new) == (0, pytest.approx(0.2 * best))
    says(later, f"worth {number(best)}.", f"rises to {number(0.2 * best)}:")
    draw = why(run, explored.cursor - 1).choice.draw
    assert draw < 0.1
    says(explored, f"{draw:.3f}")
    assert step(held)[:2] == ("F F F", "F F F")
    assert why(run, held.cursor - 1).update.reward == 0
    own, shares = qtviz.Match(run), [other.games["share"].mean() for other in other_seeds(run)]
    tried = len(own.decisions.groupby(["state", "action"]))
    says(end, f"tried {tried} of", f"taken {own.games['share'].mean():.0%}")
    says(end, f"from {min(shares):.0%} to {max(shares):.0%}")


def test_two_similarities():
    (with_b, run), (with_c, _), (edit, _), (fails, real) = lesson(2)
    tables = qtviz.Match(run).cases().tables.dense()

    def similarities(a, b, span=100):
        centred = [table - table.mean(axis=1, keepdims=True) for table in (a, b)]
        return 1 - np.abs(centred[0] - centred[1]).mean() / span, (
            a.argmax(1) == b.argmax(1)
        ).mean()

    def least(match):
        stack = match.cases().tables.dense()
        centred = stack - stack.mean(axis=2, keepdims=True)
        return 1 - max(np.abs(centred - one).mean(axis=(1, 2)).max() for one in centred) / np.ptp(
            stack
        )

    for mark in (with_b, with_c):
        value, policy = similarities(*tables[list(mark.cases)])
        says(mark, f"{value:.2%}", f"{policy:.1%}")
    assert tables[2, 0, 0] == 36
    tables[2, 0, 0] = 41
    assert similarities(*tables[list(edit.cases)]) == (pytest.approx(value, abs=0.01), 2 * policy)
    says(
        fails,
        f"{least(qtviz.Match(real)):.1%}",
        f"below {int(100 * min(map(least, other_seeds(real))))}%",
    )


def test_recognising_an_opponent():
    (stored, run), (right, _), (wrong, _), (end, _) = lesson(3)

    def retrievals(match):
        """By cursor: the game, the case, its game, the opponent and the case's opponent."""
        base, opponents = match.cases(), match.games["opponent"].tolist()
        rows = match.run.record["reviews"].read()
        found = {}
        for step, case in rows[rows["outcome"] == Outcome.RETRIEVED][["step", "case"]].tolist():
            game, origin = match.run.record.game_at(step + 1), base.origins["game"][case]
            found[step + 1] = (game + 1, case, origin + 1, opponents[game], opponents[origin])
        return found

    def share(match):
        return np.mean(
            [now == then for game, _, _, now, then in retrievals(match).values() if game >= 3]
        )

    match = qtviz.Match(run)
    assert (len(match.cases(stored.cursor - 1)), len(match.cases(stored.cursor))) == (0, 1)
    scores = np.vstack([[0, 0], match.decisions[["ours", "theirs"]]])
    says(stored, "{} to {}".format(*(scores[stored.cursor] - scores[stored.cursor - 10])))
    game, case, origin, now, then = retrievals(match)[right.cursor]
    assert now == then
    points = match.decisions[["ours", "theirs"]].to_numpy()
    ours, theirs = points[right.cursor - 1] - points[right.cursor - 11]
    assert ours < theirs
    says(
        right,
        f"Outscored for 10 decisions by {now} in game {game}",
        f"case {case}, which it stored against {then} in game {origin}",
    )
    _, case, _, now, then = retrievals(match)[wrong.cursor]
    assert now != then
    says(wrong, f"faces {now}, but case {case} was stored against {then}")
    shares = list(map(share, other_seeds(run)))
    says(end, f"{share(match):.0%} of", f"{min(shares):.0%} to {max(shares):.0%}")


def test_clusters_weights_and_invariants():
    (tree, run), (heaviest, _), (luck, _), (fails, _) = lesson(4)
    found = qtviz.analyze(qtviz.Match(run).cases())
    others = [qtviz.analyze(other.cases()) for other in other_seeds(run)]
    weights = found.weights.set_index("feature")["gain_weight"]
    says(tree, f"{len(found.cases)} cases", f"{found.clusters['cluster'].nunique()} clusters")
    says(heaviest, f"“{weights.idxmax()}”, with {weights.max():.0%}", f"{1 / len(weights):.1%}")
    assert weights["team size"] == 0
    says(luck, f"{found.weights['above_chance'].sum()} of the {len(weights)}")
    own, *rest = (round(each.analysis.opponent_agreement, 2) for each in (found, *others))
    assert max(own, *rest) < 0.5
    says(fails, f"index is {number(own)},", f"{number(min(rest))} to {number(max(rest))}")

    (agrees, same), (varies, _), (rules, _), (fails, _) = lesson(5)
    assert qtviz.Match(same).decisions.equals(qtviz.Match(run).decisions)
    states, counts = found.invariants, Counter(found.invariants["status"])
    best, worst = states.iloc[agrees.state], states.iloc[varies.state]
    assert best["support"] == states[states["status"] == "invariant"]["support"].max()
    assert (best["status"], worst["status"]) == ("invariant", "varies")
    says(
        agrees,
        f"{27 - counts['no-evidence']} of the 27",
        f"{counts['invariant']} of those",
        best["state"],
        f"{best['support']} different",
        f"all choose {best['best_actions']}.",
    )
    assert {worst["worst_case"], worst["worst_other"]} == {f"case {id_}" for id_ in varies.cases}
    says(varies, f"{worst['state']} varies", "Cases {} and {}".format(*varies.cases))
    says(rules, f"gives {len(found.rules)} control rule")
    strict = qtviz.analyze(
        found.analysis.base, strict=True, invariant_form="value", invariant_threshold=0.95
    )
    passed = (strict.invariants["status"] == "invariant") & (states["status"] == "no-evidence")
    again = sum(other.invariants["status"][agrees.state] == "invariant" for other in others)
    says(
        fails,
        f"{counts['no-evidence']} states",
        f"passes {passed.sum()} of",
        f"in {again} of the next",
    )


def test_winning_line():
    (start, run), (won, _), (passed, _), (locked, _), (fails, unruly) = lesson(6)

    def wins(match):
        """How often each won game was played."""
        games, moves = match.games, match.run.record["steps"].column("move")
        spans = (
            match.run.record.game_span(game - 1) for game in games["game"][games["score"] == 1]
        )
        return Counter(tuple(moves[span.start + 1 : span.stop].tolist()) for span in spans)

    assert why_move(run, start.cursor).source == Source.SEARCH
    assert len(why_move(run, start.cursor).tied) > 1
    mate, game = board_at(run, won.cursor), run.record.game_at(won.cursor)
    assert mate.is_checkmate()
    assert played_game(run, game).score == 1
    says(won, f"game {game + 1} it mates in {(len(mate.move_stack) + 1) // 2} moves")
    (mating,) = won.cases
    assert read_case(run, won.cursor, mating).move == mate.peek()
    assert rating_history(run, won.cursor, mating)[["game", "rating"]].tolist() == [(game, 0.75)]
    told, left = why_move(run, passed.cursor), board_at(run, passed.cursor).move_stack
    assert left[:-1] == mate.move_stack[: len(left) - 1]
    assert left[-1] != mate.move_stack[len(left) - 1] == told.candidates[0].move
    assert told.candidates[0].rating < told.candidates[0].draw
    says(passed, f"rated {told.candidates[0].rating:.2f}", f"draw of {told.candidates[0].draw:.2f}")
    assert board_at(run, locked.cursor).move_stack == mate.move_stack
    finding = sum(max(wins(other).values()) >= 3 for other in other_seeds(run))
    says(locked, f"{max(wins(qtviz.Match(run)).values())} of the 200", f"{finding} of the next 20")
    games = qtviz.Match(unruly).games
    assert max(wins(qtviz.Match(unruly)).values()) < 3
    says(fails, f"takes {games['case_moves'].sum() / games['moves'].sum():.1%}", "0 winning lines")
    says(fails, f"scores {games['score'].mean():.0%}")
