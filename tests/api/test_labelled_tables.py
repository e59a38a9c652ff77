"""A caller's tables are read as files are: by label, with one treatment of extreme values."""

import subprocess
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import qtviz
from qtviz.api import showing

VALUES = np.random.default_rng(0).normal(size=(4, 3))
FRAME = pd.DataFrame(VALUES, list("abcd"), ["left", "stay", "right"])
SHUFFLED = FRAME.iloc[::-1, [2, 0, 1]].rename(columns=str.upper)


@pytest.mark.parametrize(
    "other",
    [
        SHUFFLED,
        SHUFFLED.reset_index(names="state"),
        SHUFFLED.stack(),
        SHUFFLED.stack().rename_axis(["state", "action"]).reset_index(name="q"),
        SHUFFLED.to_dict("index"),
        SHUFFLED.astype("Float64"),
        SHUFFLED.astype(object),
    ],
    ids=range(7),
)
@pytest.mark.filterwarnings("error")
def test_labels_align(other):
    base = qtviz.case_base([FRAME, other])
    assert (base.states, base.actions) == (tuple(FRAME.index), tuple(FRAME.columns))
    assert_array_equal(base.tables.dense(), [VALUES, VALUES])
    assert qtviz.compare(FRAME, other)[:2] == (1, 1)


def test_frames_with_the_same_labels_are_read_as_each_is_alone():
    summed = FRAME.assign(total=FRAME.sum(axis=1))
    with pytest.warns(qtviz.TableWarning, match="Left out.*'total'"):
        base = qtviz.case_base([FRAME, FRAME * 2, SHUFFLED, SHUFFLED * 2, summed, summed * 2])
    assert_array_equal(base.tables.dense(), [VALUES, VALUES * 2] * 3)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (FRAME.set_axis(list("abca")), "Rows 0 and 3 are both state 'a'."),
        (FRAME.set_axis(list("xyx"), axis=1), "Two columns are both called 'x'."),
        (
            FRAME.assign(stay=[0.5, 1.5, "oops", 2.5]),
            "Row 2, column 'stay', holds 'oops', which is not a number.",
        ),
        ({"a": [1, "x"]}, "where a number should be."),
    ],
)
def test_a_refusal_speaks_of_neither_lines_nor_file_options(table, cause):
    with pytest.raises(qtviz.QtvizError) as refusal:
        qtviz.case_base([table])
    assert str(refusal.value).endswith(cause)


def test_rows_as_series_and_numpy_keys_align():
    assert qtviz.compare(FRAME.loc["a"], SHUFFLED.loc["a"])[:2] == (1, 1)
    first, second = {(0, 1): [1, 2], (1, 1): [4, 3]}, {(np.int64(1), 1): [4, 3], (0, 1): [1, 2]}
    assert qtviz.compare(first, second)[:2] == (1, 1)


def test_given_labels_order_a_frames_own_or_replace_them():
    assert_array_equal(
        qtviz.case_base([FRAME], actions=["right", "stay", "left"]).tables.dense(),
        [VALUES[:, ::-1]],
    )
    base = qtviz.case_base([FRAME, SHUFFLED], actions="xyz")
    assert base.actions == ("x", "y", "z")
    assert_array_equal(base.tables.dense(), [VALUES, VALUES])


def test_visits_and_features_align():
    visits = pd.DataFrame(np.arange(12).reshape(4, 3), FRAME.index, FRAME.columns)
    base = qtviz.case_base(
        [FRAME, SHUFFLED],
        visits=[visits.iloc[::-1, ::-1], visits],
        names=["one", "two"],
        features=pd.DataFrame({"alpha": [0.2, 0.1]}, ["two", "one"]),
    )
    assert_array_equal(base.tables.dense_visits(), [visits, visits])
    assert base.feature_values.tolist() == [[0.1], [0.2]]


def test_weights_go_by_name():
    base = qtviz.case_base([VALUES] * 2, features={"x": [0, 1], "y": [0, 1]})
    query, named = {"x": 0, "y": 1}, pd.Series({"y": 3.0, "x": 1.0})
    sheet = pd.DataFrame({"feature": ["x", "y"], "weight": [1.0, 3.0]})[::-1]
    for weights in ([1, 3], named, named.to_dict(), sheet, sheet["weight"]):
        assert qtviz.retrieve(base, query, weights)["similarity"].tolist() == [0.75, 0.25]
    assert qtviz.retrieve(base, query, {"y": 2})["similarity"].tolist() == [1, 0]
    with pytest.raises(qtviz.QtvizError, match="no feature called 'z'"):
        qtviz.retrieve(base, query, {"z": 1})


