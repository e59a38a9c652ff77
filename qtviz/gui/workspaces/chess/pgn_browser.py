"""Stepping through the games of a PGN file while the rest are still being listed."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from qtviz.chess.lines import Line
from qtviz.chess.pgn.annotated import imported_line, remembering_parser
from qtviz.chess.pgn.database import REPLAY, PgnDatabase, replay_of
from qtviz.files.store.contents import PgnText
from qtviz.gui.model.app_model import AppModel
from qtviz.gui.model.jobs import Job, LatestJobQueue
from qtviz.gui.model.player import Player
from qtviz.runs.errors import SettingError
from qtviz.runs.progress import Progress, silent

MAX_GAMES_CHECKED_ON_OPEN = 2000
"""A file with more games is played through for problems only on request."""

_PROGRESS_MS = 250


class PgnBrowser(QObject):
    """One file, and the game of it that is shown. Until one is read there is no `player`."""

    opened = Signal()
    """There is another `player` and `line`."""
    grew = Signal()
    """More games are listed or checked."""

    def __init__(self, parent: QObject, app: AppModel, pgn: PgnText) -> None:
        super().__init__(parent)
        self.pgn, self.database = pgn, PgnDatabase(pgn.text, pgn.name)
        self.player: Player | None = None
        self.line: Line | None = None
        self.game = 0
        """The game that is shown, or is about to be."""
        self.indexing_job: Job | None = None
        self._cursor = 1
        self._app, self._queue = app, LatestJobQueue(app.jobs, "")
        self._timer = QTimer(self, interval=_PROGRESS_MS)
        self._timer.timeout.connect(self.grew)
        app.jobs.retried.connect(self._resume_indexing)
        self.follow_edits()
        self.go_to(0)
        self.index(MAX_GAMES_CHECKED_ON_OPEN)

    @property
    def cursor(self) -> int:
        return self.player.cursor if self.player and not self._queue.busy else self._cursor

    def go_to(self, game: int, cursor: int = 1, *, nearest: bool = False) -> None:
        """A game past the end is an error, now or once that is known, unless `nearest` will do."""
        games = self.database.games
        if games.complete and nearest:
            game = min(game, max(0, len(games) - 1))
        elif game < 0 or (games.complete and game >= max(1, len(games))):
            raise self._missing(game)
        self.game, self._cursor = game, cursor

        def show(line: Line) -> None:
            if not self._queue.busy:
                self._show(line)
                self.follow_edits()
                if self.game != game and not nearest:
                    self._app.failed.emit(self._missing(game))

        self._queue.request(partial(self.read, game), show)

    def read(self, game: int, progress: Progress = silent) -> Line:
        return imported_line(self.database.read(game, progress, remembering_parser))

    def follow_edits(self) -> bool:
        """Take up the document's edits, and say whether they changed the game that is shown."""
        games, line = self.database.games, self.line
        notes = self._app.contents.notes
        games.edits = notes.games.get(self.pgn.id, {})
        games.tag_edits = notes.tags.get(self.pgn.id, {})
        if not (line and games):
            return False
        if (line.movetext, line.tags) == (games.movetext(line.number), games.tags(line.number)):
            return False
        coming = (self.game, self._cursor) if self._queue.busy else None
        self._cursor = self.cursor
        self._show(self.read(line.number))
        self.game, self._cursor = coming or (self.game, self._cursor)
        return True

    def index(self, most: int | None = None) -> None:
        """List the games in the background and, if there are at most so many, check them."""

        def ended(then: Callable[[], object]) -> None:
            self.indexing_job = None
            self._timer.stop()
            self.grew.emit()
            then()

        if self.indexing_job is None:
            jobs = self._app.jobs
            self._timer.start()
            self.indexing_job = jobs.start(
                f"Reading {self.pgn.name}",
                lambda progress: self.database.index_and_check(progress, most),
                lambda _: ended(self._report_problems),
                lambda error: ended(lambda: jobs.report(error)),
                kernels="chess" if most is None else "",
            )

    def close(self) -> None:
        self._app.jobs.retried.disconnect(self._resume_indexing)
        self._queue.abandon()
        self._timer.stop()
        if self.indexing_job:
            self.indexing_job.cancelled = True
        if self.player:
            self.player.close()
        self.setParent(None)

    def _resume_indexing(self) -> None:
        if not self.database.games.complete:
            self.index(MAX_GAMES_CHECKED_ON_OPEN)

    def _show(self, line: Line) -> None:
        old = self.player
        self.player = Player(self, self._app.document, replay_of(line), REPLAY)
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

    def _report_problems(self) -> None:
        if count := len(self.database.problems):
            self._app.status_message.emit(
                f"{count:,} of the games in {self.pgn.name} could not be read in full; "
                "the game list marks them."
            )

    def _missing(self, game: int) -> SettingError:
        last = len(self.database.games)
        return SettingError(f"There is no game {game + 1:,}: the last one is {last:,}.")
