"""Exports a range of steps as a video, which pauses at bookmarks with their notes and rings."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from queue import Empty, Queue
from typing import NamedTuple

from PySide6.QtCore import QObject, QRect, QSize, Qt, QTimer
from PySide6.QtGui import QColor, QFontMetrics, QImage, QPainter

from qtviz.files.store.contents import Bookmark
from qtviz.gui.model.app_model import AppModel
from qtviz.gui.model.panel import Panel
from qtviz.gui.model.workspace import Workspace
from qtviz.gui.shell.bookmarks import BorrowedOptions, named_panel, pointers_into
from qtviz.gui.shell.figures import Rings
from qtviz.gui.shell.video_files import FRAME_RATES, KINDS, Frames, check_encoder, write_video
from qtviz.gui.widgets.theme import LIGHT
from qtviz.runs.errors import SettingError
from qtviz.runs.output import checked_suffix
from qtviz.runs.progress import Progress
from qtviz.session.lessons import caption_text

USUAL_SPEED, SPEEDS = 2.0, (0.1, 10_000.0)
"""In steps per second."""

_MAX_FRAMES = {".mp4": 15_000, ".gif": 1000}
_MAX_GIF_PIXELS = 1_000_000_000
"""A GIF's frames are all in memory at once."""
_MAX_MP4_SIDE = 4096
_WORDS_PER_SECOND, _LEAST_PAUSE_SECONDS = 3.0, 2.0
_CAPTION_FLAGS = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
_CAPTION_FONTS_PER_WIDTH, _SMALLEST_CAPTION = 48, 11


class Shot(NamedTuple):
    cursor: int
    phase: float
    seconds: float
    mark: Bookmark | None = None

    @property
    def caption(self) -> str:
        """Without empty lines, which would take room from the picture."""
        lines = caption_text(self.mark.note).splitlines() if self.mark else []
        return "\n".join(filter(str.strip, lines))


def pauses_of(app: AppModel, workspace: Workspace, panel: Panel | None) -> list[Bookmark]:
    """The bookmarks with a note about this panel or, without one, about any that is in view."""
    here = workspace.bookmark()
    shown = {panel} if panel else {each for each in workspace.panels.values() if each.in_front}
    return [
        mark
        for mark in app.contents.notes.bookmarks
        if (mark.source, mark.game) == (here.source, here.game) and mark.note.strip()
        if not mark.panels or any(named_panel(workspace, key) in shown for key in mark.panels)
    ]


