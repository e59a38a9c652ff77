"""The states and actions of recorded episodes, from an environment or from lists of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from math import prod
from numbers import Integral
from operator import index
from typing import Any, NoReturn

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete

from qtviz.gym import observations
from qtviz.gym.grids import Plan
from qtviz.gym.known import known_naming, known_ranges, plan_of
from qtviz.gym.observations import Edges, discrete_parts, encoder
from qtviz.gym.scenario import Scenario
from qtviz.qcases.base import CaseBase
from qtviz.qcases.naming import Naming, named
from qtviz.qcases.tables import QTables
from qtviz.runs.errors import SettingError

Bins = int | Sequence[Any] | None
"""How many bins each number of a Box has, or for each number the edges between its bins."""


@dataclass(frozen=True, eq=False)
class Spaces:
    empty: CaseBase
    """The labels, with no cases."""
    state_of: Callable[[Any], int]
    """Numbers an observation, or raises `TypeError`, `ValueError` or `KeyError`."""
    action_of: Callable[[Any], int]
    state_keys: Sequence[Any]
    """The key of each state in a dict of Q-values."""
    action_keys: Sequence[Any]
    edges: Edges = field(default_factory=list)
    plan: Plan | None = None


def environment_spaces(
    env: Any, naming: Naming, bins: Bins, ranges: Sequence[Sequence[float]], has_q: bool
) -> Spaces:
    """Only looks at the environment: stepping or resetting it would change what the agent sees."""
    if not isinstance(env, gymnasium.Env):
        raise SettingError(f"env cannot be {env!r:.60}: give one gymnasium.Env.")
    space, actions, edges = env.observation_space, env.action_space, []
    observations.check_spaces(space, actions)
    assert isinstance(actions, Discrete)
    if isinstance(space, Box):
        if has_q and bins is None:
            raise SettingError(
                "To match q with observations, give the agent's own bins: their number as bins=, "
                "with ranges= unless they span the whole space, or each axis's edges as bins=."
            )
        edges = _edges(space, bins, ranges if len(ranges) or has_q else known_ranges(env))
    elif bins is not None or len(ranges):
        raise SettingError(f"bins and ranges are for a Box, and observations are {space!s:.80}.")
    empty = named(observations.labelled_table(space, actions, edges), known_naming(env))
    parts = [range(len(each) + 1) for each in edges] or discrete_parts(space)
    return Spaces(
        empty=named(empty, naming),
        state_of=encoder(space, edges),
        action_of=encoder(actions, []),
        state_keys=parts[0] if isinstance(space, Discrete) else list(product(*parts)),
        action_keys=discrete_parts(actions)[0],
        edges=edges,
        plan=plan_of(env),
    )


def listed_spaces(states: Sequence[Any], actions: Sequence[Any], naming: Naming) -> Spaces:
    shape = len(states), len(actions)
    if not 0 < shape[1] <= observations.MAX_ACTIONS or not (
        0 < shape[0] <= min(observations.MAX_STATES, observations.MAX_CELLS // shape[1])
    ):
        raise SettingError(
            f"There can be 1 to {observations.MAX_STATES:,} states and 1 to "
            f"{observations.MAX_ACTIONS:,} actions, in at most {observations.MAX_CELLS:,} pairs."
        )
    tables = QTables.from_dense(np.empty((0, *shape)))
    empty = CaseBase.of(tables, states=list(map(str, states)), actions=list(map(str, actions)))
    finders = _finder("states", states), _finder("actions", actions)
    return Spaces(named(empty, naming), *finders, list(states), list(actions))


def _finder(what: str, listed: Sequence[Any]) -> Callable[[Any], int]:
    """Finds one of the listed values or, unless some of them are whole numbers, its place."""
    try:
        places: Mapping[Any, int] = {value: place for place, value in enumerate(listed)}
    except TypeError:
        places = {}
    if len(places) < len(listed):
        raise SettingError(f"{what} must be numbers, texts or tuples, and each listed once.")
    if any(isinstance(value, Integral) for value in listed):
        return places.__getitem__
    numbers = range(len(listed))
    return lambda value: places[value] if value in places else numbers.index(index(value))


def _edges(space: Box, bins: Bins, ranges: Sequence[Sequence[float]]) -> Edges:
    if bins is None or isinstance(bins, int | np.integer):
        pairs = [np.asarray(pair).tolist() for pair in ranges]
        checked = Scenario.of(env="given", bins=bins and int(bins), ranges=pairs)
        return observations.bin_edges(space, checked.bins, checked.ranges, _needs_ranges)
    try:
        edges: Edges = [np.asarray_chkfinite(each, np.float64).tolist() for each in bins]
        fit = len(edges) == space.low.size and all(each == sorted(set(each)) for each in edges)
    except (TypeError, ValueError):
        fit = False
    if not fit or len(ranges):
        raise SettingError(
            f"bins must be one number or, without ranges, {space.low.size} lists of rising edges: "
            "one for each number of an observation."
        )
    observations.require_few(prod(len(each) + 1 for each in edges), " Use fewer bins.")
    return edges


def _needs_ranges() -> NoReturn:
    raise SettingError(
        "Some numbers of an observation have no bounds. Give ranges=, with a low and a high "
        "value for each number, or each one's edges as bins=."
    )