def test_masked_arrays_keep_their_masks():
    masked, expected = np.ma.masked_less(VALUES, 0), np.where(VALUES < 0, np.nan, VALUES)
    for tables in ([masked], masked[None]):
        assert_array_equal(qtviz.case_base(tables).tables.dense(), [expected])
    assert qtviz.compare(masked, np.abs(VALUES)).value == 1


def by_each_way(table, folder):
    """The table as files, `case_base` and the recorder hold it."""
    np.save(folder / "q.npy", table)
    np.savetxt(folder / "q.txt", table)
    with qtviz.Recorder(folder / "q.qtviz") as recorder:
        recorder.add(table)
    bases = [qtviz.read_cases(folder / name) for name in ("q.npy", "q.txt", "q.qtviz")]
    bases += [qtviz.case_base([table]), qtviz.case_base([pd.DataFrame(table)])]
    return [base.tables.dense()[0] for base in bases]


@pytest.mark.parametrize(
    "mask", [-np.inf, np.inf, -1e9, -999999, -5e8, 1e9, -1e30, float(np.finfo("f4").min), -1.7e308]
)
def test_masks_are_missing_everywhere(tmp_path, mask):
    table, expected = (np.where(np.eye(4, 3), value, VALUES) for value in (mask, np.nan))
    with pytest.warns(qtviz.TableWarning, match="bar an action.*3 in all") as told:
        assert_array_equal(by_each_way(table, tmp_path), [expected] * 5)
    assert len(told) == 5
    with pytest.warns(qtviz.TableWarning):
        assert qtviz.compare(table, -VALUES) == qtviz.compare(expected, -VALUES)


@pytest.mark.parametrize("table", [VALUES * 1e9, np.where(np.eye(4, 3), -1e4, VALUES)])
@pytest.mark.filterwarnings("error::qtviz.TableWarning")
def test_large_values_and_penalties_stay(tmp_path, table):
    assert_array_equal(by_each_way(table, tmp_path), [table] * 5)


@pytest.mark.parametrize("size", [1e31, 1e120, 1e300])
def test_diverged_values_keep_their_order(tmp_path, size):
    table = np.vstack([VALUES * size, VALUES])
    with pytest.warns(qtviz.TableWarning, match="diverged"):
        found, policy = by_each_way(table, tmp_path), qtviz.compare(table, -table).policy
    assert_array_equal(found, [found[0]] * 5)
    assert_array_equal(found[0].argsort(axis=None), table.argsort(axis=None))
    assert policy == 0


def test_a_skipped_file_is_a_warning_at_the_callers_line(tmp_path, monkeypatch):
    monkeypatch.setattr(subprocess, "Popen", lambda *_, **__: None)
    monkeypatch.setattr(showing, "check_system", lambda: None)
    np.save(tmp_path / "good.npy", VALUES)
    with warnings.catch_warnings(action="error"):
        qtviz.read_cases(tmp_path)
    (tmp_path / "bad.npy").write_bytes((tmp_path / "good.npy").read_bytes()[:-8])
    for use in (qtviz.read_cases, qtviz.show):
        with pytest.warns(qtviz.TableWarning, match=r"bad\.npy: Skipped.*cut short") as told:
            use(tmp_path)
        assert told[0].filename == __file__
    with pytest.warns(qtviz.TableWarning, match=r"bad\.npy"), pytest.raises(qtviz.QtvizError):
        qtviz.play_domination(cases=tmp_path, games=1)


def test_the_recorder_aligns_each_table_with_its_first(tmp_path):
    frame = FRAME.copy()
    with qtviz.Recorder(tmp_path / "q.qtviz") as recorder:
        recorder.add(frame)
        frame.columns = ["x", "y", "z"]
        recorder.add(SHUFFLED * 2)
        recorder.add(SHUFFLED.drop("a"))
        with pytest.raises(qtviz.QtvizError, match=r"like the first.*all `states`"):
            recorder.add(FRAME.rename({"a": "new"}))
    base = qtviz.read_cases(recorder.path)
    assert (base.states, base.actions) == (tuple(FRAME.index), tuple(FRAME.columns))
    assert_array_equal(base.tables.dense(), [VALUES, VALUES * 2, [[np.nan] * 3, *VALUES[1:]]])
    assert len(set(base.names)) == len(set(base.ids)) == 3


def test_features_for_files_must_be_a_file(tmp_path):
    with pytest.raises(qtviz.QtvizError, match="features must name a file"):
        qtviz.read_cases(tmp_path, features=FRAME)
