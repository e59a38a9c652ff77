"""Uses the whole window at random, and keeps the work that this starts small."""

import random
import time
from collections import Counter, deque

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtWidgets import (
    QAbstractItemView,
    QApplication,
    QDialogButtonBox,
    QFileDialog,
    QLineEdit,
    QMessageBox,
    QTabBar,
    QWidget,
)

from qtviz.files.store.reader import Reader
from qtviz.files.store.writer import write_file
from qtviz.gui.model.player import SPEEDS
from qtviz.gui.shell.manual import Manual
from qtviz.runs.errors import FileError
from qtviz.session.document import WindowDocument
from tests.gui import walk_gestures as gestures
from tests.gui.redrawing import stale_panels
from tests.gui.walk_starts import GAMES, files_to_open

SIZES = {(960, 540): 6, (1139, 700): 1, (1140, 620): 6, (1366, 768): 2, (1920, 1080): 0.5}
RARE = {
    "Quit": 0,
    "The course as": 0.02,
    "A handout": 0.02,
    "Lesson": 0.03,
    "Reopen": 0.03,
    "Panel": 0.2,
    "Hide": 0.1,
    "Export ": 0.1,
    **dict.fromkeys(("New document", "Open", "Add a", "Remove this", "Save", "Reset"), 0.15),
    **dict.fromkeys(("Dark", "Presenter", "Set up", "Run the", "Find an", "Manual"), 0.15),
    **dict.fromkeys(("Domination", "Case base", "Chess", "Experiments", "Gymnasium"), 0.2),
}
"""Weights of the commands and buttons that are costly or leave the document, by first words."""
PASTED = (GAMES, "4k3/P7/8/8/8/8/7p/4K3 w - - 0 1", "8/8/8/8/8/8/8/8 w - - 0 1", "1. e4 e5 2.", "")
JOB_SECONDS, FAST_PLAY_SECONDS = 1.0, 0.1
"""The processor time after which work is cancelled, and fast play is slowed."""


def weight_of(text):
    return next((weight for start, weight in RARE.items() if text.startswith(start)), 1)


