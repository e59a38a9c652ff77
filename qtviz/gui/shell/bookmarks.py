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
        self._replaced: list[tuple[Panel, str, Any]] = []
        """The values that options had before this bookmark, for the next one to start from."""
        self._speed: tuple[Player, float] | None = None
        self._lights: dict[Panel, Spotlight] = {}
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._follow)

    def visit(self, mark: Bookmark, *, early: bool = False) -> None:
        """With `early`, wait at the start of its stretch of play, if it has one."""
        self._end_play()
        for panel, name, value in self._replaced:
            if panel.workspace.has_content:
                panel.set_view_option(name, value)
        self.mark, self._replaced, app = None, [], self._app
        if (source := app.sources().get(mark.source)) is None:
            return
        app.show(mark.source)
        fits = mark.workspace in PAGES and mark.source in app.sources(PAGES[mark.workspace].kinds)
        workspace = self._pages.switch_to(mark.workspace if fits else home_of(source))
        self.mark, self._workspace = mark, workspace
        self._seek(mark.play_from if early and has_stretch(mark) else None)
        self.lay_out()
        self._set_options()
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
        self.mark, self._replaced, self.busy = None, [], False
        self._timer.stop()
        self._show_pointers()
        self.lay_out()

    def panel(self, key: str) -> Panel | None:
        """The panel of the bookmark's workspace that has this key, or that replaced it."""
        workspace = self._workspace
        return workspace.panels.get(workspace.successors.get(key, key)) if workspace else None

    def spots(self) -> dict[Panel, list[Spot]]:
        """Where the pointers lie. They are true only at the bookmark's own moment."""
        found: dict[Panel, list[Spot]] = {}
        for pointer in self._pointers_in_force():
            from qtviz.gui.shell.pointers import locate

            panel = self.panel(pointer.panel)
            if panel and panel.in_front and (box := locate(panel, pointer)) is not None:
                found.setdefault(panel, []).append((box, pointer.label))
        return found

    @property
    def _is_in_front(self) -> bool:
        mark, workspace = self.mark, self._pages.current
        return (
            mark is not None and workspace is self._workspace and workspace.source_id == mark.source
        )

    def _pointers_in_force(self) -> tuple[Pointer, ...]:
        if self.mark is None or not self._is_in_front or self._to_play:
            return ()
        here = self._pages.current.bookmark()
        at_stop = (here.game, here.cursor) == (self.mark.game, self.mark.cursor)
        return self.mark.pointers if at_stop else ()

    def _seek(self, cursor: int | None) -> None:
        if mark := self.mark:
            moment = mark if cursor is None else mark.model_copy(update={"cursor": cursor})
            self._pages.current.visit(moment)

    def _set_options(self) -> None:
        for key, value in self.mark.options.items() if self.mark else ():
            panel_key, _, name = key.partition(".")
            if (panel := self.panel(panel_key)) and panel.figure:  # which builds its controls
                before = panel.view_options().get(name, value)
                if before != value:
                    self._replaced.insert(0, (panel, name, before))
                    panel.set_view_option(name, value)

    def _arrive(self) -> None:
        self.busy = True
        self._timer.start(_ARRIVING_MS)

    def _follow(self) -> None:
        working = self._pages.current.busy or any(job.label for job in self._app.jobs.running)
        if self.busy and not (working and self._is_in_front):
            self.busy = False
            self._timer.setInterval(_FOLLOWING_MS)
            if self._is_in_front:
                self._set_options()  # some choices are offered only once their panel has been drawn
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
