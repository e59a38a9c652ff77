"""The text of a lesson, which is a document whose bookmarks are visited in order."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import (
    QFrame,
    QHBoxLayout,
    QLabel,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from qtviz.files.store.contents import Bookmark, Question
from qtviz.gui.model.app_model import AppModel
from qtviz.gui.model.commands import Command
from qtviz.gui.model.workspace import is_compact
from qtviz.gui.shell.bookmarks import BookmarkViewer, has_stretch
from qtviz.gui.shell.file_actions import FileActions
from qtviz.gui.shell.pages import Pages
from qtviz.gui.widgets.controls import IconButton, button, fill, row
from qtviz.gui.widgets.error_guard import catches_errors
from qtviz.gui.widgets.text import label, literal
from qtviz.gui.widgets.theme import theme
from qtviz.session.lessons import (
    caption_markup,
    caption_text,
    next_lesson,
    shipped_lessons,
    stop_details,
    verdict,
)

_COLUMN_PIXELS = 330, 440
"""The least and greatest width of the text, when it is beside the panels."""
_PRESENTED_WIDTH = 0.3
"""Its share of the width in presenter mode, where the type grows with the screen."""
_MOST_HEIGHT = 0.33
"""Its share of the height when it is above them."""
_REST_PIXELS = 415
"""The height that it leaves for the panels and the bars around them."""
_UNBOUNDED = 2**24 - 1


def prose(text: str = "", tone: str = "prose") -> QLabel:
    """A wrapping label for a caption, in which only **terms** are markup."""
    result = label("", tone, wrap=True)
    result.setTextFormat(Qt.TextFormat.RichText)
    set_prose(result, text)
    return result


def set_prose(target: QLabel, text: str) -> None:
    target.setText(f"<div style='line-height: 118%'>{caption_markup(text)}</div>")
    target.setAccessibleName(caption_text(text))


@catches_errors
class LessonBar(QFrame):
    """A column beside the panels or, in a small window, a bar above them."""

    turned = Signal()
    """It now belongs beside the panels instead of above them, or the other way round."""

    def __init__(
        self,
        app: AppModel,
        pages: Pages,
        files: FileActions,
        commands: Callable[[], Sequence[Command]],
    ) -> None:
        super().__init__()
        self.setObjectName("lesson")
        self._app, self._pages, self._files, self._commands = app, pages, files, commands
        self.viewer = BookmarkViewer(app, pages)
        self.stop = 0
        self._mark: Bookmark | None = None
        self.beside = self._crowded = False
        self.choices: list[QPushButton] = []
        self._answers: dict[Question, int | None] = {}
        self.title = label("", "muted", wrap=True)
        self.progress = QProgressBar(textVisible=False)
        self.progress.setAccessibleName("Progress through the lesson")
        self.heading = label("", "headline", wrap=True)
        self.caption, self.question, self.answer, self.task = prose(), prose(), prose(), prose()
        self.details = prose(tone="muted")
        self.replay = button("", self._toggle_play)
        self.act = button("", self._act)
        self.more = button("Details", self._show_parts)
        self.more.setCheckable(True)
        self.back = button("Back", lambda: self.turn(-1), help_="Page Up")
        self.onward = button("Next", self._go_on, "primary", "Page Down")
        self._choice_rows = QVBoxLayout()
        self._predict = _card(self.question, self._choice_rows, self.answer)
        self._try = _card(self.task, row(self.act, None))
        self._ahead = label("", "muted", wrap=True)
        self._lay_out()
        self.viewer.played.connect(self._show_parts)
        pages.changed.connect(self._make_room)
        self.hide()

    def begin(self) -> None:
        """Start the document's lesson, if it is one."""
        self.stop, self._answers = 0, {}
        self.leave()
        if self._app.contents.notes.lesson:
            self.turn(0)

    def turn(self, stops: int) -> None:
        """Go forward or back. A stretch plays on arriving, unless a prediction is awaited.

        Going forward from a question first shows its answer.
        """
        if stops > 0 and self._mark and self._awaited(self._mark):
            self._predicted(None)
            return
        self.show_stop(self.stop + stops)
        if (mark := self.viewer.mark) and stops >= 0 and not self._awaited(mark):
            self.viewer.play()
            self._show_parts()

    def show_stop(self, stop: int) -> None:
        notes = self._app.contents.notes
        if not notes.bookmarks:
            self.leave()
            return
        self.stop = max(0, min(stop, len(notes.bookmarks) - 1))
        mark, count = notes.bookmarks[self.stop], len(notes.bookmarks)
        self.title.setText(f"{notes.lesson or 'Bookmarks'}: {self.stop + 1} of {count}")
        self.progress.setRange(0, count)
        self.progress.setValue(self.stop + 1)
        self.heading.setText(mark.heading)
        set_prose(self.caption, mark.note)
        set_prose(self.task, f"**Try it.** {mark.task}")
        set_prose(self.details, stop_details(mark, notes.typical))
        self._mark, self._crowded = mark, False
        self._offer(mark.question)
        self._text.verticalScrollBar().setValue(0)
        self._pages.setMinimumSize(1, 1)  # the panels that are about to go must not grow the window
        self.show()
        self._show_parts()
        self.viewer.visit(mark, early=self._awaited(mark))
        self._pages.setMinimumHeight(0)

    def lay_out(self) -> None:
        """Show the present stop's panels or, outside it, the usual ones. The cursor stays."""
        self.fit()
        self._show_parts()
        self.viewer.lay_out()

    def leave(self) -> None:
        self.hide()
        self._mark, self._crowded = None, False
        self._pages.setMinimumWidth(0)
        self.fit()
        self.viewer.leave()

    def fit(self) -> None:
        """Take the place and the room that suit the window."""
        window = self.window()
        beside = not (is_compact(self) or self._crowded)
        if beside != self.beside:
            self.beside = beside
            self._place_buttons()
            self.turned.emit()
        least, most = _COLUMN_PIXELS
        width = min(max(least, window.width() // 4), most)
        if self._pages.presenting:
            width = round(_PRESENTED_WIDTH * window.width())
        self.setMinimumWidth(width if beside else 0)
        self.setMaximumWidth(width if beside else _UNBOUNDED)
        needed = self._page.heightForWidth(self._text.width() - 12)
        room = min(round(_MOST_HEIGHT * window.height()), window.height() - _REST_PIXELS)
        height = max(0, min(needed, room))
        self._text.setMinimumHeight(0 if beside else height)
        self._text.setMaximumHeight(_UNBOUNDED if beside else height)
        if (parent := self.parentWidget()) and (layout := parent.layout()):
            layout.activate()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            QTimer.singleShot(0, self, self.fit)

    def _make_room(self) -> None:
        """Move above another workspace's panels if they do not fit beside the text."""
        if self.viewer.mark and self.beside:
            self._crowded = self._pages.minimumSizeHint().width() > self._pages.width()
            self.fit()

    def _lay_out(self) -> None:
        self._page, self._text = QWidget(), QScrollArea(widgetResizable=True)
        self._extras = row(self.replay, self.more, None)
        self._words, self._cards, edges = QWidget(), QWidget(), (0, 0, 0, 0)
        parts = self.heading, self.caption, self._extras, self.details
        fill(QVBoxLayout(self._words), *parts, None, margins=edges, spacing=6)
        fill(QVBoxLayout(self._cards), self._predict, self._try, None, margins=edges, spacing=8)
        self._halves = fill(QVBoxLayout(), self._words, self._cards, spacing=12)
        fill(QVBoxLayout(self._page), self._halves, None, self._ahead, margins=(0, 0, 4, 0))
        self._text.setWidget(self._page)
        self._text.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._text.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._page.setObjectName("lesson")
        self._turning = row(self.back, None, self.onward)
        close = IconButton("close", "Leave the lesson", self.leave)
        self._top = fill(QHBoxLayout(), self.title, close, stretch=self.title)
        self._column = fill(
            QVBoxLayout(self), self._top, self.progress, self._text, stretch=self._text
        )
        self._place_buttons()

    def _place_buttons(self) -> None:
        """Back and Next stay in one place from stop to stop."""
        if self.beside:
            self._column.addWidget(self._turning)
        else:
            self._top.insertWidget(1, self._turning)
        direction = QVBoxLayout.Direction
        self._halves.setDirection(direction.TopToBottom if self.beside else direction.LeftToRight)
        for half in (self._words, self._cards):
            self._halves.setStretchFactor(half, int(not self.beside))
        self.progress.setVisible(self.beside)
        self._column.setContentsMargins(*((14, 8, 10, 12) if self.beside else (14, 4, 5, 6)))
        self._column.setSpacing(10 if self.beside else 0)

    def _offer(self, question: Question | None) -> None:
        for each in self.choices:
            each.hide()
            each.deleteLater()
        self.choices = []
        for index, text in enumerate(question.choices if question else ()):
            self.choices.append(_Choice(text, partial(self._predicted, index)))
            self._choice_rows.addWidget(self.choices[-1])
        set_prose(self.question, f"**Predict.** {question.text}" if question else "")

    def _awaited(self, mark: Bookmark) -> bool:
        question = mark.question
        return question is not None and bool(question.choices) and question not in self._answers

    def _predicted(self, choice: int | None) -> None:
        if (mark := self._mark) and mark.question and self._awaited(mark):
            self._answers[mark.question] = choice
            self.viewer.play()
            self._show_parts()
            QTimer.singleShot(0, self, lambda: self._text.ensureWidgetVisible(self.answer, 0, 10))

    def _show_parts(self) -> None:
        """Show those parts that the stop has, and that the student may see by now."""
        if (mark := self._mark) is None:
            return
        notes, question, awaited = self._app.contents.notes, mark.question, self._awaited(mark)
        if question:
            chosen = self._answers.get(question)
            set_prose(self.answer, f"{verdict(question, chosen)} {question.answer}".strip())
            for index, each in enumerate(self.choices):
                right = not awaited and index == question.correct
                each.setProperty("tone", "right" if right else "chosen" * (index == chosen))
                each.style().polish(each)
        last = self.stop == len(notes.bookmarks) - 1
        following = next_lesson(notes, self._files.origin) if last else None
        command, has_details = self._command(), bool(stop_details(mark, notes.typical))
        self.act.setText(literal(command.caption) if command else "")
        self.replay.setText("Skip to the stop" if self.viewer.playing else "Play it again")
        self._ahead.setText(f"Next lesson: {following[0]}" if following else "")
        onward = "Next lesson" if following else "Finish" if last else "Next"
        self.onward.setText("Show the answer" if awaited else onward)
        self.back.setEnabled(self.stop > 0)
        for widget, shown in (
            (self.heading, mark.heading),
            (self.caption, mark.note),
            (self._cards, question or mark.task),
            (self._predict, question),
            (self.answer, not awaited),
            *((each, self.beside or awaited or each.property("tone")) for each in self.choices),
            (self._try, mark.task and not awaited),
            (self.act, command),
            (self._extras, (has_details or has_stretch(mark)) and not awaited),
            (self.replay, has_stretch(mark)),
            (self.more, has_details),
            (self.details, has_details and self.more.isChecked() and not awaited),
            (self._ahead, following),
        ):
            widget.setVisible(bool(shown))
        self.fit()

    def _command(self) -> Command | None:
        action = self._mark.action if self._mark else ""
        return next((each for each in self._commands() if each.text == action), None)

    def _act(self) -> None:
        if (command := self._command()) and command.enabled():
            command.run()

    def _toggle_play(self) -> None:
        self.viewer.skip() if self.viewer.playing else self.viewer.play()
        self._show_parts()

    def _go_on(self) -> None:
        notes = self._app.contents.notes
        if self.stop < len(notes.bookmarks) - 1 or (self._mark and self._awaited(self._mark)):
            self.turn(1)
        elif (following := next_lesson(notes, self._files.origin)) is None:
            self.leave()
        elif following in shipped_lessons().items():
            self._files.open_copy(following[1], following[0])
        else:
            self._files.open([following[1]])


class _Choice(QPushButton):
    """A button whose text wraps."""

    def __init__(self, text: str, clicked: Callable[[], object]) -> None:
        super().__init__(autoDefault=False)
        self.setObjectName("choice")
        self.setAccessibleName(caption_text(text))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        words = prose(text, "")
        words.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._layout = fill(QVBoxLayout(self), words, margins=(10, 6, 10, 3))
        policy = self.sizePolicy()
        policy.setVerticalPolicy(policy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        self.clicked.connect(lambda: clicked())


def _card(*parts: QWidget | QVBoxLayout) -> QFrame:
    card = QFrame()
    card.setObjectName("banner")
    fill(QVBoxLayout(card), *parts, margins=(14, 8, 8, 8), spacing=round(6 * theme().scale))
    return card
