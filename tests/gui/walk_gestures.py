"""What the random walk does with the mouse and the keys. Each function says what it did."""

import chess
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QContextMenuEvent, QHelpEvent, QKeySequence, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLineEdit,
    QPlainTextEdit,
    QSlider,
    QTabBar,
    QWidget,
)

from tests.gui.driving import LEFT, PLAIN, surface

RIGHT = Qt.MouseButton.RightButton
HELD = (PLAIN, PLAIN, PLAIN, Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier)
TEXTS = ("", "2", "-1", "0.5", "1e999", "e4", "<b>&", "{a} é", "8/8/8/8/8/8/8/8 w - - 0 1")
KEYS = (
    *("Up", "Down", "Left", "Right", "Home", "End", "Tab", "Tab", "Shift+Tab", "Return", "Space"),
    *("Esc", "Backspace", "Del", "Ctrl+A", "Ctrl+C", "Shift+Down", "1", "3", "E"),
)
CONTROLS = QAbstractButton | QComboBox | QAbstractSpinBox | QLineEdit | QPlainTextEdit | QSlider


def usable(root, kinds):
    """Not those of the panels behind tabs, which Qt only moves out of sight."""
    found = []
    for child in root.children():
        shown = isinstance(child, QWidget) and child.isVisible() and child.isEnabled()
        if shown and getattr(child, "in_front", True):
            found += [child] * isinstance(child, kinds) + usable(child, kinds)
    return found


def name_of(widget):
    text = widget.text() if isinstance(widget, QAbstractButton) else ""
    return text or widget.accessibleName() or type(widget).__name__


def operate(random, widget):
    name, value = name_of(widget), ""
    if isinstance(widget, QComboBox):
        if widget.count():
            widget.setCurrentIndex(value := random.randrange(widget.count()))
            widget.activated.emit(value)
    elif isinstance(widget, QTabBar):
        widget.setCurrentIndex(value := random.randrange(widget.count()))
    elif isinstance(widget, QAbstractSpinBox):
        widget.stepBy(value := random.choice((-1, 1)))
    elif isinstance(widget, QSlider):
        widget.setValue(value := random.randint(widget.minimum(), widget.maximum()))
    elif isinstance(widget, QLineEdit):
        widget.setText(value := random.choice(TEXTS))
        widget.textEdited.emit(value)
        widget.editingFinished.emit()
    elif isinstance(widget, QPlainTextEdit):
        widget.setPlainText(value := random.choice(TEXTS))
    elif isinstance(widget, QAbstractItemView):
        value = point_at(random, widget)
    else:
        widget.click()
    return f"{name} {value}"


def press(window, keys):
    combination = QKeySequence(keys)[0]
    QTest.keyClick(
        window.focusWidget() or window, combination.key(), combination.keyboardModifiers()
    )
    return keys


def drag(view, start, end, button=LEFT, held=PLAIN):
    QTest.mouseMove(view, start)
    QTest.mousePress(view, button, held, start)
    if end != start:
        QTest.qSleep(11)  # pyqtgraph drops moves that come faster than 100 a second
        QTest.mouseMove(view, end)
    QTest.mouseRelease(view, button, held, end)


def point_at(random, widget):
    view = surface(widget)
    here, there = (
        QPoint(random.randint(1, max(1, view.width())), random.randint(1, max(1, view.height())))
        for _ in range(2)
    )
    gestures = {"hover": 3, "wheel": 2, "click": 6, "drag": 2, "double click": 1, "right click": 1}
    (gesture,) = random.choices(list(gestures), gestures.values())
    on_screen = view.mapToGlobal(here)
    if gesture == "hover":
        QTest.mouseMove(view, here)
        QApplication.sendEvent(view, QHelpEvent(QHelpEvent.Type.ToolTip, here, on_screen))
    elif gesture == "wheel":
        turn = QPoint(0, random.choice((-120, 120)))
        still = Qt.MouseButton.NoButton, random.choice(HELD), Qt.ScrollPhase.NoScrollPhase, False
        QApplication.sendEvent(view, QWheelEvent(QPointF(here), on_screen, QPoint(), turn, *still))
    elif gesture == "right click":
        drag(view, here, here, RIGHT)
        reason = QContextMenuEvent.Reason.Mouse
        QApplication.sendEvent(view, QContextMenuEvent(reason, here, on_screen))
    else:
        drag(view, here, there if gesture == "drag" else here, held=random.choice(HELD))
        if gesture == "double click":
            QTest.mouseDClick(view, LEFT, PLAIN, here)
            QTest.mouseRelease(view, LEFT, PLAIN, here)
    return f"{gesture} {here.toTuple()}"


def use_board(random, panel):
    """Drag or type a legal move, or draw an arrow."""
    view, board = panel.view, panel.view.scene.board

    def centre(square):
        return view.grid.box(square).center().toPoint()

    if not (moves := list(board.legal_moves)) or random.random() < 0.2:
        start, end = random.choices(chess.SQUARES, k=2)
        drag(view, centre(start), centre(end), RIGHT, random.choice(HELD))
        return "arrow"
    move = random.choice(moves)
    if random.random() < 0.2:
        panel.entry.setText(board.san(move))
        QTest.keyClick(panel.entry, Qt.Key.Key_Return)
        return f"typed {move}"
    drag(view, centre(move.from_square), centre(move.to_square))
    if view.promotions:
        QTest.mouseClick(view, LEFT, PLAIN, centre(random.choice(list(view.promotions))))
    return f"dragged {move}"


def use_arena(random, panel):
    """Drag one of the person's bots to a location or, if nobody plays by hand, click on a part."""
    view, scene = panel.view, panel.view.scene
    if not (parts := {name: box.center().toPoint() for name, box in view.parts().items()}):
        return "nothing"
    if scene.person and (bots := view.bot_places(scene)[scene.person.side]):
        name = random.choice([name for name in parts if name.startswith("location")])
        drag(view, random.choice(bots).toPoint(), parts[name])
        return f"dragged to {name}"
    name = random.choice(list(parts))
    drag(view, parts[name], parts[name])
    return name
