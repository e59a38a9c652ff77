"""A user's own similarity of tables, and case bases that gain cases and features."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import qtviz
from qtviz.api.showing import _run_of
from qtviz.qcases.analysis import analyze
from qtviz.qcases.log import case_base
from qtviz.qcases.tables import DamagedCases
from qtviz.session.analyses import Analyses, starting_settings
from tests.domination.playing import with_rows

TABLES = np.random.default_rng(0).uniform(size=(14, 5, 3))
CASES = qtviz.case_base(TABLES, features={"x": range(14)}, names=list("abcdefghijklmn"))


def equation_3(a, b):
    a, b = (table - table.mean(axis=1, keepdims=True) for table in (a, b))
    return 1 - np.abs(a - b).mean() / np.ptp(TABLES)


def first_row(a, b):
    return 1 - np.abs(a[0] - b[0]).max()


def merges(tree):
    return np.sort(tree.merges).tolist()


@pytest.mark.parametrize("linkage", ["centroid", "single", "complete", "average"])
def test_the_built_in_similarity_as_a_function_gives_the_same_findings(linkage):
    built_in = qtviz.analyze(CASES, linkage=linkage, clusters=4)
    own = qtviz.analyze(CASES, linkage=linkage, clusters=4, similarity=equation_3)
    assert merges(own.analysis.tree) == merges(built_in.analysis.tree)
    assert own.analysis.tree.similarities == pytest.approx(
        built_in.analysis.tree.similarities, abs=1e-6
    )
    assert own.similarities.to_numpy() == pytest.approx(built_in.similarities.to_numpy(), abs=1e-6)
    assert own.analysis.gains.bits == pytest.approx(built_in.analysis.gains.bits)


def test_a_matrix_decides_the_clusters_and_a_frame_goes_by_name():
    groups = np.arange(14) % 3
    matrix = np.where(groups[:, None] == groups, 0.9, 0.2)
    np.fill_diagonal(matrix, 1)
    shuffled = pd.DataFrame(matrix, CASES.names, CASES.names).sample(frac=1, random_state=1)
    for given in (matrix, matrix.tolist(), shuffled):
        found = qtviz.analyze(CASES, similarity=given)
        assert pd.factorize(found.clusters["cluster"])[0].tolist() == groups.tolist()
        assert np.array_equal(found.similarities, matrix)


@pytest.mark.parametrize("count", [0, 1, 2])
def test_the_fewest_cases(count):
    cases = CASES.take(range(count))
    for given in (first_row, np.ones((count, count))):
        assert len(qtviz.analyze(cases, similarity=given).clusters) == count


def test_a_saved_run_has_the_tree_and_any_cases_similarities_without_the_function(tmp_path):
    found = qtviz.analyze(CASES, similarity=first_row)
    qtviz.Match(_run_of(found)).save(tmp_path / "found.qtviz")
    run = qtviz.read_matches(tmp_path / "found.qtviz")[0].run
    base, settings, analyses = case_base(run), starting_settings(run), Analyses()
    assert analyses.tree(base, settings).to_data() == found.analysis.tree.to_data()
    other = qtviz.analyze(CASES, similarity=equation_3).analysis
    assert analyses.tree(other.base, settings).to_data() == other.tree.to_data()
    some = [1, 2, 5, 8]
    again = analyze(case_base(run, 9).take(some), settings.changed(linkage="single"))
    expected = qtviz.analyze(CASES.take(some), similarity=first_row, linkage="single")
    assert again.tree.to_data() == expected.analysis.tree.to_data()
    with pytest.raises(DamagedCases):
        case_base(with_rows(run, "similarities", run.record["similarities"].read(1)))


def spoil(a, b):
    a[0] = 0


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"similarity": lambda a, b: 2}, "similarity 'lambda' returned 2, but"),
        ({"similarity": lambda a, b: np.nan}, "returned nan"),
        ({"similarity": spoil}, "similarity 'spoil' raised ValueError"),
        ({"similarity": lambda a, b: a[0, 0]}, "different values"),
        ({"similarity": lambda a, b: np.abs(a - b).max()}, "turn a distance"),
        ({"similarity": first_row, "tree_limit": 10}, "more than tree_limit"),
        ({"similarity": np.eye(3)}, "shape"),
        ({"similarity": np.full((14, 14), -1)}, "holds -1"),
        ({"similarity": np.tri(14)}, "not symmetric"),
        ({"similarity": 1 - np.eye(14)}, "turn a distance"),
        ({"similarity": np.eye(14), "linkage": "centroid"}, "takes a function"),
        ({"similarity": {"a": 1}}, "a name, a function or a matrix"),
        ({"similarity": "own"}, "these cases have none"),
    ],
)
def test_an_unusable_similarity_is_refused(keywords, message):
    with pytest.raises(qtviz.QtvizError, match=message):
        qtviz.analyze(CASES, **keywords)


def test_cases_gain_features():
    backwards = pd.Series(range(14), CASES.names[::-1])
    more = qtviz.add_features(CASES, {"top": np.max, "kind": ["a", "b"] * 7, "back": backwards})
    assert [one.name for one in more.features] == ["x", "top", "kind", "back"]
    assert more.feature_values[:, 1].tolist() == TABLES.max(axis=(1, 2)).tolist()
    assert more.feature_values[:, 3].tolist() == list(range(14))[::-1]
    assert (more.features[2].levels, len(CASES.features)) == (("a", "b"), 1)
    for features, message in (
        ({"x": range(14)}, "already"),
        ({"y": [1]}, "1 entries"),
        ([1], "dict"),
    ):
        with pytest.raises(qtviz.QtvizError, match=message):
            qtviz.add_features(CASES, features)


def test_cases_gain_cases_as_if_all_had_been_given_at_once():
    first = qtviz.case_base(TABLES[:9], features={"x": range(9)}, names=CASES.names[:9])
    grown = qtviz.add_cases(first, TABLES[9], features={"x": 9}, names="j")
    grown = qtviz.add_cases(grown, TABLES[10:12], features={"x": [10, 11]}, names=["k", "l"])
    grown = qtviz.add_cases(grown, CASES.take([12, 13]))
    assert (grown.names, grown.features) == (CASES.names, CASES.features)
    assert np.array_equal(grown.tables.dense(), TABLES)
    assert qtviz.analyze(grown).weights.equals(qtviz.analyze(CASES).weights)
    assert qtviz.add_cases(first, TABLES[9], features={"x": 30}).features[0].scale == 30


def test_an_added_table_takes_the_bases_labels_and_lacks_what_it_is_not_given():
    base = qtviz.case_base(
        TABLES, states=list("vwxyz"), actions=list("lmr"), features={"x": range(14)}
    )
    frame = pd.DataFrame(TABLES[0], list("vwxyz"), list("lmr"))[::-1]
    grown = qtviz.add_cases(base, frame, features={"rule": "sarsa"})
    assert (grown.names[-1], grown.states) == ("case 14", base.states)
    assert np.array_equal(grown.tables.dense()[-1], TABLES[0])
    assert np.isnan(grown.feature_values[[0, -1]]).tolist() == [[False, True], [True, False]]
    with pytest.raises(qtviz.QtvizError, match="entries"):
        qtviz.add_cases(base, np.ones((4, 3)))
    counted = replace(base, tables=qtviz.case_base(TABLES, visits=np.ones_like(TABLES)).tables)
    with pytest.warns(qtviz.TableWarning, match="visit counts"):
        qtviz.add_cases(counted, TABLES[0])


def test_a_grid_gains_a_table_in_its_own_shape():
    grids = qtviz.case_base(np.ones((2, 3, 4, 2)), axes=["row", "col"])
    grown = qtviz.add_cases(grids, np.zeros((3, 4, 2)))
    assert (len(grown), grown.grid, grown.axes) == (3, (3, 4), grids.axes)
