"""Draws a view with the real widgets, in a window that nobody sees."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import QSize, Qt, qInstallMessageHandler
from PySide6.QtWidgets import QWidget

from qtviz.files.store.contents import Contents
from qtviz.gui.app import opened_window, settle
from qtviz.gui.shell.figures import KINDS, capture, write_figure
from qtviz.gui.shell.file_actions import DEMO
from qtviz.gui.shell.pages import PAGES
from qtviz.gui.shell.window import Window
from qtviz.gui.widgets.theme import THEMES
from qtviz.runs.errors import SettingError
from qtviz.runs.output import checked_suffix
from qtviz.session.cases import with_analysis_settings
from qtviz.session.document import WindowDocument

_WINDOW, _PANEL = QSize(1600, 900), QSize(860, 600)


class FigureRequest(NamedTuple):
    view: str = "window"
    width: int = 0
    height: int = 0
    scale: float = 2.0
    theme: str = "light"
    game: int | None = None
    step: int | None = None
    slice_at: Mapping[str, str] = {}
    """The values of the axes that policy maps do not draw."""
    analysis: Mapping[str, Any] = {}
    """Settings of the case base's analysis."""
    state: str | None = None
    """The label or position of the state to select."""


def draw_view(contents: Contents | None, shot: FigureRequest, out: Path) -> None:
    """Draw a view of some contents, or of the demo."""
    kind, errors = checked_suffix(out, KINDS), list[BaseException]()
    qInstallMessageHandler(_unless_about_being_offscreen)
    with opened_window(THEMES[shot.theme], remembering=False) as window:
        window.app.failed.connect(errors.append)
        window.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        document = (
            WindowDocument.open(DEMO, as_copy=True)
            if contents is None
            else WindowDocument(contents)
        )
        if shot.analysis:
            document = WindowDocument(with_analysis_settings(document.contents, shot.analysis))
        window.files.install(document, "Demo" if contents is None else out.stem)
        window.resize(_WINDOW)  # panels that are built in a small one start with less
        view = _find(window, shot.view)
        if shot.slice_at:
            window.pages.current.show_slice(shot.slice_at)
        if shot.state is not None:
            window.pages.current.show_state(shot.state)
        usual = _WINDOW if view is window else _PANEL
        size = QSize(shot.width, shot.height) if shot.width else usual
        window.resize(size if view is window else _WINDOW)
        window.show()
        if view is not window:
            window.pages.borrow([shot.view])
        _go_to(window, shot)
        if view is not window:  # the layout may have changed with what the cases turned out to be
            window.pages.borrow([shot.view])
        settle(window)
        view.setFixedSize(size)
        window.resize(window.size().expandedTo(size + QSize(100, 400)))
        settle(window)
        if errors:
            raise errors[0]
        if message := getattr(view, "message", ""):
            raise SettingError(f"The {shot.view} view has nothing to draw. {message}")
        write_figure(capture(view, kind, shot.scale), out)


def _unless_about_being_offscreen(kind: object, context: object, message: str) -> None:
    if not message.startswith("This plugin does not support"):
        print(message, file=sys.stderr)


def _find(window: Window, name: str) -> QWidget:
    """Bring the workspace that has the view to the front."""
    if name == "window":
        return window
    pages, known = window.pages, ["window"]
    for key, page in PAGES.items():
        if page.kinds and window.app.latest(page.kinds):
            workspace = pages.workspace(key)
            known += [key, *workspace.panels]
            if name in (key, *workspace.panels):
                pages.bring(key)
                return window if name == key else workspace.panels[name].figure
    raise SettingError(f"These files have no view called {name!r}. They have {', '.join(known)}.")


def _go_to(window: Window, shot: FigureRequest) -> None:
    """Without a step, to the end of the game; without a game either, of the run."""
    settle(window)
    workspace = window.pages.current
    if shot.game is not None:
        workspace.show_game(shot.game - 1)
        settle(window)
    if (player := workspace.player) is None:
        return
    record = player.run.record
    span = record.game_span(record.game_at(player.cursor)) if shot.game else range(record.steps)
    first = span.start + player.game.opening_steps
    if shot.step is not None and not 0 <= shot.step <= span.stop - first:
        raise SettingError(f"step cannot be {shot.step}: it must be from 0 to {span.stop - first}.")
    player.seek(span.stop if shot.step is None else first + shot.step)
