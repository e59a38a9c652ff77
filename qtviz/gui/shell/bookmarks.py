"""Bookmarks with notes, and turning them into a lesson."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QDialog, QVBoxLayout, QWidget

from qtviz.files.store.contents import Bookmark
from qtviz.files.store.writer import locked, write_file
from qtviz.gui.model import prompts
from qtviz.gui.model.app_model import AppModel
from qtviz.gui.shell.file_actions import DOCUMENT_KIND
from qtviz.gui.shell.pages import PAGES, Pages, home_of
from qtviz.gui.shell.timeline import cursor_text
from qtviz.gui.widgets.controls import button, fill, row
from qtviz.gui.widgets.keys import key_name
from qtviz.gui.widgets.table_view import Column, TableView
from qtviz.runs.errors import FileError
from qtviz.runs.progress import Progress
from qtviz.runs.run import Run


def add_bookmark(app: AppModel, pages: Pages) -> None:
    """Mark the present moment, with its selection and panels, and ask for a note."""
    workspace = pages.current
    panels = tuple(key for key, panel in workspace.panels.items() if panel.in_front)
    few = len(panels) <= len(workspace.presented)
    mark, selected = workspace.bookmark(), app.selection.within(workspace.source_id)
    question = "A note; in a lesson, it is the caption:"
    if (note := prompts.text(workspace, "Bookmark this moment", question)) is not None:
        view = {"workspace": pages.key, "panels": panels if few else ()}
        selection = {"cases": tuple(sorted(selected.cases)), "state": selected.state}
        mark = mark.model_copy(update={"note": note, **view, **selection})
        _set_bookmarks(app, "add bookmark", (*app.contents.notes.bookmarks, mark))


def visit(app: AppModel, pages: Pages, mark: Bookmark) -> None:
    if (source := app.sources().get(mark.source)) is None:
        return
    states = len(source.about.get("cases", {}).get("states", ())) if isinstance(source, Run) else 0
    state = mark.state if mark.state in range(states) else None
    app.selection.select(mark.source, cases=frozenset(mark.cases), state=state)
    app.show(mark.source)
    fits = mark.workspace in PAGES and mark.source in app.sources(PAGES[mark.workspace].kinds)
    pages.switch_to(mark.workspace if fits else home_of(source)).visit(mark)


def _position_text(app: AppModel, mark: Bookmark) -> str:
    """In the words of the transport bar."""
    if mark.source in app.contents.runs:
        player = app.player(mark.source)
        return cursor_text(player, min(mark.cursor, player.run.steps))
    return f"Game {mark.game + 1:,}, ply {max(0, mark.cursor - 1):,}"  # a step sets the board up


def _set_bookmarks(app: AppModel, label: str, marks: Sequence[Bookmark]) -> None:
    app.edit(label, lambda contents: contents.with_notes(bookmarks=tuple(marks)))


class BookmarksDialog(QDialog):
    def __init__(self, parent: QWidget, app: AppModel, pages: Pages) -> None:
        super().__init__(parent)
        self.setWindowTitle("Bookmarks")
        self.resize(760, 380)
        self._app = app
        self.list = TableView("Bookmarks")
        self.list.message = f"No bookmarks yet. {key_name('Ctrl+B')} marks the moment on screen."
        self.list.on_row_picked(lambda index: visit(app, pages, self._marks[index]))
        self.buttons = {
            text: button(text, partial(self._with_chosen, act))
            for text, act in {
                "Edit note…": self._ask_note,
                "Earlier": lambda index: self._move(index, index - 1),
                "Later": lambda index: self._move(index, index + 1),
                "Delete": lambda index: self._move(index, None),
            }.items()
        }
        self.save = button("Save as a lesson…", self._save_lesson)
        buttons = row(*self.buttons.values(), None, self.save, button("Close", self.accept))
        fill(QVBoxLayout(self), self.list, buttons)
        app.edited.connect(self._show)
        self._show()

    @property
    def _marks(self) -> list[Bookmark]:
        return list(self._app.contents.notes.bookmarks)

    def _show(self) -> None:
        marks, names = self._marks, {id_: s.name for id_, s in self._app.sources().items()}
        columns = [
            Column("Note", lambda index: marks[index].note, edit=self._annotate),
            Column("In", lambda index: names.get(marks[index].source, ""), 24),
            Column("At", lambda index: _position_text(self._app, marks[index]), 22),
        ]
        self.list.show_rows(len(marks), columns)
        for each in (*self.buttons.values(), self.save):
            each.setEnabled(bool(marks))
        if not self.list.selected_rows():
            self.list.select_rows([len(marks) - 1])

    def _with_chosen(self, act: Callable[[int], None]) -> None:
        for index in self.list.selected_rows():
            act(index)

    def _ask_note(self, index: int) -> None:
        if (note := prompts.text(self, "Edit note", "Note:", self._marks[index].note)) is not None:
            self._annotate(index, note)

    def _annotate(self, index: int, note: str) -> None:
        marks = self._marks
        marks[index] = marks[index].model_copy(update={"note": note})
        _set_bookmarks(self._app, "edit bookmark", marks)

    def _move(self, index: int, to: int | None) -> None:
        marks = self._marks
        mark = marks.pop(index)
        if to is not None:
            to = max(0, min(to, len(marks)))
            marks.insert(to, mark)
        _set_bookmarks(self._app, "delete bookmark" if to is None else "move bookmark", marks)
        self.list.select_rows([index if to is None else to])

    def _save_lesson(self) -> None:
        if not (title := prompts.text(self, "Save as a lesson", "The lesson's title:")):
            return
        lesson, own = self._app.contents.with_notes(lesson=title), self._app.document.path

        def write(path: Path, progress: Progress) -> None:
            if own and path.resolve() == own.resolve():
                raise FileError(f"{path} is the open document. Give the lesson another name.")
            with locked(path):
                write_file(path, lesson, progress)

        self._app.write(prompts.save_path(self, "Save as a lesson", title, DOCUMENT_KIND), write)
