"""The Chess workspace at 1920 × 1080, with its usual panels."""

import itertools
import random

from PySide6.QtWidgets import QApplication

from qtviz.gui.app import opened_window, settle
from qtviz.gui.widgets.theme import DARK
from tests.chess.oracle import play


def test_a_seek_in_500_games_redraws_every_panel(versus):
    match = play(games=500)
    cursors = itertools.cycle(random.Random(0).sample(range(match.steps), 200))
    with opened_window(DARK, remembering=False) as window:
        window.resize(1920, 1080)
        window.show()
        window.desk.add(match, "chess")
        settle(window)
        workspace = window.pages.current

        def seek():
            workspace.player.seek(next(cursors))
            while workspace.busy or window.desk.jobs.running:
                QApplication.processEvents()
            QApplication.processEvents()

        versus("Chess window: seek in 500 games and redraw", seek)
        assert not any(panel.stale for panel in workspace.panels.values() if panel.in_front)
