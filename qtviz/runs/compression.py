"""Compressed files and zip archives, unpacked no further than the limit on a file's size."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from qtviz.runs.errors import FileError
from qtviz.runs.progress import Progress, silent
from qtviz.runs.text_files import MAX_FILE_BYTES, decode, read_bytes

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")
ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")

_MAGIC = re.compile(
    rb"(?P<gzip>\x1f\x8b)"
    rb"|(?P<bzip2>BZh[1-9](?:1AY&SY|\x17rE8P))"
    rb"|(?P<xz>\xfd7zXZ\0|\x5d\0\0)"
    rb"|(?P<Zstandard>\x28\xb5\x2f\xfd|[P-_]\*M\x18)"  # pzstd starts with a skippable frame.
    rb"|(?P<zlib>x[\x01\x5e\x9c\xda].{0,500}[\0-\x08\x0e-\x1f])"  # Text may start with "x^" too.
    rb"|(?P<LZ4>\x04\x22\x4d\x18)",
    re.DOTALL,
)
_OPENERS: dict[str, Callable[[io.BytesIO], io.BufferedIOBase]] = {
    "gzip": gzip.open,
    "bzip2": bz2.open,
    "xz": lzma.open,
    "Zstandard": zstd.open,
}
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError)
_CHUNK_BYTES = 1 << 20


class CompressionError(Exception):
    """Why a file cannot be unpacked, in sentences that follow its name."""


class UnpackedSizeError(CompressionError):
    """The file unpacks to more than the limit."""


def decompress(data: bytes, progress: Progress = silent) -> bytes:
    """Undo gzip, bzip2, xz, Zstandard or zlib compression. Any other data is returned as it is."""
    kind = match.lastgroup if (match := _MAGIC.match(data)) else None
    if kind is None:
        return data
    if kind == "LZ4":
        raise CompressionError("It is compressed with LZ4, which is not read. Use gzip instead.")
    try:
        if kind == "zlib":
            return inflate(data)
        packed, unpacked = io.BytesIO(data), io.BytesIO()
        with _OPENERS[kind](packed) as stream:
            while unpacked.write(stream.read(_CHUNK_BYTES)):
                _check_size(unpacked.tell())
                progress(packed.tell() / len(data))
        return unpacked.getvalue()
    except _DAMAGE as error:
        raise CompressionError(f"Its {kind} data is damaged or cut short: {error}.") from None


def inflate(data: bytes | memoryview, already_unpacked: int = 0) -> bytes:
    """One zlib stream. Raises `zlib.error` if it is damaged."""
    inflater = zlib.decompressobj()
    unpacked = inflater.decompress(data, MAX_FILE_BYTES - already_unpacked + 1)
    _check_size(already_unpacked + len(unpacked))
    if not inflater.eof:
        raise zlib.error("it ends too soon")
    return unpacked


@contextmanager
def open_zip(data: bytes) -> Iterator[zipfile.ZipFile]:
    """An archive whose members declare no more, together, than a file may hold."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            _check_size(sum(member.file_size for member in archive.infolist()))
            # zipfile puts no bound on what the other methods unpack in one step.
            methods = {member.compress_type for member in archive.infolist()}
            if not methods <= {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
                raise CompressionError(
                    "It is a zip archive made with a method other than Deflate. Unpack it first."
                )
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise CompressionError(f"It is a damaged or encrypted archive: {error!s:.100}.") from None


def read_member(archive: zipfile.ZipFile, name: str) -> bytes:
    """A member, inflated no further than its declared size."""
    with archive.open(name) as stream:
        return stream.read(archive.getinfo(name).file_size)


def member_names(archive: zipfile.ZipFile, suffix: str) -> list[str]:
    """The members with this suffix, without hidden ones such as those that macOS adds."""
    return [
        name
        for name in archive.namelist()
        if name.lower().endswith(suffix) and not PurePosixPath(name).name.startswith(".")
    ]


def read_compressed_text(path: Path, suffix: str, progress: Progress = silent) -> str:
    """The text of a file that may be compressed, or of a zip's members with this suffix."""
    try:
        data = decompress(read_bytes(path), progress)
        if not data.startswith(ZIP_MAGIC):
            return decode(data, str(path))
        with open_zip(data) as archive:
            if not (names := member_names(archive, suffix)):
                raise CompressionError(f"It is a zip archive with no {suffix} file in it.")
            return "\n\n".join(decode(read_member(archive, n), f"{n} in {path}") for n in names)
    except CompressionError as error:
        raise FileError(f"{path}: {error}") from None


def _check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise UnpackedSizeError(f"It unpacks to more than the limit of {MAX_FILE_BYTES:,} bytes.")
