"""Keeps the live Q-table equal to that of a user's own learner, and records what changed."""

from qtviz.agents.kernels.qlearning import MOST_VISITS
from qtviz.agents.kernels.snapshots import list_cell
from qtviz.agents.kernels.state import QLearner
from qtviz.runs.kernels.jit import entry
from qtviz.runs.rows import Floats

_OVERDUE = 1 << 40


@entry
def record_update(q: QLearner, table: Floats, state: int, action: int, reward: float) -> None:
    """Write the step's row of `updates`, given the learner's flat table after it has learned."""
    counters, cell = q.counters[0], state * len(q.action_scores) + action
    row = q.updates[counters["new_updates"]]
    row["cell"], row["reward"], row["old"] = cell, reward, q.values[cell]
    row["draw"], row["ties"], row["next_best"] = 0.0, 0, 0.0
    if q.settings[0].learning:
        q.visits[cell] += q.visits[cell] < MOST_VISITS
        q.values[cell] = table[cell]
        list_cell(q.listed, q.is_listed, counters, cell)
    row["value"], row["visits"] = q.values[cell], q.visits[cell]
    counters["since_keyframe"] += 1
    copy_table(q, table)


@entry
def copy_table(q: QLearner, table: Floats) -> None:
    """Take over any other change. No update tells of it, so the step must end with a keyframe."""
    counters = q.counters[0]
    for cell in range(len(table)):
        if table[cell] != q.values[cell]:
            q.values[cell], counters["since_keyframe"] = table[cell], _OVERDUE
            list_cell(q.listed, q.is_listed, counters, cell)
