"""Clustering by a user's own similarity of tables: a function, or a finished matrix."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from qtviz.qcases.base import CaseBase
from qtviz.qcases.own_similarity import OwnSimilarity, pairs_of
from qtviz.qcases.settings import AnalysisSettings, Linkage
from qtviz.qcases.tree import Tree
from qtviz.runs.errors import SettingError
from qtviz.runs.plugins import Plugin
from qtviz.runs.rows import Floats, Ints

MOST_CELLS = 100_000_000
"""In all the tables together, which a function is given written out in full."""
_ROUNDING = 1e-6
_PROBES = 5
_MOST_ORDERED = 500
"""Putting similar leaves side by side takes cubic time."""
_DISTANCE = "a similarity is 1 for equal tables, so turn a distance d into 1 / (1 + d)"


def with_own_similarity(base: CaseBase, given: Any, settings: AnalysisSettings) -> CaseBase:
    """The base with the similarity of every pair of its cases."""
    if len(base) > settings.tree_limit:
        raise SettingError(
            f"Your similarity is needed for every pair, and {len(base):,} cases are more than "
            f"tree_limit, {settings.tree_limit:,}. Raise that, or take fewer with cases.take()."
        )
    if not callable(given):
        own = OwnSimilarity("matrix", pairs_of(_checked(given, base)), np.arange(len(base)))
        return replace(base, own_similarity=own)
    if (cells := len(base) * int(np.prod(base.tables.shape))) > MOST_CELLS:
        raise SettingError(
            f"These tables have {cells:,} cells, and a function can be given {MOST_CELLS:,}. "
            "Take fewer with cases.take(), or pass a finished matrix."
        )
    plugin, tables = Plugin.fresh("similarity", given), base.tables.checked().dense()
    tables.flags.writeable = False
    _probe(plugin, tables[:_PROBES])
    matrix, listed = np.ones((len(base), len(base))), list(tables)
    for row, table in enumerate(listed):
        matrix[row, :row] = matrix[:row, row] = [plugin.share(one, table) for one in listed[:row]]
    own = OwnSimilarity(plugin.name, pairs_of(matrix), np.arange(len(base)))
    if settings.linkage == "centroid":
        tree = _tree(*_link_centroids(matrix.copy(), tables, plugin.share), matrix)
        own = replace(own, centroid_tree=tree.to_data())
    return replace(base, own_similarity=own)


def own_tree(base: CaseBase, linkage: Linkage) -> Tree:
    from scipy.cluster import hierarchy
    from scipy.spatial.distance import squareform

    own = require_own(base)
    if linkage != "centroid":
        matrix = own.matrix()
        linked = hierarchy.linkage(squareform(1 - matrix, checks=False), linkage)
        return _tree(linked[:, :2].astype(np.int64), 1 - linked[:, 2], matrix)
    if own.centroid_tree is None:
        raise SettingError(
            "linkage cannot be 'centroid': that compares mean tables, which takes a function. "
            "Choose single, complete or average."
        )
    return Tree.from_data(own.centroid_tree, len(base))


def require_own(base: CaseBase) -> OwnSimilarity:
    if base.own_similarity is None:
        raise SettingError(
            "similarity cannot be 'own': these cases have none. Pass a function or a matrix to "
            "qtviz.analyze in Python."
        )
    return base.own_similarity


def _probe(plugin: Plugin, tables: Floats) -> None:
    """Each pair is compared one way only, so try a few both ways, and each table with itself."""
    found = np.array([[plugin.share(a, b) for b in tables] for a in tables])
    if not np.allclose(found, found.T, rtol=0, atol=_ROUNDING):
        raise plugin.error("gives f(a, b) and f(b, a) different values. Return their mean.")
    if found.any() and not found.diagonal().any():
        raise plugin.error(f"gives 0 for a table and itself: {_DISTANCE}.")


def _checked(given: Any, base: CaseBase) -> Floats:
    """A data frame that is labelled by the cases' names is put in their order."""
    names = list(base.names)
    if hasattr(given, "loc") and hasattr(given, "columns") and len(set(names)) == len(names):
        given = given.rename(index=str, columns=str)
        if set(names) <= set(given.index) & set(given.columns):
            given = given.loc[names, names]
    try:
        matrix = np.array(given, np.float64)
    except (TypeError, ValueError):
        raise SettingError(
            f"similarity must be a name, a function or a matrix, not {given!r:.60}."
        ) from None
    if matrix.shape != (len(base), len(base)):
        problem = f"has the shape {matrix.shape}, but needs a row and a column for each case"
    elif not (valid := np.abs(matrix - 0.5) <= 0.5 + _ROUNDING).all():
        problem = f"holds {matrix[~valid][0]}, but must run from 0 to 1"
    elif not np.allclose(matrix, matrix.T, rtol=0, atol=_ROUNDING):
        problem = "is not symmetric"
    elif matrix.any() and not matrix.diagonal().any():
        problem = f"has 0 on its diagonal: {_DISTANCE}"
    else:
        return matrix.clip(0, 1)
    raise SettingError(f"The similarity matrix of these {len(base):,} cases {problem}.")


def _link_centroids(
    matrix: Floats, tables: Floats, compare: Callable[[Floats, Floats], float]
) -> tuple[Ints, Floats]:
    """Merge the two clusters whose mean tables are most similar; ties go to the lowest cases.

    A cluster lies in the slot of its lowest case. A missing cell is left out of the mean.
    """
    count, means = len(tables), list(tables)
    members, nodes = {slot: [slot] for slot in range(count)}, list(range(count))
    merges, levels = np.empty((max(count - 1, 0), 2), np.int64), np.empty(max(count - 1, 0))
    np.fill_diagonal(matrix, -1)
    for merge in range(count - 1):
        kept, gone = divmod(int(matrix.argmax()), count)
        merges[merge], levels[merge] = (nodes[kept], nodes[gone]), matrix[kept, gone]
        members[kept] += members.pop(gone)
        nodes[kept], matrix[gone], matrix[:, gone] = count + merge, -1, -1
        own = tables[members[kept]]
        with np.errstate(invalid="ignore"):
            means[kept] = mean = np.nansum(own, axis=0) / (~np.isnan(own)).sum(axis=0)
        mean.flags.writeable = False
        others = [slot for slot in members if slot != kept]
        matrix[kept, others] = matrix[others, kept] = [compare(means[one], mean) for one in others]
    return merges, levels


def _tree(merges: Ints, levels: Floats, matrix: Floats) -> Tree:
    from scipy.cluster import hierarchy
    from scipy.spatial.distance import squareform

    cases = np.arange(len(matrix))
    tree = Tree(merges, levels.clip(0, 1), cases, cases)
    if not 2 < len(cases) <= _MOST_ORDERED:
        return tree
    distances = squareform(1 - matrix, checks=False)
    ordered = hierarchy.optimal_leaf_ordering(tree.linkage_array(), distances)
    return replace(tree, merges=ordered[:, :2].astype(np.int64))
