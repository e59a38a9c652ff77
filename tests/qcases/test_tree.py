import json

import numpy as np
import pytest
from scipy.cluster import hierarchy

import qtviz
from qtviz.qcases.clustering import build_tree
from qtviz.qcases.settings import AnalysisSettings
from qtviz.qcases.tables import DamagedCases
from qtviz.qcases.tree import Tree
from qtviz.runs.errors import SettingError
from tests.qcases.samples import awkward, base_of


def tree_of(merges, similarities):
    cases = np.arange(len(merges) + 1)
    return Tree(np.array(merges), np.array(similarities), cases, cases)


def chain(similarities):
    count = len(similarities) + 1
    return tree_of([[0, 1]] + [[count + n, n + 2] for n in range(count - 2)], similarities)


SMALL = tree_of([[0, 2], [4, 3], [5, 1]], [0.8, 0.9, 0.5])


def test_a_threshold_stops_before_the_first_merge_below_it():
    assert SMALL.levels.tolist() == [0.8, 0.8, 0.5]
    assert [SMALL.cut_at(k).count for k in (0.95, 0.85, 0.8, 0.6, 0.5)] == [4, 4, 2, 2, 1]
    assert SMALL.cut_into(2).threshold == pytest.approx(0.65)
    assert SMALL.cut_into(99).count == 4


def test_the_settings_choose_the_cut():
    assert SMALL.cut(clusters=3).count == 3
    assert SMALL.cut(threshold=0.1).count == 1
    assert SMALL.cut().labels.tolist() == [0, 1, 0, 0]
    with pytest.raises(SettingError, match="not both"):
        AnalysisSettings.of(clusters=2, threshold=0.5)


def test_layout():
    layout = SMALL.layout
    assert layout.order.tolist() == [0, 2, 3, 1]
    assert layout.x.tolist() == [0.5, 3.5, 1.5, 2.5, 1, 1.75, 2.625]
    assert layout.members(5).tolist() == [0, 2, 3]


def test_a_split_changes_only_the_labels_of_its_smaller_part():
    tree = build_tree(base_of(*awkward("dense", 0, 40)), AnalysisSettings(linkage="complete"))
    linkage = tree.linkage_array()
    assert tree.layout.order.tolist() == hierarchy.leaves_list(linkage).tolist()
    for count in range(1, 40):
        before, after = tree.cut_into(count), tree.cut_into(count + 1)
        moved = before.labels != after.labels
        assert set(after.labels[moved]) == {count}
        (parent,) = set(before.labels[moved])
        assert after.sizes[parent] >= after.sizes[count]
        theirs = hierarchy.fcluster(linkage, count, "maxclust")
        assert len(set(zip(theirs, before.labels, strict=True))) == count


def groups(sizes, spreads, seed=0):
    """Tables scattered about a centre for each group, and each table's group."""
    random, labels = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    noise = random.normal(size=(len(labels), 16, 4)) * np.repeat(spreads, sizes)[:, None, None]
    return random.normal(size=(len(sizes), 16, 4))[labels] + noise, labels


@pytest.mark.parametrize("sizes", [(3, 3), (20, 20, 20), (54, 6), (10,) * 6, (97, 3), (20, 19, 1)])
def test_the_default_cut_finds_planted_groups(sizes):
    for seed in range(3):
        values, labels = groups(sizes, [0.4] * len(sizes), seed)
        cut = build_tree(base_of(values)).default_cut
        assert cut.count == len(set(zip(labels, cut.labels, strict=True))) == len(sizes)


def test_the_default_cut_frees_a_tight_group_from_a_loose_one():
    values, labels = groups((20, 20), (0.05, 1.5))
    cut = build_tree(base_of(values)).default_cut
    assert np.array_equal(cut.labels == cut.labels[0], labels == 0)


@pytest.mark.parametrize("count", [3, 12, 40, 300])
def test_the_default_cut_leaves_noise_whole(count):
    for seed in range(3):
        assert build_tree(base_of(groups([count], [1], seed)[0])).default_cut.count == 1


