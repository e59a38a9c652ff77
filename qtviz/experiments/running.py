"""Runs a plan into a folder, going on from whatever is finished there."""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from statistics import median
from typing import NamedTuple

from qtviz.experiments.folder import keep_outcome, read_outcomes
from qtviz.experiments.outcome import Outcome
from qtviz.experiments.plan import Plan, Unit, map_digest
from qtviz.experiments.tasks import play
from qtviz.experiments.units import wait_for_kernels
from qtviz.experiments.workers import Workers
from qtviz.runs.errors import FileError
from qtviz.runs.progress import Progress, silent

_RUNS_TO_JUDGE_BY = 3


class Standing(NamedTuple):
    """How far a study has got."""

    outcomes: Mapping[Unit, Outcome]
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
    watch: Callable[[Standing], object] | None = None,
) -> dict[Unit, Outcome]:
    """Play what a `claimed` folder lacks. Each run is on disk before `watch` hears of it."""
    outcomes = read_outcomes(folder, plan)
    left = [unit for unit in plan.units() if unit not in outcomes]
    clock = _Clock(plan, left)

    def tell() -> None:
        if watch:
            watch(Standing(dict(outcomes), plan.size, clock.seconds_left()))

    def check() -> None:
        progress(len(outcomes) / plan.size)

    tell()
    if not left:
        return outcomes
    if edited := [name for name, digest in plan.maps.items() if map_digest(name) != digest]:
        raise FileError(
            f"The map {edited[0]} has changed since the study began, so it cannot go on."
        )
    with workers(check) as pool, closing(play(plan, left, pool)) as finished:
        if pool.local:
            wait_for_kernels([plan.cell(unit).recipe for unit in left], lambda _: check())
        for unit, outcome, seconds in finished:
            keep_outcome(folder, unit, outcome)
            outcomes[unit] = outcome
            clock.count(unit, seconds)
            tell()
            check()
    return outcomes


class _Clock:
    """A run is priced by its own cell's last one or, until there is one, by its size."""

    def __init__(self, plan: Plan, units: list[Unit]) -> None:
        self._effort = {unit[:2]: plan.cell(unit).recipe.effort for unit in units}
        self._left: dict[tuple[int, int], int] = defaultdict(int)
        for unit in units:
            self._left[unit.part, unit.cell] += 1
        self._cost: dict[tuple[int, int], float] = {}
        self._counted, self._worked, self._began = 0, 0.0, 0.0

    def count(self, unit: Unit, seconds: float) -> None:
        if not self._cost:
            self._began = time.monotonic() - seconds  # compiling and starting up come only once
        self._left[unit.part, unit.cell] -= 1
        self._cost[unit.part, unit.cell] = seconds
        self._counted += 1
        self._worked += seconds

    def seconds_left(self) -> float | None:
        if self._counted < _RUNS_TO_JUDGE_BY or not self._worked:
            return None
        pace = median(cost / self._effort[cell] for cell, cost in self._cost.items())
        work = sum(
            count * self._cost.get(cell, pace * self._effort[cell])
            for cell, count in self._left.items()
        )
        return work * (time.monotonic() - self._began) / self._worked
