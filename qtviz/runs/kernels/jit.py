"""The one way that qtviz compiles a function."""

import hashlib
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from qtviz.runs.folders import cache_folder

F = TypeVar("F", bound=Callable[..., Any])

_ROOT = Path(__file__).parents[3]
_OWN_IMPORT = re.compile(rb"^from (qtviz[\w.]*) import", re.MULTILINE)


def kernel(function: F) -> F:
    """Compile `function` on first use. It runs without the GIL and checks no bounds."""
    return _compiled(function)


def inlined(function: F) -> F:
    """A kernel that is pasted into its callers: faster to call, slower to compile."""
    return _compiled(function, inline="always")


def tuned(**options: Any) -> Callable[[F], F]:
    """A kernel with further Numba options, such as `fastmath`."""
    return lambda function: _compiled(function, **options)


def _compiled(function: F, **options: Any) -> F:
    # Numba reads its cache folder when it decorates; other users of Numba keep their own.
    theirs = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(cache_folder() / "kernels" / _digest(function.__module__))
    try:
        compile_ = numba.njit(nogil=True, cache=True, error_model="numpy", **options)
        return cast(F, compile_(function))
    finally:
        numba.config.CACHE_DIR = theirs


@cache
def _digest(module: str) -> str:
    """A hash of a module and all of ours that it imports: Numba's own check misses callees."""
    sources: dict[Path, bytes] = {}
    pending = [module]
    while pending:
        path = _ROOT.joinpath(*pending.pop().split("."))
        for file in path.glob("*.py") if path.is_dir() else [path.with_suffix(".py")]:
            if file not in sources:
                sources[file] = file.read_bytes()
                pending += [name.decode() for name in _OWN_IMPORT.findall(sources[file])]
    return hashlib.sha256(b"".join(sources[file] for file in sorted(sources))).hexdigest()[:16]
