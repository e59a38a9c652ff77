import pytest

from qtviz.session.compiling import COMPILER, ROOMS


@pytest.fixture(autouse=True)
def kernels_compile_in_this_process(monkeypatch):
    monkeypatch.setattr(COMPILER, "_children", dict.fromkeys(ROOMS))
