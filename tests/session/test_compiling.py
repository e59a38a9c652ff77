import pytest

from qtviz.session import compiling


@pytest.fixture
def spawned(monkeypatch, tmp_path):
    """The rooms that a new launch would compile, after one room was compiled in an empty cache."""
    monkeypatch.setattr(compiling, "kernel_folder", lambda _: tmp_path)
    compiling.compile_room("qcases")

    def launch():
        rooms = []
        monkeypatch.setattr(compiling, "_spawn", rooms.append)
        compiling.Compiler().start("qcases", "chess")
        return rooms

    return launch


def test_only_what_the_cache_lacks_is_compiled(spawned):
    assert spawned() == ["chess"]


def test_a_second_install_that_shares_the_cache_compiles_for_itself(spawned, monkeypatch):
    monkeypatch.setattr(compiling, "__file__", "/elsewhere/qtviz/session/compiling.py")
    assert spawned() == ["qcases", "chess"]
