"""Plays one run of a study: to measure it, or again to step through it."""

from collections.abc import Collection, Iterable

from qtviz.experiments.plan import Plan, RunKey
from qtviz.runs.errors import QtvizError
from qtviz.runs.outcome import Outcome
from qtviz.runs.progress import Progress, silent
from qtviz.runs.study import Replay, RunContext, RunSpec
from qtviz.session.compiling import COMPILER
from qtviz.session.document import Document
from qtviz.session.loop import RunLoop


def run_context(progress: Progress = silent) -> RunContext:
    return RunContext(lambda run, report: RunLoop(Document(), run).finish(report), progress)


def wait_for_kernels(specs: Iterable[RunSpec], progress: Progress = silent) -> None:
    """Compile the kernels that these need once, rather than once in every worker."""
    packages = {package for spec in specs for package in spec.kernels}
    COMPILER.start(*packages)
    for package in packages:
        COMPILER.wait_for(package, progress)


def measure(
    spec: RunSpec, seed: int, wanted: Collection[str], progress: Progress = silent
) -> Outcome:
    return spec.outcome(seed, wanted, run_context(progress))


def replay(plan: Plan, key: RunKey, stored: Outcome, x: int, progress: Progress = silent) -> Replay:
    """The run that gave `stored`, at `x` on its curves. Raises `QtvizError` if it now differs."""
    cell = plan.cell(key)
    name = f"{cell.name}, seed {key.seed}"
    wait_for_kernels([cell.spec], progress)
    again = cell.spec.replay(key.seed, x, name, run_context(progress))
    if any(stored.measures.get(name, now) != now for name, now in again.outcome.measures.items()):
        raise QtvizError(
            f"{name} no longer plays as it did in this study, which was run by {plan.version}. "
            "The program or a file that the study reads has changed since: run the study again."
        )
    return again
