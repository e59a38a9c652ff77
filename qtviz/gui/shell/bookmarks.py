"""Makes a bookmark of what the window shows, and makes the window show a bookmark."""

from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from qtviz.files.store.contents import Bookmark, Pointer, Tile
from qtviz.gui.model.app_model import AppModel
from qtviz.gui.model.panel import Panel
from qtviz.gui.model.player import SPEEDS, Player
from qtviz.gui.model.workspace import Workspace
from qtviz.gui.shell.pages import PAGES, Pages, home_of
from qtviz.gui.shell.tiles import tiles_of
from qtviz.gui.widgets.spotlight import Spot, Spotlight
from qtviz.runs.run import Run

_LONGEST_STRETCH_SECONDS = 12
_ARRIVING_MS, _FOLLOWING_MS = 5, 60


def present_view(app: AppModel, pages: Pages) -> dict[str, Any]:
    """The fields of a bookmark that say what is on screen now."""
    workspace = pages.current
    tiles, selected = tiles_of(workspace), app.selection.within(workspace.source_id)
    options = {
        f"{tile.panel}.{name}": value
        for tile in tiles
        for name, value in workspace.panels[tile.panel].view_options().items()
    }
    return workspace.bookmark().model_dump(exclude_unset=True) | {
        "workspace": pages.key,
        "panels": tuple(tile.panel for tile in tiles),
        "layout": tiles,
        "options": options | workspace.view_options(),
        "cases": tuple(sorted(selected.cases)),
        "state": selected.state,
        "feature": selected.feature,
    }


def named_panel(workspace: Workspace, key: str) -> Panel | None:
    """The panel that has this key, or that replaced it."""
    return workspace.panels.get(workspace.successors.get(key, key))


def pointers_into(workspace: Workspace, mark: Bookmark) -> dict[Panel, list[Pointer]]:
    """A bookmark's pointers, by the panels in view that they point into."""
    found: dict[Panel, list[Pointer]] = {}
    for pointer in mark.pointers:
        if (panel := named_panel(workspace, pointer.panel)) and panel.in_front:
            found.setdefault(panel, []).append(pointer)
    return found


class BorrowedOptions:
    """Sets panels as a bookmark has them, and later as they were before."""

    def __init__(self) -> None:
        self._before: list[tuple[Panel, str, Any]] = []

    def set(self, workspace: Workspace, mark: Bookmark) -> None:
        for key, value in mark.options.items():
            panel_key, _, name = key.partition(".")
            panel = named_panel(workspace, panel_key)
            if panel and panel.figure:  # which builds its controls
                before = panel.view_options().get(name, value)
                if before != value:
                    self._before.append((panel, name, before))
                    panel.set_view_option(name, value)

    def restore(self) -> None:
        while self._before:
            panel, name, value = self._before.pop()
            if panel.workspace.has_content:
                panel.set_view_option(name, value)