def plan_shots(cursors: range, speed: float, kind: str, pauses: Sequence[Bookmark]) -> list[Shot]:
    """Slow play animates each step and fast play skips some. A bookmark pauses it for reading."""
    if not cursors:
        raise SettingError("A video needs at least one step, from the first to the last.")
    if not SPEEDS[0] <= speed <= SPEEDS[1]:
        raise SettingError(
            f"speed cannot be {speed:g}: it must be from {SPEEDS[0]:g} to {SPEEDS[1]:,g}."
        )
    rate, most = FRAME_RATES[kind], _MAX_FRAMES[kind]
    evenly = cursors[:: math.ceil(speed / rate)]
    if len(evenly) > most:
        raise SettingError(
            f"That video would have over {most:,} frames. Take fewer steps or a higher speed."
        )
    parts = max(min(int(rate / speed), most // len(evenly)), 1)
    seconds, shots = evenly.step / speed / parts, []
    for cursor in sorted(
        {*evenly, cursors[-1], *(m.cursor for m in pauses if m.cursor in cursors)}
    ):
        shots += [Shot(cursor, (part + 1) / parts, seconds) for part in range(parts)]
        for mark in (each for each in pauses if each.cursor == cursor):
            reading = max(len(mark.note.split()) / _WORDS_PER_SECOND, _LEAST_PAUSE_SECONDS)
            shots.append(Shot(cursor, 1.0, reading, mark))
    return shots


class VideoExport(QObject):
    """Moves the cursor and takes a frame whenever the views have caught up; a job encodes them."""

    def __init__(
        self,
        app: AppModel,
        workspace: Workspace,
        cursors: range,
        path: Path,
        grab_frame: Callable[[Rings], QImage],
        speed: float = USUAL_SPEED,
        pauses: Sequence[Bookmark] = (),
    ) -> None:
        if (player := workspace.player) is None:
            raise SettingError("Only a run or a game can be made into a video.")
        check_encoder(kind := checked_suffix(path, KINDS))
        self._shots = plan_shots(cursors, speed, kind, pauses)
        self._frame = _FrameLayout(grab_frame({}).size(), {shot.caption for shot in self._shots})
        width, height = self._frame.size.width(), self._frame.size.height()
        if kind == ".gif" and width * height * len(self._shots) > _MAX_GIF_PIXELS:
            raise SettingError("That GIF would be too large. Take fewer steps or fewer pixels.")
        if kind == ".mp4" and max(width, height) > _MAX_MP4_SIDE:
            raise SettingError(f"An MP4 may be {_MAX_MP4_SIDE:,} pixels wide or high at most.")
        super().__init__(workspace)
        self._app, self._workspace, self._player = app, workspace, player
        self._grab_frame = grab_frame
        self._return_to, self._options = player.cursor, BorrowedOptions()
        self._frames: Queue[QImage] = Queue()
        self._taken = 0
        self.job = app.jobs.start(
            f"Recording {path.name}",
            lambda progress: write_video(self._pictures(progress), path, kind),
            lambda _: app.status_message.emit(f"Wrote {path}"),
        )
        player.pause()
        self._pose()
        self._timer = QTimer(self, interval=1)
        self._timer.timeout.connect(self._take)
        self._timer.start()

    def _pose(self) -> None:
        shot = self._shots[min(self._taken, len(self._shots) - 1)]
        self._player.pose(shot.cursor, shot.phase)
        self._options.restore()
        if shot.mark:
            self._options.set(self._workspace, shot.mark)

    def _take(self) -> None:
        running = self._app.jobs.running
        if self._workspace.player is not self._player:
            self.job.cancelled = True
        if self.job.cancelled or self.job not in running or self._taken == len(self._shots):
            self._timer.stop()
            self._options.restore()
            if self._player in (self._workspace.player, *self._app.players):  # or it is closed
                self._player.seek(self._return_to)
            self.deleteLater()
        elif not (
            self._workspace.busy
            or self._frames.qsize() > 4
            or any(job.label for job in running if job is not self.job)
        ):
            try:
                shot = self._shots[self._taken]
                rings = pointers_into(self._workspace, shot.mark) if shot.mark else {}
                self._frames.put(self._frame.compose(self._grab_frame(rings), shot.caption))
            except Exception:
                self.job.cancelled = True
                raise
            self._taken += 1
            self._pose()

    def _pictures(self, progress: Progress) -> Frames:
        from PIL.Image import frombytes

        done = 0
        while done < len(self._shots):
            progress(done / len(self._shots))
            try:
                frame = self._frames.get(timeout=0.05)
            except Empty:
                continue
            size = frame.width(), frame.height()
            picture = frombytes("RGB", size, bytes(frame.constBits()), "raw", "RGBX")
            yield picture, self._shots[done].seconds
            done += 1


class _FrameLayout:
    """The picture over a band with room for the longest caption. H.264 needs even sides."""

    def __init__(self, picture: QSize, captions: set[str]) -> None:
        self._picture, self._font = picture, LIGHT.font()
        line = max(picture.width() // _CAPTION_FONTS_PER_WIDTH, _SMALLEST_CAPTION)
        self._font.setPixelSize(line)
        room, metrics = QRect(line, 0, picture.width() - 2 * line, 0), QFontMetrics(self._font)
        heights = (metrics.boundingRect(room, _CAPTION_FLAGS, text).height() for text in captions)
        band = max(heights) + line if any(captions) else 0
        self._band = QRect(line, picture.height(), room.width(), band)
        width, height = picture.width(), picture.height() + band
        self.size = QSize(width + width % 2, height + height % 2)

    def compose(self, picture: QImage, caption: str) -> QImage:
        frame = QImage(self.size, QImage.Format.Format_RGBX8888)
        frame.fill(background := picture.pixelColor(0, picture.height() - 1))
        with QPainter(frame) as painter:
            painter.drawImage(QRect(0, 0, self._picture.width(), self._picture.height()), picture)
            painter.setFont(self._font)
            painter.setPen(QColor(LIGHT.text if background.lightnessF() > 0.5 else "white"))
            painter.drawText(self._band, _CAPTION_FLAGS, caption)
        return frame
