"""The case-base analysis beside SciPy, Orange and plain NumPy."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist, pdist
from scipy.stats import entropy

from qtviz.qcases.agreement import score_states
from qtviz.qcases.analysis import analyze
from qtviz.qcases.base import UNKNOWN
from qtviz.qcases.clustering import build_tree
from qtviz.qcases.decisions import decision_tree
from qtviz.qcases.effects import centred_tables, feature_effects
from qtviz.qcases.gains import adjusted_rand_index, information_gains
from qtviz.qcases.groups import bin_features, by_features
from qtviz.qcases.heatmaps import Centroids
from qtviz.qcases.log import case_base
from qtviz.qcases.merge import merge_bases
from qtviz.qcases.rules import case_agreement, control_rules
from qtviz.qcases.settings import AnalysisSettings
from qtviz.qcases.similarity import similarities
from qtviz.qcases.wording import sentences
from qtviz.runs.progress import silent
from tests.benchmarks.peers.child import peer
from tests.domination.playing import play
from tests.qcases.samples import base_of, learned, scattered

at_both_sizes = pytest.mark.parametrize("count", [500, 5000])
dense_and_sparse = pytest.mark.parametrize("kind", ["dense", "sparse"])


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


@at_both_sizes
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


@at_both_sizes
def test_tree_beside_orange(versus, count):
    base, rows = sample("dense", count)
    settings = AnalysisSettings(linkage="average")
    with peer("orange_tree", vectors=rows.reshape(count, -1)) as orange:
        name = f"Tree of {count:,} dense 27×27 tables, average linkage, beside Orange"
        versus(name, lambda: build_tree(base, settings), {orange.label: orange.work})
        theirs = np.array(orange.answer())
    ours = build_tree(base, settings).linkage_array()
    assert np.array_equal(np.sort(ours[:, :2]), theirs[:, :2])
    assert np.allclose(ours[:, 2] * 27 * 27 * base.tables.span(), theirs[:, 2])


@at_both_sizes
@pytest.mark.parametrize(("similarity", "metric"), [("cosine", "cosine"), ("policy", "hamming")])
def test_tree_by_other_similarities(versus, similarity, metric, count):
    base, rows = sample("sparse", count)
    vectors = rows.argmax(axis=2) if similarity == "policy" else rows.reshape(len(rows), -1)
    versus(
        f"Tree of {count:,} sparse 27×27 tables, {similarity} similarity",
        lambda: build_tree(base, AnalysisSettings(similarity=similarity)),
        {f"SciPy {metric}": lambda: hierarchy.linkage(pdist(vectors, metric), "average")},
    )


def test_five_bots_and_locations(versus):
    base = case_base(play(bots=5, locations=5, games=1500, case_megabytes=2000))
    for cases in (base.take(range(789)), base):
        for stage in (build_tree, feature_effects, score_states, analyze):
            name = f"{stage.__name__} of {len(cases):,} real 243×3,125 tables"
            versus(name, lambda stage=stage, cases=cases: stage(cases))


@pytest.mark.parametrize("count", [50, 500])
def test_tree_with_missing_cells(versus, count):
    random = np.random.default_rng(count)
    values = random.normal(size=(count, 27, 27))
    values[random.random(values.shape) < 0.1] = np.nan
    base, present, filled = base_of(values), ~np.isnan(values) * 1.0, np.nan_to_num(values)

    def distances(case):
        both = present[case] * present[case + 1 :]
        gaps = (filled[case] - filled[case + 1 :]) * both
        gaps -= both * (gaps.sum(axis=2) / both.sum(axis=2))[..., None]
        return np.abs(gaps).sum(axis=(1, 2)) / both.sum(axis=(1, 2))

    def theirs():
        return hierarchy.linkage(np.concatenate(list(map(distances, range(count - 1)))), "average")

    settings = AnalysisSettings(linkage="average", span=10)
    assert np.allclose(10 * build_tree(base, settings).linkage_array()[:, 2], theirs()[:, 2])
    name = f"Tree of {count:,} 27×27 tables that each lack a tenth of their cells"
    versus(name, lambda: build_tree(base), {"NumPy and SciPy": theirs})


@pytest.mark.parametrize("count", [30, 300])
def test_tree_of_huge_tables(versus, count):
    base = scattered(np.random.default_rng(count), count, (243, 3125), 200)
    tables = base.tables
    # Dense, they would be 6 MB each. SciPy is given the cells that any lists, and one a state for
    # the rest, which is weighted by their number.
    used, columns = np.unique(tables.cells, return_inverse=True)
    listed, means = np.zeros((count, len(used))), np.zeros((count, 243))
    listed[tables.owners, columns] = tables.values
    np.add.at(means, (tables.owners, tables.cells // 3125), tables.values / 3125)
    rest = means * (3125 - np.bincount(used // 3125, minlength=243))
    vectors = np.hstack([listed - means[:, used // 3125], rest])
    ours = 1 - similarities(tables, [0], range(count))
    assert np.allclose(ours * 243 * 3125 * tables.span(), cdist(vectors[:1], vectors, "cityblock"))
    name = f"Tree of {count} 243×3125 tables with 200 random cells each"
    peers = {"SciPy": lambda: hierarchy.linkage(pdist(vectors, "cityblock"), "average")}
    versus(name, lambda: build_tree(base), peers)
    average = AnalysisSettings(linkage="average")
    versus(f"{name}, average linkage", lambda: build_tree(base, average), peers)


@pytest.mark.parametrize(("count", "clusters"), [(500, 12), (5000, 12), (5000, 500)])
@dense_and_sparse
def test_moving_the_cut(versus, kind, count, clusters):
    base, rows = sample(kind, count)
    tree, bins = build_tree(base, AnalysisSettings(linkage="complete")), bin_features(base)
    centroids, linkage = Centroids(base.tables, tree), tree.linkage_array()

    def ours():
        centroids.of_node.cache_clear()
        cut = tree.cut_into(clusters)
        return cut.labels, information_gains(bins, cut.labels).bits, centroids.of_cut(cut)

    def without_gains():
        labels = hierarchy.fcluster(linkage, clusters, "maxclust") - 1
        largest = np.argsort(np.bincount(labels))[-12:]
        return labels, [rows[labels == label].mean(axis=0) for label in largest]

    def with_gains():
        labels = without_gains()[0]
        counts = [np.bincount(4 * labels + each.codes, minlength=4 * clusters) for each in bins]
        joint = np.reshape(counts, (len(bins), clusters, 4))
        apart = sum(entropy(joint.sum(axis=axis), base=2, axis=1) for axis in (1, 2))
        return labels, apart - entropy(counts, base=2, axis=1)

    assert adjusted_rand_index(ours()[0], with_gains()[0]) == 1
    assert np.allclose(ours()[1], with_gains()[1])
    name = f"Labels, gains and 12 new centroids of {count:,} {kind} tables in {clusters} clusters"
    versus(name, ours, {"SciPy and NumPy": with_gains, "without gains": without_gains})


@at_both_sizes
@dense_and_sparse
def test_effects(versus, kind, count):
    base, _ = sample(kind, count)
    base = replace(base, origins=np.full(count, UNKNOWN, base.origins.dtype))
    groups = np.array([grouping.codes for grouping in by_features(base)])
    points = centred_tables(base, silent)
    with peer("permanova", points=points, groups=groups) as theirs:
        name = f"Effects and chance levels of {len(groups)} features, {count:,} {kind} tables"
        versus(name, lambda: feature_effects(base), {theirs.label: theirs.work})


@at_both_sizes
@dense_and_sparse
def test_invariants(versus, kind, count):
    base, rows = sample(kind, count)
    shuffles, random = len(score_states(base).forms["shape"].shuffled), np.random.default_rng(0)

    def two_forms(rows=rows):
        for state in rows.transpose(1, 0, 2):
            pdist(state, "cityblock").max(), pdist(state, "cosine").mean()

    def shuffled_too():
        for turn in range(shuffles + 1):
            two_forms(random.permuted(rows, axis=2) if turn else rows)

    name = f"Invariants of {count:,} {kind} tables, all forms and shuffled levels"
    peers = {"SciPy, two forms, unshuffled": two_forms}
    if count == 500:  # With 5,000 there is one shuffle, which only doubles a long wait.
        peers[f"with our {shuffles} shuffles"] = shuffled_too
    versus(name, lambda: score_states(base), peers)


@at_both_sizes
def test_similarity_matrix(versus, count):
    base, rows = sample("dense", count)
    flat, cases = rows.reshape(count, -1), np.arange(count)

    def ours():
        return similarities(base.tables, cases[:500], cases)

    def theirs():
        return 1 - cdist(flat[:500], flat, "cityblock") / (27 * 27 * base.tables.span())

    assert np.allclose(ours(), theirs())
    versus(f"Similarities of 500 by {count:,} dense tables", ours, {"SciPy": theirs})


@at_both_sizes
def test_uses_of_invariants(versus, count):
    base, _ = sample("sparse", count)
    invariants = score_states(base).judge("shape", -1)
    means, values, visits = invariants.scores.means, base.tables.dense(), base.tables.dense_visits()

    def agreement():
        rows, visited = values - values.mean(axis=2, keepdims=True), visits.any(axis=2)
        lengths = np.sqrt(np.einsum("csa,csa->cs", rows, rows)) * np.linalg.norm(means, axis=1)
        counted = visited & invariants.invariant & (lengths > 0)
        cosines = np.einsum("csa,sa->cs", rows, means) / np.where(counted, lengths, np.inf)
        return (1 + cosines.sum(axis=1) / np.maximum(counted.sum(axis=1), 1)) / 2

    def rules():
        return sentences(control_rules(invariants), base), decision_tree(base, invariants)

    assert np.allclose(case_agreement(base.tables, invariants).agreement, agreement())
    versus(
        f"Agreement of {count:,} sparse tables with the invariants",
        lambda: case_agreement(base.tables, invariants),
        {"NumPy, on dense arrays": agreement},
    )
    versus(f"Rules in words and their decision tree, from {count:,} cases' invariants", rules)


@at_both_sizes
def test_merge(versus, count):
    base, rows = sample("sparse", count)
    arrays = (rows, base.tables.dense_visits(), base.feature_values)
    versus(
        f"Merging two bases of {count:,} sparse tables",
        lambda: merge_bases(base, base),
        {"NumPy, joining dense arrays": lambda: [np.concatenate([a, a]) for a in arrays]},
    )


@dense_and_sparse
def test_memory(figure, kind):
    base, _ = sample(kind, 20_000)
    tracemalloc.start()
    analyze(base)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    figure(f"Peak memory of analysing 20,000 {kind} tables", f"{peak / 1e6:.0f} MB")
