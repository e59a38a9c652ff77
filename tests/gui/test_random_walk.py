"""Seeded random use of the whole window. Set QTVIZ_WALK and QTVIZ_WALK_SEED for other walks."""

import os
import random
import re

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QHelpEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QDialogButtonBox,
    QFileDialog,
    QLineEdit,
    QMessageBox,
    QSlider,
    QWidget,
)

from qtviz.gui.model.player import SPEEDS
from qtviz.runs.errors import QtvizError
from tests.gui.driving import LEFT, PLAIN, surface
from tests.gui.redrawing import stale_panels
from tests.gym.playing import play

ACTIONS = int(os.environ.get("QTVIZ_WALK", 400))
# These end the walk or leave the window.
AVOIDED = ("Quit", "report", "web page")
TEXTS = ("", "2", "-1", "0.5", "1e999", "e4", "<b>&", "8/8/8/8/8/8/8/8 w - - 0 1")
SIZES = ((960, 540), (1139, 700), (1366, 768), (1920, 1080))
GAMES = """[White "Annotator"]

{Before} 1. e4 {[%eval 0.3] [%cal Gd2d4]} (1. d4 d5 (1... Nf6 2. c4 (2. Nf3)) 2. c4) (1. c4) e5 $2
2. Nf3 (2. f4 exf4 {taken}) Nc6 3. Bb5 (3. Ke3) 1-0

[White "Endgame"]
[FEN "4k3/P7/8/8/8/8/8/4K3 b - - 0 40"]

40... Kd7 (40... Ke7 41. a8=N) 41. a8=Q *

[White "Broken"]

1. d4 d5 2. Ke3 *

[White "No moves"]

*
"""


def files_to_open(folder):
    """A PGN file, a folder of Q-tables, one of those tables, and a scenario."""
    (folder / "taxi.toml").write_text('env = "Taxi-v4"')
    (folder / "games.pgn").write_text(GAMES)
    (folder / "tables").mkdir()
    for index, table in enumerate(np.random.default_rng(0).normal(size=(7, 16, 4))):
        np.save(folder / "tables" / f"q{index}.npy", table + np.arange(4) * (index % 2))
    return [folder / name for name in ("games.pgn", "tables", "tables/q0.npy", "taxi.toml")]


