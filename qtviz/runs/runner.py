"""Drives a simulation and keeps its run up to date."""

from dataclasses import replace
from functools import reduce
from typing import Any, Generic

import numpy as np

from qtviz.runs.errors import FileError, SettingError
from qtviz.runs.game import ExternalPolicy, Game
from qtviz.runs.progress import Progress, silent
from qtviz.runs.record import INPUT, InputKind
from qtviz.runs.run import Change, Run, S
from qtviz.runs.settings import RunSettings, Settings


def is_finished(run: Run[Any]) -> bool:
    """Whether the run has played all its games; one that is only viewed always has."""
    settings = run.settings_at(run.steps)
    return not isinstance(settings, RunSettings) or len(run.record["games"]) >= settings.games


class Runner(Generic[S]):
    """Continues a run from the end of its record. One thread drives it; any may read `run`."""

    def __init__(
        self, game: Game[S], run: Run[S], external_policy: ExternalPolicy | None = None
    ) -> None:
        if game.simulate is None:
            raise SettingError(f"{run.name} can be viewed but not played on.")
        run.require_code()
        try:
            self._simulation = game.simulate(run.until(run.steps))
        except (ValueError, IndexError) as error:
            raise FileError(f"{run.name} cannot be continued: {error}") from error
        self.run = run
        self.external_policy = external_policy
        self._apply_recorded()

    @property
    def finished(self) -> bool:
        return is_finished(self.run)

    @property
    def waiting(self) -> InputKind | None:
        """The input that only the caller can give."""
        kind = None if self.finished else self._simulation.waiting
        if kind is None or self.external_policy is None:
            return kind
        # A policy that plays only one side, such as an engine against a person, says when it does.
        has_turn = getattr(self.external_policy, "has_turn", None)
        return kind if has_turn and not has_turn(self.run) else None

    def advance(self, steps: int, progress: Progress = silent) -> int:
        """Play up to `steps` steps. Returns how many: 0 only if finished or waiting."""
        if self.finished or self.waiting is not None:
            return 0
        if self.external_policy and (kind := self._simulation.waiting) is not None:
            self.give(kind, self.external_policy(self.run))
        start = self.run.steps
        steps = min([steps, *(due - start for due in self._due_later())])
        batch = self._simulation.advance(steps, progress)
        self.run = replace(self.run, record=self.run.record.extended(batch))
        self._apply_recorded()
        return self.run.steps - start

    def finish(self) -> Run[S]:
        """Play until the run is finished or waiting."""
        while self.advance(1 << 16):
            pass
        return self.run

    def change(self, **values: Any) -> None:
        """Change live settings from the next step on."""
        run, now = self.run, self.run.steps
        settings = run.settings_at(now).changed_live(values)
        change = Change(now, settings.model_dump(mode="json", include=set(values)))
        # A branch keeps its parent's later changes, except those of a `games` that is set here.
        overridden = values.keys() & {"games"}
        later = [
            Change(step, kept)
            for step, inherited in run.changes
            if step > now and (kept := {k: v for k, v in inherited.items() if k not in overridden})
        ]
        # Raises, before anything is changed, if a later change would no longer fit.
        reduce(Settings.changed_live, (each.values for each in later), settings)
        self._simulation.configure(settings)
        changes = (*(each for each in run.changes if each.step <= now), change, *later)
        if set(values) != {"games"}:
            run = self._without_later_inputs()
        self.run = replace(run, changes=changes)

    def give(self, kind: InputKind, value: int) -> None:
        """Record an input for the next step."""
        self._simulation.give(kind, value)
        run = self._without_later_inputs()
        row = np.array([(run.steps, kind, value)], INPUT)
        self.run = replace(run, record=run.record.extended({"inputs": row}))

    def _without_later_inputs(self) -> Run[S]:
        """Once a branch differs from its parent, the moves given to the parent no longer fit."""
        inputs = self.run.record["inputs"].until(self.run.steps + 1)
        return replace(self.run, record=self.run.record.replaced(inputs=inputs))

    def _due_later(self) -> list[int]:
        """The later steps at which a recorded change or the next recorded input applies."""
        now, inputs = self.run.steps, self.run.record["inputs"]
        due = [change.step for change in self.run.changes if change.step > now]
        if (upcoming := inputs.count_before(now + 1)) < len(inputs):
            due.append(int(inputs.row(upcoming)["step"]))
        return due

    def _apply_recorded(self) -> None:
        now = self.run.steps
        if any(change.step == now for change in self.run.changes):
            self._simulation.configure(self.run.settings_at(now))
        for row in self.run.record["inputs"].between(now, now + 1):
            self._simulation.give(InputKind(row["kind"]), int(row["value"]))
