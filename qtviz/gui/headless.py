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


def draw_view(contents: Contents | None, request: FigureRequest, out: Path) -> None:
    """Draw a view of some contents, or of the demo."""
    kind, errors = checked_suffix(out, KINDS), list[BaseException]()
    qInstallMessageHandler(_unless_about_being_offscreen)
    with opened_window(THEMES[request.theme], remembering=False) as window:
        window.app.failed.connect(errors.append)
        window.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        document = (
            WindowDocument.open(DEMO, as_copy=True)
            if contents is None
            else WindowDocument(contents)
        )
        if request.analysis:
            document = WindowDocument(with_analysis_settings(document.contents, request.analysis))
        window.files.install(document, "Demo" if contents is None else out.stem)
        window.resize(_WINDOW)  # panels that are built in a small one start with less
        view = _find(window, request.view)
        if request.slice_at:
            window.pages.current.show_slice(request.slice_at)
        if request.state is not None:
            window.pages.current.show_state(request.state)
        usual = _WINDOW if view is window else _PANEL
        size = QSize(request.width, request.height) if request.width else usual
        window.resize(size if view is window else _WINDOW)
        window.show()
        if view is not window:
            window.pages.show_only([request.view])
        _go_to(window, request)
        if view is not window:  # the layout may have changed with what the cases turned out to be
            window.pages.show_only([request.view])
        settle(window)
        view.setFixedSize(size)
        window.resize(window.size().expandedTo(size + QSize(100, 400)))
        settle(window)
        if errors:
            raise errors[0]
        if message := getattr(view, "message", ""):
            raise SettingError(f"The {request.view} view has nothing to draw. {message}")
        write_figure(capture(view, kind, request.scale), out)


def _unless_about_being_offscreen(kind: object, context: object, message: str) -> None:
    if not message.startswith("This plugin does not support"):
        print(message, file=sys.stderr)


def _find(window: Window, name: str) -> QWidget:
    """Bring the workspace that has the view to the front, unless the one there has it."""
    if name == "window":
        return window
    pages, known = window.pages, ["window"]
    for key, page in {pages.key: PAGES[pages.key], **PAGES}.items():
        if page.kinds and window.app.latest(page.kinds):
            workspace = pages.workspace(key)
            known += [key, *workspace.panels]
            if name in (key, *workspace.panels):
                pages.switch_to(key)
                return window if name == key else workspace.panels[name].figure
    raise SettingError(
        f"These files have no view called {name!r}. They have {', '.join(dict.fromkeys(known))}."
    )


def _go_to(window: Window, request: FigureRequest) -> None:
    """Without a step, to the end of the game; without a game either, of the run."""
    settle(window)
    workspace = window.pages.current
    if request.game is not None:
        workspace.show_game(request.game - 1)
        settle(window)
    if (player := workspace.player) is None:
        return
    record = player.run.record
    span = record.game_span(record.game_at(player.cursor)) if request.game else range(record.steps)
    first = span.start + player.game.opening_steps
    if request.step is not None and not 0 <= request.step <= span.stop - first:
        raise SettingError(
            f"step cannot be {request.step}: it must be from 0 to {span.stop - first}."
        )
    player.seek(span.stop if request.step is None else first + request.step)
