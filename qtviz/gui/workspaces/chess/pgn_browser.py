"""Stepping through the games of a PGN file while the rest are still being listed."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QObject, QTimer, Signal

from qtviz.chess.lines import Line
from qtviz.chess.pgn.annotated import imported_line
from qtviz.chess.pgn.database import REPLAY, PgnDatabase, replay_of
from qtviz.files.store.contents import PgnText
from qtviz.gui.model.app_model import AppModel
from qtviz.gui.model.jobs import Job, LatestJobQueue
from qtviz.gui.model.player import Player
from qtviz.runs.errors import SettingError
from qtviz.runs.progress import Progress
from qtviz.runs.run import Run
from qtviz.runs.settings import Settings

CHECKED_UNASKED = 2000
"""A file with more games is played through for problems only on request."""

_GROWING_MS = 250


class PgnBrowser(QObject):
    """One file, and the game of it that is shown. Until one is read there is no `player`."""

    opened = Signal()
    """There is another `player` and `line`."""
    grew = Signal()
    """More games are listed or checked."""

    def __init__(self, parent: QObject, app: AppModel, pgn: PgnText) -> None:
        super().__init__(parent)
        self.pgn, self.shelf = pgn, PgnDatabase(pgn.text, pgn.name)
        self.player: Player | None = None
        self.line: Line | None = None
        self.game = 0
        """The game that is shown, or is about to be."""
        self.surveying: Job | None = None
        self._cursor = 1
        self._app, self._lane = app, LatestJobQueue(app.jobs, "")
        self._timer = QTimer(self, interval=_GROWING_MS)
        self._timer.timeout.connect(self.grew)
        app.jobs.retried.connect(self._list_the_rest)
        self.go_to(0)
        self.prepared(CHECKED_UNASKED)

    @property
    def cursor(self) -> int:
        return self.player.cursor if self.player and not self._lane.busy else self._cursor

    def go_to(self, game: int, cursor: int = 1, *, nearest: bool = False) -> None:
        """A game past the end is an error, now or once that is known, unless `nearest` will do."""
        games = self.shelf.games
        if games.complete and nearest:
            game = min(game, max(0, len(games) - 1))
        elif game < 0 or (games.complete and game >= max(1, len(games))):
            raise self._missing(game)
        self.game, self._cursor = game, cursor

        def read(progress: Progress) -> tuple[Line, Run[Settings]]:
            found = self.shelf.read(game, progress)
            line = imported_line(found)
            # A move with only a clock or an evaluation is no place to jump to.
            noted = {
                ply: note
                for ply, note in found.annotations.items()
                if line.note(ply).comment or note.variations
            }
            return line, replay_of(replace(found, annotations=noted))

        def show(found: tuple[Line, Run[Settings]]) -> None:
            if not self._lane.busy:
                self._show(*found)
                if self.game != game and not nearest:
                    self._app.failed.emit(self._missing(game))

        self._lane.request(read, show)

    def prepared(self, most: int | None = None) -> None:
        """List the games in the background and, if there are at most so many, check them."""

        def ended(then: Callable[[], object]) -> None:
            self.surveying = None
            self._timer.stop()
            self.grew.emit()
            then()

        if self.surveying is None:
            jobs = self._app.jobs
            self._timer.start()
            self.surveying = jobs.start(
                f"Reading {self.pgn.name}",
                lambda progress: self.shelf.prepared(progress, most),
                lambda _: ended(self._tell_problems),
                lambda error: ended(lambda: jobs.report(error)),
                kernels="chess" if most is None else "",
            )

    def close(self) -> None:
        self._app.jobs.retried.disconnect(self._list_the_rest)
        self._lane.abandon()
        self._timer.stop()
        if self.surveying:
            self.surveying.cancelled = True
        if self.player:
            self.player.close()
        self.setParent(None)

    def _list_the_rest(self) -> None:
        if not self.shelf.games.complete:
            self.prepared(CHECKED_UNASKED)

    def _show(self, line: Line, replay: Run[Settings]) -> None:
        old = self.player
        self.player = Player(self, self._app.document, replay, REPLAY)
        self.line, self.game = line, line.number
        self.player.moved.connect(self._skip_opening_step)
        self.player.seek(self._cursor)
        if old:
            self.player.speed = old.speed
            old.close()
            old.deleteLater()
        self.opened.emit()

    def _skip_opening_step(self) -> None:
        """Cursors 0 and 1 both show the start, and a key press should never seem to do nothing."""
        if self.player and self.player.cursor == 0:
            self.player.seek(1)

    def _tell_problems(self) -> None:
        if count := len(self.shelf.problems):
            self._app.status_message.emit(
                f"{count:,} of the games in {self.pgn.name} could not be read in full; "
                "the game list marks them."
            )

    def _missing(self, game: int) -> SettingError:
        last = len(self.shelf.games)
        return SettingError(f"There is no game {game + 1:,}: the last one is {last:,}.")
