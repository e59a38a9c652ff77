"""The six lessons. Each shows seed 0, and its captions are filled in from what happened.

How typical a run is comes from playing seeds 1 to 20. tests/test_lessons.py checks every claim.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

import qtviz
from qtviz.chess.layout import Source
from qtviz.chess.played import PlayedGame, PlayedMove, played_game
from qtviz.chess.summary import summarise, winning_lines
from qtviz.chess.why import why as why_move
from qtviz.domination.layout import Event, Mode
from qtviz.domination.qtable import table_at
from qtviz.domination.scores import game_results
from qtviz.domination.spaces import spaces_of
from qtviz.domination.teams import team_name
from qtviz.domination.why import why
from qtviz.files.store.contents import Bookmark, Contents
from qtviz.gui.workspaces.starting import titled
from qtviz.qcases.analysis import Analysis, analyze
from qtviz.qcases.game import tables_run
from qtviz.qcases.log import case_base
from qtviz.qcases.rules import control_rules
from qtviz.qcases.settings import AnalysisSettings
from qtviz.runs.run import Run
from qtviz.runs.words import counted, number
from qtviz.session.analyses import finished_analyses

OTHER_SEEDS = range(1, 21)

# Table 2 of Hogg et al., "Discovering Feature Weights for Feature-based Indexing of Q-tables".
TABLE_2 = [
    [[47, -10, -23, 45, 15], [3, -7, 15, 10, -41], [37, -26, 8, 13, -5]],
    [[20, 5, 15, -35, -10], [12, -32, 27, -14, 5], [21, 30, -12, -42, 17]],
    [[36, -14, -30, 40, 11], [0, 2, 17, 18, -20], [23, -17, 12, 7, -8]],
]


def domination(**settings: Any) -> Run[Any]:
    return titled(qtviz.play_domination(**settings).run)


def match(**settings: Any) -> Run[Any]:
    return titled(qtviz.play_chess(**settings).run)


class Lesson:
    def __init__(
        self, run: Run[Any], workspace: str, *panels: str, beside: Run[Any] | None = None
    ) -> None:
        self.contents = Contents({each.id: each for each in (beside, run) if each})
        self._usual = {
            "source": run.id,
            "cursor": run.steps,
            "workspace": workspace,
            "panels": panels,
        }

    def stop(self, caption: str, **place: Any) -> None:
        marks = (*self.contents.notes.bookmarks, Bookmark(note=caption, **self._usual | place))
        self.contents = self.contents.with_notes(bookmarks=marks)


def over_seeds(run: Run[Any], measure: Callable[[Run[Any]], Any]) -> np.ndarray:
    play = match if run.game == "chess" else domination
    return np.array([measure(play(**dict(run.settings) | {"seed": seed})) for seed in OTHER_SEEDS])


def one_q_update() -> Contents:
    run = domination(agent="retaliate", opponent="first-half", games=8)
    spaces, steps = spaces_of(run.settings), [why(run, step) for step in range(run.steps)]
    lesson = Lesson(run, "domination", "qtable", "why-action", "arena")
    lesson.stop(
        "Retaliate, with the paper preset, keeps one number for each state (who owns the three "
        "locations: Friendly, Enemy or Unowned) and each action (where its three bots go). "
        "All 729 start at 0.",
        cursor=0,
    )
    first = next(each for each in steps if each.update.reward)
    lesson.stop(
        f"Its action took the game from {spaces.states[first.state]} to "
        f"{spaces.states[first.next_state]}. The reward is the change in friendly minus enemy "
        f"locations: {number(first.update.reward)}. The marked cell moves α = 0.2 of the way "
        f"there, from 0 to {number(first.update.new)}.",
        cursor=first.step + 1,
    )
    explored = next(each for each in steps if each.mode == Mode.EXPLORE)
    lesson.stop(
        f"One time in ten it explores. Its draw, {explored.choice.draw:.3f}, fell below ε = 0.1, "
        "so it tried an action at random instead of the best one.",
        cursor=explored.step + 1,
    )
    later = next(
        s
        for s in steps[explored.step + 1 :]
        if s.update.next_best > 0 and not (s.update.reward or s.update.old)
    )
    lesson.stop(
        "This action earned no reward, but it led to a state whose best action is worth "
        f"{number(later.update.next_best)}. So its cell rises to {number(later.update.new)}: value "
        "flows back from where it was earned.",
        cursor=later.step + 1,
    )
    held = next(
        s
        for s in steps[later.step + 1 :]
        if spaces.states[s.state] == spaces.states[s.next_state] == "F F F"
    )
    lesson.stop(
        "Where it fails: it has just kept all three locations, the best that can happen, and the "
        "reward is 0. The paper rewards change, so holding a lead earns nothing.",
        cursor=held.step + 1,
    )
    shares = over_seeds(run, lambda other: game_results(other).shares.mean())
    lesson.stop(
        f"After 8 games it has tried {np.count_nonzero(table_at(run, run.steps).visits)} of the "
        f"729 cells and taken {game_results(run).shares.mean():.0%} of the points. This is seed "
        f"0; the next 20 seeds take from {shares.min():.0%} to {shares.max():.0%}.",
        panels=("qtable", "results"),
    )
    return lesson.contents


def two_similarities() -> Contents:
    base = qtviz.case_base(TABLE_2, names=["A", "B", "C"])
    run = tables_run(base, "Table 2 of the paper")
    run = replace(run, about={**run.about, "analysis": {"span": 100}})
    with_b, with_c = (qtviz.compare(TABLE_2[0], other, span=100) for other in TABLE_2[1:])
    real = domination(games=12)
    lesson = Lesson(run, "cases", "pair", beside=real)
    lesson.stop(
        "These are tables A and B of the paper's Table 2, compared with the paper preset. They "
        "agree on the best action in 2 of 3 states, so their policy similarity is "
        f"{with_b.policy:.1%}. Their values differ a lot: {with_b.value:.2%} similar.",
        cases=(0, 1),
    )
    lesson.stop(
        f"A and C look alike, and their value similarity is {with_c.value:.2%}. Yet narrow leads "
        f"change hands in two states, so their policy similarity is only {with_c.policy:.1%}. The "
        "two measures disagree about which table is closer to A.",
        cases=(0, 2),
    )
    lesson.stop(
        "Try it: press E, and change C's 36 in state 0 to 41. One small step doubles the policy "
        "similarity and hardly moves the value similarity. That is why the paper clusters by "
        "value.",
        cases=(0, 2),
    )

    def least(run: Run[Any]) -> float:
        return float(qtviz.analyze(case_base(run), invariants=False).similarities.to_numpy().min())

    floor = np.floor(over_seeds(real, least).min() * 100)
    lesson.stop(
        "Where it fails: the paper's tables are made up, and full. Real ones are mostly unvisited, "
        f"so even the least alike two here have a value similarity of {least(real):.1%}. This is "
        f"seed 0; in the next 20 seeds no pair falls below {floor:.0f}%.",
        source=real.id,
        cursor=real.steps,
        panels=("dendrogram", "heatmap"),
    )
    return replace(lesson.contents, analyses=finished_analyses(real) | finished_analyses(run))


def retrievals(run: Run[Any]) -> list[tuple[int, int, str, str]]:
    """From the third game on: the step, the case, the opponent then and the case's opponent."""
    events, base = run.record["events"].read(), case_base(run)
    found = []
    for step in events["step"][events["kind"] == Event.RETRIEVAL].tolist():
        row, case = run.record["steps"].row(step), why(run, step).review.case
        if row["game"] >= 2:
            stored_against = base.opponents[base.origins["opponent"][case]]
            found.append((step, case, team_name(int(row["opponent"])), stored_against))
    return found


