"""Handouts from a script."""

from pathlib import Path
from typing import get_args

from qtviz.api.matches import Match
from qtviz.files.store.contents import Contents
from qtviz.runs.errors import SettingError
from qtviz.runs.output import checked_suffix, refuse_existing
from qtviz.session.handouts import KINDS, Themes, as_lesson, draw_in_child


def handout(
    *lessons: Match | Path | str,
    out: Path | str,
    title: str = "",
    theme: Themes = "both",
    force: bool = False,
) -> Path:
    """Write lessons as one web page that works offline, as `qtviz handout` does.

    A lesson is a file, a folder of files, "course" for the shipped lessons, or a match.
    """
    checked_suffix(out := Path(out), KINDS)
    refuse_existing(out, force=force, remedy="pass force=True")
    if theme not in get_args(Themes):
        raise SettingError(f"theme cannot be {theme!r}: it must be both, light or dark.")
    given = [
        as_lesson(Contents().with_run(each.run), each.run.name)
        if isinstance(each, Match)
        else Path(each)
        for each in lessons
    ]
    draw_in_child(given, out, title, theme)
    return out
