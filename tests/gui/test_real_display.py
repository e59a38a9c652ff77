"""The installed command on a real X server, worked from outside."""

import os
import shutil
import subprocess
import sys
import time

import pytest

CLOSES = int(os.environ.get("QTVIZ_CLOSES", 3))

pytestmark = pytest.mark.skipif(not shutil.which("xdotool"), reason="needs xdotool")


class Outside:
    def __init__(self, display):
        self.environment = {**os.environ, **display}
        self.app = subprocess.Popen(
            [sys.executable, "-m", "qtviz"], env=self.environment, stderr=subprocess.PIPE, text=True
        )

    def xdotool(self, *arguments):
        done = subprocess.run(
            ["xdotool", *arguments], env=self.environment, capture_output=True, text=True
        )
        return done.stdout.split()

    def focus(self, title):
        deadline = time.monotonic() + 120
        while not (windows := self.xdotool("search", "--onlyvisible", "--name", title)):
            assert self.app.poll() is None, self.app.stderr.read()
            assert time.monotonic() < deadline, f"no window called {title}"
            time.sleep(0.02)
        self.xdotool("windowfocus", "--sync", windows[0], "sleep", "0.1")


@pytest.mark.parametrize("attempt", range(CLOSES))
def test_closing_in_mid_run_exits_with_status_0(display, data_folder, attempt):
    user = Outside(display)
    try:
        user.focus("Demo")
        user.xdotool("key", f"ctrl+{attempt % 3 + 1}", "ctrl+r", *["equal"] * (attempt * 7 % 8))
        user.focus("Demo •")
        time.sleep(attempt * 7 % 20 * 0.04)
        user.xdotool("key", "ctrl+q")
        user.focus("Unsaved work")
        user.xdotool("key", "alt+d")
        _, said = user.app.communicate(timeout=60)
    finally:
        user.app.kill()
    assert user.app.returncode == 0, said
    assert "Traceback" not in said
    assert list(data_folder.glob("recovery/*")) == []
