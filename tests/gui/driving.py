"""Works the real window with mouse and keys, and reads what it draws."""

import numpy as np
from PySide6.QtCore import QPointF, Qt, QTimer
from PySide6.QtGui import QColor, QImage, QKeySequence, QTextDocumentFragment
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractScrollArea,
    QApplication,
    QFileDialog,
    QLineEdit,
)

from qtviz.gui.app import settle

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
PATIENCE_MS = 120_000


def surface(widget):
    return widget.viewport() if isinstance(widget, QAbstractScrollArea) else widget


def pixels(widget):
    """What the widget draws, shape (height, width, 3)."""
    return as_array(widget.grab())


def as_array(pixmap):
    image = pixmap.toImage().convertToFormat(QImage.Format.Format_RGBX8888)
    flat = np.frombuffer(image.constBits(), np.uint8)
    return flat.reshape(image.height(), image.width(), 4)[..., :3].astype(int)


def rgb(colour):
    return list(QColor(colour).getRgb()[:3])


def colour_at(widget, point):
    return pixels(widget)[round(point.y()), round(point.x())].tolist()


def count_colour(widget, colour, tolerance=12):
    return int((np.abs(pixels(widget) - rgb(colour)).max(axis=2) <= tolerance).sum())


class Driver:
    def __init__(self, qtbot, window):
        self.qtbot, self.window, self.app = qtbot, window, window.app

    @property
    def workspace(self):
        return self.window.pages.current

    @property
    def player(self):
        return self.workspace.player

    def settle(self):
        """Wait until nothing is still to change, which a playing run is until it ends."""
        self.until(lambda: not self.window.busy)
        settle(self.window)

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)

    def add(self, source, workspace):
        """Put a run or PGN text into the document, and return the workspace that shows it."""
        self.app.add(source, workspace)
        self.settle()
        return self.workspace

    def open(self, *paths):
        self.window.files.open(paths)
        self.settle()
        return self.workspace

    def press(self, keys, *, wait=True):
        self.window.activateWindow()
        assert QTest.qWaitForWindowActive(self.window)
        combination = QKeySequence(keys)[0]
        target = self.window.focusWidget() or self.window
        QTest.keyClick(target, combination.key(), combination.keyboardModifiers())
        if wait:
            self.settle()

    def click(self, widget, point=None, modifiers=PLAIN, *, button=LEFT, wait=True):
        place = QPointF(point or widget.rect().center()).toPoint()
        if widget.inherits("QCheckBox") and point is None:
            place.setX(8)
        QTest.mouseMove(surface(widget), place)
        QTest.mouseClick(surface(widget), button, modifiers, place)
        if wait:
            self.settle()

    def drag(self, widget, *points):
        """Press at the first point, move through the others and let go."""
        target, places = surface(widget), [QPointF(point).toPoint() for point in points]
        QTest.mouseMove(target, places[0])
        QTest.mousePress(target, LEFT, PLAIN, places[0])
        for place in places[1:]:
            QTest.qWait(20)  # pyqtgraph drops moves that come faster than 100 a second
            QTest.mouseMove(target, place)
        QTest.mouseRelease(target, LEFT, PLAIN, places[-1])
        self.settle()

    def choose(self, box, value):
        """Pick a value of a `Choice`, as a click on its list does."""
        box.choose(value)
        assert box.value == value
        box.activated.emit(box.currentIndex())
        self.settle()

    def command(self, text, *, wait=True):
        """Trigger a menu entry."""
        (action,) = [each for each in self.window.actions() if each.text() == text]
        action.trigger()
        if wait:
            self.settle()

    def why_text(self):
        """All that "Why this action" says, with its details."""
        panel = self.workspace.why
        panel.details.setChecked(True)
        self.settle()
        text = f"{panel.sentence.toPlainText()} {panel.text.toPlainText()}"
        return text.replace("\N{NO-BREAK SPACE}", " ")

    def answering(self, *answers, after=None):
        """Have each function, in turn, work the next modal dialog that opens. It must close it.

        `after` is a dialog that is open already.
        """
        seen, pending = [after], list(answers)
        timer = QTimer(self.window, interval=10)

        def look():
            dialog = QApplication.activeModalWidget()
            if dialog is None or any(dialog is earlier for earlier in seen):
                return
            seen.append(dialog)
            answer = pending.pop(0)
            if not pending:
                timer.stop()
            QTimer.singleShot(0, lambda: work(answer, dialog))

        def work(answer, dialog):
            try:
                answer(dialog)
            except BaseException:
                dialog.reject()
                raise

        timer.timeout.connect(look)
        timer.start()


def read(label):
    """The words that a label of rich text shows."""
    return QTextDocumentFragment.fromHtml(label.text()).toPlainText()


def show_stop(user, stop):
    """Go to the end of a lesson's stop, without waiting for its stretch to play."""
    user.window.lesson.show_stop(stop)
    user.window.lesson.viewer.skip()
    user.settle()


def pushing(text):
    """An answer to a dialog: click the button with this text."""

    def push(dialog):
        (button,) = [
            b for b in dialog.findChildren(QAbstractButton) if b.text().replace("&", "") == text
        ]
        QTest.mouseClick(button, LEFT)

    return push


def naming(path):
    """An answer to a file dialog: type this path."""

    def name(dialog):
        assert isinstance(dialog, QFileDialog)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()

    return name
