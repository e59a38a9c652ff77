"""Whether the tables on show are checkpoints, and how they converge."""

import time
from typing import Any, Literal

from qtviz.gui.model.async_value import AsyncValue
from qtviz.gui.model.workspace import Workspace
from qtviz.gui.workspaces.case_base.throttle import Throttle
from qtviz.qcases.base import UNKNOWN
from qtviz.qcases.checkpoints import RUN_FEATURE
from qtviz.qcases.convergence import NO_CHECKPOINTS, Convergence, measure_convergence
from qtviz.runs.progress import Progress
from qtviz.runs.run import Run
from qtviz.session.cases import case_notes, edited_base

Kind = Literal["", "run", "runs"]

_NOT_CHECKPOINTS = (
    "A learner that retrieves cases replaces its table, so its cases are not checkpoints."
)


class CheckpointModel:
    """It measures the whole run, whatever the cursor, and again as a recorder adds to it."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._measured: AsyncValue[tuple[Convergence | None, float]] = workspace.async_value(
            "Comparing the checkpoints", self._arrived
        )
        self.throttle = Throttle(workspace)
        self.kind: Kind = ""
        """Whether the cases are the checkpoints of one run, of several, or not checkpoints."""

    def open(self, run: Run[Any] | None) -> None:
        """Tables that were recorded as one run are known to be checkpoints without measuring."""
        self.throttle.stop()
        self.kind = "run" if run and run.game == "tables" and _is_one_run(run) else ""

    @property
    def convergence(self) -> Convergence | None:
        return self._measured.value[0] if self._measured.value else None

    @property
    def message(self) -> str:
        """Why there are no checkpoints."""
        if (player := self._workspace.player) and player.run.game != "tables":
            return _NOT_CHECKPOINTS
        return NO_CHECKPOINTS if self._measured.value else self._measured.message

    def update(self) -> None:
        player = self._workspace.player
        if player is None or player.run.game != "tables" or self.throttle.isActive():
            return
        run, growing = player.run, self._measured.value is not None
        notes = case_notes(self._workspace.app.contents, run.id)

        def work(progress: Progress) -> tuple[Convergence | None, float]:
            start, base = time.monotonic(), edited_base(run, notes)
            return measure_convergence(base, progress), (time.monotonic() - start) * growing

        self._measured.get((run.steps, notes), work)

    def _arrived(self) -> None:
        if measured := self._measured.value:
            self.throttle.pause_after(measured[1])
            before, found = self.kind, measured[0]
            self.kind = "" if found is None else "runs" if found.codes.any() else "run"
            if self.kind != before:
                self._workspace.app.edited.emit()  # so that the window lays the panels out anew
        self._workspace.invalidate()


def _is_one_run(run: Run[Any]) -> bool:
    runs = run.record["cases"].column("run")
    named = any(name.casefold() == RUN_FEATURE for name, *_ in run.about["cases"]["features"])
    return bool(len(runs) > 1 and runs[0] != UNKNOWN and (runs == runs[0]).all() and not named)
