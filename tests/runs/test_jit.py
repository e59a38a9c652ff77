import errno

import pytest
from numba.core import caching

from qtviz.runs.kernels import jit


def double(value):
    return 2 * value


@pytest.mark.parametrize(
    ("owner", "method"),
    [(caching.IndexDataCacheFile, "save"), (caching._CacheLocator, "ensure_cache_path")],
    ids=["full disk", "no writable folder"],
)
def test_a_kernel_runs_though_it_cannot_be_cached(tmp_path, monkeypatch, owner, method):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(jit, "kernel_folder", lambda module: tmp_path)
    monkeypatch.setattr(owner, method, refuse)
    assert jit.kernel(double)(21) == 42
