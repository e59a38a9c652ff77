"""Gathers the licence texts of everything in the bundle. qtviz.spec calls it."""

import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from importlib.metadata import Distribution, distributions
from pathlib import Path

KEPT = Path(__file__).with_name("licences")
"""The texts that their packages leave out."""

_COVERED_BY_KEPT = {"pyside6_essentials", "shiboken6"}
_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice|authors", re.IGNORECASE)


def collect_licences(sources: Iterable[str], folder: Path) -> None:
    """`sources` are the bundled files' original paths. A package with no licence is an error."""
    shutil.copytree(KEPT, folder)
    _copy(_python_licence(), folder / "python" / "LICENSE.txt")
    left = {Path(source).resolve() for source in sources}
    for package in distributions():
        own = {Path(file.locate()).resolve() for file in package.files or ()}
        if own & left and package.name != "qtviz":
            _copy_package_licences(package, folder / "packages")
        left -= own
    python = Path(sysconfig.get_path("stdlib")).resolve()
    for path in sorted(left):
        is_library = re.search(r"\.(so|dylib|dll)\b", path.name)
        if is_library and not (path.is_relative_to(python) or path.name.startswith("libpython")):
            _copy_system_licence(path, folder / "system")


def _python_licence() -> Path:
    places = Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix)
    return next(path for place in places if (path := place / "LICENSE.txt").is_file())


def _copy_package_licences(package: Distribution, folder: Path) -> None:
    files = [
        file
        for file in package.files or ()
        if _LICENCE_FILE.search(str(file)) and file.suffix not in (".py", ".pyc")
    ]
    if not files and package.name.lower().replace("-", "_") not in _COVERED_BY_KEPT:
        sys.exit(f"{package.name} has no licence file. Add its text to {KEPT}.")
    for file in files:
        _copy(
            Path(file.locate()),
            folder.joinpath(f"{package.name}-{package.version}", *file.parts[1:]),
        )


def _copy_system_licence(library: Path, folder: Path) -> None:
    """Debian's packages each have a notice, which may refer to the common licences."""
    if shutil.which("dpkg-query"):
        search = ["dpkg-query", "--search", f"*/{library.name}"]
        owner = subprocess.run(search, capture_output=True, text=True).stdout.partition(":")[0]
        if owner and (notice := Path("/usr/share/doc", owner, "copyright")).is_file():
            _copy(notice, folder / f"{owner}.txt")
            if not (common := folder / "common-licenses").exists():
                shutil.copytree("/usr/share/common-licenses", common)
            return
    print(f"No licence found for {library}. Add it to {folder} by hand.", file=sys.stderr)


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)
