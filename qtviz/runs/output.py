"""Writes output files safely: no existing file is replaced by accident or by a partial one."""

import os
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from uuid import uuid4

from qtviz.runs.errors import FileError, SettingError
from qtviz.runs.text_files import file_errors

_RENAME_ATTEMPTS, _RENAME_PAUSE_SECONDS = 40, 0.05


def checked_suffix(path: Path, kinds: Iterable[str]) -> str:
    """The path's suffix, which must be one of `kinds`."""
    if path.suffix.lower() not in kinds:
        raise SettingError(f"Cannot write {path}: its name must end in {' or '.join(kinds)}.")
    return path.suffix.lower()


def refuse_existing(*paths: Path | None, force: bool, remedy: str = "add --force") -> None:
    """Check, before any work is done, that each output can be made and would replace nothing."""
    wanted = list(filter(None, paths))
    for path in wanted:
        with file_errors(path, "write"):
            folder = path.resolve().parent
            if path.is_dir():
                raise FileError(f"Cannot write {path}: it is a folder.")
            if not folder.is_dir():
                raise FileError(f"Cannot write {path}: its folder does not exist.")
            if path.exists() and not force:
                raise FileError(f"{path} already exists. Choose another name, or {remedy}.")
            _refuse_read_only(path)
            TemporaryFile(dir=folder).close()
    refuse_same(*wanted)


def refuse_same(*paths: Path | None) -> None:
    """Check that no file of these would be written over another."""
    seen = set()
    for path in filter(None, paths):
        if (real := os.path.normcase(os.path.realpath(path))) in seen:
            raise FileError(f"{path} is named twice, and one result would replace the other.")
        seen.add(real)


@contextmanager
def replacing(
    path: Path,
    temporary_name: str = "",
    before: Callable[[], object] = lambda: None,
    release: Callable[[], object] = lambda: None,
) -> Iterator[Path]:
    """Give a temporary file to write, which takes the place of `path` only once it is complete.

    `before` is called at the last moment, and `release` if the file proves to be in use.
    """
    target = path.resolve()
    name = temporary_name or f".{target.stem}-{uuid4().hex[:8]}{target.suffix}"
    temporary = target.with_name(name)
    with file_errors(path, "write"):
        _refuse_read_only(path)
        temporary.unlink(missing_ok=True)
        try:
            temporary.touch(exist_ok=False)
            if target.exists():
                shutil.copymode(target, temporary)
            yield temporary
            with temporary.open("rb+") as written:
                os.fsync(written.fileno())
            before()
            _rename(temporary, target, release)
        finally:
            temporary.unlink(missing_ok=True)


def _rename(source: Path, target: Path, release: Callable[[], object]) -> None:
    """Windows cannot replace an open file, and a window that follows one opens it now and then."""
    for _ in range(_RENAME_ATTEMPTS):
        try:
            source.replace(target)
        except PermissionError:
            release()
            time.sleep(_RENAME_PAUSE_SECONDS)
        else:
            return
    raise PermissionError("another program has it open, or it may not be replaced")


def _refuse_read_only(path: Path) -> None:
    if path.exists() and not os.access(path, os.W_OK):
        raise FileError(f"Cannot write {path}: it is read-only.")
