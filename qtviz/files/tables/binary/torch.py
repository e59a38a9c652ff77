"""Files of `torch.save`, read without PyTorch: a pickle whose tensors view raw storages."""

import re
import zipfile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qtviz.files.tables.binary.pickled_frames import FrameReader
from qtviz.files.tables.binary.pickles import PickleReader, checked_shape
from qtviz.files.tables.binary.recording import Call
from qtviz.files.tables.binary.skipped import Skipped
from qtviz.files.tables.errors import RESAVE, TableError
from qtviz.runs.compression import read_member
from qtviz.runs.progress import Progress, silent

LEGACY_SIGNATURE = re.compile(rb"\x80.(\x95.{8})?\x8a\x0al\xfc\x9cF\xf9 j\xa8P\x19\.", re.DOTALL)

_DTYPES = {
    f"torch.{name}Storage": code
    for name, code in zip(
        ("Double", "Float", "Half", "BFloat16", "Long", "Int", "Short", "Char", "Byte", "Bool"),
        ("f8", "f4", "f2", "u2", "i8", "i4", "i2", "i1", "u1", "b1"),
        strict=True,
    )
}
_LAYER = re.compile(r"(.*\.)?(weight|bias)(_\w+)?")
_NETWORK = Skipped("the weights of a neural network rather than a table of values")


def load_zip(archive: zipfile.ZipFile, pickle_name: str, progress: Progress) -> Any:
    folder, names = pickle_name.removesuffix("data.pkl"), archive.namelist()
    if f"{folder}constants.pkl" in names:
        raise TableError(f"It is a TorchScript program, which is not read. {RESAVE}")
    reader = TensorReader(read_member(archive, pickle_name), progress)
    reader.format_name = "PyTorch file"
    for name in names:
        if name.startswith(f"{folder}data/"):
            reader.storages[name.rpartition("/")[2]] = memoryview(read_member(archive, name))
        elif name == f"{folder}byteorder" and read_member(archive, name) == b"big":
            reader.byte_order = ">"
    return reader.load(0)[0]


def load_legacy(data: bytes, progress: Progress) -> Any:
    """Before PyTorch 1.6: three pickles of header, the content, its storages' keys, their bytes."""
    reader, at = _LegacyReader(data, progress), 0
    reader.format_name = "PyTorch file"
    for _ in range(3):
        at = PickleReader(data, progress).load(at)[1]
    return reader.load(at)[0]


class TensorReader(FrameReader):
    """Reads any pickle, since `pickle.dump` can write tensors too."""

    def __init__(self, data: bytes, progress: Progress) -> None:
        super().__init__(data, progress)
        self.storages: dict[str, memoryview] = {}
        self.byte_order, self._has_tensors = "<", b"torch._utils" in data
        self._widened: dict[str, NDArray[Any]] = {}

    def _build(self, call: Call, depth: int) -> Any:
        if not call.name.startswith(("torch.", "builtins.set")):
            return super()._build(call, depth)
        match call:
            case [("storage", Call(name=kind), str(key), *_)]:
                return self._storage(kind, key)
        match call.name.removeprefix("torch._utils._rebuild_"), getattr(call, "arguments", None):
            case "torch.storage._load_from_bytes", (saved,):
                self._spend(len(saved := self._bytes(saved, depth)))
                return load_legacy(saved, silent)
            case "tensor" | "tensor_v2", (storage, offset, shape, strides, *rest):
                values = self._plain(storage, depth)
                if type(values) is not np.ndarray or any(rest[2:]):  # These may say to negate it.
                    return Skipped("a tensor of an unusual type")
                steps = [stride * values.itemsize for stride in _whole(strides)]
                start = _whole([offset])[0] * values.itemsize
                tensor = np.ndarray(checked_shape(shape), values.dtype, values, start, steps)
                return tensor if shape else tensor.item()
            case "parameter" | "parameter_with_state", (tensor, *_):
                return self._plain(tensor, depth)
            case "sparse_tensor" | "qtensor" | "tensor_v3", _:
                return Skipped("a sparse or quantised tensor, or one of an unusual type")
        return super()._build(call, depth)

    def _dict(self, items: list[Any], depth: int) -> dict[str, Any] | Skipped:
        """A layer's weights and an optimiser's state look like tables, but are no values."""
        members = super()._dict(items, depth)
        if not self._has_tensors or isinstance(members, Skipped):
            return members
        layers = {key for key in members if _LAYER.fullmatch(key)}
        if "param_groups" in members:
            return Skipped("an optimiser's state")
        if len(layers) > 1:  # A weight alone is an embedding: a row for each state.
            members |= dict.fromkeys(layers, _NETWORK)
        rest = [
            part for part in members.values() if not isinstance(part, Skipped | float | int | str)
        ]
        return _NETWORK if not rest and any(p is _NETWORK for p in members.values()) else members

    def _storage(self, kind: str, key: str) -> NDArray[Any] | None:
        if kind not in _DTYPES:
            return None
        values = np.frombuffer(self.storages[key], self.byte_order + _DTYPES[kind])
        if kind != "torch.BFloat16Storage":
            return values
        if key not in self._widened:  # A bfloat16 is the upper half of a float32.
            self._widened[key] = (values.astype(np.uint32) << 16).view(np.float32)
        return self._widened[key]


class _LegacyReader(TensorReader):
    def _record(self, start: int) -> tuple[Any, int]:
        recorded, at = super()._record(start)
        kinds = {s[2]: s[1].name for s in self._storages}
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
