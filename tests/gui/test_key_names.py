"""Keys are shown as the system names them. Only Qt for macOS has ⌘, so that is simulated."""

import pytest
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QAbstractButton

from qtviz.gui.shell.menus import Palette
from qtviz.gui.widgets import keys


class MacKeySequence(QKeySequence):
    def toString(self, form):
        text = super().toString()
        return text.replace("Ctrl+", "⌘") if form == self.SequenceFormat.NativeText else text


@pytest.fixture
def macos(monkeypatch):
    monkeypatch.setattr(keys, "QKeySequence", MacKeySequence)


def test_the_key_list_and_tooltips_say_command_on_macos(macos, window):
    palette = Palette(window, window.menus.commands, keyed=True)
    model = palette.list.model()
    cells = [
        [model.index(row, column).data() for column in (1, 2)] for row in range(model.rowCount())
    ]
    assert dict(cells)["Save"] == "⌘S"
    tips = " ".join(button.toolTip() for button in window.findChildren(QAbstractButton))
    assert "Start a live run (⌘R)" in tips
    assert "Ctrl" not in tips + str(cells)
