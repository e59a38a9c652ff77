"""What each shipped caption claims is worked out again from the lesson's own runs."""

import re
import tomllib
from collections import Counter
from functools import cache

import numpy as np
import pytest

import qtviz
from qtviz.agents.qtable import table_at
from qtviz.chess.cases import rating_history, read_case
from qtviz.chess.played import board_at
from qtviz.chess.schema import Source
from qtviz.chess.why import why as why_move
from qtviz.domination.spaces import spaces_of
from qtviz.files.store.reader import Reader
from qtviz.qcases.merge import merge_titled
from qtviz.runs.resources import resource
from qtviz.session.lessons import shipped_lessons
from tests.chess.games import played_game

PATHS = list(shipped_lessons().values())
PRIZE = {"scenario": "moving-prize", "preset": "refined"}


@cache
def contents(number):
    return Reader(PATHS[number - 1] if number else resource("demo.qtviz")).read()


def lesson(number):
    """Each stop, with its run."""
    read = contents(number)
    return [(mark, qtviz.Match(read.runs[mark.source])) for mark in read.notes.bookmarks]


def typical(number, match):
    return contents(number).notes.typical[match.run.id]


def other_seeds(match, seeds=range(1, 21), **changes):
    play = getattr(qtviz, f"play_{match.run.game}")
    return [play(**dict(match.run.settings) | changes | {"seed": seed}) for seed in seeds]


def share(match):
    games = match.games
    return (games["ours"] / (games["ours"] + games["theirs"])).mean()


def shares(match, **changes):
    return np.array([share(other) for other in other_seeds(match, **changes)])


def span(values, style=".0%"):
    return f"{min(values):{style}} to {max(values):{style}}"


def gains(match):
    """Blue's points less orange's, in each decision."""
    rows = match.decisions
    leads = rows["ours"] - rows["theirs"]
    return (leads - leads.groupby(rows["game"]).shift(fill_value=0)).to_numpy()


def parts_of(mark):
    question = mark.question
    asked = [question.text, question.answer] if question else []
    return [mark.note, *asked, *(each.label for each in mark.pointers)]


def says(mark, *claims):
    text = mark if isinstance(mark, str) else " ".join([*parts_of(mark), mark.details])
    assert [claim for claim in claims if claim not in text] == []


def right_choice(mark):
    return mark.question.choices[mark.question.correct]


def test_the_course_defines_each_term_before_it_uses_it():
    """In a caption, a question, an answer, a task or a pointer's label."""
    stops = [mark for number in range(1, 10) for mark, _ in lesson(number)]
    texts = [text for mark in stops for text in (*parts_of(mark), mark.task)]
    for term in (
        *("state", "action", "reward", "Q-table", "Q-value", "situation", "case", "feature"),
        *("retrieval", "similarity", "weight", "policy", "cluster", "invariant", "rating"),
        *("discount", "cosine", "learner", "run", "decision", "prize", "pay", "lead", "rule"),
        *("update", "frozen", "support"),
    ):
        first = next(each for each in texts if re.search(rf"\b{term}s?\b", each))
        assert re.search(rf"\*\*{term}s?\*\*", first), term


@pytest.mark.parametrize("number", range(10))
def test_every_run_is_seed_0_and_says_how_typical_it_is(number):
    read = contents(number)
    shown = {mark.source for mark in read.notes.bookmarks} if number else read.runs
    assert {getattr(run.settings, "seed", 0) for run in read.runs.values()} == {0}
    unexplained = {read.runs[id_].name for id_ in shown if id_ not in read.notes.typical}
    assert unexplained <= {"Three small tables"}
    assert not number or any(mark.question or mark.task for mark in read.notes.bookmarks)


