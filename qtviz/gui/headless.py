"""Draws a view with the real widgets, in a window that nobody sees."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QWidget

from qtviz.files.store.contents import Contents
from qtviz.gui.app import settle, unseen_window
from qtviz.gui.figure_style import SCREEN_FONT, FigureStyle
from qtviz.gui.model.panel import Panel
from qtviz.gui.shell import figures, video_files
from qtviz.gui.shell.file_actions import DEMO
from qtviz.gui.shell.pages import PAGES
from qtviz.gui.shell.video_export import USUAL_SPEED, VideoExport, pauses_of
from qtviz.gui.shell.view_options import set_option
from qtviz.gui.shell.window import Window
from qtviz.gui.widgets.table_view import TableView
from qtviz.gui.widgets.theme import THEMES
from qtviz.runs.errors import SettingError
from qtviz.runs.output import checked_suffix
from qtviz.runs.progress import Progress, silent
from qtviz.session.cases import with_analysis_settings
from qtviz.session.document import WindowDocument

_WINDOW, _PANEL, _SLIDE = (1600, 900), (860, 600), (960, 540)
_NEED_ENVIRONMENT = ("competence", "what-if")
_VIDEO_WIDTHS = {".mp4": 1920, ".gif": 800}


class FigureRequest(NamedTuple):
    view: str = "window"
    size: tuple[int, int] | None = None
    """In points."""
    scale: float | None = None
    font_size: float | None = None
    title: str | None = None
    theme: str = "light"
    game: int | None = None
    step: int | None = None
    slice_at: Mapping[str, str] = {}
    """The values of the axes that policy maps do not draw."""
    analysis: Mapping[str, Any] = {}
    """Settings of the case base's analysis."""
    state: str | None = None
    """The label or position of the state to select."""
    cases: Sequence[str] = ()
    """The names or positions of the cases to select."""
    cluster: int | None = None
    options: Mapping[str, str] = {}
    """Values for the panel's controls."""
    steps: int | None = None
    """How many steps a video plays."""
    speed: float | None = None
    captions: bool = True
    study: Path | None = None
    """A folder of results, for the Experiments workspace."""
    run_environment: bool = False
    """Whether any panel may run an environment's Python code, and not only those that need it."""


def draw_view(
    contents: Contents | None, request: FigureRequest, out: Path, progress: Progress = silent
) -> list[str]:
    """Draw a view of some contents, or of the demo. Returns the texts that did not fit whole."""
    kind = checked_suffix(out, figures.KINDS | video_files.KINDS)
    video = kind in video_files.KINDS
    video_files.check_encoder(kind)
    if not video and (request.steps, request.speed) != (None, None):
        raise SettingError("steps and speed apply only to a video: an .mp4 or .gif file.")
    with unseen_window(colours := THEMES[request.theme]) as (window, errors):
        document = (
            WindowDocument.open(DEMO, as_copy=True)
            if contents is None
            else WindowDocument(contents)
        )
        if request.analysis:
            document = WindowDocument(with_analysis_settings(document.contents, request.analysis))
        window.files.install(document, "Demo" if contents is None else out.stem)
        if contents is None:
            window.pages.switch_to("domination")
        window.lesson.viewer.skip()
        if video:
            window.lesson.leave()  # its column would show the first stop throughout
        window.resize(*_WINDOW)  # panels that are built in a small one start with less
        if request.study:
            window.pages.switch_to("experiments").set_up_from(request.study)
        panel = _find(window, request.view)
        size = request.size or (_WINDOW if panel is None else _SLIDE if video else _PANEL)
        style = FigureStyle(*size, request.font_size, request.title, printed=not video)
        scale = request.scale or (_VIDEO_WIDTHS[kind] / style.width if video else 2.0)
        cursors = _show(window, panel, style, request, video=video)
        if errors:
            raise errors[0]

        def draw(kind: str, rings: figures.Rings | None = None) -> figures.Figure:
            if panel is None:
                return figures.render_window(window, style, kind, scale, rings)
            return figures.render(panel, style, kind, scale, colours, rings)

        if video:
            window.status.hide()  # it would show the video's own progress
            export = VideoExport(
                window.app,
                window.pages.current,
                cursors,
                out,
                lambda rings: draw(".png", rings).image,
                USUAL_SPEED if request.speed is None else request.speed,
                pauses_of(window.app, window.pages.current, panel) if request.captions else (),
            )
            _wait_for(window, export, progress)
            return []
        if panel and (message := _why_empty(panel.figure)):
            raise SettingError(f"The {request.view} view has nothing to draw. {message}")
        figure = draw(kind)
        figures.write_figure(figure.picture, out)
        return figure.shortened


