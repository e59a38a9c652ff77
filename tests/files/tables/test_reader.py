"""Several files as one case base."""

import json

import numpy as np
import pytest

from qtviz.files.tables.reader import read_tables
from qtviz.qcases.base import UNKNOWN, Feature
from qtviz.runs.errors import Cancelled, FileError
from tests.files.tables.reading import NAN, saved, workbook

EYE = saved(np.save, np.eye(2))


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return [folder / name for name in files]


def test_a_folder_is_read_in_natural_order_and_tells_what_it_skipped(tmp_path):
    tables = {"q10.npy": EYE, "Q2.NPY": EYE, "q1.csv": "1.0,0.0\n0.0,1.0"}
    others = {"notes.txt": "Hello", "plot.png": "x", "rewards.npy": saved(np.save, np.ones(5))}
    write(tmp_path, {**tables, **others, ".hidden": "x", "runs.csv": "Case,a,b\nq1.csv,1,2"})
    imported = read_tables([tmp_path])
    assert imported.base.names == ("q1.csv", "Q2.NPY", "q10.npy")
    assert set(imported.base.origins["run"]) == {UNKNOWN}
    skipped = {r.path.name: r.notes[0] for r in imported.reports if r.skipped}
    assert skipped.keys() == {*others, "runs.csv"}
    assert "features" in skipped["runs.csv"]


def test_named_files_keep_their_order_and_equal_names_gain_their_folder(tmp_path):
    paths = write(tmp_path, {"z.npy": EYE, "b/q.npy": EYE, "a/q.npy": EYE})
    assert read_tables(paths).base.names == ("z.npy", "b/q.npy", "a/q.npy")


def test_labels_align_and_what_a_table_lacks_is_missing(tmp_path):
    files = {
        "a.csv": "state,Up,Down\nx,1.5,2.5\ny,0,4.5",
        "b.json": '{"z": {"down": 5}, "x": {"up": 6}}',
    }
    base = read_tables(write(tmp_path, files)).base
    assert (base.states, base.actions) == (("x", "y", "z"), ("Up", "Down"))
    np.testing.assert_array_equal(
        base.tables.dense(), [[[1.5, 2.5], [0, 4.5], [NAN, NAN]], [[6, NAN], [NAN, NAN], [NAN, 5]]]
    )


def test_an_unlabelled_table_joins_by_position(tmp_path):
    files = {
        "a.npy": EYE,
        "b.csv": ",up,down\nx,1.5,2.5\ny,3.5,4.5",
        "c.csv": ",0,1\n0,5.5,6\n1,7,8",
    }
    imported = read_tables(write(tmp_path, files))
    assert (imported.base.states, imported.base.actions) == (("x", "y"), ("up", "down"))
    assert imported.base.tables.dense()[:, 1, 0].tolist() == [0, 3.5, 7]
    assert "Its states are taken to be 'x', 'y'." in imported.reports[0].notes


@pytest.mark.parametrize(("shape", "key"), [((4, 2), "2"), ((2, 2, 2), "(1, 0)")])
def test_keys_that_are_positions_meet_the_rows_of_an_array(tmp_path, shape, key):
    files = {"a.json": f'{{"{key}": [7, 8]}}', "b.npy": saved(np.save, np.ones(shape))}
    values = read_tables(write(tmp_path, files)).base.tables.dense()
    np.testing.assert_array_equal(values[0, :, 0], [NAN, NAN, 7, NAN])


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (
            {"a.npy": EYE, "b.npy": saved(np.save, np.ones((3, 2)))},
            "a.npy has 2 states and b.npy has 3",
        ),
        ({"a.npy": EYE, "b.csv": ",0,1,2\n0,.5,1,1\n1,1,1,1"}, "2 actions and b.csv has 3"),
        ({"a.npy": EYE, "b.json": '{"x": [1, 2]}'}, "cannot be matched"),
        ({"a.json": '{"x": {"l": 1}}', "b.json": '{"x": {"left": 1}}'}, "no actions in common"),
        ({"a.npy": EYE, "b.csv": "0,1,2\n5,0,1\n5,3,0"}, "b.csv: .*header option"),
        ({"notes.txt": "Hello"}, "no Q-table in .*notes.txt"),
        ({}, "is empty"),
    ],
)
def test_folders_that_make_no_case_base(tmp_path, files, cause):
    write(tmp_path, files)
    with pytest.raises(FileError, match=cause):
        read_tables([tmp_path])


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FileError, match=r"q\.npy: No such file"):
        read_tables([tmp_path / "q.npy"])


