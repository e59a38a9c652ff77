"""The transition tables of the environments that do nothing but follow theirs."""

from typing import Any, NamedTuple, TypedDict

import numpy as np
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit

from qtviz.gym.environments import Env
from qtviz.gym.grids import CLIFF, GOAL, HOLE, START, Plan
from qtviz.gym.known import layers, plan_of
from qtviz.gym.schema import LARGEST_REWARD
from qtviz.runs.rows import Array, Floats, Int32, dtype_of

_HARMLESS_WRAPPERS = (TimeLimit, OrderEnforcing, PassiveEnvChecker)
_MOVES = {"lake": ((0, -1), (1, 0), (0, 1), (-1, 0)), "cliff": ((-1, 0), (0, 1), (1, 0), (0, -1))}
_MOST_RESULTS = 3


class Result(TypedDict):
    """One of the things that an action can lead to."""

    limit: float
    """It is the first result whose limit exceeds a draw from [0, 1) that happens."""
    reward: float
    next_state: Int32
    terminated: bool


RESULT = dtype_of(Result, align=True)


class Transitions(NamedTuple):
    results: Array
    """Shape (states, actions, 3)."""
    starts: Floats
    """Shape (states,): the same kind of limits, for an episode's first state."""


def exact_transitions(env: Env) -> Transitions | None:
    """The table `P` of an environment fresh from `gymnasium.make`, if that is the whole truth.

    It is not with a wrapper that may change rewards or endings, or with Taxi's fickle passenger.
    """
    core: Any = env.unwrapped
    harmless = all(type(wrapper) in _HARMLESS_WRAPPERS for wrapper in layers(env)[:-1])
    if not (harmless and plan_of(env)) or getattr(core, "fickle_passenger", False):
        return None
    listed = [each for by_action in core.P.values() for each in by_action.values()]
    padded = [each + [(0, *each[-1][1:])] * (_MOST_RESULTS - len(each)) for each in listed]
    if not all(isinstance(result[2], int | float) for each in listed for result in each):
        return None
    table = np.array(padded, np.float64).reshape(len(core.P), -1, _MOST_RESULTS, 4)
    chances, next_states, rewards, terminated = np.moveaxis(table, -1, 0)
    sound = _add_up(chances) and _add_up(core.initial_state_distrib)
    if not (sound and (np.abs(rewards) <= LARGEST_REWARD).all()):
        return None
    results = np.zeros(chances.shape, RESULT)
    results["limit"], results["reward"] = _limits(chances), rewards
    results["next_state"], results["terminated"] = next_states, terminated
    return Transitions(results, _limits(core.initial_state_distrib))


def replanned(env: Env, results: Array, plan: Plan) -> Array:
    """The `results` of a lake or a cliff walk after its tiles have been moved.

    An agent that stands where a goal or a hole is put can walk off it.
    """
    letters, (height, width) = np.array(list("".join(plan.rows))), plan.shape
    start = int(np.argmax(letters == START))
    slips = len(env.unwrapped.P[start][0]) > 1  # type: ignore[attr-defined]
    headings = (np.arange(4)[:, None] + np.array([-1, 0, 1]) * int(slips)) % 4
    tiles = np.column_stack(np.divmod(np.arange(plan.size), width))
    places = tiles[:, None, None] + np.array(_MOVES[plan.kind])[headings]
    landed = np.ravel_multi_index(tuple(np.moveaxis(places, -1, 0)), (height, width), "clip")
    found, changed = letters[landed], np.zeros_like(results)
    if plan.kind == "lake":
        options = env.spec.kwargs if env.spec else {}
        goal, hole, free = options.get("reward_schedule", (1, 0, 0))[:3]
    else:
        goal, hole, free = -1, -100, -1
    changed["limit"] = results["limit"][start]
    changed["reward"] = np.select(
        [found == GOAL, np.isin(found, [HOLE, CLIFF])], [goal, hole], free
    )
    changed["next_state"] = np.where(found == CLIFF, start, landed)
    changed["terminated"] = np.isin(found, [GOAL, HOLE])
    return changed


def _add_up(chances: Floats) -> bool:
    return bool((chances >= 0).all() and np.allclose(chances.sum(axis=-1), 1))


def _limits(chances: Floats) -> Floats:
    """The last is exactly 1, so every draw has a result."""
    sums = np.cumsum(chances, axis=-1)
    return np.asarray(sums / sums[..., -1:])
