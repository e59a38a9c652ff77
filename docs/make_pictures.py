"""Takes the manual's pictures from the real window. It needs a display, which Xvfb can be."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from PySide6.QtTest import QTest

import qtviz
from qtviz.files.store.contents import Bookmark, Tile
from qtviz.files.store.reader import Reader
from qtviz.gui.app import opened_window, settle
from qtviz.gui.shell.file_actions import DEMO
from qtviz.gui.shell.video_export import VideoExport
from qtviz.gui.shell.window import Window
from qtviz.gui.widgets.theme import DARK
from qtviz.gui.workspaces.run_dialog import titled
from qtviz.session.document import WindowDocument
from qtviz.session.lessons import shipped_lessons

PICTURES = Path(__file__).resolve().with_name("pictures")
BLOCK = re.compile(r"^```(\w+) ?(\S*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def take(window: Window, name: str) -> None:
    settle(window)
    window.grab().save(str(PICTURES / f"{name}.png"))


def workspaces(window: Window) -> None:
    window.files.install(WindowDocument.open(DEMO, as_copy=True), "Demo")  # paused
    settle(window)
    window.pages.switch_to("cases")
    take(window, "case-base")
    for key, game, step, phase in (("domination", 10, 42, 0.45), ("chess", 39, 9, 1.0)):
        player = window.pages.switch_to(key).player
        player.pose(player.run.record.game_span(game).start + step, phase)
        take(window, key)


def rescue(window: Window) -> None:
    """The course's picture of a case that helped, as it plays."""
    lesson = Reader(shipped_lessons()["Recognising a situation"]).read()
    stop = next(mark for mark in lesson.notes.bookmarks if mark.options.get("score.ghost"))
    moved, retrieved = (int(each.x[0]) for each in stop.pointers[:2] if each.x)
    captions = {
        moved + 1: "The prize moves, and blue starts to lose its lead.",
        retrieved: "Blue retrieves the case that it stored for this situation.",
        stop.cursor: "Blue wins. Without retrieval (dashed), it falls far behind.",
    }
    marks = [Bookmark(source=stop.source, cursor=at, note=text) for at, text in captions.items()]
    window.set_theme("light")
    window.resize(1120, 560)
    window.files.install(WindowDocument(lesson.with_notes(lesson="", bookmarks=marks)), "Rescue")
    tiles = Tile(panel="arena", box=(0, 0, 0.52, 1)), Tile(panel="score", box=(0.52, 0, 1, 1))
    window.lesson.viewer.visit(stop.model_copy(update={"layout": tiles, "pointers": ()}))
    settle(window)
    shown, cursors = window.pages.current, range(moved - 6, stop.cursor + 1)
    path = PICTURES / "rescue.gif"
    video = VideoExport(
        window.app, shown, cursors, path, lambda _: shown.grab().toImage(), speed=7, pauses=marks
    )
    while video.job in window.app.jobs.running:
        QTest.qWait(50)


def follow(guide: str) -> None:
    """Save a guide's files in the current folder, and run its Python."""
    names: dict[str, object] = {}
    for language, file, text in BLOCK.findall((PICTURES.parent / guide).read_text("utf-8")):
        if file:
            Path(file).write_text(text, "utf-8")
        elif language == "python":
            exec(text, names)


def research_guide() -> None:
    follow("guide-research.md")
    command = [sys.executable, "-m", "qtviz", "experiment", "study", "--out", "study"]
    subprocess.run(command, check=True)
    shutil.copy("study/figures/part1-recent_return-group1.png", PICTURES / "guide-study.png")


def chess_guide(window: Window) -> None:
    """This picture needs an installed engine."""
    follow("guide-chess.md")
    window.set_theme("light")
    window.files.install(WindowDocument(), "Untitled")
    window.files.open([Path("games.pgn")])
    for key in ("B", "J", "J", "Shift+E"):
        settle(window)
        next(command for command in window.menus.commands if key in command.keys).run()
    QTest.qWait(3000)
    take(window, "guide-chess")


def gymnasium(window: Window) -> None:
    run = titled(qtviz.play_gym("corners", episodes=1500, seed=1).run)
    window.app.add(run, "gym")
    window.app.player(run.id).seek(run.steps - 2)
    take(window, "gym")


def main() -> None:
    PICTURES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as data, chdir(data):
        os.environ["QTVIZ_DATA"] = data
        with opened_window(DARK, remembering=False) as window:
            window.resize(1500, 860)
            window.show()
            workspaces(window)
            gymnasium(window)
            chess_guide(window)
            rescue(window)
        research_guide()


if __name__ == "__main__":
    main()
