"""Small files that ask for a great deal, and damaged ones."""

import io
import json
import pickle
import random
import re
import tracemalloc
import zipfile

import numpy as np
import openpyxl
import pytest

from qtviz.files.tables import errors, parsing, sheets
from qtviz.runs import compression
from qtviz.runs.errors import FileError
from tests.files.tables.reading import read, saved, workbook


def declaring(shape):
    header = {"descr": "<f8", "fortran_order": False, "shape": shape}
    return saved(np.lib.format.write_array_header_1_0, header) + bytes(64)


def zipped(name, content):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return file.getvalue()


def doubled(item, times, kind=list):
    for _ in range(times):
        item = kind([item, item])
    return item


def circular():
    data = {}
    data["q"] = data
    return data


def far_corner():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    return saved(book.save)


class Hollow:
    """Pickles as an array that declares a shape and holds nothing."""

    def __init__(self, shape, kind):
        self.state = (1, shape, np.dtype(kind), False, [] if kind == "O" else b"")

    def __reduce__(self):
        return *np.empty(0).__reduce__()[:2], self.state


HUGE = {
    "declared.npy": (lambda: declaring((10**6, 10**6)), "limit"),
    "short.npy": (lambda: declaring((10**7, 9)), "cut short"),
    "declared.npz": (lambda: zipped("q.npy", declaring((10**6, 10**6))), "limit"),
    "corner.xlsx": (far_corner, "limit"),
    "deep.json": (lambda: "[" * 100_000 + "]" * 100_000, "limit"),
    "sparse.json": (lambda: json.dumps({n: {n: 1} for n in range(11_000)}), "limit"),
    "shared.pkl": (lambda: pickle.dumps(doubled([1.0, 2.0], 30)), "limit"),
    "lopsided.pkl": (lambda: pickle.dumps([[1.0, 2.0], doubled([1.0], 30)]), "number|differ|limit"),
    "arrays.pkl": (lambda: pickle.dumps([np.zeros((100, 100))] * 20_000), "limit"),
    "members.pkl": (
        lambda: pickle.dumps(doubled(np.eye(2), 25, lambda two: dict(zip("ab", two, strict=True)))),
        "limit",
    ),
    "circular.pkl": (lambda: pickle.dumps(circular()), "limit"),
    "key.pkl": (
        lambda: b"\x80\x02}" + pickle.dumps(doubled(1, 30, tuple), 2)[2:-1] + b"K\x01s.",
        "limit",
    ),
    "deep-key.pkl": (lambda: b"\x80\x02})" + b"\x85" * 50_000 + b"K\x01s.", "limit"),
    "memo.pkl": (lambda: b"\x80\x02K\x01r\xff\xff\xff\x7f.", "whole pickle"),
    "text-memo.pkl": (lambda: b"I1\np2000000000\n.", "whole pickle"),
    "frame.pkl": (lambda: b"\x80\x04\x95" + bytes([127] * 8) + b"K\x01.", "single value"),
    "set.pkl": (
        lambda: b"\x80\x04(" + pickle.dumps(doubled(1, 30, tuple), 2)[2:-1] + b"\x91.",
        "limit",
    ),
    "bytes.pkl": (lambda: b"\x80\x05\x96" + (10**11).to_bytes(8, "little") + b".", "whole pickle"),
    "hollow.pkl": (lambda: pickle.dumps(Hollow((10**4, 10**4), "f8")), "whole pickle"),
    "objects.pkl": (lambda: pickle.dumps(Hollow((10**4, 10**4), "O")), "whole pickle"),
}


@pytest.mark.parametrize("name", HUGE)
def test_a_small_file_cannot_ask_for_much_memory(tmp_path, name):
    make, cause = HUGE[name]
    content = make()
    tracemalloc.start()
    try:
        with pytest.raises(FileError, match=f"{name}: .*({cause})"):
            read(tmp_path, name, content)
        assert tracemalloc.get_traced_memory()[1] < 30e6
    finally:
        tracemalloc.stop()


