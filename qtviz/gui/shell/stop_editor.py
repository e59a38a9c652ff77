"""The form in which an author writes one stop of a lesson."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtWidgets import (
    QFormLayout,
    QLineEdit,
    QPlainTextEdit,
    QSpinBox,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from qtviz.files.store.contents import Bookmark, Question
from qtviz.gui.model import prompts
from qtviz.gui.model.commands import Command
from qtviz.gui.model.workspace import Workspace
from qtviz.gui.shell.point_picker import PointPicker
from qtviz.gui.shell.pointers import describe
from qtviz.gui.widgets.controls import Choice, button, fill, row
from qtviz.gui.widgets.dialog import CheckedDialog
from qtviz.gui.widgets.table_view import Column, TableView
from qtviz.runs.errors import SettingError

_ACTION_MENUS = ("Run", "Go", "Workspace")


class StopEditor(CheckedDialog):
    """The workspace must be showing the bookmark, so that the author can point at it."""

    def __init__(
        self,
        parent: QWidget,
        mark: Bookmark,
        workspace: Workspace,
        commands: Sequence[Command],
        keep: Callable[[Bookmark], object],
    ) -> None:
        self._mark, self._workspace, self._pointers = mark, workspace, list(mark.pointers)
        question = mark.question or Question(text="", choices=())
        self.heading = QLineEdit(mark.heading)
        self.caption = _text_box(mark.note, "Put **two stars** around a term to make it bold.")
        self.details = _text_box(mark.details, "Seeds, indices and how typical this is")
        steps = 0 if mark.play_from is None else max(0, mark.cursor - mark.play_from)
        self.stretch = QSpinBox(maximum=min(mark.cursor, 2**31 - 1))
        self.stretch.setSpecialValueText("Nothing")
        self.stretch.setValue(min(steps, self.stretch.maximum()))
        self.stretch.setSuffix(
            f" {workspace.player.game.step_name if workspace.player else 'step'}s"
        )
        self.question = QLineEdit(question.text)
        self.choices = _text_box("\n".join(question.choices), "One on each line")
        self.correct = Choice("The right choice")
        self.choices.textChanged.connect(self._offer_choices)
        self._offer_choices()
        self.correct.choose(question.correct)
        self.answer = _text_box(question.answer, "Shown once the student has chosen")
        self.task = _text_box(mark.task, "Such as a fork, a slider or an edit")
        offered = [each.text for each in commands if each.menu in _ACTION_MENUS]
        self.action = Choice(
            "Its button", {"": "None"} | {t: t for t in [*offered, mark.action] if t}
        )
        self.action.choose(mark.action)
        self.pointers = TableView("Pointers")
        self.pointers.message = "Point at the part of the picture that the caption means."
        self.tabs = QTabWidget(documentMode=True)
        caption = {"&Heading": self.heading, "&Caption": self.caption, "&Details": self.details}
        self.tabs.addTab(_form(caption | {"&Play first": self.stretch}), "Text")
        self.tabs.addTab(self._pointers_page(), "Point")
        asked = {"&Question": self.question, "C&hoices": self.choices, "&Right": self.correct}
        self.tabs.addTab(_form(asked | {"&Answer": self.answer}), "Predict")
        self.tabs.addTab(_form({"&Task": self.task, "&Button": self.action}), "Try")
        super().__init__(parent, "Edit the stop", "Keep", self.tabs, lambda: keep(self._edited()))
        self.resize(620, 420)
        self.caption.setFocus()
        self._show_pointers()

    def _pointers_page(self) -> QWidget:
        page = QWidget()
        buttons = row(
            button("Point in the window…", self._point),
            button("Label…", self._ask_label),
            button("Remove", self._remove),
            None,
        )
        fill(QVBoxLayout(page), self.pointers, buttons, margins=(0, 8, 0, 0))
        return page

    def _show_pointers(self) -> None:
        pointers = self._pointers
        columns = [
            Column("Part", lambda index: describe(pointers[index])),
            Column("Label", lambda index: pointers[index].label, edit=self._label),
        ]
        self.pointers.show_rows(len(pointers), columns)
        if not self.pointers.selected_rows():
            self.pointers.select_rows([len(pointers) - 1])

    def _point(self) -> None:
        picker = PointPicker(self, self._workspace)
        if prompts.accepted(picker) and picker.pointer:
            self._pointers.append(picker.pointer)
            self.pointers.select_rows([])
            self._show_pointers()

    def _ask_label(self) -> None:
        for index in self.pointers.selected_rows():
            text = prompts.text(self, "Label", "A few words:", self._pointers[index].label)
            if text is not None:
                self._label(index, text)

    def _label(self, index: int, text: str) -> None:
        self._pointers[index] = self._pointers[index].model_copy(update={"label": text})
        self._show_pointers()

    def _remove(self) -> None:
        for index in self.pointers.selected_rows():
            del self._pointers[index]
        self._show_pointers()

    @property
    def _choices(self) -> tuple[str, ...]:
        return tuple(filter(None, map(str.strip, self.choices.toPlainText().splitlines())))

    def _offer_choices(self) -> None:
        self.correct.offer(dict([(None, "No choice is the right one"), *enumerate(self._choices)]))

    def _edited(self) -> Bookmark:
        text, choices, answer = self.question.text(), self._choices, self.answer.toPlainText()
        asked = text or choices or answer
        if asked and not (text and len(choices) > 1):
            raise SettingError("A prediction needs a question and at least two choices.")
        if self.action.value and not self.task.toPlainText():
            raise SettingError("The button on the Try tab needs a task to go with it.")
        question = Question(text=text, choices=choices, correct=self.correct.value, answer=answer)
        values: dict[str, Any] = {
            "heading": self.heading.text(),
            "note": self.caption.toPlainText(),
            "details": self.details.toPlainText(),
            "play_from": self._mark.cursor - steps if (steps := self.stretch.value()) else None,
            "pointers": tuple(self._pointers),
            "question": question if asked else None,
            "task": self.task.toPlainText(),
            "action": self.action.value,
        }
        return self._mark.model_copy(update=values)


def _text_box(text: str, hint: str) -> QPlainTextEdit:
    box = QPlainTextEdit(placeholderText=hint, tabChangesFocus=True)
    box.setPlainText(text)
    return box


def _form(fields: dict[str, QWidget]) -> QWidget:
    page = QWidget()
    form = QFormLayout(page)
    form.setContentsMargins(0, 8, 0, 0)
    for title, field in fields.items():
        field.setAccessibleName(title.replace("&", ""))
        if isinstance(field, Choice):  # a long choice must not widen the dialog
            field.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        form.addRow(title, field)
    return page