def test_the_game_and_one_update():
    _, (state, match), (action, _), (reward, _) = lesson(1)
    rows, spaces = match.decisions, spaces_of(match.run.settings)
    assert right_choice(state) == rows["next_state"][state.cursor - 1] == "E F F"
    says(action, f"**{rows['action'][action.cursor - 1]}**")
    reached = rows["next_state"][reward.cursor - 1]
    assert (reached.count("F"), reached.count("E"), right_choice(reward)) == (2, 1, "+1")
    says(reward, f"the state {reached}.")

    (table, same), (first, _), (later, _), (explored, _) = lesson(2)
    assert same.decisions.equals(rows)
    values = table_at(match.run, table.cursor).values
    row, column = np.unravel_index(values.argmax(), values.shape)
    best = spaces.actions[spaces.action_of[column]]
    says(table, f"action {best} in state {spaces.states[row]} is worth {values.max():.3g}.")
    for mark in (first, later):
        step = rows.iloc[mark.cursor - 1]
        ahead = table_at(match.run, mark.cursor - 1).values[spaces.states.index(step.next_state)]
        target = step.next_state.count("F") - step.next_state.count("E") + ahead.max() / 2
        assert (step.q, step.q_after) == (0, pytest.approx(target / 5))
        assert (mark.pointers[0].row, mark.pointers[0].column) == (step.state, step.action)
    assert float(right_choice(first)) == pytest.approx(rows["q_after"][first.cursor - 1])
    says(later, f"is {ahead.max():.3f}.", f"makes {target:.3f}", f"it is {target / 5:.3f}.")
    assert rows["choice"][explored.cursor - 1] == "explore"
    blind, others = shares(match, epsilon=1), shares(match)
    assert min(others) > max(blind)
    says(explored, f"takes {share(match):.0%}", f"about {blind.mean():.0%}", span(blind))
    says(typical(2, same), span(others))


def test_why_one_table_is_not_enough():
    _, (moved, match), (lead, _), (groups, pooled) = lesson(3)
    move = match.run.settings.prize_every
    sent = Counter("".join(match.decisions["action"][move : move + 20]))
    says(moved, f"{sent['1']} go to location 1 and {sent['2']} to the prize")
    assert sent["1"] > sent["2"]
    assert "location 1" in right_choice(moved)

    def around(match):
        return gains(match)[move - 100 : move + 100].reshape(2, -1).sum(axis=1)

    before, after = around(match)
    assert before > 0 > after
    says(lead, f"orange by {before}.", f"outscored by {-after}.")
    alike = sum(before > 0 > after for before, after in map(around, other_seeds(match)))
    says(typical(3, match), f"In {alike} of the next 20")
    base, (state,) = pooled.cases(), {each.row for each in groups.pointers}
    rows, places = base.tables.dense()[:, base.states.index(state)], base.origins["opponent"]
    one, two, three = (base.actions[rows[places == at].mean(axis=0).argmax()] for at in range(3))
    assert len({one, two, three}) == 3
    says(groups, f"{one} with the prize at 1, {two} with it at 2, and {three} with it at 3")
    assert [each.label for each in groups.pointers] == [one, two, three]
    assert np.bincount(places).tolist() == [8, 8, 8]


def test_recognising_a_situation_and_the_rescue():
    (first, match), (third, _), (retrieved, _), (rescue, _), (luck, _) = lesson(4)
    for mark, count in ((first, 1), (third, 3)):
        assert [len(match.cases(mark.cursor + at)) for at in (-1, 0)] == [count - 1, count]
    row = match.retrievals(regret=False).set_index("step").loc[retrieved.cursor]
    assert (row.event, row.situation) == ("retrieve", row.case_situation)
    assert row.situation[-10:] == right_choice(retrieved)[-10:]
    moved = retrieved.cursor // 100 * 100
    says(retrieved, f"game {row.game},", f"case {row.case} just {retrieved.cursor - moved} ")
    rows = match.decisions
    game = rows.index[rows["game"] == row.game]
    assert game[0] < moved < rescue.cursor == game[-1] + 1
    cursors = np.array([moved, retrieved.cursor, rescue.cursor])
    before, low, last = (rows["ours"] - rows["theirs"])[cursors - 1]
    (ghost,) = other_seeds(match, [0], retrieving=False)
    behind = gains(ghost)[game].sum()
    assert min(before, last) > 0 > low > behind
    says(rescue, f"leads by {before}.", f"falls {-low} behind.", f"wins by {last}.")
    says(rescue, f"falls {-behind} behind.")
    ringed = [(each.x[0], each.y[0]) for each in rescue.pointers]
    assert ringed == [*zip(cursors, (before, low, last), strict=True), (rescue.cursor, behind)]
    found = match.what_if(luck.cursor)
    differences = found.taken[:, 50] - found.other[:, 50]
    assert (differences > 0).mean() > 0.95
    says(luck, f"{len(differences)} times", f"{differences.mean():.0f} points better")
    says(typical(4, match), span(shares(match)), span(shares(match, retrieving=False)))
    (situations, same), *_ = lesson(5)
    assert same.decisions.equals(rows)
    says(situations, f"{row.case} scored {row.similarity_1:.2f}", f"-up {row.similarity_2:.2f}")


