"""Plays the runs of a plan that its folder does not have yet."""

import time
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from statistics import median
from typing import NamedTuple

from qtviz.experiments.folder import read_outcomes, save_outcome
from qtviz.experiments.plan import Plan, RunKey
from qtviz.experiments.playing import wait_for_kernels
from qtviz.experiments.tasks import play
from qtviz.experiments.workers import Workers
from qtviz.runs.errors import FileError
from qtviz.runs.outcome import Outcome
from qtviz.runs.progress import Progress, silent

_RUNS_FOR_ESTIMATE = 3


class StudyProgress(NamedTuple):
    """How far a study has got."""

    outcomes: Mapping[RunKey, Outcome]
    total: int
    seconds_left: float | None = None

    @property
    def finished(self) -> bool:
        return len(self.outcomes) == self.total

    def __str__(self) -> str:
        text, left = f"{len(self.outcomes):,} of {self.total:,} runs", self.seconds_left
        if left is None or self.finished:
            return text
        time_left = f"{max(1, round(left))} s" if left < 90 else f"{left / 60:,.0f} min"
        return f"{text}, about {time_left} left"


def run_plan(
    plan: Plan,
    folder: Path,
    workers: Workers,
    progress: Progress = silent,
    watch: Callable[[StudyProgress], object] | None = None,
) -> dict[RunKey, Outcome]:
    """Play what a claimed folder lacks. Each run is on disk before `watch` is called."""
    outcomes = read_outcomes(folder, plan)
    left = [key for key in plan.run_keys() if key not in outcomes]
    clock = _TimeEstimate(plan, left)

    def notify() -> None:
        if watch:
            watch(StudyProgress(dict(outcomes), plan.size, clock.seconds_left()))

    def check() -> None:
        progress(len(outcomes) / plan.size)

    notify()
    if not left:
        return outcomes
    specs = {key[:2]: plan.cell(key).spec for key in left}.values()
    digests = {name: value for spec in specs for name, value in spec.file_digests().items()}
    if edited := [name for name, digest in digests.items() if plan.maps.get(name) != digest]:
        raise FileError(f"{edited[0]} has changed since the study began, so it cannot go on.")
    with workers(check) as pool, closing(play(plan, left, pool)) as finished:
        if pool.local:
            wait_for_kernels(specs, lambda _: check())
        for key, outcome, seconds in finished:
            save_outcome(folder, key, outcome)
            outcomes[key] = outcome
            clock.count(key, seconds)
            notify()
            check()
    return outcomes


class _TimeEstimate:
    """A run should take as long as its cell's last one or, at first, in step with its effort."""

    def __init__(self, plan: Plan, keys: list[RunKey]) -> None:
        self._effort = {key[:2]: plan.cell(key).spec.effort for key in keys}
        self._left = Counter(key[:2] for key in keys)
        self._cost: dict[tuple[int, int], float] = {}
        self._counted, self._worked, self._began = 0, 0.0, 0.0

    def count(self, key: RunKey, seconds: float) -> None:
        if not self._cost:
            self._began = time.monotonic() - seconds  # compiling and starting up come only once
        self._left[key[:2]] -= 1
        self._cost[key[:2]] = seconds
        self._counted += 1
        self._worked += seconds

    def seconds_left(self) -> float | None:
        if self._counted < _RUNS_FOR_ESTIMATE or not self._worked:
            return None
        pace = median(cost / self._effort[cell] for cell, cost in self._cost.items())
        work = sum(
            count * self._cost.get(cell, pace * self._effort[cell])
            for cell, count in self._left.items()
        )
        return work * (time.monotonic() - self._began) / self._worked
