"""Pickled DataFrames of pandas 1.3 and later, rebuilt from their labels and blocks of values."""

from itertools import pairwise
from typing import Any

import numpy as np

from qtviz.files.tables.binary.pickles import KeyNotPlainError, PickleReader, attributes, class_name
from qtviz.files.tables.binary.recording import Call
from qtviz.files.tables.binary.skipped import Skipped
from qtviz.files.tables.errors import MAX_LABELS, check_size

_FRAMES = ("pandas.DataFrame", "pandas.core.frame.DataFrame")
_SCALARS = frozenset({str, int, float, bool, type(None)})


class _UnusualFrameError(Exception):
    """A part is of a type, such as a date or a category, that is not rebuilt."""


class FrameReader(PickleReader):
    def _object(self, call: Call, depth: int) -> Any:
        if class_name(call) not in _FRAMES:
            return super()._object(call, depth)
        try:
            return self._frame(_fields(attributes(call)).get("_mgr"), depth)
        except (_UnusualFrameError, KeyNotPlainError):
            return Skipped("a DataFrame from before pandas 1.3, or of more than numbers and text")

    def _frame(self, manager: Any, depth: int) -> Any:
        import pandas as pd

        if len(getattr(manager, "arguments", ())) != 2 or hasattr(manager, "state"):
            raise _UnusualFrameError
        blocks, (columns, index) = manager.arguments
        columns, index = self._index(columns, depth), self._index(index, depth)
        check_size([len(index), len(columns)])
        self._spend(1000 + (len(index) + 10) * len(columns))
        by_place: dict[int, Any] = {}
        for block in blocks:
            stored, places = block.arguments[:2]
            values = self._values(stored, depth)
            if places.name == "builtins.slice":
                places = range(len(columns))[slice(*places.arguments)]
            else:
                places = self._values(places, depth)
            self._spend(len(places))
            rows = values if np.ndim(values[:1]) == 2 else [values]
            by_place.update(zip(map(int, places), rows, strict=True))
        frame = pd.DataFrame({n: by_place[n] for n in range(len(columns))})
        return frame.set_axis(columns, axis=1).set_axis(index)

    def _index(self, call: Call, depth: int) -> Any:
        import pandas as pd

        if not call.name.endswith("._new_Index"):
            raise _UnusualFrameError
        fields = _fields(call.arguments[1])
        if "levels" in fields:
            self._spend(1000 * len(fields["levels"]))
            levels = [self._index(level, depth) for level in fields["levels"]]
            codes = [self._values(each, depth) for each in fields["codes"]]
            return pd.MultiIndex(levels, codes, names=self._labels(fields["names"], depth))
        [name] = self._labels([fields["name"]], depth)
        if "data" in fields:
            return pd.Index(self._values(fields["data"], depth), name=name)
        counted = range(fields["start"], fields["stop"], fields["step"])
        check_size([len(counted)], MAX_LABELS)
        return pd.Index(counted, name=name)

    def _values(self, call: Call, depth: int) -> Any:
        """An array of numbers, or of text in either of the ways that pandas keeps it."""
        if class_name(call).endswith(".ArrowStringArray"):
            return self._arrow_text(_fields(attributes(call)).get("_pa_array"), depth)
        if call.name.endswith("_NDArrayBacked") and call.arguments[0].name.endswith(".StringArray"):
            call = call.state[1]
        values = self._plain(call, depth)
        if not isinstance(values, list | np.ndarray):
            raise _UnusualFrameError
        self._spend(len(values))
        if isinstance(values, np.ndarray):
            return values
        if values and type(values[0]) is list:
            return [self._labels(row, depth) for row in values]
        return self._labels(values, depth)

    def _arrow_text(self, call: Any, depth: int) -> list[str]:
        match getattr(call, "arguments", None):
            case ((kind, int(count), 0, int(first), [_, ends, text], *_),):
                dtype = "<i8" if kind.arguments == ("large_string",) else "<i4"
                ends, text = (self._plain(buffer.arguments[0], depth) for buffer in (ends, text))
                offsets = np.frombuffer(ends, dtype)[first : first + count + 1]
                self._spend(len(offsets) + int(np.abs(np.diff(offsets).astype(float)).sum()))
                return [str(text[a:b], "utf-8") for a, b in pairwise(offsets.tolist())]
        raise _UnusualFrameError

    def _labels(self, items: list[Any], depth: int) -> list[Any]:
        """Tuples become text, as they do in the keys of dicts."""
        self._spend(len(items))
        return [item if type(item) in _SCALARS else self._spell(item, depth) for item in items]


def _fields(items: list[Any]) -> dict[str, Any]:
    return {k: v for k, v in zip(items[::2], items[1::2], strict=True) if type(k) is str}
