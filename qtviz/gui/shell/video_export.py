"""Exports a range of steps as an animated GIF."""

from collections.abc import Callable, Iterator
from pathlib import Path
from queue import Empty, Queue
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer
from PySide6.QtGui import QImage

from qtviz.gui.model.app_model import AppModel
from qtviz.gui.model.workspace import Workspace
from qtviz.runs.errors import SettingError
from qtviz.runs.output import replacing
from qtviz.runs.progress import Progress

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_FRAMES = 1000
_MAX_PIXELS = 1_000_000_000
_STEP_MS = 480
_FRAMES_PER_STEP = 6


class VideoExport(QObject):
    """Moves the cursor and takes a frame whenever the views have caught up; a job encodes them."""

    def __init__(
        self,
        app: AppModel,
        workspace: Workspace,
        cursors: range,
        path: Path,
        grab_frame: Callable[[], QImage],
    ) -> None:
        if (player := workspace.player) is None or not 0 < len(cursors) <= MAX_FRAMES:
            raise SettingError(f"A film takes 1 to {MAX_FRAMES:,} steps, from first to last.")
        self._parts = min(_FRAMES_PER_STEP, MAX_FRAMES // len(cursors))
        self._moments = [
            (c, (part + 1) / self._parts) for c in cursors for part in range(self._parts)
        ]
        self._size = grab_frame().size()
        if self._size.width() * self._size.height() * len(self._moments) > _MAX_PIXELS:
            raise SettingError("That film would be too large. Take fewer steps or a smaller width.")
        super().__init__(workspace)
        self._app, self._workspace, self._player = app, workspace, player
        self._grab_frame = grab_frame
        self._return_to = player.cursor
        self._frames: Queue[QImage] = Queue()
        self._taken = 0
        self._job = app.jobs.start(
            f"Filming {path.name}",
            lambda progress: self._encode(path, progress),
            lambda _: app.status_message.emit(f"Wrote {path}"),
        )
        player.pause()
        player.pose(*self._moments[0])
        self._timer = QTimer(self, interval=1)
        self._timer.timeout.connect(self._take)
        self._timer.start()

    def _take(self) -> None:
        running = self._app.jobs.running
        if self._workspace.player is not self._player:
            self._job.cancelled = True
        if self._job.cancelled or self._job not in running or self._taken == len(self._moments):
            self._timer.stop()
            if self._player in (self._workspace.player, *self._app.players):  # or it is closed
                self._player.seek(self._return_to)
            self.deleteLater()
        elif not (
            self._workspace.busy
            or self._frames.qsize() > 4
            or any(job.label for job in running if job is not self._job)
        ):
            try:
                self._frames.put(self._grab_frame())
            except Exception:
                self._job.cancelled = True
                raise
            self._taken += 1
            self._player.pose(*self._moments[min(self._taken, len(self._moments) - 1)])

    def _encode(self, path: Path, progress: Progress) -> None:
        frames = self._pictures(progress)
        with replacing(path) as draft:
            pace = _STEP_MS // self._parts
            next(frames).save(
                draft, "GIF", save_all=True, append_images=frames, duration=pace, loop=0
            )

    def _pictures(self, progress: Progress) -> Iterator["Image"]:
        from PIL.Image import frombytes

        done, size = 0, (self._size.width(), self._size.height())
        while done < len(self._moments):
            progress(done / len(self._moments))
            try:
                frame = self._frames.get(timeout=0.05).scaled(*size)
            except Empty:
                continue
            pixels = frame.convertToFormat(QImage.Format.Format_RGBX8888)
            yield frombytes("RGB", size, bytes(pixels.constBits()), "raw", "RGBX")
            done += 1
