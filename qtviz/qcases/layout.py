"""Where the nodes of a tree lie, so that every cluster is a stretch of one order of the cases."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Layout:
    """Where things are drawn. All but `order` have an entry per node."""

    order: NDArray[np.int64]
    """Every case, left to right. A case outside the sample follows the leaf that it joined."""
    starts: NDArray[np.int64]
    stops: NDArray[np.int64]
    """A node's cases are `order[starts[node]:stops[node]]`."""
    x: NDArray[np.float64]
    """The case `order[i]` covers i to i + 1; a merge lies midway between its children."""
    y: NDArray[np.float64]
    """1 for a leaf, and for a merge its level."""
    parents: NDArray[np.int64]
    """The root's is the number of nodes."""
    colours: NDArray[np.int64]
    """The label that a node has in any cut. When it splits, its larger child keeps the label
    or, of two equal ones, the child with the lowest case."""

    def members(self, node: int) -> NDArray[np.int64]:
        """The positions of a node's cases, ascending."""
        return np.sort(self.order[self.starts[node] : self.stops[node]])


def node_sizes(merges: NDArray[np.int64], leaf_sizes: NDArray[np.int64]) -> NDArray[np.int64]:
    """For each node, the sum of its leaves' sizes."""
    sizes = leaf_sizes.tolist()
    for left, right in merges.tolist():
        sizes.append(sizes[left] + sizes[right])
    return np.array(sizes, np.int64)


def lay_out(
    merges: NDArray[np.int64],
    levels: NDArray[np.float64],
    leaves: NDArray[np.int64],
    leaf_of: NDArray[np.int64],
) -> Layout:
    """The layout of a `Tree` with these fields."""
    count, children = len(leaves), merges.tolist()
    sizes = node_sizes(merges, np.bincount(leaf_of, minlength=count)).tolist()
    lowest = list(range(count))
    for left, right in children:
        lowest.append(min(lowest[left], lowest[right]))
    nodes = len(sizes)
    starts, colours, parents = [0] * nodes, [0] * nodes, [nodes] * nodes
    for node in reversed(range(count, nodes)):
        left, right = children[node - count]
        starts[left], starts[right] = starts[node], starts[node] + sizes[left]
        parents[left] = parents[right] = node
        keeps = (sizes[left], lowest[right]) > (sizes[right], lowest[left])
        larger, smaller = (left, right) if keeps else (right, left)
        colours[larger], colours[smaller] = colours[node], nodes - node
    x = [starts[leaf] + sizes[leaf] / 2 for leaf in range(count)]
    for left, right in children:
        x.append((x[left] + x[right]) / 2)
    first = np.array(starts, np.int64)
    assigned = leaves[leaf_of] != np.arange(len(leaf_of))
    return Layout(
        order=np.lexsort((assigned, first[leaf_of])),
        starts=first,
        stops=first + np.array(sizes, np.int64),
        x=np.array(x),
        y=np.concatenate([np.ones(count), levels]),
        parents=np.array(parents, np.int64),
        colours=np.array(colours, np.int64),
    )