def recognising_an_opponent() -> Contents:
    run = domination(opponent="first-half,second-half,opportunist,greedy", games=16)
    events, found = run.record["events"].read(), retrievals(run)
    lesson = Lesson(run, "domination", "retrieval")
    stored = int(events["step"][events["kind"] == Event.STORE][0])
    ours, theirs = why(run, stored).review.points
    lesson.stop(
        "CBRetaliate, with the paper preset, meets four opponents in turn and is never told which. "
        f"Over the last 10 decisions it outscored this one {ours} to {theirs}, so it stores its "
        "table as a case, with features such as where the enemy bots stood.",
        cursor=stored + 1,
        panels=("arena", "why-action", "score"),
    )
    origins = case_base(run).origins["game"]
    step, case, opponent, _ = next(
        each
        for each in found
        if each[2] == each[3] and origins[each[1]] < run.record.game_at(each[0] + 1)
    )
    lesson.stop(
        f"Outscored for 10 decisions by {opponent} in game {run.record.game_at(step + 1) + 1}, it "
        f"looks for the most similar case and finds case {case}, which it stored against "
        f"{opponent} in game {origins[case] + 1}. It has recognised the opponent from behaviour "
        "alone.",
        cursor=step + 1,
    )
    step, case, opponent, other = next(
        each for each in found if each[0] > step and each[2] != each[3]
    )
    lesson.stop(
        f"Where it fails: here it faces {opponent}, but case {case} was stored against {other}. "
        "All 18 features weigh the same, whether or not they say who the opponent is.",
        cursor=step + 1,
    )

    def right(run: Run[Any]) -> float:
        return float(np.mean([now == then for _, _, now, then in retrievals(run)]))

    shares = over_seeds(run, right)
    lesson.stop(
        f"From the third game on, {right(run):.0%} of its retrievals find a case of the present "
        f"opponent. This is seed 0; the next 20 seeds give {shares.min():.0%} to "
        f"{shares.max():.0%}.",
        panels=("results",),
    )
    return lesson.contents


