"""The main window."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QEvent, QObject, Qt, QTimer
from PySide6.QtGui import (
    QCloseEvent,
    QDragEnterEvent,
    QDropEvent,
    QKeyEvent,
    QResizeEvent,
    QShowEvent,
)
from PySide6.QtWidgets import QBoxLayout, QMainWindow, QVBoxLayout, QWidget

from qtviz.gui.model import prompts
from qtviz.gui.model.app_model import AppModel
from qtviz.gui.model.panel import Panel
from qtviz.gui.shell.actions import Shell, context_commands, window_commands
from qtviz.gui.shell.file_actions import DEMO, FileActions
from qtviz.gui.shell.garbage_collector import GarbageCollector
from qtviz.gui.shell.header import Header
from qtviz.gui.shell.lesson import LessonBar
from qtviz.gui.shell.menus import Menus
from qtviz.gui.shell.messages import Banner, Status
from qtviz.gui.shell.pages import Pages, home_of
from qtviz.gui.shell.transport import Transport
from qtviz.gui.shell.welcome import Welcome
from qtviz.gui.widgets.controls import fill
from qtviz.gui.widgets.error_guard import catches_errors
from qtviz.gui.widgets.style import apply_theme, update_style
from qtviz.gui.widgets.text import label
from qtviz.gui.widgets.theme import THEMES, Theme, theme
from qtviz.session.document import WindowDocument

_DEMO_GAMES = 6
_FULL_SCREEN_MS = 100
_CONTROL_KEYS = {
    Qt.Key.Key_Space,
    Qt.Key.Key_Left,
    Qt.Key.Key_Right,
    Qt.Key.Key_Home,
    Qt.Key.Key_End,
}


@catches_errors
class Window(QMainWindow):
    def __init__(self, *, remembering: bool = True) -> None:
        """A window that is not `remembering` neither reads nor writes the user's preferences."""
        super().__init__()
        self._remembering = remembering
        self._may_close = self._closed = False
        self._collector = GarbageCollector(self)
        self.app = AppModel(self, WindowDocument())
        self.banner = Banner()
        self.files = FileActions(self, self.app, self.banner)
        self.pages = Pages(self.app, self.files.ask_open, remembering=remembering)
        self.menus = Menus(self)
        self.lesson = LessonBar(self.app, self.pages, self.files, lambda: self.menus.commands)
        self.welcome = Welcome(self.app, self.files, remembering=remembering)
        parts = self.app, self.files, self.pages, self.lesson, self.menus, self.banner
        self._shell = Shell(self, *parts, self.welcome, self.export, self.set_theme, self.present)
        self._commands = window_commands(self._shell)
        self._commands_for: object = None
        by_text = {command.text: command for command in self._commands}
        self.header = Header(self.app, self.pages, by_text)
        self.transport = Transport(by_text)
        self.status = Status(self.app)
        self.branch = label("", "title", wrap=True)
        """Names the branch on screen in presenter mode, which hides the list of runs."""
        self.branch.hide()
        self._fit_timer = QTimer(self, singleShot=True)
        self._fit_timer.timeout.connect(self._fit)
        self._lay_out()
        self.follow_theme()
        if remembering:
            self._load_preferences()
        self.app.failed.connect(self.banner.show_error)
        self.menus.refused.connect(self.app.failed)
        self.app.page_requested.connect(self.pages.switch_to)
        self.app.arrived.connect(lambda run: self.app.show(run.id, home_of(run)))
        self.pages.built.connect(lambda workspace: workspace.export_requested.connect(self.export))
        self.pages.changed.connect(self._follow)
        self.files.workspace_needed.connect(self.pages.workspace)
        self.files.replaced.connect(self._begin)
        self.lesson.turned.connect(self._place_lesson)
        # Queued, as a dialog would otherwise hold up the drop or the launch that opened the file.
        self.files.handed_over.connect(self._set_up_from, Qt.ConnectionType.QueuedConnection)
        self.app.edited.connect(self._follow)
        self._title_timer = QTimer(self, interval=500)
        self._title_timer.timeout.connect(self._show_title)
        self._title_timer.start()

    @property
    def busy(self) -> bool:
        """Whether what is on screen is still to change by itself."""
        workspace = self.pages.current
        moving = workspace.player is not None and workspace.player.busy
        return bool(self.app.jobs.running) or workspace.busy or moving or self.arranging

    @property
    def arranging(self) -> bool:
        """Whether a theme, presenter mode or a lesson's stop is still being set up."""
        return self._fit_timer.isActive() or not self.updatesEnabled() or self.lesson.viewer.busy

    def play_demo(self) -> None:
        """Play the run on screen from its first bookmark or, without one, its last games."""
        if player := self.pages.current.player:
            record, marks = player.run.record, self.app.contents.notes.bookmarks
            start = record.game_span(max(0, record.game_at(record.steps) - _DEMO_GAMES + 1)).start
            player.seek(next((m.cursor for m in marks if m.source == player.run.id), start))
            player.play()

    def export(self, panel: Panel | None = None) -> None:
        from qtviz.gui.shell.export_dialog import ExportDialog

        workspace = self.pages.owner(panel) if panel else self.pages.current
        prompts.accepted(ExportDialog(self.app, workspace, panel))

    def set_theme(self, name: str) -> None:
        self._apply_theme(THEMES[name])
        if self._remembering:
            prompts.preferences().setValue("theme", name)

    def follow_theme(self) -> None:
        for part in (self.menuBar(), self.status, *self._bars, self.lesson, self.transport):
            update_style(part)
        self.pages.follow_theme()

    def present(self, presenting: bool) -> None:
        """Full screen, large type, thick lines and few panels."""
        self.pages.presenting = presenting
        self.welcome.hide()
        for bar in (self.menuBar(), self.header, self.status):
            bar.setVisible(not presenting)
        full = Qt.WindowState.WindowFullScreen
        self.setWindowState(self.windowState() | full if presenting else self.windowState() & ~full)
        if presenting:  # the type must suit the full screen, which comes a moment later, if at all
            self._place_panels()
            self._fit_timer.start(_FULL_SCREEN_MS)
        else:
            self._apply_theme(THEMES[theme().name])
            self._fit_timer.start(0)
        self._name_branch()

    def shut_down(self) -> None:
        """Stop every worker and discard whatever is unsaved."""
        if self._closed:
            return
        self._may_close = self._closed = True
        self._title_timer.stop()
        self._fit_timer.stop()
        self.pages.remember_layouts()
        if self._remembering:
            self._store_preferences()
        for workspace in self.pages.workspaces.values():
            workspace.shut_down()
        self.app.close()
        self._collector.stop()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.pages.switch_to(self.pages.key)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self.pages.presenting and theme().for_presenting(self.size()) != theme():
            self._fit_timer.start(0)

    def changeEvent(self, event: QEvent) -> None:
        """With nothing focused, Qt would focus the first control on returning from a dialog."""
        super().changeEvent(event)
        if event.type() == QEvent.Type.ActivationChange and self.focusWidget() is None:
            self.pages.setFocus()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._may_close or not self.app.document.modified:
            self.shut_down()
        else:
            event.ignore()
            self.files.after_save_prompt(self._close_now)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        urls = event.mimeData().urls()
        self.files.open([Path(url.toLocalFile()) for url in urls if url.isLocalFile()])

    def focusNextPrevChild(self, forward: bool) -> bool:
        """A control reached with Tab keeps Space and the arrows, which otherwise play and step."""
        before = self.focusWidget()
        if before and not (before.isVisible() and before.isEnabled()):
            self.pages.setFocus()  # no Tab was pressed: the focused control has gone
            return True
        moved = super().focusNextPrevChild(forward)
        if control := self.focusWidget():
            control.installEventFilter(self)
        return moved

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusOut:
            watched.removeEventFilter(self)
        elif event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            event.setAccepted(event.isAccepted() or event.key() in _CONTROL_KEYS)
        return False

    def _begin(self) -> None:
        self.welcome.hide()
        self.lesson.begin()
        if self.files.origin == DEMO:
            self.play_demo()

    def _place_lesson(self) -> None:
        beside, direction = self.lesson.beside, QBoxLayout.Direction
        self._middle.setDirection(direction.LeftToRight if beside else direction.TopToBottom)

    def _apply_theme(self, chosen: Theme) -> None:
        if self.pages.presenting:
            chosen = chosen.for_presenting(self.size())
        if chosen != theme():
            self.setUpdatesEnabled(False)  # input is handled between restyling and repainting
            QTimer.singleShot(1, self, lambda: self.setUpdatesEnabled(True))
            apply_theme(chosen)

    def _fit(self) -> None:
        self._apply_theme(THEMES[theme().name])
        self._place_panels()

    def _place_panels(self) -> None:
        self.pages.restore_layouts()
        if self.lesson.isVisible():
            self.lesson.lay_out()

    def _set_up_from(self, workspace: str, path: Path) -> None:
        self.pages.switch_to(workspace).set_up_from(path)

    def _close_now(self) -> None:
        self._may_close = True
        QTimer.singleShot(0, self, self.close)

    def _lay_out(self) -> None:
        centre = QWidget()
        self._bars = self.header, self.branch, self.files.recovery_offer, self.banner, self.welcome
        self._middle = fill(QVBoxLayout(), self.lesson, self.pages, stretch=self.pages, spacing=6)
        parts = *self._bars, self._middle, self.transport
        fill(QVBoxLayout(centre), *parts, stretch=self._middle, margins=(8, 2, 8, 0), spacing=4)
        self.setCentralWidget(centre)
        self.setStatusBar(self.status)
        self.setAcceptDrops(True)
        self.resize(self.screen().availableSize() * 0.92)
        self.pages.setFocus()

    def _load_preferences(self) -> None:
        stored = prompts.preferences()
        if isinstance(geometry := stored.value("geometry"), QByteArray):
            self.restoreGeometry(geometry)
        self.files.recent = tuple(map(Path, str(stored.value("recent", "")).splitlines()))

    def _store_preferences(self) -> None:
        stored = prompts.preferences()
        if not self.pages.presenting:
            stored.setValue("geometry", self.saveGeometry())
        stored.setValue("recent", "\n".join(map(str, self.files.recent)))

    def _follow(self) -> None:
        workspace = self.pages.current
        if (wanted := (workspace, workspace.game_name, self.files.recent)) != self._commands_for:
            self._commands_for = wanted
            self.menus.install([*self._commands, *context_commands(self._shell)])
        here = workspace.bookmark()
        marks = self.app.contents.notes.bookmarks
        own = [mark for mark in marks if (mark.source, mark.game) == (here.source, here.game)]
        self.transport.bind(workspace.player, own)
        self.header.follow()
        self._name_branch()
        self._show_title()

    def _name_branch(self) -> None:
        player = self.pages.current.player
        run = player.run if player and player.run.fork and self.pages.presenting else None
        self.branch.setText(f"Branch: {run.name.rpartition(' ↳ ')[2]}" if run else "")
        self.branch.setVisible(run is not None)

    def _show_title(self) -> None:
        self.setWindowTitle(f"{self.files.name}{' •' * self.app.document.modified} — qtviz")
