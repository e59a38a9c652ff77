"""A finished tree of merges: its cuts and its exports."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.layout import Layout, lay_out, node_sizes
from qtviz.qcases.tables import DamagedCases

MAX_DEFAULT_CLUSTERS = 12
_NOISE_SILHOUETTE = 0.1
"""Clusters cut from tables of random numbers have about this silhouette."""
_CLUSTER_COST = 0.015
_NEARLY_BEST = 0.9
_CLEAR_GAP = 2
_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Cut:
    """A clustering. Clusters are numbered from 0, and keep their number as the cut moves."""

    labels: NDArray[np.int64]
    """Each case's cluster, which is also its colour index."""
    nodes: NDArray[np.int64]
    """Each cluster's node."""
    sizes: NDArray[np.int64]
    threshold: float
    """The level at which to draw the cut."""

    @property
    def count(self) -> int:
        return len(self.nodes)

    def largest(self, most: int) -> list[int]:
        """The numbers of the `most` largest clusters, the largest first."""
        return list(np.argsort(-self.sizes, kind="stable")[:most].tolist())


@dataclass(frozen=True, eq=False)
class Tree:
    """Nodes are numbered as in SciPy: the leaves first, then one for each merge."""

    merges: NDArray[np.int64]
    """Shape (merges, 2): the two children, from left to right."""
    similarities: NDArray[np.float64]
    """The true similarity of each merge."""
    leaves: NDArray[np.int64]
    """Each leaf's case, ascending: every case, unless the tree was built from a sample."""
    leaf_of: NDArray[np.int64]
    """Each case's leaf: its own, or the most similar one."""

    @property
    def sampled(self) -> bool:
        return len(self.leaves) < len(self.leaf_of)

    @property
    def note(self) -> str:
        """What to tell the user about sampling, if anything."""
        if not self.sampled:
            return ""
        return (
            f"The tree is built from a sample of {len(self.leaves):,} of the {len(self.leaf_of):,} "
            "cases, which includes the most unusual ones. Each of the rest joins the sampled case "
            "most like it."
        )

    @cached_property
    def levels(self) -> NDArray[np.float64]:
        """The running minimum of the similarities, which need not fall steadily themselves."""
        return np.minimum.accumulate(self.similarities)

    @cached_property
    def layout(self) -> Layout:
        return lay_out(self.merges, self.levels, self.leaves, self.leaf_of)

    def cut(self, clusters: int | None = None, threshold: float | None = None) -> Cut:
        """By count or by level; with neither, the default cut."""
        if clusters is not None:
            return self.cut_into(clusters)
        return self.default_cut if threshold is None else self.cut_at(threshold)

    def cut_into(self, clusters: int) -> Cut:
        """The moment when this many clusters were left, or as near as the leaves allow."""
        done = min(max(len(self.leaves) - clusters, 0), len(self.merges))
        return self._cut(done, self._gap(done).mean())

    def cut_at(self, threshold: float) -> Cut:
        """The state just before the first merge below `threshold`."""
        return self._cut(int(np.count_nonzero(self.levels >= threshold - _ROUNDING)), threshold)

    @cached_property
    def default_cut(self) -> Cut:
        """The fewest clusters that show nearly as much structure as any cut does.

        Outliers that lie clearly apart are cut off as well. Without structure or outliers there is
        one cluster. Identical tables are never parted.
        """
        most = int(np.count_nonzero(self.levels < 1 - _ROUNDING)) + 1
        scores = self._structure()[:most]
        counts = (np.flatnonzero(scores >= _NEARLY_BEST * scores.max() - _ROUNDING) + 1).tolist()
        # The cut below the first merge always looks like a gap, so it counts only for two cases.
        finest = min(counts[0] + MAX_DEFAULT_CLUSTERS - 1, max(len(self.leaves) - 1, 2))
        for count in reversed([count for count in counts[1:] if count <= finest]):
            within, between = 1 - self._gap(len(self.leaves) - count)
            if between >= _CLEAR_GAP * within:
                return self.cut_into(count)
        return self.cut_into(counts[0])

    def hues(self, count: int) -> NDArray[np.int64]:
        """For each cluster number, one of `count` colours, whatever the cut.

        A cluster that splits off takes the colour that the fewest cases have at that moment.
        """
        layout, leaves = self.layout, len(self.leaves)
        sizes, labels = (layout.stops - layout.starts).tolist(), layout.colours.tolist()
        hues, cases = [0], [len(self.leaf_of)] + [0] * (count - 1)
        for merge, (left, right) in reversed(list(enumerate(self.merges.tolist()))):
            moved, hue = min(sizes[left], sizes[right]), cases.index(min(cases))
            cases[hues[labels[leaves + merge]]] -= moved
            cases[hue] += moved
            hues.append(hue)
        return np.array(hues, np.int64)

    def _structure(self) -> NDArray[np.float64]:
        """The score of the cut into 1, 2, … clusters: the sum of its clusters' scores.

        A cluster scores by its silhouette, measured along the tree, and by the share of pairs of
        cases that it parts. So a lone outlier scores nothing, and nor does the bulk that it leaves.
        """
        if not len(self.merges):
            return np.zeros(1)
        layout, count = self.layout, len(self.leaves)
        heights, leaves = 1 - layout.y, node_sizes(self.merges, np.ones(count, np.int64))
        totals = [0.0] * count
        joined = leaves[self.merges].prod(axis=1) * heights[count:]
        for (left, right), across in zip(self.merges.tolist(), joined.tolist(), strict=True):
            totals.append(totals[left] + totals[right] + across)
        within = totals / np.maximum(leaves * (leaves - 1) / 2, 1)
        silhouettes = 1 - within / np.maximum(np.append(heights, 0)[layout.parents], _ROUNDING)
        shares = (layout.stops - layout.starts) / len(self.leaf_of)
        scores = shares * (1 - shares) * (silhouettes - _NOISE_SILHOUETTE) - _CLUSTER_COST
        scores = np.where(leaves > 1, np.maximum(scores, 0), 0)
        changes = scores[count:] - scores[self.merges].sum(axis=1)
        return np.append(0, np.cumsum(changes))[::-1]

    def _gap(self, done: int) -> NDArray[np.float64]:
        """The levels of the last merge made and of the next, if there is one."""
        return np.concatenate([[1.0], self.levels])[done : done + 2]

    def _cut(self, done: int, threshold: float) -> Cut:
        layout, made = self.layout, len(self.leaves) + done
        nodes = np.flatnonzero(layout.parents[:made] >= made)
        nodes = nodes[np.argsort(layout.colours[nodes])]
        sizes = layout.stops[nodes] - layout.starts[nodes]
        left_to_right = np.argsort(layout.starts[nodes])
        labels = np.empty(len(self.leaf_of), np.int64)
        labels[layout.order] = np.repeat(left_to_right, sizes[left_to_right])
        return Cut(labels, nodes, sizes, float(threshold))

    def with_all_cases(self) -> Tree:
        """The tree with a leaf for every case, and the same clusters at every cut.

        A case outside the sample joins its leaf first, at a similarity of 1.
        """
        if not self.sampled:
            return self
        cases, tops = np.arange(len(self.leaf_of)), self.leaves.tolist()
        others, merges = np.setdiff1d(cases, self.leaves), list[tuple[int, int]]()
        for case, host in zip(others.tolist(), self.leaf_of[others].tolist(), strict=True):
            merges.append((tops[host], case))
            tops[host] = len(cases) + len(merges) - 1
        nodes = np.append(tops, len(cases) + len(others) + np.arange(len(self.merges)))
        similarities = np.append(np.ones(len(others)), self.similarities)
        return Tree(np.vstack([merges, nodes[self.merges]]), similarities, cases, cases)

    def linkage_array(self) -> NDArray[np.float64]:
        """The tree of all cases for `scipy.cluster.hierarchy`, at heights of 1 − level."""
        tree = self.with_all_cases()
        sizes = node_sizes(tree.merges, np.ones_like(tree.leaves))[len(tree.leaves) :]
        return np.column_stack([tree.merges, 1 - tree.levels, sizes])

    def newick(self, names: Sequence[str]) -> str:
        """The tree of all cases as Newick text, given their names."""
        if self.sampled:
            return self.with_all_cases().newick(names)
        count, y, parents = len(self.leaves), self.layout.y, self.layout.parents
        pending: list[int | str] = [len(y) - 1] if count else []
        text = []
        while pending:
            node = pending.pop()
            if isinstance(node, str):
                text.append(node)
                continue
            length = f":{y[node] - y[parents[node]]:.12g}" if parents[node] < len(y) else ""
            if node < count:
                text.append("'" + names[node].replace("'", "''") + "'" + length)
            else:
                left, right = self.merges[node - count].tolist()
                pending += [")" + length, right, ",", left, "("]
        return "".join(text) + ";"

    def to_data(self) -> dict[str, list[Any]]:
        """The tree as JSON data."""
        arrays = self.merges, self.similarities, self.leaves, self.leaf_of
        keys = "merges", "similarities", "leaves", "hosts"
        return {key: array.tolist() for key, array in zip(keys, arrays, strict=True)}

    @classmethod
    def from_data(cls, data: Any, cases: int) -> Tree:
        """The inverse of `to_data`. Raises `DamagedCases` unless it is a tree of so many cases."""
        try:
            merges, leaves, leaf_of = (
                np.array(data[name] or np.empty(0, np.int64)).astype(np.int64, casting="safe")
                for name in ("merges", "leaves", "hosts")
            )
            tree = cls(
                merges.reshape(-1, 2), np.array(data["similarities"], float), leaves, leaf_of
            )
            if tree._is_sound(cases):
                return tree
        except (KeyError, IndexError, TypeError, ValueError, OverflowError):
            pass
        raise DamagedCases(f"The stored tree is not a tree of these {cases:,} cases.")

    def _is_sound(self, cases: int) -> bool:
        count = len(self.leaves)
        merges = max(count - 1, 0)
        return bool(
            self.leaf_of.shape == (cases,)
            and self.similarities.shape == (merges,)
            and (np.abs(self.similarities) <= 1).all()
            and np.array_equal(np.sort(self.merges, axis=None), np.arange(2 * merges))
            and (self.merges < count + np.arange(merges)[:, None]).all()
            and (np.diff(self.leaves, prepend=-1) > 0).all()
            and np.array_equal(self.leaf_of[self.leaves], np.arange(count))
            and ((self.leaf_of >= 0) & (self.leaf_of < count)).all()
        )
