"""A workspace: docked panels that show one source at its player's cursor."""

from __future__ import annotations

from collections.abc import Callable, Container, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QMainWindow, QWidget

from qtviz.files.store.contents import Bookmark
from qtviz.gui.model.app_model import AppModel, Source
from qtviz.gui.model.async_value import AsyncValue
from qtviz.gui.model.commands import Command
from qtviz.gui.model.panel import Panel
from qtviz.gui.model.player import Player
from qtviz.gui.widgets.error_guard import catches_errors
from qtviz.gui.widgets.text import Explanation
from qtviz.runs.errors import SettingError
from qtviz.runs.run import Run

_MIN_FULL_SIZE = QSize(1140, 620)
_MARGINS = 20


class DockColumn(NamedTuple):
    """Widths and heights are proportions."""

    width: int
    rows: dict[str, int]
    """The height of each row, by the space-separated keys of the panels that are its tabs."""

    def without(self, unwanted: Container[str]) -> DockColumn:
        rows = {
            " ".join(key for key in keys.split() if key not in unwanted): height
            for keys, height in self.rows.items()
        }
        return DockColumn(self.width, {keys: height for keys, height in rows.items() if keys})


def is_compact(widget: QWidget) -> bool:
    """Whether its window is as small as one on a 1080p screen at 200%."""
    size = widget.window().size()
    return size.expandedTo(_MIN_FULL_SIZE) != size


def lacks_room(holder: QWidget) -> bool:
    """Whether the workspaces' holder is in a small window, or is as narrow beside a lesson."""
    return is_compact(holder) or holder.width() < _MIN_FULL_SIZE.width() - _MARGINS


