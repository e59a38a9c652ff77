"""The recovery folder, which keeps unsaved work through a crash, in a subfolder per document."""

import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from qtviz.files.store.schema import SUFFIX, storage_errors
from qtviz.files.store.writer import locked
from qtviz.runs.errors import FileError
from qtviz.runs.folders import data_folder

_UNSAVED = "unsaved"
_HANDOVER_SECONDS = 600
"""A younger file may be waiting for the window that `qtviz.show` has just started."""


def _folder() -> Path:
    return data_folder() / "recovery"


def new_path(original: Path | None) -> Path:
    with storage_errors("keep unsaved work in", _folder()):
        _folder().mkdir(parents=True, exist_ok=True)
        own = Path(tempfile.mkdtemp(dir=_folder()))
    name = original.stem.lstrip(".") if original else ""  # hidden files there are temporary
    return own / f"{name or 'Untitled'}{SUFFIX}"


def mark(path: Path, *, unsaved: bool) -> None:
    """Say whether a recovery file holds anything that the user's own file lacks."""
    with storage_errors("write", path):
        if unsaved:
            (path.parent / _UNSAVED).touch()
        else:
            (path.parent / _UNSAVED).unlink(missing_ok=True)


def is_unsaved(path: Path) -> bool:
    return (path.parent / _UNSAVED).exists()


def discard(path: Path) -> None:
    """Windows keeps a file that is still open; without its mark, `abandoned` removes it later."""
    with suppress(OSError):
        (path.parent / _UNSAVED).unlink()
    shutil.rmtree(path.parent, ignore_errors=True)


def abandoned() -> list[Path]:
    """Unsaved work that no running window holds, newest first. Saved leftovers are removed."""
    found = []
    for path in _folder().glob(f"*/[!.]*{SUFFIX}"):
        try:
            with locked(path):
                unsaved = is_unsaved(path)
        except FileError:
            continue
        if unsaved:
            found.append(path)
        elif time.time() - path.parent.stat().st_mtime > _HANDOVER_SECONDS:
            discard(path)
    return sorted(found, key=lambda path: -(path.parent / _UNSAVED).stat().st_mtime)
