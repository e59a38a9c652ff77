"""The players, date and result of a game of a PGN file."""

import re

from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from qtviz.chess.lines import Line, spell_result
from qtviz.chess.pgn.editing import GameEditor
from qtviz.gui.widgets.controls import Choice
from qtviz.gui.widgets.dialog import CheckedDialog
from qtviz.gui.workspaces.chess.model import ChessModel
from qtviz.runs.errors import SettingError

_LABELS = {
    **{"White": "White", "WhiteElo": "White's rating"},
    **{"Black": "Black", "BlackElo": "Black's rating"},
    **{name: name for name in ("Event", "Site", "Date", "Round")},
}
_RATING = r"\d{1,4}", "1850"
_FORMS = {
    "WhiteElo": _RATING,
    "BlackElo": _RATING,
    "Date": (r"[\d?]{4}\.(0[1-9]|1[0-2]|\?\?)\.(0[1-9]|[12]\d|3[01]|\?\?)", "2024.05.31"),
}
"""What the PGN standard allows, and an example."""


class TagsDialog(CheckedDialog):
    def __init__(self, model: ChessModel, line: Line) -> None:
        self._model, self._line, body = model, line, QWidget()
        form = QFormLayout(body)
        form.setContentsMargins(0, 0, 0, 0)
        self.boxes: dict[str, QLineEdit] = {}
        for name, label in _LABELS.items():
            self.boxes[name] = box = QLineEdit(self._shown(name))
            box.setAccessibleName(label)
            form.addRow(label, box)
        self.boxes["Date"].setPlaceholderText("YYYY.MM.DD")
        results = {each: spell_result(each) for each in ("1-0", "0-1", "1/2-1/2")}
        self.outcome = Choice("Result", results | {"*": "Unfinished or unknown"})
        self.outcome.choose(line.result)
        form.addRow("Result", self.outcome)
        title = f"Tags of game {line.number + 1:,}"
        super().__init__(model.workspace, title, "Save", body, self._save)

    def _shown(self, name: str) -> str:
        value = self._line.tags.get(name, "")
        return value.strip() if value.strip("?. ") else ""

    def _save(self) -> None:
        line, source = self._line, self._model.workspace.source_id
        typed = {name: box.text().strip() for name, box in self.boxes.items()}
        tags = {name: text for name, text in typed.items() if text != self._shown(name)}
        for name, (pattern, example) in _FORMS.items():
            if tags.get(name) and not re.fullmatch(pattern, tags[name], re.ASCII):
                raise SettingError(f"{_LABELS[name]} must be written like {example}.")
        movetext = line.movetext
        if (result := self.outcome.value) != line.result:
            (editor := GameEditor(line)).set_result(result)
            movetext = editor.movetext
        elif not tags:
            return
        if result != line.result or "Result" not in line.tags:
            tags["Result"] = result
        game = line.number
        self._model.app.edit(
            f"change the tags of game {game + 1:,}",
            lambda now: now.with_game(source, game, movetext).with_tags(source, game, tags),
        )
