"""Retaliate: ε-greedy Q-learning, as in section 2.1 of Hogg et al.

A step is `choose`, the game's move, `learn`, any review of a window, and `end_step`.
"""

import numpy as np
from numpy.typing import NDArray

from qtviz.agents.kernels.snapshots import list_cell, snapshot
from qtviz.agents.kernels.state import BATCH, QLearner
from qtviz.agents.schema import NONE, Mode
from qtviz.agents.settings import LearnerSettings
from qtviz.agents.visits import exploration_bonus, step_size
from qtviz.runs.kernels.jit import entry, inner, shared
from qtviz.runs.kernels.streams import Streams, below
from qtviz.runs.rows import Floats, choice_code

KEYFRAME_EVERY = 1024
"""Updates between keyframes, or half the table's listed cells if that is more. A seek then reads
an amount that depends on the table, not the run, and keyframes take less room than the updates."""
_DRAWS = 1 << 24
"""The draw is one of this many numbers, each of which a 32-bit float holds exactly."""
MOST_VISITS = 2**31 - 1
_BY_VISITS = choice_code(LearnerSettings, "step_size", "visits")

shared(exploration_bonus, step_size)


@entry
def is_ready(q: QLearner) -> bool:
    """Whether this batch can take another step: there is room, and no weights are to be learned."""
    counters = q.counters[0]
    has_room = counters["pool_used"] + counters["listed"] < len(q.pool)
    must_relearn = counters["next_id"] == counters["relearn_id"]
    return has_room and counters["new_updates"] < BATCH and not must_relearn


@entry
def choose(q: QLearner, state: int, forced: int, streams: Streams, actor: int) -> tuple[int, int]:
    """An action and its `Mode`: `forced` unless that is `NONE`, any with chance ε, or a best."""
    settings, row = q.settings[0], q.updates[q.counters[0]["new_updates"]]
    actions = len(q.action_scores)
    first = state * actions
    scores, forbidden = q.values[first : first + actions], q.forbidden[first:]
    if settings.bonus_in_use > 0:
        _add_bonuses(scores, q.visits[first:], settings.bonus_in_use, q.action_scores)
        scores = q.action_scores
    best, ties, allowed = _highest(scores, forbidden), 0, 0
    for action in range(actions):
        allowed += not forbidden[action]
        ties += (scores[action] == best) & (not forbidden[action])
    row["draw"], row["ties"] = below(streams, actor, _DRAWS) / _DRAWS, ties
    if forced != NONE:
        row["cell"] = first + forced
        return forced, Mode.FORCED.value
    explore = np.float64(row["draw"]) < settings.epsilon
    skip, action = below(streams, actor, allowed if explore else ties), -1
    while skip >= 0:
        action += 1
        skip -= (explore | (scores[action] == best)) & (not forbidden[action])
    row["cell"] = first + action
    return action, Mode.EXPLORE.value if explore else Mode.EXPLOIT.value


@entry
def learn(q: QLearner, reward: float, next_state: int, terminated: bool) -> None:
    """Q(s, a) += α (R + γ max Q(s′, ·) − Q(s, a)), for the state and action of the last `choose`.

    Nothing follows a state in which the episode `terminated`. One that was only cut short did not.
    """
    actions, next_best = len(q.action_scores), 0.0
    if not terminated:
        first = next_state * actions
        next_best = _highest(q.values[first : first + actions], q.forbidden[first:])
    update(q, reward, next_best)


@inner
def update(q: QLearner, reward: float, next_value: float) -> None:
    """Move the value of the last `choose` towards R + γ × `next_value`, and record that."""
    settings, counters = q.settings[0], q.counters[0]
    row = q.updates[counters["new_updates"]]
    cell = row["cell"]
    old = q.values[cell]
    if settings.learning:
        q.visits[cell] += q.visits[cell] < MOST_VISITS
        alpha = settings.alpha
        if settings.step_size == _BY_VISITS:
            alpha = step_size(alpha, q.visits[cell])
        q.values[cell] = old + alpha * (reward + settings.gamma * next_value - old)
        list_cell(q.listed, q.is_listed, counters, cell)
    row["reward"], row["old"], row["next_best"] = reward, old, next_value
    row["value"], row["visits"] = q.values[cell], q.visits[cell]
    counters["since_keyframe"] += 1


@entry
def end_step(q: QLearner, step: int) -> None:
    """Complete the step's row of `updates`, and add a keyframe if one is due."""
    counters = q.counters[0]
    row = q.updates[counters["new_updates"]]
    row["step"], row["watched"], counters["last_step"] = step, counters["watched"], step
    counters["new_updates"] += 1
    if counters["since_keyframe"] >= max(KEYFRAME_EVERY, counters["listed"] // 2):
        snapshot(q, step)


@inner
def _add_bonuses(values: Floats, visits: NDArray[np.int32], weight: float, scores: Floats) -> None:
    total = 0
    for action in range(len(scores)):
        total += visits[action]
    for action in range(len(scores)):
        scores[action] = values[action] + exploration_bonus(weight, total, visits[action])


@inner
def _highest(values: Floats, forbidden: NDArray[np.bool_]) -> float:
    best = -np.inf
    for action in range(len(values)):
        if values[action] > best and not forbidden[action]:
            best = values[action]
    return best
