"""HDF5 files: h5py's own, MATLAB's of version 7.3, and those of pandas' `to_hdf`.

Nothing outside the file is read, though links and datasets can name other files.
"""

import io
import math
import re
from typing import Any

import numpy as np

from qtviz.files.tables.binary import matlab
from qtviz.files.tables.binary.skipped import Skipped
from qtviz.files.tables.errors import (
    MAX_DEPTH,
    MAX_LISTED_CELLS,
    TOO_DEEP,
    LimitError,
    TableError,
    check_size,
)
from qtviz.runs.text_files import MAX_FILE_BYTES

SIGNATURE = re.compile(rb"(MATLAB.{506})?\x89HDF\r\n\x1a\n", re.DOTALL)


def load_hdf5(data: bytes, only: str) -> Any:
    """Groups as dicts and datasets as arrays; just the member called `only` if there is one."""
    try:
        import h5py
    except ImportError:
        kind = "a MATLAB 7.3" if data.startswith(b"MATLAB") else "an HDF5"
        raise TableError(
            f"It is {kind} file, which needs h5py. Install qtviz with its formats extra, or run: "
            "pip install h5py"
        ) from None
    try:
        with h5py.File(io.BytesIO(data), "r") as file:
            return _Walker(h5py, from_matlab=data.startswith(b"MATLAB")).group(file, 0, only)
    except (OSError, RuntimeError, ValueError, TypeError, LookupError, OverflowError) as error:
        raise TableError(f"It is an HDF5 file that cannot be read: {error!s:.150}.") from None


class _Walker:
    def __init__(self, h5py: Any, from_matlab: bool) -> None:
        self._h5py, self._from_matlab = h5py, from_matlab
        self._seen: dict[Any, Any] = {}
        self._cells = self._bytes = 0

    def group(self, group: Any, depth: int, only: str = "") -> dict[str, Any]:
        names = [name for name in group if not (self._from_matlab and name.startswith("#"))]
        members = {}
        for name in [only] if only in names else names:
            # A soft link may lead through an external one. What it names here is read anyway.
            if isinstance(group.get(name, getlink=True), self._h5py.HardLink):
                members[str(name)] = self._node(group[name], depth + 1)
            else:
                members[str(name)] = Skipped("an HDF5 link")
        return members

    def _node(self, node: Any, depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise LimitError(TOO_DEEP)
        if node.id not in self._seen:
            self._seen[node.id] = Skipped("an HDF5 link")  # In case it holds itself.
            if "MATLAB_object_decode" in node.attrs:
                self._seen[node.id] = matlab.MATLAB_OBJECT
            elif isinstance(node, self._h5py.Dataset):
                self._seen[node.id] = self._dataset(node, depth)
            elif isinstance(node, self._h5py.Group):
                self._seen[node.id] = self._interpret(node, self.group(node, depth))
        return self._seen[node.id]

    def _dataset(self, node: Any, depth: int) -> Any:
        if node.is_virtual or node.external:
            return Skipped("an HDF5 dataset whose values are in other files")
        options = node.id.get_create_plist()
        for code, _, _, name in map(options.get_filter, range(options.get_nfilters())):
            if not self._h5py.h5z.filter_avail(code):
                return Skipped(f"an HDF5 dataset compressed with {_text(name) or code}")
        if node.shape is None or node.attrs.get("MATLAB_empty"):
            return None
        self._reserve(node.shape, node.dtype.itemsize)
        if math.prod(node.chunks or ()) * node.dtype.itemsize > MAX_FILE_BYTES:
            raise LimitError(f"A chunk is larger than the limit of {MAX_FILE_BYTES:,} bytes.")
        if (is_text := self._h5py.check_string_dtype(node.dtype)) or node.dtype.hasobject:
            check_size(node.shape, MAX_LISTED_CELLS)
        if is_text:
            return np.asarray(node.asstr("utf-8", "replace")[()], object).tolist()
        if node.dtype.hasobject and not (self._from_matlab and node.dtype == self._h5py.ref_dtype):
            return Skipped("an HDF5 dataset of pickles, references or uneven rows")
        values = np.asarray(node[()])
        if not self._from_matlab:
            return values if values.ndim else values.item()
        if node.attrs.get("MATLAB_class") == b"char":
            return matlab.text_rows(values.T)
        if values.dtype.hasobject:
            cells = (self._node(node.file[reference], depth + 1) for reference in values.flat)
            values = np.fromiter(cells, object).reshape(values.shape)
        return matlab.simplified(values.T)  # MATLAB stores its axes in reverse.

    def _interpret(self, group: Any, members: dict[str, Any]) -> Any:
        """A group may be a sparse matrix of MATLAB's, or a DataFrame."""
        if "MATLAB_sparse" in group.attrs:
            shape = int(group.attrs["MATLAB_sparse"]), len(members["jc"]) - 1
            self._reserve(shape, 8)
            rows, values = (np.ravel(members.get(n, np.zeros(0, int))) for n in ("ir", "data"))
            return matlab.dense(shape, rows, np.ravel(members["jc"]), values)
        if "pandas_type" not in group.attrs:
            return members
        if group.attrs["pandas_type"] == b"frame":
            return _data_frame(group, members)
        return Skipped("a pandas Series, or a DataFrame saved with format='table'")

    def _reserve(self, shape: tuple[int, ...], itemsize: int) -> None:
        cells = math.prod(filter(None, shape))
        self._cells, self._bytes = self._cells + cells, self._bytes + cells * itemsize
        check_size([self._cells])
        if self._bytes > MAX_FILE_BYTES:
            raise LimitError(f"It unpacks to more than the limit of {MAX_FILE_BYTES:,} bytes.")


def _data_frame(group: Any, members: dict[str, Any]) -> Any:
    """pandas' fixed format: the columns in `axis0`, the index in `axis1`, a block for each type."""
    import pandas as pd

    def labels(key: str) -> Any:
        if key in members:
            name = group[key].attrs.get("name", b"N.")  # PyTables pickles None.
            return pd.Index(members[key], name=None if name == b"N." else _text(name))
        levels = range(group.attrs[f"{key}_nlevels"])
        return pd.MultiIndex.from_arrays(
            [labels(f"{key}_level{n}").take(members[f"{key}_label{n}"]) for n in levels]
        )

    if skipped := [member for member in members.values() if isinstance(member, Skipped)]:
        return Skipped(f"a DataFrame that pandas stored in {skipped[0].what}")
    index, columns = labels("axis1"), labels("axis0")
    check_size([len(index), len(columns)])
    blocks = [
        pd.DataFrame(members[f"block{n}_values"], columns=labels(f"block{n}_items"))
        for n in range(group.attrs["nblocks"])
    ]
    return pd.concat(blocks, axis=1).reindex(columns=columns).set_axis(index)


def _text(value: Any) -> str:
    return value.decode("utf-8", "replace") if isinstance(value, bytes) else str(value)
