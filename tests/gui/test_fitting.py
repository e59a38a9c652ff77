"""Every panel, lesson stop and dialog fits its screen, with no text cut off or covered.

With QTVIZ_PICTURES set to a folder, each is also saved there in both themes, to be looked at.
"""

import os
from pathlib import Path

import pytest
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QApplication, QDialog, QPushButton, QTabWidget, QWidget

import qtviz
from qtviz.gui.shell.pages import PAGES
from qtviz.session.lessons import shipped_lessons
from tests.gui.clipping import clipped
from tests.gui.driving import show_stop

PICTURES = os.environ.get("QTVIZ_PICTURES")
SIZES = [QSize(960, 540), QSize(1366, 768), *[QSize(1920, 1080)] * bool(PICTURES)]
"""The first is a 1080p screen at 200%."""
DIALOGS = {
    "domination": [
        "Set up a run…",
        "Change settings now…",
        "Fork here…",
        "Force the next action…",
        "Go to game…",
        "Bookmark this moment…",
        "Bookmarks…",
        "A view as a picture or film…",
        "Keys…",
    ],
    "cases": ["Analysis settings…"],
    "chess": ["Annotate this move…", "Set up a run…", "Change settings now…"],
    "gym": ["Set up a run…", "Change settings now…"],
}


class Tour:
    def __init__(self, user, size, theme):
        self.user, self.size, self.theme = user, size, theme
        self.faults = []

    def look(self, name):
        self.user.settle()
        self.user.window.resize(self.size)
        self.user.settle()
        self.inspect(self.user.window, name)

    def look_into(self, dialog, name):
        tabs = dialog.findChild(QTabWidget)
        for index in range(tabs.count() if tabs else 1):
            if tabs:
                tabs.setCurrentIndex(index)
            QApplication.processEvents()
            self.inspect(dialog, f"{name} {index}")
        dialog.reject()

    def inspect(self, window, name):
        if window.size().expandedTo(self.size) != self.size:
            self.faults.append(f"{name}: needs {window.width()} × {window.height()}")
        self.faults += [f"{name}: {fault}" for fault in clipped(window)]
        if PICTURES:
            folder = Path(PICTURES, f"{self.size.width()}-{self.theme}")
            folder.mkdir(parents=True, exist_ok=True)
            window.grab().save(str(folder / f"{name}.png"))


@pytest.fixture(params=["dark", "light"] if PICTURES else ["dark"])
def theme_name(request):
    return request.param


@pytest.fixture(params=SIZES, ids=lambda size: str(size.width()))
def tour(request, user, theme_name):
    user.window.set_theme(theme_name)
    user.window.resize(request.param)
    user.command("Open the demo")
    return Tour(user, request.param, theme_name)


def present(window):
    window.present(True)
    window.showNormal()  # the tests' screen is too small to stand for a projector


@pytest.mark.parametrize("key", PAGES)
def test_panels(tour, user, key):
    if key == "gym":
        user.app.add(qtviz.play_gym(episodes=400).run)
    workspace = user.window.pages.switch_to(key)
    tour.look(key)
    shown = sum(panel.in_front for panel in workspace.panels.values())
    for name, panel in workspace.panels.items():
        if not panel.in_front:
            panel.bring_forward()
            tour.look(f"{key} {name}")
            assert sum(each.in_front for each in workspace.panels.values()) == shown
    present(user.window)
    tour.look(f"{key} presented")
    assert not tour.faults


@pytest.mark.parametrize("env", ["CliffWalking-v1", "Taxi-v4", "CartPole-v1", "Blackjack-v1"])
def test_worlds(tour, user, env):
    user.add(qtviz.play_gym(env, agent="sarsa", episodes=20).run, "gym")
    tour.look(f"gym {env}")
    assert not tour.faults


