"""Where compiled kernels are kept. Importing this does not load Numba."""

import hashlib
import re
import shutil
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from qtviz.runs.folders import cache_folder

_ROOT = Path(__file__).parents[3]
_OWN_IMPORT = re.compile(rb"^from (qtviz[\w.]*) import", re.MULTILINE)
_CHECKSUM = "checksum"


def kernel_folder(module: str) -> Path:
    """Named by a module's source and all of ours that it imports: Numba's check misses callees.

    Each install has folders of its own.
    """
    return cache_folder() / "kernels" / _digest(module)


def record_checksum(folder: Path) -> None:
    """Note what Numba has written for one kernel, so that later launches can trust it."""
    with suppress(OSError):
        if not _is_intact(folder):
            (folder / _CHECKSUM).write_bytes(_checksum(folder))


def discard_if_damaged(folder: Path) -> None:
    """Numba would load damaged machine code, and crash. Raises `OSError` if the damage stays."""
    if folder.exists() and not _is_intact(folder):
        shutil.rmtree(folder)


def discard(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)


def _is_intact(folder: Path) -> bool:
    try:
        return (folder / _CHECKSUM).read_bytes() == _checksum(folder)
    except OSError:
        return False


def _checksum(folder: Path) -> bytes:
    """Of Numba's index and data files."""
    files = sorted(folder.rglob("*.nb[ic]"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).digest()


@cache
def _digest(module: str) -> str:
    sources: dict[Path, bytes] = {}
    pending = [module]
    while pending:
        path = _ROOT.joinpath(*pending.pop().split("."))
        for file in path.glob("*.py") if path.is_dir() else [path.with_suffix(".py")]:
            if file not in sources:
                sources[file] = file.read_bytes()
                pending += [name.decode() for name in _OWN_IMPORT.findall(sources[file])]
    install = ascii((str(_ROOT), sys.version)).encode()
    code = b"".join(sources[file] for file in sorted(sources))
    return hashlib.sha256(install + code).hexdigest()[:16]
