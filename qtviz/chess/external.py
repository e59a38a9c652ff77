"""Finds and opens a chess engine. The engine module is slow to import, so it is loaded on use."""

from __future__ import annotations

import shutil
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING

from qtviz.chess.settings import ChessSettings
from qtviz.runs.errors import SettingError
from qtviz.runs.game import ExternalPolicy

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


def open_engine(
    settings: ChessSettings, path: str
) -> AbstractContextManager[ExternalPolicy | None]:
    """The engine that a command's match needs, if any."""
    if "human" in settings.sides:
        raise SettingError("A human plays in the window: run qtviz and open the Chess workspace.")
    if "engine" in settings.sides and not path:
        raise SettingError("A match with an engine needs its program: add --engine PATH.")
    if path and "engine" not in settings.sides:
        raise SettingError("--engine needs a side to play: add --opponent engine.")
    return engine_at(path, settings) if path else nullcontext()
