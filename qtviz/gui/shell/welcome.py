"""What a first launch shows above the demo: what this is, and three ways to begin."""

from functools import partial

from PySide6.QtWidgets import QFrame, QHBoxLayout, QMenu, QVBoxLayout

from qtviz.gui.model.app_model import AppModel
from qtviz.gui.model.prompts import preferences
from qtviz.gui.shell.file_actions import FileActions
from qtviz.gui.shell.lesson import prose
from qtviz.gui.widgets.controls import IconButton, button, fill, row
from qtviz.gui.widgets.text import label, literal
from qtviz.session.lessons import shipped_lessons

_INTRODUCTION = (
    "Two teams of bots score by holding locations, and the one with the **prize** pays most. The "
    "**blue team learns** by trial and error, and saves what it learns as **cases**. When the "
    "prize moves, blue **retrieves** the case that fits (▼ in Score) and recovers."
)


class Welcome(QFrame):
    """It blocks nothing, and goes away when anything is opened or started."""

    def __init__(self, app: AppModel, files: FileActions, *, remembering: bool) -> None:
        super().__init__()
        self.setObjectName("banner")
        self._app, self._remembering, self._sources = app, remembering, 0
        app.edited.connect(self._give_way)
        menu = QMenu(self)
        for number, (title, path) in enumerate(shipped_lessons().items(), start=1):
            menu.addAction(literal(f"{number}. {title}"), partial(files.open_copy, path, title))
        self.start = button("Start here", menu.actions()[0].trigger, "primary", "The first lesson")
        self.lessons = button("Lessons", lambda: None)
        self.lessons.setMenu(menu)
        self.own = button("Open your own…", files.ask_open, help_="Q-tables, PGN or .qtviz files")
        self.dismiss = IconButton("close", "Dismiss. Help has it again", self.hide)
        self.text = prose(_INTRODUCTION)
        headline = label("See how case-based learners think", "headline")
        buttons = row(self.start, self.lessons, self.own, self.dismiss)
        top = fill(QHBoxLayout(), headline, None, buttons)
        fill(QVBoxLayout(self), top, self.text, margins=(16, 8, 8, 8), spacing=6)
        self.hide()

    @property
    def seen(self) -> bool:
        return self._remembering and preferences().contains("welcomed")

    def greet(self) -> None:
        self._sources = len(self._app.sources())
        self.show()
        if self._remembering:
            preferences().setValue("welcomed", True)

    def _give_way(self) -> None:
        if len(self._app.sources()) != self._sources:
            self.hide()
