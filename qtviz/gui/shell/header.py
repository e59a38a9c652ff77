"""The bar above every workspace: its tabs, the source that it shows, and Start."""

from collections.abc import Mapping

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QIcon, QResizeEvent
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QSizePolicy, QTabBar, QWidget

from qtviz.gui.model.app_model import AppModel
from qtviz.gui.model.commands import Command
from qtviz.gui.model.workspace import is_compact
from qtviz.gui.shell.pages import PAGES, Pages
from qtviz.gui.widgets.controls import Choice, IconButton, button, fill, icon
from qtviz.gui.widgets.error_guard import catches_errors
from qtviz.gui.widgets.theme import theme
from qtviz.session.lessons import TYPICAL

_COMPACT_WIDTH = 800
"""What it needs without its optional parts, which must not keep the window from shrinking."""
_ROOMY_WIDTH = 1300
_BUTTONS = {"Set up a run…": "tune-variant", "Change settings now…": "pencil-outline"}
_OPTIONAL_BUTTONS = {
    "Open…": "folder-open-outline",
    "Save": "content-save-outline",
    "Find an action…": "magnify",
}


@catches_errors
class Header(QWidget):
    def __init__(self, app: AppModel, pages: Pages, commands: Mapping[str, Command]) -> None:
        super().__init__()
        self._app, self._pages, self._commands = app, pages, commands
        self.tabs = QTabBar(expanding=False, usesScrollButtons=False)
        self.tabs.setObjectName("workspaces")
        self.tabs.setAccessibleName("Workspaces")
        self.tabs.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for page in PAGES.values():
            self.tabs.addTab(page.title)
        self.tabs.currentChanged.connect(lambda index: pages.switch_to(list(PAGES)[index]))
        self.sources = Choice("The run or file to show", (), lambda: app.show(self.sources.value))
        self.sources.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.sources.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.sources.setMaximumWidth(520)
        start = commands["Start a live run"]
        self.start = button("", start.run, "primary", start.caption)
        self.buttons = {
            text: IconButton(glyph, commands[text].caption, commands[text].run, size=18)
            for text, glyph in (_BUTTONS | _OPTIONAL_BUTTONS).items()
        }
        layout = fill(QHBoxLayout(self), self.tabs, None, margins=(0, 0, 0, 4), spacing=3)
        layout.addWidget(self.sources, 20)
        self.typical = button("", commands[TYPICAL].run, "link", TYPICAL)
        self.typical.setAccessibleName(TYPICAL)
        layout.addWidget(self.typical)
        layout.addSpacing(6)
        for widget in (self.start, *self.buttons.values()):
            layout.addWidget(widget)
        self.setMinimumWidth(_COMPACT_WIDTH)
        self.restyle()

    def follow(self) -> None:
        page = PAGES[self._pages.key]
        with QSignalBlocker(self.tabs):
            self.tabs.setCurrentIndex(list(PAGES).index(self._pages.key))
        sources = self._app.sources(page.kinds)
        self.sources.offer({id_: source.name for id_, source in sources.items()})
        self.sources.choose(self._pages.current.source_id)
        self.sources.setVisible(bool(sources))
        self.start.setText(page.start)
        self.typical.setVisible(bool(self._commands[TYPICAL].enabled()))
        for text, each in self.buttons.items():
            each.setEnabled(bool(self._commands[text].enabled()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        """In a small window, the source's name needs the room more."""
        self.typical.setText(TYPICAL if self.width() > _ROOMY_WIDTH else "Typical?")
        for text in _OPTIONAL_BUTTONS:
            self.buttons[text].setVisible(not is_compact(self))
        if self.tabs.tabIcon(0).isNull() != is_compact(self):
            self.restyle()

    def restyle(self) -> None:
        self.tabs.setIconSize(QSize(16, 16) * theme().scale)
        for index, page in enumerate(PAGES.values()):
            glyph = QIcon() if is_compact(self) else icon(page.glyph, theme().accent)
            self.tabs.setTabIcon(index, glyph)
