"""Where compiled kernels are kept. Importing this does not load Numba."""

import hashlib
import re
from functools import cache
from pathlib import Path

from qtviz.runs.folders import cache_folder

_ROOT = Path(__file__).parents[3]
_OWN_IMPORT = re.compile(rb"^from (qtviz[\w.]*) import", re.MULTILINE)


def kernel_folder(module: str) -> Path:
    """Named by a module's source and all of ours that it imports: Numba's check misses callees."""
    return cache_folder() / "kernels" / _digest(module)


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
    return hashlib.sha256(b"".join(sources[file] for file in sorted(sources))).hexdigest()[:16]
