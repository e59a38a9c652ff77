import errno
import subprocess
import sys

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


def test_a_second_launch_runs_every_kernel_without_loading_the_compiler():
    launch = (
        "import sys; from qtviz.session.compiling import ROOMS, compile_room\n"
        "for room in ROOMS: compile_room(room)\n"
        "print('numba.np.linalg' in sys.modules)"
    )
    launches = (
        subprocess.check_output([sys.executable, "-c", launch], text=True) for _ in range(2)
    )
    assert "False\n" in launches
