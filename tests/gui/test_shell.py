import threading
from collections import Counter

import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QComboBox,
    QLineEdit,
    QToolButton,
    QWidget,
)

from qtviz.files.store.reader import Reader
from qtviz.gui.model.jobs import LatestJobQueue
from qtviz.gui.shell.pages import PAGES
from qtviz.gui.widgets.theme import DARK, LIGHT, theme
from qtviz.gym.game import begin as begin_gym
from qtviz.gym.settings import GymSettings
from qtviz.runs.errors import Cancelled
from qtviz.session.lessons import caption_text, shipped_lessons
from tests.gui.driving import as_array, count_colour, naming, pixels, pushing, read, show_stop


@pytest.fixture
def demo(user):
    user.command("Open the demo")
    return user


def typing(text):
    def type_(dialog):
        line = dialog.findChild(QLineEdit)
        QTest.keyClicks(line, text)
        QTest.keyClick(line, Qt.Key.Key_Return)

    return type_


def test_an_empty_workspace_says_what_to_do(user):
    texts = [
        button.text() for button in user.window.pages.currentWidget().findChildren(QAbstractButton)
    ]
    assert texts == ["Start a live run", "Open…"]
    assert not user.window.transport.isVisible()


@pytest.mark.parametrize("number", range(1, len(PAGES) + 1))
def test_each_workspace_fits_a_small_screen_names_its_controls_and_has_no_key_twice(demo, number):
    demo.app.add(begin_gym(GymSettings()))
    demo.press(f"Ctrl+{number}")
    window = demo.window
    assert window.pages.key == list(PAGES)[number - 1]
    assert window.size().toTuple() == (1366, 768)
    assert any(panel.in_front for panel in demo.workspace.panels.values())
    keys = Counter(key for command in window.menus.commands for key in command.keys)
    assert [key for key, uses in keys.items() if uses > 1] == []
    controls = [
        widget
        for widget in window.centralWidget().findChildren(QWidget)
        if isinstance(widget, QAbstractButton | QComboBox | QAbstractSpinBox) and widget.isVisible()
    ]
    assert [
        w
        for w in controls
        if not (w.accessibleName() or (isinstance(w, QAbstractButton) and w.text()))
    ] == []


def test_the_palette_runs_an_action_and_the_theme_reaches_every_view(demo):
    heatmap = demo.workspace.table.heatmap
    assert count_colour(heatmap, DARK.panel, 0) > 10_000
    demo.answering(typing("dark the"))
    demo.press("Ctrl+P")
    assert theme() is LIGHT
    for view in (heatmap, demo.workspace.arena.view, demo.workspace.score.curves):
        assert count_colour(view, LIGHT.panel, 0) > 10_000
        assert count_colour(view, DARK.panel, 0) < 50


def test_the_key_list_shows_every_key(demo):
    listed = []

    def read_list(dialog):
        listed.extend(dialog.found)
        dialog.reject()

    demo.answering(read_list)
    demo.press("?")
    assert listed == [command for command in demo.window.menus.commands if command.keys]


def test_presenter_mode_has_large_type_and_few_panels_and_gives_the_layout_back(demo):
    def shown():
        return {key for key, panel in demo.workspace.panels.items() if panel.in_front}

    demo.workspace.score.close()
    demo.settle()
    before = shown()
    demo.window.resize(960, 540)
    demo.press("F5")
    assert demo.window.isFullScreen()
    for size, scale in ((1024, 768), 1.1), ((1920, 1080), 2), ((1366, 768), 1.4):
        demo.window.showNormal()  # the tests' screen is too small to stand for a projector
        demo.window.resize(*size)
        demo.settle()
        assert theme().scale == scale
    assert shown() == set(demo.workspace.presented)
    demo.press("Left")
    assert demo.player.cursor < demo.player.run.steps
    demo.press("Esc")
    assert (shown(), theme()) == (before, DARK)


def test_a_control_reached_by_tab_takes_space_instead_of_the_player(demo):
    demo.press("Home")
    step = demo.window.transport.buttons["Step forward"]
    for _ in range(200):
        if demo.window.focusWidget() is step:
            break
        demo.press("Shift+Backtab")
    demo.press("Space", wait=False)
    assert (demo.player.cursor, demo.player.playing) == (1, False)


def test_the_timeline_scrubs_the_run_and_the_game(demo):
    timeline, record = demo.window.transport.timeline, demo.player.run.record
    whole = timeline.tracks()[0]
    y = whole.area.center().y()
    demo.drag(timeline, QPointF(whole.area.right(), y), QPointF(whole.area.center().x(), y))
    assert demo.player.cursor == pytest.approx(record.steps / 2, rel=0.01)
    game, span = timeline.tracks()[1], record.game_span(record.game_at(demo.player.cursor))
    demo.drag(timeline, game.area.center(), game.area.center() + QPointF(2000, 0))
    assert demo.player.cursor == span.stop
    demo.press("Ctrl+Right")
    assert demo.player.cursor == span.stop + 1


def test_bookmarks_become_a_lesson_that_is_paged_through(user, tmp_path, domination_run):
    user.add(domination_run, "domination")
    for cursor, note in ((10, "<b>first</b>"), (300, "second")):
        user.player.seek(cursor)
        user.answering(typing(note))
        user.press("Ctrl+B")

    def titling(dialog):
        dialog.findChild(QLineEdit).setText("Mine")
        dialog.accept()

    def save_lesson(dialog):
        user.answering(titling, naming(tmp_path / "mine.qtviz"), after=dialog)
        pushing("Save as a lesson…")(dialog)
        dialog.accept()

    user.answering(save_lesson)
    user.press("Ctrl+Shift+B")
    assert Reader(tmp_path / "mine.qtviz").read().notes.lesson == "Mine"
    user.answering(pushing("Discard"))
    user.open(tmp_path / "mine.qtviz")
    lesson = user.window.lesson
    assert (lesson.title.text(), read(lesson.caption)) == ("Mine: 1 of 2", "<b>first</b>")
    assert user.player.cursor == 10
    user.press("PgDown")
    assert (user.player.cursor, read(lesson.caption)) == (300, "second")


