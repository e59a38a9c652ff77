"""Checks that Qt can start: when it cannot, it aborts with a message that helps nobody.

It uses the standard library alone, so the bootstrap script can run it before installing anything.
"""

import ctypes
import sys

_ALWAYS = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libfontconfig.so.1": "libfontconfig1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libxkbcommon.so.0": "libxkbcommon0",
}
_FOR_X11 = {
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
}


def missing_packages(*, x11: bool) -> list[str]:
    """The Debian and Ubuntu packages of the libraries that Qt needs here and cannot load."""
    if sys.platform != "linux":
        return []
    needed = _ALWAYS | (_FOR_X11 if x11 else {})
    return [package for library, package in needed.items() if not _loads(library)]


def install_command(packages: list[str]) -> str:
    return f"sudo apt-get install {' '.join(packages)}"


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True
