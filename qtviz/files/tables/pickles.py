"""Plain data from pickles, without importing or calling anything that they name.

Arrays are rebuilt from their bytes here, because NumPy's own hooks trust the state that they are
given. The unpickler is the standard library's Python one: the C one allocates whatever size a file
declares, and hashes keys before they can be checked. Keys become text, as they are in JSON.
"""

import io
import math
import pickle
import re
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from qtviz.files.tables.table import (
    MAX_DEPTH,
    MAX_LISTED_CELLS,
    RESAVE,
    Unclear,
    Unreadable,
    check_size,
)
from qtviz.runs.progress import Progress

MAX_KEY_LENGTH = 10_000

_DAMAGE = (
    *(pickle.UnpicklingError, EOFError, ValueError, TypeError, LookupError),
    *(AttributeError, OverflowError, SystemError, struct.error, RecursionError),
)


@dataclass(frozen=True)
class _Name:
    """A class or function that the file names. It may be a defaultdict's factory, never called."""

    name: str

    def __call__(self, *arguments: Any) -> Any:
        advice = "Save it with to_csv instead." if self.name.startswith("pandas") else RESAVE
        raise Unreadable(
            f"The pickle needs {self.name:.80}, and only plain data is read, because anything else "
            f"could run code. {advice}"
        )


class _Type:
    """Stands for a NumPy dtype."""

    def __init__(self, code: str, *flags: Any) -> None:
        if not re.fullmatch(r"[biufUSO][0-9]{1,4}", code):
            raise Unreadable(f"The pickle holds an array of type {code:.20}, not numbers. {RESAVE}")
        self.dtype = np.dtype("O" if code[0] == "O" else code)


@dataclass
class _Unbuilt:
    """Stands for an array until its state arrives."""

    memo_slot: int


class _Set(list[Any]):
    """A set's items, which are never hashed."""


def _array(data: Any, kind: _Type, shape: Sequence[int], order: str, axes: Any = None) -> Any:
    if len(shape) > MAX_DEPTH or set(map(type, shape)) - {int}:
        raise ValueError("an array has an impossible shape")
    if not kind.dtype.hasobject:
        values = np.frombuffer(data, kind.dtype)
        if values.shape == shape and axes is None:
            return values
        check_size(filter(None, shape))
        if axes is not None:
            return values.reshape(shape).transpose(axes)
        return values.reshape(shape, order="F" if order == "F" else "C")
    check_size(filter(None, shape))
    if type(data) is not list or len(data) != math.prod(shape) or min(shape, default=1) < 1:
        raise ValueError("an array's items do not match its shape")
    for size in reversed(shape):
        data = [data[start : start + size] for start in range(0, len(data), size)]
    return data[0]


