"""Keys as this system's keyboards name them."""

from PySide6.QtGui import QKeySequence


def key_name(keys: str) -> str:
    """Qt's portable name of a shortcut, for display. On macOS, Qt's Ctrl is the ⌘ key."""
    return QKeySequence(keys).toString(QKeySequence.SequenceFormat.NativeText)
