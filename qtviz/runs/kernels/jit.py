"""The one way that qtviz compiles a function."""

import threading
from collections.abc import Callable
from functools import partial, update_wrapper
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable, typeof_impl

from qtviz.runs.kernels.cache import discard, discard_if_damaged, kernel_folder, record_checksum

F = TypeVar("F", bound=Callable[..., Any])

_CONFIG_LOCK = threading.Lock()


class _CachedKernel:
    """A kernel that Python calls. A damaged, full or unwritable cache costs it only time."""

    def __init__(self, function: Callable[..., Any], jit: Callable[..., Any]) -> None:
        update_wrapper(self, function)
        self.uncached = jit(function)
        self._with_cache = partial(jit, function, cache=True)
        self._folder = kernel_folder(function.__module__) / function.__name__
        self._compiled: Any = None

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        compiled = self._compiled or self._open()
        known = len(compiled.overloads)
        try:
            return compiled(*args, **kwargs)
        except (OSError, EOFError, UnpicklingError):  # from the cache: no kernel raises these
            discard(self._folder)
            if len(compiled.overloads) == known:  # otherwise it was compiled, but not saved
                compiled = self._compiled = self.uncached
            return compiled(*args, **kwargs)
        finally:
            if len(compiled.overloads) > known and compiled is not self.uncached:
                record_checksum(self._folder)

    def _open(self) -> Any:
        with _CONFIG_LOCK:
            if self._compiled is None:
                try:
                    discard_if_damaged(self._folder)
                    self._compiled = _cached_in(self._folder, self._with_cache)
                except (OSError, RuntimeError):  # the folder cannot be written
                    self._compiled = self.uncached
        return self._compiled


@typeof_impl.register(_CachedKernel)  # type: ignore[untyped-decorator]
def _typeof_kernel(kernel: _CachedKernel, _: object) -> Any:
    """A kernel that another one calls is cached as a part of its caller."""
    return numba.typeof(kernel.uncached)


def _cached_in(folder: Path, decorate: Callable[[], Any]) -> Any:
    """Numba reads these settings as it decorates. Other users of Numba keep their own.

    Its other locators would fall back on `__pycache__`, where edits to callees go unnoticed.
    """
    config = numba.config
    theirs = config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES
    config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = str(folder), "UserProvidedCacheLocator"
    try:
        return decorate()
    finally:
        config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = theirs


def kernel_with(
    *, from_python: bool = True, nogil: bool = True, **options: Any
) -> Callable[[F], F]:
    """A decorator like `kernel`, with further Numba options such as `fastmath`."""
    jit = partial(
        numba.njit, nogil=nogil, error_model="numpy", no_cpython_wrapper=not from_python, **options
    )

    def decorate(function: F) -> F:
        cached = from_python and not numba.config.DISABLE_JIT
        return cast(F, _CachedKernel(function, jit) if cached else jit(function))

    return decorate


_allocating_nothing = partial(kernel_with, _nrt=False, no_cfunc_wrapper=True)
_inner = partial(_allocating_nothing, from_python=False)

kernel = kernel_with()
"""Compiles a function on first use. It runs without the GIL and checks no bounds."""

entry = _allocating_nothing()
"""For a kernel that allocates nothing. Counting references would cost more than a game does."""

calling_python = _allocating_nothing(nogil=False)
"""An `entry` that keeps the GIL, because it calls back into Python all the time.

Each brief release would restart the wait after which another thread may demand its turn.
"""

inner = _inner()
"""An `entry` that only kernels call: leaving out the Python wrapper halves compile time."""

# These are kinds of `inner` kernel. Numba hands their options on to a callee that sets none.

small = _inner(forceinline=True)
"""It is inlined into its callers."""

bulky = _inner(forceinline=False)
"""It is never inlined, even into a `small` caller: compiling each copy would take too long."""

vectorised = _inner(fastmath={"reassoc", "nsz", "contract"})
"""Its sums may be added up in any order."""

exact = _inner(fastmath=False)
"""Its arithmetic is done as written, even for a `vectorised` caller."""


def shared(*functions: Callable[..., Any]) -> None:
    """Let kernels call these plain functions, which views call too, as `small` kernels."""
    for function in functions:
        register_jitable(_nrt=False, forceinline=True, error_model="numpy")(function)
