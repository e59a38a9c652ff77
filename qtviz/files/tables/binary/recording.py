"""An unpickler that imports and calls nothing: it only records the calls that a file asks for."""

import pickle
import re
from collections.abc import Callable
from typing import Any

from qtviz.files.tables.binary.opcodes import CheckedStream

JOBLIB_ARRAY = "joblib.numpy_pickle.NumpyArrayWrapper"
_MAX_ARGUMENTS = 64
"""Each call copies its arguments, so a long shared tuple could cost far more than its bytes."""


class Call(list[Any]):
    """A class or function that the file names, or a call of it.

    Its items are those added to it: a list's or a set's, or a dict's keys and values in turn.
    """

    __slots__ = ("arguments", "is_list", "name", "on_state", "state")
    arguments: tuple[Any, ...]
    is_list: bool
    name: str
    on_state: Callable[["Call"], None]
    state: Any

    def __call__(self, *arguments: Any) -> "Call":
        if len(arguments) > _MAX_ARGUMENTS:
            raise ValueError(f"{self.name} has more than {_MAX_ARGUMENTS} arguments")
        call = Call()
        call.name, call.arguments = self.name, arguments
        if hasattr(self, "arguments"):
            # dill and cloudpickle store a class as a call that names it.
            home = "builtins" if self.name == "dill._dill._load_type" else "__main__"
            call.name = next((f"{home}.{a:.80}" for a in self.arguments if type(a) is str), "?")
        elif self.name == JOBLIB_ARRAY:
            call.on_state = self.on_state
        return call

    def __setstate__(self, state: Any) -> None:
        self.state = state
        if self.name == JOBLIB_ARRAY:
            self.on_state(self)

    def __setitem__(self, key: Any, value: Any) -> None:
        self += key, value

    def extend(self, items: Any) -> None:
        self.is_list = True
        self += items

    add = list.append


class Recorder(pickle.Unpickler):
    def __init__(self, stream: CheckedStream, on_joblib_array: Callable[[Call], None]) -> None:
        super().__init__(stream, encoding="latin1")
        self._on_joblib_array = on_joblib_array
        self.storages: list[tuple[Any, ...]] = []
        """The references to PyTorch's storages, which lie outside the pickle."""

    def find_class(self, module: str, name: str) -> Call:
        home = re.sub(r"^numpy\._?core", "numpy", module[:80]).replace("__builtin__", "builtins")
        call = Call()
        call.name, call.on_state = f"{home}.{name:.80}", self._on_joblib_array
        return call

    def persistent_load(self, items: Any) -> Call:
        call = Call(items)
        call.name, call.arguments = "builtins.dict" if type(items) is list else "builtins.set", ()
        match items:
            case (("storage", Call(), str(), *_) as storage,):
                self.storages.append(storage)
        return call
