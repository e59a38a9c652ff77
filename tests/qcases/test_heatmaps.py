import numpy as np
import pytest

from qtviz.qcases import heatmaps
from qtviz.qcases.clustering import build_tree
from qtviz.qcases.heatmaps import Centroids, case_map, centroid_map, difference_map, spread_map
from qtviz.qcases.tables import QTables
from tests.qcases import oracle
from tests.qcases.samples import KINDS, awkward, base_of

MODES = ["raw", "centred", "policy", "visits"]


def in_mode(values, visits, mode):
    visited = oracle.visited_rows(values, visits)[:, :, None]
    readings = {
        "raw": values,
        "centred": np.array([oracle.centre(table) for table in values]),
        "policy": visited & (values == np.fmax.reduce(values, axis=2, keepdims=True)),
        "visits": visited if visits is None else visits,
    }
    return np.where(np.isnan(values), np.nan, readings[mode])


@pytest.mark.parametrize("kind", KINDS[:4])
@pytest.mark.parametrize("mode", MODES)
def test_maps_equal_dense_arithmetic(mode, kind):
    values, visits = awkward(kind, 0)
    tables, dense, cases = (
        QTables.from_dense(values, visits),
        in_mode(values, visits, mode),
        [1, 4, 9],
    )
    for case in cases:
        shown = case_map(tables, case, mode)
        assert shown.values == pytest.approx(np.nan_to_num(dense[case]))
        assert (shown.missing == np.isnan(values[case])).all()
        assert (shown.visited == (in_mode(values, visits, "visits")[case] > 0)).all()
    mean = oracle.mean_table(dense[cases])
    spread = np.sqrt(oracle.mean_table((dense[cases] - mean) ** 2))
    assert spread_map(tables, cases, mode).values == pytest.approx(np.nan_to_num(spread))
    if mode != "policy":
        expected = np.nansum(dense[cases], axis=0) if mode == "visits" else np.nan_to_num(mean)
        assert centroid_map(tables, cases, mode).values == pytest.approx(expected)


def test_a_centroids_policy_is_the_best_of_its_mean():
    tables = QTables.from_dense([[[9, 0, 8], [0, 0, 0]], [[0, 9, 8], [0, 0, 0]]])
    assert centroid_map(tables, [0, 1], "policy").values.tolist() == [[0, 0, 1], [0, 0, 0]]


def test_identical_tables_have_no_spread():
    tables = QTables.from_dense(np.tile([[0.1, 0, -19.7]], (1000, 1, 1)))
    assert not spread_map(tables, range(1000)).values.any()


def test_a_difference_is_missing_where_either_is():
    tables = QTables.from_dense([[[5, 1, 2]], [[1, np.nan, 4]]])
    difference = difference_map(case_map(tables, 0), case_map(tables, 1))
    assert difference.values.tolist() == [[4, 0, -2]]
    assert difference.missing.tolist() == [[False, True, False]]


@pytest.mark.parametrize("kind", ["learned", "missing"])
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("aligned", [0, 4, 128])
def test_the_fast_centroid_of_every_node_is_its_members_centroid(kind, mode, aligned, monkeypatch):
    monkeypatch.setattr(heatmaps, "_ALIGNED_MERGES", aligned)
    base = base_of(*awkward(kind, 0, count=70))
    tree = build_tree(base)
    centroids = Centroids(base.tables, tree, mode)
    for node in range(65, 139):
        expected = centroid_map(base.tables, tree.layout.members(node), mode)
        assert centroids.of_node(node).values == pytest.approx(expected.values)
        assert (centroids.of_node(node).visited == expected.visited).all()
    cut = tree.cut_into(20)
    assert sorted(cut.sizes[list(centroids.of_cut(cut, most=3))]) == sorted(cut.sizes)[-3:]
