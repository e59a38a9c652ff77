import os
import runpy
import shutil
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[1] / "packaging" / "bootstrap.py"


@pytest.mark.skipif(os.name != "posix", reason="apt is for Linux")
def test_without_the_right_to_install_it_prints_the_one_command(monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    monkeypatch.setattr(shutil, "which", lambda name: name if name == "apt-get" else None)
    with pytest.raises(SystemExit, match=r"sudo apt-get install libegl1 xvfb$"):
        runpy.run_path(str(SCRIPT))["install_system_packages"](["libegl1", "xvfb"])


@pytest.mark.parametrize("task", ["run", "test", "lint", "bundle", "bench"])
def test_only_the_benchmarks_install_the_peers_and_in_a_place_of_their_own(
    task, monkeypatch, tmp_path
):
    monkeypatch.setattr(os, "environ", {"QTVIZ_VENV": str(tmp_path)})
    monkeypatch.chdir(tmp_path)
    main, commands = runpy.run_path(str(SCRIPT))["main"], []
    script = main.__globals__
    script["call"] = lambda *command: commands.append(command)
    script["missing_system_packages"] = lambda testing: []
    main(task)
    pythons = [c[c.index("--python") + 1] for c in commands if script["PEER_PINS"] in c]
    expected = [tmp_path / "peers" / script["EXECUTABLE"]] if task == "bench" else []
    assert pythons == expected
    assert os.environ.get("QTVIZ_PEERS", "") == "".join(map(str, expected))
