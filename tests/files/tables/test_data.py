"""Tables in NumPy files, JSON and pickles."""

import functools
import json
import pickle
import re
import subprocess
import sys
from collections import OrderedDict, defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from qtviz.files.tables.reader import read_tables
from qtviz.runs.errors import Cancelled, FileError
from tests.files.tables.reading import NAN, check, read, saved

VALUES = [[0.5, -1.25], [2.5, 3.75], [0.125, 1500.5]]
FRAME = pd.DataFrame(VALUES, ["a", "b", "c"], ["left", "right"])


@pytest.mark.parametrize("seed", range(40))
def test_a_random_array_reads_back_from_any_format(tmp_path, seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(2, 5, rng.integers(2, 5)).tolist()
    array = rng.normal(0, 50, shape).astype(rng.choice(["<f8", ">f8", "f4", "f2", "i8", "i1"]))
    array = np.asfortranarray(array) if seed % 3 == 0 else array
    if seed % 5 == 0:
        array = np.moveaxis(np.moveaxis(array, 0, -1).copy(), -1, 0)
    files = {
        "q.npy": saved(np.save, array),
        "q.npz": saved(np.savez_compressed, array),
        "q.json": json.dumps(array.tolist()),
        "objects.npy": saved(np.save, array.astype(object)),
        "rows.p": pickle.dumps(list(array)),
        **{f"{protocol}.pkl": pickle.dumps(array, protocol) for protocol in range(6)},
    }
    for name, content in files.items():
        base = read(tmp_path, name, content).base
        np.testing.assert_array_equal(base.tables.dense(), array.reshape(1, -1, shape[-1]), name)
        assert base.grid == (tuple(shape[:-1]) if len(shape) > 2 else ())


@pytest.mark.parametrize("seed", range(40))
def test_a_random_dict_reads_back_by_label(tmp_path, seed):
    rng = np.random.default_rng(seed)
    states = [
        [f" x,{n} " for n in range(6)],
        [(n // 2, n % 2 == 0, "a, b") for n in range(6)],
        [((n, 1), (2, n)) for n in range(6)],
        [7, 10, 2, 0, 33, 4],
    ][seed % 4]
    actions = [["hit", "stand", "go on"], [2, 0, 1], [(0, 1), (1, 0), (1, 1)]][seed % 3]
    cells = {(s, a): rng.normal() for s in states for a in actions if rng.random() < 0.7}
    nested = defaultdict(dict)
    for (state, action), value in cells.items():
        nested[state][action] = np.float64(value)
    as_text = {str(s): {str(a): v for a, v in row.items()} for s, row in nested.items()}
    files = {
        "pairs.json": json.dumps({str(key): value for key, value in cells.items()}),
        "nested.json": json.dumps(as_text, indent=1).encode("utf-16"),
        "pairs.pkl": pickle.dumps(cells, seed % 6),
        "nested.pickle": pickle.dumps(nested, seed % 6),
        "nested.npy": saved(np.save, nested),
        "nested.npz": saved(np.savez, q=nested),
    }
    for name, content in files.items():
        base = read(tmp_path, name, content).base
        found = {
            (base.states[s], base.actions[a]): value
            for (s, a), value in np.ndenumerate(base.tables.dense()[0])
            if not np.isnan(value)
        }
        assert found == {(str(s), str(a)): value for (s, a), value in cells.items()}, name


@pytest.mark.parametrize(
    "text",
    [
        FRAME.to_json(),
        FRAME.to_json(orient="index"),
        FRAME.to_json(orient="split"),
        FRAME.to_json(orient="table"),
        FRAME.reset_index(names="state").to_json(orient="records"),
        " \n\n".join(map(json.dumps, FRAME.reset_index(names="state").to_dict("records"))),
        json.dumps(FRAME.reset_index(names="state").to_dict("list")),
        json.dumps([[s, a, v] for (s, a), v in FRAME.stack().items()]),
        json.dumps([{"action": a, "state": s, "q": v} for (s, a), v in FRAME.stack().items()]),
        json.dumps({f"{s}|{a}": v for (s, a), v in FRAME.stack().items()}),
        json.dumps({"alpha": 0.1, "rewards": [1, 2], "q_table": FRAME.to_dict("index")}),
        json.dumps({"states": list("abc"), "actions": ["left", "right"], "values": VALUES}),
    ],
)
def test_shapes_of_json(tmp_path, text):
    check(read(tmp_path, "q.json", text), VALUES, "abc", ["left", "right"])


def test_arrays_of_records_and_of_text(tmp_path):
    records = np.rec.fromrecords(list(FRAME.itertuples()), names="state,left,right")
    for array in (records, np.array([records.dtype.names, *records.tolist()])):
        check(read(tmp_path, "q.npy", saved(np.save, array)), VALUES, "abc", ["left", "right"])


def new_row():
    return np.zeros(2)


@pytest.mark.parametrize("protocol", range(6))
def test_pickled_dicts_of_rows(tmp_path, protocol):
    row = np.array([0.5, 1.5])
    rows = {(np.int64(10), 0): row, (2, np.int32(1)): [np.float32(2), None], (2, 0): row}
    for table in (
        OrderedDict(rows),
        defaultdict(new_row, rows),
        defaultdict(functools.partial(np.zeros, 2), rows),
        list(rows.items()),
        (rows, [1.0, 2.0, 3.0], 0.1),
    ):
        imported = read(tmp_path, "q.pkl", pickle.dumps(table, protocol))
        check(imported, [[0.5, 1.5], [2, NAN], [0.5, 1.5]], ["(2, 0)", "(2, 1)", "(10, 0)"])


@pytest.mark.parametrize("protocol", range(6))
def test_a_pickle_of_many_frames_whose_text_looks_like_opcodes(tmp_path, protocol):
    values = np.random.default_rng(0).normal(size=(3000, 20))
    states = [f"}}.\x95d\n{n}" * (n % 40 + 1) for n in range(len(values))]
    content = pickle.dumps(dict(zip(states, values, strict=True)), protocol)
    check(read(tmp_path, "q.pkl", content), values, states)


def test_a_pickle_from_python_2(tmp_path):
    content = (
        b"(dp1\nS'caf\\xe9'\np2\n(lp3\nF0.5\naL2L\nasc__builtin__\nfrozenset\n((lI1\natRg3\ns."
    )
    check(read(tmp_path, "q.pkl", content), [[0.5, 2]] * 2, ["café", "{1}"])


def test_a_long_pickle_can_be_cancelled_midway(tmp_path):
    def cancel(share):
        if 0.1 < share < 0.7:
            raise Cancelled

    (tmp_path / "q.pkl").write_bytes(pickle.dumps(np.ones((9000, 6)).tolist()))
    with pytest.raises(Cancelled):
        read_tables([tmp_path / "q.pkl"], progress=cancel)


def test_checkpoints_are_cases_of_one_run(tmp_path):
    array = np.arange(48.0).reshape(4, 2, 3, 2)
    base = read(tmp_path, "q.npy", saved(np.save, array), series=True).base
    np.testing.assert_array_equal(base.tables.dense(), array.reshape(4, 6, 2))
    assert (base.names[3], base.grid, base.states[1]) == ("q.npy[3]", (2, 3), "(0, 1)")
    [run] = set(base.origins["run"].tolist())
    assert run >= 0


def test_members_are_tables_or_states(tmp_path):
    array = np.array(VALUES)
    check(
        read(tmp_path, "q.npz", saved(np.savez, **dict(zip("abc", array, strict=True)))),
        VALUES,
        "abc",
    )
    two = saved(np.savez, early=array, late=array * 2, steps=np.arange(9))
    imported = read(tmp_path, "q.npz", two)
    assert imported.base.names == ("q.npz:early", "q.npz:late")
    assert any("'steps'" in note for note in imported.reports[0].notes)
    check(read(tmp_path, "q.npz", two, member="late"), array * 2)
    check(read(tmp_path, "q.npz", saved(np.savez, N=array * 0, Q=array)), VALUES)


def test_numbered_outer_keys_are_ambiguous(tmp_path):
    text = json.dumps({"0": {"0": [1, 2], "1": [3, 4]}, "1": {"0": [5, 6], "1": [7, 8]}})
    with pytest.raises(FileError, match="Set the members option"):
        read(tmp_path, "q.json", text)
    assert len(read(tmp_path, "q.json", text, members="tables").base) == 2
    base = read(tmp_path, "q.json", text, members="states").base
    assert (base.grid, base.states[2], base.tables.dense()[0, 2, 0]) == ((2, 2), "(1, 0)", 5)


def test_numbered_columns_as_pandas_writes_them_are_ambiguous(tmp_path):
    text = pd.DataFrame(VALUES).to_json()
    with pytest.raises(FileError, match="use the transpose option"):
        read(tmp_path, "q.json", text)
    check(read(tmp_path, "q.json", text, transpose=True), VALUES)


def test_a_tuple_under_a_state_is_one_action(tmp_path):
    table = {"X O": {("a", 1): 0.5, ("b", 1): 1.5}, "O X": {("a", 1): 2.5}}
    imported = read(tmp_path, "q.pkl", pickle.dumps(table))
    check(imported, [[0.5, 1.5], [2.5, NAN]], table, ["('a', 1)", "('b', 1)"])


def test_half_a_character_in_a_label_is_spelled_out(tmp_path):
    check(read(tmp_path, "q.json", json.dumps({"\ud800": [1, 2]})), [[1, 2]], ["\\ud800"])


def test_infinite_values_and_masks_are_missing_and_the_report_says_so(tmp_path):
    array = np.array([[-np.inf, 1], [np.finfo("f4").min, NAN], [np.inf, -1e9]], "f4")
    imported = read(tmp_path, "q.npy", saved(np.save, array))
    check(imported, [[NAN, 1], [NAN, NAN], [NAN, NAN]])
    infinite, masks = imported.reports[0].warnings
    assert re.fullmatch("Infinite.* 2 in all.", infinite)
    assert re.fullmatch("Masks.* 2 in all.", masks)


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize("protocol", range(6))
def test_a_pickle_never_runs_code(tmp_path, protocol):
    data = {"q": np.eye(2), "extra": Touch(tmp_path / "ran")}
    for name, content in (("q.pkl", pickle.dumps(data, protocol)), ("q.npy", saved(np.save, data))):
        check(read(tmp_path, name, content), np.eye(2))
        with pytest.raises(FileError, match=r"not read.*numpy\.save"):
            read(tmp_path, name, content, member="extra")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("q.pkl", pickle.dumps(VALUES)[:-9], "not a whole pickle"),
        ("q.npy", saved(np.save, np.arange(5.0)), "array of shape 5, but"),
        ("q.npy", saved(np.save, np.zeros((0, 4))), "array of shape 0×4"),
        ("q.npy", saved(np.save, np.eye(2, dtype=complex)), "complex128"),
        ("q.npy", saved(np.save, np.eye(4))[:-8], "cut short"),
        ("q.npz", saved(np.savez, np.eye(4))[:-30], "damaged"),
        ("q.json", "[[1, 2], [3]]", "differ in length"),
        ("q.json", '{"a": [1, 2], "b": [3, 4, 5]}', "'a' has 2 values and 'b' has 3"),
        ("q.json", '{"a": [1, 2], "a": [3, 4]}', "'a' comes twice"),
        ("q.json", '{"x:y": {"l": 1, "r": 2}, "z": {"l": 3, "l": 4}}', "'l' comes twice"),
        ("q.json", '[{"state": 0, "l": 1, "l": 2}]', "'l' comes twice"),
        ("q.pkl", pickle.dumps({1: [1, 2], "1": [3, 4]}), "'1' comes twice"),
        ("q.pkl", pickle.dumps({"q": FileError(), "n": 1}), "Member 'q'.*qtviz.*FileError"),
        ("q.json", '{"alpha": 0.1, "gamma": 0.9}', "not pairs"),
        ("q.json", '{"a": [1, "x"]}', "'x' where a number"),
        ("q.json", '{"a": [1, 2]', "not valid JSON.*line 1"),
        ("q.xls", b"\xd0\xcf\x11\xe0....", "Save it as plain .xlsx"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_cause(tmp_path, name, content, cause):
    with pytest.raises(FileError, match=f"{name}: .*{cause}"):
        read(tmp_path, name, content)


def test_reading_an_array_loads_no_heavy_library(tmp_path):
    np.save(tmp_path / "q.npy", VALUES)
    script = (
        "import sys; from qtviz.files.tables.reader import read_tables; read_tables(sys.argv[1:]);"
        "print({'pandas', 'scipy', 'numba', 'PySide6'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True) == "set()\n"


def test_state_labels_show_that_a_first_axis_is_of_tables(tmp_path):
    content = saved(np.savez, values=[VALUES] * 2, states=list("abc"), actions=["left", "right"])
    base = read(tmp_path, "q.npz", content).base
    assert (len(base), base.states, base.actions) == (2, ("a", "b", "c"), ("left", "right"))
