"""The one way that qtviz compiles a function."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from qtviz.runs.kernels.cache import kernel_folder

F = TypeVar("F", bound=Callable[..., Any])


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
    numba.config.CACHE_DIR = str(kernel_folder(function.__module__))
    try:
        compile_ = numba.njit(nogil=True, cache=True, error_model="numpy", **options)
        return cast(F, compile_(function))
    finally:
        numba.config.CACHE_DIR = theirs
