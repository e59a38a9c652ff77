"""Draws the pictures of a handout with the real views, in a window that nobody sees."""

import math
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import QSize
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from qtviz.files.exports.handout import Lesson, Picture, Pixels, Ring, Stop, image_url, write_page
from qtviz.files.store.contents import Bookmark, Contents, Pointer, Tile
from qtviz.gui.app import settle, unseen_window
from qtviz.gui.model.panel import Panel
from qtviz.gui.model.player import Player
from qtviz.gui.shell.bookmarks import pointers_into
from qtviz.gui.shell.figures import image_of
from qtviz.gui.shell.pointers import exported_spots
from qtviz.gui.shell.timeline import cursor_text
from qtviz.gui.shell.window import Window
from qtviz.gui.widgets.plot import Plot
from qtviz.gui.widgets.text import Explanation
from qtviz.gui.widgets.theme import THEMES
from qtviz.runs.progress import Progress, silent, stage
from qtviz.session.document import WindowDocument
from qtviz.session.handouts import Themes
from qtviz.session.lessons import caption_markup, stop_details

_PANEL = QSize(400, 380)
"""About as wide as a phone, so that type keeps its size there."""
_SCALE = 2.5
_ROOM = QSize(2400, 1800)
_LEAST_HEIGHT, _MOST_HEIGHT = 60, 1400
MAX_FRAMES = 30
_FRAMES_PER_STEP = 4
_STEP_MS = 600
_WAITING_IMAGES = 8

Moment = tuple[int, float]
"""A cursor, and how far its step's animation has got."""


def draw_handout(
    lessons: Sequence[Contents],
    out: Path,
    title: str = "",
    themes: Themes = "both",
    progress: Progress = silent,
) -> None:
    """Each of the contents must have a title and bookmarks."""
    names = ["light", "dark"] if themes == "both" else [themes]
    stops: dict[tuple[int, int], Stop] = {}
    done, total = 0, len(names) * sum(_cost(m) for each in lessons for m in each.notes.bookmarks)
    for name in names:
        colours = replace(THEMES[name], hints=False)
        with unseen_window(colours) as (window, _), ThreadPoolExecutor() as pool:
            window.resize(_ROOM)
            window.show()
            for number, contents in enumerate(lessons):
                plain = contents.with_notes(lesson="")  # without the lesson's own column
                window.files.install(WindowDocument(plain), "")
                for index, mark in enumerate(contents.notes.bookmarks):
                    drawing = _StopDrawing(window, mark)
                    details = stop_details(mark, contents.notes.typical)
                    stop = stops.setdefault((number, index), drawing.describe(details))
                    share = stage(progress, done / total, (done := done + _cost(mark)) / total)
                    drawing.draw(stop, name, pool, share)
    pages = [
        Lesson(contents.notes.lesson, [stop for (of, _), stop in stops.items() if of == number])
        for number, contents in enumerate(lessons)
    ]
    usual = pages[0].title if len(pages) == 1 else "Lessons"
    write_page(out, title or usual, pages, names, caption_markup)


