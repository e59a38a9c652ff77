"""Finding a chess engine before anything depends on it."""

from __future__ import annotations

import shutil
from typing import TYPE_CHECKING

from qtviz.chess.settings import ChessSettings
from qtviz.runs.errors import SettingError

if TYPE_CHECKING:
    from qtviz.chess.engine import Engine


def find_engine(path: str) -> str:
    """The program that a path or a command's name stands for."""
    if not (program := shutil.which(path)):
        raise SettingError(f"The engine {path!r} is not a program that can be run.")
    return program


def engine_at(path: str, settings: ChessSettings) -> Engine:
    """`path` must come from the user, never from a file."""
    from qtviz.chess.engine import Engine

    return Engine(find_engine(path), settings)
