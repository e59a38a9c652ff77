"""Lessons in the Domination workspace."""

from typing import Any

import numpy as np
from lessons.script import Lesson, domination, over_seeds

from qtviz.agents.qtable import table_at
from qtviz.agents.schema import Mode
from qtviz.domination.schema import Event
from qtviz.domination.scores import game_results
from qtviz.domination.spaces import spaces_of
from qtviz.domination.teams import team_name
from qtviz.domination.why import why
from qtviz.files.store.contents import Contents
from qtviz.qcases.log import case_base
from qtviz.runs.formatting import number
from qtviz.runs.run import Run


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
