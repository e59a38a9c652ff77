"""Recognises a binary format by its content, and hands the file to that format's reader."""

from typing import Any

from qtviz.files.tables.binary import hdf5, matlab, npy, parquet, torch
from qtviz.files.tables.binary.skipped import Skipped
from qtviz.files.tables.errors import RESAVE, LimitError, TableError
from qtviz.runs import compression
from qtviz.runs.progress import Progress, silent

PICKLE_SUFFIXES = (".pkl", ".pickle", ".p", ".joblib", ".dill")
BINARY_SUFFIXES = (
    *(".npy", ".npz", *PICKLE_SUFFIXES),
    *(".pt", ".pth", ".mat", ".h5", ".hdf5", ".hdf", ".parquet"),
)


def load_binary(
    data: bytes, suffix: str = "", member: str = "", progress: Progress = silent
) -> object | None:
    """A file's content, or None if it is in none of these formats, as text and .xlsx are not.

    The content is a DataFrame, an array, a scalar, or dicts with text keys, lists and tuples of
    these, whose parts may be shared. An object is a dict of its attributes. A part that is not
    plain data is a `Skipped`. `suffix` only tells the oldest pickles, which have no signature.
    If an .npz or HDF5 file has the `member`, the others are not read. Raises `TableError`.
    """
    try:
        content: object = _load(
            compression.decompress(data, progress), suffix.lower(), member, progress
        )
    except compression.UnpackedSizeError as error:
        raise LimitError(str(error)) from None
    except compression.CompressionError as error:
        raise TableError(str(error)) from None
    if isinstance(content, Skipped):
        raise TableError(f"It holds {content.what}, which is not read. {RESAVE}")
    return content


def _load(data: bytes, suffix: str, member: str, progress: Progress) -> Any:
    if data.startswith(compression.ZIP_MAGIC):
        with compression.open_zip(data) as archive:
            if any(name.startswith("xl/") for name in archive.namelist()):
                return None
            if pickles := compression.member_names(archive, "/data.pkl"):
                return torch.load_zip(archive, pickles[0], progress)
            return npy.load_npz(archive, member)
    if hdf5.SIGNATURE.match(data):
        return hdf5.load_hdf5(data, member)
    if matlab.SIGNATURE.match(data):
        return matlab.load_mat(data)
    if parquet.SIGNATURE.match(data):
        return parquet.load_parquet(data)
    if torch.LEGACY_SIGNATURE.match(data):
        return torch.load_legacy(data, progress)
    if npy.SIGNATURE.match(data) or suffix in PICKLE_SUFFIXES:
        return npy.load_saved(data, progress)
    if data.startswith(b"ARROW1"):
        raise TableError("It is a Feather file, which is not read. Save it as Parquet or CSV.")
    if suffix == ".mat" and b"\0" in data[:4]:
        raise TableError("It is a MATLAB file of version 4, or a damaged one. Save it with -v7.")
    return None
