"""The state behind the window. Workspaces talk to each other only through it."""

from collections.abc import Callable, Collection, Container
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from qtviz.files.store.contents import Contents, PgnText
from qtviz.gui.model.jobs import Jobs, LatestJobQueue
from qtviz.gui.model.player import Player
from qtviz.gui.model.prompts import open_prompt
from qtviz.gui.model.selection import Selection
from qtviz.runs.progress import Progress
from qtviz.runs.registry import game_named
from qtviz.runs.run import Run
from qtviz.session.document import Edit, WindowDocument
from qtviz.session.history import History
from qtviz.session.live import Command, ExternalPolicyFactory, LiveRun
from qtviz.session.loop import playable

Source = Run[Any] | PgnText

_AUTOSAVE_MS = 500


def kind_of(source: Source) -> str:
    """A run's game, or "pgn". The games of one frozen case are a kind apart: they have no cases."""
    if isinstance(source, PgnText):
        return "pgn"
    return "frozen " * bool(source.about.get("frozen")) + source.game


class AppModel(QObject):
    edited = Signal()
    """The document, its sources, its notes or the order of recent sources changed."""
    page_requested = Signal(str)
    """The key of a workspace that should come to the front."""
    arrived = Signal(object)
    """A run that another program has begun in the open file."""
    played = Signal(str, str)
    """The game and id of a run, shown or not, that has grown or whose cursor has moved."""
    failed = Signal(object)
    """An exception to show."""
    status_message = Signal(str)
    """A line for the status bar."""

    def __init__(self, parent: QObject, document: WindowDocument) -> None:
        super().__init__(parent)
        self.document = document
        self.history = History(document)
        self.selection = Selection(self)
        self.jobs = Jobs(self)
        self.jobs.failed.connect(self.failed)
        self.started: set[str] = set()
        """The ids of the runs that were set up in this window."""
        self._players: dict[str, Player] = {}
        self._policies: dict[str, ExternalPolicyFactory | None] = {}
        """Those of runs that left the document, for when Undo or Redo brings them back."""
        self._recent: list[str] = []
        self._autosave_queue = LatestJobQueue(self.jobs, "")
        self._autosaved: Contents | None = document.contents
        self._last_error = ""
        self._timer = QTimer(self, interval=_AUTOSAVE_MS)
        self._timer.timeout.connect(self._autosave)
        self._timer.start()

    @property
    def contents(self) -> Contents:
        return self.document.contents

    @property
    def players(self) -> Collection[Player]:
        return self._players.values()

    def sources(self, kinds: Container[str] | None = None) -> dict[str, Source]:
        """By id: the runs and PGN files of these kinds."""
        every: dict[str, Source] = {**self.contents.runs, **self.contents.pgns}
        return {id_: s for id_, s in every.items() if kinds is None or kind_of(s) in kinds}

    def latest(self, kinds: Container[str]) -> Source | None:
        """The source of these kinds that was shown last: the one that their workspace shows."""
        sources = self.sources(kinds)
        order = [*sources, *(id_ for id_ in self._recent if id_ in sources)]
        return sources[order[-1]] if order else None

    def player(self, run_id: str) -> Player:
        """Each run has one player, so workspaces that show the same run show the same moment."""
        if run_id not in self._players:
            run = self.contents.runs[run_id]
            player = self._players[run_id] = Player(self, self.document, run, game_named(run.game))
            player.external_policy = self._policies.pop(run_id, None)
            player.failed.connect(self.failed)
            player.moved.connect(partial(self.played.emit, run.game, run_id))
        return self._players[run_id]

    def show(self, source_id: str, workspace: str = "") -> None:
        """Make a source the latest, and perhaps bring a workspace to the front."""
        self._recent = [*(id_ for id_ in self._recent if id_ != source_id), source_id]
        self.edited.emit()
        if workspace:
            self.page_requested.emit(workspace)

    def add(self, source: Source, workspace: str = "") -> None:
        """Put a run or a PGN file into the document, undoably, and show it."""
        self.history.edit(
            f"add {source.name}",
            lambda now: (
                now.with_pgn(source) if isinstance(source, PgnText) else now.with_run(source)
            ),
        )
        self.show(source.id, workspace)

    def start(
        self,
        run: Run[Any],
        workspace: str = "",
        external_policy: ExternalPolicyFactory | None = None,
    ) -> Player:
        """Add a run and play it. Other runs of its game pause, and stay in the document."""
        earlier = [player for player in self.players if player.run.game == run.game]
        for player in earlier:
            player.pause()
        self.started.add(run.id)
        self.add(run, workspace)
        player = self.player(run.id)
        player.external_policy = external_policy
        player.play()
        return player

    def play(self, player: Player) -> None:
        """Play or pause. A run from an older version of its game continues in a branch."""
        at_end = player.cursor == player.run.steps and not player.finished
        if at_end and (run := playable(player.run)) is not player.run:
            self.start(run, external_policy=player.external_policy)
        else:
            player.toggle()

    def fork(self, player: Player, at: int, change: str = "") -> Player:
        """Show a new, paused branch of a player's run. `change` goes into its name."""
        player.run.require_code()
        player.pause()
        self.add(playable(player.run.branch(at, change)))
        branch = self.player(self._recent[-1])
        branch.external_policy, branch.speed = player.external_policy, player.speed
        return branch

    def intervene(
        self, player: Player, change: str, command: Command, at: int | None = None
    ) -> Player:
        """Apply a change or an input at a cursor, by default the player's.

        Anywhere but at the end of the run, this forks. Returns the player that got the command.
        """
        player.run.require_code()
        following = at is None and player.simulating and not player.detached
        at = player.cursor if at is None else at
        if not following and (at < player.run.steps or playable(player.run) is not player.run):
            player = self.fork(player, at, change)
        player.intervene(command)
        return player

    def edit(self, label: str, edit: Edit) -> None:
        """Change the document undoably. `label` follows the word "Undo"."""
        self.history.edit(label, edit)
        self._after_edit()

    def undo(self) -> None:
        self.history.undo()
        self._after_edit()

    def redo(self) -> None:
        self.history.redo()
        self._after_edit()

    def write(self, path: Path | None, work: Callable[[Path, Progress], object]) -> None:
        """Write an export in the background, unless the user chose no path."""
        if path is not None:
            self.jobs.start(
                f"Writing {path.name}",
                lambda progress: work(path, progress),
                lambda _: self.status_message.emit(f"Wrote {path}"),
            )

    def replace_document(self, document: WindowDocument) -> None:
        """Whatever is unsaved in the old document is discarded, so ask first."""
        old, workers = self.document, self._close_players(list(self._players))
        self.jobs.cancel_all()
        self._autosave_queue.abandon()
        self.jobs.start("", lambda _: _close(old, workers))
        self.document, self.history, self._recent = document, History(document), []
        self._autosaved = document.contents
        self._policies.clear()
        self.selection.clear()
        self.edited.emit()

    def close(self) -> None:
        self._timer.stop()
        workers = self._close_players(list(self._players))
        self.jobs.close()
        _close(self.document, workers)

    def _after_edit(self) -> None:
        removed = [id_ for id_ in self._players if id_ not in self.contents.runs]
        self._policies |= {id_: self._players[id_].external_policy for id_ in removed}
        if workers := self._close_players(removed):
            self.jobs.start("", lambda _: _close(None, workers))
        self.edited.emit()

    def _close_players(self, run_ids: list[str]) -> list[LiveRun]:
        players = [self._players.pop(id_) for id_ in run_ids]
        for player in players:
            player.setParent(None)
        return [worker for player in players for worker in player.close()]

    def _autosave(self) -> None:
        """Commit new work to the recovery file, and follow a file that another program writes."""
        if self._autosave_queue.busy:
            return
        document, contents = self.document, self.contents
        playing = any(player.simulating and player.waiting is None for player in self.players)
        due = contents is not self._autosaved and not playing  # a run's worker commits by itself
        following = open_prompt() is None  # a new run must not replace the one under a dialog

        def save(_: Progress) -> bool:
            if due:
                document.commit()
            return following and document.follow()

        def saved(followed: bool) -> None:
            self._autosaved, self._last_error = contents if due else self._autosaved, ""
            if followed:
                for player in self.players:
                    player.sync()
                self.edited.emit()
                for run in self.contents.runs.values():
                    if run.id not in contents.runs:
                        self.arrived.emit(run)

        if due or document.path:
            self._autosave_queue.request(save, saved, self._report_once)

    def _report_once(self, error: BaseException) -> None:
        if str(error) != self._last_error:
            self._last_error = str(error)
            self.jobs.report(error)


def _close(document: WindowDocument | None, workers: list[LiveRun]) -> None:
    for worker in workers:
        worker.join()
    if document:
        document.close()
