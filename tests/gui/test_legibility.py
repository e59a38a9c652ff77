"""What is shown can be read: nothing is split, cut off, blank or left unexplained."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

import qtviz
from qtviz.agents.qtable import table_at
from qtviz.domination.settings import DominationSettings
from qtviz.domination.spaces import spaces_of
from qtviz.domination.why import why
from qtviz.gui.shell.figures import drawing_of
from qtviz.gui.widgets.controls import Choice
from qtviz.gui.widgets.curves import Series
from qtviz.qcases.game import tables_run
from tests.gui.driving import pixels
from tests.gui.test_case_base import front
from tests.qcases.samples import base_of


def in_front(user):
    return {key for key, panel in user.workspace.panels.items() if panel.in_front}


def test_a_large_table_shows_its_visited_states_and_a_click_selects_the_right_one(user):
    run = qtviz.play_domination(games=1, bots=4, locations=4).run
    heatmap, table = user.add(run, "domination").table.heatmap, table_at(run, run.steps)
    states = sorted({*np.flatnonzero(table.visits.any(axis=1)), why(run, run.steps - 1).next_state})
    assert heatmap.shown.rows == [spaces_of(run.settings).states[state] for state in states]
    tried = table.visits.any(axis=0)
    assert np.array_equal(heatmap.shown.values, table.values[states][:, tried])
    assert f"{len(states)} of 81 states; {tried.sum()} of 256 actions" in heatmap.heading.title
    user.click(heatmap, heatmap.pixel_at(0.5, len(states) - 0.5))
    assert user.app.selection.within(run.id).state == states[-1]
    user.press("Ctrl+2")
    assert len(user.workspace.table.heatmap.shown.rows) <= len(states) < 81


def test_a_lone_table_gets_the_window_and_shows_its_own_numbers(user, tmp_path):
    values = np.arange(16.0).reshape(4, 4) % 5 + 1
    several = tables_run(base_of(np.stack([values, -values, values**2])), "several")
    user.add(several, "cases")
    usual = in_front(user)
    lines = ["Go Left,Go Down,Go Right,Go Up", *(",".join(map(str, row)) for row in values)]
    (tmp_path / "grid.csv").write_text("\n".join(lines))
    explorer = user.open(tmp_path / "grid.csv")
    assert in_front(user) == {"heatmap", "value-map"}
    assert np.array_equal(explorer.table.heatmap.shown.values, values)
    assert np.array_equal(explorer.values.maps.maps[0].values.ravel(), values.max(axis=1))
    (tmp_path / "named.csv").write_text("state,stay,go\na,1,2\nb,3,4\nc,5,6\nd,7,8")
    user.open(tmp_path / "named.csv")
    assert in_front(user) == {"heatmap"}
    user.choose(user.window.header.sources, several.id)
    assert in_front(user) == usual


def test_a_number_loses_digits_rather_than_spill_out_of_its_cell(user):
    run = tables_run(base_of(np.tile([-5.38e-108, -4.12e-108], (1, 3, 1))), "tiny")
    heatmap = user.add(run, "cases").table.heatmap
    heatmap.setFixedWidth(round(heatmap.width() - heatmap.view.width()) + 2 * 58)
    user.settle()
    assert drawing_of(heatmap, ".svg").decode().count(">−5e−108<") == 3


def test_a_workspace_out_of_sight_does_not_hold_the_window_wide(user):
    user.command("Open the demo")
    alone = user.window.minimumSizeHint().width()
    user.press("Ctrl+2")
    assert user.window.minimumSizeHint().width() > alone
    user.press("Ctrl+1")
    assert user.window.minimumSizeHint().width() == alone


def test_a_form_explains_the_setting_that_has_the_focus_and_the_window_gets_it_back(user):
    told = []

    def look(dialog):
        QTest.qWaitForWindowActive(dialog)
        QTest.mouseClick(dialog.form.editors["seed"].widget, Qt.MouseButton.LeftButton)
        told.append(dialog.form.help.text())
        dialog.reject()

    user.press("Ctrl+1")
    user.window.focusWidget().clearFocus()
    user.answering(look)
    user.command("Set up a run…")
    assert told == [f"Seed: {DominationSettings.model_fields['seed'].description}"]
    user.window.activateWindow()
    QTest.qWaitForWindowActive(user.window)
    assert user.window.focusWidget() is user.window.pages


def test_long_captions_that_differ_at_their_ends_look_different(qtbot):
    boxes = [Choice("Run", ["cbretaliate against 6 opponents " * 3 + end]) for end in "18"]
    for box in boxes:
        qtbot.addWidget(box)
        box.setFixedSize(200, 26)
    assert not np.array_equal(*map(pixels, boxes))


def test_a_complaint_about_one_file_goes_when_another_opens_and_shows_its_tags(user, tmp_path):
    (tmp_path / "words.txt").write_text("left left\nup down\n")
    user.open(tmp_path / "words.txt")
    assert user.window.banner.isVisible()
    (tmp_path / "game.pgn").write_text('[Event "Club night"]\n\n1. e4 e5 *')
    workspace = user.open(tmp_path / "game.pgn")
    assert not user.window.banner.isVisible()
    user.press("Right")
    assert "Club night" in workspace.why.text.toPlainText()


def test_a_legend_with_no_room_for_every_key_says_how_many_are_missing(user):
    user.command("Open the demo")
    curves, x = user.workspace.score.curves, np.arange(3)
    curves.show_series("Many", [Series(f"condition {n}", x, x * n, "#888888") for n in range(40)])
    drawing = drawing_of(curves, ".svg").decode()
    assert f">and {40 - drawing.count('>condition ')} more<" in drawing


def test_the_tree_of_one_case_says_what_it_lacks(user):
    tree = user.add(tables_run(base_of(np.ones((1, 3, 2))), "one"), "cases").tree
    pairs = front(user, tree).plot.pairs
    assert pairs.matrix is None
    assert pairs.message.startswith("A tree needs two cases.")