def _why_empty(figure: QWidget) -> str:
    """A table keeps its message while it has rows, for when it has none again."""
    filled = isinstance(figure, TableView) and figure.model().rowCount()
    return "" if filled else getattr(figure, "message", "")


def _show(
    window: Window, panel: Panel | None, style: FigureStyle, request: FigureRequest, *, video: bool
) -> range:
    """Put the window into the state that is asked for. Returns the cursors of a video."""
    workspace = window.pages.current
    if request.slice_at:
        workspace.show_slice(request.slice_at)
    if request.state is not None:
        workspace.show_state(request.state)
    if panel is None:
        window.resize(figures.room_for(style, style.font_size or SCREEN_FONT))
    window.show()
    if panel:
        window.pages.show_only([panel.key])
    cursors = _go_to(window, request, video=video)
    if request.run_environment or request.view in _NEED_ENVIRONMENT:
        workspace.allow_environment()
    if panel:  # the layout may have changed with what the cases turned out to be
        window.pages.show_only([panel.key])
    settle(window)
    if request.cases or request.cluster is not None:
        workspace.show_cases(request.cases, request.cluster)
        settle(window)
    for name, value in request.options.items():
        if panel is None:
            raise SettingError("Only a panel has options. Name one as the view.")
        set_option(panel, name, value)
        settle(window)
    return cursors


def _wait_for(window: Window, export: VideoExport, progress: Progress) -> None:
    job, loop, timer = export.job, QEventLoop(), QTimer(interval=50)
    timer.timeout.connect(loop.quit)
    timer.start()
    while job in window.app.jobs.running:
        loop.exec()
        progress(job.share)


def _find(window: Window, name: str) -> Panel | None:
    """Bring a workspace that has the view to the front. None stands for the whole window."""
    if name == "window":
        return None
    pages, known = window.pages, ["window"]
    for key, page in {pages.key: PAGES[pages.key], **PAGES}.items():
        if window.app.latest(page.kinds) if page.kinds else key == pages.key:
            workspace = pages.workspace(key)
            known += [key, *workspace.panels]
            name = workspace.successors.get(name, name)
            if name in (key, *workspace.panels):
                pages.switch_to(key)
                return None if name == key else workspace.panels[name]
    raise SettingError(
        f"These files have no view called {name!r}. They have {', '.join(dict.fromkeys(known))}."
    )


def _go_to(window: Window, request: FigureRequest, *, video: bool) -> range:
    """Without a step, a figure shows the end of the game or the run, and a video all of it."""
    settle(window)
    workspace = window.pages.current
    if request.game is not None:
        workspace.show_game(request.game - 1)
        settle(window)
    if (player := workspace.player) is None:
        return range(0)
    record = player.run.record
    span = record.game_span(record.game_at(player.cursor)) if request.game else range(record.steps)
    first = span.start + player.game.opening_steps
    if request.step is not None and not 0 <= request.step <= span.stop - first:
        raise SettingError(
            f"step cannot be {request.step}: it must be from 0 to {span.stop - first}."
        )
    start = first + (request.step or 0)
    last = span.stop if request.steps is None else min(start + request.steps, span.stop)
    player.seek(last if video or request.step is None else start)
    return range(start, last + 1)