class Walker:
    def __init__(self, user, folder, engine, seed):
        self.random = random.Random(seed)
        self.user, self.window, self.app = user, user.window, user.app
        self.folder, self.engine, self.files = folder, engine, files_to_open(folder)
        self.saved, self.stale = [], []
        self.done, self.seconds = Counter(), Counter()
        """By kind of action. A dialog's time belongs to the action that opened it."""
        self.commands, self.panels, self.dialogs = Counter(), Counter(), Counter()
        self.offered, self.compared = set(), 0
        self.recent = deque(maxlen=25)
        self._began, self._home, self._cancelled = {}, "", False
        self.timer = QTimer(self.window, interval=0)
        self.timer.timeout.connect(self._look_for_dialog)
        self.timer.start()

    def start_afresh(self, start):
        """The document must open again, and all earlier work must end when it is cancelled."""
        self._note("start", start.__name__)
        write_file(path := self.folder / f"left-{self.done['start'] % 2}.qtviz", self.app.contents)
        try:
            Reader(path, detached=True).read()
        except FileError as error:
            self.app.failed.emit(error)
        if study := self._study():
            study.cancel()
        self.window.files.install(WindowDocument(), "Untitled")
        if self.window.pages.presenting:
            self.window.present(False)
        self.wait()
        self.resize()
        start(self)
        self.wait()
        self._home = self.window.pages.key

    def act(self):
        panels = self.user.workspace.panels
        weights = {
            self.command: 22,
            self.control: 16,
            self.pointer: 30,
            self.key: 8,
            self.transport: 6 * bool(self.user.player),
            self.panel: 5,
            self.board: 20 * ("board" in panels and panels["board"].isVisible()),
            self.arena: 5 * ("arena" in panels and panels["arena"].isVisible()),
            self.lesson: 14 * self.window.lesson.isVisible(),
            self.manual: 20
            * any(type(w) is Manual and w.isVisible() for w in self.window.children()),
            self.resize: 0.2,
            self.open: 0.2,
            self.compare: 0.4,
            self.go_back: 4 * (self.window.pages.key != self._home),
        }
        (action,) = self.random.choices(list(weights), weights.values())
        began = time.process_time()
        self._note(action.__name__)
        entry = self.recent[-1]
        entry.append(action())
        self._turn()
        self.seconds[action.__name__] += time.process_time() - began

    def wait(self):
        """Until all work has ended, or has been cancelled for taking too long."""
        while self.app.jobs.running or self.user.workspace.busy:
            self._turn()
            time.sleep(0.002)

    def command(self):
        """One that has had few turns is preferred, as some are seldom enabled."""
        self.offered |= {each.text for each in self.window.menus.commands}
        enabled = [each for each in self.window.menus.commands if each.enabled()]
        weights = [
            weight_of(each.text) * (1 + 9 / (1 + self.commands[each.text])) for each in enabled
        ]
        (command,) = self.random.choices(enabled, weights)
        self.recent[-1].append(command.text)
        if command.text.startswith("Paste"):
            QApplication.clipboard().setText(self.random.choice(PASTED))
        action = self.window.actions()[self.window.menus.commands.index(command)]
        once = Qt.ConnectionType.SingleShotConnection
        action.triggered.connect(lambda: self.commands.update([command.text]), once)
        if command.keys and self.random.random() < 0.3:
            return self._press(self.random.choice(command.keys))
        return action.trigger()

    def go_back(self):
        self.window.pages.switch_to(self._home)

    def key(self):
        return self._press(self.random.choice(gestures.KEYS))

    def control(self, root=None, kinds=gestures.CONTROLS):
        if found := gestures.usable(root or self.window.centralWidget(), kinds):
            weights = [weight_of(gestures.name_of(each)) + 1e-9 for each in found]
            (widget,) = self.random.choices(found, weights)
            self.recent[-1].append(gestures.name_of(widget))
            return gestures.operate(self.random, widget)
        return None

    def lesson(self):
        onward = self.window.lesson.onward
        return onward.click() if self.random.random() < 0.3 else self.control(self.window.lesson)

    def manual(self):
        """No link is clicked, as some lead to the web."""
        manual = self.window.findChild(Manual)
        return manual.close() if self.random.random() < 0.3 else self.control(manual)

    def board(self):
        return gestures.use_board(self.random, self.user.workspace.panels["board"])

    def arena(self):
        return gestures.use_arena(self.random, self.user.workspace.panels["arena"])

    def pointer(self):
        views = [panel.figure for panel in self.user.workspace.panels.values() if panel.in_front]
        if not (views := [v for v in (*views, self.window.transport.timeline) if v.isVisible()]):
            return None
        view = self.random.choice(views)
        if view.layout():
            inner = gestures.usable(view, QWidget)
            view = self.random.choice([w for w in inner if w.accessibleName()] or [view])
        self.recent[-1].append(gestures.name_of(view))
        return gestures.point_at(self.random, view)

    def transport(self):
        player = self.user.player
        name, *arguments = self.random.choice(
            (
                ("toggle",),
                ("seek", self.random.randint(0, player.run.steps)),
                ("seek", self.random.randint(0, player.run.steps)),
                ("set_speed", self.random.choice(SPEEDS)),
                ("step", self.random.choice((-1, 1))),
            )
        )
        getattr(player, name)(*arguments)
        return name, *arguments

    def resize(self):
        (size,) = self.random.choices(list(SIZES), SIZES.values())
        self.window.resize(*size)
        return size

    def open(self):
        path = self.random.choice(self._files())
        self.window.files.open([path])
        return path.name

    def panel(self):
        panel = self.random.choice(list(self.user.workspace.panels.values()))
        panel.bring_forward()
        if self.random.random() < 0.03 and panel.isVisible():
            panel.setFloating(not panel.isFloating())
        return panel.key

    def compare(self):
        """Once all is still, a redraw must change nothing."""
        self.app.jobs.retried.emit()
        self._cancelled = any(job.cancelled for job in self.app.jobs.running)
        while self.window.busy:
            for player in (*self.app.players, self.user.player):
                player and player.pause()
            self._turn()
            time.sleep(0.002)
        if self._cancelled:
            return "too slow"
        self.timer.stop()
        self.stale += stale_panels(self.user, self.folder)
        self.timer.start()
        self.compared += 1
        return None

    def _note(self, kind, *details):
        self.done[kind] += 1
        self.recent.append([self.window.pages.key, kind, *details])

    def _press(self, keys):
        if not self.window.isActiveWindow():
            self.window.activateWindow()
            QApplication.processEvents()
        return gestures.press(self.window, keys)

    def _files(self):
        readable = (".qtviz", ".pgn", ".npz")
        return self.files + [p for p in self.saved if p.suffix in readable and p.exists()][-3:]

    def _study(self):
        workspace = self.window.pages.workspaces.get("experiments")
        return workspace and workspace.controller

    def _turn(self):
        """One turn of the event loop, so the next action often meets views that are out of date."""
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        for panel in self.user.workspace.panels.values():
            self.panels[f"{self.window.pages.key}/{panel.key}"] += (
                panel.in_front and not panel.stale
            )
        self._bound_work()

    def _bound_work(self):
        now, study = time.process_time(), self._study()
        fast = [player for player in self.app.players if player.playing and player.speed > 64]
        self._began = {each: self._began.get(each, now) for each in (*self.app.jobs.running, *fast)}
        for player in fast:
            if now - self._began[player] > FAST_PLAY_SECONDS:
                player.set_speed(SPEEDS[0])
        if any(now - self._began[job] > JOB_SECONDS for job in self.app.jobs.running):
            self._cancelled = True
            self.app.jobs.cancel_all()
            if study:
                study.cancel()

    def _look_for_dialog(self):
        """A timer does not fire within its own slot, so another one works the dialog."""
        if top := QApplication.activePopupWidget() or QApplication.activeModalWidget():
            QTimer.singleShot(0, top, lambda: self._work(top))

    def _work(self, top):
        if top is QApplication.activePopupWidget():
            self._use_popup(top)
        elif top is QApplication.activeModalWidget():
            self._note("dialog", top.windowTitle())
            self.dialogs[top.windowTitle()] += 1
            self.recent[-1].append(self._use_dialog(top))
            self._bound_work()

    def _use_popup(self, popup):
        entries = [each for each in popup.actions() if each.isEnabled() and each.text()]
        if entries and self.random.random() < 0.6:
            popup.setActiveAction(entry := self.random.choice(entries))
            self._note("menu", entry.text())
            gestures.press(popup, "Return")
        else:
            popup.close()

    def _use_dialog(self, dialog):
        chance = self.random.random()
        if isinstance(dialog, QMessageBox):
            return gestures.operate(self.random, self.random.choice(dialog.buttons()))
        if chance < 0.08:
            return dialog.reject()
        if isinstance(dialog, QFileDialog):
            return self._name_file(dialog)
        if chance < 0.3:
            for box in dialog.findChildren(QDialogButtonBox):
                for button in box.buttons():
                    if box.buttonRole(button) == QDialogButtonBox.ButtonRole.AcceptRole:
                        return gestures.operate(self.random, button)
        if chance < 0.4:
            return gestures.press(dialog, self.random.choice(gestures.KEYS))
        return self.control(dialog, gestures.CONTROLS | QTabBar | QAbstractItemView)

    def _name_file(self, dialog):
        """Always a path within the walk's own folder, or its engine."""
        title, saving = dialog.windowTitle(), dialog.acceptMode() == dialog.AcceptMode.AcceptSave
        if saving:
            dialog.selectNameFilter(kind := self.random.choice(dialog.nameFilters()))
            folder = self.folder / "saved" / str(len(self.saved) // 10)
            folder.mkdir(parents=True, exist_ok=True)
            self.saved.append(path := folder / f"{len(self.saved)}{kind.rpartition('*')[2][:-1]}")
        elif "engine" in title:
            path = self.engine
        elif dialog.fileMode() == dialog.FileMode.Directory:
            path = self.folder / "tables" if "Q-tables" in title else self.folder
        elif "study" in title:
            path = self.folder / "study.toml"
        else:
            path = self.random.choice([each for each in self._files() if each.is_file()])
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()
        return path
