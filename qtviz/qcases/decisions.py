"""A decision tree that picks an action from the parts of a state."""

from collections.abc import Sequence
from dataclasses import dataclass
from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.base import UNKNOWN, CaseBase
from qtviz.qcases.hooks import StatePart, base_hooks
from qtviz.qcases.invariants import Invariants
from qtviz.qcases.rules import recommended_actions
from qtviz.qcases.settings import DecisionSource
from qtviz.runs.rows import Floats, Ints

_MAX_CUTS = 16
"""Along one axis of one node. With every cut to choose from, noise is peeled off state by state."""


class Decision(NamedTuple):
    """A node, with its place in a drawing: leaves are 1 apart along x, and the root has depth 0."""

    parent: int
    """UNKNOWN for the root."""
    answer: str
    """To the parent's question."""
    question: str
    """The part of the state that it asks about; empty for a leaf."""
    action: int
    """The commonest action of its states, or else its parent's; UNKNOWN if no state has one."""
    support: int
    """The states that reach it and have an action of their own."""
    rules: int
    """How many of those have it from a positive rule."""
    depth: int
    x: float = 0.0


@dataclass(frozen=True, eq=False)
class DecisionTree:
    nodes: tuple[Decision, ...]
    """Depth first, from the root."""
    policy: Ints
    """Each state's action: its own if it has one, and otherwise the tree's guess."""


def _answer(part: StatePart, branch: int, cut: int) -> str:
    if part.ordered:
        return f"{'>' if branch else '≤'} {part.levels[cut]}"
    return part.levels[branch] if branch < len(part.levels) else "otherwise"


def decision_tree(
    base: CaseBase, invariants: Invariants, source: DecisionSource = "votes"
) -> DecisionTree:
    """Split by information gain, as ID3 does, until the states of each leaf have one action.

    A state's action is that of its strongest positive rule. Without one, it is the action that most
    cases rank best, unless `source` is "rules". The questions are the game's own, a grid's
    axes or, failing both, the state itself.
    """
    wanted, parts = recommended_actions(invariants), _parts(base)
    ruled = wanted != UNKNOWN
    if source == "votes":
        wanted = np.where(ruled, wanted, invariants.scores.voted)
    policy, nodes = np.full(len(wanted), UNKNOWN), list[Decision]()
    # All nodes of one depth are split at once. `at` is each remaining state's node among them.
    states, at = np.arange(len(wanted)), np.zeros(len(wanted), np.int64)
    level = [Decision(UNKNOWN, "", "", UNKNOWN, 0, 0, 0)]
    while level:
        known = wanted[states] != UNKNOWN
        votes = _count(at[known], len(level), wanted[states[known]], len(base.actions))
        actions = np.where(votes.any(axis=1), votes.argmax(axis=1), [n.action for n in level])
        policy[states] = actions[at]
        splitting = np.count_nonzero(votes, axis=1) > 1
        rules, first = np.bincount(at[ruled[states]], minlength=len(level)), len(nodes)
        states, at, known = (each[splitting[at]] for each in (states, at, known))
        asked, cuts, branches = _best_splits(parts, states, at, known, wanted, len(level))
        for index, node in enumerate(level):
            nodes.append(
                node._replace(
                    question=parts[asked[index]].name if splitting[index] else "",
                    action=int(actions[index]),
                    support=int(votes[index].sum()),
                    rules=int(rules[index]),
                )
            )
        children, at = np.unique(at << 32 | branches, return_inverse=True)
        depth, level = level[0].depth + 1, []
        for index, branch in (divmod(child, 1 << 32) for child in children.tolist()):
            answer = _answer(parts[asked[index]], branch, cuts[index])
            level.append(Decision(first + index, answer, "", int(actions[index]), 0, 0, depth))
    return DecisionTree(_laid_out(nodes), policy)


def _parts(base: CaseBase) -> list[StatePart]:
    states = np.arange(len(base.states))
    if own_parts := base_hooks(base).state_parts:
        return own_parts(base)
    if not base.grid or np.prod(base.grid) != len(states):
        return [StatePart("state", states, base.states)]
    numbered = [(f"axis {n}", tuple(map(str, range(size)))) for n, size in enumerate(base.grid)]
    axes = base.axes if tuple(len(axis.levels) for axis in base.axes) == base.grid else numbered
    return [
        StatePart(name, codes, levels, _ascending_numbers(levels))
        for (name, levels), codes in zip(axes, np.unravel_index(states, base.grid), strict=True)
    ]


def _ascending_numbers(levels: tuple[str, ...]) -> bool:
    try:
        return bool((np.diff(np.array(levels, float)) > 0).all())
    except ValueError:
        return False


def _count(rows: Ints, height: int, columns: Ints, width: int) -> Ints:
    return np.bincount(rows * width + columns, minlength=height * width).reshape(height, width)


