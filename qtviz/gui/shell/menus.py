"""Turns the table of commands into menus, keys, the palette and the key list."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import get_args

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QDialog, QLineEdit, QMainWindow, QMenu, QVBoxLayout

from qtviz.gui.model.commands import Command, Menu
from qtviz.gui.model.prompts import accepted
from qtviz.gui.widgets.controls import fill
from qtviz.gui.widgets.error_guard import catches_errors
from qtviz.gui.widgets.keys import key_name
from qtviz.gui.widgets.table_view import Column, TableView
from qtviz.gui.widgets.text import literal
from qtviz.gui.widgets.theme import theme
from qtviz.runs.errors import QtvizError

_MNEMONICS = {"Export": "E&xport"}


class Menus(QObject):
    refused = Signal(object)
    """The error with which a command says why it cannot be carried out."""

    def __init__(self, window: QMainWindow) -> None:
        super().__init__(window)
        self.commands: Sequence[Command] = ()
        self._window = window
        self._actions: dict[Command, QAction] = {}
        self._menus: dict[Menu, QMenu] = {
            name: window.menuBar().addMenu(_MNEMONICS.get(name, f"&{name}"))
            for name in get_args(Menu)
        }
        for menu in self._menus.values():
            menu.aboutToShow.connect(self._show_states)
            menu.aboutToHide.connect(self._enable_all)

    def install(self, commands: Iterable[Command]) -> None:
        for action in self._actions.values():
            self._window.removeAction(action)
            action.deleteLater()
        for menu in self._menus.values():
            menu.clear()
        self.commands = list(commands)
        self._actions = {command: self._add(command) for command in self.commands}
        for menu in self._menus.values():
            menu.menuAction().setVisible(not menu.isEmpty())

    def _add(self, command: Command) -> QAction:
        action = QAction(literal(command.text), self, checkable=command.checked is not None)
        action.setShortcuts([QKeySequence(keys) for keys in command.keys])
        action.triggered.connect(partial(self._trigger, command))
        if command.starts_group:
            self._menus[command.menu].addSeparator()
        self._menus[command.menu].addAction(action)
        self._window.addAction(action)  # keys must work while presenting, without the menu bar
        return action

    def _trigger(self, command: Command, _: bool = False) -> None:
        try:
            _run(command)
        except QtvizError as error:
            self.refused.emit(error)

    def _show_states(self) -> None:
        for command, action in self._actions.items():
            action.setEnabled(bool(command.enabled()))
            action.setChecked(bool(command.checked and command.checked()))

    def _enable_all(self) -> None:
        """Outside a menu, a command is asked whether it is enabled when its key is pressed."""
        for action in self._actions.values():
            action.setEnabled(True)


def _run(command: Command) -> None:
    if command.enabled():
        command.run()


@catches_errors
class Palette(QDialog):
    """Type a few letters of any action, and press Enter. With `keyed`, it is the key list."""

    def __init__(self, window: QMainWindow, commands: Sequence[Command], *, keyed: bool) -> None:
        super().__init__(window)
        self.setWindowTitle("Keys" if keyed else "Find an action")
        self.resize(round(560 * theme().scale), 560 if keyed else 400)
        self.chosen: Command | None = None
        self._all = [each for each in commands if (each.keys if keyed else each.enabled())]
        self.found: list[Command] = []
        self.search = QLineEdit(placeholderText="Type to search")
        self.search.setAccessibleName("Search")
        self.search.installEventFilter(self)
        self.search.textChanged.connect(self._filter)
        self.search.returnPressed.connect(self._choose)
        self.list = TableView("Actions")
        self.list.message = "No action has those words."
        self.list.activated.connect(self._choose)
        fill(QVBoxLayout(self), self.search, self.list)
        self._filter("")

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        arrows = (Qt.Key.Key_Up, Qt.Key.Key_Down)
        if isinstance(event, QKeyEvent) and event.key() in arrows:
            return QApplication.sendEvent(self.list, event)
        return False

    def _filter(self, query: str) -> None:
        words = query.casefold().split()
        self.found = found = [
            each
            for each in self._all
            if all(w in f"{each.menu} {each.text}".casefold() for w in words)
        ]
        keys = [", ".join(map(key_name, each.keys)) for each in found]
        columns = [
            Column("Menu", lambda row: found[row].menu, 10, colour=lambda _: theme().muted),
            Column("Action", lambda row: found[row].text),
            Column("Keys", lambda row: keys[row], 17, colour=lambda _: theme().muted),
        ]
        self.list.show_rows(len(found), columns)
        self.list.select_rows([0])

    def _choose(self) -> None:
        if rows := self.list.selected_rows():
            self.chosen = self.found[rows[0]]
            self.accept()


def find_action(window: QMainWindow, commands: Sequence[Command], *, keyed: bool = False) -> None:
    palette = Palette(window, commands, keyed=keyed)
    if accepted(palette) and palette.chosen:
        _run(palette.chosen)
