"""What must be settled before Qt is imported."""

import os
import sys

from qtviz.gui.system import install_command, missing_packages
from qtviz.runs.errors import QtvizError


def prepare_qt(*, offscreen: bool = False) -> None:
    """Make sure that Qt can start, and that every library uses the same binding of it."""
    if offscreen:
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    os.environ["QT_API"], os.environ["PYQTGRAPH_QT_LIB"] = "pyside6", "PySide6"
    check_system()


def check_system() -> None:
    """Raise a readable error where Qt would abort."""
    platform = os.environ.get("QT_QPA_PLATFORM", "")
    wayland = "WAYLAND_DISPLAY" in os.environ
    if sys.platform == "linux" and not (platform or wayland or os.environ.get("DISPLAY")):
        raise QtvizError(
            "There is no display to open a window on. The commands work without one; "
            "`qtviz figure` draws any view to a file."
        )
    if missing := missing_packages(x11=platform == "xcb" or not (platform or wayland)):
        raise QtvizError(
            "Qt needs system libraries that are missing. On Debian or Ubuntu: "
            + install_command(missing)
        )
