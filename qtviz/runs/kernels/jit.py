"""The one way that qtviz compiles a function."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from qtviz.runs.kernels.cache import kernel_folder

F = TypeVar("F", bound=Callable[..., Any])


class _Cache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Numba would first import all that compiling needs, SciPy too: a third of a short command.

        Compiled code needs only Numba's allocator, provided that no kernel uses `hash`.
        """
        rtsys.initialize(target_context)
        with suppress(OSError):
            return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        """A full disk must not stop the kernel that was just compiled."""
        with suppress(OSError):
            super().save_overload(sig, data)


def tuned(**options: Any) -> Callable[[F], F]:
    """A decorator like `kernel`, with further Numba options such as `fastmath`."""

    def decorate(function: F) -> F:
        compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
        # Numba reads its cache folder when it makes a cache; other users of Numba keep their own.
        theirs = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = str(kernel_folder(function.__module__))
        try:
            with suppress(RuntimeError):  # no folder can be written: compile on every launch
                compiled._cache = _Cache(function)
        finally:
            numba.config.CACHE_DIR = theirs
        return cast(F, compiled)

    return decorate


kernel = tuned()
"""Compiles a function on first use. It runs without the GIL and checks no bounds."""

entry = tuned(_nrt=False, no_cfunc_wrapper=True)
"""For a kernel that allocates nothing. Counting references would cost more than a game does."""

inner = tuned(_nrt=False, no_cfunc_wrapper=True, no_cpython_wrapper=True)
"""The same, if only kernels call it: leaving out the way in from Python halves compile time."""

small = tuned(_nrt=False, no_cfunc_wrapper=True, no_cpython_wrapper=True, forceinline=True)
"""An `inner` kernel that is pasted into its callers."""
