"""The lines of a dendrogram, with no more detail than there are pixels."""

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.tree import Cut, Tree

ABOVE_CUT = -1
_FINEST_PIXELS = 2.5


def branches(
    tree: Tree, cut: Cut, left: float, right: float, pixels: float
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Lines (x1, y1, x2, y2) between `left` and `right`, and each one's cluster or ABOVE_CUT.

    A subtree that is too narrow to open is one line down to the leaves.
    """
    layout, pitch = tree.layout, (right - left) / max(pixels, 1)
    leaves, x, y = len(tree.leaves), layout.x, layout.y
    opened = (layout.stops - layout.starts >= _FINEST_PIXELS * pitch) & (layout.stops > left)
    opened &= layout.starts < right
    opened[:leaves] = False
    merges = np.flatnonzero(opened)
    pairs = tree.merges[merges - leaves]
    children, parents = pairs.ravel(), np.repeat(merges, 2)

    # Of the closed subtrees that share a pixel, the tallest hides the others.
    closed = np.flatnonzero(~opened[children])
    closed = closed[np.argsort(y[parents[closed]], kind="stable")]
    tallest = closed[np.unique(x[children[closed]] // pitch, return_index=True)[1]]
    kept = np.concatenate([np.flatnonzero(opened[children]), tallest])
    children, parents = children[kept], parents[kept]

    ends = np.where(opened[children], y[children], 1.0)
    lines = np.concatenate(
        [
            np.column_stack([x[pairs[:, 0]], y[merges], x[pairs[:, 1]], y[merges]]),
            np.column_stack([x[children], y[parents], x[children], ends]),
        ]
    )
    owners = np.concatenate([merges, parents])
    clusters = cut.labels[layout.order[layout.starts[owners]]]
    return lines, np.where(owners < 2 * leaves - cut.count, clusters, ABOVE_CUT)


def node_at(tree: Tree, place: float, level: float) -> int:
    """The largest subtree over a place in the leaf order that has formed by a similarity."""
    layout = tree.layout
    formed = (layout.starts <= place) & (place < layout.stops) & (layout.y >= min(level, 1.0))
    return int(np.flatnonzero(formed)[-1])
