"""A move's comment, glyphs and arrows, edited from the keyboard."""

import re

import chess
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QFormLayout, QLineEdit, QPlainTextEdit, QWidget

from qtviz.chess.lines import Place, Stroke
from qtviz.chess.pgn.annotated import SYMBOLS
from qtviz.chess.pgn.editing import GameEditor
from qtviz.gui.widgets.controls import Choice
from qtviz.gui.widgets.dialog import CheckedDialog
from qtviz.gui.widgets.error_guard import catches_errors
from qtviz.gui.widgets.squares import PENS
from qtviz.gui.workspaces.chess.model import ChessModel
from qtviz.runs.errors import SettingError

MOVE_GLYPHS = {
    **{1: "Good move", 2: "Mistake", 3: "Brilliant move"},
    **{4: "Blunder", 5: "Interesting move", 6: "Dubious move"},
}
_POSITION_GLYPHS = {
    **{10: "Equal", 13: "Unclear", 14: "White is slightly better", 15: "Black is slightly better"},
    **{16: "White is better", 17: "Black is better", 18: "White is winning"},
    19: "Black is winning",
}
_REMARK_GLYPHS = {7: "Only move", 146: "Novelty", 140: "With the idea", 22: "Zugzwang"}
_REMARK_GLYPHS |= {36: "Initiative", 40: "Attack", 44: "Compensation", 132: "Counterplay"}
_STROKE = re.compile(rf"(?:({'|'.join(PENS)})\s+)?([a-h][1-8])-?([a-h][1-8])?")


@catches_errors
class _CommentBox(QPlainTextEdit):
    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter is for the dialog: a comment is one paragraph."""
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            event.ignore()
        else:
            super().keyPressEvent(event)


class NoteDialog(CheckedDialog):
    def __init__(self, model: ChessModel, place: Place) -> None:
        self._model, self._place = model, place
        (line, ply), editor, body = place, GameEditor(place.anchor.line), QWidget()
        self.comment = _CommentBox(editor.comment(place), tabChangesFocus=True)
        self.comment.moveCursor(QTextCursor.MoveOperation.End)
        self.comment.setMaximumHeight(8 * self.comment.fontMetrics().lineSpacing())
        self.arrows = QLineEdit(_spelled(place), placeholderText="e2e4, red d5, blue g1f3")
        rows: dict[str, QWidget] = {"Comment": self.comment}
        self.before: QLineEdit | None = None
        if line.fork and ply == 1:
            self.before = rows["Before the move"] = QLineEdit(editor.comment(Place(line, 0)))
        self.glyphs: dict[Choice, int] = {}
        """Each list, and the glyph that it began with or 0."""
        nags = editor.nags(place)
        named = {*MOVE_GLYPHS, *_POSITION_GLYPHS, *_REMARK_GLYPHS}
        remarks = _REMARK_GLYPHS | {nag: "" for nag in nags if nag not in named}
        groups = {"Move": MOVE_GLYPHS, "Position": _POSITION_GLYPHS, "Remark": remarks}
        for name, glyphs in groups.items() if ply else ():
            texts = {nag: f"{SYMBOLS.get(nag, f'${nag}')}  {text}" for nag, text in glyphs.items()}
            rows[name] = box = Choice(name, {0: "None", **texts})
            self.glyphs[box] = next((nag for nag in nags if nag in glyphs), 0)
            box.choose(self.glyphs[box])
        form = QFormLayout(body)
        form.setContentsMargins(0, 0, 0, 0)
        for name, widget in (rows | {"Arrows and rings": self.arrows}).items():
            widget.setAccessibleName(name)
            form.addRow(name, widget)
        title = f"Annotate {line.label(ply) if ply else 'the starting position'}"
        super().__init__(model.workspace, title, "Save", body, self._save)
        self.comment.setFocus()

    def _save(self) -> None:
        self._model.notes.edit("annotate a move", self._place, self._change)

    def _change(self, editor: GameEditor) -> None:
        place = self._place
        editor.set_comment(place, self.comment.toPlainText())
        if self.before:
            editor.set_comment(Place(place.line, 0), self.before.text())
        for box, old in self.glyphs.items():
            if box.value != old:
                nags = {*editor.nags(place), box.value} - {old, 0}
                editor.set_nags(place, sorted(nags))
        if self.arrows.text() != _spelled(place):
            words = filter(None, map(str.strip, self.arrows.text().lower().split(",")))
            editor.set_drawn(place, map(_stroke, words))


def _spelled(place: Place) -> str:
    return ", ".join(
        f"{colour} " * (colour != "green")
        + chess.square_name(tail)
        + chess.square_name(head) * (head != tail)
        for tail, head, colour in place.line.note(place.ply).drawn
    )


def _stroke(text: str) -> Stroke:
    if not (found := _STROKE.fullmatch(text)):
        raise SettingError(
            f"“{text:.40}” is neither an arrow, such as e2e4, nor a ring, such as d5. Put commas "
            f"between them, and perhaps a colour before each: {', '.join(PENS)}."
        )
    colour, tail, head = found.groups()
    return chess.parse_square(tail), chess.parse_square(head or tail), colour or "green"
