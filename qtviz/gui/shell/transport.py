"""The bar under every workspace: play, step, speed and the timeline."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QHBoxLayout, QMenu, QToolButton, QWidget, QWidgetAction

from qtviz.files.store.contents import Bookmark
from qtviz.gui.model.commands import Command
from qtviz.gui.model.player import MAX_SPEED, SPEEDS, Player
from qtviz.gui.shell.timeline import Timeline, cursor_text
from qtviz.gui.widgets.controls import Choice, IconButton, button, checkbox, fill
from qtviz.gui.widgets.events import event_style
from qtviz.gui.widgets.legend import draw_symbol
from qtviz.gui.widgets.painting import RIGHT
from qtviz.gui.widgets.text import label
from qtviz.gui.widgets.theme import theme
from qtviz.runs.game import EventKind

_STEPPING = {
    "Go to the start": "page-first",
    "Previous event": "chevron-double-left",
    "Step back": "chevron-left",
    "Play or pause": "play",
    "Step forward": "chevron-right",
    "Next event": "chevron-double-right",
    "Go to the end": "page-last",
}
_MARKING = {"Bookmark this moment…": "bookmark-plus-outline", "Fork here…": "source-branch"}
_SPEED_NAMES = {1: "Real time", MAX_SPEED: "Flat out"}


class Transport(QWidget):
    def __init__(self, commands: Mapping[str, Command]) -> None:
        super().__init__()
        self.player: Player | None = None
        self._commands = commands
        self.buttons = {
            text: IconButton(glyph, commands[text].caption, commands[text].run, size=20)
            for text, glyph in (_STEPPING | _MARKING).items()
        }
        speeds = {speed: _SPEED_NAMES.get(speed, f"{speed}×") for speed in SPEEDS}
        self.speed = Choice("Speed", speeds, self._speed_chosen)
        self.timeline = Timeline()
        self.position = label()
        self.position.setAlignment(RIGHT)
        self.live = button("Back to live", commands["Go to the end"].run, "primary")
        self.events = IconButton("flag-variant-outline", "Events to jump to or pause on", size=20)
        self.events.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.events.setMenu(QMenu(self))
        self.events.menu().aboutToShow.connect(self._fill_events)
        stepping = [self.buttons[text] for text in _STEPPING]
        layout = fill(QHBoxLayout(self), *stepping, margins=(0, 2, 0, 2), spacing=1)
        for widget in (self.speed, self.timeline, self.live, self.position, self.events):
            layout.addSpacing(10)
            layout.addWidget(widget)
        for text in _MARKING:
            layout.addWidget(self.buttons[text])
        self._playing = False
        self.restyle()

    def bind(self, player: Player | None, bookmarks: list[Bookmark]) -> None:
        if player is not self.player:
            if self.player:
                self.player.moved.disconnect(self._show_position)
                self.player.state_changed.disconnect(self._show_state)
            if player:
                player.moved.connect(self._show_position)
                player.state_changed.connect(self._show_state)
        self.player = self.timeline.player = player
        self.timeline.bookmarks = bookmarks
        self.setVisible(player is not None)
        self._show_state()

    def restyle(self) -> None:
        self.position.setFixedWidth(round(175 * theme().scale))

    def _show_state(self) -> None:
        if (player := self.player) is None:
            return
        if player.playing != self._playing:
            self._playing = player.playing
            caption = self._commands["Play or pause"].caption
            self.buttons["Play or pause"].set_icon("pause" if player.playing else "play", caption)
        for text in _MARKING:
            self.buttons[text].setEnabled(bool(self._commands[text].enabled()))
        self.events.setEnabled(bool(player.game.events))
        self.speed.choose(player.speed)
        self.live.setVisible(player.detached)
        self._show_position()

    def _show_position(self) -> None:
        if player := self.player:
            self.position.setText(cursor_text(player, player.cursor))
            self.timeline.update()

    def _speed_chosen(self) -> None:
        if self.player:
            self.player.set_speed(self.speed.value)

    def _fill_events(self) -> None:
        menu = self.events.menu()
        menu.clear()
        if (player := self.player) is None:
            return
        for title, kinds in (("Mark and jump to", player.jump_to), ("Pause on", player.pause_on)):
            menu.addSeparator()
            menu.addAction(title).setEnabled(False)
            for kind, event in enumerate(player.game.events):
                box = checkbox(
                    event.label, partial(self._toggle, kinds, kind), checked=kind in kinds
                )
                box.setIcon(_symbol(event))
                box.setStyleSheet("padding: 3px 10px")
                action = QWidgetAction(menu)
                action.setDefaultWidget(box)
                menu.addAction(action)

    def _toggle(self, kinds: set[int], kind: int) -> None:
        kinds ^= {kind}
        self.timeline.update()


def _symbol(event: EventKind) -> QIcon:
    pixmap = QPixmap(32, 32)
    pixmap.fill(Qt.GlobalColor.transparent)
    colour, shape = event_style(event)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        draw_symbol(painter, shape, colour, QPointF(16, 16), 9)
    return QIcon(pixmap)
