"""Makes a pickle safe for `pickle.Unpickler`, which has no limits of its own.

It would set aside any memory that a file declares, so declared sizes are checked. It would hash
keys, which a few bytes can make endless or deep enough to crash, so it is left no dict or set.
"""

import io
import pickle
import re
from functools import cache

from qtviz.runs.progress import Progress

_REWRITTEN = {
    # `persistent_load` is given a list for a dict, and a tuple for a set.
    pickle.EMPTY_DICT: pickle.EMPTY_LIST + pickle.BINPERSID,
    pickle.DICT: pickle.LIST + pickle.BINPERSID,
    pickle.EMPTY_SET: pickle.EMPTY_TUPLE + pickle.BINPERSID,
    pickle.FROZENSET: pickle.TUPLE + pickle.BINPERSID,
    pickle.NEWOBJ: pickle.REDUCE,
    pickle.NEWOBJ_EX: pickle.POP + pickle.REDUCE,
    pickle.BINPERSID: pickle.TUPLE1 + pickle.BINPERSID,  # It comes as a set of one item.
    pickle.BUILD: pickle.BUILD,
    pickle.STOP: pickle.STOP,
}
_WITHOUT_ARGUMENT = """MEMOIZE MARK TUPLE TUPLE1 TUPLE2 TUPLE3 EMPTY_TUPLE LIST EMPTY_LIST OBJ POP
APPENDS APPEND SETITEM SETITEMS ADDITEMS REDUCE STACK_GLOBAL NONE NEWTRUE NEWFALSE POP_MARK"""
_SIZED = {
    1: pickle.SHORT_BINUNICODE + pickle.SHORT_BINBYTES + pickle.SHORT_BINSTRING + pickle.LONG1,
    4: pickle.BINUNICODE + pickle.BINBYTES + pickle.BINSTRING + pickle.LONG4,
    8: pickle.BINUNICODE8 + pickle.BINBYTES8 + pickle.BYTEARRAY8,
}
"""Literals, by how many bytes tell their size."""
_FRAME_BYTES = 1 << 16
_LARGE_BYTES = 1 << 18


class CheckedStream:
    """The pickle that starts at a place in the data, as a file. Reading raises `ValueError`.

    It has frames of its own, so that the unpickler finds opcodes just where they were found here.
    """

    def __init__(self, data: bytes, start: int, joblib: bool, progress: Progress) -> None:
        self.position = start
        self._data, self._start, self._joblib, self._progress = data, start, joblib, progress
        self._frame = io.BytesIO()

    def read(self, size: int) -> bytes:
        if chunk := self._frame.read(size):
            return chunk
        self._progress(self.position / max(1, len(self._data)))
        self._frame = io.BytesIO(self._next_frame())
        return self._frame.read(size)

    def readline(self) -> bytes:
        raise ValueError("a line runs past its frame")

    def _next_frame(self) -> bytes:
        """In a joblib file a frame ends at each BUILD, since an array's raw bytes may follow."""
        data, start, at, code = self._data, self._start, self.position, b""
        last = (pickle.STOP, pickle.BUILD) if self._joblib else (pickle.STOP,)
        frame = bytearray()
        while code not in last and len(frame) < _FRAME_BYTES:
            if (code := data[at : at + 1]) in _REWRITTEN:
                frame += _REWRITTEN[code]
                at += 1
            elif code == pickle.FRAME:
                at += 9
            else:
                run = _harmless(at - start > _LARGE_BYTES, self._joblib).match(data, at)
                frame += data[at : (at := run.end() if run else _end_of_declared(data, start, at))]
        self.position = at
        return pickle.FRAME + len(frame).to_bytes(8, "little") + frame


def _end_of_declared(data: bytes, start: int, at: int) -> int:
    """Passes a long literal or a far place in the memo, if the pickle is as large as that."""
    code, at = data[at : at + 1], at + 1
    if code == pickle.PUT:
        end = data.index(b"\n", at) + 1
        fits = int(data[at:end]) < at - start
    elif code == pickle.LONG_BINPUT:
        fits = int.from_bytes(data[at : (end := at + 4)], "little") < at - start
    else:
        size = next((size for size, codes in _SIZED.items() if code in codes), 0)
        end = at + size + int.from_bytes(data[at : at + size], "little")
        fits = size > 0
    if not fits or end > len(data):
        raise ValueError(f"it is damaged or cut short at byte {at:,}")
    return end


@cache
def _harmless(large: bool, joblib: bool) -> re.Pattern[bytes]:
    """A run of opcodes that need no check. A large pickle may use more of the memo unchecked."""

    def opcodes(names: str, argument: bytes) -> bytes:
        codes = b"".join(getattr(pickle, name) for name in names.split())
        return b"[%b]%b" % (re.escape(codes), argument)

    def short_literals(size: int) -> bytes:
        bodies = (re.escape(n.to_bytes(size, "little")) + b".{%d}" % n for n in range(128))
        return b"[%b](?:%b)" % (re.escape(_SIZED[size]), b"|".join(bodies))

    kinds = [
        opcodes(_WITHOUT_ARGUMENT + ("" if joblib else " BUILD"), b""),
        opcodes("BINGET BININT1 BINPUT PROTO", b"."),
        opcodes("BINFLOAT", b".{8}"),
        opcodes("BININT2", b".."),
        opcodes("BININT LONG_BINGET", b".{4}"),
        *map(short_literals, (1, 4)),
        opcodes("LONG_BINPUT", rb"..[\0-\x3f]\0" if large else rb".[\0-\x0f]\0\0"),
        opcodes("PUT", rb"\d{1,6}\n" if large else rb"\d{1,3}\n"),
        opcodes("INT LONG FLOAT STRING UNICODE GET", rb"[^\n]*+\n"),
        opcodes("GLOBAL INST", rb"[^\n]*+\n[^\n]*+\n"),
    ]
    return re.compile(b"(?:%b){1,9999}" % b"|".join(kinds), re.DOTALL)
