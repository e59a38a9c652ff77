"""Distributes a study's runs among workers, so that no work is done twice."""

import time
from collections.abc import Generator, Hashable, Mapping, Sequence
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

from qtviz.experiments.kinds import current_version, version_entries
from qtviz.experiments.plan import Plan, RunKey
from qtviz.experiments.playing import measure, run_context, wait_for_kernels
from qtviz.experiments.study_file import error_context
from qtviz.experiments.workers import Pool
from qtviz.runs.errors import QtvizError
from qtviz.runs.outcome import Outcome
from qtviz.runs.progress import Progress
from qtviz.runs.registry import ensure_registered
from qtviz.runs.study import Prerequisite, RunSpec

_BATCHES_PER_WORKER = 4
"""With fewer, workers would stand idle for longer than batching saves."""

FinishedRun = tuple[RunKey, Outcome, float]
"""The last is the seconds that it took."""


class Task(NamedTuple):
    key: RunKey
    name: str
    spec: RunSpec
    measures: tuple[str, ...]


def play(plan: Plan, keys: Sequence[RunKey], pool: Pool) -> Generator[FinishedRun, None, None]:
    """Each run's result as it comes. Prerequisites go first, as many runs need each."""
    per_cell = {key[:2]: _task(plan, key) for key in keys}
    needs = {cell: task.spec.prerequisites(task.measures) for cell, task in per_cell.items()}
    needed_by = {need: per_cell[cell].spec for cell, own in needs.items() for need in own}
    calls = [partial(_compute, plan.version, spec, need) for need, spec in needed_by.items()]
    with closing(pool.map(calls)) as results:
        computed = dict(results)
    batch_calls = [
        partial(
            _play_batch,
            plan.version,
            [_task(plan, key) for key in batch],
            {need: computed[need] for key in batch for need in needs[key[:2]]},
        )
        for batch in batches(plan, keys, pool.size)
    ]
    with closing(pool.map(batch_calls)) as finished:
        for batch in finished:
            yield from batch


def batches(plan: Plan, keys: Sequence[RunKey], workers: int) -> list[list[RunKey]]:
    """Runs on one seed that share work, such as a training run, go to one worker."""
    together: dict[Hashable, list[RunKey]] = {}
    for key in keys:
        cell = plan.cell(key)
        sharing = cell.spec.shares_work(plan.parts[key.part].measures)
        together.setdefault((key.part, cell.group, key.seed) if sharing else key, []).append(key)
    if len(together) < _BATCHES_PER_WORKER * workers:
        return [[key] for key in keys]
    return list(together.values())


def _task(plan: Plan, key: RunKey) -> Task:
    cell = plan.cell(key)
    return Task(key, cell.name, cell.spec, plan.parts[key.part].measures)


def _compute(
    version: str, spec: RunSpec, need: Prerequisite, progress: Progress
) -> tuple[Prerequisite, Any]:
    _prepare_worker(version, [spec], progress)
    work, key = need
    return need, work(key, run_context(progress))


def _play_batch(
    version: str, tasks: Sequence[Task], computed: Mapping[Prerequisite, Any], progress: Progress
) -> list[FinishedRun]:
    _prepare_worker(version, [task.spec for task in tasks], progress)
    for (work, argument), value in computed.items():
        work.remember(argument, value)
    finished = []
    for key, name, spec, measures in tasks:
        progress(0.0)
        start = time.monotonic()
        with error_context(f"{name}, seed {key.seed}"):
            outcome = measure(spec, key.seed, measures, progress)
        finished.append((key, outcome, time.monotonic() - start))
    return finished


def _prepare_worker(version: str, specs: Sequence[RunSpec], progress: Progress) -> None:
    """A worker on a cluster may have another version of qtviz."""
    for spec in specs:
        ensure_registered(spec.GAME)
    if version_entries(version, specs) != version_entries(current_version(), specs):
        raise QtvizError(f"The study was begun by {version}, but this is {current_version()}.")
    wait_for_kernels(specs, progress)
