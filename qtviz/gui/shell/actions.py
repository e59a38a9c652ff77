"""The one table of the window's actions."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtWidgets import QAbstractSpinBox, QApplication, QLineEdit, QMainWindow, QSpinBox

from qtviz.gui.model import prompts
from qtviz.gui.model.app_model import AppModel
from qtviz.gui.model.commands import Command, Menu
from qtviz.gui.model.panel import Panel
from qtviz.gui.model.player import SPEEDS, Player
from qtviz.gui.shell.bookmarks_dialog import BookmarksDialog, add_bookmark, ask_typical
from qtviz.gui.shell.change_settings import ChangeSettingsDialog
from qtviz.gui.shell.file_actions import FileActions
from qtviz.gui.shell.lesson import LessonBar
from qtviz.gui.shell.menus import Menus, find_action
from qtviz.gui.shell.messages import Banner
from qtviz.gui.shell.pages import PAGES, Pages
from qtviz.gui.shell.welcome import Welcome
from qtviz.gui.widgets.dialog import CheckedDialog
from qtviz.gui.widgets.keys import key_name
from qtviz.gui.widgets.theme import theme
from qtviz.session.lessons import TYPICAL, caption_text, shipped_lessons
from qtviz.version import __version__

_ABOUT = f"""qtviz {__version__} is free software under the GNU GPL, version 3 or later.
Methods: Hogg, Lee-Urban, Auslander and Muñoz-Avila, “Discovering Feature Weights for \
Feature-based Indexing of Q-tables”; Powell and Hastings, “An Empirical Evaluation of Automated \
Knowledge Discovery in a Complex Domain”. Chess pieces: Colin M. L. Burnett."""


class Shell(NamedTuple):
    """The parts of the window that its actions work on."""

    window: QMainWindow
    app: AppModel
    files: FileActions
    pages: Pages
    lesson: LessonBar
    menus: Menus
    banner: Banner
    welcome: Welcome
    export: Callable[[], None]
    set_theme: Callable[[str], None]
    present: Callable[[bool], None]


def window_commands(shell: Shell) -> list[Command]:
    groups = _files, _edits, _runs, _moves, _views, _help
    return [command for group in groups for command in group(shell)]


def context_commands(shell: Shell) -> list[Command]:
    """The commands that depend on the front workspace or the recent files, and Quit."""
    workspace, files, recent = shell.pages.current, shell.files, []
    for index, path in enumerate(files.recent):
        text = f"Reopen {Path(path.parent.name, path.name)}"
        recent.append(Command("File", text, partial(files.open, [path]), starts_group=not index))
    return [
        *recent,
        Command("File", "Quit", shell.window.close, ("Ctrl+Q",), starts_group=True),
        *_game_moves(shell, workspace.game_name),
        *workspace.commands(),
        *map(_panel_command, workspace.panels.values()),
    ]


def _panel_command(panel: Panel) -> Command:
    def toggle() -> None:
        panel.close() if panel.in_front else panel.bring_forward()

    return Command("View", f"Panel: {panel.windowTitle()}", toggle, checked=lambda: panel.in_front)


def _files(shell: Shell) -> list[Command]:
    files = shell.files

    def has_view() -> bool:
        return any(panel.in_front for panel in shell.pages.current.panels.values())

    def handout(*, course: bool = False) -> None:
        from qtviz.session.handouts import COURSE, COURSE_TITLE, KINDS, as_lesson, draw_in_child

        name = COURSE if course else shell.app.contents.notes.lesson or files.name
        lessons = [*shipped_lessons().values()] if course else [as_lesson(shell.app.contents, name)]
        path = prompts.save_path(shell.window, "Export a handout", name, {".html": KINDS[".html"]})
        title = COURSE_TITLE if course else ""
        shell.app.write(
            path, lambda out, report: draw_in_child(lessons, out, title, "both", report)
        )

    return [
        Command("File", "New document", files.new, ("Ctrl+N",)),
        Command("File", "Open…", files.ask_open, ("Ctrl+O",)),
        Command("File", "Open a folder of Q-tables…", files.ask_open_folder, ("Ctrl+Shift+O",)),
        Command("File", "Add a file to this document…", files.ask_add),
        Command("File", "Open the demo", files.open_demo),
        Command("File", "Save", files.save, ("Ctrl+S",), starts_group=True),
        Command("File", "Save as…", lambda: files.save(ask=True), ("Ctrl+Shift+S",)),
        Command("Export", "A view as a picture or film…", shell.export, ("Ctrl+E",), has_view),
        Command("Export", "A handout as a web page…", handout, (), shell.app.sources),
        Command("Export", "The course as a web page…", partial(handout, course=True)),
    ]


def _edits(shell: Shell) -> list[Command]:
    app, pages = shell.app, shell.pages

    def remove() -> None:
        source = app.sources()[pages.current.source_id]
        app.edit(f"remove {source.name}", lambda contents: contents.without(source.id))
        app.status_message.emit(f"Removed {source.name}. {key_name('Ctrl+Z')} brings it back.")

    def escape() -> None:
        if isinstance(box := QApplication.focusWidget(), QLineEdit | QAbstractSpinBox):
            box.clearFocus()
        elif app.jobs.slow:
            app.jobs.cancel_all()
        elif pages.presenting:
            shell.present(False)
        else:
            app.selection.clear()

    def undo() -> None:
        app.status_message.emit(f"Undone: {app.history.undo_label}")
        app.undo()

    def redo() -> None:
        app.status_message.emit(f"Redone: {app.history.redo_label}")
        app.redo()

    def has_source() -> bool:
        return bool(pages.current.source_id)

    def list_marks() -> None:
        prompts.accepted(BookmarksDialog(app, pages, shell.lesson, lambda: shell.menus.commands))

    mark = partial(add_bookmark, app, pages)
    return [
        Command("Edit", "Undo", undo, ("Ctrl+Z",), lambda: app.history.undo_label),
        Command("Edit", "Redo", redo, ("Ctrl+Shift+Z", "Ctrl+Y"), lambda: app.history.redo_label),
        Command("Edit", "Cancel work or clear the selection", escape, ("Esc",)),
        Command("Edit", "Bookmark this moment…", mark, ("Ctrl+B",), has_source, starts_group=True),
        Command("Edit", "Bookmarks…", list_marks, ("Ctrl+Shift+B",)),
        Command(
            "Edit", "Say how typical this run is…", partial(ask_typical, app, pages), (), has_source
        ),
        Command("Edit", "Remove this run or file", remove, (), has_source, starts_group=True),
    ]


def _runs(shell: Shell) -> list[Command]:
    app, pages = shell.app, shell.pages

    def apply(player: Player, *, fork: bool) -> None:
        prompts.accepted(ChangeSettingsDialog(shell.window, app, player, fork=fork))

    def change_speed(player: Player, notches: int) -> None:
        index = SPEEDS.index(player.speed) + notches
        player.set_speed(SPEEDS[max(0, min(index, len(SPEEDS) - 1))])

    def playable() -> bool:
        player = pages.current.player
        return player is not None and player.can_fork

    playing = partial(_player_command, shell, "Run")
    change = playing("Change settings now…", partial(apply, fork=False), "Ctrl+T")
    fork = playing("Fork here…", partial(apply, fork=True), "Ctrl+K")
    return [
        Command("Run", "Start a live run", lambda: pages.current.start_run(), ("Ctrl+R",)),
        Command("Run", "Set up a run…", lambda: pages.current.set_up_run(), ("Ctrl+Shift+R",)),
        replace(playing("Play or pause", app.play, "Space"), starts_group=True),
        playing("Faster", lambda player: change_speed(player, 1), "+", "="),
        playing("Slower", lambda player: change_speed(player, -1), "-"),
        replace(change, enabled=playable, starts_group=True),
        replace(fork, enabled=playable),
    ]


def _moves(shell: Shell) -> list[Command]:
    def marks() -> object:
        return shell.app.contents.notes.bookmarks

    def step_bookmark(stops: int) -> None:
        shell.lesson.turn(stops if shell.lesson.isVisible() else 0)

    go = partial(_player_command, shell, "Go")
    return [
        go("Step forward", lambda _: shell.pages.current.step(1), "Right"),
        go("Step back", lambda _: shell.pages.current.step(-1), "Left"),
        go("Next event", lambda player: player.jump(1), "Shift+Right"),
        go("Previous event", lambda player: player.jump(-1), "Shift+Left"),
        go("Go to the start", lambda player: player.seek(0), "Home"),
        go("Go to the end", Player.to_end, "End"),
        Command(
            "Go", "Next bookmark", lambda: step_bookmark(1), ("PgDown",), marks, starts_group=True
        ),
        Command("Go", "Previous bookmark", lambda: step_bookmark(-1), ("PgUp",), marks),
    ]


def _game_moves(shell: Shell, name: str) -> list[Command]:
    """`name` is what the run on screen calls a game."""

    def ask(_: Player) -> None:
        box = QSpinBox(minimum=1, maximum=2**31 - 1, prefix=f"{name.capitalize()} ")
        box.setAccessibleName(name.capitalize())
        box.selectAll()

        def show() -> None:
            shell.pages.current.show_game(box.value() - 1)

        prompts.accepted(CheckedDialog(shell.window, f"Go to {name}", "Go", box, show))

    go = partial(_player_command, shell, "Go")
    later = go(f"Next {name}", lambda _: shell.pages.current.step_game(1), "Ctrl+Right")
    return [
        replace(later, starts_group=True),
        go(f"Previous {name}", lambda _: shell.pages.current.step_game(-1), "Ctrl+Left"),
        go(f"Go to {name}…", ask, "Ctrl+G"),
    ]


def _views(shell: Shell) -> list[Command]:
    pages = shell.pages

    def is_dark() -> bool:
        return theme().name == "dark"

    def swap_theme() -> None:
        shell.set_theme("light" if is_dark() else "dark")

    def present() -> None:
        shell.present(not pages.presenting)

    return [
        *(
            Command("View", page.title, partial(pages.switch_to, key), (f"Ctrl+{number}",))
            for number, (key, page) in enumerate(PAGES.items(), start=1)
        ),
        Command("View", "Dark theme", swap_theme, ("Ctrl+D",), checked=is_dark, starts_group=True),
        Command("View", "Presenter mode", present, ("F5", "F11"), checked=lambda: pages.presenting),
        Command("View", "Reset the layout", pages.rearrange, starts_group=True),
    ]


def _help(shell: Shell) -> list[Command]:
    def find(*, keyed: bool) -> None:
        find_action(shell.window, shell.menus.commands, keyed=keyed)

    def typical() -> str:
        return shell.app.contents.notes.typical.get(shell.pages.current.source_id, "")

    def open_manual() -> None:
        from qtviz.gui.shell.manual import Manual

        manual = shell.window.findChild(Manual) or Manual(shell.window)
        manual.open_page(PAGES[shell.pages.key].manual)

    return [
        Command("Help", "Manual", open_manual, ("F1",)),
        Command("Help", "Welcome", shell.welcome.greet),
        Command(
            "Help", TYPICAL, lambda: shell.banner.tell(caption_text(typical()), {}), (), typical
        ),
        *(
            Command("Help", f"Lesson: {title}", partial(shell.files.open_copy, path, title))
            for title, path in shipped_lessons().items()
        ),
        Command(
            "Help", "Find an action…", partial(find, keyed=False), ("Ctrl+P",), starts_group=True
        ),
        Command("Help", "Keys…", partial(find, keyed=True), ("?",)),
        Command("Help", "About qtviz", lambda: shell.banner.tell(_ABOUT, {})),
    ]


def _player_command(
    shell: Shell, menu: Menu, text: str, act: Callable[[Player], object], *keys: str
) -> Command:
    def run() -> None:
        if player := shell.pages.current.player:
            act(player)

    return Command(menu, text, run, keys, lambda: shell.pages.current.player)
