"""Files of `torch.save`, read without PyTorch: a pickle whose tensors view raw storages."""

import re
import zipfile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qtviz.files.compression import read_member
from qtviz.files.tables.binary.pickles import PickleReader, checked_shape
from qtviz.files.tables.binary.recording import Call
from qtviz.files.tables.binary.skipped import Skipped
from qtviz.files.tables.errors import RESAVE, TableError
from qtviz.runs.progress import Progress

LEGACY_SIGNATURE = re.compile(rb"\x80.(\x95.{8})?\x8a\x0al\xfc\x9cF\xf9 j\xa8P\x19\.", re.DOTALL)

_DTYPES = {
    f"torch.{name}Storage": code
    for name, code in zip(
        ("Double", "Float", "Half", "BFloat16", "Long", "Int", "Short", "Char", "Byte", "Bool"),
        ("f8", "f4", "f2", "u2", "i8", "i4", "i2", "i1", "u1", "b1"),
        strict=True,
    )
}


def load_zip(archive: zipfile.ZipFile, pickle_name: str, progress: Progress) -> Any:
    folder, names = pickle_name.removesuffix("data.pkl"), archive.namelist()
    if f"{folder}constants.pkl" in names:
        raise TableError(f"It is a TorchScript program, which is not read. {RESAVE}")
    reader = _TensorReader(read_member(archive, pickle_name), progress)
    for name in names:
        if name.startswith(f"{folder}data/"):
            reader.storages[name.rpartition("/")[2]] = memoryview(read_member(archive, name))
        elif name == f"{folder}byteorder" and read_member(archive, name) == b"big":
            reader.byte_order = ">"
    return reader.load(0)[0]


def load_legacy(data: bytes, progress: Progress) -> Any:
    """Before PyTorch 1.6: three pickles of header, the content, its storages' keys, their bytes."""
    reader, at = _LegacyReader(data, progress), 0
    for _ in range(3):
        at = PickleReader(data, progress).load(at)[1]
    return reader.load(at)[0]


class _TensorReader(PickleReader):
    format_name = "PyTorch file"

    def __init__(self, data: bytes, progress: Progress) -> None:
        super().__init__(data, progress)
        self.storages: dict[str, memoryview] = {}
        self.byte_order = "<"
        self._widened: dict[str, NDArray[Any]] = {}

    def _build(self, call: Call, depth: int) -> Any:
        match call.name.removeprefix("torch._utils._rebuild_"), getattr(call, "arguments", None):
            case "tensor" | "tensor_v2", ([(_, kind, key, *_)], offset, shape, strides, *rest):
                if kind.name not in _DTYPES or any(rest[2:]):  # The rest may say to negate it.
                    return Skipped(f"a tensor in a {kind.name} or with special flags")
                values = self._values(kind.name, key)
                steps = [stride * values.itemsize for stride in _whole(strides)]
                start = _whole([offset])[0] * values.itemsize
                return np.ndarray(checked_shape(shape), values.dtype, values, start, steps)
            case "parameter" | "parameter_with_state", (tensor, *_):
                return self._plain(tensor, depth)
            case "sparse_tensor" | "qtensor" | "tensor_v3", _:
                return Skipped("a sparse or quantised tensor, or one of an unusual type")
        return super()._build(call, depth)

    def _values(self, kind: str, key: str) -> NDArray[Any]:
        if type(key) is not str:
            raise TypeError("a storage's key is not text")
        values = np.frombuffer(self.storages[key], self.byte_order + _DTYPES[kind])
        if kind != "torch.BFloat16Storage":
            return values
        if key not in self._widened:  # A bfloat16 is the upper half of a float32.
            self._widened[key] = (values.astype(np.uint32) << 16).view(np.float32)
        return self._widened[key]


class _LegacyReader(_TensorReader):
    def _record(self, start: int) -> tuple[Any, int]:
        recorded, at = super()._record(start)
        kinds = {s[2]: s[1].name for s in self._recorder.storages if type(s[2]) is str}
        keys, at = super()._record(at)
        for key in keys:
            if type(key) is not str or kinds[key] not in _DTYPES:
                raise TableError(f"It is a PyTorch file with tensors of an unusual type. {RESAVE}")
            count = int.from_bytes(self._data[at : at + 8], "little")
            end = at + 8 + count * np.dtype(_DTYPES[kinds[key]]).itemsize
            self.storages[key], at = memoryview(self._data)[at + 8 : end], end
        return recorded, at


def _whole(numbers: Any) -> Any:
    if len(numbers) > 32 or not all(type(n) is int and 0 <= n < 1 << 32 for n in numbers):
        raise ValueError("a tensor has impossible strides")
    return numbers
