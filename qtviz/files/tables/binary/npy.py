"""NumPy's .npy and .npz files, and the pickles that they may hold."""

import io
import math
import re
import tokenize
import zipfile
from functools import lru_cache
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from qtviz.files.tables.binary.torch import TensorReader
from qtviz.files.tables.errors import MAX_CASES, RESAVE, LimitError, TableError, check_size
from qtviz.runs.compression import member_names, read_member
from qtviz.runs.progress import Progress, silent

SIGNATURE = re.compile(npy.MAGIC_PREFIX + rb"|\x80[\x02-\x05]")
"""How an .npy file starts, or a pickle of any but the oldest protocols."""

Header = tuple[tuple[int, ...], bool, np.dtype[Any]]


def load_saved(data: bytes, progress: Progress = silent) -> Any:
    """An .npy file or a pickle. Several, saved into one open file, become members 0, 1, …"""
    stream, pickles = io.BytesIO(data), TensorReader(data, progress)
    parts: list[Any] = []
    while not parts or SIGNATURE.match(data, stream.tell()):
        if len(parts) == MAX_CASES:
            raise LimitError(f"It has more than the limit of {MAX_CASES:,} parts.")
        header = _read_header(stream) if data.startswith(npy.MAGIC_PREFIX, stream.tell()) else None
        if header and not header[2].hasobject:
            shape, fortran, dtype = header
            if (end := stream.tell() + math.prod(shape) * dtype.itemsize) > len(data):
                raise TableError(f"It is cut short: it declares {math.prod(shape):,} values.")
            part = np.ndarray(shape, dtype, data, stream.tell(), order="F" if fortran else "C")
        else:
            part, end = pickles.load(stream.tell())
        parts.append(part)
        stream.seek(end)
    return parts[0] if len(parts) == 1 else {str(n): part for n, part in enumerate(parts)}


def load_npz(archive: zipfile.ZipFile, only: str) -> dict[str, Any]:
    """Every member, or just the one called `only` if there is one."""
    members = {name[:-4]: name for name in member_names(archive, ".npy")}
    if not members:
        raise TableError(
            f"It is a zip archive, but not an .npz, .xlsx or PyTorch file. Unpack it. {RESAVE}"
        )
    if only in members:
        members = {only: members[only]}
    cells = 0
    for name in members.values():
        with archive.open(name) as stream:
            cells += math.prod(_read_header(stream)[0])
    check_size([cells])
    return {key: load_saved(read_member(archive, name)) for key, name in members.items()}


def _read_header(stream: IO[bytes]) -> Header:
    magic = stream.read(npy.MAGIC_LEN)
    if not magic.startswith(npy.MAGIC_PREFIX):
        raise TableError("It does not start as a NumPy array does.")
    first_version = magic[-2:-1] == b"\x01"
    size = stream.read(2 if first_version else 4)
    length = min(int.from_bytes(size, "little"), 1 << 16)
    return _parse_header(size + stream.read(length), first_version)


# NumPy takes longer over a header than over a small table, and a folder's headers are all alike.
@lru_cache(maxsize=64)
def _parse_header(header: bytes, first_version: bool) -> Header:
    parse = npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0
    try:
        shape, fortran, dtype = parse(io.BytesIO(header))
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError, tokenize.TokenError):
        raise TableError("Its NumPy header is damaged.") from None
    if min(shape, default=0) < 0 or not dtype.itemsize or dtype.shape or len(shape) > 32:
        raise TableError("Its NumPy header is damaged.")
    check_size(filter(None, shape))
    return shape, fortran, dtype