def moments_before(start: int, stop: int) -> list[Moment]:
    """At most `MAX_FRAMES`, evenly spread. A short stretch has several frames for each step."""
    if (steps := stop - start) <= 0:
        return []
    if (parts := min(_FRAMES_PER_STEP, MAX_FRAMES // steps)) < 2:
        return [(cursor, 1.0) for cursor in range(start, stop, math.ceil(steps / MAX_FRAMES))]
    within = [(c + 1, (part + 1) / parts) for c in range(start, stop) for part in range(parts)]
    return [(start, 1.0), *within[:-1]]


class _StopDrawing:
    """Shows a stop with each of its panels at a size of its own, so that they can stack."""

    def __init__(self, window: Window, mark: Bookmark) -> None:
        self._window, self._mark, viewer = window, mark, window.lesson.viewer
        viewer.visit(mark)
        settle(window)
        workspace = window.pages.current
        keys = mark.panels or [tile.panel for tile in mark.layout]
        named = [panel for key in keys if (panel := viewer.panel(key))]
        usual = workspace.relevant_panels() or workspace.presented
        self._panels = list(dict.fromkeys(named or [workspace.panels[key] for key in usual]))
        across = math.ceil(math.sqrt(len(self._panels)))
        tiles = [
            Tile(panel=panel.key, box=_grid_box(index, across))
            for index, panel in enumerate(self._panels)
        ]
        for panel in self._panels:
            if (parent := panel.figure.parentWidget()) and (layout := parent.layout()):
                layout.removeWidget(panel.figure)  # a splitter would forget its fixed size
            panel.figure.setFixedSize(_PANEL)
        if tiles:
            window.pages.show_tiles(tiles)
        settle(window)
        for panel in self._panels:
            for plot in panel.findChildren(Plot):
                plot.lay_out()
        self._player: Player | None = workspace.player
        self._cursor = self._player.cursor if self._player else 0
        start = self._cursor if mark.play_from is None else mark.play_from
        self._moments = moments_before(start, self._cursor)
        self._fit_texts()

    def describe(self, details: str) -> Stop:
        """The stop without its images."""
        player, moments = self._player, self._moments
        pointers = pointers_into(self._window.pages.current, self._mark)
        pictures = [_picture(panel, pointers.get(panel, ())) for panel in self._panels]
        cursors = [*(cursor for cursor, _ in moments), self._cursor]
        words = [cursor_text(player, cursor) for cursor in cursors] if player else []
        steps_each = (self._cursor - cursors[0]) / max(1, len(moments))
        return Stop(self._mark, details, pictures, words, round(_STEP_MS * min(steps_each, 0.7)))

    def draw(self, stop: Stop, theme: str, pool: ThreadPoolExecutor, progress: Progress) -> None:
        """Add a theme's images, which other threads compress while the next are drawn."""
        stills = [_pixels(panel) for panel in self._panels]
        first = [pool.submit(image_url, still) for still in stills]
        frames: list[list[Future[str]]] = [[] for _ in stills]
        latest: list[Pixels | None] = [None] * len(stills)
        waiting = deque(first)
        for done, moment in enumerate(self._moments):
            progress(done / len(self._moments))
            self._pose(moment)
            for index, panel in enumerate(self._panels):
                pixels, before = _pixels(panel), latest[index]
                if before is None or not np.array_equal(pixels, before):
                    waiting.append(pool.submit(image_url, pixels, stills[index]))
                    frames[index].append(waiting[-1])
                else:
                    frames[index].append(frames[index][-1])
                latest[index] = pixels
            while len(waiting) > _WAITING_IMAGES:
                waiting.popleft().result()
        for picture, still, own in zip(stop.pictures, first, frames, strict=True):
            picture.still[theme] = still.result()
            if any(urls := [each.result() for each in own]):
                picture.frames[theme] = [
                    url if urls.index(url) == at else urls.index(url) for at, url in enumerate(urls)
                ]
        progress(1)

    def _pose(self, moment: Moment) -> None:
        if self._player:
            self._player.pose(*moment)
        settle(self._window)

    def _fit_texts(self) -> None:
        """Give explanations the height that they need in the stretch: a picture cannot scroll."""
        texts = {view: found for p in self._panels if (found := _texts_in(view := p.figure))}
        for view in texts:
            if isinstance(view, Explanation):
                view.setFixedHeight(_LEAST_HEIGHT)
        cursors = dict.fromkeys(cursor for cursor, _ in self._moments if texts)
        for cursor in (*cursors, self._cursor):
            self._pose((cursor, 1.0))
            for view, found in texts.items():
                while view.height() < _MOST_HEIGHT and (
                    hidden := max(text.verticalScrollBar().maximum() for text in found)
                ):
                    view.setFixedHeight(min(view.height() + hidden + 4, _MOST_HEIGHT))
                    settle(self._window)


def _texts_in(view: QWidget) -> list[Explanation]:
    widgets = (view, *view.findChildren(Explanation))
    return [each for each in widgets if isinstance(each, Explanation) and each.isVisible()]


def _cost(mark: Bookmark) -> int:
    """Roughly, in frames."""
    start = mark.cursor if mark.play_from is None else mark.play_from
    return 4 + len(moments_before(start, mark.cursor))


def _grid_box(index: int, across: int) -> tuple[float, float, float, float]:
    row, column = divmod(index, across)
    return column / across, row / across, (column + 1) / across, (row + 1) / across


def _picture(panel: Panel, pointers: Sequence[Pointer]) -> Picture:
    view, rings = panel.figure, []
    for box, label in exported_spots(panel, pointers):
        left, width = (round(100 * each / view.width(), 2) for each in (box.left(), box.width()))
        top, height = (round(100 * each / view.height(), 2) for each in (box.top(), box.height()))
        rings.append(Ring(left, top, width, height, label))
    words = " ".join(text.toPlainText() for text in _texts_in(view)) or view.accessibleDescription()
    size = view.width(), view.height()
    return Picture(panel.windowTitle(), words or view.accessibleName(), size, rings)


def _pixels(panel: Panel) -> Pixels:
    image = image_of(panel.figure, _SCALE).convertToFormat(QImage.Format.Format_RGBA8888)
    return np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), -1, 4).copy()
