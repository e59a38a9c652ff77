import tracemalloc

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist, pdist, squareform

from qtviz.qcases import packing
from qtviz.qcases.clustering import build_tree
from qtviz.qcases.log import case_base
from qtviz.qcases.settings import AnalysisSettings
from qtviz.qcases.similarity import similarities
from tests.domination.playing import play
from tests.qcases import oracle
from tests.qcases.samples import KINDS, awkward, base_of, learned, scattered

LINKAGES = ["centroid", "single", "complete", "average"]


def merged_sets(tree):
    return [
        tuple(sorted(tuple(tree.layout.members(node)) for node in pair)) for pair in tree.merges
    ]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("similarity", ["value", "policy", "cosine"])
@pytest.mark.parametrize("linkage", LINKAGES)
def test_trees_equal_the_obvious_algorithm(linkage, similarity, kind):
    settings = AnalysisSettings(similarity=similarity, linkage=linkage)
    for seed in range(1 if kind == "wide" else 2):
        values, visits = awkward(kind, seed, count=8 if kind == "wide" else 14)
        tree, expected = (
            build_tree(base_of(values, visits), settings),
            oracle.merges(values, visits, settings),
        )
        assert merged_sets(tree) == [merge[:2] for merge in expected]
        assert tree.similarities == pytest.approx([merge[2] for merge in expected], abs=1e-11)


@pytest.mark.parametrize("columns", [3, 256])
def test_lower_bounds_change_nothing_in_the_tree_of_sparse_tables(columns, monkeypatch):
    base = case_base(play(bots=5, locations=5, games=25, window=4))
    monkeypatch.setattr(packing, "_FLAT_SPEED_UP", 0)
    monkeypatch.setattr(packing, "_BOUND_COLUMNS", columns)
    bounded = build_tree(base)
    monkeypatch.setattr(packing, "lower_bounds", lambda *_: None)
    measured = build_tree(base)
    assert len(base) > 100
    assert bounded.merges.tolist() == measured.merges.tolist()
    assert bounded.similarities.tolist() == measured.similarities.tolist()


@pytest.mark.parametrize("kind", ["dense", "learned", "near-duplicate"])
@pytest.mark.parametrize(("similarity", "metric"), [("value", "cityblock"), ("cosine", "cosine")])
def test_lazy_centroids_equal_measuring_every_pair_at_every_merge(similarity, metric, kind):
    random = np.random.default_rng(3)
    values = (
        learned(random, 150, (6, 5))[0] if kind == "learned" else random.normal(size=(150, 6, 5))
    )
    if kind == "near-duplicate":
        values = values[random.integers(5, size=150)] + 1e-2 * values
    rows = (values - values.mean(axis=2, keepdims=True)).reshape(150, -1)
    clusters, expected = [(case,) for case in range(150)], []
    while len(clusters) > 1:
        centroids = [rows[list(cluster)].mean(axis=0) for cluster in clusters]
        apart = cdist(centroids, centroids, metric) + 99 * np.tri(len(clusters))
        i, j = np.unravel_index(apart.argmin(), apart.shape)
        expected.append((clusters[i], clusters[j]))
        clusters[i] = tuple(sorted(clusters[i] + clusters.pop(j)))
    tree = build_tree(base_of(values), AnalysisSettings(similarity=similarity))
    assert merged_sets(tree) == expected


@pytest.mark.parametrize("linkage", LINKAGES[1:])
def test_standard_linkages_equal_scipy(linkage):
    values = np.random.default_rng(0).normal(size=(203, 6, 5))
    rows = (values - values.mean(axis=2, keepdims=True)).reshape(203, -1)
    expected = hierarchy.linkage(pdist(rows, "cityblock") / 30 / np.ptp(values), linkage)
    found = build_tree(base_of(values), AnalysisSettings(linkage=linkage)).linkage_array()
    found[:, :2].sort()
    assert found == pytest.approx(expected)


@pytest.mark.parametrize("linkage", LINKAGES)
def test_identical_tables_merge_in_order_and_stay_together(linkage):
    tree = build_tree(base_of(np.tile([[0.1, 0.7]], (40, 1, 1))), AnalysisSettings(linkage=linkage))
    assert tree.merges.tolist() == [[0, 1]] + [[38 + case, case] for case in range(2, 40)]
    assert (tree.similarities == 1).all()
    assert tree.default_cut.count == 1