def test_the_default_cut_parts_two_cases_unless_they_are_identical():
    assert [chain([similarity]).default_cut.count for similarity in (0.9, 1)] == [2, 1]


def test_of_two_equal_clusters_the_one_with_the_first_case_is_0():
    tree = tree_of([[1, 0], [3, 2], [5, 4]], [0.9, 0.9, 0.1])
    assert tree.default_cut.labels.tolist() == [0, 0, 1, 1]


def test_the_default_cut_never_mixes_the_algorithms_on_the_cliff(real_data):
    base = qtviz.read_cases(real_data / "agents" / "cliff_dry")
    cut, sarsa = build_tree(base).default_cut, np.char.startswith(base.names, "sarsa")
    assert np.array_equal(cut.labels != 0, sarsa)


def peeled(outliers, halves, within):
    """Two chains of cases, which merge, and then take in the outliers one by one."""
    count, merges = 2 * halves + outliers, []
    for first in (0, halves):
        merges.append([first, first + 1])
        for case in range(first + 2, first + halves):
            merges.append([count + len(merges) - 1, case])
    merges.append([count + halves - 2, count + len(merges) - 1])
    for case in range(2 * halves, count):
        merges.append([count + len(merges) - 1, case])
    return tree_of(merges, [*np.linspace(1, within, len(merges) - 1), 0.9])


def test_the_default_cut_goes_past_peeled_outliers_to_where_the_bulk_parts():
    cut = peeled(outliers=30, halves=200, within=0.91).default_cut
    assert sorted(cut.sizes.tolist()) == [1] * 30 + [200, 200]


def test_a_bulk_that_only_crumbles_is_left_whole_but_for_clear_outliers():
    levels = np.linspace(0.9, 0.89, 99)
    assert chain(levels).default_cut.count == 1
    levels[-3:] -= [0.2, 0.2, 0.7]
    assert chain(levels).default_cut.sizes.tolist() == [97, 1, 1, 1]


def test_large_clusters_get_different_hues_however_many_outliers_come_first():
    for outliers in range(26):
        tree = peeled(outliers, halves=50, within=0.91)
        hues, cut = tree.hues(12), tree.cut_into(outliers + 2)
        assert hues[:12].tolist() == list(range(12))
        assert len({hues[cluster] for cluster in cut.largest(2)}) == 2


def test_newick_quotes_names_and_copes_with_depth():
    text = SMALL.newick(["a b", "it's", "(c)", "d"])
    assert text == "((('a b':0.2,'(c)':0.2):0,'d':0.2):0.3,'it''s':0.5);"
    assert chain(np.ones(2999)).newick(["x"] * 3000).count("(") == 2999


@pytest.mark.parametrize("count", [0, 1, 2, 20])
def test_a_tree_survives_json(count):
    tree = build_tree(base_of(*awkward("dense", 0, count)), AnalysisSettings(tree_limit=9))
    again = Tree.from_data(json.loads(json.dumps(tree.to_data())), count)
    assert again.to_data() == tree.to_data()
    assert again.default_cut.labels.tolist() == tree.default_cut.labels.tolist()


@pytest.mark.parametrize(
    "damage",
    [
        {"merges": [[0, 2], [4, 3], [5, 5]]},
        {"merges": [[0, 5], [4, 3], [2, 1]]},
        {"merges": [[0, 2.5], [4, 3], [5, 1]]},
        {"merges": "tree"},
        {"similarities": [0.8, float("nan"), 0.5]},
        {"similarities": [0.8]},
        {"leaves": [0, 1, 2, 9]},
        {"hosts": [0, 1, 2, 2]},
        {"hosts": [0, 1, 2, 3, 3]},
        {"hosts": None},
    ],
)
def test_a_damaged_tree_is_refused(damage):
    with pytest.raises(DamagedCases, match="4 cases"):
        Tree.from_data(SMALL.to_data() | damage, 4)