class Walker:
    def __init__(self, user, folder):
        self.random = random.Random(int(os.environ.get("QTVIZ_WALK_SEED", 0)))
        self.user, self.window, self.folder = user, user.window, folder
        self.files, self.stale = files_to_open(folder), []
        self.timer = QTimer(self.window, interval=15)
        self.timer.timeout.connect(self.answer)
        self.timer.start()

    def act(self):
        acts = (
            self.command,
            self.control,
            self.pointer,
            self.transport,
            self.panel,
            self.workspace,
            self.resize,
            self.open,
            self.compare,
        )
        self.random.choices(acts, (20, 20, 30, 15, 12, 3, 1, 0.6, 2))[0]()
        QTest.qWait(self.random.choice((0, 1, 5)))

    def command(self):
        actions = [
            a for a in self.window.actions() if not any(word in a.text() for word in AVOIDED)
        ]
        action = self.random.choice(actions)
        if (
            not action.text().startswith(("Lesson", "New", "Remove", "Dark", "Presenter"))
            or self.random.random() < 0.2
        ):
            action.trigger()
        if not self.user.app.sources() and self.random.random() < 0.5:
            self.window.files.open_demo()

    def transport(self):
        if player := self.user.player:
            self.random.choice(
                (
                    player.play,
                    lambda: player.seek(self.random.randint(0, player.run.steps)),
                    lambda: player.set_speed(self.random.choice(SPEEDS)),
                    lambda: player.step(self.random.choice((-1, 1))),
                )
            )()

    def workspace(self):
        self.window.header.tabs.setCurrentIndex(
            self.random.randrange(self.window.header.tabs.count())
        )

    def resize(self):
        self.window.resize(*self.random.choice(SIZES))

    def open(self):
        self.window.files.open([self.random.choice(self.files)])

    def panel(self):
        panel = self.random.choice(list(self.user.workspace.panels.values()))
        panel.bring_forward()
        if self.random.random() < 0.05 and panel.isVisible():
            panel.setFloating(not panel.isFloating())

    def compare(self):
        """Once all is still, a redraw must change nothing. A study may take too long for that."""
        experiments = self.window.pages.workspaces.get("experiments")
        # A study that is still loading may have been told to run as soon as it has loaded.
        if not (experiments and (experiments.controller.running or experiments.controller.loading)):
            self.user.app.jobs.retried.emit()
            self.user.until(lambda: not self.user.app.jobs.running)
            for player in (*self.user.app.players, self.user.player):
                player and player.pause()
            self.stale += stale_panels(self.user)

    def control(self, root=None):
        kinds = QAbstractButton | QComboBox | QAbstractSpinBox | QLineEdit | QSlider
        found = (root or self.window.centralWidget()).findChildren(QWidget)
        usable = [w for w in found if isinstance(w, kinds) and w.isVisible() and w.isEnabled()]
        if not usable:
            return
        widget = self.random.choice(usable)
        if isinstance(widget, QComboBox) and widget.count():
            widget.setCurrentIndex(self.random.randrange(widget.count()))
            widget.activated.emit(widget.currentIndex())
        elif isinstance(widget, QAbstractSpinBox):
            widget.stepBy(self.random.choice((-1, 1)))
        elif isinstance(widget, QSlider):
            widget.setValue(self.random.randint(widget.minimum(), widget.maximum()))
        elif isinstance(widget, QLineEdit):
            widget.setText(self.random.choice(TEXTS))
            widget.editingFinished.emit()
        elif isinstance(widget, QAbstractButton) and not any(
            word in widget.text() for word in AVOIDED
        ):
            widget.click()

    def pointer(self):
        views = [panel.figure for panel in self.user.workspace.panels.values() if panel.in_front]
        views = [view for view in (*views, self.window.transport.timeline) if view.isVisible()]
        if not views:
            return
        view = surface(self.random.choice(views))
        here, there = (
            QPoint(
                self.random.randint(1, max(1, view.width())),
                self.random.randint(1, max(1, view.height())),
            )
            for _ in range(2)
        )
        gesture = self.random.randrange(5)
        if gesture == 0:
            QApplication.sendEvent(
                view, QHelpEvent(QHelpEvent.Type.ToolTip, here, view.mapToGlobal(here))
            )
        elif gesture == 1:
            turn = QPoint(0, self.random.choice((-120, 120)))
            place, still = (
                QPointF(here),
                (Qt.MouseButton.NoButton, PLAIN, Qt.ScrollPhase.NoScrollPhase, False),
            )
            QApplication.sendEvent(
                view, QWheelEvent(place, view.mapToGlobal(place), QPoint(), turn, *still)
            )
        else:
            held = self.random.choice((PLAIN, PLAIN, Qt.KeyboardModifier.ControlModifier))
            QTest.mouseMove(view, here)
            QTest.mousePress(view, LEFT, held, here)
            if gesture == 2:
                QTest.qWait(12)
                QTest.mouseMove(view, here := there)
            QTest.mouseRelease(view, LEFT, held, here)

    def answer(self):
        if popup := QApplication.activePopupWidget():
            popup.close()
        elif dialog := QApplication.activeModalWidget():
            QTimer.singleShot(0, dialog, lambda: self.work(dialog))

    def work(self, dialog):
        if dialog is not QApplication.activeModalWidget():
            return
        boxes = dialog.findChildren(QDialogButtonBox)
        if isinstance(dialog, QMessageBox):
            self.random.choice(dialog.buttons()).click()
        elif (
            isinstance(dialog, QFileDialog)
            and dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave
        ):
            name = self.folder / f"out-{self.random.getrandbits(40)}"
            dialog.findChild(QLineEdit, "fileNameEdit").setText(str(name))
            dialog.accept()
        elif isinstance(dialog, QFileDialog) or self.random.random() < 0.15:
            dialog.reject()
        elif boxes and self.random.random() < 0.4:
            dialog.accept()
        else:
            self.control(dialog)


def is_refusal(error):
    """A message that the walk has earned, unlike a complaint about qtviz's own files."""
    return isinstance(error, QtvizError) and not re.search(
        "damaged|Cannot (open|write)", str(error)
    )


@pytest.mark.parametrize("first", ["demo", "gym"])
def test_a_random_walk_meets_no_exception_warning_stale_picture_or_leaked_thread(
    user, tmp_path, first
):
    if first == "demo":
        user.command("Open the demo")
    else:
        for run in (play("CartPole-v1", episodes=5), play()):
            user.add(run, "gym")
    walker = Walker(user, tmp_path)
    for action in range(ACTIONS if first == "demo" else ACTIONS // 3):
        if first == "gym" and not action % 10 and not QApplication.activeModalWidget():
            user.window.pages.switch_to("gym")
        walker.act()
    walker.timer.stop()
    errors = user.window.errors
    errors[:] = [error for error in errors if not is_refusal(error)]
    assert user.window.isVisible()
    assert not walker.stale
