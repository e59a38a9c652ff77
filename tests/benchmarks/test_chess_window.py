"""The Chess workspace at 1920 × 1080."""

import itertools
import random
import time
from functools import partial

import chess.pgn
import pytest
from PySide6.QtWidgets import QApplication

from qtviz.chess.pgn_export import pgn_text
from qtviz.files.store.contents import PgnText
from qtviz.gui.app import opened_window, settle
from qtviz.gui.widgets.theme import DARK
from tests.chess.oracle import play


@pytest.fixture
def window():
    with opened_window(DARK, remembering=False) as opened:
        opened.resize(1920, 1080)
        opened.show()
        settle(opened)
        yield opened


def longest_turn(window, action):
    """The most CPU time that the GUI thread spends at one go, until an action is done."""
    turns = []
    while not turns or window.busy:
        start = time.thread_time()
        QApplication.processEvents() if turns else action()
        turns.append(time.thread_time() - start)
        time.sleep(0.001)
    return max(turns)


def test_a_seek_in_500_games_redraws_every_panel(window, versus):
    match = play(games=500)
    cursors = itertools.cycle(random.Random(0).sample(range(match.steps), 200))
    window.app.add(match, "chess")
    settle(window)
    workspace = window.pages.current

    def seek():
        workspace.player.seek(next(cursors))
        while workspace.busy or window.app.jobs.running:
            QApplication.processEvents()
        QApplication.processEvents()

    versus("Chess window: seek in 500 games and redraw", seek)
    assert not any(panel.stale for panel in workspace.panels.values() if panel.in_front)


def long_match():
    return play(games=600_000, depth=1)


def long_file():
    match = play(player="abr", opponent="abr", games=100, depth=2)
    return PgnText(
        "long.pgn", "".join(f"{pgn_text(match, game)}\n\n" for game in range(100)) * 1000
    )


@pytest.mark.parametrize(
    ("name", "make", "games"), [("match", long_match, 600_000), ("PGN file", long_file, 100_000)]
)
def test_no_panel_stalls_the_window(window, versus, name, make, games):
    window.pages.switch_to("chess")
    turns = [longest_turn(window, partial(window.app.add, make(), "chess"))]
    workspace, rng = window.pages.current, random.Random(0)
    for panel in workspace.panels.values():
        seek = partial(workspace.show_game, rng.randrange(games))
        for action in (panel.bring_forward, seek, partial(workspace.step, 1)):
            turns.append(longest_turn(window, action))
    versus(f"Chess window: longest turn, each panel of a {games:,}-game {name}", max(turns))


def commented_game():
    """300 plies, each with a comment, a clock, an evaluation and a commented variation of ten."""
    rng, node = random.Random(3), chess.pgn.Game()

    def add(parent, words):
        board = parent.board()
        moves = [move for move in board.legal_moves if not parent.has_variation(move)]
        if not (quiet := [move for move in moves if not board.gives_check(move)]):
            return parent
        child = parent.add_variation(rng.choice(quiet))
        child.comments = [" ".join(f"word{rng.randrange(3000)}" for _ in range(words))]
        return child

    for ply in range(300):
        side, node = node, add(node, 40)
        node.comments.append(f"[%clk 1:00:{ply % 60:02}] [%eval {rng.uniform(-3, 3):.2f}]")
        for _ in range(10):
            side = add(side, 3)
    return str(node.game())


def test_a_long_commented_game_is_shown_and_edited_among_100_000(window, versus):
    pgn = PgnText("long.pgn", f"{commented_game()}\n\n{long_file().text}")
    workspace = window.pages.switch_to("chess")
    window.app.add(PgnText("short.pgn", "1. e4 *"), "chess")
    settle(window)
    notes, name = workspace.model.notes, "Chess window: longest turn, 3,300 commented moves"
    versus(f"{name}, opening", longest_turn(window, partial(window.app.add, pgn, "chess")))

    def play_any():
        place = workspace.model.exploration.shown
        notes.play(next(move for move in place.board.legal_moves if not place.after(move)))

    edits = [play_any, play_any, partial(notes.toggle_glyph, 1), notes.promote, window.app.undo]
    workspace.model.show_ply(150)
    versus(f"{name}, editing", max(longest_turn(window, edit) for edit in edits))
    assert window.app.history.redo_label.startswith("promote")
    workspace.show_game(50_000)
    settle(window)
    workspace.model.show_ply(10)
    turns = [longest_turn(window, edit) for edit in edits]
    versus("Chess window: longest turn, editing a game among 100,000", max(turns))
