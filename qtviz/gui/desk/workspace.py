"""A workspace: docked panels that show one source at its player's cursor."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import ClassVar

from PySide6.QtCore import QEvent, QObject, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QAbstractScrollArea,
    QDockWidget,
    QHBoxLayout,
    QMainWindow,
    QVBoxLayout,
    QWidget,
)

from qtviz.files.store.contents import Bookmark
from qtviz.gui.desk.commands import Command
from qtviz.gui.desk.desk import Desk, Source
from qtviz.gui.desk.player import Player
from qtviz.gui.widgets.controls import IconButton
from qtviz.gui.widgets.flow import FlowLayout
from qtviz.gui.widgets.shielding import shielded
from qtviz.gui.widgets.text import Explanation, label
from qtviz.runs.errors import SettingError
from qtviz.runs.run import Run

_CLICKS = (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonRelease)
_ROOMY = QSize(1140, 620)


def is_cramped(widget: QWidget) -> bool:
    """Whether its window is as small as one on a 1080p screen at 200%."""
    size = widget.window().size()
    return size.expandedTo(_ROOMY) != size


@shielded
class Panel(QDockWidget):
    """Subclasses implement `refresh`. Its key names it in layouts, lessons and `qtviz figure`."""

    def __init__(
        self,
        workspace: Workspace,
        key: str,
        title: str,
        view: QWidget | None = None,
        *,
        corner: Sequence[QWidget] = (),
        tools: Sequence[QWidget] = (),
        figure: QWidget | None = None,
    ) -> None:
        """Without a view it is an empty frame, until `furnish` is called."""
        super().__init__(title, workspace)
        self.setObjectName(key)
        self.key = key
        self.stale = True
        self.in_front = False
        self.workspace = workspace
        self.visibilityChanged.connect(self._come_forward)
        workspace.panels[key] = self
        if view is not None:
            self.furnish(view, corner=corner, tools=tools, figure=figure)

    def furnish(
        self,
        view: QWidget,
        *,
        corner: Sequence[QWidget] = (),
        tools: Sequence[QWidget] = (),
        figure: QWidget | None = None,
    ) -> None:
        """A control or two fit in the `corner` of the title bar; `tools` get a row that wraps.

        `figure` is the part of the view that is exported, if not all of it.
        """
        self.figure = figure or view
        self.setTitleBarWidget(self._title_bar(self.windowTitle(), corner))
        body = QWidget()
        body.setObjectName("panelBody")
        column = QVBoxLayout(body)
        column.setContentsMargins(2, 0, 2, 4)
        column.setSpacing(3)
        if tools:
            inset = QVBoxLayout()
            inset.setContentsMargins(8, 0, 8, 0)
            column.addLayout(inset)
            inset.addLayout(FlowLayout(*tools))
        column.addWidget(view, 1)
        self.setWidget(body)
        for area in body.findChildren(QAbstractScrollArea):
            area.viewport().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """A click must not act on a picture of a run or a study that has gone."""
        if self.stale and event.type() in _CLICKS and self.workspace.has_something:
            self.stale = False
            self.refresh()
        return False

    def refresh(self) -> None:
        """Show the workspace's present state, in a few milliseconds, from what is at hand.

        It is called only while the panel can be seen and the workspace has something to show: after
        the cursor, the document, the selection or the theme changed, and after `invalidate`.
        """

    def invalidate(self) -> None:
        """Ask for a `refresh` soon."""
        self.stale = True
        self.workspace.schedule()

    def bring_forward(self) -> None:
        if self.workspace.dockWidgetArea(self) == Qt.DockWidgetArea.NoDockWidgetArea:
            self.workspace.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self)
        self.show()
        self.raise_()

    def _come_forward(self, visible: bool) -> None:
        self.in_front = visible
        self.workspace.schedule()

    def _title_bar(self, title: str, corner: Sequence[QWidget]) -> QWidget:
        bar = QWidget()
        bar.setObjectName("panelTitle")
        layout = QHBoxLayout(bar)
        layout.setContentsMargins(10, 3, 4, 1)
        layout.setSpacing(3)
        layout.addWidget(label(title, "title"), 1)
        export = IconButton("tray-arrow-down", f"Export {title}…", self._ask_export, size=14)
        for widget in (*corner, export, IconButton("close", f"Hide {title}", self.close, size=14)):
            layout.addWidget(widget)
        return bar

    def _ask_export(self) -> None:
        self.workspace.export_requested.emit(self)


@shielded
class Workspace(QMainWindow):
    """Subclasses make their panels in `__init__` and place them in `arrange`."""

    presented: ClassVar[tuple[str, ...]] = ()
    """The few panels that presenter mode keeps."""

    player_changed = Signal()
    export_requested = Signal(object)

    def __init__(self, desk: Desk, kinds: tuple[str, ...]) -> None:
        """`kinds` are the kinds of source that it shows; with none, it needs no source."""
        super().__init__()
        self.setWindowFlags(Qt.WindowType.Widget)
        self.setDockNestingEnabled(True)
        self.setAnimated(False)
        self.desk, self.kinds = desk, kinds
        self.panels: dict[str, Panel] = {}
        self.source_id = ""
        self.player: Player | None = None
        self._document = desk.document
        self._turn = 0
        self._timer = QTimer(self, singleShot=True, interval=0)
        self._timer.timeout.connect(self._refresh_one)
        desk.edited.connect(self.follow_desk)
        desk.selection.changed.connect(self.invalidate)

    def arrange(self) -> None:
        """Dock every panel in its default place, at sizes that suit the present size."""
        raise NotImplementedError

    def sufficient(self) -> tuple[str, ...]:
        """The only panels with anything to say about the present source, if those are few."""
        return ()

    def purpose(self) -> str:
        """Names the layout that the present source needs, if `arrange` has several."""
        return ""

    def commands(self) -> list[Command]:
        """Its own actions, which apply while it is in front."""
        return []

    def start_run(self) -> None:
        """Start something live, with no questions asked."""
        raise NotImplementedError

    def set_up_run(self) -> None:
        """Ask for settings, then start."""
        raise NotImplementedError

    def open_source(self, source: Source | None) -> None:
        """Called when another source is to be shown. It must end by calling `use_player`."""
        self.use_player(self.desk.player(source.id) if isinstance(source, Run) else None)

    def prepare(self) -> None:
        """Called before panels refresh, also when it is hidden: the place to drop cached state."""

    def bookmark(self) -> Bookmark:
        """The present moment."""
        return Bookmark(source=self.source_id, cursor=self.player.cursor if self.player else 0)

    def visit(self, mark: Bookmark) -> None:
        """Go to a moment of the present source."""
        if self.player:
            self.player.pause()
            self.player.seek(mark.cursor)

    def step(self, steps: int) -> None:
        if self.player:
            self.player.step(steps)

    def show_game(self, game: int) -> None:
        """Go to the start of a game, counted from 0, or raise `SettingError` if there is none."""
        if self.player:
            last = self.player.run.record.game_at(self.player.run.steps)
            if not 0 <= game <= last:
                raise SettingError(f"There is no game {game + 1}: the last one is {last + 1:,}.")
            self.player.show_game(game)

    def turn_game(self, games: int) -> None:
        """Go to the start of the next or the previous game, if there is one."""
        if player := self.player:
            player.show_game(player.run.record.game_at(player.cursor) + games)

    def shut_down(self) -> None:
        """Called once, before the window closes."""

    @property
    def busy(self) -> bool:
        """Whether a panel that can be seen is still out of date."""
        return self._timer.isActive()

    @property
    def cramped(self) -> bool:
        """Whether `arrange` should put more panels behind tabs."""
        return is_cramped(self)

    @property
    def has_something(self) -> bool:
        return bool(self.source_id or not self.kinds)

    def follow_desk(self) -> None:
        source = self.desk.latest(self.kinds)
        id_ = source.id if source else ""
        if id_ != self.source_id or self._document is not self.desk.document:
            self.source_id, self._document = id_, self.desk.document
            self.open_source(source)
        self.invalidate()

    def use_player(self, player: Player | None) -> None:
        if self.player:
            self.player.moved.disconnect(self.invalidate)
            self.player.animated.disconnect(self.animate)
        self.player = player
        if player:
            player.moved.connect(self.invalidate)
            player.animated.connect(self.animate)
        self.player_changed.emit()
        self.invalidate()

    def animate(self) -> None:
        """Called on every frame in which only the player's `phase` changed."""

    def invalidate(self) -> None:
        """Ask for every panel to be refreshed soon."""
        self.prepare()
        for panel in self.panels.values():
            panel.stale = True
        self.schedule()

    def restyle(self) -> None:
        self.invalidate()

    def schedule(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def undock(self) -> None:
        for panel in self.panels.values():
            self.removeDockWidget(panel)

    def keep_only(self, keys: Sequence[str]) -> None:
        """Show these panels, the first on the left and the rest stacked beside it."""
        self.undock()
        rows = [[self.panels[key]] for key in keys if key in self.panels]
        self.dock(*filter(None, (rows[:1], rows[1:])))
        shares = {each: 2 if isinstance(each.figure, Explanation) else 3 for (each,) in rows[1:]}
        self.share(Qt.Orientation.Vertical, shares)

    def dock(self, *columns: Sequence[Sequence[Panel]]) -> None:
        """Lay out columns, each a list of rows, each a list of panels that share tabs."""
        horizontal, vertical = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
        for column in columns:
            column[0][0].setFloating(False)
            self.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, column[0][0], horizontal)
            column[0][0].show()
        for column in columns:
            for above, row in pairwise(column):
                row[0].setFloating(False)
                self.splitDockWidget(above[0], row[0], vertical)
                row[0].show()
            for first, *behind in column:
                for panel in behind:
                    panel.setFloating(False)
                    self.tabifyDockWidget(first, panel)
                    panel.show()
                first.raise_()
            self.share(vertical, {row[0]: 1 for row in column})
        self.share(horizontal, {column[0][0]: 1 for column in columns})

    def share(self, direction: Qt.Orientation, shares: Mapping[Panel, float]) -> None:
        """Divide the width among columns, or the height within a column, in these proportions."""
        whole = self.width() if direction == Qt.Orientation.Horizontal else self.height()
        sizes = [round(whole * share / sum(shares.values())) for share in shares.values()]
        self.resizeDocks(list(shares), sizes, direction)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.schedule()

    def _refresh_one(self) -> None:
        """One panel per turn of the event loop, in rotation, so that input never waits for all."""
        if not self.has_something:
            return
        panels = list(self.panels.values())
        for offset in range(1, len(panels) + 1):
            panel = panels[(self._turn + offset) % len(panels)]
            if panel.stale and panel.in_front and panel.isVisible():
                self._turn, panel.stale = self._turn + offset, False
                self._timer.start()
                panel.refresh()
                return
