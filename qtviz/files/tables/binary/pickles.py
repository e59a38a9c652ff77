"""Plain data from pickles, including those of joblib, dill and cloudpickle.

Of the recorded calls, those that make plain data are carried out here; even for arrays, since
NumPy's own hooks trust the state that they are given.
"""

import gc
import math
import pickle
import re
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from qtviz.files.tables.binary.opcodes import CheckedStream
from qtviz.files.tables.binary.recording import JOBLIB_ARRAY, Call, Recorder
from qtviz.files.tables.binary.skipped import Skipped
from qtviz.files.tables.errors import (
    MAX_DEPTH,
    RESAVE,
    TOO_DEEP,
    LimitError,
    TableError,
    check_size,
)
from qtviz.runs.progress import Progress

_MAX_KEY_LENGTH = 10_000
_NUMBERS = frozenset({int, float, bool})
_NESTED = frozenset({list, tuple, Call})
_DAMAGE = (
    *(pickle.UnpicklingError, EOFError, ValueError, TypeError, LookupError),
    *(AttributeError, OverflowError, SystemError, RecursionError),
)
_OPAQUE = re.compile(r"(numpy|pandas|scipy|pyarrow|dill|cloudpickle|functools|builtins)\.")
"""The attributes of these libraries' objects are internals, such as a sparse matrix's indices."""


class _Set(list[Any]):
    """A set's items, which are never hashed."""