def test_lessons_on_a_projector(tour, user):
    present(user.window)
    for number, title in enumerate(shipped_lessons(), start=1):
        user.command(f"Lesson: {title}")
        for stop in range(len(user.app.contents.notes.bookmarks)):
            show_stop(user, stop)
            tour.look(f"lesson {number}-{stop + 1}")
            pages = user.window.pages
            assert pages.width() >= pages.minimumSizeHint().width()
            assert user.window.lesson.beside == (tour.size != SIZES[0])
    assert not tour.faults


def test_dialogs(tour, user, tmp_path):
    user.app.add(qtviz.play_gym(episodes=1).run)
    for key, texts in DIALOGS.items():
        user.window.pages.switch_to(key)
        user.settle()
        for text in texts:
            user.answering(lambda dialog, name=f"dialog {key} {text}": tour.look_into(dialog, name))
            user.command(text)
    user.window.pages.switch_to("domination")
    user.answering(QDialog.accept)
    user.command("Bookmark this moment…")

    def edit(listing):
        user.answering(lambda dialog: tour.look_into(dialog, "dialog stop"), after=listing)
        listing.buttons["Edit…"].click()
        listing.accept()

    user.answering(edit)
    user.command("Bookmarks…")
    user.window.lesson.leave()
    user.command("Welcome")
    tour.look("welcome")
    (tmp_path / "q.csv").write_text("state,left,right\na,1,2\nb,3,4\nc,5,6")
    user.open(tmp_path / "q.csv")
    user.answering(lambda dialog: tour.look_into(dialog, "dialog preview"))
    user.click(next(b for b in user.window.banner.findChildren(QPushButton) if b.isVisible()))
    assert not tour.faults


def test_the_longest_explanations_need_no_scrolling_on_a_laptop(user):
    run = qtviz.play_domination(games=2, preset="refined").run
    text = user.add(run, "domination").why.text
    for cursor in range(100, 130):
        user.player.seek(cursor)
        user.settle()
        assert text.verticalScrollBar().maximum() == 0


def test_a_small_window_and_a_large_one_each_keep_their_own_layout(user):
    def shown(*size):
        user.window.resize(*size)
        user.settle()
        return {key for key, panel in user.workspace.panels.items() if panel.in_front}

    user.command("Open the demo")
    user.workspace.arena.close()
    assert shown(1366, 768) == {"qtable", "score", "why-action"}
    assert shown(960, 540) == {"score", "arena"}
    assert shown(1366, 768) == {"qtable", "score", "why-action"}


class Crowded(QWidget):
    def paintEvent(self, event):
        with QPainter(self) as painter:
            painter.drawText(QPointF(5, 50), "under")
            painter.drawText(QPointF(15, 52), "over")
            painter.drawText(QRectF(5, 70, 20, 20), Qt.AlignmentFlag.AlignLeft, "squeezed")
            painter.drawText(QPointF(190, 20), "outside")


def test_the_check_finds_cut_and_covered_text(qtbot):
    qtbot.addWidget(root := QWidget())
    Crowded(root).resize(200, 100)
    QPushButton("A long label", root).setFixedWidth(40)
    root.show()
    assert sorted(clipped(root)) == [
        "cut: A long label",
        "cut: squeezed",
        "overlap: under and over",
        "runs off Crowded: outside",
    ]


def test_a_remembered_layout_brings_back_no_panel_of_another_kind_of_source(user, tmp_path):
    (tmp_path / "game.pgn").write_text("1. e4 e5 *")
    user.window.resize(960, 540)
    user.command("Open the demo")
    workspace = user.open(tmp_path / "game.pgn")
    file, match = workspace.source_id, user.app.latest(["chess"]).id
    for source in (match, file, match):
        user.choose(user.window.header.sources, source)
        assert sum(panel.in_front for panel in workspace.panels.values()) == 3
    workspace.advantage.bring_forward()
    user.settle()
    assert workspace.advantage.in_front
    assert sum(panel.in_front for panel in workspace.panels.values()) == 3
