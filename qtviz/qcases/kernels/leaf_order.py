"""Orders the children of a tree's merges so that neighbouring leaves are alike.

The exact optimum takes cubic time. This joins each pair of subtrees at their most similar ends, and
then mirrors any subtree that fits its neighbours better so. It measures a few distances per merge.
"""

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.kernels.distances import distance
from qtviz.qcases.kernels.packed_tables import PackedTables, PairBuffer
from qtviz.runs.kernels.jit import entry, inner
from qtviz.runs.rows import Ints

_ROUNDING = 1e-12


@inner
def _leaf_distance(packed: PackedTables, a: int, b: int, pair: PairBuffer) -> float:
    """0 if either is −1, which stands for the edge of the tree."""
    return 0.0 if min(a, b) < 0 else distance(packed, a, b, pair)


@entry
def join_at_closest_ends(
    packed: PackedTables, merges: Ints, ends: Ints, mirrored: NDArray[np.bool_], pair: PairBuffer
) -> None:
    """Set which nodes are `mirrored` within their parents. `ends` takes two leaves a node."""
    leaves = len(merges) + 1
    for leaf in range(leaves):
        ends[leaf, 0] = ends[leaf, 1] = leaf
    for merge in range(len(merges)):
        left, right = merges[merge, 0], merges[merge, 1]
        least, inner_left, inner_right = np.inf, 1, 0
        for a in range(1, 0 if left < leaves else -1, -1):
            for b in range(1 if right < leaves else 2):
                gap = _leaf_distance(packed, ends[left, a], ends[right, b], pair)
                if gap < least - _ROUNDING:
                    least, inner_left, inner_right = gap, a, b
        mirrored[left], mirrored[right] = inner_left == 0, inner_right == 1
        ends[leaves + merge, 0] = ends[left, 1 - inner_left]
        ends[leaves + merge, 1] = ends[right, 1 - inner_right]


@entry
def mirror_subtrees(
    packed: PackedTables,
    merges: Ints,
    sizes: Ints,
    mirrored: NDArray[np.bool_],
    starts: Ints,
    order: Ints,
    improve: bool,
    pair: PairBuffer,
) -> int:
    """Go down from the root, applying `mirrored` to `merges` and listing the leaves in `order`.

    To `improve` an `order` that is already listed, also mirror each subtree whose ends then lie
    closer to its neighbours. Returns how many did.
    """
    leaves, changes = len(order), 0
    for node in range(2 * leaves - 2, -1, -1):
        first, last = starts[node], starts[node] + sizes[node] - 1
        if node < leaves:
            order[first] = node
            continue
        if improve:
            before = order[first - 1] if first else -1
            after = order[last + 1] if last + 1 < leaves else -1
            a, b = order[first], order[last]
            now = _leaf_distance(packed, before, a, pair) + _leaf_distance(packed, b, after, pair)
            then = _leaf_distance(packed, before, b, pair) + _leaf_distance(packed, a, after, pair)
            if then < now - _ROUNDING:
                for step in range(sizes[node] // 2):
                    i, j = first + step, last - step
                    order[i], order[j] = order[j], order[i]
                mirrored[node] = not mirrored[node]
                changes += 1
        left, right = merges[node - leaves, 0], merges[node - leaves, 1]
        if mirrored[node]:
            left, right = right, left
            mirrored[left], mirrored[right] = not mirrored[left], not mirrored[right]
            merges[node - leaves, 0], merges[node - leaves, 1] = left, right
            mirrored[node] = False
        starts[left], starts[right] = first, first + sizes[left]
    return changes
