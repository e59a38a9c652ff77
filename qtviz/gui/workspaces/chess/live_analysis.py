"""An engine that follows the board, and reports its best lines as it searches deeper."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable, Sequence
from functools import reduce
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from qtviz.chess.lines import Place
from qtviz.gui.model.jobs import Jobs, LatestJobQueue
from qtviz.runs.progress import Progress

if TYPE_CHECKING:
    from qtviz.chess.analysis import Analyser, Evaluation

_REPORT_MS = 120
_REMEMBERED = 2000


class LiveAnalysis(QObject):
    """It holds one engine process until it is closed."""

    changed = Signal()

    def __init__(self, jobs: Jobs, path: str, failed: Callable[[BaseException], object]) -> None:
        from qtviz.chess.analysis import Analyser, AnalysisSettings

        super().__init__()
        self.lines: Sequence[Evaluation] = ()
        """Of the position that was last asked about."""
        self.name, self.most_lines = "", 0
        """Known once the engine has started."""
        self._engine: Analyser = Analyser(path, AnalysisSettings().timeout)
        self._queue, self._failed = LatestJobQueue(jobs, ""), failed
        self._turn = threading.Lock()
        self._asked: Hashable = None
        self._finished: dict[Hashable, Sequence[Evaluation]] = {}
        self._reports: list[Sequence[Evaluation]] = []
        self._timer = QTimer(self, interval=_REPORT_MS)
        self._timer.timeout.connect(self._show_latest)

    @property
    def searching(self) -> bool:
        return self._queue.busy

    def follow(self, place: Place, depth: int, lines: int) -> None:
        """Turn to this position, unless it is the one already asked about."""
        from chess.engine import Limit

        from qtviz.chess.mistakes import played

        start, path = place.anchor.line.start.copy(stack=False), place.path
        if (key := (start.fen(), start.chess960, *path, depth, lines)) == self._asked:
            return
        self._queue.abandon()
        self._timer.stop()
        self._asked, self.lines = key, self._finished.get(key, ())
        engine, reports = self._engine, list[Sequence["Evaluation"]]()

        def search(progress: Progress) -> Sequence[Evaluation]:
            with self._turn:  # an abandoned search may still be stopping
                progress(0)
                self.name, self.most_lines = engine.name, engine.most_lines
                return engine.analyse(
                    reduce(played, path, start),
                    Limit(depth=depth),
                    lines=lines,
                    report=reports.append,
                    check=lambda: progress(0),
                )

        if not self.lines:
            self._reports = reports
            self._queue.request(search, self._finish, self._failed)
            self._timer.start()
        self.changed.emit()

    def close(self) -> None:
        """The process is killed, so this takes milliseconds even if it hangs."""
        self._queue.abandon()
        self._timer.stop()
        self._engine.close()

    def _show_latest(self) -> None:
        if self._reports and self._reports[-1] is not self.lines:
            self.lines = self._reports[-1]
            self.changed.emit()

    def _finish(self, lines: Sequence[Evaluation]) -> None:
        self._timer.stop()
        if len(self._finished) >= _REMEMBERED:
            self._finished.clear()
        self.lines = self._finished[self._asked] = lines
        self.changed.emit()