def test_a_lane_skips_to_the_newest_request_and_never_shows_an_abandoned_one(user):
    lane, shown, gate = LatestJobQueue(user.app.jobs, "Working"), [], threading.Event()
    for value in range(4):
        lane.request(lambda _, value=value: gate.wait() and value, shown.append)
    gate.set()
    user.settle()
    assert shown == [0, 3]
    gate.clear()
    lane.request(lambda _: gate.wait() and "stale", shown.append)
    lane.abandon()
    lane.request(lambda _: "fresh", shown.append)
    user.until(lambda: "fresh" in shown)
    gate.set()
    user.settle()
    assert shown == [0, 3, "fresh"]


def test_long_work_shows_progress_and_can_be_cancelled(user):
    def endless(progress):
        while not threading.Event().wait(0.01):
            progress(0.25)

    ends, status = [], user.window.status
    user.app.jobs.start("Thinking", endless, ends.append, ends.append)
    user.until(status.cancel.isVisible)
    assert (status.activity.text(), status.bar.value()) == ("Thinking…", 25)
    user.click(status.cancel)
    assert [type(end) for end in ends] == [Cancelled]


@pytest.mark.parametrize("title", list(shipped_lessons()))
def test_every_stop_of_a_shipped_lesson_shows_its_moment_and_panels(user, title):
    user.command(f"Lesson: {title}")
    for stop, mark in enumerate(user.app.contents.notes.bookmarks):
        show_stop(user, stop)
        shown = [key for key, panel in user.workspace.panels.items() if panel.in_front]
        assert (user.player.run.id, user.player.cursor) == (mark.source, mark.cursor)
        assert sorted(shown) == sorted(mark.panels)
        assert read(user.window.lesson.caption) == caption_text(mark.note)
        viewer = user.window.lesson.viewer
        assert sum(map(len, viewer.spots().values())) == len(mark.pointers)
        for key, value in mark.options.items():
            panel, _, name = key.partition(".")
            shared = user.workspace.view_options()
            assert (
                shared[key] if key in shared else viewer.panel(panel).view_options()[name]
            ) == value
        assert mark.action in ["", *(command.text for command in user.window.menus.commands)]
    assert not user.app.document.modified


def test_escape_does_not_cancel_work_too_brief_to_have_been_seen(demo, monkeypatch):
    monkeypatch.setattr("qtviz.gui.model.jobs._PROGRESS_DELAY_SECONDS", 600)
    demo.press("F5")
    release = threading.Event()
    job = demo.app.jobs.start("Redrawing", lambda _: release.wait(60))
    demo.press("Esc", wait=False)
    release.set()
    assert (demo.window.pages.presenting, job.cancelled) == (False, False)


def test_presenting_in_a_lesson_keeps_the_cursor_the_panels_and_the_workspace(user):
    user.command("Lesson: One update")
    user.press("PgDown")
    user.press("Right")
    cursor, mark = user.player.cursor, user.app.contents.notes.bookmarks[1]
    for _ in range(2):
        user.press("F5")
        shown = {key for key, panel in user.workspace.panels.items() if panel.in_front}
        assert (user.player.cursor, shown) == (cursor, set(mark.panels))
    user.press("Ctrl+4")
    user.press("F5")
    assert user.window.pages.key == "experiments"


def test_bookmarks_are_listed_in_the_words_of_the_transport_bar(user, tmp_path, domination_run):
    user.add(domination_run, "domination")
    (tmp_path / "two.pgn").write_text("1. e4 e5 *\n\n1. d4 d5 2. c4 *")
    told, listed = [], []

    def mark():
        told.append(user.window.transport.position.text())
        user.answering(typing("here"))
        user.press("Ctrl+B")

    def read_list(dialog):
        listed.extend(dialog.list.model().index(row, 2).data() for row in range(2))
        dialog.reject()

    user.player.seek(300)
    mark()
    user.open(tmp_path / "two.pgn")
    for keys in ("Ctrl+Right", "End"):
        user.press(keys)
    mark()
    user.answering(read_list)
    user.press("Ctrl+Shift+B")
    assert told[1] == "Ply 3 of 3"
    assert listed == [told[0], "Game 2, ply 3"]


@pytest.mark.parametrize("name", ["dark", "light"])
def test_the_file_dialogs_arrows_stand_out_from_its_background(user, name):
    user.window.set_theme(name)
    contrasts = []

    def look(dialog):
        for key in ("backButton", "forwardButton", "toParentButton"):
            (arrow := dialog.findChild(QToolButton, key)).setEnabled(True)
            shown = as_array(dialog.grab(arrow.geometry())).mean(axis=2)
            contrasts.append(shown.max() - shown.min())
        dialog.reject()

    user.answering(look)
    user.command("Open…")
    assert min(contrasts) > 90


def test_a_hidden_workspace_takes_a_new_theme_when_it_is_shown(user, domination_run):
    user.add(domination_run, "domination")
    user.window.set_theme("light")
    user.settle()
    light = pixels(user.workspace)
    user.window.set_theme("dark")
    user.window.pages.switch_to("chess")
    user.window.set_theme("light")
    user.window.pages.switch_to("domination")
    user.settle()
    assert (pixels(user.workspace) == light).all()
