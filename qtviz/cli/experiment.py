"""`qtviz experiment`"""

import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from qtviz.cli.interrupts import ctrl_c_waits
from qtviz.cli.options import AsJson, Imports
from qtviz.cli.printing import print_json, print_table, say
from qtviz.experiments.folder import claim_folder, read_plan
from qtviz.experiments.plan import Plan, RunKey
from qtviz.experiments.planning import Scope, plan_of
from qtviz.experiments.report import write_report
from qtviz.experiments.results import StudyResults, summarise
from qtviz.experiments.running import StudyProgress, run_plan
from qtviz.experiments.study_file import SHIPPED, find_study, read_study
from qtviz.experiments.tables import HEADER, formatted_rows, summary_data, write_tables
from qtviz.experiments.workers import workers_for
from qtviz.gui.startup import prepare_qt
from qtviz.runs.errors import QtvizError, SettingError
from qtviz.runs.modules import import_modules
from qtviz.runs.outcome import Outcome

_LOG_SECONDS = 10
_Force = Annotated[bool, Parameter(help="Replace another study's results. Other files stay.")]


def experiment(
    study: str,
    /,
    *,
    out: Path,
    jobs: int | None = None,
    scheduler: str | None = None,
    quick: bool = False,
    seeds: int | None = None,
    first_seed: int | None = None,
    games: int | None = None,
    part: tuple[str, ...] = (),
    vary: tuple[str, ...] = (),
    imports: Imports = (),
    force: _Force = False,
    as_json: AsJson = False,
) -> None:
    """Run a study. If it is interrupted, the same command goes on from the finished runs.

    Args:
        study: ace-paper, adaptation, weights, invariants, refined, moving-goals, moving-prize,
            sensible-opponent, a TOML file, or a folder of results, whose study is taken as it was
            planned.
        out: The folder for the tables, the figures and the report.
        jobs: How many runs to play at once; by default, one on each core.
        scheduler: Play on the Dask cluster at this address, such as tcp://127.0.0.1:8786.
        quick: Take the study's small size.
        seeds: How many seeds each condition gets.
        first_seed: The first of those seeds.
        games: The games in each run.
        part: Run only the part of this name. It can be repeated.
        vary: Add a setting to the grid, as in alpha=0.1,0.2. One that the study offers, such as
            rating_rule in ace-paper, needs no values. It can be repeated.
    """
    import_modules(imports)
    pairs = (each.partition("=") for each in vary)
    varied = {
        name.replace("-", "_"): values.split(",") if values else [] for name, _, values in pairs
    }
    plan = _plan(study, Scope(quick, seeds, first_seed, games, part, varied))
    workers = workers_for(jobs, scheduler, warn=partial(say, aside=True))
    figures = _FigureWriter(plan, out)
    with claim_folder(out, plan, force=force):
        try:
            with _progress_display(plan) as show:

                def watch(status: StudyProgress) -> None:
                    show(status)
                    figures.follow(status.outcomes)

                results = summarise(plan, run_plan(plan, out, workers, watch=watch))
        except KeyboardInterrupt:
            say("Stopped. The same command goes on from the finished runs.", aside=True)
            raise
        write_tables(results, out)
        report = write_report(results, out)
    if as_json:
        print_json({**summary_data(results), "out": str(out), "report": str(report)})
    else:
        _print(results)
        say(f"Tables and figures are in {out}; the report is {report}.")


def _plan(study: str, scope: Scope) -> Plan:
    if study in SHIPPED or not Path(study).is_dir():
        return plan_of(read_study(find_study(study)), scope)
    if scope != Scope():
        raise SettingError(f"{study} holds a study that is already planned, so its size is set.")
    return read_plan(Path(study))


@contextmanager
def _progress_display(plan: Plan) -> Iterator[Callable[[StudyProgress], None]]:
    """A bar in a terminal, and otherwise a line now and then for the log."""
    if not sys.stderr.isatty():
        due = 0.0

        def log(status: StudyProgress) -> None:
            nonlocal due
            if time.monotonic() >= due:
                due = time.monotonic() + _LOG_SECONDS
                say(str(status), aside=True)

        yield log
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    columns = BarColumn(), TextColumn("{task.description}")
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=plan.size)
        yield lambda now: bar.update(task, completed=len(now.outcomes), description=str(now))


class _FigureWriter:
    """Draws each part's figures as soon as it is finished, while the workers play on."""

    def __init__(self, plan: Plan, out: Path) -> None:
        self._plan, self._out = plan, out
        self._unfinished: dict[int, list[RunKey]] = {}
        for key in reversed(plan.run_keys()):
            self._unfinished.setdefault(key.part, []).append(key)

    def follow(self, outcomes: Mapping[RunKey, Outcome]) -> None:
        if not outcomes or self._write is None:
            return
        for part, keys in list(self._unfinished.items()):
            while keys and keys[-1] in outcomes:
                keys.pop()
            if not keys:
                del self._unfinished[part]
                with ctrl_c_waits():
                    self._write(summarise(self._plan, outcomes), part, self._out)

    @cached_property
    def _write(self) -> Callable[[StudyResults, int, Path], None] | None:
        """Qt loads after the first run. A server without Qt still gets its numbers."""
        try:
            prepare_qt(offscreen=True)
        except QtvizError as error:
            say(f"The figures are left out. {error}", aside=True)
            return None
        with ctrl_c_waits():
            from qtviz.gui.study_figures import write_figures

            summarise(self._plan, {})  # loads SciPy now, not once the workers are idle
        return write_figures


def _print(results: StudyResults) -> None:
    for result in results.parts:
        for measured in result.measures.values():
            say(result.part.titled(measured.measure.label))
            print_table(HEADER, formatted_rows(measured))
            say()
    say("Differences are paired by seed. * marks an interval that leaves out zero.")
