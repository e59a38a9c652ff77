"""Finds and opens a chess engine. The engine module is slow to import, so it is loaded on use."""

from __future__ import annotations

import os
import shutil
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from qtviz.chess.settings import ChessSettings
from qtviz.runs.errors import SettingError
from qtviz.runs.folders import data_folder
from qtviz.runs.game import ExternalPolicy

if TYPE_CHECKING:
    from qtviz.chess.engine import Engine

_KNOWN_ENGINES = ("stockfish", "fairy-stockfish", "ethereal-chess", "berserk", "lc0", "toga2")
_CHOICE = "engine.txt"
_GAMES_FOLDER = "/usr/games"
"""Debian installs engines here, and leaves it off some users' PATH."""


def _which(name: str) -> str | None:
    folders = filter(os.path.isabs, [*os.get_exec_path(), _GAMES_FOLDER])
    return shutil.which(name, path=os.pathsep.join(folders))


def usual_engine() -> str:
    """The remembered engine if it is still there, else a well-known one on the PATH, else "".

    One in the current folder is never taken.
    """
    names = [*_KNOWN_ENGINES]
    with suppress(OSError):
        names.insert(0, os.fsdecode((data_folder() / _CHOICE).read_bytes()))
    return next(filter(os.path.isabs, filter(None, map(_which, names))), "")


def remember_engine(path: str) -> None:
    """For the window, the commands and the API alike."""
    data_folder().mkdir(parents=True, exist_ok=True)
    (data_folder() / _CHOICE).write_bytes(os.fsencode(Path(path).absolute()))


def find_engine(path: str) -> str:
    """The program that a path or a command's name stands for; for "", the usual engine."""
    if program := _which(path) if path else usual_engine():
        return program
    raise SettingError(
        f"The engine {path!r} is not a program that can be run."
        if path
        else "No chess engine was found. Install Stockfish, or name a UCI engine's program."
    )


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
