"""A run's results and decisions, as columns and as the command line reports them."""

import numpy as np

from qtviz.agents.plugins import agent_name
from qtviz.agents.qtable import value_columns
from qtviz.agents.schema import Mode
from qtviz.domination.schema import AGENT, OPPONENT, TICKS_PER_POINT, DominationRun
from qtviz.domination.scores import game_results
from qtviz.domination.spaces import spaces_of
from qtviz.qcases.log import present_ids
from qtviz.runs.formatting import counted
from qtviz.runs.game import Columns, Report


def result_columns(run: DominationRun) -> Columns:
    results = game_results(run)
    return {
        "game": np.arange(1, len(results) + 1),
        "opponent": results.opponents,
        "ours": results.scores[:, AGENT],
        "theirs": results.scores[:, OPPONENT],
        "share": results.shares,
        "decisions": results.decisions,
    }


def decision_columns(run: DominationRun) -> Columns:
    steps, spaces = run.record["steps"], spaces_of(run.settings)
    scores = steps.column("held") // TICKS_PER_POINT
    modes = np.array([mode.name.lower() for mode in Mode], object)
    return {
        "game": steps.column("game") + 1,
        "decision": steps.column("decision") + 1,
        "state": np.array(spaces.states, object)[steps.column("state")],
        "action": np.array(spaces.actions, object)[steps.column("actions")[:, AGENT]],
        "choice": modes[steps.column("modes")[:, AGENT]],
        "ours": scores[:, AGENT],
        "theirs": scores[:, OPPONENT],
        "next_state": np.array(spaces.states, object)[steps.column("states")[:, -1]],
        **value_columns(run),
    }


def report(run: DominationRun) -> Report:
    results, cases = game_results(run), len(present_ids(run.record, run.steps))
    columns = results.opponents.tolist(), results.scores.tolist(), results.decisions.tolist()
    games = list(zip(*columns, strict=True))
    listed = [{"opponent": name, "score": score, "decisions": n} for name, score, n in games]
    return Report(
        ["Game", "Opponent", "Ours", "Theirs", "Decisions"],
        ((number, name, *score, n) for number, (name, score, n) in enumerate(games, 1)),
        f"{agent_name(run)} won {(results.shares > 0.5).sum():,} of "
        f"{counted(len(games), 'game')} with {results.shares.mean():.1%} of the points, "
        f"and has {counted(cases, 'case')}.",
        {"games": listed, "cases": cases},
    )
