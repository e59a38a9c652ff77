"""Works the chess workspace's board, and reads its lists."""

import chess
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from qtviz.chess.encoding import move_of
from tests.gui.driving import colour_at


def centre(view, name):
    return view.grid.box(chess.parse_square(name)).center()


def ground(view, name):
    """A square's colour, away from its piece, its coordinates and any badge."""
    box = view.grid.box(chess.parse_square(name))
    return colour_at(view, box.bottomLeft() + QPointF(2, -2))


def drag(user, uci):
    view = user.workspace.board.view
    user.drag(view, centre(view, uci[:2]), centre(view, uci[2:4]))


def type_move(user, text):
    if user.window.focusWidget() is not user.workspace.board.entry:
        user.press("M")
    QTest.keyClicks(user.window.focusWidget(), text)
    user.press("Return")


def paste(user, text):
    QApplication.clipboard().setText(text)
    user.press("Ctrl+V")


def front(user, panel):
    panel.bring_forward()
    user.settle()
    return panel


def cells(listing):
    model = listing.model()
    return [
        [model.index(row, column).data() for column in range(model.columnCount())]
        for row in range(model.rowCount())
    ]


def click_row(user, listing, row):
    index = listing.model().index(row, 0)
    listing.scrollTo(index)
    user.click(listing, listing.visualRect(index).center())


def follow_link(user, explanation, target):
    """Reach a link with Tab, and press Enter."""
    explanation.setFocus()
    for _ in range(50):
        QTest.keyClick(explanation, Qt.Key.Key_Tab)
        if explanation.textCursor().charFormat().anchorHref() == target:
            QTest.keyClick(explanation, Qt.Key.Key_Return)
            user.settle()
            return
    raise AssertionError(f"no link to {target}")


def replayed(run, cursor):
    """The board at a cursor, from the raw steps alone."""
    board = chess.Board()
    for code in run.record["steps"].column("move", 0, cursor).tolist():
        board.push(move_of(code)) if code else board.reset()
    return board
