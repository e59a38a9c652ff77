"""Builds dist/qtviz, a folder that runs without Python: `python packaging/bootstrap.py bundle`."""

import shutil
import sys
from pathlib import Path

import PyInstaller.__main__
from PySide6.QtGui import QImage

PACKAGING = Path(__file__).resolve().parent
ROOT = PACKAGING.parent
ICON = ROOT / "resources" / "icons" / "qtviz.svg"


def main() -> None:
    (build := ROOT / "build").mkdir(exist_ok=True)
    QImage(str(ICON)).save(str(build / "qtviz.png"))
    arguments = ["--noconfirm", "--workpath", str(build), "--distpath", str(ROOT / "dist")]
    PyInstaller.__main__.run([str(PACKAGING / "qtviz.spec"), *arguments])
    extras = [ROOT / "LICENSE", ROOT / "README.md"]
    if sys.platform == "linux":
        extras += [ICON, *(PACKAGING / "linux").iterdir()]
    for extra in extras:
        shutil.copy(extra, ROOT / "dist" / "qtviz")
    shutil.copytree(ROOT / "docs", ROOT / "dist" / "qtviz" / "docs")


if __name__ == "__main__":
    main()
