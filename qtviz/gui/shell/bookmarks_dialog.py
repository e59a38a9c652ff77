"""Adds, lists and edits bookmarks, and saves them as a lesson."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QVBoxLayout, QWidget

from qtviz.files.store.contents import Bookmark
from qtviz.files.store.schema import SUFFIX
from qtviz.files.store.writer import locked, write_file
from qtviz.gui.model import prompts
from qtviz.gui.model.app_model import AppModel
from qtviz.gui.model.commands import Command
from qtviz.gui.shell.bookmarks import present_view
from qtviz.gui.shell.file_actions import DOCUMENT_KIND
from qtviz.gui.shell.lesson import LessonBar
from qtviz.gui.shell.pages import Pages
from qtviz.gui.shell.timeline import cursor_text
from qtviz.gui.widgets.controls import button, fill, row
from qtviz.gui.widgets.dialog import CheckedDialog
from qtviz.gui.widgets.keys import key_name
from qtviz.gui.widgets.table_view import Column, TableView
from qtviz.runs.errors import FileError, SettingError
from qtviz.runs.progress import Progress
from qtviz.session.lessons import TYPICAL


def add_bookmark(app: AppModel, pages: Pages) -> None:
    """Mark the present moment, with all that is on screen, and ask for a note."""
    view, question = present_view(app, pages), "A note; in a lesson, it is the caption:"
    if (note := prompts.text(pages.current, "Bookmark this moment", question)) is not None:
        marks = (*app.contents.notes.bookmarks, Bookmark(note=note, **view))
        _set_bookmarks(app, "add bookmark", marks)


def ask_typical(app: AppModel, pages: Pages) -> None:
    """Ask for the note that says how typical the run on screen is."""
    source, notes = pages.current.source_id, app.contents.notes.typical
    question = "What happens with other seeds or settings? Leave it empty to remove the note."
    if (text := prompts.text(pages.current, TYPICAL, question, notes.get(source, ""))) is not None:
        typical = {id_: each for id_, each in {**notes, source: text}.items() if each}
        app.edit("say how typical the run is", lambda now: now.with_notes(typical=typical))


def _position_text(app: AppModel, mark: Bookmark) -> str:
    """In the words of the transport bar."""
    if mark.source in app.contents.runs:
        player = app.player(mark.source)
        return cursor_text(player, min(mark.cursor, player.run.steps))
    return f"Game {mark.game + 1:,}, ply {max(0, mark.cursor - 1):,}"  # a step sets the board up


def _set_bookmarks(app: AppModel, label: str, marks: Sequence[Bookmark]) -> None:
    app.edit(label, lambda contents: contents.with_notes(bookmarks=tuple(marks)))


class BookmarksDialog(QDialog):
    """Picking a bookmark shows it in the window as a student would see it."""

    def __init__(
        self,
        app: AppModel,
        pages: Pages,
        lesson: LessonBar,
        commands: Callable[[], Sequence[Command]],
    ) -> None:
        super().__init__(pages.window())
        self.setWindowTitle("Bookmarks")
        self.resize(820, 380)
        self._app, self._pages, self._lesson, self._commands = app, pages, lesson, commands
        self._view = present_view(app, pages) if pages.current.source_id else None
        """What was on screen before the list was opened."""
        self.list = TableView("Bookmarks")
        self.list.message = f"No bookmarks yet. {key_name('Ctrl+B')} marks the moment on screen."
        self.list.on_row_picked(lesson.show_stop)
        self.buttons = {
            text: button(text, partial(self._with_chosen, act))
            for text, act in {
                "Edit…": self._edit,
                "Retake": self._retake,
                "Earlier": lambda index: self._move(index, index - 1),
                "Later": lambda index: self._move(index, index + 1),
                "Delete": lambda index: self._move(index, None),
            }.items()
        }
        self.buttons["Retake"].setToolTip(
            "Keep its text, but take the moment and view that were on screen when this list opened"
        )
        self.save = button("Save as a lesson…", self._ask_lesson)
        buttons = row(*self.buttons.values(), None, self.save, button("Close", self.accept))
        fill(QVBoxLayout(self), self.list, buttons)
        app.edited.connect(self._show)
        self._show()
        if lesson.isVisible():
            self.list.select_rows([lesson.stop])

    @property
    def _marks(self) -> list[Bookmark]:
        return list(self._app.contents.notes.bookmarks)

    def _show(self) -> None:
        marks, names = self._marks, {id_: s.name for id_, s in self._app.sources().items()}

        def annotate(index: int, note: str) -> None:
            self._replace(index, marks[index], marks[index].model_copy(update={"note": note}))

        columns = [
            Column("Note", lambda index: marks[index].note, edit=annotate),
            Column("In", lambda index: names.get(marks[index].source, ""), 20),
            Column("At", lambda index: _position_text(self._app, marks[index]), 22),
            Column("Heading", lambda index: marks[index].heading, 20),
        ]
        self.list.show_rows(len(marks), columns)
        for each in (*self.buttons.values(), self.save):
            each.setEnabled(bool(marks))
        if not self.list.selected_rows():
            self.list.select_rows([len(marks) - 1])

    def _with_chosen(self, act: Callable[[int], None]) -> None:
        for index in self.list.selected_rows():
            act(index)

    def _edit(self, index: int) -> None:
        from qtviz.gui.shell.stop_editor import StopEditor

        self._lesson.show_stop(index)
        self._lesson.viewer.skip()
        mark = self._marks[index]
        keep = partial(self._replace, index, mark)
        prompts.accepted(StopEditor(self, mark, self._pages.current, self._commands(), keep))

    def _retake(self, index: int) -> None:
        if view := self._view:
            mark, start = self._marks[index], None
            if mark.play_from is not None:  # the stretch keeps its length
                start = max(0, view["cursor"] - (mark.cursor - mark.play_from))
            retaken = mark.model_copy(update={"game": 0, "play_from": start, **view})
            self._replace(index, mark, retaken)

    def _replace(self, index: int, old: Bookmark, new: Bookmark) -> None:
        """An editor can outlast its bookmark, if another document opens meanwhile."""
        marks = self._marks
        if marks[index : index + 1] != [old]:
            return
        marks[index] = new
        _set_bookmarks(self._app, "edit bookmark", marks)
        self._follow(index)

    def _move(self, index: int, to: int | None) -> None:
        marks = self._marks
        mark = marks.pop(index)
        if to is not None:
            to = max(0, min(to, len(marks)))
            marks.insert(to, mark)
        _set_bookmarks(self._app, "delete bookmark" if to is None else "move bookmark", marks)
        self._follow(min(index, len(marks) - 1) if to is None else to)

    def _follow(self, index: int) -> None:
        self.list.select_rows([index])
        if self._lesson.isVisible():
            self._lesson.show_stop(index)

    def _ask_lesson(self) -> None:
        notes, body = self._app.contents.notes, QWidget()
        title = QLineEdit(notes.lesson)
        following = QLineEdit(
            notes.next_lesson, placeholderText="A file in the same folder, if any"
        )
        form = QFormLayout(body)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow("&Title", title)
        form.addRow("&Next lesson", following)

        def check() -> None:
            if not title.text().strip():
                raise SettingError("A lesson needs a title.")

        if prompts.accepted(CheckedDialog(self, "Save as a lesson", "Save…", body, check)):
            name = following.text().strip()
            self._save_lesson(title.text(), name and name.removesuffix(SUFFIX) + SUFFIX)

    def _save_lesson(self, title: str, following: str) -> None:
        lesson = self._app.contents.with_notes(lesson=title, next_lesson=following)
        own = self._app.document.path

        def write(path: Path, progress: Progress) -> None:
            if own and path.resolve() == own.resolve():
                raise FileError(f"{path} is the open document. Give the lesson another name.")
            with locked(path):
                write_file(path, lesson, progress)

        self._app.write(prompts.save_path(self, "Save as a lesson", title, DOCUMENT_KIND), write)
