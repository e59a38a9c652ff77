"""`qtviz handout`"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from qtviz.cli.interrupts import ctrl_c_kills
from qtviz.cli.options import AsJson, Force
from qtviz.cli.printing import print_json, progress_bar, say
from qtviz.gui.startup import prepare_qt
from qtviz.runs.formatting import counted
from qtviz.runs.output import checked_suffix, refuse_existing
from qtviz.session.handouts import COURSE, COURSE_TITLE, KINDS, Themes, read_lessons


def handout(
    *paths: Path,
    out: Path,
    title: str = "",
    theme: Themes = "both",
    force: Force = False,
    as_json: AsJson = False,
    print_progress: Annotated[bool, Parameter(show=False)] = False,
) -> None:
    """Write lessons, or a document's bookmarks, as one web page that works offline.

    Args:
        paths: Lessons or other .qtviz files, a folder of them, or `course` for the shipped lessons.
        out: The .html file.
        title: The page's title; by default, the lesson's.
        theme: With both, the page follows the reader's device. One alone halves the file.
    """
    checked_suffix(out, KINDS)
    refuse_existing(out, force=force)
    lessons = read_lessons(paths)
    title = title or (COURSE_TITLE if paths == (Path(COURSE),) and not paths[0].exists() else "")
    prepare_qt(offscreen=True)
    with ctrl_c_kills(), progress_bar("Drawing") as bar:
        from qtviz.gui.handout import draw_handout

        draw_handout(lessons, out, title, theme, _print_share if print_progress else bar)
    stops, size = sum(len(each.notes.bookmarks) for each in lessons), out.stat().st_size
    if as_json:
        print_json({"out": str(out), "lessons": len(lessons), "stops": stops, "bytes": size})
    elif not print_progress:
        say(f"Wrote {counted(stops, 'stop')} to {out} ({size / 1e6:.1f} MB).")


def _print_share(share: float) -> None:
    """For the window or the script that started this command."""
    print(share, flush=True)