@pytest.mark.parametrize("similarity", ["value", "policy", "cosine"])
def test_past_the_limit_the_rest_join_their_nearest_sampled_case(similarity):
    values = awkward("dense", 0, count=120)[0]
    base, settings = base_of(values), AnalysisSettings(tree_limit=30, similarity=similarity)
    tree = build_tree(base, settings)
    assert "30 of the 120" in tree.note
    alike = similarities(base.tables, range(120), tree.leaves, settings)
    assert alike[np.arange(120), tree.leaf_of] == pytest.approx(alike.max(axis=1))
    assert tree.merges.tolist() == build_tree(base.take(tree.leaves), settings).merges.tolist()
    cut = tree.cut_into(4)
    assert cut.labels.tolist() == cut.labels[tree.leaves[tree.leaf_of]].tolist()
    assert cut.sizes.tolist() == np.bincount(cut.labels).tolist()
    assert build_tree(base, settings).to_data() == tree.to_data()


@pytest.mark.parametrize("limit", [2, 40])
def test_a_sampled_tree_shows_a_gross_outlier_wherever_it_lies(limit):
    for outlier in range(0, 400, 57):
        values = awkward("dense", 0, count=400)[0]
        values[outlier] *= 100
        tree = build_tree(base_of(values), AnalysisSettings(tree_limit=limit))
        cut = tree.default_cut
        assert len(tree.leaves) == limit
        assert cut.sizes[cut.labels[outlier]] == 1


def test_a_sampled_tree_exports_every_case_in_its_cluster():
    tree = build_tree(base_of(awkward("dense", 0, 90)[0]), AnalysisSettings(tree_limit=20))
    linkage, names = tree.linkage_array(), [f"case {case}" for case in range(90)]
    assert hierarchy.is_valid_linkage(linkage)
    assert hierarchy.leaves_list(linkage).tolist() == tree.layout.order.tolist()
    assert tree.newick(names).split("'")[1::2] == [names[case] for case in tree.layout.order]
    for level in np.unique(tree.levels):
        theirs, cut = hierarchy.fcluster(linkage, 1 - level, "distance"), tree.cut_at(level)
        assert len(set(zip(theirs, cut.labels, strict=True))) == cut.count == theirs.max()


@pytest.mark.parametrize("linkage", LINKAGES)
def test_tables_along_a_line_are_drawn_in_order(linkage):
    places = np.random.default_rng(0).random(60)
    tree = build_tree(base_of(places[:, None, None] * [1, 0]), AnalysisSettings(linkage=linkage))
    assert len(set(np.sign(np.diff(places[tree.layout.order])))) == 1


@pytest.mark.parametrize("kind", ["dense", "learned"])
def test_the_leaf_order_gains_most_of_what_the_optimal_one_does(kind):
    values = awkward(kind, 0, count=150)[0]
    apart = pdist((values - values.mean(axis=2, keepdims=True)).reshape(150, -1), "cityblock")
    plain = hierarchy.linkage(apart, "average")
    ours = build_tree(base_of(values), AnalysisSettings(linkage="average")).linkage_array()
    unordered, found, optimal = (
        squareform(apart)[order[:-1], order[1:]].sum()
        for order in map(
            hierarchy.leaves_list, (plain, ours, hierarchy.optimal_leaf_ordering(plain, apart))
        )
    )
    assert unordered - found > 0.7 * (unordered - optimal) > 0


@pytest.mark.parametrize("similarity", ["value", "policy", "cosine"])
def test_huge_sparse_tables_are_never_made_dense(similarity):
    base = scattered(np.random.default_rng(0), 200, (243, 3125), 30)
    build_tree(base.take([0, 1]))
    tracemalloc.start()
    tree = build_tree(base, AnalysisSettings(similarity=similarity))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert not tree.sampled
    assert peak < 243 * 3125 * 8


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("scale", "span"), [(1e-320, None), (1e99, 1e-100)])
def test_the_most_extreme_spans_still_give_a_tree(kind, scale, span):
    values, visits = awkward(kind, 0)
    tree = build_tree(base_of(values * scale, visits), AnalysisSettings(span=span))
    assert np.isfinite(tree.similarities).all()
    assert sorted(tree.layout.order) == list(range(len(values)))
