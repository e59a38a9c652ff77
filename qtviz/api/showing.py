"""Opens the window from a script or IPython."""

import subprocess
import sys
import warnings
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from qtviz.api.arrays import case_base
from qtviz.api.findings import Findings
from qtviz.api.matches import Match
from qtviz.api.recorder import Recorder
from qtviz.api.studies import Results
from qtviz.api.tables import read_cases
from qtviz.files.store.contents import Contents
from qtviz.files.store.writer import write_file
from qtviz.gui.startup import check_system
from qtviz.qcases.base import CaseBase
from qtviz.qcases.game import tables_run
from qtviz.runs.errors import FileError, SettingError, TableWarning
from qtviz.runs.run import Run
from qtviz.session import recovery
from qtviz.session.opening import sort_paths, study_folder

Showable = Results | Match | Findings | CaseBase | Recorder | Path | str | ArrayLike


def show(*items: Showable) -> subprocess.Popen[bytes]:
    """Open a window on matches, findings, case bases, tables, a recorder, a study or files.

    The window is a program of its own: the caller goes on at once, and may `.wait()` for it.
    """
    check_system()
    contents, paths = contents_and_paths(items)
    if tables := [path for path in sort_paths(paths).tables if not study_folder(path)]:
        # The window reads them again. It offers other ways to read a file, so this only warns.
        try:
            read_cases(*tables)
        except FileError as error:
            warnings.warn(str(error), TableWarning, stacklevel=2)
    program = ["qtviz"]
    if contents.runs:
        write_file(handover := recovery.new_path(None), contents)
        program = ["qtviz.gui.handover", str(handover)]
    arguments = [*program, *(str(path.resolve()) for path in paths)]
    command = [sys.executable, "-P", "-m", *arguments]
    return subprocess.Popen(command, stdin=subprocess.DEVNULL, **_detached())


def contents_and_paths(items: Iterable[Showable]) -> tuple[Contents, list[Path]]:
    """The items that are in memory, and those that are files."""
    contents, paths = Contents(), []
    for item in items:
        if isinstance(item, Recorder | Path | str):
            paths.append(item.path if isinstance(item, Recorder) else Path(item))
        elif isinstance(item, Results):
            if item.folder is None:
                raise SettingError("To show a study, keep its results: give run_study an out.")
            paths.append(item.folder)
        elif isinstance(item, Match):
            contents = item.added_to(contents)
        else:
            contents = contents.with_run(_run_of(item))
    for path in paths:
        if not path.exists():
            raise FileError(f"Cannot show {path}: there is no such file.")
    return contents, paths


def _detached() -> dict[str, Any]:
    """Options that keep the window open after Ctrl+C in the caller's terminal, or its closing."""
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
    return {"start_new_session": True}


def _run_of(item: Findings | CaseBase | ArrayLike) -> Run[Any]:
    if isinstance(item, Findings):
        run = tables_run(item.analysis.base, "Cases")
        settings = item.analysis.settings.model_dump(mode="json")
        return replace(run, about={**run.about, "analysis": settings})
    return tables_run(item if isinstance(item, CaseBase) else case_base(item), "Cases")
