"""Whether a Linux display is really there. Its variable outlives it in tmux, screen and SSH."""

import ctypes
import os
import socket
from pathlib import Path

_x11_connection: list[ctypes.c_void_p] = []
"""The latest stays open: a server resets when its last client leaves, and may then refuse Qt."""


def wayland_answers() -> bool:
    if "WAYLAND_SOCKET" in os.environ:  # a connection that is already open
        return True
    usual = "wayland-0" if os.environ.get("XDG_SESSION_TYPE") == "wayland" else ""
    if not (name := os.environ.get("WAYLAND_DISPLAY", usual)):
        return False
    with socket.socket(socket.AF_UNIX) as probe:
        try:
            probe.connect(str(Path(os.environ.get("XDG_RUNTIME_DIR", ""), name)))
        except OSError:
            return False
    return True


def x11_answers() -> bool:
    """It connects as Qt will, so a server that refuses this user counts as absent."""
    if not os.environ.get("DISPLAY"):
        return False
    try:
        xcb = ctypes.CDLL("libxcb.so.1")
    except OSError:
        return True  # the check for missing libraries has the better message
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    if _x11_connection:
        xcb.xcb_disconnect(_x11_connection.pop())
    _x11_connection.append(connection)
    return not xcb.xcb_connection_has_error(connection)
