"""Writing a result without harming what is there."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from uuid import uuid4

from qtviz.runs.errors import FileError, SettingError


def checked_suffix(path: Path, kinds: Iterable[str]) -> str:
    """The path's suffix, which must be one of `kinds`."""
    if path.suffix.lower() not in kinds:
        raise SettingError(f"Cannot write {path}: its name must end in {' or '.join(kinds)}.")
    return path.suffix.lower()


def refuse_existing(*paths: Path | None, force: bool, remedy: str = "add --force") -> None:
    """Check, before any work is done, that each output can be made and would replace nothing."""
    wanted = list(filter(None, paths))
    for path in wanted:
        with _writing(path):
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
def replacing(path: Path) -> Iterator[Path]:
    """Give a draft to write, which takes the place of `path` only once it is complete."""
    target = path.resolve()
    draft = target.with_name(f".{target.stem}-{uuid4().hex[:8]}{target.suffix}")
    with _writing(path):
        _refuse_read_only(path)
        draft.touch(exist_ok=False)
        try:
            if target.exists():
                shutil.copymode(target, draft)
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def _refuse_read_only(path: Path) -> None:
    if path.exists() and not os.access(path, os.W_OK):
        raise FileError(f"Cannot write {path}: it is read-only.")


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FileError(f"Cannot write {path}: {error.strerror or error}.") from error