class PlainUnpickler(pickle._Unpickler):
    stack: list[Any]
    memo: dict[int, Any]
    metastack: list[list[Any]]
    pop_mark: Callable[[], list[Any]]

    def __init__(self, stream: io.BytesIO, size: int, progress: Progress) -> None:
        super().__init__(stream, encoding="latin1")
        # Frames only buffer a file. This one is in memory, so it is read straight through them.
        self.read, self.readline, self.proto = stream.read, stream.readline, 0
        self._report: Callable[[], None] = lambda: progress(stream.tell() / size)
        self._labels: dict[int, tuple[Any, str]] = {}
        # Shared objects let a few bytes ask for the same work again and again.
        self._allowance = 50 * size + MAX_LISTED_CELLS // 10

    def load(self) -> Any:
        """The next pickle: dicts with text keys, lists, tuples, arrays and scalars.

        Its parts may be shared or circular.
        """
        self.memo.clear()
        self.stack, self.metastack = [], []
        self.append, read, dispatch = self.stack.append, self.read, self.dispatch
        try:
            while (opcode := read(1)) != pickle.STOP:
                dispatch[opcode[0]](self)
            return self.stack.pop()
        except _DAMAGE as error:
            raise Unreadable(f"It is not a whole pickle ({error!r:.100}). {RESAVE}") from None

    def find_class(self, module: str, name: str) -> Any:
        stand_ins: dict[str, Callable[..., Any]] = {
            "collections.defaultdict": lambda factory=None: {},
            "collections.OrderedDict": lambda: {},
            "collections.Counter": lambda counts: counts,
            "functools.partial": lambda function: _Name("functools.partial"),
            "builtins.frozenset": self._set,
            "builtins.set": self._set,
            "builtins.bytes": lambda: b"",
            "_codecs.encode": lambda text, encoding: self._bytes(text),
            "numpy.dtype": _Type,
            "numpy.multiarray._reconstruct": lambda *_: _Unbuilt(len(self.memo)),
            "numpy.multiarray.scalar": self._scalar,
            "numpy.numeric._frombuffer": self._array,
        }
        home = re.sub(r"^numpy\._?core", "numpy", module).replace("__builtin__", "builtins")
        return stand_ins.get(f"{home}.{name}", _Name(f"{module}.{name}"))

    def _spend(self, work: int) -> None:
        self._allowance -= work
        if self._allowance < 0:
            raise Unclear("The pickle repeats its parts far beyond its own size, past the limit.")

    def _bytes(self, data: Any) -> Any:
        if not isinstance(data, str):
            return data
        self._spend(len(data))
        return data.encode("latin1")

    def _set(self, items: list[Any]) -> _Set:
        self._spend(len(items))
        return _Set(items)

    def _array(self, data: Any, kind: _Type, *layout: Any) -> Any:
        if isinstance(data, list):
            self._spend(len(data))
        return _array(self._bytes(data), kind, *layout)

    def _scalar(self, kind: _Type, data: Any) -> Any:
        self._spend(len(data))
        return np.frombuffer(self._bytes(data), kind.dtype).item() if data else ""

    def _spell(self, key: Any, depth: int = 0) -> str:
        if depth > MAX_DEPTH:
            raise Unclear(f"A key is nested deeper than the limit of {MAX_DEPTH}.")
        if isinstance(key, tuple | _Set):
            parts = [self._spell(part, depth + 1) for part in key]
            if isinstance(key, _Set):
                text = f"{{{', '.join(sorted(parts))}}}"
            else:
                text = f"({', '.join(parts)}{',' * (len(parts) == 1)})"
        elif key is None or isinstance(key, str | bytes | int | float):
            text = repr(key)
        else:
            raise Unreadable(f"The pickle has a key that is not plain data. {RESAVE}")
        if len(text) > MAX_KEY_LENGTH:
            raise Unclear(f"A key is longer than the limit of {MAX_KEY_LENGTH:,} characters.")
        self._spend(len(text))
        return text

    def _label(self, key: Any) -> str:
        if type(key) is str:
            return key
        if id(key) not in self._labels:
            self._labels[id(key)] = key, self._spell(key)
        return self._labels[id(key)][1]

    def _fill(self, items: list[Any]) -> None:
        target = self.stack[-1]
        if type(target) is not dict:
            raise ValueError("keys are set on something other than a dict")
        for key, value in zip(items[::2], items[1::2], strict=True):
            if (label := self._label(key)) in target:
                raise Unreadable(f"Two keys of one dict are both spelled {label[:60]!r}.")
            target[label] = value

    def _load_frame(self) -> None:
        self.read(8)

    def _load_setitems(self) -> None:
        items = self.pop_mark()
        if len(items) > 1000:  # One of the batches that a large dict is written in.
            self._report()
        self._fill(items)

    def _load_setitem(self) -> None:
        value, key = self.stack.pop(), self.stack.pop()
        self._fill([key, value])

    def _load_dict(self) -> None:
        items = self.pop_mark()
        self.stack.append({})
        self._fill(items)

    def _load_frozenset(self) -> None:
        items = self.pop_mark()
        self.stack.append(_Set(items))

    def _load_empty_set(self) -> None:
        self.stack.append(_Set())

    def _load_additems(self) -> None:
        items = self.pop_mark()
        self.stack[-1].extend(items)

    def _load_bytearray(self) -> None:
        size = int.from_bytes(self.read(8), "little")
        self.stack.append(self.read(size))

    def _load_build(self) -> None:
        state, target = self.stack.pop(), self.stack[-1]
        if isinstance(target, _Type):
            target.dtype = target.dtype.newbyteorder(state[1])
        elif isinstance(target, _Unbuilt):
            shape, kind, fortran, data = state[-4:]
            self.stack[-1] = self._array(data, kind, shape, "F" if fortran else "C")
            for slot in (target.memo_slot, target.memo_slot + 1):  # Python 2 counted from 1.
                if self.memo.get(slot) is target:
                    self.memo[slot] = self.stack[-1]
        elif not isinstance(target, _Name):
            self._refuse()

    def _refuse(self) -> None:
        named = [item for item in self.stack if isinstance(item, _Name)]
        (named[-1] if named else _Name("an object of some class"))()

    dispatch: ClassVar[dict[int, Callable[[Any], None]]] = {
        **pickle._Unpickler.dispatch,
        pickle.FRAME[0]: _load_frame,
        pickle.SETITEMS[0]: _load_setitems,
        pickle.SETITEM[0]: _load_setitem,
        pickle.DICT[0]: _load_dict,
        pickle.FROZENSET[0]: _load_frozenset,
        pickle.BYTEARRAY8[0]: _load_bytearray,
        pickle.EMPTY_SET[0]: _load_empty_set,
        pickle.ADDITEMS[0]: _load_additems,
        pickle.BUILD[0]: _load_build,
        **dict.fromkeys(pickle.INST + pickle.OBJ + pickle.NEWOBJ + pickle.NEWOBJ_EX, _refuse),
        **dict.fromkeys(pickle.EXT1 + pickle.EXT2 + pickle.EXT4, _refuse),
    }
