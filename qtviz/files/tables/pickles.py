"""Plain data from pickles, without importing or calling anything that they name.

The unpickler only writes down the calls that a file asks for. Those that make plain data are then
carried out here; even for arrays, since NumPy's own hooks trust the state that they are given.
"""

import io
import math
import pickle
import re
from itertools import chain
from typing import Any

import numpy as np

from qtviz.files.tables.labels import without_repeats
from qtviz.files.tables.opcodes import defused
from qtviz.files.tables.table import MAX_DEPTH, RESAVE, TOO_DEEP, Unclear, Unreadable, check_size
from qtviz.runs.progress import Progress, stage

_MAX_KEY_LENGTH = 10_000
_MAX_ARGUMENTS = 5
"""No plain data needs more, and each call copies its own."""
_NUMBERS = frozenset({int, float, bool})
_DAMAGE = (
    *(pickle.UnpicklingError, EOFError, ValueError, TypeError, LookupError),
    *(AttributeError, OverflowError, SystemError, RecursionError),
)


class _Call(list[Any]):
    """A class or function that the file names, or a call of it. Its items are those added to it."""

    __slots__ = ("arguments", "name", "state")
    arguments: tuple[Any, ...]
    name: str
    state: Any

    def __call__(self, *arguments: Any) -> "_Call":
        if len(arguments) > _MAX_ARGUMENTS:
            raise _refusal(self.name)
        call = _Call()
        call.name, call.arguments = self.name, arguments
        return call

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __setitem__(self, key: Any, value: Any) -> None:
        self += key, value

    add = list.append


