"""A run's episodes and steps, as columns and as the command line reports them."""

import numpy as np

from qtviz.agents.plugins import agent_name
from qtviz.agents.qtable import value_columns
from qtviz.agents.schema import Mode
from qtviz.gym.episodes import episodes_of
from qtviz.gym.schema import Ending, GymRun, context_names
from qtviz.qcases.log import present_ids
from qtviz.runs.formatting import counted, number
from qtviz.runs.game import Columns, Report

_ROWS_OF_ONE_CONTEXT = 10


def result_columns(run: GymRun) -> Columns:
    episodes = episodes_of(run)
    return {
        "episode": np.arange(1, len(episodes) + 1),
        "context": np.array(context_names(run), object)[episodes.contexts],
        "return": episodes.returns,
        "steps": episodes.steps,
        "terminated": episodes.terminated,
    }


def decision_columns(run: GymRun) -> Columns:
    steps, labels, episodes = run.record["steps"].read(), run.about["cases"], episodes_of(run)
    states, episode = np.array(labels["states"], object), episodes.containing(steps["step"])
    return {
        "episode": episode + 1,
        "decision": steps["step"] - np.append(0, episodes.ends)[episode] + 1,
        "context": np.array(context_names(run), object)[steps["context"]],
        "state": states[steps["state"]],
        "action": np.array(labels["actions"], object)[steps["action"]],
        "choice": np.array([mode.name.lower() for mode in Mode], object)[steps["mode"]],
        "reward": steps["reward"].copy(),
        "next_state": states[steps["next_state"]],
        "terminated": steps["ending"] == Ending.TERMINATED,
        "truncated": steps["ending"] == Ending.TRUNCATED,
        **(value_columns(run) if "reviews" in run.record.tables else {}),
    }


def report(run: GymRun) -> Report:
    """A row for each turn or, if the context never changed, for each tenth of the run."""
    episodes, names = episodes_of(run), context_names(run)
    cases, spans = len(present_ids(run.record, run.steps)), [t.episodes for t in episodes.turns]
    if len(spans) == 1:
        size = -(-len(episodes) // _ROWS_OF_ONE_CONTEXT)
        spans = [spans[0][first : first + size] for first in spans[0][::size]]
    rows = (
        (
            f"{span.start + 1:,} to {span.stop:,}",
            names[episodes.contexts[span.start]],
            number(episodes.returns[span].mean()),
            number(episodes.steps[span].mean()),
        )
        for span in spans
    )
    columns = episodes.contexts.tolist(), episodes.returns.tolist(), episodes.steps.tolist()
    listed = [
        {"context": names[context], "return": total, "steps": steps}
        for context, total, steps in zip(*columns, strict=True)
    ]
    return Report(
        ["Episodes", "Context", "Mean return", "Mean steps"],
        rows,
        f"{agent_name(run)} played {counted(len(episodes), 'episode')} with a mean return of "
        f"{number(episodes.returns.mean())}, and has {counted(cases, 'case')}.",
        {"episodes": listed, "cases": cases},
    )
