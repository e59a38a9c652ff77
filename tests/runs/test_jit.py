import signal
import subprocess
import sys

import numba
import numpy as np
import pytest

from qtviz.runs.kernels import jit


@jit.inner
def increment(values):
    values[0] += 1


@jit.entry
def double(value):
    return 2 * value


def count_call(calls):
    increment(calls)
    return double(21)


def fail_after_counting(calls):
    increment(calls)
    raise ValueError("from the kernel")


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("QTVIZ_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def launch(kernel=None, dtype=np.int64):
    """Run a kernel as a new process would. Returns whether it had to be compiled."""
    calls = np.zeros(1, dtype)
    with numba.core.event.install_recorder("numba:compile") as compiled:
        assert (kernel or jit.kernel(count_call))(calls) == 42
    assert calls[0] == 1
    return bool(compiled.buffer)


def test_each_signature_is_compiled_once_and_numbas_settings_are_left_alone(cache):
    before = numba.config.CACHE_DIR, numba.config.CACHE_LOCATOR_CLASSES
    kernel = jit.kernel(count_call)
    assert [launch(kernel), launch(kernel, np.int32)] == [True, True]
    assert [launch(), launch(dtype=np.int32)] == [False, False]
    assert before == (numba.config.CACHE_DIR, numba.config.CACHE_LOCATOR_CLASSES)


DAMAGE = {
    "emptied": lambda data: b"",
    "cut short": lambda data: data[: len(data) // 2],
    "zeroed within": lambda data: data[:20] + bytes(len(data) // 4) + data[20 + len(data) // 4 :],
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_damaged_cache_is_made_again(cache, pattern, damage):
    launch()
    (file,) = cache.rglob(pattern)
    file.write_bytes(DAMAGE[damage](file.read_bytes()))
    assert [launch(), launch()] == [True, False]


def test_a_kernel_runs_though_its_cache_is_damaged_while_in_use(cache):
    launch(kernel := jit.kernel(count_call))
    (index,) = cache.rglob("*.nbi")
    index.write_bytes(b"")
    assert launch(kernel, np.int32)
    assert [launch(), launch()] == [True, False]


def test_a_kernel_runs_without_a_cache_folder_and_is_cached_nowhere_else(cache):
    cache.write_text("a file where the folder should be")
    assert [launch(), launch()] == [True, True]


def test_a_kernel_runs_on_a_full_disk(cache):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        compiled = launch()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert [compiled, launch(), launch()] == [True, True, False]


def test_a_kernel_that_raises_is_not_run_again(cache):
    calls = np.zeros(1, np.int64)
    with pytest.raises(ValueError, match="from the kernel"):
        jit.kernel(fail_after_counting)(calls)
    assert calls[0] == 1


def test_a_second_launch_compiles_nothing():
    script = """
from numba.core import event
from qtviz.session.compiling import KERNEL_PACKAGES, compile_package
with event.install_recorder("numba:compile") as compiled:
    for package in KERNEL_PACKAGES:
        compile_package(package)
print(len(compiled.buffer))
"""
    launches = (subprocess.check_output([sys.executable, "-c", script]) for _ in range(2))
    assert 0 in map(int, launches)