def _best_splits(
    parts: list[StatePart],
    states: Ints,
    at: Ints,
    known: NDArray[np.bool_],
    wanted: Ints,
    nodes: int,
) -> tuple[Ints, Ints, Ints]:
    """For each node the part to ask about and where to cut it, and for each state its branch."""
    asked, cuts = np.zeros((2, nodes), np.int64)
    least, branches = np.full(nodes, np.inf), np.zeros(len(states), np.int64)
    used, actions = np.unique(wanted[states[known]], return_inverse=True)
    for number, part in enumerate(parts if len(states) else []):
        codes, width = part.codes[states], len(part.levels)
        seen, groups = np.unique((at * width + codes)[known], return_inverse=True)
        counts = _count(groups, len(seen), actions, len(used))
        owners, values = np.divmod(seen, width)
        if part.ordered:
            entropies, cut = _best_cuts(owners, values, counts, nodes)
            branch = (codes > cut[at]).astype(np.int64)
        else:
            several, cut = np.bincount(owners, minlength=nodes) > 1, cuts
            entropies = np.where(several, np.bincount(owners, _entropy(counts), nodes), np.inf)
            branch = np.where(np.isin(at * width + codes, seen), codes, width)
        better = entropies.round(6) < least
        least[better], asked[better], cuts[better] = entropies[better].round(6), number, cut[better]
        branches[better[at]] = branch[better[at]]
    return asked, cuts, branches


def _best_cuts(owners: Ints, values: Ints, counts: Ints, nodes: int) -> tuple[Floats, Ints]:
    """For each node, the entropy that its best cut leaves, or infinity, and that cut.

    `counts` has the actions of the states with each of a node's `values`, which ascend.
    """
    firsts, stops = owners.searchsorted(owners), owners.searchsorted(owners, "right")
    totals = np.pad(counts.cumsum(axis=0), ((1, 0), (0, 0)))
    places, steps = np.arange(len(owners)), np.maximum((stops - firsts - 1) // _MAX_CUTS, 1)
    tried = places[(places + 1 < stops) & ((places - firsts) % steps == steps // 2)]
    below = totals[tried + 1] - totals[firsts[tried]]
    above = totals[stops[tried]] - totals[tried + 1]
    left = (_entropy(below) + _entropy(above)).round(6)
    order = np.lexsort((left, owners[tried]))
    having, best = np.unique(owners[tried[order]], return_index=True)
    entropies, cuts, chosen = np.full(nodes, np.inf), np.zeros(nodes, np.int64), tried[order[best]]
    entropies[having], cuts[having] = left[order[best]], (values[chosen] + values[chosen + 1]) // 2
    return entropies, cuts


def _entropy(counts: Ints) -> Floats:
    """Each row's entropy in bits, times its total."""
    shares = np.maximum(counts, 1) / counts.sum(axis=1, keepdims=True)
    return np.asarray(-(counts * np.log2(shares)).sum(axis=1))


def top_of(nodes: Sequence[Decision], most_ends: int, most_depth: int) -> tuple[Decision, ...]:
    """The part of a tree that a drawing has room for. Questions about more states come first.

    A question whose answers are left out is kept, with no children.
    """
    children: list[list[int]] = [[] for _ in nodes]
    for index, node in enumerate(nodes[1:], 1):
        children[node.parent].append(index)
    kept, ends, waiting = [0], 1, [(0, 0)]
    while waiting:
        below = children[index := heappop(waiting)[1]]
        if below and ends + len(below) - 1 <= most_ends and nodes[index].depth < most_depth:
            kept, ends = kept + below, ends + len(below) - 1
            for child in below:
                heappush(waiting, (-nodes[child].support, child))
    places = {index: place for place, index in enumerate(kept)} | {UNKNOWN: UNKNOWN}
    return _laid_out([nodes[i]._replace(parent=places[nodes[i].parent]) for i in kept])


def _laid_out(nodes: list[Decision]) -> tuple[Decision, ...]:
    """Depth first and with their places, given parents before their children."""
    children: list[list[int]] = [[] for _ in nodes]
    for index, node in enumerate(nodes[1:], 1):
        children[node.parent].append(index)
    order, pending = [], [0]
    while pending:
        order.append(pending.pop())
        pending += reversed(children[order[-1]])
    places = {index: place for place, index in enumerate(order)} | {UNKNOWN: UNKNOWN}
    x = {leaf: float(n) for n, leaf in enumerate(index for index in order if not children[index])}
    for index in reversed(order):
        if below := children[index]:
            x[index] = (x[below[0]] + x[below[-1]]) / 2
    return tuple(nodes[i]._replace(parent=places[nodes[i].parent], x=x[i]) for i in order)
