"""Kinds of `inner` kernel. Numba hands these options on to a callee that does not set them."""

from functools import partial

from qtviz.runs.kernels.jit import tuned

_inner = partial(tuned, _nrt=False, no_cfunc_wrapper=True, no_cpython_wrapper=True)

vectorised = _inner(fastmath={"reassoc", "nsz", "contract"})
"""Its sums may be added up in any order."""

exact = _inner(fastmath=False)
"""Its arithmetic is done as written, even for a `vectorised` caller."""

bulky = _inner(forceinline=False)
"""Never pasted, even into a `small` caller: compiling each copy would take too long."""
