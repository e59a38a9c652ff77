"""Seeded random use of the whole window. Set QTVIZ_WALK and QTVIZ_WALK_SEED for other walks."""

import os
import random
import re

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
    QWidget,
)

from qtviz.gui.desk.player import SPEEDS
from qtviz.runs.errors import QtvizError
from tests.gui.driving import LEFT, PLAIN, surface

ACTIONS = int(os.environ.get("QTVIZ_WALK", 400))
# These end the walk or leave the window.
AVOIDED = ("Quit", "report")
TEXTS = ("", "2", "-1", "0.5", "1e999", "e4", "<b>&", "8/8/8/8/8/8/8/8 w - - 0 1")


class Walker:
    def __init__(self, user, folder):
        self.random = random.Random(int(os.environ.get("QTVIZ_WALK_SEED", 0)))
        self.user, self.window, self.folder = user, user.window, folder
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
        )
        self.random.choices(acts, (20, 20, 30, 15, 12, 3))[0]()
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
        if not self.user.desk.sources() and self.random.random() < 0.5:
            self.window.open_demo()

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

    def panel(self):
        self.random.choice(list(self.user.workspace.panels.values())).bring_forward()

    def control(self, root=None):
        kinds = QAbstractButton | QComboBox | QAbstractSpinBox | QLineEdit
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


def test_a_random_walk_ends_with_no_exception_warning_or_leaked_thread(user, tmp_path):
    user.command("Open the demo")
    walker = Walker(user, tmp_path)
    for _ in range(ACTIONS):
        walker.act()
    walker.timer.stop()
    errors = user.window.errors
    errors[:] = [error for error in errors if not is_refusal(error)]
    assert user.window.isVisible()
