"""Observations as numbered states. A state counts through its axes, the last one fastest."""

import math
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise, product
from operator import index
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete, MultiDiscrete, Space, Tuple

from qtviz.qcases.base import CaseBase, StateAxis
from qtviz.qcases.tables import QTables
from qtviz.runs.errors import SettingError
from qtviz.runs.formatting import number
from qtviz.runs.rows import Floats

MAX_STATES = 250_000
MAX_ACTIONS = 1000
MAX_CELLS = 2_000_000

Edges = list[list[float]]
"""For each number of a Box, the values at which one bin ends and the next begins."""

_UNBOUNDED = 1e30
_USUAL_STATES, _USUAL_BINS = 5000, 20


def check_spaces(observations: Space[Any], actions: Space[Any]) -> None:
    """Raise `SettingError` unless a Q-table can serve these spaces."""
    if not isinstance(actions, Discrete):
        raise SettingError(f"A Q-table needs Discrete actions, and these are {actions!s:.80}.")
    if actions.n > MAX_ACTIONS:
        raise SettingError(f"There are {actions.n:,} actions; the limit is {MAX_ACTIONS:,}.")
    if not isinstance(observations, Box):
        require_few(math.prod(map(len, discrete_parts(observations))), "")
    elif not 1 <= (size := observations.low.size) <= math.log2(MAX_STATES):
        raise SettingError(
            f"An observation has {size:,} numbers. Even two bins for each would pass the limit "
            f"of {MAX_STATES:,} states; wrap the environment so that it gives a few."
        )


def discrete_parts(space: Space[Any]) -> list[range]:
    """The values that each part of an observation can take."""
    if isinstance(space, MultiDiscrete):
        pairs = zip(space.start.ravel().tolist(), space.nvec.ravel().tolist(), strict=True)
        return [range(start, start + size) for start, size in pairs]
    parts = space.spaces if isinstance(space, Tuple) else (space,)
    discrete = [part for part in parts if isinstance(part, Discrete)]
    if not parts or len(discrete) < len(parts):
        raise SettingError(
            f"Observations of {space!s:.80} cannot be states of a Q-table. They must be Discrete, "
            "a Tuple of Discrete, MultiDiscrete or a Box; a wrapper can convert them."
        )
    return [range(int(part.start), int(part.start) + int(part.n)) for part in discrete]


def bin_edges(
    space: Box, bins: int | None, ranges: Sequence[Sequence[float]], sample: Callable[[], Floats]
) -> Edges:
    """Equal bins over the `ranges`, or else the space's bounds. The outer bins are open-ended.

    Where there is no bound, the middle 98% of a `sample` of observations sets the range.
    """
    low, high = (bound.ravel().astype(np.float64) for bound in (space.low, space.high))
    size = len(low)
    if ranges and len(ranges) != size:
        raise SettingError(
            f"ranges has {len(ranges)} pairs, but an observation has {size} numbers."
        )
    if ranges:
        low, high = np.array(ranges, np.float64).T
    elif (unbounded := np.abs([low, high]) > _UNBOUNDED).any():
        low, high = np.where(unbounded, np.quantile(sample(), [0.01, 0.99], axis=0), [low, high])
    # An even number, so that a range about 0 is split at 0.
    bins = bins or max(2, min(int(_USUAL_STATES ** (1 / size)), _USUAL_BINS) // 2 * 2)
    edges = []
    for least, most in zip(low.tolist(), high.tolist(), strict=True):
        if space.dtype.kind != "f" and most - least < bins:
            inner = np.arange(math.floor(least), math.ceil(most)) + 1.0
        else:
            inner = (least * np.arange(bins - 1, 0, -1) + most * np.arange(1, bins)) / bins
        edges.append(np.unique(inner[inner > least]).tolist())
    require_few(math.prod(len(each) + 1 for each in edges), " Use fewer bins.")
    return edges


def encoder(space: Space[Any], edges: Edges) -> Callable[[Any], int]:
    """A function from an observation to its state. It raises if the space has no such value."""
    if isinstance(space, Box):
        if len(edges) != space.low.size:
            raise SettingError("The environment's observations are not those that were recorded.")
        axes = [(each, len(each) + 1) for each in edges]

        def binned(observation: Any) -> int:
            state = 0
            values = np.asarray(observation).ravel().tolist()
            for value, (inner, size) in zip(values, axes, strict=True):
                if value != value:
                    raise ValueError
                state = state * size + bisect_right(inner, value)
            return state

        return binned
    parts = discrete_parts(space)
    if isinstance(space, Discrete):
        find = parts[0].index
        return lambda observation: find(index(observation))
    is_array = isinstance(space, MultiDiscrete)

    def combined(observation: Any) -> int:
        state = 0
        values = np.asarray(observation).ravel().tolist() if is_array else observation
        for value, part in zip(values, parts, strict=True):
            state = state * len(part) + part.index(value)
        return state

    return combined


def state_count(space: Space[Any], edges: Edges) -> int:
    sizes = [len(each) + 1 for each in edges] or map(len, discrete_parts(space))
    return math.prod(sizes)


def labelled_table(observations: Space[Any], actions: Discrete[Any], edges: Edges) -> CaseBase:
    """A case base with no cases or features, whose states are labelled by their values."""
    if isinstance(observations, Box):
        bounds = observations.low.ravel().tolist(), observations.high.ravel().tolist()
        whole = observations.dtype.kind != "f"
        levels = [_bin_names(*each, whole) for each in zip(edges, *bounds, strict=True)]
    else:
        levels = [tuple(map(str, part)) for part in discrete_parts(observations)]
    shape = math.prod(map(len, levels)), int(actions.n)
    if math.prod(shape) > MAX_CELLS:
        raise SettingError(
            f"A Q-table of {shape[0]:,} × {shape[1]:,} passes the limit of {MAX_CELLS:,} values."
        )
    tables = QTables.from_dense(np.empty((0, *shape)))
    names = list(map(str, discrete_parts(actions)[0]))
    if len(levels) == 1:
        return CaseBase.of(tables, states=levels[0], actions=names)
    states = [f"({', '.join(point)})" for point in product(*levels)]
    base = CaseBase.of(tables, states=states, actions=names, grid=list(map(len, levels)))
    axes = (StateAxis(f"observation {place}", each) for place, each in enumerate(levels))
    return replace(base, axes=tuple(axes))


def _bin_names(edges: list[float], low: Any, high: Any, whole: bool) -> tuple[str, ...]:
    if whole and high - low == len(edges) and edges == list(range(low + 1, high + 1)):
        return tuple(map(str, range(low, high + 1)))
    if not edges:
        return ("any",)
    digits = next(n for n in range(3, 18) if len({number(e, n) for e in edges}) == len(edges))
    texts = [number(edge, digits) for edge in edges]
    between = (f"{low} to {high}" for low, high in pairwise(texts))
    return f"< {texts[0]}", *between, f"≥ {texts[-1]}"


def require_few(states: int, remedy: str) -> None:
    if states > MAX_STATES:
        raise SettingError(f"That makes {states:,} states; the limit is {MAX_STATES:,}.{remedy}")
