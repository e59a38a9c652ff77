"""Writing a result without harming what is there."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from qtviz.runs.errors import FileError


def refuse_existing(*paths: Path | None, force: bool, remedy: str = "add --force") -> None:
    """Check, before any work is done, that each output can be made and would replace nothing."""
    for path in filter(None, paths):
        if path.is_dir():
            raise FileError(f"Cannot write {path}: it is a folder.")
        if not path.resolve().parent.is_dir():
            raise FileError(f"Cannot write {path}: its folder does not exist.")
        if path.exists() and not force:
            raise FileError(f"{path} already exists. Choose another name, or {remedy}.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a draft to write, which takes the place of `path` only once it is complete."""
    target = path.resolve()
    draft = target.with_name(f".{target.stem}-{uuid4().hex[:8]}{target.suffix}")
    try:
        if target.exists() and not os.access(target, os.W_OK):
            raise FileError(f"Cannot write {path}: it is read-only.")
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
    except OSError as error:
        raise FileError(f"Cannot write {path}: {error.strerror or error}.") from error
