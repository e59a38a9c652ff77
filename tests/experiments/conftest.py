import pytest

from qtviz.session.compiling import COMPILER, KERNEL_PACKAGES


@pytest.fixture(autouse=True)
def kernels_compile_in_this_process(monkeypatch):
    monkeypatch.setattr(COMPILER, "_children", dict.fromkeys(KERNEL_PACKAGES))
