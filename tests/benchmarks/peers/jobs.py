"""Runs in the peers' environment: `python jobs.py JOB INPUTS.npz`. See `child.py` for its caller.

A job prepares itself and returns its label, the function to time, and one that gives its answer.
"""

import itertools
import json
import sys
from importlib.metadata import version

import numpy as np


def orange_tree(vectors):
    from Orange.clustering.hierarchical import dist_matrix_linkage, tree_from_linkage
    from Orange.data import Table
    from Orange.distance import Manhattan

    table, found = Table.from_numpy(None, vectors), {}

    def build():
        found["linkage"] = dist_matrix_linkage(Manhattan(table), "average")
        tree_from_linkage(found["linkage"])

    return f"Orange {version('Orange3')}", build, lambda: found["linkage"].tolist()


def orange_cut(linkage, heights):
    """Drags the cut line to each height in turn. The answer is each case's cluster at each."""
    from AnyQt.QtWidgets import QApplication
    from Orange.clustering.hierarchical import leaves
    from Orange.misc import DistMatrix
    from Orange.widgets.unsupervised import owhierarchicalclustering as clustering
    from scipy.cluster.hierarchy import cophenet
    from scipy.spatial.distance import squareform

    application = QApplication([])
    settings = {"linkage": clustering.LINKAGE_ARGS.index("single"), "selection_method": 1}
    widget = clustering.OWHierarchicalClustering.__new__(
        clustering.OWHierarchicalClustering, stored_settings=settings
    )
    widget.__init__()
    # Orange has no centroid linkage, but from these distances it builds the same tree.
    widget.set_distances(DistMatrix(squareform(cophenet(linkage))))
    widget.handleNewSignals()
    widget.show()
    widget.resize(1920, 1080)
    application.processEvents()
    order, turns = (
        np.array([leaf.value.index for leaf in leaves(widget.root)]),
        itertools.cycle(heights),
    )

    def drag():
        widget.cut_line.setValue(widget.dendrogram.pos_at_height(next(turns)).x())
        application.processEvents()

    def clusters(height):
        widget.cut_line.setValue(widget.dendrogram.pos_at_height(height).x())
        labels = np.full(len(order), -1)
        for label, node in enumerate(widget.dendrogram.selected_nodes()):
            labels[order[node.value.first : node.value.last]] = label
        return labels.tolist()

    label = f"Orange {version('Orange3')}, redrawing one screenful of its tree"
    return label, drag, lambda: [clusters(height) for height in heights[::20]]


def permanova(points, groups):
    """Distances once, then a test of each feature with the default 999 permutations."""
    import skbio
    from scipy.spatial.distance import pdist

    def test():
        distances = skbio.DistanceMatrix(pdist(points), validate=False)
        return [skbio.stats.distance.permanova(distances, each)["p-value"] for each in groups]

    return f"scikit-bio {version('scikit-bio')}", test, test


def cbrkit_retrieval(values, query):
    """Equal weights and scales of 1. The answer is the five best cases, with their similarities."""
    import cbrkit

    names = [f"feature {number}" for number in range(len(query))]
    cases = {id_: dict(zip(names, row, strict=True)) for id_, row in enumerate(values.tolist())}
    asked = dict(zip(names, query.tolist(), strict=True))
    similarity = cbrkit.sim.attribute_value(
        attributes={name: cbrkit.sim.numbers.linear(1.0) for name in names},
        aggregator=cbrkit.sim.aggregator("mean"),
    )
    if version("cbrkit").startswith("0."):  # the last for Python 3.11
        retriever, apply = cbrkit.retrieval.build(similarity, limit=5), cbrkit.retrieval.apply
    else:
        retriever = cbrkit.retrieval.dropout(cbrkit.retrieval.build(similarity), limit=5)
        apply = cbrkit.retrieval.apply_query

    def retrieve():
        result = apply(cases, asked, retriever)
        return {id_: result.similarities[id_].value for id_ in result.ranking}

    return f"CBRkit {version('cbrkit')}", retrieve, lambda: list(retrieve().items())


if __name__ == "__main__":
    replies, sys.stdout = sys.stdout, sys.stderr
    label, work, answer = globals()[sys.argv[1]](**np.load(sys.argv[2]))
    print(json.dumps(label), file=replies, flush=True)
    for request in sys.stdin:
        reply = answer() if request == "answer\n" else work() and None
        print(json.dumps(reply), file=replies, flush=True)