def analysed(run: Run[Any], **settings: Any) -> Analysis:
    return analyze(case_base(run), AnalysisSettings(**settings))


def clusters_to_weights() -> Contents:
    run = domination(games=36)
    found, lesson = analysed(run), Lesson(run, "cases", "weights", "distribution")
    weights, features = found.weights.weights, found.base.features
    lesson.stop(
        f"With the paper preset, this run stored {len(found.base)} cases. The tree joins the most "
        f"similar Q-tables first, and the dashed line cuts it into {found.cut.count} clusters. "
        "Drag the line, and the weights follow.",
        panels=("dendrogram", "weights"),
    )
    lesson.stop(
        "A feature's weight is how much it tells about a case's cluster. The heaviest is "
        f"“{features[weights.argmax()].name}”, with {weights.max():.1%}; equal weights would give "
        "it 5.6%. “team size” never changes, so it gets 0."
    )
    lesson.stop(
        "Any feature earns some weight by luck. The tick on each bar is what it reaches when whole "
        f"games are shuffled, and {found.chance.exceeded.sum()} of the 18 features beat it."
    )
    agreement = over_seeds(run, lambda other: analysed(other, invariants=False).opponent_agreement)
    lesson.stop(
        "Where it fails: tables are alike mostly because one was copied from the other, so the "
        "clusters barely follow the opponents. The adjusted Rand index is "
        f"{number(round(found.opponent_agreement, 2))}, where 1 is a match. This is seed 0; the "
        f"next 20 seeds give {number(round(agreement.min(), 2))} to "
        f"{number(round(agreement.max(), 2))}.",
        panels=("dendrogram", "weights"),
    )
    return replace(lesson.contents, analyses=finished_analyses(run))


