"""Deals a study's runs out to workers, so that no work is done twice."""

import time
from collections.abc import Generator, Hashable, Mapping, Sequence
from contextlib import closing
from functools import partial
from typing import NamedTuple

from qtviz.domination.settings import DominationSettings
from qtviz.experiments.baselines import Shares, shares_in, trials_of
from qtviz.experiments.outcome import Outcome
from qtviz.experiments.plan import VERSION, Plan, Unit
from qtviz.experiments.recipe import Recipe
from qtviz.experiments.study import blaming
from qtviz.experiments.units import measure, wait_for_kernels
from qtviz.experiments.workers import Pool
from qtviz.runs.errors import QtvizError
from qtviz.runs.progress import Progress
from qtviz.session.compiling import COMPILER

_BATCHES_PER_WORKER = 4
"""With fewer, workers would stand idle for longer than batching saves."""


class Task(NamedTuple):
    unit: Unit
    name: str
    recipe: Recipe
    measures: tuple[str, ...]


class Done(NamedTuple):
    unit: Unit
    outcome: Outcome
    seconds: float


def play(plan: Plan, units: Sequence[Unit], pool: Pool) -> Generator[Done, None, None]:
    """Each unit's result as it comes. The yardsticks' trials go first, as many runs need each."""
    one_per_cell = {(unit.part, unit.cell): _task(plan, unit) for unit in units}
    needs = {cell: _trials(task) for cell, task in one_per_cell.items()}
    trials = dict.fromkeys(trial for each in needs.values() for trial in each)
    with closing(pool.map([partial(_try, plan.version, trial) for trial in trials])) as results:
        tried = dict(results)
    calls = [
        partial(
            _perform,
            plan.version,
            [_task(plan, unit) for unit in batch],
            {trial: tried[trial] for unit in batch for trial in needs[unit.part, unit.cell]},
        )
        for batch in batches(plan, units, pool.size)
    ]
    with closing(pool.map(calls)) as finished:
        for batch in finished:
            yield from batch


def batches(plan: Plan, units: Sequence[Unit], workers: int) -> list[list[Unit]]:
    """Runs that have a training run or a yardstick's run in common go to one worker."""
    together: dict[Hashable, list[Unit]] = {}
    for unit in units:
        cell = plan.cell(unit)
        sharing = cell.recipe.use or "regret" in plan.parts[unit.part].measures
        kin = (unit.part, cell.group, unit.seed) if sharing else unit
        together.setdefault(kin, []).append(unit)
    if len(together) < _BATCHES_PER_WORKER * workers:
        return [[unit] for unit in units]
    return list(together.values())


def _task(plan: Plan, unit: Unit) -> Task:
    cell = plan.cell(unit)
    return Task(unit, cell.name, cell.recipe, plan.parts[unit.part].measures)


def _trials(task: Task) -> list[DominationSettings]:
    settings = task.recipe.domination
    wanted = "regret" in task.measures or task.recipe.is_yardstick
    return list(trials_of(settings).values()) if settings and wanted else []


def _try(
    version: str, trial: DominationSettings, progress: Progress
) -> tuple[DominationSettings, Shares]:
    _require(version)
    COMPILER.wait_for("domination", progress)
    return trial, shares_in(trial, progress)


def _perform(
    version: str,
    tasks: Sequence[Task],
    tried: Mapping[DominationSettings, Shares],
    progress: Progress,
) -> list[Done]:
    _require(version)
    wait_for_kernels([task.recipe for task in tasks], progress)
    shares_in.remember(tried)
    done = []
    for unit, name, recipe, measures in tasks:
        progress(0.0)
        start = time.monotonic()
        with blaming(f"{name}, seed {unit.seed}"):
            outcome = measure(recipe, unit.seed, measures, progress)
        done.append(Done(unit, outcome, time.monotonic() - start))
    return done


def _require(version: str) -> None:
    if version != VERSION:
        raise QtvizError(f"The study was begun by {version}, but this is {VERSION}.")
