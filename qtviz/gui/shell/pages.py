"""The workspaces, each built when it is first needed."""

from collections.abc import Callable, Container, Sequence
from importlib import import_module
from typing import NamedTuple

from PySide6.QtCore import QByteArray, Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QStackedWidget, QVBoxLayout, QWidget

from qtviz.files.store.contents import Tile
from qtviz.gui.model.app_model import AppModel, Source, kind_of
from qtviz.gui.model.panel import Panel
from qtviz.gui.model.prompts import preferences
from qtviz.gui.model.workspace import Workspace, lacks_room
from qtviz.gui.shell.tiles import dock_tiles
from qtviz.gui.widgets.controls import button, fill, row
from qtviz.gui.widgets.error_guard import catches_errors
from qtviz.gui.widgets.style import update_style
from qtviz.gui.widgets.text import label
from qtviz.runs.registry import game_named, game_names


class Page(NamedTuple):
    title: str
    glyph: str
    kinds: Container[str]
    """The games, or "pgn", whose sources it shows; empty if it needs no source."""
    start: str
    """The caption of the button that starts something live."""
    empty_text: str
    """Shown when the document holds nothing for it."""
    class_path: str
    """Within `qtviz.gui.workspaces`; imported when the page is first shown."""
    manual: str
    """Its page of the manual."""


class _QTableGames(Container[str]):
    """The games whose cases are Q-tables. Listing them would import every game at start-up."""

    def __contains__(self, kind: object) -> bool:
        return isinstance(kind, str) and kind in game_names() and game_named(kind).has_qtables


PAGES: dict[str, Page] = {
    "domination": Page(
        "Domination",
        "flag-triangle",
        ("domination", "frozen domination"),
        "Start a live run",
        "Watch CBRetaliate learn to hold locations, and to follow a prize that keeps moving.",
        "domination.workspace.DominationWorkspace",
        "domination.md",
    ),
    "cases": Page(
        "Case base",
        "family-tree",
        _QTableGames(),
        "Start a live run",
        "Open Q-tables of your own, or start a run and watch its case base grow.",
        "case_base.workspace.CaseBaseWorkspace",
        "case-base.md",
    ),
    "chess": Page(
        "Chess",
        "chess-knight",
        ("chess", "pgn"),
        "Start a live match",
        "Watch MACE learn to beat a chess search, or open a PGN file and step through it.",
        "chess.workspace.ChessWorkspace",
        "chess.md",
    ),
    "experiments": Page(
        "Experiments",
        "flask-outline",
        (),
        "Run the study",
        "",
        "experiments.workspace.ExperimentsWorkspace",
        "experiments.md",
    ),
    "gym": Page(
        "Gymnasium",
        "grid",
        ("gym", "frozen gym", "recorded"),
        "Start a live run",
        "Watch CBRetaliate find a goal that keeps moving, or set up any Gymnasium environment.",
        "gym.workspace.GymWorkspace",
        "gym.md",
    ),
}


_ANY = "", ()


def home_of(source: Source) -> str:
    """The key of the workspace of a source's game, or of the Case base if the game has none."""
    own = (key for key, page in PAGES.items() if key != "cases" and kind_of(source) in page.kinds)
    return next(own, "cases")


def workspace_class(key: str) -> type[Workspace]:
    """It is imported on the first call, which a worker may make."""
    module, _, name = PAGES[key].class_path.rpartition(".")
    found: type[Workspace] = getattr(import_module(f"qtviz.gui.workspaces.{module}"), name)
    return found