def test_a_sheet_is_measured_however_its_cells_are_placed(tmp_path, monkeypatch):
    monkeypatch.setattr(sheets, "MAX_LISTED_CELLS", 50)
    whole = zipfile.ZipFile(io.BytesIO(workbook(Sheet=[[0.5] * 30] * 2)))
    for spelling in (rb" r='\1'", rb' s="0"\nr = "\1"', b""):
        file = io.BytesIO()
        with zipfile.ZipFile(file, "w") as archive:
            for name in whole.namelist():
                archive.writestr(name, re.sub(rb' r="([A-Z]+\d+)"', spelling, whole.read(name)))
        with pytest.raises(FileError, match="the limit is 50"):
            read(tmp_path, "q.xlsx", file.getvalue())


def test_a_text_is_refused_by_its_number_of_cells(tmp_path, monkeypatch):
    monkeypatch.setattr(parsing, "MAX_LISTED_CELLS", 100_000)
    assert len(read(tmp_path, "q.csv", "0.5,1.5\n" * 50_000).base.states) == 50_000
    with pytest.raises(FileError, match="100,002 cells"):
        read(tmp_path, "q.csv", "0.5,1.5\n" * 50_001)


def test_an_archive_is_refused_by_its_unpacked_size(tmp_path, monkeypatch):
    monkeypatch.setattr(compression, "MAX_FILE_BYTES", 10_000)
    with pytest.raises(FileError, match="unpacks to more than the limit"):
        read(tmp_path, "q.npz", saved(np.savez_compressed, np.zeros((1000, 4))))


def test_the_number_of_cases_is_limited(tmp_path):
    content = saved(np.savez_compressed, np.zeros((errors.MAX_CASES + 1, 1, 2), "i1"))
    with pytest.raises(FileError, match="200,001 cases"):
        read(tmp_path, "q.npz", content, series=True)


TABLE = {(0, 1): np.array([0.5, 1.5]), (1, 1): np.array([2.5, 3.5]), "end": [0, np.float64(1)]}
WHOLE = {
    "q.npy": saved(np.save, np.eye(3)),
    "dict.npy": saved(np.save, TABLE),
    "q.npz": saved(np.savez_compressed, a=np.eye(3), b=np.eye(3)),
    "2.pkl": pickle.dumps(TABLE, 2),
    "5.pkl": pickle.dumps(TABLE, 5),
    "q.json": b'{"q": {"a": {"0": 1, "1": [2]}, "b": {}}, "c": [[1, 2], ["a", 3], null]}',
    "q.csv": b'# x\nTitle\n,x,"y",0,1\n0,1,(2,0.5,1\n1,1,3),,2.5\n\n2,2,3,[1 2],3\nTotal,,,1,2',
    "long.csv": b"state;action;q\na;0;0,5\na;1;1\nb;0;\n",
    "q.xlsx": workbook(Sheet=[["", "a", "b"], ["s", 1, 2.5]]),
}


@pytest.mark.parametrize("name", WHOLE)
def test_a_damaged_file_is_read_or_refused_but_never_crashes(tmp_path, name):
    rng, refused = random.Random(0), 0
    for _ in range(150):
        content = bytearray(WHOLE[name])
        for _ in range(rng.randint(1, 4)):
            start, source = rng.randrange(len(content) + 1), rng.randrange(len(WHOLE[name]))
            patch = rng.choice([WHOLE[name][source : source + rng.randrange(4)], rng.randbytes(1)])
            content[start : start + rng.choice([len(patch), rng.randrange(9)])] = patch
        try:
            base = read(tmp_path, name, bytes(content)).base
        except FileError:
            refused += 1
        else:
            assert base.tables.shape == (len(base.states), len(base.actions))
            assert not np.isinf(base.tables.values).any()
    assert refused