class _Recorder(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> _Call:
        home = re.sub(r"^numpy\._?core", "numpy", module[:80]).replace("__builtin__", "builtins")
        call = _Call()
        call.name = f"{home}.{name:.80}"
        return call

    def persistent_load(self, items: Any) -> _Call:
        call = _Call(items)
        call.name, call.arguments = "builtins.dict" if type(items) is list else "builtins.set", ()
        return call


class _Watched(io.BytesIO):
    """Tells how far it has been read, which also lets other threads run between frames."""

    def __init__(self, data: bytes, progress: Progress) -> None:
        super().__init__(data)
        self._progress, self._size = progress, len(data)

    def read(self, size: int | None = -1) -> bytes:
        self._progress(self.tell() / self._size)
        return super().read(size)


class _Set(list[Any]):
    """A set's items, which are never hashed."""


_NESTED = frozenset({list, tuple, _Call})


def _refusal(name: str) -> Unreadable:
    advice = "Save it with to_csv instead." if name.startswith("pandas") else RESAVE
    return Unreadable(
        f"The pickle needs {name:.80}, and only plain data is read, because anything else could "
        f"run code. {advice}"
    )


class Pickles:
    """Those in one file."""

    def __init__(self, data: bytes, progress: Progress) -> None:
        self._data, self._progress = data, progress
        self._built: dict[int, Any] = {}
        # Shared objects let a few bytes ask for the same work again and again.
        self._allowance = 50 * len(data) + 2_000_000

    def load(self, start: int) -> tuple[Any, int]:
        """The pickle at this place, and where it ends.

        It holds dicts with text keys, lists, tuples, arrays and scalars, which may be shared.
        """
        try:
            safe, end = defused(self._data, start)
            shares = stage(self._progress, start / len(self._data), end / len(self._data))
            recorded = _Recorder(_Watched(safe, shares), encoding="latin1").load()
            self._built.clear()  # It is keyed by id.
            return self._plain(recorded, 0), end
        except _DAMAGE as error:
            raise Unreadable(f"It is not a whole pickle ({error!r:.100}). {RESAVE}") from None

    def _plain(self, item: Any, depth: int) -> Any:
        if type(item) not in _NESTED:
            return item
        if (built := self._built.get(id(item))) is None:
            if depth > MAX_DEPTH:
                raise Unclear(TOO_DEEP)
            if type(item) is _Call:
                built = self._made(item, depth + 1)
            elif _NESTED.isdisjoint(map(type, item)):
                built = item
            else:
                built = type(item)([self._plain(part, depth + 1) for part in item])
            self._built[id(item)] = built
        return built

    def _made(self, call: _Call, depth: int) -> Any:
        match call.name, getattr(call, "arguments", None):
            case "numpy.multiarray._reconstruct", tuple():
                shape, kind, fortran, data = call.state[-4:]
                return self._array(depth, data, kind, shape, "F" if fortran else "C")
            case "numpy.multiarray.scalar", (kind, data):
                self._spend(len(data := self._plain(data, depth)))
                return self._array(depth, data, kind, (1,), "C").item() if len(data) else ""
            case "numpy.numeric._frombuffer", (*arguments,):
                return self._array(depth, *arguments)
            case ("builtins.dict" | "collections.OrderedDict", ()) | ("collections.defaultdict", _):
                return self._dict(call, depth)
            case "collections.Counter", (counts,):
                return self._plain(counts, depth)
            case "builtins.set" | "builtins.frozenset", () | (list(),):
                items = [*call, *chain(*call.arguments)]
                self._spend(len(items))
                return _Set(self._plain(item, depth) for item in items)
            case "builtins.bytes", ():
                return b""
            case "_codecs.encode", (str(text), _):
                return self._bytes(text)
            case "numpy.dtype", (str(code), *_):
                if not re.fullmatch(r"[biufUSO][0-9]{1,4}", code):
                    raise Unreadable(
                        f"The pickle holds an array of type {code:.20}, not numbers. {RESAVE}"
                    )
                return np.dtype("O" if code[0] == "O" else code).newbyteorder(call.state[1])
            case ("functools.partial", _) | (_, None):
                return ...  # Never called, so harmless; and neither a number nor a label.
        raise _refusal(call.name)

    def _dict(self, items: list[Any], depth: int) -> dict[str, Any]:
        """From alternating keys and values. Keys become text, as they are in JSON."""
        keys = [k if type(k) is str else self._spell(k, depth) for k in items[::2]]
        values = [self._plain(v, depth) if type(v) in _NESTED else v for v in items[1::2]]
        return without_repeats(list(zip(keys, values, strict=True)))

    def _array(
        self, depth: int, data: Any, kind: Any, shape: Any, order: str, axes: Any = None
    ) -> Any:
        """An array of objects becomes nested lists."""
        kind = self._plain(kind, depth)
        if type(data) is not bytes:
            data = self._bytes(data) if type(data) is str else self._plain(data, depth)
        if not kind.hasobject:
            values = np.frombuffer(data, kind)
            if values.shape == shape and axes is None:
                return values
        if len(shape) > MAX_DEPTH or not all(type(n) is int for n in (*shape, *(axes or ()))):
            raise ValueError("an array has an impossible shape")
        check_size(filter(None, shape))
        if not kind.hasobject:
            values = values.reshape(shape, order="F" if order == "F" else "C")
            return values if axes is None else values.transpose(axes)
        if type(data) is not list or len(data) != math.prod(shape) or min(shape, default=1) < 1:
            raise ValueError("an array's items do not match its shape")
        for size in reversed(shape):
            self._spend(len(data))
            data = [data[start : start + size] for start in range(0, len(data), size)]
        return data[0]

    def _spell(self, key: Any, depth: int) -> str:
        if type(key) is tuple and len(key) < MAX_DEPTH and _NUMBERS.issuperset(map(type, key)):
            text = repr(key)
        elif depth > MAX_DEPTH:
            raise Unclear(TOO_DEEP)
        elif type(key := self._plain(key, depth) if type(key) is _Call else key) is tuple:
            text = ", ".join([self._spell(part, depth + 1) for part in key])
            text = f"({text},)" if len(key) == 1 else f"({text})"
        elif type(key) is _Set:
            text = f"{{{', '.join(sorted(self._spell(part, depth + 1) for part in key))}}}"
        elif key is None or type(key) in (str, bytes, *_NUMBERS):
            text = repr(key)
        else:
            raise Unreadable(f"The pickle has a key that is not plain data. {RESAVE}")
        if len(text) > _MAX_KEY_LENGTH:
            raise Unclear(f"A key is longer than the limit of {_MAX_KEY_LENGTH:,} characters.")
        self._spend(len(text))
        return text

    def _bytes(self, text: str) -> bytes:
        """Old protocols write bytes as text."""
        self._spend(len(text))
        return text.encode("latin1")

    def _spend(self, work: int) -> None:
        self._allowance -= work
        if self._allowance < 0:
            raise Unclear("The pickle repeats its parts far beyond its own size, past the limit.")
