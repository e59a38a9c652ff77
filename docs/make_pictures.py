"""Takes the manual's pictures from the real window. It needs a display, which Xvfb can be."""

import os
import tempfile
from pathlib import Path

from PySide6.QtWidgets import QWidget

import qtviz
from qtviz.domination.schema import Event
from qtviz.gui.app import opened_window, settle
from qtviz.gui.shell.window import Window
from qtviz.gui.widgets.theme import DARK
from qtviz.gui.workspaces.run_dialog import titled
from qtviz.session.document import WindowDocument

PICTURES = Path(__file__).with_name("pictures")


def take(window: Window, name: str, part: QWidget | None = None) -> None:
    settle(window)
    (part or window).grab().save(str(PICTURES / f"{name}.png"))


def workspaces(window: Window) -> None:
    window.files.open_demo()
    settle(window)
    window.pages.switch_to("cases")
    take(window, "case-base")
    for key, game, step, phase in (("domination", 34, 52, 0.45), ("chess", 39, 9, 1.0)):
        player = window.pages.switch_to(key).player
        player.pose(player.run.record.game_span(game).start + step, phase)
        take(window, key)


def tutorial(window: Window) -> None:
    window.set_theme("light")
    window.files.install(WindowDocument(), "Untitled")
    run = titled(qtviz.play_domination(games=60, seed=1).run)
    window.app.add(run, "domination")
    player = window.app.player(run.id)
    player.seek(run.record.next_event(run.record.game_span(7).start + 30, {Event.RETRIEVAL}))
    window.pages.current.panels["retrieval"].bring_forward()
    take(window, "tutorial-run")
    player.to_end()
    explorer = window.pages.switch_to("cases")
    settle(window)
    explorer.panels["dendrogram"].clusters.setValue(4)
    take(window, "tutorial-tree")
    window.pages.show_only(["weights", "distribution"])
    window.resize(1200, 620)
    take(window, "tutorial-weights", explorer)


def gymnasium(window: Window) -> None:
    run = titled(qtviz.play_gym("corners", episodes=1500, seed=1).run)
    window.app.add(run, "gym")
    window.app.player(run.id).seek(run.steps - 2)
    take(window, "gym")


def main() -> None:
    PICTURES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as data:
        os.environ["QTVIZ_DATA"] = data
        with opened_window(DARK, remembering=False) as window:
            window.resize(1500, 860)
            window.show()
            workspaces(window)
            gymnasium(window)
            tutorial(window)


if __name__ == "__main__":
    main()
