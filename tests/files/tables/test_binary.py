"""Binary formats give the data that their own libraries wrote, and run nothing."""

import collections
import enum
import io
import pickle
import random
import struct
import sys
import tracemalloc
from dataclasses import dataclass
from pathlib import Path

import cloudpickle
import h5py
import joblib
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io
import scipy.sparse
from numpy.testing import assert_equal

from qtviz.files.tables.binary.load import load_binary
from qtviz.files.tables.binary.skipped import Skipped
from qtviz.files.tables.errors import LimitError, TableError

Q = (np.arange(12.0).reshape(4, 3) - 3) / 4
FRAME = pd.DataFrame(Q, index=["a", "b", "é", "d"], columns=["left", "stay", "right"])
GRID = FRAME.assign(stay=[1, 2, 3, 4]).set_axis(
    pd.MultiIndex.from_product([[0, 1], [0, 1]], names=["row", "col"])
)
WORKSPACE = {
    "Q": Q,
    "alpha": 0.1,
    "r": np.arange(5.0),
    "name": "héllo",
    "agent": {"Q3": np.arange(24.0).reshape(4, 3, 2)},
    "acts": ["left", "stay", "right"],
}

Cell = collections.namedtuple("Cell", "row column")


class Move(enum.Enum):
    LEFT = 0


@dataclass(frozen=True)
class State:
    x: int


class Table(dict):
    pass


class Agent:
    def __init__(self, **attributes):
        vars(self).update(attributes)


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def sample(name):
    return (Path(__file__).parent / "samples" / name).read_bytes()


def written(write):
    write(file := io.BytesIO())
    return file.getvalue()


def by_joblib(content, **options):
    return written(lambda file: joblib.dump(content, file, **options))


def by_scipy(variables, **options):
    return written(lambda file: scipy.io.savemat(file, variables, **options))


def by_h5py(fill):
    def write(file):
        with h5py.File(file, "w") as root:
            fill(root)

    return written(write)


@pytest.fixture(params=[0, 2, 4, 5, "joblib", "cloudpickle"])
def reloaded(request):
    """Saves its argument with one of the picklers, and gives what is read from that."""
    dump = {"joblib": by_joblib, "cloudpickle": cloudpickle.dumps}.get(request.param)
    dump = dump or (lambda content: pickle.dumps(content, request.param))
    return lambda content: load_binary(dump(content), ".pkl")


def test_arrays_keep_their_order_type_and_mask(reloaded):
    arrays = [Q, Q.T, Q[::2].astype(">f4"), Q > 0, np.array(["ab", "c"]), np.zeros((0, 3))]
    assert_equal(reloaded([*arrays, Q.astype(object), "end"]), [*arrays, Q.tolist(), "end"])
    masked = reloaded(np.ma.masked_less(Q.T, 0))
    assert_equal([masked.data, masked.mask], [Q.T, Q.T < 0])


def test_an_object_gives_its_attributes(reloaded):
    agent = Agent(q=Table(a=Q), memory=collections.deque([(0, 1)]), rng=np.random.default_rng(0))
    agent.env = Agent(owner=agent, sparse=scipy.sparse.csr_matrix(Q), by_class={int: 1})
    read = reloaded(agent)
    assert_equal([read["q"], read["memory"]], [{"a": Q}, [(0, 1)]])
    assert {type(part) for part in (read["rng"], *read["env"].values())} == {Skipped}
    assert "csr_matrix" in read["env"]["sparse"].what


def test_keys_are_spelled_out(reloaded):
    keys = [Cell(0, 1), Cell(1, 0), (State(2), Move.LEFT), np.int64(3), frozenset("ba")]
    spelled = ["Cell(0, 1)", "Cell(1, 0)", "(State(2), Move(0))", "3", "{'a', 'b'}"]
    assert list(reloaded(dict.fromkeys(keys))) == spelled


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        GRID,
        pd.DataFrame(Q),
        FRAME.reset_index(names="state"),
        FRAME.reset_index().astype({"index": "string[python]", "stay": object}),
        FRAME.set_axis(FRAME.index.astype(object)).iloc[1:, ::2],
        FRAME.iloc[2:],
    ],
)
def test_a_pickled_data_frame_is_rebuilt(reloaded, frame):
    assert reloaded(Agent(q=frame))["q"].to_dict("tight") == frame.to_dict("tight")


def test_nothing_that_a_pickle_names_is_run(reloaded, tmp_path):
    touch = Touch(tmp_path / "ran")
    assert_equal(reloaded(Agent(q=Q, extra=touch))["q"], Q)
    with pytest.raises(TableError, match=r"It holds an object made by .*numpy\.save"):
        reloaded(touch)
    assert not touch.path.exists()


