"""Displays that have gone, and simulations of what Windows and macOS do differently."""

import ast
import os
import re
import socket
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from qtviz.api import showing
from qtviz.cli.main import _COMMANDS
from qtviz.gui import startup
from qtviz.runs.errors import QtvizError

linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack a display")
GUI = Path(startup.__file__).parent


@pytest.fixture
def environment(monkeypatch, tmp_path):
    """Sets variables in an environment with no display, whose sockets are in a folder of ours."""
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET", "XDG_SESSION_TYPE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)  # a socket's whole path would be too long

    def set_variables(**variables):
        for name, value in {"QT_QPA_PLATFORM": "", "XDG_RUNTIME_DIR": ".", **variables}.items():
            monkeypatch.setenv(name, value)

    return set_variables


@linux
@pytest.mark.parametrize("platform", ["", "xcb", "wayland", "wayland;xcb"])
@pytest.mark.parametrize("name", ["WAYLAND_DISPLAY", "DISPLAY"])
def test_a_display_that_has_gone_is_named(environment, tmp_path, name, platform):
    with socket.socket(socket.AF_UNIX) as gone:
        gone.bind("gone")
    environment(**{name: str(tmp_path / "gone")}, QT_QPA_PLATFORM=platform)
    with pytest.raises(QtvizError, match=f"no display.* {name}=.*gone"):
        startup.prepare_qt()


@linux
def test_wayland_is_used_while_it_answers_and_then_x11(environment, display):
    environment(WAYLAND_DISPLAY="wayland-7", DISPLAY=display["DISPLAY"])
    with socket.socket(socket.AF_UNIX) as compositor:
        compositor.bind("wayland-7")
        compositor.listen()
        assert startup.check_system() == "wayland"
    script = (
        "from qtviz.gui.startup import prepare_qt; prepare_qt()\n"
        "from PySide6.QtGui import QGuiApplication; print(QGuiApplication([]).platformName())"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("xcb\n", "")


@pytest.mark.parametrize(
    ("system", "plugin"), [("win32", "windows"), ("darwin", "offscreen"), ("linux", "offscreen")]
)
def test_figures_are_drawn_by_a_plugin_that_has_fonts(environment, monkeypatch, system, plugin):
    environment()
    monkeypatch.setattr(startup, "sys", SimpleNamespace(platform=system))
    startup.prepare_qt(offscreen=True)
    assert os.environ["QT_QPA_PLATFORM"] == plugin


@pytest.mark.parametrize(
    ("system", "detached"),
    [("win32", {"creationflags": 0x08000200}), ("linux", {"start_new_session": True})],
)
def test_a_shown_window_is_detached_from_the_terminal(monkeypatch, system, detached):
    windows = SimpleNamespace(
        Popen=lambda command, stdin, **options: options,
        DEVNULL=subprocess.DEVNULL,
        CREATE_NEW_PROCESS_GROUP=0x200,
        CREATE_NO_WINDOW=0x08000000,
    )
    monkeypatch.setattr(showing, "subprocess", windows)
    monkeypatch.setattr(showing, "sys", SimpleNamespace(platform=system, executable="python"))
    assert showing.show() == detached


ON_A_PIPE = """
import sys
from contextlib import suppress
from qtviz.cli.main import main
from qtviz.cli.printing import print_table

for command in sys.argv[1:]:
    sys.argv[1:] = command, "--help"
    with suppress(SystemExit):
        main()
print_table(["Zoë α"], [[-0.5]])
"""


def test_help_and_results_can_be_written_to_a_windows_pipe():
    output = subprocess.check_output(
        [sys.executable, "-c", ON_A_PIPE, *_COMMANDS],
        env={**os.environ, "PYTHONIOENCODING": "cp1252"},
        encoding="cp1252",
    )
    assert output.count("Usage: ") == len(_COMMANDS)
    assert output.split()[-3:] == ["Zoë", r"\u03b1", "-0.5"]


def texts_of(path):
    """Its string literals, but for docstrings."""
    nodes = list(ast.walk(ast.parse(path.read_bytes())))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    literals = (node for node in nodes if isinstance(node, ast.Constant) and node not in docstrings)
    return [node.value for node in literals if isinstance(node.value, str)]


def test_no_sentence_in_the_window_spells_out_a_modifier_key():
    """macOS has other names for them, which `key_name` gives."""
    texts = (text for path in GUI.rglob("*.py") for text in texts_of(path))
    assert [text for text in texts if " " in text and re.search(r"Ctrl|(Shift|Alt)\+", text)] == []
