"""The run loop of the window, the commands, the API and studies."""

import time
from collections.abc import Callable
from dataclasses import replace
from sys import maxsize
from typing import Any

from qtviz.runs.errors import QtvizError, SettingError
from qtviz.runs.game import ExternalPolicy
from qtviz.runs.progress import Progress, silent
from qtviz.runs.record import InputKind
from qtviz.runs.registry import game_named
from qtviz.runs.run import Run
from qtviz.runs.runner import Runner
from qtviz.session.document import Document

BUDGET_BYTES = 2_000_000_000
_BATCH_SECONDS = 0.02
_COMMIT_SECONDS = 1.0


class BudgetSpent(QtvizError):
    """The run has grown by as much as it was allowed. Continuing it allows as much again."""


def playable(run: Run[Any]) -> Run[Any]:
    """The run itself or, if another version of the simulator played it, a marked branch."""
    version = game_named(run.game).version
    if run.version == version:
        return run
    return replace(run.forked(run.steps, f"{run.name} (simulator {version})"), version=version)


class RunLoop:
    """Plays a run in short batches, keeps the document up to date and commits every second."""

    def __init__(
        self,
        document: Document,
        run: Run[Any],
        external_policy: ExternalPolicy | None = None,
        budget: int = BUDGET_BYTES,
    ) -> None:
        self._document = document
        self._runner = Runner(game_named(run.game), run, external_policy)
        self._budget = budget
        self._size_limit = document.stored_bytes() + budget
        self._batch = 1
        self._committed = time.monotonic()

    @property
    def run(self) -> Run[Any]:
        return self._runner.run

    @property
    def waiting(self) -> InputKind | None:
        return self._runner.waiting

    def advance(self, most: int | None = None, progress: Progress = silent) -> int:
        """Play one batch, of `most` steps at most. Returns how many: 0 if finished or waiting."""
        start = time.monotonic()
        played = self._runner.advance(min(self._batch, most or self._batch), progress)
        now = time.monotonic()
        if now - start > _BATCH_SECONDS:
            self._batch = max(1, self._batch // 2)
        elif played == self._batch and now - start < _BATCH_SECONDS / 2:
            self._batch *= 2
        self._document.update_run(self.run)
        if now - self._committed > _COMMIT_SECONDS:
            self._commit()
        return played

    def apply(self, command: Callable[[Runner[Any]], None]) -> None:
        """Change a setting or give an input between batches."""
        command(self._runner)
        self._document.update_run(self.run)

    def finish(self, progress: Progress = silent, games: int | None = None) -> Run[Any]:
        """Play until the run is finished or waiting. What was played is kept, even on an error.

        `games` changes how many it plays in all.
        """
        if games is not None and games < (played := len(self.run.record["games"])):
            raise SettingError(f"games cannot be {games}: the run has played {played:,} already.")
        # A branch may have a change of that number still to come.
        now, final = (self.run.settings_at(at).games for at in (self.run.steps, maxsize))
        if games is not None and not games == now == final:
            self._runner.change(games=games)
        self._document.add(self.run)
        total = games or max(now, final)

        def report(_: float = 0.0) -> None:
            progress(len(self.run.record["games"]) / total)

        try:
            self._document.commit()
            while self.advance(progress=report):
                report()
        finally:
            self._document.commit()
        return self.run

    def _commit(self) -> None:
        self._document.commit()
        self._committed = time.monotonic()
        if (size := self._document.stored_bytes()) > self._size_limit:
            self._size_limit = size + self._budget
            raise BudgetSpent(
                f"{self.run.name} has paused after {len(self.run.record['games']):,} games: its "
                f"record has grown by {self._budget / 1e9:g} GB, its budget. A run in a window or "
                "a file can be continued for as much again."
            )