@catches_errors
class Pages(QStackedWidget):
    changed = Signal()
    """Another workspace is in front, or it has another player."""
    built = Signal(object)

    def __init__(
        self, app: AppModel, open_files: Callable[[], object], *, remembering: bool
    ) -> None:
        super().__init__()
        self._app = app
        self.key: str = next(iter(PAGES))
        self.workspaces: dict[str, Workspace] = {}
        self.presenting = False
        self._remembering = remembering
        self._presented: tuple[str, ...] = ()
        """The panels that presenter mode chose, while they are the ones shown."""
        self._compact = False
        self._user_layout: set[str] = set()
        self._temporary_layout: set[str] = set()
        self._layout_kind: dict[str, tuple[str, tuple[str, ...]]] = {}
        """Each one's `layout_name` and `relevant_panels` when it was last laid out."""
        self._headline, self._empty_text = label("", "headline"), label("", "muted")
        self._start = button("", lambda: self.current.start_run(), "primary")
        self._empty = QWidget()
        parts = self._headline, self._empty_text, row(self._start, button("Open…", open_files))
        column = fill(QVBoxLayout(self._empty), None, *parts, None, spacing=12)
        for widget in parts:
            column.setAlignment(widget, Qt.AlignmentFlag.AlignHCenter)
        self.addWidget(self._empty)
        self.currentChanged.connect(self._update_size_policies)
        app.edited.connect(self.show_current)

    @property
    def current(self) -> Workspace:
        return self.workspace(self.key)

    def workspace(self, key: str) -> Workspace:
        if key not in self.workspaces:
            workspace = self.workspaces[key] = workspace_class(key)(self._app, PAGES[key].kinds)
            self.addWidget(workspace)
            workspace.follow_app()
            workspace.player_changed.connect(self.changed)
            self.built.emit(workspace)
        return self.workspaces[key]

    def owner(self, panel: Panel) -> Workspace:
        """A floating panel may belong to another workspace than the one in front."""
        return next(each for each in self.workspaces.values() if each is panel.workspace)

    def switch_to(self, key: str) -> Workspace:
        self.key = key
        self.show_current()
        self.changed.emit()
        return self.current

    def follow_theme(self) -> None:
        """A workspace of which nothing is on screen is restyled when it is next shown."""
        update_style(self._empty)
        for workspace in self.workspaces.values():
            floats = any(panel.isFloating() for panel in workspace.panels.values())
            if floats or workspace is self.currentWidget():
                update_style(workspace)

    def rearrange(self) -> None:
        """Lay the front workspace out afresh."""
        workspace = self.current
        workspace.undock()
        workspace.resize(self.size())
        workspace.arrange()
        self._user_layout.add(self.key)
        self._temporary_layout.discard(self.key)

    def show_only(self, panels: Sequence[str]) -> None:
        """Show only some panels of the front workspace, until `restore_layouts`."""
        self._lend_layout().keep_only(panels)

    def show_tiles(self, tiles: Sequence[Tile], needed: Container[str] = ()) -> None:
        """The same, with a place for each panel."""
        dock_tiles(self._lend_layout(), tiles, self.size(), needed)

    def _lend_layout(self) -> Workspace:
        self.remember_layouts()
        self._user_layout.discard(self.key)
        self._temporary_layout.add(self.key)
        self._presented = ()
        self.current.resize(self.size())
        return self.current

    def restore_layouts(self) -> None:
        """Undo `show_only` in every workspace."""
        self._temporary_layout.clear()
        self._presented = ()
        self.show_current()

    def remember_layouts(self) -> None:
        for key in self._user_layout if self._remembering else ():
            name, layout = self._settings_key(key), self.workspaces[key].saveState()
            if preferences().value(name) != layout:  # storing waits for the disk
                preferences().setValue(name, layout)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """A small window, such as one moved to a projector, has layouts of its own."""
        super().resizeEvent(event)
        if lacks_room(self) != self._compact:
            self.remember_layouts()
            self._compact = not self._compact
            self._user_layout.clear()
            QTimer.singleShot(0, self, self.show_current)

    def _update_size_policies(self) -> None:
        """A hidden workspace must not set the window's minimum size."""
        for workspace in self.workspaces.values():
            front = workspace is self.currentWidget()
            policy = QSizePolicy.Policy.Preferred if front else QSizePolicy.Policy.Ignored
            workspace.setSizePolicy(policy, policy)

    def _settings_key(self, key: str) -> str:
        """A layout is remembered for one set of panels, so a new panel never goes missing."""
        group = "small-layout" if self._compact else "layout"
        layout, panels = self._layout_kind.get(key, _ANY)[0], self.workspaces[key].panels
        return f"{group}/{'-'.join(filter(None, [key, layout, *panels]))}"

    def show_current(self) -> None:
        page, workspace = PAGES[self.key], self.current
        if page.kinds and self._app.latest(page.kinds) is None:
            self._headline.setText(f"{page.title}: nothing is open")
            self._empty_text.setText(page.empty_text)
            self._start.setText(page.start)
            self.setCurrentWidget(self._empty)
            return
        update_style(workspace)
        self.setCurrentWidget(workspace)
        layout, relevant = workspace.layout_name(), workspace.relevant_panels()
        if (layout, relevant) != self._layout_kind.get(self.key, _ANY):
            self.remember_layouts()
            self._layout_kind[self.key] = layout, relevant
            self._temporary_layout.discard(self.key)
            self._user_layout.discard(self.key)
        presented = workspace.presented_panels()
        if self._presented not in ((), presented):
            self._temporary_layout.discard(self.key)
        if self.key in self._temporary_layout or not self.isVisible():
            return
        if self.presenting or (relevant and self.key not in self._user_layout):
            self.show_only(relevant or presented)
            self._presented = presented if self.presenting else ()
        elif self.key not in self._user_layout:
            self.rearrange()
            state = preferences().value(self._settings_key(self.key)) if self._remembering else None
            if isinstance(state, QByteArray):
                workspace.restoreState(state)
