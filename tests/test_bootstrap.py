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