@catches_errors
class Workspace(QMainWindow):
    """Subclasses make their panels in `__init__` and place them in `arrange`."""

    presented: ClassVar[tuple[str, ...]] = ()
    """The few panels that presenter mode keeps."""
    comparison: ClassVar[str] = ""
    """The panel that takes the place of the last of those while a branch is shown."""
    successors: ClassVar[Mapping[str, str]] = {}
    """For each panel that a bookmark from an earlier version may name, the one that replaced it."""

    player_changed = Signal()
    export_requested = Signal(object)

    def __init__(self, app: AppModel, kinds: Container[str]) -> None:
        """`kinds` are the kinds of source that it shows; with none, it needs no source."""
        super().__init__()
        self.setWindowFlags(Qt.WindowType.Widget)
        self.setDockNestingEnabled(True)
        self.setAnimated(False)
        self.app, self.kinds = app, kinds
        self.panels: dict[str, Panel] = {}
        self.source_id = ""
        self.player: Player | None = None
        self._document = app.document
        self._async_values: list[AsyncValue[Any]] = []
        self._arranged: set[Panel] = set()
        self._last_refreshed = 0
        self._timer = QTimer(self, singleShot=True, interval=0)
        self._timer.timeout.connect(self._refresh_one)
        app.edited.connect(self.follow_app)
        app.played.connect(self._follow_play)
        app.selection.changed.connect(self.invalidate)

    def arrange(self) -> None:
        """Dock every panel in its default place, at sizes that suit the present size."""
        raise NotImplementedError

    def relevant_panels(self) -> tuple[str, ...]:
        """The panels to show for a source that most do not apply to; empty for all of them."""
        return ()

    def presented_panels(self) -> tuple[str, ...]:
        source = self.app.latest(self.kinds)
        if self.comparison and isinstance(source, Run) and source.fork:
            return (*self.presented[:-1], self.comparison)
        return self.presented

    def layout_name(self) -> str:
        """Names the layout that the present source needs, if `arrange` has several."""
        return ""

    def commands(self) -> list[Command]:
        """Its own actions, which apply while it is in front."""
        return []

    def start_run(self) -> None:
        """Start a run with the usual settings."""
        raise NotImplementedError

    def set_up_run(self) -> None:
        """Ask for settings, then start."""
        raise NotImplementedError

    def set_up_from(self, path: Path) -> None:
        """The same, starting from a file or a folder that describes the run."""
        raise NotImplementedError

    def allow_environment(self) -> None:
        """Let the panels run an environment's own Python code, without asking first."""

    def open_source(self, source: Source | None) -> None:
        """Called when another source is to be shown. It must end by calling `use_player`."""
        self.use_player(self.app.player(source.id) if isinstance(source, Run) else None)

    def prepare(self) -> None:
        """Called before panels refresh, also when it is hidden: the place to drop cached state."""

    def bookmark(self) -> Bookmark:
        """A bookmark of the current source and cursor."""
        return Bookmark(source=self.source_id, cursor=self.player.cursor if self.player else 0)

    def visit(self, mark: Bookmark) -> None:
        """Go to a bookmark of the current source."""
        if self.player:
            self.player.pause()
            self.player.seek(mark.cursor)

    def view_options(self) -> dict[str, Any]:
        """What a bookmark keeps of the settings that its panels share, such as an analysis."""
        return {}

    def set_view_options(self, options: Mapping[str, Any]) -> None:
        """Take its own `view_options` from a bookmark's, with defaults for those not given."""

    def step(self, steps: int) -> None:
        if self.player:
            self.player.step(steps)

    def show_game(self, game: int) -> None:
        """Go to the start of a game, counted from 0, or raise `SettingError` if there is none."""
        if self.player:
            last = self.player.run.record.game_at(self.player.run.steps)
            if not 0 <= game <= last:
                name = self.player.game.game_name
                raise SettingError(f"There is no {name} {game + 1}: the last one is {last + 1:,}.")
            self.player.show_game(game)

    def show_slice(self, fixed: Mapping[str, str]) -> None:
        """Set axes of the states to these values, or raise `SettingError`."""
        raise SettingError("Only the views of a case base have axes to slice.")

    def show_state(self, label: str) -> None:
        """Select a state by its label or position, or raise `SettingError`."""
        raise SettingError("Only the views of a case base have a state to select.")

    def show_cases(self, names: Sequence[str], cluster: int | None) -> None:
        """Select cases by name or position, and those of a cluster, or raise `SettingError`."""
        raise SettingError("Only the views of a case base have cases to select.")

    def step_game(self, games: int) -> None:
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
    def game_name(self) -> str:
        """What the source calls a game, such as "episode"."""
        return self.player.game.game_name if self.player else "game"

    @property
    def compact(self) -> bool:
        """Whether `arrange` should put more panels behind tabs."""
        return lacks_room(self.parentWidget() or self)

    @property
    def has_content(self) -> bool:
        return bool(self.source_id or not self.kinds)

    def async_value(
        self, label: str, changed: Callable[[], object], *, kernels: str = ""
    ) -> AsyncValue[Any]:
        """A value that is forgotten with the source: another document may hold the same ids."""
        self._async_values.append(AsyncValue(self.app.jobs, label, changed, kernels=kernels))
        return self._async_values[-1]

    def add_panel(self, panel: Panel) -> None:
        self.panels[panel.key] = panel
        panel.setParent(self)
        panel.export_requested.connect(self.export_requested)

    def follow_app(self) -> None:
        source = self.app.latest(self.kinds)
        id_ = source.id if source else ""
        if id_ != self.source_id or self._document is not self.app.document:
            self.source_id, self._document = id_, self.app.document
            for each in self._async_values:
                each.forget()
            self.open_source(source)
        if not self.has_content:
            self._dock_floating()
        self.invalidate()

    def use_player(self, player: Player | None) -> None:
        if self.player:
            self.player.moved.disconnect(self.invalidate)
            self.player.state_changed.disconnect(self.invalidate)
            self.player.animated.disconnect(self.animate)
        self.player = player
        if player:
            player.moved.connect(self.invalidate)
            player.state_changed.connect(self.invalidate)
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
        self._dock_floating()
        for panel in self.panels.values():
            panel.hide()  # Qt keeps its place in saved layouts, and would bring it back showing
            self.removeDockWidget(panel)

    def keep_only(self, keys: Sequence[str]) -> None:
        """Show these panels, the first on the left and the rest stacked beside it."""
        self.undock()
        rows = [[self.panels[key]] for key in keys if key in self.panels]
        self.dock(*filter(None, (rows[:1], rows[1:])))
        shares = {each: 2 if isinstance(each.figure, Explanation) else 3 for (each,) in rows[1:]}
        self.set_proportions(Qt.Orientation.Vertical, shares)

    def dock(self, *columns: Sequence[Sequence[Panel]]) -> None:
        """Lay out columns, each a list of rows, each a list of panels that share tabs."""
        horizontal, vertical = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
        self._arranged = {panel for column in columns for row in column for panel in row}
        for column in columns:
            self.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, column[0][0], horizontal)
            column[0][0].show()
        for column in columns:
            for above, row in pairwise(column):
                self.splitDockWidget(above[0], row[0], vertical)
                row[0].show()
            for first, *behind in column:
                for panel in behind:
                    self.tabifyDockWidget(first, panel)
                    panel.show()
                first.raise_()
            self.set_proportions(vertical, {row[0]: 1 for row in column})
        self.set_proportions(horizontal, {column[0][0]: 1 for column in columns})

    def dock_columns(self, *given: DockColumn, without: Container[str] = ()) -> None:
        """Lay out panels by their keys. Those that are not named, or are left out, stay hidden."""
        columns = [kept for column in given if (kept := column.without(without)).rows]
        docked = [
            [[self.panels[key] for key in keys.split()] for keys in column.rows]
            for column in columns
        ]
        self.dock(*docked)
        widths = {}
        for column, rows in zip(columns, docked, strict=True):
            heights = zip((row[0] for row in rows), column.rows.values(), strict=True)
            self.set_proportions(Qt.Orientation.Vertical, dict(heights))
            widths[rows[0][0]] = column.width
        self.set_proportions(Qt.Orientation.Horizontal, widths)

    def show_panel(self, panel: Panel) -> None:
        """Show a panel. One that was left out becomes a tab of the last column, if there are two.

        In a small window it replaces the last panel added this way, so that the tabs stay legible.
        """
        if panel.isHidden() and panel not in self._arranged:
            docked = [p for p in self.panels.values() if p.in_front and not p.isFloating()]
            if len(docked) > 1:
                self.tabifyDockWidget(max(docked, key=lambda each: (each.x(), each.y())), panel)
            else:
                self.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, panel)
        panel.show()  # Qt tells of the tabs of no hidden panel
        if self.compact and panel not in self._arranged:
            for extra in set(self.tabifiedDockWidgets(panel)) - self._arranged:
                extra.close()

    def set_proportions(self, direction: Qt.Orientation, shares: Mapping[Panel, float]) -> None:
        """Divide the width among columns, or the height within a column, in these proportions."""
        total = self.width() if direction == Qt.Orientation.Horizontal else self.height()
        sizes = [round(total * share / sum(shares.values())) for share in shares.values()]
        self.resizeDocks(list(shares), sizes, direction)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.schedule()

    def _follow_play(self, game: str, run_id: str) -> None:
        """Some panels compare the source with other runs, or consult them."""
        if game in self.kinds and run_id != self.source_id:
            self.invalidate()

    def _dock_floating(self) -> None:
        """A floating panel stays on screen without its workspace, and Qt cannot lay it out."""
        for panel in self.panels.values():
            if panel.isFloating():
                panel.setFloating(False)

    def _refresh_one(self) -> None:
        """One panel per turn of the event loop, in rotation, so that input never waits for all."""
        if not self.has_content:
            return
        panels = list(self.panels.values())
        for offset in range(1, len(panels) + 1):
            panel = panels[(self._last_refreshed + offset) % len(panels)]
            if panel.stale and panel.in_front and panel.isVisible():
                self._last_refreshed, panel.stale = self._last_refreshed + offset, False
                self._timer.start()
                panel.refresh()
                return