def test_classes_and_lambdas_saved_by_value():
    class Local:
        def __init__(self):
            self.q = collections.defaultdict(lambda: np.zeros(3), zip("abcd", Q, strict=True))
            self.alpha = 0.1

    for content in (cloudpickle.dumps(Local()), sample("agent.dill")):
        assert_equal(load_binary(content), {"q": dict(zip("abcd", Q, strict=True)), "alpha": 0.1})


@pytest.mark.parametrize("method", ["zlib", "gzip", "bz2", "lzma", "xz"])
def test_compressed_joblib(method):
    for level in (1, 3, 6, 9):
        assert_equal(load_binary(by_joblib({"q": Q}, compress=(method, level))), {"q": Q})


@pytest.mark.parametrize("name", ["tensors.pt", "legacy.pt"])
def test_tensors(name):
    expected = dict.fromkeys(["float", "half", "bfloat", "view", "parameter"], Q)
    assert_equal(load_binary(sample(name)), expected | {"long": Q * 4, "state": {"weight": Q}})


def test_a_tensor_in_a_plain_pickle():
    assert_equal(load_binary(sample("tensor.pkl")), Q)


def test_a_network_is_not_taken_for_a_table():
    with pytest.raises(TableError, match="weights of a neural network"):
        load_binary(sample("checkpoint.pt"))


def test_a_tensor_cannot_reach_past_its_storage():
    whole, strides = sample("legacy.pt"), b"K\x03K\x01\x86"
    assert strides in whole
    with pytest.raises(TableError, match="not a whole PyTorch file"):
        load_binary(whole.replace(strides, b"K\x09K\x01\x86"))


@pytest.mark.parametrize("compressed", [False, True])
def test_matlab(compressed):
    variables = WORKSPACE | {"acts": np.array(WORKSPACE["acts"], object)}
    variables |= {"sparse": scipy.sparse.csc_matrix(Q), "rows": np.array(["a", "bc"])}
    read = load_binary(by_scipy(variables, do_compression=compressed))
    assert_equal(read, WORKSPACE | {"sparse": Q, "rows": ["a", "bc"]})


def test_matlab_73_has_its_axes_turned_back():
    assert_equal(load_binary(sample("matlab73.mat.gz")), WORKSPACE)


def test_hdf5():
    def fill(root):
        root.create_dataset("run/q", data=Q, compression="gzip")
        root["actions"], root["alpha"], root["run/loop"] = ["left", "é"], 0.1, root["run"]

    expected = {"run": {"q": Q, "loop": Skipped("an HDF5 link")}, "actions": ["left", "é"]}
    assert_equal(load_binary(by_h5py(fill)), expected | {"alpha": 0.1})
    assert load_binary(by_h5py(fill), member="alpha") == {"alpha": 0.1}


def test_hdf5_reads_nothing_from_other_files(tmp_path):
    (other := tmp_path / "other.h5").write_bytes(by_h5py(lambda root: root.update(q=Q)))
    Q.tofile(raw := tmp_path / "raw")

    def fill(root):
        root["link"], root["soft"] = h5py.ExternalLink(str(other), "/"), h5py.SoftLink("/link/q")
        root.create_dataset("stored", Q.shape, float, external=[(str(raw), 0, Q.nbytes)])
        layout = h5py.VirtualLayout(Q.shape, float)
        layout[:] = h5py.VirtualSource(str(other), "q", Q.shape)
        root.create_virtual_dataset("virtual", layout)

    assert [type(part) for part in load_binary(by_h5py(fill)).values()] == [Skipped] * 4


def test_pandas_hdf5():
    pd.testing.assert_frame_equal(load_binary(sample("to_hdf.h5.gz"))["q"], GRID)
    assert "format='table'" in load_binary(sample("to_hdf_table.h5.gz"))["q"].what


@pytest.mark.parametrize("frame", [FRAME, GRID, FRAME.reset_index(names="state")])
def test_parquet(frame):
    assert load_binary(frame.to_parquet()).to_dict("tight") == frame.to_dict("tight")


def test_a_parquet_column_of_lists_is_spread_out():
    frame = load_binary(pd.DataFrame({"state": list("abcd"), "q": list(Q)}).to_parquet())
    assert_equal([list(frame.index), frame.to_numpy()], [list("abcd"), Q])


