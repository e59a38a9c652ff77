import numpy as np

from qtviz.qcases.grids import foldings, value_map
from qtviz.qcases.heatmaps import case_map
from qtviz.qcases.tables import QTables


def test_foldings_begin_with_the_own_grid_and_then_the_squarest():
    assert foldings(16) == [(4, 4), (2, 8), (8, 2)]
    assert foldings(48, (4, 12))[:3] == [(4, 12), (6, 8), (8, 6)]
    assert foldings(7) == foldings(1) == []


def test_a_value_map_has_each_states_best_value_and_actions():
    table = np.random.default_rng(0).normal(size=(12, 3))
    table[1], table[2], table[3] = 0, np.nan, [5, 5, np.nan]
    found = value_map(case_map(QTables.from_dense(table[None]), 0), (2, 2, 3))
    assert found.values.shape == (4, 3)
    assert np.array_equal(found.values[2:].ravel(), table[6:].max(axis=1))
    assert np.array_equal(found.best[2:].argmax(axis=2).ravel(), table[6:].argmax(axis=1))
    assert np.isnan(found.values[0, 2])
    assert not found.best[0, 1:].any()
    assert found.values[1, 0] == 5
