"""Which UCI engine the window uses. It comes from the user or the PATH, never from a document."""

from PySide6.QtWidgets import QWidget

from qtviz.chess.external import find_engine, remember_engine, usual_engine
from qtviz.gui.model import prompts
from qtviz.runs.errors import SettingError

NO_ENGINE = "No chess engine was found. Install Stockfish, or press E to choose a UCI engine."


def required_engine() -> str:
    if not (path := usual_engine()):
        raise SettingError(NO_ENGINE)
    return path


def ask_for_engine(parent: QWidget, *, remember: bool) -> str:
    """Empty if the user cancels. With no engine yet, the answer is always remembered."""
    paths = prompts.open_paths(parent, "Choose a UCI engine's program", ["Any file (*)"])
    path = find_engine(str(paths[0])) if paths else ""
    if path and (remember or not usual_engine()):
        remember_engine(path)
    return path
