"""NumPy's .npy and .npz files and pickles, checked before anything is allocated."""

import io
import math
import re
import tokenize
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from qtviz.files.tables.pickles import Pickles
from qtviz.files.tables.table import MAX_CASES, Unclear, Unreadable, check_size
from qtviz.files.text import MAX_FILE_BYTES
from qtviz.runs.progress import Progress, silent

NPY_MAGIC = b"\x93NUMPY"
ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
SAVED = re.compile(NPY_MAGIC + rb"|\x80[\x02-\x05]")
"""How an .npy file starts, or a pickle of any but the oldest protocols."""

Header = tuple[tuple[int, ...], bool, np.dtype[Any]]


def load_saved(data: bytes, progress: Progress = silent) -> Any:
    """An .npy file or a pickle. Several, saved into one open file, become members 0, 1, …"""
    stream, pickles = io.BytesIO(data), Pickles(data, progress)
    parts: list[Any] = []
    while not parts or SAVED.match(data, stream.tell()):
        if len(parts) == MAX_CASES:
            raise Unclear(f"It has more than the limit of {MAX_CASES:,} parts.")
        header = _read_header(stream) if data.startswith(NPY_MAGIC, stream.tell()) else None
        if header and not header[2].hasobject:
            part, end = _view(data, stream.tell(), *header)
        else:
            part, end = pickles.load(stream.tell())
        parts.append(part)
        stream.seek(end)
    return parts[0] if len(parts) == 1 else {str(n): part for n, part in enumerate(parts)}


def _view(
    data: bytes, at: int, shape: tuple[int, ...], fortran: bool, dtype: np.dtype[Any]
) -> tuple[Any, int]:
    """The array at this place, and where it ends."""
    count = math.prod(shape)
    if (end := at + count * dtype.itemsize) > len(data):
        raise Unreadable(f"It is cut short: it declares {count:,} values and holds fewer.")
    return np.ndarray(shape, dtype, data, at, order="F" if fortran else "C"), end


def load_npz(archive: zipfile.ZipFile, only: str) -> dict[str, Any]:
    """Every member, or just the one called `only` if there is one."""
    members = {name[:-4]: name for name in archive.namelist() if name.lower().endswith(".npy")}
    if not members:
        raise Unreadable(
            "It is a zip archive, but neither .npz nor .xlsx. Unpack it, or save the table as "
            ".npy, .xlsx or CSV."
        )
    if only in members:
        members = {only: members[only]}
    cells = 0
    for name in members.values():
        with archive.open(name) as stream:
            cells += math.prod(_read_header(stream)[0])
    check_size([cells])
    return {key: load_saved(unpack(archive, name)) for key, name in members.items()}


@contextmanager
def open_zip(data: bytes) -> Iterator[zipfile.ZipFile]:
    """An archive that unpacks to no more than a file may hold."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_FILE_BYTES:
                raise Unclear(f"It unpacks to more than the limit of {MAX_FILE_BYTES:,} bytes.")
            methods = {member.compress_type for member in archive.infolist()}
            if not methods <= {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
                raise Unreadable("It is compressed in a way that NumPy and Excel do not use.")
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise Unreadable(f"It is a damaged or encrypted archive: {error!s:.100}.") from None


def unpack(archive: zipfile.ZipFile, name: str) -> bytes:
    """A member, inflated no further than its declared size."""
    with archive.open(name) as stream:
        return stream.read(archive.getinfo(name).file_size)


def _read_header(stream: IO[bytes]) -> Header:
    magic = stream.read(len(NPY_MAGIC) + 2)
    first_version = magic[-2:-1] == b"\x01"
    size = stream.read(2 if first_version else 4)
    if not magic.startswith(NPY_MAGIC):
        raise Unreadable("It does not start as a NumPy array does.")
    length = min(int.from_bytes(size, "little"), 1 << 16)
    return _parse_header(size + stream.read(length), first_version)


# NumPy takes longer over a header than over a small table, and a folder's headers are all alike.
@lru_cache(maxsize=64)
def _parse_header(header: bytes, first_version: bool) -> Header:
    parse = npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0
    try:
        shape, fortran, dtype = parse(io.BytesIO(header))
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError, tokenize.TokenError):
        raise Unreadable("Its NumPy header is damaged.") from None
    if min(shape, default=0) < 0 or not dtype.itemsize or dtype.shape or len(shape) > 32:
        raise Unreadable("Its NumPy header is damaged.")
    check_size(filter(None, shape))
    return shape, fortran, dtype
