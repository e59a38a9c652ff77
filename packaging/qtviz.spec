# PyInstaller's recipe; bundle.py runs it.
import runpy
from pathlib import Path

from PyInstaller.utils.hooks import collect_submodules

root = Path(SPECPATH).parent
# Commands, games and workspaces are imported by name, where PyInstaller cannot follow.
modules = [
    ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
    for path in (root / "qtviz").rglob("*.py")
]
analysis = Analysis(
    [str(root / "qtviz" / "__main__.py")],
    pathex=[str(root)],
    datas=[(str(root / "resources"), "qtviz/resources"), (str(root / "docs"), "qtviz/docs")],
    # Gymnasium imports its environments by name too.
    hiddenimports=modules + collect_submodules("gymnasium.envs"),
    # PyAV's wheels hold FFmpeg and some twenty libraries without their licence texts.
    excludes=["av", "dask", "distributed", "hypothesis", "mypy", "pytest", "tkinter"],
    # Numba's cache is keyed on the kernels' source files.
    module_collection_mode={"qtviz": "py"},
)
program = EXE(
    PYZ(analysis.pure),
    analysis.scripts,
    exclude_binaries=True,
    name="qtviz",
    icon=str(root / "build" / "qtviz.png"),
)
COLLECT(program, analysis.binaries, analysis.datas, name="qtviz")

collect_licences = runpy.run_path(str(root / "packaging" / "collect_licences.py"))["collect_licences"]
bundled = [*analysis.scripts, *analysis.pure, *analysis.binaries, *analysis.datas]
sources = [source for _, source, kind in bundled if source and kind != "SYMLINK"]
collect_licences(sources, Path(DISTPATH, "qtviz", "licences"))
