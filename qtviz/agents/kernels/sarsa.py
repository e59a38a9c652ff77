"""SARSA, as in section 6.4 of Sutton and Barto, "Reinforcement Learning: An Introduction".

The update needs the next action, which is therefore chosen before it. That choice is not kept: the
next step makes it again from the same values and random numbers, so a run can stop at any step.
"""

from qtviz.agents.kernels.qlearning import choose, update
from qtviz.agents.kernels.state import QLearner
from qtviz.agents.schema import NONE
from qtviz.runs.kernels.jit import entry
from qtviz.runs.kernels.streams import Streams
from qtviz.runs.rows import as_int64


@entry
def learn_on_policy(
    q: QLearner, reward: float, next_state: int, terminated: bool, streams: Streams, actor: int
) -> None:
    """Q(s, a) += α (R + γ Q(s′, a′) − Q(s, a)). `streams` must be restarted for the next step."""
    counters = q.counters[0]
    row, next_value = q.updates[counters["new_updates"]], 0.0
    cell, draw, ties = row["cell"], row["draw"], row["ties"]
    if not terminated:
        choose(q, next_state, as_int64(NONE), streams, actor)
        next_value = q.values[row["cell"]]
        row["cell"], row["draw"], row["ties"] = cell, draw, ties
    counters["last_cell"], counters["last_old"] = cell, q.values[cell]
    update(q, reward, next_value)


@entry
def choose_as_planned(
    q: QLearner, state: int, forced: int, streams: Streams, actor: int
) -> tuple[int, int]:
    """`choose` within an episode: it gives the a′ of the last update, unless `forced`."""
    counters = q.counters[0]
    cell = counters["last_cell"]
    value, visits = q.values[cell], q.visits[cell]
    q.values[cell], q.visits[cell] = counters["last_old"], max(visits - 1, 0)
    chosen = choose(q, state, forced, streams, actor)
    q.values[cell], q.visits[cell] = value, visits
    return chosen
