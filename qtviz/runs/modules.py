"""Imports that a user asks for. A name that was read from a file must never come here."""

import sys
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

from qtviz.runs.errors import SettingError, describe


def import_modules(names: Iterable[str]) -> None:
    """From wherever Python finds them, or else from the current folder."""
    for name in names:
        if (folder := str(Path.cwd())) not in sys.path:
            sys.path.append(folder)
        try:
            import_module(name)
        except Exception as error:
            raise SettingError(f"Cannot import {name}: {describe(error)}.") from error