def test_two_similarities():
    _, (with_b, match), (with_c, _) = lesson(5)
    tables = match.cases().tables.dense()

    def similarities(a, b):
        gaps = (a - b) - (a - b).mean(axis=1, keepdims=True)
        return 1 - np.abs(gaps).mean() / 100, (a.argmax(1) == b.argmax(1)).tolist()

    value, same = similarities(*tables[list(with_b.cases)])
    says(with_b, f"here {value:.0%}")
    says(with_b, f"or {np.mean(same):.0%}")
    value, same = similarities(*tables[list(with_c.cases)])
    says(with_c, f"is {value:.0%}", f"only {np.mean(same):.0%}")
    cell = tuple(with_c.options["pair.cell"])
    assert tables[cell] == 36
    tables[cell] = 41
    changed, more = similarities(*tables[list(with_c.cases)])
    assert (changed, sum(more)) == (pytest.approx(value, abs=0.01), 2 * sum(same))


def prize_learner(seed):
    held = {"prize_every": 0, "prize_location": seed % 3 + 1}
    return qtviz.play_domination(games=20, seed=seed, **held, **PRIZE)


def bridge_learner(seed):
    scenario = tomllib.loads(resource("scenarios", "bridge.toml").read_text("utf-8"))
    goal = ("west", "north", "east")[seed % 3]
    scenario["contexts"] = {goal: scenario["contexts"][goal]}
    return qtviz.play_gym(scenario, agent="cbretaliate", retrieving=False, episodes=1000, seed=seed)


def findings_in(base):
    """Whether the clusters are the situations; the features above chance; the invariants."""
    found = qtviz.analyze(base, preset="refined")
    clusters, weights, states = found.clusters["cluster"], found.weights, found.invariants
    pairs = set(zip(clusters, base.origins["opponent"], strict=True))
    return (
        len(pairs) == clusters.nunique() == 3,
        set(weights["feature"][weights["above_chance"]]),
        set(states["state"][states["status"] == "invariant"]),
    )


def other_sets(learner):
    for first in range(24, 264, 24):
        bases = [learner(seed).cases() for seed in range(first, first + 24)]
        yield findings_in(merge_titled([("", base.take([len(base) - 1])) for base in bases]))


def test_clusters_and_weights():
    (tree, pooled), (bars, _), (played, advised) = lesson(6)
    pay, base = {f"pay of location {place}" for place in (1, 2, 3)}, pooled.cases()
    assert findings_in(base) == (True, pay, set())
    says(tree, f"of the {len(base.features)} features", f"{len(base)} learners", "leaves 3 groups")
    found = qtviz.analyze(base, preset="refined")
    weight = found.weights.set_index("feature")["weight"][list(pay)].sum()
    says(bars, f"get {weight:.0%} of", f"would get {3 / len(base.features):.0%}")
    exact, above, invariant = zip(*other_sets(prize_learner), strict=True)
    only, none = sum(set() < each <= pay for each in above), invariant.count(set())
    says(typical(6, pooled), f"in {sum(exact)} of", f"chance in {only},", f"invariant in {none}.")
    (equal,) = other_seeds(advised, [0])
    says(played, f"blue takes {share(equal):.0%}", f"it takes {share(advised):.0%}")
    before, after = shares(equal), shares(equal, cases=found, use="weights")
    assert after.mean() > before.mean() + 0.02
    says(typical(6, advised), f"{span(before)} with equal", f"{span(after)} with learned")


def test_invariants_and_the_demos_case_base():
    (crossed, walk), _, (maps, pooled), (rules, _), (none, prize) = lesson(7)
    episode = walk.run.record.game_at
    assert episode(crossed.play_from) == episode(crossed.cursor)  # the one before ends in a hole
    base, goal = pooled.cases(), {"goal_row", "goal_col"}
    bridge = {f"({row}, 3)" for row in range(4, 8)}
    assert findings_in(base) == (True, goal, bridge | {"(3, 3)"})
    chosen = base.tables.dense().argmax(axis=2)
    always_up = (chosen == base.actions.index("up")).all(axis=0)
    assert {base.states[state] for state in np.flatnonzero(always_up)} == bridge
    says(maps, "The 5 squares")
    kinds = Counter(
        "prefer" in rule for rule in qtviz.analyze(base, preset="refined").rules["rule"]
    )
    says(rules, f"{kinds[True]} rules that prefer", f"{kinds[False]} that avoid")
    counts = Counter(qtviz.analyze(prize.cases(), preset="refined").invariants["status"])
    assert counts.keys() == {"varies", "no-evidence"}
    says(none, f"all {counts['varies']} states", f"other {counts['no-evidence']} states")
    exact, above, invariant = zip(*other_sets(bridge_learner), strict=True)
    crossing, note = sum(bridge <= each for each in invariant), typical(7, pooled)
    says(note, f"in {sum(exact)} of", f"does in {above.count(goal)},", f"invariant in {crossing}.")
    demo = qtviz.Match(list(contents(0).runs.values())[-1])
    assert np.array_equal(demo.cases().tables.dense(), base.tables.dense())
    assert typical(0, demo) == note


