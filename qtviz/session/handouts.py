"""Finds the lessons of a handout, and has another process draw it."""

import shutil
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from qtviz.files.store.contents import Bookmark, Contents
from qtviz.files.store.schema import SUFFIX
from qtviz.files.store.writer import write_file
from qtviz.runs.errors import FileError, QtvizError
from qtviz.runs.output import replacing
from qtviz.runs.progress import Progress, silent
from qtviz.session.compiling import qtviz_command
from qtviz.session.lessons import shipped_lessons
from qtviz.session.opening import read_contents

Themes = Literal["both", "light", "dark"]

COURSE, COURSE_TITLE = "course", "How case-based learners think"
KINDS = {".html": "Web page", ".htm": "Web page"}
_MOST_PLIES = 2**20


def read_lessons(paths: Sequence[Path]) -> list[Contents]:
    """A lesson for each file. A folder stands for its documents, and `course` for the shipped."""
    if not paths:
        raise FileError(f"Name a .qtviz file, or `{COURSE}` for the lessons that come with qtviz.")
    files: list[Path] = []
    for path in paths:
        if path == Path(COURSE) and not path.exists():
            files += shipped_lessons().values()
        else:
            files += sorted(path.glob(f"*{SUFFIX}"), key=_in_number_order) or [path]
    return [as_lesson(read_contents([file])[0], file.stem) for file in files]


def as_lesson(contents: Contents, name: str) -> Contents:
    """With a title and stops. Without bookmarks, each run's last game is a stop."""
    marks = [m for m in contents.notes.bookmarks if m.source in {*contents.runs, *contents.pgns}]
    if not marks:
        for run in contents.runs.values():
            start = run.record.game_span(run.record.game_at(run.steps)).start
            played = None if run.game == "tables" else start
            marks.append(
                Bookmark(source=run.id, cursor=run.steps, heading=run.name, play_from=played)
            )
        for pgn in contents.pgns.values():
            marks.append(Bookmark(source=pgn.id, cursor=_MOST_PLIES, heading=pgn.name, play_from=1))
    if not marks:
        raise FileError(f"{name} holds no run, tables or games to make a handout of.")
    return contents.with_notes(lesson=contents.notes.lesson or name, bookmarks=tuple(marks))


def draw_in_child(
    lessons: Sequence[Contents | Path],
    out: Path,
    title: str = "",
    themes: Themes = "both",
    progress: Progress = silent,
) -> None:
    """Run `qtviz handout`, which needs a window of its own, and wait for it."""
    with TemporaryDirectory(prefix="qtviz-") as name:
        folder, paths = Path(name), []
        for index, lesson in enumerate(lessons):
            paths.append(folder / f"{index}{SUFFIX}" if isinstance(lesson, Contents) else lesson)
            if isinstance(lesson, Contents):
                write_file(paths[-1], lesson, lambda _: progress(0))
        page, shares, problems = folder / "page.html", folder / "progress", folder / "problems"
        options = f"--out={page}", f"--title={title}", f"--theme={themes}", "--print-progress"
        command = qtviz_command("handout", *options, "--", *map(str, paths))
        with shares.open("wb") as stdout, problems.open("wb") as stderr:
            child = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr
            )
        try:
            while child.poll() is None:
                progress(float([b"0", *shares.read_bytes().split(b"\n")][-2]))
                with suppress(subprocess.TimeoutExpired):
                    child.wait(0.05)
        finally:
            child.kill()
            child.wait()
        if child.returncode:
            said = problems.read_text(errors="replace").splitlines() or ["The drawing was ended."]
            raise QtvizError(said[-1].removeprefix("qtviz: "))
        with replacing(out) as draft:
            shutil.copyfile(page, draft)


def _in_number_order(path: Path) -> tuple[int, str]:
    """So that 10-Last follows 9-Ninth."""
    return len(path.name) - len(path.name.lstrip("0123456789")), path.name
