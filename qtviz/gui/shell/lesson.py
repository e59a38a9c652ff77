"""The caption bar of a lesson: a document whose bookmarks are visited in order."""

from pathlib import Path

from PySide6.QtWidgets import QFrame, QHBoxLayout, QVBoxLayout

from qtviz.files.store.schema import SUFFIX
from qtviz.gui.model.app_model import AppModel
from qtviz.gui.shell.bookmarks import visit
from qtviz.gui.shell.pages import Pages
from qtviz.gui.widgets.controls import IconButton, button, fill
from qtviz.gui.widgets.text import label
from qtviz.runs.resources import resource


def shipped_lessons() -> dict[str, Path]:
    """By title, in order. A file's name, such as 1-One-Q-update, gives both."""
    paths = sorted(resource("lessons").glob(f"*{SUFFIX}"))
    return {path.stem.partition("-")[2].replace("-", " "): path for path in paths}


class LessonBar(QFrame):
    def __init__(self, app: AppModel, pages: Pages) -> None:
        super().__init__()
        self.setObjectName("banner")
        self._app, self._pages = app, pages
        self.stop = 0
        self._panels: tuple[str, ...] = ()
        self.title, self.caption = label("", "title"), label(wrap=True)
        self.back = button("Back", lambda: self.turn(-1), help_="Page Up")
        self.onward = button("Next", lambda: self.turn(1), "primary", "Page Down")
        words = fill(QVBoxLayout(), self.title, self.caption, spacing=2)
        buttons = self.back, self.onward, IconButton("close", "Leave the lesson", self.leave)
        fill(QHBoxLayout(self), words, *buttons, stretch=words, margins=(14, 6, 5, 6))
        self.hide()

    def begin(self) -> None:
        """Start the document's lesson, if it is one."""
        self.stop = 0
        self.leave()
        if self._app.contents.notes.lesson:
            self.turn(0)

    def turn(self, stops: int) -> None:
        notes = self._app.contents.notes
        if not notes.bookmarks:
            return
        self.stop = max(0, min(self.stop + stops, len(notes.bookmarks) - 1))
        mark = notes.bookmarks[self.stop]
        self.title.setText(
            f"{notes.lesson or 'Bookmarks'}: {self.stop + 1} of {len(notes.bookmarks)}"
        )
        self.caption.setText(mark.note)
        self.back.setEnabled(self.stop > 0)
        self.onward.setEnabled(self.stop < len(notes.bookmarks) - 1)
        self.show()
        visit(self._app, self._pages, mark)
        self._panels = mark.panels
        self.lay_out()

    def lay_out(self) -> None:
        """Show the present stop's panels or, outside it, the usual ones. The cursor stays."""
        if any(key in self._pages.current.panels for key in self._panels):
            self._pages.show_only(self._panels)
        else:
            self._pages.restore_layouts()

    def leave(self) -> None:
        self.hide()
        self._panels = ()
        self.lay_out()
