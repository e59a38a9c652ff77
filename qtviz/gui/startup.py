"""What must be settled before Qt is imported."""

import os
import sys

from qtviz.gui.displays import wayland_answers, x11_answers
from qtviz.gui.system import install_command, missing_packages
from qtviz.runs.errors import QtvizError


def prepare_qt(*, offscreen: bool = False) -> None:
    """Make sure that Qt can start, and that every library uses the same binding of it."""
    if offscreen:
        # On Windows the offscreen plugin finds no fonts, and the usual one needs no display.
        os.environ["QT_QPA_PLATFORM"] = "windows" if sys.platform == "win32" else "offscreen"
    os.environ["QT_API"], os.environ["PYQTGRAPH_QT_LIB"] = "pyside6", "PySide6"
    if check_system() == "xcb":
        os.environ["QT_QPA_PLATFORM"] = "xcb"


def check_system() -> str | None:
    """Raise a readable error where Qt would abort. On Linux, returns the platform that works."""
    if sys.platform != "linux":
        return None
    wanted = os.environ.get("QT_QPA_PLATFORM") or "wayland;xcb"
    platform = next(filter(_has_display, wanted.split(";")), None)
    if platform is None:
        names = ("QT_QPA_PLATFORM", "WAYLAND_DISPLAY", "DISPLAY")
        tried = ", ".join(f"{name}={os.environ[name]}" for name in names if os.environ.get(name))
        raise QtvizError(
            f"There is no display to open a window on{tried and f': none answers with {tried}'}. "
            "The commands work without one; `qtviz figure` draws any view to a file."
        )
    if missing := missing_packages(x11=platform == "xcb"):
        raise QtvizError(
            "Qt needs system libraries that are missing. On Debian or Ubuntu: "
            + install_command(missing)
        )
    return platform


def _has_display(platform: str) -> bool:
    if platform.startswith("wayland"):
        return wayland_answers()
    return x11_answers() if platform.startswith("xcb") else True
