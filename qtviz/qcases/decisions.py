"""A decision tree that picks an action from the parts of a state, grown from the invariants."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.base import UNKNOWN, CaseBase
from qtviz.qcases.gains import information_gain
from qtviz.qcases.invariants import Invariants
from qtviz.qcases.rules import recommended_actions
from qtviz.qcases.wording import OWNERS, is_domination

_MOST_CUTS = 16


class Decision(NamedTuple):
    """A node, with its place in a drawing: leaves are 1 apart along x, and the root has depth 0."""

    parent: int
    """UNKNOWN for the root."""
    answer: str
    """To the parent's question."""
    question: str
    """The part of the state that it asks about; empty for a leaf."""
    action: int
    """The commonest recommended action below it, or else its parent's; UNKNOWN without rules."""
    support: int
    """The states with a recommended action that reach it."""
    depth: int
    x: float = 0.0


@dataclass(frozen=True, eq=False)
class DecisionTree:
    nodes: tuple[Decision, ...]
    """Depth first, from the root."""
    policy: NDArray[np.int64]
    """Each state's action: the recommended one if there is one, and otherwise the tree's guess."""


class _Part(NamedTuple):
    name: str
    codes: NDArray[np.int64]
    """Its value in each state."""
    levels: tuple[str, ...] = ()
    """The values' names, unless they are ordered numbers."""


class _Split(NamedTuple):
    question: str
    answers: list[str]
    branches: NDArray[np.int64]


def decision_tree(base: CaseBase, invariants: Invariants) -> DecisionTree:
    """Split by information gain, as ID3 does, until each leaf recommends one action.

    The questions are the locations' owners, a grid's axes or, failing both, the state itself.
    """
    wanted, parts = recommended_actions(invariants), _parts(base)
    policy = np.full(len(wanted), UNKNOWN)
    nodes: list[Decision] = []
    pending = [(np.arange(len(wanted)), UNKNOWN, "", UNKNOWN, 0)]
    while pending:
        states, parent, answer, action, depth = pending.pop()
        known = wanted[states] != UNKNOWN
        votes = np.bincount(wanted[states[known]])
        action = int(votes.argmax()) if len(votes) else action
        splits = list(_splits(parts, states, known)) if np.count_nonzero(votes) > 1 else []
        gains = [
            information_gain(split.branches[known], len(split.answers), wanted[states[known]])
            for split in splits
        ]
        best = splits[np.round(gains, 9).argmax()] if splits else _Split("", [], states[:0])
        if not splits:
            policy[states] = action
        ends = np.cumsum(np.bincount(best.branches, minlength=len(best.answers)))
        below = np.split(states[np.argsort(best.branches, kind="stable")], ends)[:-1]
        for child, text in zip(below[::-1], best.answers[::-1], strict=True):
            pending.append((child, len(nodes), text, action, depth + 1))
        nodes.append(Decision(parent, answer, best.question, action, int(known.sum()), depth))
    return DecisionTree(_laid_out(nodes), policy)


def _parts(base: CaseBase) -> list[_Part]:
    states = np.arange(len(base.states))
    if is_domination(base):
        owners = np.array([[list(OWNERS).index(o) for o in state.split()] for state in base.states])
        names = tuple(OWNERS.values())
        return [_Part(f"location {n}", codes, names) for n, codes in enumerate(owners.T, 1)]
    if base.grid and np.prod(base.grid) == len(states):
        axes = np.unravel_index(states, base.grid)
        return [_Part(f"axis {number}", codes) for number, codes in enumerate(axes)]
    return [_Part("state", states, base.states)]


def _splits(
    parts: list[_Part], states: NDArray[np.int64], known: NDArray[np.bool_]
) -> Iterator[_Split]:
    """Every question that would part the `known` ones among `states`."""
    for part in parts:
        codes = part.codes[states]
        seen = np.unique(codes[known])
        if not part.levels:
            cuts = (seen[:-1] + seen[1:]) // 2
            for cut in cuts[:: max(len(cuts) // _MOST_CUTS, 1)].tolist():
                yield _Split(part.name, [f"≤ {cut}", f"> {cut}"], (codes > cut).astype(np.int64))
        elif len(seen) > 1:
            named = np.isin(codes, seen)
            answers = [part.levels[code] for code in seen] + ["otherwise"] * (not named.all())
            yield _Split(part.name, answers, np.where(named, seen.searchsorted(codes), len(seen)))


def _laid_out(nodes: list[Decision]) -> tuple[Decision, ...]:
    leaves = np.cumsum([not node.question for node in nodes]).tolist()
    below: list[list[float]] = [[] for _ in nodes]
    for index, node in reversed(list(enumerate(nodes))):
        x = (below[index][0] + below[index][-1]) / 2 if node.question else leaves[index] - 1.0
        nodes[index] = node._replace(x=x)
        if node.parent != UNKNOWN:
            below[node.parent].append(x)
    return tuple(nodes)