class BookmarkViewer(QObject):
    """Shows a bookmark's moment, layout, options and pointers, and plays up to it.

    Panels, options and parts that this version lacks are left out.
    """

    played = Signal()
    """The run has started or stopped playing."""

    def __init__(self, app: AppModel, pages: Pages) -> None:
        super().__init__(pages)
        self._app, self._pages = app, pages
        self.mark: Bookmark | None = None
        self.busy = False
        """Whether options are still to be set, or play to be started."""
        self._workspace: Workspace | None = None
        self._to_play = self._playing = False
        self._options = BorrowedOptions()
        self._speed: tuple[Player, float] | None = None
        self._lights: dict[Panel, Spotlight] = {}
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._follow)

    def visit(self, mark: Bookmark, *, early: bool = False) -> None:
        """With `early`, wait at the start of its stretch of play, if it has one."""
        self._end_play()
        self._options.restore()
        self.mark, app = None, self._app
        if (source := app.sources().get(mark.source)) is None:
            return
        app.show(mark.source)
        fits = mark.workspace in PAGES and mark.source in app.sources(PAGES[mark.workspace].kinds)
        workspace = self._pages.switch_to(mark.workspace if fits else home_of(source))
        self.mark, self._workspace = mark, workspace
        self._seek(mark.play_from if early and has_stretch(mark) else None)
        self.lay_out()
        self._options.set(workspace, mark)
        workspace.set_view_options(mark.options)
        labels = source.about.get("cases", {}) if isinstance(source, Run) else {}
        state = mark.state if mark.state in range(len(labels.get("states", ()))) else None
        feature = mark.feature if mark.feature in range(len(labels.get("features", ()))) else None
        app.selection.select(mark.source, cases=frozenset(mark.cases), state=state, feature=feature)
        self._arrive()

    def play(self) -> None:
        """Play the bookmark's stretch from its start."""
        if self.mark and has_stretch(self.mark) and not self._is_in_front:
            self.visit(self.mark)  # which forgets the bookmark if its run has been removed
        if self.mark and has_stretch(self.mark):
            self._seek(self.mark.play_from)
            self._to_play = self._playing = True
            self._arrive()

    def skip(self) -> None:
        """Go straight to the end of the stretch."""
        self._end_play()
        if self._is_in_front:
            self._seek(None)

    @property
    def playing(self) -> bool:
        player = self._pages.current.player
        return self._to_play or bool(player and player.playing and player.stop_at is not None)

    def lay_out(self) -> None:
        """Show the bookmark's panels or, if it has none here, the usual ones. The cursor stays."""
        if self.mark is None or not self._is_in_front:
            self._pages.restore_layouts()
            return
        named: set[str] = set()

        def known(*keys: str) -> list[str]:
            found = [panel.key for key in keys if (panel := self.panel(key))]
            fresh = [key for key in dict.fromkeys(found) if key not in named]
            named.update(fresh)
            return fresh

        fronts = [(tile, key) for tile in self.mark.layout for key in known(tile.panel)]
        tiles = [Tile(panel=k, box=t.box, behind=tuple(known(*t.behind))) for t, k in fronts]
        if tiles:
            self._pages.show_tiles(tiles, {each.panel for each in self.mark.pointers})
        elif panels := known(*self.mark.panels):
            self._pages.show_only(panels)
        else:
            self._pages.restore_layouts()

    def leave(self) -> None:
        self._end_play()
        self.mark, self._options, self.busy = None, BorrowedOptions(), False
        self._timer.stop()
        self._show_pointers()
        self.lay_out()

    def panel(self, key: str) -> Panel | None:
        return named_panel(self._workspace, key) if self._workspace else None

    def spots(self) -> dict[Panel, list[Spot]]:
        """Where the pointers lie. They are true only at the bookmark's own moment."""
        mark, workspace = self.mark, self._pages.current
        if not (mark and mark.pointers and self._is_in_front) or self._to_play:
            return {}
        here = workspace.bookmark()
        if (here.game, here.cursor) != (mark.game, mark.cursor):
            return {}
        from qtviz.gui.shell.pointers import spots_in

        pointers = pointers_into(workspace, mark).items()
        return {panel: spots for panel, own in pointers if (spots := spots_in(panel, own))}

    @property
    def _is_in_front(self) -> bool:
        mark, workspace = self.mark, self._pages.current
        return (
            mark is not None and workspace is self._workspace and workspace.source_id == mark.source
        )

    def _seek(self, cursor: int | None) -> None:
        if mark := self.mark:
            moment = mark if cursor is None else mark.model_copy(update={"cursor": cursor})
            self._pages.current.visit(moment)

    def _arrive(self) -> None:
        self.busy = True
        self._timer.start(_ARRIVING_MS)

    def _follow(self) -> None:
        working = self._pages.current.busy or any(job.label for job in self._app.jobs.running)
        if self.busy and not (working and self._is_in_front):
            self.busy = False
            self._timer.setInterval(_FOLLOWING_MS)
            if self.mark and self._is_in_front:
                # Some choices are offered only once their panel has been drawn.
                self._options.set(self._pages.current, self.mark)
            if self._to_play and self._is_in_front:
                self._start_play()
            self._to_play = False
        self._show_pointers()
        if self.playing != self._playing:
            self._playing = self.playing
            self.played.emit()

    def _start_play(self) -> None:
        if self.mark and (player := self._pages.current.player):
            seconds = (self.mark.cursor - player.cursor) * player.game.step_seconds
            needed = next(each for each in SPEEDS if seconds / each <= _LONGEST_STRETCH_SECONDS)
            self._speed = self._speed or (player, player.speed)
            player.set_speed(max(needed, player.speed))
            player.stop_at = min(self.mark.cursor, player.run.steps)
            player.play()

    def _end_play(self) -> None:
        """Give the player back as it was."""
        self._to_play = False
        if self._speed:
            (player, speed), self._speed = self._speed, None
            player.stop_at = None
            if player in (self._pages.current.player, *self._app.players):  # or it is closed
                player.pause()
                player.set_speed(speed)

    def _show_pointers(self) -> None:
        spots = self.spots()
        for panel in spots.keys() - self._lights.keys():
            self._lights[panel] = Spotlight(panel)
        for panel, light in self._lights.items():
            light.show_spots(spots.get(panel, ()))


def has_stretch(mark: Bookmark) -> bool:
    return mark.play_from is not None and mark.play_from < mark.cursor
