import os
import runpy
import shutil
import tomllib
from itertools import chain
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[1] / "packaging" / "bootstrap.py"


@pytest.mark.skipif(os.name != "posix", reason="apt is for Linux")
def test_without_the_right_to_install_it_prints_the_one_command(monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    monkeypatch.setattr(shutil, "which", lambda name: name if name == "apt-get" else None)
    with pytest.raises(SystemExit, match=r"sudo apt-get install libegl1 xvfb$"):
        runpy.run_path(str(SCRIPT))["install_system_packages"](["libegl1", "xvfb"])


@pytest.fixture
def commands_of(monkeypatch, tmp_path):
    """The command lines that a task would run on a new checkout."""
    monkeypatch.setattr(os, "environ", {"QTVIZ_VENV": str(tmp_path)})
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lowest").mkdir()
    main, commands = runpy.run_path(str(SCRIPT))["main"], []
    main.__globals__["call"] = lambda *command: commands.append(" ".join(map(str, command)))
    main.__globals__["missing_system_packages"] = lambda testing: []
    return lambda task: main(task) or commands


@pytest.mark.parametrize("task", ["run", "test", "lowest", "lint", "bundle", "bench"])
def test_only_the_benchmarks_install_the_peers_and_in_a_place_of_their_own(
    task, commands_of, tmp_path
):
    syncs = [command for command in commands_of(task) if " pip sync " in command]
    assert [f"--python {tmp_path / 'peers'}" in each for each in syncs] == [True] * (
        task == "bench"
    )
    assert os.environ.get("QTVIZ_PEERS", "").startswith(str(tmp_path / "peers")) == (
        task == "bench"
    )


@pytest.mark.parametrize("task", ["run", "bundle"])
def test_users_get_the_readers_of_hdf5_and_parquet(task, commands_of):
    (install,) = [command for command in commands_of(task) if "pyproject.toml" in command]
    assert "--extra formats" in install


def test_the_lowest_versions_are_tested_in_an_environment_without_pins(commands_of, tmp_path):
    commands = commands_of("lowest")
    (install,) = [command for command in commands if "lowest-direct" in command]
    assert f"--python {tmp_path / 'lowest'}" in install
    assert "--constraint" not in install
    assert commands[-1].startswith(str(tmp_path / "lowest"))
    assert " -m pytest " in commands[-1]


def test_every_requirement_has_a_lower_bound():
    settings = tomllib.loads((SCRIPT.parents[1] / "pyproject.toml").read_text("utf-8"))
    project = settings["project"]
    lists = {**project["optional-dependencies"], **settings["dependency-groups"]}.values()
    requirements = chain(project["dependencies"], *lists)
    assert [each for each in requirements if ">=" not in each.partition(";")[0]] == []