def invariants() -> Contents:
    run = domination(games=36)
    found, lesson = analysed(run), Lesson(run, "cases", "invariants", "heatmap")
    verdicts, states = found.invariants, found.base.states
    support, shape = verdicts.scores.support, verdicts.scores.forms["shape"]
    state = int(np.where(verdicts.invariant, support, -1).argmax())
    lesson.stop(
        "A state is invariant when the cases agree on how its actions compare. In this run with "
        f"the paper preset, {verdicts.evident.sum()} of the 27 states were visited enough to "
        f"judge, and {verdicts.invariant.sum()} of those are invariant. {states[state]} has "
        f"the most support: {support[state]} different rows, with a mean cosine of "
        f"{shape.scores[state]:.2f}.",
        state=state,
    )
    varying = int(np.where(verdicts.evident & ~verdicts.invariant, support, -1).argmax())
    pair = tuple(sorted(shape.worst_pairs[varying].tolist()))
    lesson.stop(
        f"{states[varying]} varies: what works there differs from case to case. Cases {pair[0]} "
        f"and {pair[1]} disagree most.",
        state=varying,
        cases=pair,
        panels=("pair", "invariants"),
    )
    lesson.stop(
        f"The invariant states give {counted(len(control_rules(verdicts)), 'control rule')}: "
        "actions that always did better, or worse, than the others tried. An untried action gets "
        "no rule.",
        panels=("rules", "invariants"),
    )
    strict = analysed(run, strict=True, invariant_form="value", invariant_threshold=0.95).invariants
    again = over_seeds(run, lambda other: analysed(other).invariants.invariant[state])
    lesson.stop(
        f"Where it fails: {(~verdicts.evident).sum()} states have too few visits to judge, yet "
        f"the paper's test at 95% passes {(strict.invariant & ~verdicts.evident).sum()} of them, "
        "because empty rows agree. Here they are counted under “No evidence”. "
        f"This is seed 0; {states[state]} is invariant in {again.sum()} of the next 20 seeds."
    )
    return replace(lesson.contents, analyses=finished_analyses(run))


def first_difference(game: PlayedGame, other: PlayedGame) -> PlayedMove | None:
    pairs = zip(game.moves, other.moves, strict=False)
    return next((move for move, theirs in pairs if move.move != theirs.move), None)


def winning_line() -> Contents:
    run, unruly = match(player="mace3", games=200), match(player="mace3", opponent="abr", games=200)
    line = max(winning_lines(run), key=lambda each: len(each.games))
    first, last = played_game(run, line.found), played_game(run, line.games[-1])
    lesson = Lesson(run, "chess", "board", "why-move", "case-use", beside=unruly)
    lesson.stop(
        "MACE3, with the paper preset, starts with no cases. It plays one of the moves that tie in "
        "a three-ply search, and stores it as a case rated 0.5.",
        cursor=2,
    )
    lesson.stop(
        f"In game {line.found + 1} it mates in {line.moves} moves. The rating of every case that "
        "it played moves halfway to 1, as the mating move's does here, from 0.5 to 0.75.",
        panels=("board", "rating", "case-use"),
        cases=(last.moves[-1].case,),
        cursor=first.moves[-1].step + 1,
    )
    games = [played_game(run, game) for game in range(line.found + 2, 200, 2)]
    partings = ((game, first_difference(game, first)) for game in games)
    game, passed = next(
        (game, move) for game, move in partings if move and move.source == Source.SEARCH
    )
    best = why_move(run, passed.step + 1).candidates[0]
    lesson.stop(
        f"A case is played only if its rating beats a random draw. In game {game.number + 1} the "
        f"best one, rated {best.rating:.2f}, loses to a draw of {best.draw:.2f}, so the search "
        "moves instead and the game leaves the line.",
        cursor=passed.step + 1,
    )
    lines = over_seeds(run, lambda other: bool(winning_lines(other)))
    lesson.stop(
        "AB always answers alike, and each win lifts the ratings, so the line locks in: "
        f"{len(line.games)} of the 200 games are this same win, move for move. This is seed 0; "
        f"{lines.sum()} of the next 20 seeds also find a winning line.",
        cursor=last.moves[-1].step + 1,
        panels=("board", "case-use", "winning-lines"),
    )
    summary = summarise(unruly)
    lesson.stop(
        "Where it fails: ABR breaks its ties at random, so positions hardly ever come back. "
        f"Against it MACE3 takes {summary.case_moves.sum() / summary.moves.sum():.1%} of its "
        f"moves from cases, finds {counted(len(winning_lines(unruly)), 'winning line')} and "
        f"scores {summary.score.mean():.0%}.",
        source=unruly.id,
        cursor=unruly.steps,
        panels=("case-use", "match-curves"),
    )
    return lesson.contents


LESSONS: dict[str, Callable[[], Contents]] = {
    "One Q update": one_q_update,
    "Two similarities that disagree": two_similarities,
    "Recognising an opponent": recognising_an_opponent,
    "From clusters to weights": clusters_to_weights,
    "Invariants": invariants,
    "How MACE finds a winning line": winning_line,
}
