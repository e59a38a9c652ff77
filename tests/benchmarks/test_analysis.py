"""The case-base analysis beside SciPy and plain NumPy."""

import tracemalloc

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.sparse.linalg import svds
from scipy.spatial.distance import pdist

from qtviz.qcases.agreement import score_states
from qtviz.qcases.analysis import analyze
from qtviz.qcases.bins import bin_features
from qtviz.qcases.chance import chance_levels
from qtviz.qcases.clustering import build_tree
from qtviz.qcases.heatmaps import Centroids
from qtviz.qcases.projection import project
from qtviz.qcases.settings import AnalysisSettings
from qtviz.qcases.weights import weigh
from tests.qcases.samples import base_of, learned, scattered


def sample(kind, count):
    random = np.random.default_rng(count)
    if kind == "sparse":
        values, visits = learned(random, count)
    else:
        values, visits = random.normal(size=(count, 27, 27)), None
    if kind == "near-duplicate":
        values = values[random.integers(20, size=count)]
        values[::2, 0] += 1e-4 * random.normal(size=values[::2, 0].shape)
    features = {f"feature {number}": random.random(count) for number in range(18)}
    base = base_of(values, visits, features, {"run": 0, "game": np.arange(count) // 8})
    return base, values - values.mean(axis=2, keepdims=True)


@pytest.fixture(scope="module", autouse=True)
def _compiled():
    analyze(sample("dense", 10)[0])


@pytest.mark.parametrize("count", [500, 5000])
@pytest.mark.parametrize("kind", ["dense", "sparse", "near-duplicate"])
@pytest.mark.parametrize("linkage", ["centroid", "average"])
def test_tree(versus, linkage, kind, count):
    base, rows = sample(kind, count)
    versus(
        f"Tree of {count:,} {kind} 27×27 tables, {linkage} linkage",
        lambda: build_tree(base, AnalysisSettings(linkage=linkage)),
        {
            "SciPy": lambda: hierarchy.linkage(
                pdist(rows.reshape(count, -1), "cityblock"), "average"
            )
        },
    )


@pytest.mark.parametrize(("similarity", "metric"), [("cosine", "cosine"), ("policy", "hamming")])
def test_tree_by_other_similarities(versus, similarity, metric):
    base, rows = sample("sparse", 5000)
    vectors = rows.argmax(axis=2) if similarity == "policy" else rows.reshape(len(rows), -1)
    versus(
        f"Tree of 5,000 sparse 27×27 tables, {similarity} similarity",
        lambda: build_tree(base, AnalysisSettings(similarity=similarity)),
        {f"SciPy {metric}": lambda: hierarchy.linkage(pdist(vectors, metric), "average")},
    )


def test_tree_of_huge_tables(versus):
    base = scattered(np.random.default_rng(0), 300, (243, 3125), 200)
    versus("Tree of 300 243×3125 tables with 200 random cells each", lambda: build_tree(base))


@pytest.mark.parametrize("kind", ["dense", "sparse"])
def test_moving_the_cut(versus, kind):
    base, rows = sample(kind, 5000)
    tree, bins = build_tree(base, AnalysisSettings(linkage="complete")), bin_features(base)
    centroids, linkage = Centroids(base.tables, tree), tree.linkage_array()

    def ours():
        centroids.of_node.cache_clear()
        cut = tree.cut_into(12)
        return weigh(bins, cut.labels), centroids.of_cut(cut)

    def theirs():
        labels = hierarchy.fcluster(linkage, 12, "maxclust")
        return [rows[labels == label].mean(axis=0) for label in np.unique(labels)]

    name = f"Labels, gains and 12 new centroids of 5,000 {kind} tables"
    versus(name, ours, {"SciPy and NumPy, without gains": theirs})


def test_chance(versus):
    base, _ = sample("sparse", 5000)
    labels = build_tree(base).default_cut().labels
    versus("Chance levels of 18 features, 5,000 cases", lambda: chance_levels(base, labels))


@pytest.mark.parametrize("count", [500, 5000])
@pytest.mark.parametrize("kind", ["dense", "sparse"])
def test_invariants(versus, kind, count):
    base, rows = sample(kind, count)

    def theirs():
        for state in rows.transpose(1, 0, 2):
            pdist(state, "cityblock").max(), pdist(state, "cosine").mean()

    name = f"Invariants of {count:,} {kind} tables, all forms and shuffled levels"
    versus(name, lambda: score_states(base), {"SciPy, two forms, unshuffled": theirs})


@pytest.mark.parametrize("count", [2000, 20_000])
def test_projection(versus, count):
    base, rows = sample("sparse", count)
    flat = rows.reshape(count, -1)
    peers = {"SciPy svds": lambda: svds(flat - flat.mean(axis=0), 2)}
    versus(f"Projection of {count:,} sparse tables", lambda: project(base), peers)


@pytest.mark.parametrize("kind", ["dense", "sparse"])
def test_memory(figure, kind):
    base, _ = sample(kind, 20_000)
    tracemalloc.start()
    analyze(base)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    figure(f"Peak memory of analysing 20,000 {kind} tables", f"{peak / 1e6:.0f} MB")
