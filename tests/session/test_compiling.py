import pytest

from qtviz.session import compiling


@pytest.fixture
def spawned(monkeypatch, tmp_path):
    """What a new launch would compile, after one package was compiled into an empty cache."""
    monkeypatch.setattr(compiling, "kernel_folder", lambda _: tmp_path)
    compiling.compile_package("qcases")

    def launch():
        packages = []
        monkeypatch.setattr(compiling, "_spawn", packages.append)
        compiling.Compiler().start("qcases", "chess")
        return packages

    return launch


def test_only_what_the_cache_lacks_is_compiled(spawned):
    assert spawned() == ["chess"]


def test_a_second_install_that_shares_the_cache_compiles_for_itself(spawned, monkeypatch):
    monkeypatch.setattr(compiling, "__file__", "/elsewhere/qtviz/session/compiling.py")
    assert spawned() == ["qcases", "chess"]
