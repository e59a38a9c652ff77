"""MATLAB files of versions 5 to 7, after MathWorks' "MAT-File Format". Version 7.3 is HDF5.

SciPy's reader is not used, because it sets aside whatever memory a file declares.
"""

import math
import re
import struct
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qtviz.files.tables.binary.skipped import Skipped
from qtviz.files.tables.errors import (
    MAX_DEPTH,
    MAX_LISTED_CELLS,
    TOO_DEEP,
    LimitError,
    TableError,
    check_size,
)
from qtviz.runs.compression import inflate

SIGNATURE = re.compile(rb".{124}(\0\x01IM|\x01\0MI)", re.DOTALL)

_DTYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8", 12: "i8"}
_DTYPES |= {13: "u8", 17: "u2", 18: "u4"}
_COMPRESSED, _UTF8 = 15, 16
_CELL, _STRUCT, _OBJECT, _CHAR, _SPARSE, _FUNCTION, _OPAQUE = 1, 2, 3, 4, 5, 16, 17
_COMPLEX_FLAG, _LOGICAL_FLAG = 0x800, 0x200
MATLAB_OBJECT = Skipped("a MATLAB object, such as a table, a string or a containers.Map")

Element = tuple[int, memoryview]


def load_mat(data: bytes) -> dict[str, Any]:
    """The variables, by name."""
    parser, variables, unpacked = _Parser("<" if data[126:128] == b"IM" else ">"), {}, 0
    try:
        for kind, body in parser.elements(memoryview(data)[128:]):
            if kind == _COMPRESSED:
                unpacked += len(inflated := inflate(body, unpacked))
                _, body = next(parser.elements(memoryview(inflated)))
            name, value = parser.matrix(body, 0)
            if name:  # The one without a name holds the insides of objects.
                variables[name] = value
    except (ValueError, TypeError, LookupError, StopIteration, struct.error, zlib.error) as error:
        raise TableError(f"It is a damaged MATLAB file ({error!r:.100}).") from None
    return variables


def simplified(values: NDArray[Any]) -> Any:
    """MATLAB gives scalars and vectors two axes. Cells become nested lists."""
    if values.ndim == 2 and 1 in values.shape:
        values = values.squeeze()
    return values.tolist() if values.dtype.hasobject or not values.ndim else values


def text_rows(codes: NDArray[Any]) -> str | list[str]:
    """The text of a char array, whose rows are padded with spaces."""
    check_size(filter(None, codes.shape), MAX_LISTED_CELLS)
    rows = [row.astype("<u2").tobytes().decode("utf-16-le", "replace").rstrip() for row in codes]
    return rows if len(rows) > 1 else "".join(rows)


def dense(shape: Any, rows: Any, column_starts: Any, values: Any) -> NDArray[np.float64]:
    """A sparse matrix in full. What it leaves out is zero, as in MATLAB."""
    counts = np.diff(column_starts.astype(np.int64))
    if counts.min(initial=0) < 0 or (count := counts.sum()) > len(rows):
        raise ValueError("a sparse matrix's columns do not match its values")
    matrix = np.zeros(shape)
    matrix[rows[:count], np.repeat(np.arange(len(counts)), counts)] = values[:count]
    return matrix


class _Parser:
    def __init__(self, byte_order: str) -> None:
        self._order, self._cells, self._matrices = byte_order, 0, 0

    def elements(self, data: memoryview) -> Iterator[Element]:
        at = 0
        while at < len(data):
            kind, size = struct.unpack_from(self._order + "II", data, at)
            if kind >> 16:  # Up to four bytes share the eight of their tag.
                yield kind & 0xFFFF, data[at + 4 : at + 4 + (kind >> 16)]
                at += 8
            elif at + 8 + size > len(data):
                raise ValueError("it is cut short")
            else:
                yield kind, data[at + 8 : at + 8 + size]
                at += 8 + size + (0 if kind == _COMPRESSED else -size % 8)

    def matrix(self, body: memoryview, depth: int) -> tuple[str, Any]:
        """Its name and its value."""
        self._matrices += 1
        check_size([self._matrices], MAX_LISTED_CELLS)
        if depth > MAX_DEPTH:
            raise LimitError(TOO_DEEP)
        if not body:
            return "", None
        parts = self.elements(body)
        flags = int(self._numbers(next(parts))[0])
        shape = [] if flags & 0xFF == _OPAQUE else self._numbers(next(parts))[:33].tolist()
        name = str(next(parts)[1], "latin1")
        if flags & 0xFF in (_OBJECT, _FUNCTION, _OPAQUE):
            return name, MATLAB_OBJECT
        if flags & _COMPLEX_FLAG:
            return name, Skipped("complex numbers")
        if flags & 0xFF == _SPARSE and flags & _LOGICAL_FLAG:
            return name, Skipped("a sparse logical matrix")
        if min(shape) < 0:
            raise ValueError("a size is negative")
        self._cells += math.prod(filter(None, shape))
        check_size([self._cells])
        return name, self._value(flags & 0xFF, shape, parts, depth + 1) if all(shape) else None

    def _value(self, kind: int, shape: list[int], parts: Iterator[Element], depth: int) -> Any:
        if kind == _SPARSE:
            return simplified(dense(shape, *map(self._numbers, parts)))
        if kind not in (_CELL, _STRUCT):
            if not len(values := self._numbers(next(parts))) and kind == _CHAR:
                return ""
            values = values.reshape(shape, order="F")
            return text_rows(values) if kind == _CHAR else simplified(values)
        fields = []
        if kind == _STRUCT:
            width = int(self._numbers(next(parts))[0])
            check_size([len(names := next(parts)[1])], MAX_LISTED_CELLS)
            fields = [str(name, "latin1") for name in np.frombuffer(names, f"S{width}")]
        items = [self.matrix(body, depth)[1] for _, body in parts]
        if kind == _STRUCT and not fields:
            return {}
        if fields:
            starts = range(0, len(items), len(fields))
            items = [dict(zip(fields, items[n : n + len(fields)], strict=True)) for n in starts]
        return simplified(np.fromiter(items, object).reshape(shape, order="F"))

    def _numbers(self, element: Element) -> NDArray[Any]:
        kind, body = element
        if kind == _UTF8:
            return np.frombuffer(str(body, "utf-8", "replace").encode("utf-16-le"), "<u2")
        return np.frombuffer(body, self._order + _DTYPES[kind])
