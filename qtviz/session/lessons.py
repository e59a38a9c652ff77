"""The shipped course, the order of lessons, and the one piece of markup that captions have."""

import re
from collections.abc import Mapping
from html import escape
from itertools import pairwise
from pathlib import Path

from qtviz.files.store.contents import Bookmark, Notes, Question
from qtviz.files.store.schema import SUFFIX
from qtviz.runs.resources import resource

TYPICAL = "How typical is this?"
_TERM = re.compile(r"\*\*(?=\S)(.+?)(?<=\S)\*\*")


def shipped_lessons() -> dict[str, Path]:
    """By title, in order. A file's name, such as 1-One-Q-update, gives both."""
    paths = resource("lessons").glob(f"*{SUFFIX}")
    ordered = sorted(paths, key=lambda path: int(path.stem.partition("-")[0]))
    return {path.stem.partition("-")[2].replace("-", " "): path for path in ordered}


def next_lesson(notes: Notes, path: Path | None) -> tuple[str, Path] | None:
    """The title and file of the lesson that follows one that was read from `path`.

    That is the file that it names in its own folder or, in the course, the next in order.
    """
    course = list(shipped_lessons().items())
    for (_, file), following in pairwise(course):
        if file == path:
            return following
    if path is None or not notes.next_lesson:
        return None
    file = path.parent / Path(notes.next_lesson).name
    return file.stem, file


def caption_markup(text: str) -> str:
    """Plain text as HTML in which **terms** are bold and line breaks are kept."""
    return _TERM.sub(r"<b>\1</b>", escape(text)).replace("\n", "<br>")


def caption_text(text: str) -> str:
    """A caption without its stars, for places that have no bold type."""
    return _TERM.sub(r"\1", text)


def stop_details(mark: Bookmark, typical: Mapping[str, str]) -> str:
    """What a stop keeps behind "Details": its own, and how typical its run is."""
    note = typical.get(mark.source)
    return "\n\n".join(filter(None, [mark.details, note and f"**{TYPICAL}** {note}"]))


def verdict(question: Question, chosen: int | None) -> str:
    """The words that go before a question's answer, once a student has chosen."""
    if chosen is None or question.correct not in range(len(question.choices)):
        return ""
    return "**Right.**" if chosen == question.correct else "**Not quite.**"
