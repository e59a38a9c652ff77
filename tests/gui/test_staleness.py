"""No picture outlives what it shows."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPoint, QRect, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication

import qtviz
from qtviz.chess.game import begin
from qtviz.chess.settings import ChessSettings
from qtviz.files.store.contents import Contents
from qtviz.gui.model.player import MAX_SPEED
from qtviz.gui.widgets.table_view import Column, TableView
from qtviz.session.document import WindowDocument
from tests.gui.driving import PLAIN, as_array, pushing
from tests.gui.redrawing import stale_panels

NO_BUTTON = Qt.MouseButton.NoButton


@pytest.mark.parametrize(
    ("play", "key"), [(qtviz.play_chess, "match-curves"), (qtviz.play_domination, "results")]
)
def test_two_documents_may_hold_different_runs_under_one_id(user, play, key):
    """As a file and its backup do, once each has been played on."""
    for seed in (1, 2):
        run = replace(play(games=6, seed=seed).run, id="same")
        user.window.files.install(WindowDocument(Contents().with_run(run)), "Untitled")
        user.workspace.panels[key].bring_forward()
        user.settle()
    assert not stale_panels(user)


def test_a_pointer_meets_the_new_run_before_its_panel_has_had_its_turn(user):
    heatmap = user.add(qtviz.play_domination(games=1, bots=5).run, "domination").table.heatmap
    place = heatmap.pixel_at(len(heatmap.shown.columns) - 0.5, 0.5)
    user.app.add(qtviz.play_domination(games=1, bots=2).run)
    move = QMouseEvent(QEvent.Type.MouseMove, place, place, NO_BUTTON, NO_BUTTON, PLAIN)
    QApplication.sendEvent(heatmap.viewport(), move)
    assert len(heatmap.shown.columns) <= 3**2


def test_the_oracle_sees_a_picture_that_was_not_renewed(user):
    user.command("Open the demo")
    user.workspace.score.curves.show_message("Left over")
    assert stale_panels(user) == ["score"]


def test_a_floating_panel_goes_with_its_run(user):
    user.command("Open the demo")
    arena = user.workspace.arena
    arena.setFloating(True)
    user.command("New document")
    assert not arena.isVisible()


def test_a_floating_panel_joins_another_layout_and_floats_again_in_its_own(user):
    user.command("Open the demo")
    workspace = user.workspace
    workspace.arena.setFloating(True)
    user.window.resize(960, 540)
    user.settle()
    assert workspace.results in workspace.tabifiedDockWidgets(workspace.arena)
    user.window.resize(1366, 768)
    user.settle()
    assert workspace.arena.isFloating()


def test_a_panel_that_floats_over_another_workspace_exports_itself(user):
    def look(dialog):
        offered.append(dialog.view.value)
        pushing("Cancel")(dialog)

    user.command("Open the demo")
    arena, offered = user.workspace.arena, []
    arena.setFloating(True)
    user.command("Chess")
    user.answering(look)
    arena.workspace.export_requested.emit(arena)
    assert offered == ["arena"]


def test_a_picked_rule_is_let_go_with_its_state(user):
    user.command("Open the demo")
    rules = user.window.pages.switch_to("cases").rules
    rules.bring_forward()
    user.settle()
    user.click(rules.listing, QPoint(30, 10))
    assert rules.listing.selected_rows() == [0]
    user.app.selection.clear()
    user.settle()
    assert rules.listing.selected_rows() == []


def test_a_row_that_is_selected_as_it_arrives_comes_into_view(qtbot):
    qtbot.addWidget(listing := TableView("Rows"))
    listing.show_rows(0, [Column("Row", str)])
    listing.show()
    qtbot.waitExposed(listing)
    listing.show_rows(500, [Column("Row", str)])
    listing.select_rows([400])
    qtbot.wait(20)
    assert 0 <= listing.rowViewportPosition(400) < listing.viewport().height()


def test_branches_follow_a_run_that_plays_out_of_sight(user, chess_run):
    workspace = user.add(chess_run, "chess")
    unseen = user.app.start(begin(ChessSettings(games=5, seed=1)))
    user.app.show(chess_run.id)
    workspace.branches.bring_forward()
    unseen.set_speed(MAX_SPEED)
    user.until(lambda: not unseen.busy)
    user.settle()
    assert [len(each.x) for each in workspace.branches.curves.series] == [12, 5]


def test_a_resize_leaves_no_old_letters_on_the_screen(user):
    """Asking a widget for its picture paints it afresh, so this reads the screen instead."""
    user.command("Open the demo")
    panel = user.window.pages.switch_to("cases").invariants
    panel.bring_forward()
    for size in ((1900, 1100), (1400, 900), (1700, 950), (1900, 1000)):
        user.window.resize(*size)
        user.settle()
        on_screen = user.window.screen().grabWindow(user.window.winId())
        place = QRect(panel.figure.mapTo(user.window, QPoint()), panel.figure.size())
        stale = as_array(on_screen.copy(place)) - as_array(user.window.grab(place))
        assert np.abs(stale).max() < 40