@pytest.mark.parametrize(
    "content",
    [
        "case,alpha,agent\nb.npy,0.5,sarsa\na.npy,0.25,dyna\nc.npy,,Sarsa\nother.npy,9,x",
        "My runs\n\nalpha;CASE;agent;\n0,25;A.NPY;dyna;\n;;;\n"
        "0,5;runs\\b.npy; sarsa;\nn/a;c;sarsa;".encode("utf-16"),
        workbook(
            About=[["Notes"]],
            Runs=[
                ["Case", "alpha", "agent"],
                ["a", 0.25, "dyna"],
                ["b", 0.5, "sarsa"],
                ["c", None, "sarsa"],
            ],
        ),
    ],
    ids=["plain", "spreadsheet text", "workbook"],
)
def test_features_come_from_a_side_table(tmp_path, content):
    write(tmp_path, {"a.npy": EYE, "b.npy": EYE, "c.npy": EYE, "d.npy": EYE, "side": content})
    imported = read_tables([tmp_path], features=tmp_path / "side")
    assert imported.base.features == (
        Feature("alpha", scale=0.25),
        Feature("agent", levels=("dyna", "sarsa")),
    )
    np.testing.assert_array_equal(
        imported.base.feature_values, [[0.25, 0], [0.5, 1], [NAN, 1], [NAN, NAN]]
    )
    assert "No features for 1 case: 'd.npy'." in imported.reports[-1].notes


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file,alpha\na.npy,1", "column called case"),
        ("case,alpha\nz.npy,1", "names none of the cases"),
        ("case,alpha\na.npy,1\na.npy,2", "2 rows name the case 'a.npy'"),
        ("case,alpha\na.npy,0,5", "Line 2 has more cells"),
    ],
)
def test_a_bad_side_table_is_refused(tmp_path, text, cause):
    table, side = write(tmp_path, {"a.npy": EYE, "side.csv": text})
    with pytest.raises(FileError, match=f"side.csv: .*{cause}"):
        read_tables([table], features=side)


def test_progress_rises_and_can_cancel(tmp_path):
    def cancel(share):
        raise Cancelled

    paths, shares = write(tmp_path, {f"{n}.npy": EYE for n in range(5)}), []
    read_tables(paths, progress=shares.append)
    assert shares == sorted(shares)
    assert 0.5 < shares[-1] <= 1
    with pytest.raises(Cancelled):
        read_tables([tmp_path], progress=cancel)


def test_a_summary_column_is_left_out_of_a_stack_by_action_and_not_by_state(tmp_path):
    values, states = np.random.default_rng(0).random((3, 6, 2)), [f"s{n}" for n in range(6)]
    summed = np.dstack([values, values.max(axis=2)])
    actions = ["left", "right", "max"]

    def columns(table):
        return {"state": states, **dict(zip(actions, table.T.tolist(), strict=True))}

    members = {"q0": columns(0 * summed[0]), "q1": columns(summed[0]), "q2": summed[1:].tolist()}
    (path := tmp_path / "q.json").write_text(
        json.dumps({**members, "states": states, "actions": actions})
    )
    base = read_tables([path]).base
    assert base.actions == ("left", "right")
    assert np.array_equal(base.tables.dense(), [0 * values[0], *values])


@pytest.mark.parametrize("given", [["runs", "s.csv"], ["s.csv", "runs/a.npy", "runs/b.npy"]])
def test_a_table_of_features_can_be_opened_together_with_the_tables(tmp_path, given):
    (tmp_path / "runs").mkdir()
    write(tmp_path / "runs", {"a.npy": EYE, "b.npy": EYE})
    (tmp_path / "s.csv").write_text("case,alpha,gamma\nb,0.5,0.9\na,0.1,0.99\n")
    base = read_tables([tmp_path / name for name in given]).base
    assert base.names == ("a.npy", "b.npy")
    assert base.feature_values.tolist() == [[0.1, 0.99], [0.5, 0.9]]