class PickleReader:
    """Reads the pickles in one file."""

    def __init__(self, data: bytes, progress: Progress) -> None:
        self._data, self._progress = data, progress
        self._joblib = b"NumpyArrayWrapper" in data
        self.format_name = "joblib file" if self._joblib else "pickle"
        self._built: dict[int, Any] = {}
        self._descriptions: list[Any] = []
        """Those of joblib's arrays, held so that their ids in `_built` are not used again."""
        # Shared objects let a few bytes ask for the same work again and again.
        self._allowance = 50 * len(data) + 2_000_000

    def load(self, start: int) -> tuple[Any, int]:
        """The content of the pickle at this place, and where it ends."""
        # The collector would go through the recorded calls again and again, and find no garbage.
        collecting = gc.isenabled()
        gc.disable()
        try:
            recorded, end = self._record(start)
            content = self._plain(recorded, 0)
        except _DAMAGE as error:
            raise TableError(
                f"It is not a whole {self.format_name} ({error!r:.100}). {RESAVE}"
            ) from None
        finally:
            if collecting:
                gc.enable()
        self._built.clear()
        return Skipped("only None") if content is None else content, end

    def _record(self, start: int) -> tuple[Any, int]:
        stream = CheckedStream(self._data, start, self._joblib, self._progress)
        recorder = Recorder(stream, partial(self._read_joblib_array, stream))
        self._storages = recorder.storages
        return recorder.load(), stream.position

    def _read_joblib_array(self, stream: CheckedStream, call: Call) -> None:
        """joblib writes an array's bytes into the pickle, right after its description."""
        self._descriptions.append(call.state)
        fields, at = self._plain(call.state, 0), stream.position
        dtype, shape = fields["dtype"], checked_shape(fields["shape"])
        if isinstance(dtype, Skipped):
            raise TableError(f"It is a joblib file with {dtype.what}, which is not read. {RESAVE}")
        if dtype.hasobject:
            call.state, stream.position = self._record(at)
            return
        if fields.get("numpy_array_alignment_bytes"):
            at += 1 + self._data[at]
        call.state = np.ndarray(shape, dtype, self._data, at, order=fields["order"])
        stream.position = at + call.state.nbytes

    def _plain(self, item: Any, depth: int) -> Any:
        if type(item) not in _NESTED:
            return item
        if (built := self._built.get(id(item))) is not None:
            return built
        if depth > MAX_DEPTH:
            raise LimitError(TOO_DEEP)
        if type(item) is Call:
            built = self._build(item, depth + 1)
        elif _NESTED.isdisjoint(map(type, item)):
            built = item
        else:
            built = type(item)([self._plain(part, depth + 1) for part in item])
        self._built[id(item)] = built
        return built

    def _build(self, call: Call, depth: int) -> Any:
        match call.name, getattr(call, "arguments", None):
            case "numpy.multiarray._reconstruct", tuple():
                return self._array_from_state(call.state, depth)
            case ("builtins.dict" | "collections.OrderedDict", ()) | ("collections.defaultdict", _):
                return self._dict(call, depth)
            case "numpy.multiarray.scalar", (dtype, data):
                self._spend(len(data := self._plain(data, depth)))
                value = self._array(depth, data, dtype, (1,), "C") if len(data) else np.array("")
                return value if isinstance(value, Skipped) else value.item()
            case "numpy.numeric._frombuffer", (*arguments,):
                return self._array(depth, *arguments)
            case "dill._dill._create_array", (_, _, state, *_):
                return self._array_from_state(state, depth)
            case "numpy.ma.core._mareconstruct", tuple():
                values = self._array_from_state(call.state[:5], depth)
                if not isinstance(values, np.ndarray):
                    return Skipped("a masked array of something other than numbers")
                mask = np.frombuffer(self._bytes(call.state[5], depth), bool)
                order: Any = "F" if call.state[3] else "C"
                return np.ma.masked_array(values, mask.reshape(values.shape, order=order))
            case "numpy.dtype", (str(code), *_):
                if not re.fullmatch(r"[biufcUSO][0-9]{1,4}", code):
                    return Skipped(f"an array of type {code:.20}")
                return np.dtype("O" if code[0] == "O" else code).newbyteorder(call.state[1])
            case "collections.Counter", (counts,):
                return self._plain(counts, depth)
            case "builtins.set" | "builtins.frozenset", () | (list(),):
                items = [*call, *chain(*call.arguments)]
                self._spend(len(items))
                return _Set(self._plain(item, depth) for item in items)
            case "builtins.bytes" | "builtins.bytearray", ():
                return b""
            case "_codecs.encode" | "builtins.bytearray", (text, *_):
                return self._bytes(text, depth)
            case name, () if name == JOBLIB_ARRAY:
                return self._plain(call.state, depth)
            case "copy_reg._reconstructor", (_, _, list(items)):  # A dict's or a list's subclass.
                return self._plain(items, depth)
            case name, None:
                return Skipped(f"the class or function {name}")
        return self._object(call, depth)

    def _object(self, call: Call, depth: int) -> Any:
        """The items of a list's or a dict's subclass, or else an object's attributes."""
        name = class_name(call)
        # Objects often refer back to their owners.
        self._built[id(call)] = skipped = Skipped(f"an object made by {name}")
        if hasattr(call, "is_list"):
            return [self._plain(item, depth) for item in call]
        if _OPAQUE.match(name):
            return skipped
        return self._dict(call or attributes(call), depth) or skipped

    def _dict(self, items: list[Any], depth: int) -> dict[str, Any] | Skipped:
        """From keys and values in turn. Keys become text, as they are in JSON."""
        try:
            keys = [k if type(k) is str else self._spell(k, depth) for k in items[::2]]
        except KeyNotPlainError as error:
            return Skipped(f"a dict with {error} as a key")
        self._spend(len(keys))
        values = [self._plain(v, depth) if type(v) in _NESTED else v for v in items[1::2]]
        members = dict(zip(keys, values, strict=True))
        if len(members) < len(keys):
            twice = next(a for a, b in zip(keys, [*members, None], strict=False) if a != b)
            raise TableError(f"The key {twice[:60]!r} comes twice in one dict.")
        return members

    def _array_from_state(self, state: tuple[Any, ...], depth: int) -> Any:
        shape, dtype, fortran, data = state[-4:]
        return self._array(depth, data, dtype, shape, "F" if fortran else "C")

    def _array(
        self, depth: int, data: Any, dtype: Any, shape: Any, order: str, axes: Any = None
    ) -> Any:
        """An array of objects becomes nested lists."""
        if isinstance(dtype := self._plain(dtype, depth), Skipped):
            return dtype
        if not dtype.hasobject:
            values = np.frombuffer(data if type(data) is bytes else self._bytes(data, depth), dtype)
            if values.shape == shape and axes is None:
                return values
            values = values.reshape(checked_shape(shape), order="F" if order == "F" else "C")
            return values if axes is None else values.transpose(checked_shape(axes))
        data = self._plain(data, depth)
        if type(data) is not list or len(data) != math.prod(checked_shape(shape)):
            raise ValueError("an array's items do not match its shape")
        for size in reversed(shape) if data else ():
            self._spend(len(data))
            data = [data[start : start + size] for start in range(0, len(data), size)]
        return data[0] if data else []

    def _spell(self, key: Any, depth: int) -> str:
        if type(key) is tuple and len(key) < MAX_DEPTH and _NUMBERS.issuperset(map(type, key)):
            text = repr(key)
        elif depth > MAX_DEPTH:
            raise LimitError(TOO_DEEP)
        elif key is None or type(key) in (str, bytes, *_NUMBERS):
            text = repr(key)
        elif type(key) is tuple:
            text = ", ".join([self._spell(part, depth + 1) for part in key])
            text = f"({text},)" if len(key) == 1 else f"({text})"
        elif type(key) is not Call:
            raise KeyNotPlainError("an array or a list")
        elif key.name in ("builtins.set", "builtins.frozenset"):
            parts = [self._spell(part, depth + 1) for part in chain(key, *key.arguments[:1])]
            text = f"{{{', '.join(sorted(parts))}}}"
        elif not isinstance(plain := self._plain(key, depth), dict | Skipped):
            text = self._spell(plain, depth + 1)
        else:
            text = self._spell_object(key, depth + 1)
        if len(text) > _MAX_KEY_LENGTH:
            raise LimitError(f"A key is longer than the limit of {_MAX_KEY_LENGTH:,} characters.")
        self._spend(len(text))
        return text

    def _spell_object(self, key: Call, depth: int) -> str:
        """A named tuple, an enum's member or a dataclass, as in `Cell(0, 1)` or `Move(2)`."""
        name, parts = class_name(key), attributes(key)[1::2] or [*getattr(key, "arguments", ())]
        match name, parts:
            case "builtins.getattr", (Call(), str(member)):
                return member
        if key.name == "copy_reg._reconstructor" and not hasattr(key, "state"):
            parts = list(key.arguments[2] or ())
        if not parts or _OPAQUE.match(name):
            raise KeyNotPlainError(f"an object made by {name}")
        return f"{name.rpartition('.')[2]}({', '.join(self._spell(p, depth) for p in parts)})"

    def _bytes(self, data: Any, depth: int) -> Any:
        """Old protocols write bytes as text."""
        if type(data) is not str:
            return self._plain(data, depth)
        self._spend(len(data))
        return data.encode("latin1")

    def _spend(self, work: int) -> None:
        self._allowance -= work
        if self._allowance < 0:
            raise LimitError(
                "The pickle repeats its parts far beyond its own size, past the limit."
            )


class KeyNotPlainError(Exception):
    """What a key is, if it cannot be spelled."""


def class_name(call: Call) -> str:
    return str(call.arguments[0].name) if call.name == "copy_reg._reconstructor" else call.name


def attributes(call: Call) -> list[Any]:
    """Names and values in turn. A class with slots has a pair of dicts as its state."""
    state = getattr(call, "state", None)
    parts = state if type(state) is tuple and len(state) == 2 else [state]
    return [*chain(*(p for p in parts if type(p) is Call and p.name == "builtins.dict"))]


def checked_shape(shape: Any) -> Any:
    if len(shape) > MAX_DEPTH or not all(type(size) is int and size >= 0 for size in shape):
        raise ValueError("an array has an impossible shape")
    check_size(filter(None, shape))
    return shape
