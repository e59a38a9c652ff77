import numpy as np
import pytest

from qtviz.qcases.projection import project
from qtviz.qcases.settings import AnalysisSettings
from tests.qcases.samples import base_of, learned


@pytest.mark.parametrize("similarity", ["value", "cosine"])
def test_the_projection_is_the_first_two_principal_components(similarity):
    values, visits = learned(np.random.default_rng(0), 200)
    rows = (values - values.mean(axis=2, keepdims=True)).reshape(200, -1)
    if similarity == "cosine":
        rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    left, sizes, _ = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
    found = project(base_of(values, visits), AnalysisSettings(similarity=similarity))
    assert np.abs(found.points) == pytest.approx(np.abs(left * sizes)[:, :2], abs=0.01)
    assert found.explained == pytest.approx(sizes[:2] ** 2 / (sizes**2).sum(), abs=1e-3)


def test_tables_with_one_policy_share_a_point_of_the_policy_map():
    base = base_of([[[1, 0]], [[9, 2]], [[0, 1]]])
    points = project(base, AnalysisSettings(similarity="policy")).points
    assert points[:, 0] == pytest.approx(np.array([-1, -1, 2]) * 2**0.5 / 3)
    assert not points[:, 1].any()