def test_what_a_case_is_worth():
    (scored, prize), (asked, plain), (compared, _) = lesson(8)

    def at_home(match):
        """The scores, and which of them are in the situation where a case was stored."""
        scores, base = qtviz.evaluate(match).scores, match.cases()
        stored = np.array(base.opponents)[base.origins["opponent"]]
        return scores.to_numpy(), stored[:, None] == scores.columns.to_numpy()

    scores, home = at_home(prize)
    says(scored, f"takes {scores[home].mean():.0f}%", f"and {scores[~home].mean():.0f}% in")
    large, small = ((s - s.mean(axis=0))[h].mean() for s, h in ((scores, home), at_home(plain)))
    assert large > 3 * abs(small)
    says(compared, f"only {small:.1f} percentage", f"was {large:.1f}.")
    own, blind = shares(plain), shares(plain, retrieval="random")
    assert own.mean() < blind.mean()
    assert "random" in right_choice(asked)
    without = shares(plain, retrieving=False)
    says(asked, f"take {own.mean():.1%}", f"ones {blind.mean():.1%}", f"is {without.mean():.1%}")
    says(typical(8, plain), span(own), span(without), span(blind))
    says(typical(8, prize), span(shares(prize)), span(shares(prize, retrieving=False)))
    assert typical(0, qtviz.Match(next(iter(contents(0).runs.values())))) == typical(8, prize)


def test_the_moving_goal():
    (match,) = (qtviz.Match(run) for run in contents(0).runs.values() if run.game == "gym")
    own, others, without = (
        [each.games["steps"][-1500:].mean() for each in matches]
        for matches in ([match], other_seeds(match), other_seeds(match, retrieving=False))
    )
    assert np.mean(others) < 0.75 * np.mean(without)
    says(typical(0, match), f"take {own[0]:.0f} steps", span(others, ".0f"), span(without, ".0f"))


def test_cases_in_chess():
    (start, match), (won, _), (passed, _), (locked, _), (fails, varied) = lesson(9)
    run = match.run

    def wins(match):
        """How often each won game was played."""
        games, moves = match.games, match.run.record["steps"].column("move")
        spans = (
            match.run.record.game_span(game - 1) for game in games["game"][games["score"] == 1]
        )
        return Counter(tuple(moves[span.start + 1 : span.stop].tolist()) for span in spans)

    assert why_move(run, start.cursor).source == Source.SEARCH
    mate, game = board_at(run, won.cursor), run.record.game_at(won.cursor)
    assert mate.is_checkmate()
    assert played_game(run, game).score == 1
    says(won, f"In game {game + 1} ")
    (mating,) = won.cases
    assert read_case(run, won.cursor, mating).move == mate.peek()
    history = rating_history(run, won.cursor, mating)[["game", "rating"]].tolist()
    assert history == [(game, float(right_choice(won)))]
    told, left = why_move(run, passed.cursor), board_at(run, passed.cursor).move_stack
    assert left[:-1] == mate.move_stack[: len(left) - 1]
    assert left[-1] != mate.move_stack[len(left) - 1] == told.candidates[0].move
    assert told.candidates[0].rating < told.candidates[0].draw
    says(passed, f"rated {told.candidates[0].rating:.2f}", f"is {told.candidates[0].draw:.2f}")
    assert board_at(run, locked.cursor).move_stack == mate.move_stack
    late = match.games["score"][-20:].mean()
    says(locked, f"{max(wins(match).values())} of the 60", f"scores {late:.0%}")
    games = varied.games
    assert max(wins(varied).values()) < 3
    says(fails, f"Only {games['case_moves'].sum() / games['moves'].sum():.0%}")
    says(fails, f"is {games['score'].mean():.0%} overall")
    assert games["score"][-10:].mean() > games["score"].mean() + 0.2  # "it happens to end high"
    for each in (match, varied):  # a match takes seconds, so only one of the 20 is played again
        least, most = map(int, re.findall(r"(\d+)%", typical(9, each))[-2:])
        (other,) = other_seeds(each, [1])
        assert least <= round(100 * other.games["score"][-20:].mean()) <= most
