import numpy as np
import pytest

from qtviz.qcases import packing
from qtviz.qcases.settings import AnalysisSettings
from qtviz.qcases.similarity import compare, compare_cases, matrix_window, similarities
from qtviz.qcases.tables import QTables
from qtviz.runs.errors import SettingError
from tests.qcases import oracle
from tests.qcases.samples import KINDS, awkward

A = [[47, -10, -23, 45, 15], [3, -7, 15, 10, -41], [37, -26, 8, 13, -5]]
B = [[20, 5, 15, -35, -10], [12, -32, 27, -14, 5], [21, 30, -12, -42, 17]]
C = [[36, -14, -30, 40, 11], [0, 2, 17, 18, -20], [23, -17, 12, 7, -8]]
NAN = np.nan


def test_the_papers_table_2():
    settings = AnalysisSettings(span=100)
    assert compare(A, B, settings)[:2] == pytest.approx((0.7013, 2 / 3), abs=5e-5)
    assert compare(A, C, settings)[:2] == pytest.approx((0.9488, 1 / 3), abs=5e-5)


def test_the_span_defaults_to_the_range_of_the_whole_base():
    assert compare(A, C).span == 47 + 41
    assert compare_cases(QTables.from_dense([A, B, C]), 0, 2).span == 47 + 42
    assert compare([[3, 0]], [[4, 5]]).span == 5
    assert compare(A, B, AnalysisSettings(span=1)).value == 0


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("similarity", "ties"),
    [("value", "partial"), ("cosine", "partial")]
    + [("policy", ties) for ties in ("partial", "pessimistic", "optimistic")],
)
def test_similarities_equal_their_definitions(kind, similarity, ties):
    values, visits = awkward(kind, 1, count=9)
    settings = AnalysisSettings(similarity=similarity, ties=ties)
    expected = oracle.group_similarity(values, visits, settings)
    found = similarities(QTables.from_dense(values, visits), range(9), range(9), settings)
    for i, j in np.ndindex(9, 9):
        assert found[i, j] == pytest.approx(expected([i], [j]), abs=1e-12)


@pytest.mark.parametrize(
    ("ties", "score"), [("pessimistic", 0), ("optimistic", 1), ("partial", 1 / 3)]
)
@pytest.mark.parametrize("actions", [4, 64, 65])
def test_tie_rules(ties, score, actions):
    first, second = np.zeros((2, 1, actions))
    first[0, [0, -1]] = second[0, [1, -1]] = 1
    settings = AnalysisSettings(ties=ties)
    assert compare(first, second, settings).policy == pytest.approx(score)
    assert compare(first, first, settings).policy == 1


def test_a_constant_row_without_counts_is_unvisited():
    assert compare([[1, 0], [5, 5], [0, 0]], [[2, 0], [0, 1], [0, 0]]).policy == 1


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ([[0, 0]], [[0, 0]], (1, 1, 1)),
        ([[0, 0]], [[1, 0]], (0.5, 0, 0)),
        ([[0.1] * 3], [[0.7] * 3], (1, 0, 1)),
        ([[1, 2, NAN, NAN]], [[NAN, NAN, 1, 2]], (0, 0, 0)),
        ([[NAN, NAN]], [[NAN, NAN]], (1, 1, 1)),
        ([[1, 2, NAN]], [[11, 12, 99]], (1, 1, 1)),
    ],
)
def test_degenerate_pairs(first, second, expected):
    assert compare(first, second)[:3] == pytest.approx(expected)


def test_tables_of_different_shapes_are_refused():
    with pytest.raises(SettingError, match=r"\(3, 5\) and \(1, 2\)"):
        compare(A, [[1, 2]])


def test_a_window_has_at_most_a_value_per_pixel_and_names_its_pairs():
    tables = QTables.from_dense(awkward("dense", 0, count=150)[0])
    order = np.random.default_rng(0).permutation(150)
    whole = similarities(tables, range(150), range(150))
    window = matrix_window(tables, order, order[20:27], pixels=50)
    assert window.rows.tolist() == order[1::3].tolist()
    assert window.columns.tolist() == order[20:27].tolist()
    assert window.values == pytest.approx(whole[np.ix_(window.rows, window.columns)])
    assert matrix_window(tables, order[:0], order[:0], 50).values.shape == (0, 0)


@pytest.mark.parametrize("actions", [3, 27, 100])
def test_constant_rows_with_missing_cells_are_exactly_flat(actions):
    random = np.random.default_rng(actions)
    values = np.repeat(random.normal(size=(12, 2, 1)), actions, axis=2)
    values[:, :, :-2][random.random((12, 2, actions - 2)) < 0.3] = NAN
    for similarity in ("value", "cosine"):
        settings = AnalysisSettings(similarity=similarity)
        assert (similarities(QTables.from_dense(values), range(12), range(12), settings) == 1).all()


@pytest.mark.parametrize("similarity", ["value", "policy", "cosine"])
def test_a_long_list_against_short_ones(similarity, monkeypatch):
    monkeypatch.setattr(packing, "_MAX_FLAT_VALUES", 0)
    random = np.random.default_rng(0)
    listed = random.random((6, 3, 70)) < np.array([0.02, 1, 0.05, 0.7, 0, 0.3])[:, None, None]
    values, settings = (
        random.normal(size=listed.shape) * listed,
        AnalysisSettings(similarity=similarity),
    )
    expected = oracle.group_similarity(values, None, settings)
    found = similarities(QTables.from_dense(values), range(6), range(6), settings)
    for i, j in np.ndindex(6, 6):
        assert found[i, j] == pytest.approx(expected([i], [j]), abs=1e-12)