@pytest.mark.parametrize(
    ("library", "content"),
    [("h5py", sample("matlab73.mat.gz")), ("pyarrow", FRAME.to_parquet())],
    ids=["h5py", "pyarrow"],
)
def test_without_the_extra_the_refusal_says_what_to_install(monkeypatch, library, content):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(TableError, match=f"(MATLAB 7.3|Parquet).*formats extra.*install {library}"):
        load_binary(content)


REFUSED = {
    "damaged MATLAB": by_scipy({"Q": Q})[:-9],
    "MATLAB file of version 4": by_scipy({"Q": Q}, format="4"),
    "HDF5 file that cannot be read": by_h5py(lambda root: root.update(q=Q))[:-9],
    "Parquet file that cannot be read": FRAME.to_parquet()[:-9],
    "not a whole joblib file": by_joblib(Q)[:-9],
    "not a whole PyTorch file": sample("legacy.pt")[:-9],
    "Feather": written(FRAME.to_feather),
    "LZ4": b'\x04"M\x18h@',
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_refusal_names_the_format(cause):
    with pytest.raises(TableError, match=cause):
        load_binary(REFUSED[cause], ".mat")


def test_text_and_workbooks_are_left_to_their_readers():
    for content in (b"PAR1,PAR2\n1,2", b"MATLAB results\n1 2", written(FRAME.to_excel)):
        assert load_binary(content) is None


def many_nulls(file):
    with pq.ParquetWriter(file, pa.schema([("q", pa.null())])) as writer:
        writer.write_table(pa.table({"q": pa.nulls(100_000_001)}))


def huge_matlab(value):
    small = struct.pack("<4i", 5, 8, 4, 3)
    return by_scipy({"Q": value}).replace(small, struct.pack("<4i", 5, 8, 10**6, 10**6))


HUGE = {
    "joblib": lambda: by_joblib(Q, protocol=2).replace(b"K\4K\3", b"J\0\0\0\1" * 2),
    "tensor": lambda: sample("legacy.pt").replace(b"K\4K\3", b"J\0\0\0\1" * 2),
    "matrix": lambda: huge_matlab(Q),
    "cells": lambda: huge_matlab(Q.astype(object)),
    "sparse": lambda: huge_matlab(scipy.sparse.csc_matrix(Q)),
    "dataset": lambda: by_h5py(lambda root: root.create_dataset("q", (10**6, 10**6), float)),
    "text": lambda: by_h5py(lambda root: root.create_dataset("q", (10**4,), "S1000000")),
    "parquet": lambda: written(many_nulls),
}


@pytest.mark.parametrize("name", HUGE)
def test_declared_sizes_are_checked_before_memory_is_set_aside(name):
    content = HUGE[name]()
    tracemalloc.start()
    try:
        with pytest.raises(LimitError, match="limit"):
            load_binary(content)
        assert tracemalloc.get_traced_memory()[1] < 10e6
    finally:
        tracemalloc.stop()


WHOLE = {
    "joblib": by_joblib(Agent(q=Q, rows=Q.astype(object), keys={Cell(0, 1): Move.LEFT})),
    "frames": pickle.dumps([FRAME, GRID, np.ma.masked_less(Q, 0)]),
    "dill": sample("agent.dill"),
    "torch": sample("legacy.pt"),
    "matlab": by_scipy(WORKSPACE | {"s": scipy.sparse.csc_matrix(Q), "c": Q.astype(object)}),
    "parquet": GRID.to_parquet(),
}


@pytest.mark.parametrize("name", WHOLE)
def test_a_damaged_file_is_read_or_refused_but_never_crashes(name):
    rng, refused = random.Random(0), 0
    for _ in range(150):
        content = bytearray(WHOLE[name])
        for _ in range(rng.randint(1, 3)):
            content[rng.randrange(len(content))] = rng.choice([*rng.randbytes(1), *b"\0\1h"])
        try:
            load_binary(bytes(content))
        except TableError:
            refused += 1
    assert refused


@pytest.mark.parametrize("column", [Q[:, 0], list(Q)], ids=["numbers", "lists"])
def test_any_damage_to_a_parquet_footer_leaves_the_process_alive(column):
    table = pa.table({"q": column})
    whole = written(lambda file: pq.write_table(table, file, store_schema=False))
    assert_equal(load_binary(whole).to_numpy().squeeze(), np.array(column))
    footer, refused = int.from_bytes(whole[-8:-4], "little"), 0
    for at in range(len(whole) - 8 - footer, len(whole) - 8):
        try:
            load_binary(whole[:at] + b"\0" + whole[at + 1 :])
        except TableError:
            refused += 1
    assert refused
